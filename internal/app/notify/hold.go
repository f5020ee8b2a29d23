package notify

import (
	"context"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// watchHold announces a hold once for each reason. Every member may read that reason in the sync status.
func (n *Notifier) watchHold() step {
	var handled *string
	return func(ctx context.Context, snapshot *records.Snapshot) error {
		leads, reason := n.Manager.Leads()
		if !leads || !hasChannels(snapshot) {
			handled = nil
			return nil
		}
		if handled != nil && *handled == reason {
			return nil
		}
		handled = &reason
		if err := n.Store.ForgetAnnounced(ctx, records.EventSyncHeld, []string{reason}); err != nil || reason == "" {
			return err
		}
		s := n.scope(snapshot)
		held := event{newEventID(), records.EventSyncHeld, s.Now, func(query.Scope) *content {
			return &content{
				summary: "Bulkhead is on hold: the policies in the cluster stay in force, and nothing is applied, expired or repaired. The cause: " + strings.TrimSuffix(reason, ".") + ".",
				path:    "/settings/network", data: map[string]any{"reason": reason},
			}
		}}
		return n.Store.AnnounceOnce(ctx, records.EventSyncHeld, []string{reason}, func([]string) postgres.News {
			return postgres.News{Messages: address(s, []event{held})}
		})
	}
}
