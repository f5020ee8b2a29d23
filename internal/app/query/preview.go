package query

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/impact"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

const maxPreviewFlows = 5_000

// GetPreview shows what isolating one team, or with "" all, would do to the stored traffic.
// For egress, it shows what restricting the team would do.
func (q Queries) GetPreview(ctx context.Context, who auth.Principal, in api.GetPreviewParams) (shown api.Preview, err error) {
	team, direction := *cmp.Or(in.Team, new("")), *cmp.Or(in.Direction, new(api.DirectionIngress))
	egress := direction == api.DirectionEgress
	switch {
	case direction != "" && !direction.Valid():
		return shown, problem.Field("direction", "{value:quote} is not a direction: use ingress or egress", string(direction))
	case egress && team == "":
		return shown, problem.In(problem.CodeRequired, "team", "egress is previewed for one team at a time: name the team")
	case team == "" && (in.AdmitPlatform != nil || in.AdmitOwnTeam != nil || in.Strict != nil):
		return shown, problem.In(problem.CodeRequired, "team", "a strict team or service is previewed for one team at a time: name the team")
	}
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.NeedTeamOrShared(team, authz.PreviewTeam, authz.Preview)
	}
	if err != nil {
		return shown, err
	}
	ctx, release, err := q.Heavy(ctx, who, Large)
	if err != nil {
		return shown, err
	}
	defer release()
	findErr := q.findOtherPolicies(ctx)
	s.Facts = q.Cluster.Facts()
	pods := q.newWorkloadReader()
	o := preview.Options{Team: team, Egress: egress, Pods: func(namespace string) ([]*facts.Pod, error) { return pods.in(ctx, namespace) }}
	o.Switches, err = s.previewSwitches(team, in)
	if err != nil {
		return shown, err
	}
	if !s.Caller.SeesEverything() {
		o.Sees = s.SeesNamespace
	}
	var filter postgres.FlowFilter
	if egress {
		filter = postgres.FlowFilter{From: s.Namespaces(s.Records.Team(team)), FromNoneOf: s.liveNamespaces()}
	} else if team != "" {
		filter = postgres.FlowFilter{Into: s.Namespaces(s.Records.Team(team)), IntoNoneOf: s.liveNamespaces()}
	}
	// Before the flows are read, so that it vouches for none that came later.
	coverage, err := q.FlowCoverage(ctx, time.Time{}, slices.Concat(filter.Into, filter.From))
	if err != nil {
		return shown, err
	}
	gone := 0
	filter.SkipsLive = func(c traffic.Connection) bool {
		skip := s.endIsGone(c)
		if skip && !c.Denied {
			gone++
		}
		return skip
	}
	p := preview.New(s.View, o)
	if err := q.Store.EachFlow(ctx, filter, p.Add); err != nil {
		return shown, err
	}
	gaps, err := q.addDeclared(ctx, p)
	if err != nil {
		return shown, err
	}
	result, err := p.Finish()
	if err != nil {
		return shown, err
	}
	shown = s.showPreview(result, egress)
	shown.Watched = s.ShowWatched(coverage)
	if gone > 0 {
		shown.Warnings = append(shown.Warnings, fmt.Sprintf("live connections from or to namespaces that no longer exist (%d) are left out: "+
			"if such namespaces come and go, make their exceptions by hand", gone))
	}
	if findErr != nil {
		shown.Warnings = append(shown.Warnings, otherPoliciesUnread)
	}
	if egress {
		err = q.addEgressCaveats(ctx, s, team, result, &shown)
		return shown, err
	}
	shown.Warnings = append(shown.Warnings, s.restrictionWarnings(team, result)...)
	if len(result.Strict) == 0 {
		shown.Warnings = append(shown.Warnings, q.declaredBreaks(ctx, s, team)...)
		return shown, nil
	}
	shown.Warnings, shown.Incomplete = append(shown.Warnings, gaps...), len(gaps) > 0
	q.addStrictCaveats(ctx, s, o, result, &shown)
	return shown, nil
}

// endIsGone reports whether a connection's pods were in a namespace that has been deleted since.
func (s Scope) endIsGone(c traffic.Connection) bool {
	gone := func(e traffic.End) bool {
		place := s.Place(e.Namespace)
		return e.Kind == traffic.Pods && place.Live == nil && place.Team == nil
	}
	return gone(c.Source) || gone(c.Target)
}

// declaredBreaks warns of the callers that the cluster declares and that isolation would block, stored or not.
func (q Queries) declaredBreaks(ctx context.Context, s Scope, team string) (warnings []string) {
	isolated := s
	isolated.AsIfIsolated = true
	declared := q.Impact(ctx, Baseline{View: s.View, declaredOnly: true}, isolated, s.previewedNamespaces(team, nil))
	if declared.TotalBreaks > 0 {
		warnings = append(warnings, fmt.Sprintf("beyond the stored traffic, isolation would block %s that the cluster declares, such as %s: a dry run of isolating lists them",
			connections(declared.TotalBreaks), describeItem(declared.Breaks[0])))
	}
	if i := slices.IndexFunc(declared.Unknown, func(item api.ImpactItem) bool { return item.EvidenceKind != string(impact.Possible) }); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("isolation may block connections that the cluster declares, such as %s: a dry run of isolating says why that is unknown", describeItem(declared.Unknown[i])))
	}
	if !declared.Complete {
		warnings = append(warnings, declarationsUnread)
	}
	return warnings
}

func describeItem(item api.ImpactItem) string {
	source := cmp.Or(path.Join(item.Source.Namespace, item.Source.Name), item.Source.Address, "the nodes")
	port := records.Port{Port: item.Port, EndPort: item.EndPort, Protocol: item.Protocol}
	return fmt.Sprintf("from %s to %s on %s (%s)", source, path.Join(item.Target.Namespace, item.Target.Name), port, item.Evidence)
}

func (s Scope) showPreview(r preview.Result, egress bool) api.Preview {
	shown := api.Preview{
		Connections: r.Connections, TotalBlocked: len(r.Blocked) + r.MoreBlocked, TotalCarried: len(r.Carried) + r.MoreCarried, Warnings: s.previewWarnings(r, egress),
		NewlyAllowed: []api.PreviewFlow{}, WidenedPolicies: []api.WidenedPolicy{}, Suggestions: []api.NewException{},
	}
	position := map[*check.Suggestion]*int{}
	for i, e := range r.Suggestions {
		position[e] = &i
		suggestion := wire.SuggestionWith(e.Exception, e.SourceSelector, e.TargetSelector)
		// It is accepted before the switch that it prepares, while the team still admits itself.
		suggestion.InsideTeam = s.InsideTeam(e.Exception)
		shown.Suggestions = append(shown.Suggestions, *suggestion)
	}
	showRows := func(rows []*preview.Row) []api.PreviewFlow {
		flows := make([]api.PreviewFlow, min(len(rows), maxPreviewFlows))
		for i, row := range rows[:len(flows)] {
			flows[i] = s.showFlow(row.Flow)
			flows[i].Suggestion, flows[i].Unresolvable, flows[i].Policy = position[row.Suggestion], row.Unresolvable, row.Policy
		}
		return flows
	}
	unresolvable := slices.DeleteFunc(slices.Clone(r.Blocked), func(b *preview.Row) bool { return b.Unresolvable == "" })
	shown.TotalUnresolvable = len(unresolvable) + r.MoreBlocked
	shown.Blocked = showRows(slices.Concat(unresolvable, slices.DeleteFunc(r.Blocked, func(b *preview.Row) bool { return b.Unresolvable != "" })))
	shown.Carried = showRows(r.Carried)
	for _, f := range r.NewlyAllowed[:min(len(r.NewlyAllowed), maxPreviewFlows)] {
		shown.NewlyAllowed = append(shown.NewlyAllowed, s.showFlow(f))
	}
	for _, w := range r.Widened {
		shown.WidenedPolicies = append(shown.WidenedPolicies, api.WidenedPolicy{
			Team: w.Team, Namespace: w.Namespace, Name: w.Name,
			Message: widenedMessage(r.Accepted.Records.Team(w.Team), egress),
		})
	}
	return shown
}

func (s Scope) previewWarnings(r preview.Result, egress bool) (warnings []string) {
	warn := func(when bool, format string, args ...any) {
		if when {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	const maxNamed = 5
	var wide, noted int
	for _, e := range r.Suggestions {
		if len(e.Notes) > 0 {
			noted++
			warn(noted <= maxNamed, "in the suggestion %s, %s", e.InWords(), strings.Join(e.Notes, "; also, "))
		}
		if e.Target.WholeTeam() || e.Source.Kind == records.FromNamespace && e.Source.Pods == "" {
			wide++
		}
	}
	warn(noted > maxNamed, "%d more of the suggestions have such a limit: the reason of each says which", noted-maxNamed)
	var open []string
	for _, policy := range r.Open[:min(len(r.Open), maxNamed)] {
		open = append(open, policy.Namespace+"/"+policy.Name)
	}
	if len(r.Open) > maxNamed {
		open = append(open, fmt.Sprintf("and %d more", len(r.Open)-maxNamed))
	}
	imports, seesAll := s.Caller.Can(authz.ImportTraffic, authz.NoTeam), s.Caller.SeesEverything()
	opening := "allowing every other team to some pods or ports"
	if egress {
		opening = "letting some pods out to every address or every team, on some ports or all"
		warn(r.Strays > 0, "some stored traffic comes from namespaces that do not exist and is not listed, although it may be meant as this team's: check the imports for mistyped names")
	} else {
		warn(r.Connections == 0 && imports, "no stored traffic goes into a team, so this proves nothing: watch live traffic, import flows or scan the workloads, and adopt the namespaces")
		warn(r.Connections == 0 && !imports, "no stored traffic goes into the team, so this proves nothing: ask a system admin to watch live traffic, import flows or scan the workloads")
		warn(r.Strays > 0 && seesAll, "connections to namespaces that do not exist (%d) are not listed, and may be meant for this team: preview all teams to see them", r.Strays)
		warn(r.Strays > 0 && !seesAll, "some stored traffic goes to a namespace that does not exist, and may be meant for this team: a system admin's preview lists it")
	}
	warn(len(r.Carried) > 0, "connections that would pass only through a policy that is not Bulkhead's (%d) break if it is removed: accept their suggestions first", len(r.Carried)+r.MoreCarried)
	warn(r.MoreBlocked+r.MoreCarried > 0, "one preview makes suggestions for %d connections, and %d more have none yet: accept these and preview again, or go team by team",
		preview.MaxRows, r.MoreBlocked+r.MoreCarried)
	warn(len(open) > 0, "policies that are not Bulkhead's would keep %s: %s", opening, strings.Join(open, ", "))
	warn(wide > 0, "%d of the suggestions name a whole namespace or team, since the traffic names no pods, they have no lasting label, or they are in no team", wide)
	warn(r.Dropped > 0, "connections that were only ever seen to be dropped (%d) stay blocked, and are not listed", r.Dropped)
	return warnings
}

func (s Scope) showFlow(f traffic.Flow) api.PreviewFlow {
	shown := api.PreviewFlow{
		Source: s.showFlowEnd(f.Source), Target: s.showFlowEnd(f.Target), Port: f.Port.Port, Protocol: f.Protocol,
		Count: f.Count, Inferred: f.Evidence != "", Evidence: f.Evidence,
	}
	if f.Service != "" {
		shown.Target.Kind, shown.Target.Name = api.EndKindService, f.Service
	}
	if !f.LastSeen.IsZero() {
		shown.LastSeen = nullable.NewNullableWithValue(f.LastSeen)
	}
	return shown
}

func (s Scope) showFlowEnd(e traffic.End) api.End {
	shown := api.End{Kind: api.EndKindNode, Namespace: e.Namespace, Name: e.Name}
	switch e.Kind {
	case traffic.Pods:
		shown.Kind = api.EndKindWorkload
		if e.Labels == nil && e.Name != "" && !e.MaybeSet && s.Service(e.Namespace, e.Name).Problem == "" {
			shown.Kind = api.EndKindService
		}
		shown.Team = s.SourceTeam(records.Source{Kind: records.FromNamespace, Namespace: e.Namespace})
	case traffic.Address:
		shown.Kind = api.EndKindAddress
		if e.Address.IsValid() {
			shown.Address = e.Address.String()
		}
		if e.Domain != "" {
			shown.Kind, shown.Name = api.EndKindDomain, e.Domain
		}
	case traffic.Node, traffic.OwnNode:
		if e.Address.IsValid() {
			shown.Address = e.Address.String()
		}
	}
	return shown
}
