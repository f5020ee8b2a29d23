// Package notify makes the events, decides which channels get them, and sends them. A channel sees what
// a caller of the read side would: an auditor, or a viewer of the team that it is limited to.
package notify

import (
	"context"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/infra/receiver"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	// tick is how often the loops look at what is in memory.
	tick = 250 * time.Millisecond
	// errorPause is how long a loop rests after a failure.
	errorPause = 2 * time.Second
)

// Notifier runs in every replica. Each queues the events of its own writes, and the leader does the rest.
type Notifier struct {
	query.Queries
	// pageURL is "" if the public URL is not known.
	pageURL string
	log     *slog.Logger
	client  *receiver.Client
	pacer   pacer
	gauges  gauges
}

// New makes every later write of the store queue its events. The public URL may be nil.
func New(backend *query.Backend, publicURL *url.URL, metrics prometheus.Registerer, log *slog.Logger) *Notifier {
	n := &Notifier{Queries: query.Queries{Backend: backend}, log: log, client: receiver.New(), pacer: pacer{next: map[string]time.Time{}}}
	if publicURL != nil {
		n.pageURL = strings.TrimSuffix(publicURL.String(), "/")
	}
	n.gauges.records = n.Store.Last
	metrics.MustRegister(&n.gauges)
	n.Store.SetEventsOf(func(u postgres.Update, now time.Time) []postgres.Message {
		if !hasChannels(u.After) {
			return nil
		}
		return address(n.scope(u.After), eventsOf(u.Changes, now))
	})
	return n
}

// Run returns when ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { n.repeat(ctx, "send notifications", func() step { return n.deliver }) })
	running.Go(func() { n.repeat(ctx, "announce a hold", n.watchHold) })
	n.Manager.WhileLeading(ctx, func(ctx context.Context) {
		defer n.gauges.findings.Store(nil)
		var leading sync.WaitGroup
		leading.Go(func() { n.repeat(ctx, "announce expiries", n.watchExpiries) })
		leading.Go(func() { n.repeat(ctx, "read the findings", n.watchFindings) })
		leading.Go(func() { n.repeat(ctx, "announce refusals", n.watchRefusals) })
		leading.Wait()
	})
}

// step is one turn of a loop. It may keep state between turns, about one database.
type step func(context.Context, *records.Snapshot) error

// repeat starts afresh after a failure, and when the database has been replaced.
func (n *Notifier) repeat(ctx context.Context, what string, newStep func() step) {
	var next step
	var lineage string
	for failing := false; ; {
		snapshot, pause := n.Store.Last(), tick
		if next == nil || snapshot.Lineage != lineage {
			next, lineage = newStep(), snapshot.Lineage
		}
		var err error
		if n.Store.Outdated() == nil {
			err = next(ctx, snapshot)
		}
		if err != nil {
			next, pause = nil, errorPause
		}
		if err != nil && !failing && ctx.Err() == nil {
			n.log.Warn("cannot "+what+" for now", "error", err)
		}
		failing = err != nil
		if !sleep(ctx, pause) {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// scope sees everything.
func (n *Notifier) scope(snapshot *records.Snapshot) query.Scope {
	return n.ScopeAt(snapshot, auth.Principal{Auditor: true, ReadOnly: true})
}

func hasChannels(snapshot *records.Snapshot) bool { return snapshot.Count(records.KindChannel) > 0 }

func channelsWanting(snapshot *records.Snapshot, event records.EventType) (channels []*records.Channel) {
	for c := range snapshot.Channels("") {
		if c.Wants(event) {
			channels = append(channels, c)
		}
	}
	return channels
}
