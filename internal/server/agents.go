package server

import (
	"github.com/bulkhead-dev/bulkhead/internal/app/agents"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// newIntake returns nil without a token. Call it before the manager runs.
func newIntake(token string, b *query.Backend) *agents.Intake {
	if token == "" {
		return nil
	}
	return agents.New(agents.Config{
		Token: token, History: b.Cluster.FollowAddresses(), Record: b.Live.Add,
		View: func() (view.View, bool) {
			_, current := b.Cluster.FollowedPods()
			loaded := b.Cluster.Loaded()
			return b.Manager.View(b.Store.Last()), current && loaded
		},
	})
}
