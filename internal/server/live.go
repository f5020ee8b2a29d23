package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bulkhead-dev/bulkhead/internal/app/live"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

// DefaultFlowRetention is how long live flows are kept.
const DefaultFlowRetention = 30 * 24 * time.Hour

func newRecorder(m *reconciler.Manager, metrics prometheus.Registerer) *live.Recorder {
	return live.New(live.Config{
		Store: m.Store, Log: m.Log, Metrics: metrics,
		View:  func() view.View { return m.View(m.Store.Last()) },
		Ready: func() bool { return m.Cluster.Loaded() && !m.OnHold() },
	})
}

// pruneLive applies the retention of live flows. It also runs once every feed is turned off, for what they have left.
func pruneLive(ctx context.Context, db *postgres.Store, keep time.Duration, log *slog.Logger) {
	keepPruning(ctx, "old live traffic", log, func() error {
		state, err := db.LiveState(ctx)
		if err != nil || state.Cursor == 0 {
			return err
		}
		gone, err := db.PruneLive(ctx, keep)
		if gone > 0 {
			log.Info("deleted old live traffic", "connections", gone, "retention", keep)
		}
		return err
	})
}
