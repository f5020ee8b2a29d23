package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

const (
	maxPlanChanges = 500
	maxLostTeams   = 100
	// maxPlanBytes bounds the manifests of a plan. The policy of a rule for all teams lists every namespace.
	maxPlanBytes = 4 << 20
	// An impact on more than smallImpact namespaces is heavy work.
	smallImpact = 20
	// urgentImpactWait is how long the emergency stop's dry run waits for its turn, before it goes on without an impact.
	urgentImpactWait = 3 * time.Second
)

func emptyPlan() *api.Plan {
	return &api.Plan{
		Impact: query.NoImpact(), Digest: digest(nil, nil), Records: []api.RecordChange{},
		Changes: []api.Change{}, RemovedExceptions: []string{}, LostAccess: []api.LostAccess{},
	}
}

// recordlessPlan is for the writes that change no record and no policy, such as those of tokens and
// traffic. Call it before the write. It checks the expected digest, and returns nil unless it is a dry run.
func (o Options) recordlessPlan() (*api.Plan, error) {
	if o.Expect != "" && o.Expect != digest(nil, nil) {
		return nil, o.stale()
	}
	if !o.DryRun {
		return nil, nil
	}
	return emptyPlan(), nil
}

// finishDryRun works out what a draft would do.
func (c Commands) finishDryRun(ctx context.Context, ch *change, o Options, out outcome, changes []records.Change) (outcome, error) {
	if err := c.AwaitFacts(ctx); err != nil {
		return outcome{}, err
	}
	c.readSources(ctx, out.Scope, changes)
	before := ch.before
	current := func() []plan.Key {
		out.Facts = c.Cluster.Facts()
		before.Facts = out.Facts
		return plan.Affected(before, out.View, changes)
	}
	// The watch may lag behind a policy or a Service that the caller has just made with kubectl.
	refreshErr := c.RefreshForImpact(ctx, namespacesOf(current()))
	affected := current()

	var impact api.Impact
	var comparing sync.WaitGroup
	baseline, namespaces := query.Baseline{View: before, FromCluster: ch.fromLive}, namespacesOf(affected)
	if o.urgent {
		comparing.Go(func() { impact = c.urgentImpact(ctx, baseline, out.Scope, namespaces) })
	} else {
		ctx, release, err := c.impactSlot(ctx, out.Scope, namespaces)
		if err != nil {
			return outcome{}, err
		}
		defer release()
		comparing.Go(func() { impact = c.Impact(ctx, baseline, out.Scope, namespaces) })
	}
	shown := showPlan(out.Scope, before, affected, changes)
	ch.showRecords(shown, changes)
	comparing.Wait()
	shown.Impact = impact
	shown.Impact.Notes = append(shown.Impact.Notes, earlierExpiries(out.Scope, changes)...)
	shown.Impact.Notes = append(shown.Impact.Notes, rulesForNewNamespaces(out.Scope, changes)...)

	out.DryRun = shown
	if refreshErr != nil && !slices.Contains(out.Warnings, clusterUnansweredWarning) {
		out.Warnings = append(out.Warnings, clusterUnansweredWarning)
	}
	if shown.HiddenChanges {
		out.Warnings = append(out.Warnings, "this also changes something in a team that you cannot see")
	}
	return out, nil
}

// impactSlot is Heavy if the impact on the namespaces is large.
func (c Commands) impactSlot(ctx context.Context, s query.Scope, namespaces []string) (_ context.Context, release func(), err error) {
	if len(namespaces) <= smallImpact {
		return ctx, func() {}, nil
	}
	return c.Heavy(ctx, s.Caller.Principal, query.Large)
}

// urgentImpact is the impact of the emergency stop, which is never refused as busy.
func (c Commands) urgentImpact(ctx context.Context, baseline query.Baseline, after query.Scope, namespaces []string) api.Impact {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(urgentImpactWait, cancel)
	holding, release, err := c.impactSlot(waiting, after, namespaces)
	timer.Stop()
	if err != nil {
		return after.BusyImpact()
	}
	defer release()
	return c.Impact(holding, baseline, after, namespaces)
}

// earlierExpiries names the exceptions in force that would end sooner. That breaks nothing yet, so the impact does not list it.
func earlierExpiries(s query.Scope, changes []records.Change) []string {
	var sooner []string
	for _, c := range changes {
		was, _ := c.Before.(*records.Exception)
		is, _ := c.After.(*records.Exception)
		if was == nil || is == nil || was.State != records.Approved || is.ExpiresAt == nil || is.Expired(s.Now) {
			continue
		}
		if was.ExpiresAt == nil || is.ExpiresAt.Before(*was.ExpiresAt) {
			sooner = append(sooner, is.InWords())
		}
	}
	if len(sooner) == 0 {
		return nil
	}
	return []string{"An exception would expire sooner, and what only it allows breaks then: " + problem.Few(sooner) + "."}
}

// rulesForNewNamespaces names the exceptions across teams that will include a namespace which is yet to be created. Nothing runs there, so the impact does not list them.
func rulesForNewNamespaces(s query.Scope, changes []records.Change) []string {
	rules := sets.New[*records.Exception]()
	missing := func(name string) bool { return s.Place(name).Live == nil }
	for _, c := range changes {
		team, _ := c.After.(*records.Team)
		if team == nil || isBookkeeping(c) || !s.Caller.Sees(team.Name) || !slices.ContainsFunc(team.Named(), missing) {
			continue
		}
		rules.Insert(slices.AppendSeq(slices.Collect(s.Records.AllFromTeam(team)), s.Records.AllIntoTeam(team))...)
	}
	var names []string
	for e := range rules {
		if e.AcrossTeams() && e.State == records.Approved && e.Suspension == nil && !e.Expired(s.Now) {
			names = append(names, e.InWords())
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []string{"Namespaces that do not exist yet are not compared. These exceptions will include them: " + problem.Few(names) + "."}
}

func namespacesOf(keys []plan.Key) (names []string) {
	for _, key := range keys {
		if key.Scope == plan.ScopeNamespace {
			names = append(names, key.Name)
		}
	}
	return names
}

// showPlan is a dry run's answer: what the manager would write under the keys.
func showPlan(s query.Scope, before view.View, keys []plan.Key, changes []records.Change) *api.Plan {
	shown := emptyPlan()
	size := 0
	for _, key := range keys {
		if !s.SeesKey(key) {
			// Only what this change does counts, and not what was out of sync before it.
			shown.HiddenChanges = shown.HiddenChanges || key.Scope == plan.ScopeNamespace && reconciler.Plan(before, key).Fingerprint != reconciler.Plan(s.View, key).Fingerprint
			continue
		}
		for _, step := range plan.Net(reconciler.Plan(s.View, key).Steps) {
			shown.TotalChanges++
			if shown.TotalChanges <= maxPlanChanges && size < maxPlanBytes {
				kind := kinds.Of(step.Object()).Kind
				namespace := key.Namespace()
				if kind == facts.ClusterPolicy {
					namespace = ""
				}
				c := api.Change{
					Action: api.ChangeAction(step.Action()), Kind: kind, Namespace: namespace, Name: step.Object().GetName(),
					Before: wire.Manifest(step.Before), After: wire.Manifest(step.After),
				}
				shown.Changes = append(shown.Changes, c)
				size += len(c.Before) + len(c.After)
			}
		}
	}
	if s.Caller.SeesEverything() {
		shown.LostAccess = lostAccess(s, before)
	}
	for _, c := range changes {
		if c.Key.Kind == records.KindException && c.After == nil {
			shown.RemovedExceptions = append(shown.RemovedExceptions, c.Key.ID)
		}
	}
	slices.Sort(shown.RemovedExceptions)
	return shown
}

// lostAccess finds the namespaces that stop being platform, by adoption or by a new platform list.
// They lose nothing at a team that did not admit the platform.
func lostAccess(s query.Scope, before view.View) []api.LostAccess {
	var isolated []string
	for team := range s.Records.Teams("") {
		was := view.Placement{Team: before.Records.Team(team.Name)}
		if s.Isolated(view.Placement{Team: team}) && (was.Team == nil || !before.Isolated(was) || was.AdmitsPlatform()) {
			isolated = append(isolated, team.Name)
		}
	}
	lost := []api.LostAccess{}
	for _, live := range s.Facts.Namespaces.In("") {
		if len(lost) == maxPlanChanges || !before.Trusted(before.Place(live.Name)) {
			continue
		}
		if p := s.Place(live.Name); !s.Trusted(p) {
			teams := slices.DeleteFunc(slices.Clone(isolated), func(name string) bool { return p.Team != nil && name == p.Team.Name })
			lost = append(lost, api.LostAccess{Namespace: p.Name, Teams: wire.OrEmpty(teams[:min(len(teams), maxLostTeams)]), TotalTeams: len(teams)})
		}
	}
	return lost
}
