package query

import (
	"context"
	"slices"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/usage"
)

// AddLastUses fills in when each of some exceptions was last used.
func (b *Backend) AddLastUses(ctx context.Context, shown []api.Exception) error {
	keys := make([]traffic.AccessKey, len(shown))
	for i, e := range shown {
		keys[i] = traffic.ExceptionKey(e.ID)
	}
	uses, err := b.Store.Uses(ctx, keys)
	for i, key := range keys {
		shown[i].LastUsedAt = nullIfZero(uses[key].LastUsed)
	}
	return err
}

func nullIfZero(t time.Time) nullable.Nullable[time.Time] {
	if t.IsZero() {
		return nullable.NewNullNullable[time.Time]()
	}
	return nullable.NewNullableWithValue(t)
}

func (b *Backend) usageLog(ctx context.Context, s Scope) (traffic.WatchLog, error) {
	return b.Store.WatchLog(ctx, s.Now.Add(-usage.Period), s.Now, nil)
}

func (b *Backend) usageEvidence(ctx context.Context, s Scope, log traffic.WatchLog) (*usage.Evidence, error) {
	uses, err := b.Store.AllUses(ctx)
	return usage.NewEvidence(s.View, uses, log), err
}

// unusedExceptions returns findings.Inventory.Unused for a team, or with "" for all that the caller sees.
func (q Queries) unusedExceptions(ctx context.Context, s Scope, team string) (map[string]string, error) {
	old := slices.DeleteFunc(s.exceptionsInQuestion(team), func(e *records.Exception) bool { return s.Now.Sub(usage.TermsSince(e)) < usage.Period })
	if len(old) == 0 {
		return nil, nil
	}
	log, err := q.usageLog(ctx, s)
	if err != nil || len(log.Spans) == 0 {
		return nil, err
	}
	evidence, err := q.usageEvidence(ctx, s, log)
	if err != nil {
		return nil, err
	}
	unused, status := map[string]string{}, s.statuses(&q.Manager.Dormancy)
	for _, e := range old {
		if verdict := evidence.OfException(e, status(e) == netpol.Active); verdict.State == usage.Unused {
			unused[e.ID] = verdict.Reason
		}
	}
	return unused, nil
}

// exceptionsInQuestion returns those of teamsInQuestion, oldest first.
func (s Scope) exceptionsInQuestion(team string) []*records.Exception {
	if teams, few := s.teamsInQuestion(team); few {
		return s.ExceptionsOf(teams...)
	}
	return slices.Collect(s.Records.Exceptions(""))
}
