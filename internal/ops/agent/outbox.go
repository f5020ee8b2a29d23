package agent

import (
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

// maxQueued is the most connections that wait for the server, at about 200 bytes each.
const maxQueued = 100_000

// outbox holds reports, with this node's times, until they are sent. When it is full, it drops the
// oldest, whose pods the server is the least likely to remember. It is safe for concurrent use.
type outbox struct {
	wake chan struct{}

	mu      sync.Mutex
	queue   []nodereport.Report
	queued  int
	dropped *nodereport.Loss
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

// add splits a report that is too long. Its spans go with the last part.
func (o *outbox) add(r nodereport.Report, now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queued += len(r.Connections)
	for len(r.Connections) > nodereport.MaxConnections {
		o.queue = append(o.queue, nodereport.Report{Connections: r.Connections[:nodereport.MaxConnections]})
		r.Connections = r.Connections[nodereport.MaxConnections:]
	}
	if len(r.Connections)+spansIn(r) > 0 {
		o.queue = append(o.queue, r)
	}
	for len(o.queue) > 0 && (o.queued > maxQueued || now.Sub(extent(o.queue[0]).To) > nodereport.MaxAge) {
		o.lose(o.pop())
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) pop() nodereport.Report {
	first := o.queue[0]
	o.queue[0] = nodereport.Report{}
	o.queue = o.queue[1:]
	o.queued -= len(first.Connections)
	return first
}

func spansIn(r nodereport.Report) int { return len(r.Watched) + len(r.Overruns) + len(r.Dropped) }

// extent is the time that a report tells of, and how many connections it stands for.
func extent(r nodereport.Report) (all nodereport.Loss) {
	for _, c := range r.Connections {
		// An open connection's last packet may be days old.
		all = join(all, nodereport.Loss{Span: nodereport.Span{From: c.To, To: c.To}, Count: c.Count})
	}
	for _, s := range r.Watched {
		all = join(all, nodereport.Loss{Span: s})
	}
	for _, l := range slices.Concat(r.Overruns, r.Dropped) {
		all = join(all, l)
	}
	return all
}

func join(a, b nodereport.Loss) nodereport.Loss {
	if a.From.IsZero() || b.From.Before(a.From) {
		a.From = b.From
	}
	if b.To.After(a.To) {
		a.To = b.To
	}
	a.Count = min(a.Count+b.Count, nodereport.MaxCount)
	return a
}

func (o *outbox) lose(r nodereport.Report) {
	lost := extent(r)
	if o.dropped != nil {
		lost = join(*o.dropped, lost)
	}
	o.dropped = &lost
}

// take removes as much as fits in one report. What was dropped goes first, so no span arrives before its losses.
func (o *outbox) take() (r nodereport.Report, found bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped != nil {
		r.Dropped, o.dropped = []nodereport.Loss{*o.dropped}, nil
	}
	for len(o.queue) > 0 && len(r.Connections)+len(o.queue[0].Connections) <= nodereport.MaxConnections && spansIn(r)+spansIn(o.queue[0]) <= nodereport.MaxSpans {
		next := o.pop()
		r.Connections = append(r.Connections, next.Connections...)
		r.Watched = append(r.Watched, next.Watched...)
		r.Overruns = append(r.Overruns, next.Overruns...)
		r.Dropped = append(r.Dropped, next.Dropped...)
	}
	return r, len(r.Connections)+spansIn(r) > 0
}

// giveBack returns a taken report, to be sent again.
func (o *outbox) giveBack(r nodereport.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = slices.Insert(o.queue, 0, r)
	o.queued += len(r.Connections)
}

// giveUp counts a taken report as dropped.
func (o *outbox) giveUp(r nodereport.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lose(r)
}
