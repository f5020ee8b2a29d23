package app

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// StartQuarantine cuts off a team or a service. That of a whole team needs nothing from the cluster to be stored.
func (c Commands) StartQuarantine(ctx context.Context, who auth.Principal, o Options, in api.NewQuarantine) (Result[api.Quarantine], error) {
	o.urgent = true
	q, out, err := writeRecord(ctx, c, who, o, func(ch *change) (*records.Quarantine, error) { return ch.startQuarantine(in) })
	if err != nil {
		return Result[api.Quarantine]{}, err
	}
	shown := out.ShowQuarantine(q)
	shown.Warnings, shown.DryRun = append(shown.Warnings, out.Warnings...), out.DryRun
	return Result[api.Quarantine]{shown, out.late}, nil
}

func (ch *change) startQuarantine(in api.NewQuarantine) (*records.Quarantine, error) {
	name, err := syntax.ParseName("team", in.Team)
	if err != nil {
		return nil, err
	}
	if err := ch.Caller.NeedFor("team", authz.QuarantineTeam, name); err != nil {
		return nil, err
	}
	team := ch.Records.Team(name)
	if team == nil {
		return nil, problem.In(problem.CodeUnknownTeam, "team", "there is no team {team}", name)
	}
	q := &records.Quarantine{ID: newID(), Team: name, StartedBy: ch.Caller.Name}
	q.Reason, err = records.ParseText("reason", in.Reason, records.MaxReason)
	if err != nil {
		return nil, err
	}
	if q.Reason == "" {
		return nil, problem.In(problem.CodeRequired, "reason", "say why, for the team and for whoever lifts the quarantine")
	}
	if err := ch.findQuarantined(team, q, in); err != nil {
		return nil, err
	}
	if same := ch.sameQuarantine(q); same != nil {
		err = ch.takeOver(same, q)
	} else {
		err = ch.prepareQuarantine(team, q)
	}
	if err != nil {
		return nil, err
	}
	ch.draft.PutAs("quarantine", q)
	ch.subject = q
	return q, nil
}

// findQuarantined sets the service, if the request names one. The cluster is read only if it is not found.
func (ch *change) findQuarantined(team *records.Team, q *records.Quarantine, in api.NewQuarantine) (err error) {
	if in.Service == "" {
		if in.Namespace != "" {
			return problem.Field("namespace", "a quarantine without a service covers the whole team: name a service, or remove the namespace")
		}
		return nil
	}
	l := query.ServiceLookup{Team: team, Namespace: in.Namespace, NamespaceField: "namespace", NameField: "service", Missing: problem.Invalid}
	l.Name, err = syntax.ParseName(l.NameField, in.Service)
	if err != nil {
		return err
	}
	ref, err := ch.FindService(l)
	if err != nil {
		// A quarantine outlasts its service, and can still be taken over.
		for old := range ch.Records.QuarantinesOf(team.Name) {
			if old.Service == l.Name && old.Namespace == in.Namespace {
				q.Namespace, q.Service = old.Namespace, old.Service
				return nil
			}
		}
		_, err = ch.find(l)
		return err
	}
	q.Namespace, q.Service = ref.Namespace, ref.Name
	return nil
}

func (ch *change) sameQuarantine(q *records.Quarantine) *records.Quarantine {
	for old := range ch.Records.QuarantinesOf(q.Team) {
		if old.Subject() == q.Subject() {
			return old
		}
	}
	return nil
}

// takeOver makes q the next version of old, so that a team's admin cannot keep the right to lift it by being first.
func (ch *change) takeOver(old, q *records.Quarantine) error {
	if old.StartedBy == q.StartedBy || !ch.Caller.Can(authz.LiftAnyQuarantine, authz.NoTeam) {
		return problem.New(problem.CodeDuplicate, "{name} is quarantined already: {owner} started quarantine {id}", quarantined(old), old.StartedBy, old.ID).With("kind", "quarantine")
	}
	q.ID, q.Selector, ch.quarantine = old.ID, old.Selector, old.ID
	ch.warn("you have taken over the quarantine that %s started (%s), so only a system admin can lift it", old.StartedBy, problem.Quote(old.Reason))
	if selectors := netpol.QuarantineSelectors(ch.View, q); len(selectors) > 1 {
		ch.warn("the service's selector has changed since then, and pods with %s are covered only while it selects them. If in doubt, quarantine the whole team", labels.Set(selectors[1]))
	}
	return nil
}

// prepareQuarantine checks a new quarantine, and gives that of a service its selector.
func (ch *change) prepareQuarantine(team *records.Team, q *records.Quarantine) error {
	if q.WholeTeam() {
		if ch.FactsLoaded && len(ch.Namespaces(team)) == 0 {
			ch.warn("team %s has no namespaces, so nothing is cut off until it gets one", team.Name)
		}
		return nil
	}
	// The whole team does not count, so it can always be quarantined.
	if services := slices.DeleteFunc(slices.Collect(ch.Records.QuarantinesOf(team.Name)), (*records.Quarantine).WholeTeam); len(services) >= records.MaxQuarantinesPerTeam {
		return problem.New(problem.CodeLimitExceeded, "team {team} has reached the limit of {limit} quarantined services: quarantine the whole team, or lift one first", team.Name, records.MaxQuarantinesPerTeam)
	}
	ch.services.Insert(q.Namespace)
	q.Selector = ch.Service(q.Namespace, q.Service).Selector
	why, visible := netpol.WhyInexact(ch.View, q.Namespace, q.Service), netpol.QuarantineSelectors(ch.View, q)[0]
	switch {
	case len(visible) == 0:
		return problem.In(problem.CodeNeedsSelector, "service", "{reason}. Quarantine the whole team, or say which pods to cut off", why).With("team", q.Team).With("service", q.Service)
	case why != "":
		ch.warn("%s. So the quarantine is wider than the service: it covers every pod with %s in namespace %s", why, labels.Set(visible), q.Namespace)
	}
	ch.warnNoPods(q, visible)
	ch.draft.Put(q)
	if why := netpol.WhyTooNarrow(ch.View, ch.Place(q.Namespace)); why != "" {
		ch.warn("%s", why)
	}
	return nil
}

// warnNoPods only warns, since pods may be on their way, and Bulkhead's list of them may be behind.
func (ch *change) warnNoPods(q *records.Quarantine, selector labels.Set) {
	if ch.WhyPodsUnknown() != "" {
		return
	}
	for _, pod := range ch.Pods.Workloads(q.Namespace) {
		if labels.ValidatedSetSelector(selector).Matches(labels.Set(pod.Labels)) {
			return
		}
	}
	ch.warn("Bulkhead knows of no pod with %s in namespace %s. If you expected some, check the service's selector, or quarantine the whole team", selector, q.Namespace)
}

// LiftQuarantine ends a quarantine, so that the other records hold again.
func (c Commands) LiftQuarantine(ctx context.Context, who auth.Principal, o Options, id string) (Result[api.Outcome], error) {
	return deleted(c.write(ctx, who, o, func(ch *change) error {
		q, err := ch.VisibleQuarantine(id)
		if err != nil {
			return err
		}
		if err := ch.Caller.MayLift(q); err != nil {
			return err
		}
		if err := ch.match(q.Revision); err != nil {
			return err
		}
		ch.quarantine = q.ID
		ch.draft.RemoveAs("lift", q)
		ch.warnQuarantinesStay(ch.Records.QuarantinesOf(q.Team))
		// Some policies stay only because they exist, and the quarantine has deleted those.
		for _, p := range ch.TargetPlaces(q.Subject()) {
			if why := netpol.WhyUnblocked(ch.View, ch.Place(p.Name)); why != "" {
				ch.warn("namespace %s may then reach the blocked ranges: %s", p.Name, why)
				break
			}
		}
		return nil
	}))
}
