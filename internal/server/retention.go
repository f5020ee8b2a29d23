package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

const (
	pruneInterval = time.Hour
	pruneRetry    = time.Minute
)

// keepPruning applies a retention now and then every hour, until ctx ends.
func keepPruning(ctx context.Context, what string, log *slog.Logger, prune func() error) {
	for {
		pause := pruneInterval
		if err := prune(); err != nil && ctx.Err() == nil {
			log.Warn(what+" is kept for now", "error", err)
			pause = pruneRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func pruneHistory(ctx context.Context, db *postgres.Store, m *reconciler.Manager, keep time.Duration, log *slog.Logger) {
	keepPruning(ctx, "old history", log, func() error {
		pruned, err := prune(ctx, db, m, keep)
		if pruned != (postgres.Pruned{}) {
			log.Info("deleted old history", "audit_entries", pruned.Entries, "revisions", pruned.Revisions, "retention", keep)
		}
		return err
	})
}

// prune deletes nothing during a hold: the database may be another install's, or a backup that someone wants to read.
func prune(ctx context.Context, db *postgres.Store, m *reconciler.Manager, keep time.Duration) (postgres.Pruned, error) {
	hold, _, err := m.Hold(ctx)
	switch {
	case err != nil:
		return postgres.Pruned{}, fmt.Errorf("check the marker: %w", err)
	case hold.Marker != nil:
		return postgres.Pruned{}, errors.New("the database does not match the cluster's marker")
	}
	return db.PruneHistory(ctx, keep)
}
