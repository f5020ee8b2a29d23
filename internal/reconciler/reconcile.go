package reconciler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// maxPlans is how many plans one attempt makes, if the objects keep changing under them.
const maxPlans = 3

var (
	errOutdated = errors.New("the namespace changed during the sync")
	// errPostponed ends an attempt that will be repeated without backoff.
	errPostponed = errors.New("postponed")
)

func (m *Manager) work(ctx context.Context) {
	for {
		key, closed := m.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		m.yieldToQuarantines(ctx, key)
		if !m.arrivals.claim(key) {
			m.queue.Done(key) // labelArrivals has it, and queues it again.
			continue
		}
		// Keys whose writes hang get half the workers at most.
		leave, entered := m.stalled.enter(key, max(1, m.Workers/2))
		if !entered {
			m.arrivals.release(key)
			m.queue.AddAfter(key, time.Second)
			m.queue.Done(key)
			continue
		}
		o := m.reconcile(ctx, key)
		leave(o.err != nil)
		if o.err == nil {
			m.queue.Forget(key)
		} else {
			m.Log.Error("cannot sync a namespace; retrying", "namespace", key.String(), "error", o.err)
			m.queue.AddRateLimited(key)
		}
		if o.inSync {
			m.barriers.drop(key)
		}
		m.progress.finish(key, o)
		m.arrivals.release(key)
		m.queue.Done(key)
	}
}

// reconcile compares the objects of one key with the records and, on the leader, repairs them.
func (m *Manager) reconcile(ctx context.Context, key plan.Key) outcome {
	began, lastFingerprint := m.progress.begin(key)
	for round := 1; ; round++ {
		st := m.state.Load()
		v := m.View(st.records)
		v.Stale = !m.connected.Load()
		planned := Plan(v, key)
		if !planned.Expiry.IsZero() {
			m.queue.AddAfter(key, min(time.Until(planned.Expiry), time.Hour))
		}
		o := outcome{began: began, revision: st.records.Revision, fingerprint: planned.Fingerprint, expiry: planned.Expiry, inSync: len(planned.Steps) == 0}
		if o.inSync && planned.Fingerprint == 0 && key.Scope == plan.ScopeNamespace && v.Place(key.Name).Managed() {
			// It is terminating. Creating it again will be a repair.
			o.fingerprint = lastFingerprint
		}
		if !o.inSync && st.term != nil {
			if key.Scope == plan.ScopeNamespace && recordComesFirst(v, key.Name) {
				m.outdated.add(key.Name) // Storing the record queues the key again.
				return o
			}
			p := pass{Manager: m, view: v, term: st.term, phases: st.phases, key: key, repair: planned.Fingerprint == lastFingerprint && lastFingerprint != 0}
			if !p.awaitReleased(ctx, netpol.PendingReleases(v, key, planned.Steps)) {
				o.skipped = true
				return o
			}
			err := p.apply(ctx, planned.Steps, round == maxPlans)
			if errors.Is(err, errOutdated) {
				err = m.Cluster.RefreshKept(st.term.ctx, key)
				if err == nil {
					continue
				}
			}
			o.inSync = err == nil
			if !errors.Is(err, errPostponed) {
				o.err = err
			}
		}
		// A new view, since the writes have changed the facts.
		if o.inSync && v.Stale {
			// What stale records left out is still missing.
			o.inSync = len(Plan(m.View(st.records), key).Steps) == 0
		}
		if st.term != nil && key.Scope == plan.ScopeNamespace && recordsOutdated(m.View(st.records), key.Name) {
			m.outdated.add(key.Name)
		}
		return o
	}
}

// pass is one pass over one plan.
type pass struct {
	*Manager
	view   view.View
	term   *term
	phases *phases
	key    plan.Key
	repair bool
}

// apply goes on after a failed step, leaving out only what needs it: the plan ends
// in the stricter state, and a namespace must not stay half open. It returns
// errOutdated for a new plan to be made, unless this is the last.
func (p pass) apply(ctx context.Context, steps []plan.Step, last bool) error {
	var errs []error
	var postponed error
	lastPhase := plan.Frees
	failed := map[string]bool{}
	stored := map[string]kinds.Object{}
	for _, step := range steps {
		id := plan.ID(step.Object())
		if slices.ContainsFunc(step.Needs, func(need string) bool { return failed[need] }) {
			failed[id] = true
			continue
		}
		// A phase that begins halfway through must not let a later step overtake an earlier one.
		if step.Phase > lastPhase || !p.phases.allow(p.key, step.Phase) {
			postponed, lastPhase = errPostponed, min(lastPhase, step.Phase-1)
			continue
		}
		if step.EndsTrust && !p.awaitPeersUpdated(ctx) {
			postponed = errPostponed
			continue
		}
		if current := stored[id]; current != nil {
			step.Before = current
		}
		written, err := p.write(step)
		stored[id] = written
		switch {
		case err == nil:
		case errors.Is(err, errPostponed), errors.Is(err, errNotLeader):
			return err
		case kube.Outdated(err) && !last:
			return errOutdated
		default:
			failed[id] = true
			errs = append(errs, fmt.Errorf("%s %s: %w", step.Action(), id, err))
		}
	}
	if len(errs) > 1 {
		return fmt.Errorf("%w (and %d more)", errs[0], len(errs)-1)
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return postponed
}

// write is the only place where the manager changes what it renders.
func (p pass) write(step plan.Step) (kinds.Object, error) {
	if p.state.Load().term != p.term {
		// Whatever ended the term or began a hold also queues the key again.
		return nil, errPostponed
	}
	if err := p.checkLease(p.term); err != nil {
		return nil, err
	}
	kind := kinds.Of(step.Object()).Kind
	stored, err := p.Cluster.Write(p.term.ctx, step)
	if err == nil && stored != nil && !kinds.UpToDate(stored, step.After) {
		err = errors.New("the API server stored something else than was sent: exempt Bulkhead from the mutating webhook or policy that changes it")
	}
	if err != nil {
		p.metrics.failures.WithLabelValues(kind).Inc()
		return stored, err
	}
	p.metrics.writes.WithLabelValues(kind, string(step.Action())).Inc()
	attrs := []any{"namespace", p.key.String(), "action", step.Action(), "kind", kind, "name", step.Object().GetName()}
	if !p.repair || step.Transitional {
		p.Log.Debug("wrote", attrs...)
		return stored, nil
	}
	p.Log.Warn("repaired a manual change", attrs...)
	p.metrics.repairs.WithLabelValues(kind).Inc()
	subject := stored
	if subject == nil {
		subject = step.Before
	}
	p.Cluster.Warn(subject, "Repaired", fmt.Sprintf("Bulkhead undid a manual change (%s %s). Make changes through Bulkhead.", step.Action(), plan.ID(subject)))
	return stored, nil
}
