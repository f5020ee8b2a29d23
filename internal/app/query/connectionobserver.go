package query

import (
	"context"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// This file asks the evaluator and the preview about an observed connection. It puts nothing into words.

// What would refuse an allowed connection, as the API spells it.
const (
	byIsolation   = "isolation"
	byRestriction = "restriction"
	byAny         = "any"
)

// observation is a stored flow, and what today's policies make of it.
type observation struct {
	postgres.ObservedFlow
	id        string
	resolved  resolve.Resolved
	result    check.Result
	policies  api.ConnectionPolicies
	refusedBy api.AnswerRefusedBy
	shadows   []shadow
}

// shadow is a preview that lists a flow as blocked.
type shadow struct {
	by, team string
	preview  *preview.Preview
	row      *preview.Row
}

// passes reports whether there is nothing to explain.
func (o *observation) passes() bool {
	return !o.Denied && o.policies == api.ConnectionPoliciesAllow && len(o.shadows) == 0
}

// observer serves one request. It goes by the watches, since it is polled.
type observer struct {
	Scope
	backend *Backend
	pods    func(namespace string) ([]*facts.Pod, error)
	// sees is nil for a caller who sees everything.
	sees           func(namespace string) bool
	resolver       *resolve.Resolver
	live, isolated *check.World
	isolating      *preview.Preview
	// restricting has a preview for each team that needed one.
	restricting map[string]*preview.Preview
}

func (b *Backend) newObserver(ctx context.Context, s Scope) *observer {
	o := &observer{Scope: s, backend: b, pods: b.followedWorkloads(ctx, s), restricting: map[string]*preview.Preview{}}
	if !s.Caller.SeesEverything() {
		o.sees = s.SeesNamespace
	}
	o.resolver, o.live, o.isolated = resolve.New(s.View, o.pods), check.Live(s.View), check.Isolated(s.View)
	o.isolating = preview.New(s.View, preview.Options{Sees: o.sees, Pods: o.pods})
	return o
}

// followedWorkloads reads pods live only until they have been listed, and not again once that has failed.
func (b *Backend) followedWorkloads(ctx context.Context, s Scope) func(namespace string) ([]*facts.Pod, error) {
	reader := b.newWorkloadReader()
	var failed error
	return func(namespace string) (pods []*facts.Pod, _ error) {
		if _, known := reader.read[namespace]; !known && s.Pods.Listed() {
			reader.read[namespace] = s.Pods.Workloads(namespace)
		}
		if failed == nil {
			ctx, cancel := context.WithTimeout(ctx, ClusterTimeout)
			defer cancel()
			pods, failed = reader.in(ctx, namespace)
		}
		return pods, failed
	}
}

func (b *observer) observe(f postgres.ObservedFlow) *observation {
	o := &observation{ObservedFlow: f, id: connectionID(f.Flow), policies: api.ConnectionPoliciesUnknown}
	var err error
	o.resolved, err = b.resolver.Flow(f.Flow)
	if err != nil {
		o.resolved = resolve.Resolved{Doubt: "the pods could not be read just now"}
	}
	o.result = resultIn(b.live, o)
	switch {
	case o.resolved.Doubt != "":
	case refusedBy(o.result.Paths) != "":
		o.policies, o.refusedBy = api.ConnectionPoliciesRefuse, refusedBy(o.result.Paths)
	case !f.Denied || o.result.All() && o.result.Doubt().Certain():
		o.policies = api.ConnectionPoliciesAllow
	}
	if !f.Denied {
		o.shadows = b.shadowsOf(o)
	}
	return o
}

// hides reports whether a refusal is only another team's to know, since the call never left that team.
func (b *observer) hides(o *observation) bool {
	return o.Denied && o.refusedBy == api.AnswerRefusedBySource && o.Source.Namespace != "" && !b.SeesNamespace(o.Source.Namespace)
}

// resultIn is what a check of an observed connection would find.
func resultIn(w *check.World, o *observation) check.Result {
	endpoint := func(field string, e traffic.End, namespace, name string) check.Endpoint {
		p := check.Endpoint{Name: check.Name{Field: field, Team: w.TeamOf(namespace), Namespace: namespace}, Workload: name}
		if namespace == "" {
			p.Address, p.Domain = e.Address, e.Domain
		}
		return p
	}
	r := check.Result{Source: endpoint("source", o.Source, o.Source.Namespace, o.resolved.Hint.Source), Dialled: o.Port}
	for _, c := range o.resolved.Connections {
		c = w.Relabel(c)
		r.Paths = append(r.Paths, check.Path{Connection: c, Verdict: w.Evaluate(c)})
	}
	if len(r.Paths) > 0 {
		// A Service's address has led into a namespace, and the API server's Service out of one.
		r.Target = endpoint("target", o.Target, r.Paths[0].Target.Namespace, o.resolved.Hint.Target)
	}
	return r
}

func (b *observer) shadowsOf(o *observation) (shadows []shadow) {
	if team := b.live.TeamOf(o.Target.Namespace); team != "" {
		row := b.isolating.WouldBlock(o.Flow, o.resolved)
		if row != nil && (b.Caller.Sees(team) || !row.InDoubt() && b.mayForesee(o)) {
			shadows = append(shadows, shadow{byIsolation, team, b.isolating, row})
		}
	}
	if team := b.live.TeamOf(o.Source.Namespace); team != "" && b.Caller.Sees(team) && !b.Restricted(b.Place(o.Source.Namespace)) {
		if b.restricting[team] == nil {
			b.restricting[team] = preview.New(b.View, preview.Options{Team: team, Egress: true, Sees: b.sees, Pods: b.pods})
		}
		if row := b.restricting[team].WouldBlock(o.Flow, o.resolved); row != nil {
			shadows = append(shadows, shadow{byRestriction, team, b.restricting[team], row})
		}
	}
	return shadows
}

// mayForesee reports whether a member may learn what another team's isolation would do to their call. That is so if they
// could work it out: a check says that no policy limits who reaches the target, and no exception depends on that team's labels.
func (b *observer) mayForesee(o *observation) bool {
	limited := func(p check.Path) bool { return p.Ingress.Isolated() || len(p.Ingress.Decisions) > 0 }
	byLabels := func(e *records.Exception) bool { return e.Target.ManyTeams() && e.Target.Teams != records.AllTeams }
	return !slices.ContainsFunc(o.result.Paths, limited) && !slices.ContainsFunc(b.ExceptionsFrom(b.Place(o.Source.Namespace)), byLabels)
}
