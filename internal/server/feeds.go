package server

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bulkhead-dev/bulkhead/internal/app/feeds"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
)

// The sources of live traffic that the leader follows.
type (
	// Hubble is Hubble Relay, or one agent.
	Hubble = feeds.Hubble
	// Whisker is Calico's.
	Whisker = feeds.Whisker
)

// followFeeds follows those that are configured, whenever this replica leads.
func followFeeds(ctx context.Context, config Config, backend *query.Backend, metrics prometheus.Registerer) {
	if config.Hubble == nil && config.Whisker == nil {
		return
	}
	m, up := backend.Manager, feeds.NewUpGauge()
	metrics.MustRegister(up)
	m.WhileLeading(ctx, func(ctx context.Context) {
		now := time.Now()
		before, err := backend.Store.WatchLog(ctx, now.Add(-feeds.MaxResume), now, nil)
		if err != nil && ctx.Err() == nil {
			config.Log.Warn("cannot tell how far traffic was watched, so the feeds start from now", "error", err)
		}
		shared := feeds.Config{
			Record: backend.Live.Add, Watched: before.Spans, Up: up, Log: config.Log,
			Cluster: func() string { return m.View(m.Store.Last()).Plugin().Cluster },
		}
		var following sync.WaitGroup
		if config.Hubble != nil {
			following.Go(func() { config.Hubble.Follow(ctx, shared) })
		}
		if config.Whisker != nil {
			following.Go(func() { config.Whisker.Follow(ctx, shared) })
		}
		following.Wait()
	})
}
