package reconciler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/bundles"
)

// intake holds changes to the records until the marker has been checked and moved.
type intake struct {
	wake signal
	// marker belongs to the intake loop.
	marker markerCache

	mu       sync.Mutex
	latest   *records.Snapshot
	keys     []records.Key
	reloaded bool
	failure  error
	// waiting is closed after the next round of the intake loop.
	waiting []chan struct{}
}

// start takes the first snapshot and queues every key.
func (m *Manager) start(ctx context.Context) {
	first := m.Store.Subscribe(m.onUpdate)
	// Without the last leader's report, nothing counts as applied until it is seen to be.
	report, _ := m.Store.Report(ctx)
	m.appliedAtStart.Store(min(report.AppliedRevision, first.Revision))
	m.state.Store(&state{records: first})
	m.watchFacts()
	m.Cluster.FollowSources(bundles.ClusterSources(first))
	m.enqueue(plan.Everything(m.View(first)), min(report.AppliedRevision+1, first.Revision), first.Revision)
	m.progress.advance(first.Revision)
}

func (m *Manager) enqueue(keys []plan.Key, since, newest int64) uint64 {
	mark := m.progress.markRange(keys, since, newest)
	m.queue.addAll(keys)
	return mark
}

func (m *Manager) onUpdate(u postgres.Update) {
	in := &m.intake
	in.mu.Lock()
	in.latest = u.After
	in.reloaded = in.reloaded || u.Reloaded
	for _, c := range u.Changes {
		in.keys = append(in.keys, c.Key)
	}
	in.mu.Unlock()
	in.wake.send()
}

func (m *Manager) intakeLoop(ctx context.Context) {
	in := &m.intake
	var retry time.Duration
	for in.wake.wait(ctx, retry) {
		in.mu.Lock()
		waiting := in.waiting
		in.waiting = nil
		in.mu.Unlock()
		err := m.takeIn(ctx)
		for _, c := range waiting {
			close(c)
		}
		in.mu.Lock()
		if err != nil && in.failure == nil && !errors.Is(err, errBehind) {
			m.Log.Error("cannot check the marker, so changes wait", "error", err)
		}
		in.failure = err
		in.mu.Unlock()
		switch {
		case err != nil:
			retry = 250 * time.Millisecond
		case m.state.Load().held != "":
			retry = 2 * time.Second
		default:
			retry = 0
		}
	}
}

// awaitIntake returns after a round of the intake loop that starts from now.
func (m *Manager) awaitIntake(ctx context.Context) bool {
	in, done := &m.intake, make(signal)
	in.mu.Lock()
	in.waiting = append(in.waiting, done)
	in.mu.Unlock()
	in.wake.send()
	return done.wait(ctx, 0)
}

// takeIn hands the newest records to the workers. A leader moves the marker first,
// so that the cluster never holds anything newer than its marker says.
func (m *Manager) takeIn(ctx context.Context) error {
	in, old := &m.intake, m.state.Load()
	in.mu.Lock()
	next := &state{records: in.latest}
	keys, reloaded := in.keys, in.reloaded
	in.keys, in.reloaded = nil, false
	in.mu.Unlock()
	if next.records == nil {
		next.records = old.records
	}

	t := m.election.term.Load()
	if m.Cluster.Paused() {
		next.held = m.pausedReason()
	} else if t != nil {
		held, err := m.checkMarker(ctx, t, next.records)
		if err != nil {
			in.mu.Lock()
			in.keys = append(keys, in.keys...)
			in.reloaded = in.reloaded || reloaded
			in.mu.Unlock()
			return err
		}
		next.held = held
		if held == "" {
			next.term = t
		}
	}
	if next.records.Lineage != old.records.Lineage {
		m.appliedAtStart.Store(0)
	}
	phased := m.phasesOf(old, next, keys, reloaded)
	// The state comes first: a fact that changes from here on is compared with the new records.
	m.state.Store(next)
	if next.term != old.term {
		m.leading.announce()
	}
	if reloaded || slices.ContainsFunc(keys, func(k records.Key) bool { return k.Kind == records.KindBundle }) {
		m.Cluster.FollowSources(bundles.ClusterSources(next.records))
	}
	m.prioritiseQuarantines(next.records, keys)
	m.enqueueAffected(old.records, next.records, keys, reloaded)
	if next.term != nil && next.term != old.term {
		m.queue.addAll(plan.Everything(m.View(next.records)))
		m.certificate.send()
	}
	if phased {
		m.startPhases(ctx, next.phases)
	}
	m.progress.advance(next.records.Revision)
	if next.held != old.held && next.held != "" {
		m.Log.Warn("on hold: nothing is written to the cluster", "reason", next.held)
	} else if old.held != "" && next.term != nil {
		m.Log.Info("the hold has ended")
	}
	return nil
}

func (m *Manager) enqueueAffected(before, after *records.Snapshot, keys []records.Key, reloaded bool) {
	since := before.Revision + 1
	if before.Lineage != after.Lineage {
		since = 1
	} else if before.Head == after.Head {
		return // Only a sweep reloads without a change, and it queues every key next.
	}
	if reloaded {
		m.enqueue(plan.Everything(m.View(after)), since, after.Revision)
	} else if len(keys) > 0 {
		m.enqueue(plan.Affected(m.View(before), m.View(after), records.Diff(before, after, keys)), since, after.Revision)
	}
}
