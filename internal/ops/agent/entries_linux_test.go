package agent

import (
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/ti-mo/conntrack"
	"golang.org/x/sys/unix"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

// entry is a call to a Service, which leads to 10.244.2.5:8080.
func entry(protocol uint8, status conntrack.Status, tcpState uint8, timeout uint32) *conntrack.Flow {
	f := conntrack.NewFlow(protocol, status, netip.MustParseAddr("10.244.1.5"), netip.MustParseAddr("10.96.0.9"), 40000, 80, timeout, 0)
	f.TupleReply.IP.SourceAddress, f.TupleReply.Proto.SourcePort = netip.MustParseAddr("10.244.2.5"), 8080
	if protocol == unix.IPPROTO_TCP {
		f.ProtoInfo.TCP = &conntrack.ProtoInfoTCP{State: tcpState}
	}
	return &f
}

func TestAScanLeavesRoomForOtherPods(t *testing.T) {
	c, now := newCollector(), time.Now()
	for port := range uint16(65_000) {
		f := entry(unix.IPPROTO_UDP, 0, 0, 30)
		f.TupleReply.Proto.SourcePort = 1 + port
		c.event(conntrack.Event{Type: conntrack.EventNew, Flow: f}, now)
	}
	c.event(conntrack.Event{Type: conntrack.EventUpdate, Flow: entry(unix.IPPROTO_TCP, conntrack.StatusSeenReply, tcpSynReceived, 60)}, now)
	report := c.flush()
	equal(t, maxUnanswered+1, len(report.Connections))
	between := nodereport.Pair{Source: netip.MustParseAddr("10.244.1.5"), Target: netip.MustParseAddr("10.244.2.5")}
	equal(t, []nodereport.Loss{{Span: nodereport.Span{From: now, To: now}, Count: 65_000 - maxUnanswered, Between: between}}, report.Dropped)
}

func TestOnlyAnAnsweredStreamIsReported(t *testing.T) {
	const synSent, closed = 1, 8
	c, now := newCollector(), time.Now()
	c.event(conntrack.Event{Type: conntrack.EventNew, Flow: entry(unix.IPPROTO_TCP, 0, synSent, 120)}, now)
	c.event(conntrack.Event{Type: conntrack.EventUpdate, Flow: entry(unix.IPPROTO_TCP, conntrack.StatusSeenReply, closed, 10)}, now)
	c.event(conntrack.Event{Type: conntrack.EventNew, Flow: entry(unix.IPPROTO_SCTP, 0, 0, 3)}, now)
	c.dump([]conntrack.Flow{*entry(unix.IPPROTO_TCP, 0, synSent, 120), *entry(unix.IPPROTO_TCP, 0, tcpEstablished, 300)}, nil, now)
	equal(t, nil, c.flush().Connections)

	for _, state := range []uint8{tcpSynReceived, tcpEstablished, closed} {
		c.event(conntrack.Event{Type: conntrack.EventUpdate, Flow: entry(unix.IPPROTO_TCP, conntrack.StatusSeenReply, state, 60)}, now)
	}
	want := nodereport.Connection{
		Ends: nodereport.Ends{Protocol: "TCP", Source: netip.MustParseAddr("10.244.1.5"), Target: netip.MustParseAddrPort("10.244.2.5:8080")},
		Span: nodereport.Span{From: now, To: now}, Count: 1, Opened: true,
	}
	equal(t, []nodereport.Connection{want}, c.flush().Connections)

	want.Protocol = "UDP"
	c.event(conntrack.Event{Type: conntrack.EventNew, Flow: entry(unix.IPPROTO_UDP, 0, 0, 30)}, now)
	c.event(conntrack.Event{Type: conntrack.EventUpdate, Flow: entry(unix.IPPROTO_UDP, conntrack.StatusSeenReply, 0, 30)}, now)
	equal(t, []nodereport.Connection{want}, c.flush().Connections)
	c.event(conntrack.Event{Type: conntrack.EventNew, Flow: entry(unix.IPPROTO_UDP, 0, 0, 30)}, now)
	equal(t, true, c.flush().Connections[0].Unanswered)
}

func TestAnOpenConnectionComesWithTheTimeOfItsLastPacket(t *testing.T) {
	c, start := newCollector(), time.Now()
	idle := func(after time.Duration, left uint32) time.Duration {
		c.dump([]conntrack.Flow{*entry(unix.IPPROTO_TCP, conntrack.StatusSeenReply, tcpEstablished, left)}, map[string]timeouts{"TCP": {time.Hour, 5 * time.Minute}}, start.Add(after))
		seen := c.flush().Connections[0]
		return seen.To.Sub(seen.From)
	}
	equal(t, 50*time.Minute, idle(0, 600))
	equal(t, 58*time.Minute, idle(8*time.Minute, 120)) // It is about to expire.
	equal(t, 0, idle(9*time.Minute, 300))              // Data is on its way.
}

func TestANodeThatHidesTrafficIsNotWatched(t *testing.T) {
	for _, c := range []struct {
		device device
		off    string
		want   string
	}{
		{device{name: "eth0"}, "netfilter/nf_conntrack_events", "nf_conntrack_events"},
		{device{name: "cni0"}, "bridge/bridge-nf-call-iptables", "br_netfilter"},
		{device{name: "cni0", ipv6: true}, "bridge/bridge-nf-call-ip6tables", "IPv6"},
		{device{name: "cilium_host"}, "", "Hubble"},
		{device{name: "cni0"}, "bridge/bridge-nf-call-ip6tables", ""},
		{device{name: "docker0"}, "bridge/bridge-nf-call-iptables", ""},
	} {
		got := blindSpot([]device{c.device}, func(name string) int { return map[bool]int{false: 1}[name == c.off] })
		if !strings.Contains(got, c.want) || (c.want == "") != (got == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestOnlyAProbesEventMakesATimeWatched(t *testing.T) {
	start := time.Now()
	w := &watcher{collector: *newCollector(), out: newOutbox(), state: condition{log: slog.New(slog.DiscardHandler)}, dumped: start}
	probe := func(second time.Duration) []nodereport.Span {
		w.probe, w.probedAt = netip.MustParseAddrPort("127.0.1.1:9"), start.Add(second*time.Second)
		own := conntrack.NewFlow(unix.IPPROTO_UDP, 0, w.probe.Addr(), w.probe.Addr(), 9, 9, 30, 0)
		w.take(conntrack.Event{Type: conntrack.EventNew, Flow: &own})
		report, _ := w.out.take()
		return report.Watched
	}
	equal(t, nil, probe(0))
	equal(t, []nodereport.Span{{From: start, To: start.Add(5 * time.Second)}}, probe(5))
	w.interrupt("events were lost")
	equal(t, nil, probe(15))
	equal(t, []nodereport.Span{{From: start.Add(15 * time.Second), To: start.Add(20 * time.Second)}}, probe(20))
}
