package server

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/internal/app/lastuse"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

// hasFeed reports whether live traffic may arrive, at this replica or at another with the same flags.
func (c Config) hasFeed() bool { return c.Hubble != nil || c.Whisker != nil || c.AgentToken != "" }

func followUses(ctx context.Context, config Config, m *reconciler.Manager) {
	if config.hasFeed() {
		m.WhileLeading(ctx, func(ctx context.Context) { lastuse.Follow(ctx, m, config.Log) })
	}
}
