package reconciler

import (
	"context"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// maxQuarantineLead is the longest that other keys wait for a new quarantine.
const maxQuarantineLead = 200 * time.Millisecond

// quarantineLead is the namespaces of the newest quarantines, sorted, while they go ahead of all other work.
type quarantineLead struct {
	keys  []plan.Key
	mark  uint64
	until time.Time
}

// prioritiseQuarantines puts the namespaces of new quarantines in the fast lane, however many others depend on them.
func (m *Manager) prioritiseQuarantines(snapshot *records.Snapshot, changed []records.Key) {
	var keys []plan.Key
	for _, k := range changed {
		if q, is := snapshot.Get(k).(*records.Quarantine); is {
			keys = append(keys, plan.Quarantined(m.View(snapshot), q)...)
		}
	}
	if len(keys) == 0 {
		return
	}
	keys = plan.Sorted(keys)
	lead := &quarantineLead{keys, m.progress.mark(keys, noRevision), time.Now().Add(maxQuarantineLead)}
	for _, key := range lead.keys {
		m.queue.prioritise(key)
	}
	m.lead.Store(lead)
}

// yieldToQuarantines keeps a rollout from slowing the API server down while a quarantine is written.
func (m *Manager) yieldToQuarantines(ctx context.Context, key plan.Key) {
	lead := m.lead.Load()
	if lead == nil || time.Now().After(lead.until) || slices.Contains(lead.keys, key) {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, lead.until)
	defer cancel()
	m.progress.awaitAttempts(ctx, lead.keys, lead.mark)
}
