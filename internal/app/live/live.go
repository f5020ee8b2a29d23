// Package live takes traffic from the feeds to the store: it joins the sightings of each connection, writes
// them in batches, and counts what it must drop. It knows no feed's format, and evaluates no policy.
package live

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

const (
	// writeInterval is the pause between two writes, and backlogInterval that while new connections wait.
	writeInterval   = 400 * time.Millisecond
	backlogInterval = 100 * time.Millisecond
	retryInterval   = 2 * time.Second
	// lastWriteTimeout bounds the writes at shutdown.
	lastWriteTimeout = 2 * time.Second
	// nodesInterval is how often an unchanged list of nodes is written again, in case another replica's was out of date.
	nodesInterval = time.Minute
)

// Config is what a Recorder needs.
type Config struct {
	Store *postgres.Store
	// View returns the records and the facts as they are now.
	View func() view.View
	// Ready is false while the cluster has not been read, and during a hold. Traffic then waits in memory.
	Ready   func() bool
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Recorder is safe for concurrent use.
type Recorder struct {
	Config
	received, lost *prometheus.CounterVec
	wake           chan struct{}

	mu     sync.Mutex
	buffer *buffer

	// The rest belongs to Run. unwritten is a write that failed, and is tried again.
	unwritten    *postgres.LiveWrite
	nodes        []string
	nodesWritten time.Time
}

// New returns a Recorder that stores nothing until it is run.
func New(config Config) *Recorder {
	r := &Recorder{
		Config: config, buffer: newBuffer(), wake: make(chan struct{}, 1),
		received: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "bulkhead_live_flows_total", Help: "Flows that the feeds have reported to this replica."}, []string{"feed"}),
		lost:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: "bulkhead_live_flows_lost_total", Help: "Flows that a feed has lost, or that this replica has dropped."}, []string{"cause"}),
	}
	config.Metrics.MustRegister(r.received, r.lost)
	return r
}

// Add takes a batch, and waits for no write. Times in the future are taken for now.
func (r *Recorder) Add(batch traffic.Batch) {
	now := time.Now()
	sightings := make([]traffic.Sighting, len(batch.Flows))
	var received int64
	for i, f := range batch.Flows {
		seen := notAfter(f.LastSeen, now)
		s := traffic.Sighting{SourceNamespace: f.Source.Namespace, TargetNamespace: f.Target.Namespace, Denied: f.Denied, Count: max(f.Count, 1), First: seen, Last: seen}
		s.Text, s.ID = f.Encode()
		sightings[i] = s
		received += s.Count
	}
	r.received.WithLabelValues(string(batch.Feed)).Add(float64(received))
	charges := newCharges(r.View())

	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffer.arrival++
	for i, s := range sightings {
		if !r.buffer.add(s, func() traffic.Charge { return charges.of(batch.Flows[i].Connection) }) {
			r.countLoss(s.Dropped())
		}
	}
	for _, gap := range batch.Gaps {
		gap.From, gap.To = notAfter(gap.From, now), notAfter(gap.To, now)
		r.buffer.losses.Add(gap)
		r.countLoss(gap)
	}
	for _, span := range batch.Watched {
		span.To = notAfter(span.To, now)
		if !span.From.IsZero() && !span.From.After(span.To) {
			r.buffer.addSpan(traffic.FeedSpan{Feed: batch.Feed, Span: span})
		}
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// notAfter has the precision that is stored.
func notAfter(t, now time.Time) time.Time {
	if t.IsZero() || t.After(now) {
		t = now
	}
	return t.UTC().Truncate(time.Microsecond)
}

func (r *Recorder) countLoss(gap traffic.Gap) {
	r.lost.WithLabelValues(string(gap.Cause)).Add(float64(max(gap.Lost, 0)))
}

// Run writes until ctx ends, and then once more. It does nothing while no feed reports.
func (r *Recorder) Run(ctx context.Context) {
	defer r.writeLast(ctx)
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		}
		for r.waiting() {
			backlog, err := r.write(ctx)
			pause := writeInterval
			switch {
			case err != nil:
				pause = retryInterval
				if !failing && ctx.Err() == nil {
					r.Log.Warn("live traffic cannot be stored: it waits in memory, and what does not fit is dropped", "error", err)
				}
			case backlog:
				pause = backlogInterval
			}
			if failing && err == nil {
				r.Log.Info("live traffic is stored again")
			}
			failing = err != nil
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	}
}

func (r *Recorder) writeLast(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWriteTimeout)
	defer cancel()
	for r.waiting() && r.Ready() {
		if _, err := r.write(ctx); err != nil {
			return
		}
	}
}

func (r *Recorder) waiting() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unwritten != nil || !r.buffer.empty()
}

// write makes one write, and reports whether new connections are still waiting.
func (r *Recorder) write(ctx context.Context) (backlog bool, _ error) {
	if !r.Ready() {
		return false, nil
	}
	if r.unwritten == nil {
		r.mu.Lock()
		r.unwritten = new(r.buffer.take())
		r.mu.Unlock()
	}
	w := *r.unwritten
	if len(w.Spans) > 0 {
		w.Nodes = r.changedNodes()
	}
	dropped, err := r.Store.WriteLive(ctx, w)
	if err != nil {
		return false, err
	}
	r.unwritten = nil
	if w.Nodes != nil {
		r.nodes, r.nodesWritten = w.Nodes, time.Now()
	}
	for _, s := range dropped {
		r.countLoss(s.Dropped())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffer.written(w, dropped)
	return r.buffer.backlog(), nil
}

// changedNodes returns nil if the stored list is up to date.
func (r *Recorder) changedNodes() []string {
	names := []string{}
	for _, node := range r.View().Facts.Nodes.In("") {
		names = append(names, node.Name)
	}
	if slices.Equal(names, r.nodes) && time.Since(r.nodesWritten) < nodesInterval {
		return nil
	}
	return names
}
