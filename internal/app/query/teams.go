package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

func teamName(t *records.Team) string { return t.Name }

// ListTeams returns the caller's teams, which for a system admin is all.
func (q Queries) ListTeams(ctx context.Context, who auth.Principal, p Page) (api.TeamList, error) {
	return q.ListSelectedTeams(ctx, who, p, "")
}

// ListSelectedTeams is ListTeams for those that a team selector matches. The empty one keeps all.
func (q Queries) ListSelectedTeams(ctx context.Context, who auth.Principal, p Page, selector string) (list api.TeamList, err error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return list, err
	}
	selector, err = records.ParseTeamSelector("selector", cmp.Or(selector, records.AllTeams))
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*records.Team, api.Team]{
		from: s.Records.Teams, key: teamName, show: s.ShowTeam,
		keep: func(t *records.Team) bool {
			return s.Caller.Sees(t.Name) && s.Records.Selects(selector, t) && s.teamMatches(p, t)
		},
	}.page(p)
	return list, err
}

func (s Scope) teamMatches(p Page, t *records.Team) bool {
	state := "not isolated"
	if s.Isolated(view.Placement{Team: t}) {
		state = "isolated"
	}
	return p.matches(t.Name, t.DisplayName) || p.matches(t.Patterns...) || p.matches(s.Namespaces(t)...) || p.spells(state, string(t.NodePorts)) ||
		t.Egress == records.EgressRestricted && p.spells(string(t.Egress)) || p.matchesLabels(t.Labels) ||
		(t.BlocksPlatform || t.BlocksOwnTeam) && p.spells("strict") || p.spells("quarantined") && len(slices.Collect(s.Records.QuarantinesOf(t.Name))) > 0
}

// ListTeamNames returns the names of all teams, to a member of any.
func (q Queries) ListTeamNames(ctx context.Context, who auth.Principal, p Page) (list api.NameList, err error) {
	s, err := q.Authorized(ctx, who, authz.ReadDirectory)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*records.Team, api.Name]{
		from: s.Records.Teams, key: teamName,
		keep: func(t *records.Team) bool { return p.matches(t.Name) },
		show: func(t *records.Team) api.Name { return api.Name{Name: t.Name} },
	}.page(p)
	return list, err
}

// GetTeam returns one of the caller's teams.
func (q Queries) GetTeam(ctx context.Context, who auth.Principal, name string) (api.Team, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return api.Team{}, err
	}
	team, err := s.Team(name, authz.ReadTeam)
	if err != nil {
		return api.Team{}, err
	}
	return s.ShowTeam(team), nil
}

// ListTeamPolicies returns the objects that a team's namespaces should hold.
func (q Queries) ListTeamPolicies(ctx context.Context, who auth.Principal, name string, p Page) (list api.ManifestList, err error) {
	s, err := q.clusterScope(ctx, who)
	if err != nil {
		return list, err
	}
	team, err := s.Team(name, authz.ReadTeam)
	if err != nil {
		return list, err
	}
	var wanted []kinds.Object
	for _, namespace := range s.Namespaces(team) {
		wanted = append(wanted, reconciler.Policies(s.View, namespace)...)
	}
	// The one policy that denies the blocked ranges selects every team's namespaces.
	wanted = append(wanted, netpol.Renderer{}.Render(s.View, plan.AdminTier()).Wanted...)
	list.Items, list.NextCursor, err = listing[kinds.Object, api.Manifest]{
		key: func(o kinds.Object) string { return o.GetNamespace() + " " + plan.ID(o) },
		show: func(o kinds.Object) api.Manifest {
			kind := kinds.Of(o).Kind
			return api.Manifest{Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName(), Yaml: wire.Manifest(o)}
		},
	}.pageOf(p, wanted)
	return list, err
}

// ShowTeam returns a team as the API has it.
func (s Scope) ShowTeam(t *records.Team) api.Team {
	shown := api.Team{
		Name: t.Name, DisplayName: t.DisplayName, Namespaces: t.Named(), NamespacePatterns: wire.OrEmpty(t.Patterns),
		NamespaceDetails: []api.TeamNamespace{},
		Isolation:        api.Isolation(t.Isolation), Isolated: s.Isolated(view.Placement{Team: t}), NodePorts: api.TeamNodePorts(t.NodePorts),
		Egress: api.Egress(t.Egress.OrOpen()), Restricted: s.Restricted(view.Placement{Team: t}),
		Applied: s.applied(t), AppliedBy: t.AppliedBy, Revision: t.Revision, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
		Labels: t.Labels, AdmitPlatform: !t.BlocksPlatform, AdmitOwnTeam: !t.BlocksOwnTeam, Quarantines: s.ShowQuarantines(s.Records.QuarantinesOf(t.Name)),
	}
	if shown.Labels == nil {
		shown.Labels = map[string]string{}
	}
	for _, name := range s.Namespaces(t) {
		if p := s.Place(name); p.Team != nil {
			shown.NamespaceDetails = append(shown.NamespaceDetails, api.TeamNamespace{Name: name, Origin: api.Origin(p.Origin), Phase: phase(p)})
		}
	}
	return shown
}

// applied reports whether the cluster is known to hold a team's labels and policies. It compares the
// records with the facts and does not ask the manager, so every replica can answer, on hold or not.
func (s Scope) applied(t *records.Team) bool {
	return s.FactsLoaded && !s.FactsStale &&
		!slices.ContainsFunc(s.Namespaces(t), func(namespace string) bool { return !netpol.Applied(s.View, namespace) })
}
