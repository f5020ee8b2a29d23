package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/ti-mo/conntrack"
	"github.com/ti-mo/netfilter"
	"golang.org/x/sys/unix"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

const (
	// The table is read every dumpInterval, since an open connection makes no events. After a gap it is read sooner, but not within minDumpInterval.
	dumpInterval    = 5 * time.Minute
	minDumpInterval = time.Minute
	// readBuffer is asked of the kernel, which may give less. It holds the events of a burst.
	readBuffer = 16 << 20
)

// watcher claims a time as watched only after it has seen the event of a packet that it sent to itself
// at that time's end. That proves that events are made, and that the earlier ones have been read.
type watcher struct {
	collector
	out   *outbox
	state condition
	// since starts the time that is watched and not yet reported. It is zero in a gap.
	since time.Time
	// probe is the address of the packet that is awaited, if one is.
	probe    netip.AddrPort
	probedAt time.Time
	probes   uint8
	// dumped is when the table was last read, and stale says that events have been missed since.
	dumped time.Time
	stale  bool
}

type dumpResult struct {
	table []conntrack.Flow
	err   error
}

func watch(ctx context.Context, out *outbox, log *slog.Logger) error {
	w := &watcher{
		collector: *newCollector(), out: out,
		state: condition{log: log, failing: "this node does not count as watched", normal: "watching"},
	}
	for {
		err := w.listen(ctx)
		report, now := w.flush(), time.Now()
		if errors.Is(err, unix.ENOBUFS) {
			report.Overruns = []nodereport.Loss{{Span: nodereport.Span{From: cmp.Or(w.since, now), To: now}}}
			err = errors.New("the kernel made events faster than they were read, and lost some: give the agent more CPU, or raise net.core.rmem_max")
		}
		out.add(report, now)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, os.ErrPermission):
			return fmt.Errorf("%w: run the agent as root with the capability NET_ADMIN, on the node's network", err)
		}
		w.interrupt(err.Error())
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(reportInterval):
		}
	}
}

func (w *watcher) interrupt(reason string) {
	w.state.set(reason)
	w.since, w.probe, w.stale = time.Time{}, netip.AddrPort{}, true
}

// listen returns nil when ctx ends.
func (w *watcher) listen(ctx context.Context) error {
	conn, err := conntrack.Dial(nil)
	if err != nil {
		return fmt.Errorf("open the kernel's connection tracking: %w", err)
	}
	events := make(chan conntrack.Event, 1024)
	var failed chan error
	defer func() { closeListener(conn, events, failed) }()
	if err := conn.SetReadBuffer(readBuffer); err != nil {
		return fmt.Errorf("size the buffer for events: %w", err)
	}
	failed, err = conn.Listen(events, 1, []netfilter.NetlinkGroup{netfilter.GroupCTNew, netfilter.GroupCTUpdate})
	if err != nil {
		return fmt.Errorf("listen to the kernel's connection tracking: %w", err)
	}
	tick := time.NewTicker(reportInterval)
	defer tick.Stop()
	var dumping chan dumpResult
	for err = w.check(ctx); err == nil; {
		if age := time.Since(w.dumped); dumping == nil && (age >= dumpInterval || w.stale && age >= minDumpInterval) {
			dumping, w.stale = make(chan dumpResult, 1), false
			go func(into chan<- dumpResult) { into <- readTable() }(dumping)
		}
		select {
		case <-ctx.Done():
			return nil
		case err = <-failed:
		case <-tick.C:
			err = w.check(ctx)
		case result := <-dumping:
			dumping, err = nil, result.err
			if err == nil {
				w.dumped = time.Now()
				w.dump(result.table, readTimeouts(), w.dumped)
			}
		case e := <-events:
			w.take(e)
		}
	}
	return err
}

// closeListener reads on, since Close waits for a worker that may be blocked on either channel.
func closeListener(conn *conntrack.Conn, events <-chan conntrack.Event, failed <-chan error) {
	closed := make(chan error)
	go func() { closed <- conn.Close() }()
	for {
		select {
		case <-closed:
			return
		case <-events:
		case <-failed:
		}
	}
}

func readTable() dumpResult {
	conn, err := conntrack.Dial(nil)
	if err != nil {
		return dumpResult{err: fmt.Errorf("open the table of connections: %w", err)}
	}
	defer func() { _ = conn.Close() }()
	table, err := conn.Dump(nil)
	if err != nil {
		return dumpResult{err: fmt.Errorf("read the table of connections: %w", err)}
	}
	return dumpResult{table: table}
}

// check ends an interval: it looks at the node again, and sends a probe if nothing hides traffic.
func (w *watcher) check(ctx context.Context) (err error) {
	w.own, err = ownAddresses()
	if err != nil {
		return fmt.Errorf("read the node's addresses: %w", err)
	}
	devices, err := readDevices()
	if err != nil {
		return fmt.Errorf("read the node's interfaces: %w", err)
	}
	reason := blindSpot(devices, setting)
	if reason != "" || w.probe.IsValid() {
		w.interrupt(cmp.Or(reason, "a packet on the loopback interface made no event in time: connection tracking may not be in use here, or the agent lacks CPU"))
		w.out.add(w.flush(), time.Now())
	}
	if reason != "" {
		return nil
	}
	// A port that was used a moment ago still has its entry, and would make no event.
	w.probes++
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp4", fmt.Sprintf("127.0.1.%d:0", w.probes))
	if err != nil {
		return fmt.Errorf("open a socket on the loopback interface: %w", err)
	}
	defer func() { _ = conn.Close() }()
	w.probe, w.probedAt = conn.LocalAddr().(*net.UDPAddr).AddrPort(), time.Now()
	if _, err := conn.WriteTo([]byte{0}, conn.LocalAddr()); err != nil {
		return fmt.Errorf("send a packet on the loopback interface: %w", err)
	}
	return nil
}

func (w *watcher) take(e conntrack.Event) {
	if e.Flow == nil {
		return
	}
	if sent := e.Flow.TupleOrig; netip.AddrPortFrom(sent.IP.SourceAddress, sent.Proto.SourcePort) != w.probe {
		w.event(e, time.Now())
		return
	}
	w.probe = netip.AddrPort{}
	if w.dumped.IsZero() {
		// The connections that were open already are not known yet.
		w.since = cmp.Or(w.since, w.probedAt)
		return
	}
	report := w.flush()
	if !w.since.IsZero() {
		report.Watched = []nodereport.Span{{From: w.since, To: w.probedAt}}
	}
	w.since = w.probedAt
	w.state.set("")
	w.out.add(report, time.Now())
}
