package app

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says why an exception that has just been written does less than it seems to.

// effectWarnings says nothing of a target team that the caller cannot see.
func effectWarnings(s query.Scope, e *records.Exception) []string {
	if idle := netpol.Idle(s.View, e); idle != "" {
		return []string{idle}
	}
	teams := s.TargetTeams(e.Target)
	if len(teams) == 0 || !s.Caller.Sees(e.Target.Team) {
		return nil
	}
	open := s.RestrictedCallers(e.Source) == nil && !slices.ContainsFunc(teams, func(t *records.Team) bool { return s.Isolated(view.Placement{Team: t}) })
	switch {
	case open && e.Target.ManyTeams():
		return []string{"none of its target teams is isolated, so this has no effect until one is"}
	case open && count(s.Records.QuarantinesOf(e.Target.Team)) > 0:
		return []string{"team " + e.Target.Team + " is not isolated, so this has no effect until it is"}
	case open:
		return []string{"team " + e.Target.Team + " is not isolated, so this has no effect until it is: Bulkhead blocks none of its callers, though other NetworkPolicies may"}
	case s.InsideTeam(e) && !s.NeedsInsideException(e.Target):
		return []string{"team " + e.Target.Team + " admits its own pods, so this has no effect until the target is a strict service, or admit_own_team is false"}
	}
	if closed := strictInTheWay(s, e.Target); len(closed) > 0 {
		return []string{"it does not reach the pods of strict services, which need exceptions of their own: " + problem.Few(closed)}
	}
	return nil
}

// strictInTheWay returns the strict services that keep some of a target's pods from it. For a service it names those that have all of its pods.
func strictInTheWay(s query.Scope, t records.Target) (names []string) {
	target := s.Service(t.Namespace, t.Service)
	for _, p := range s.TargetPlaces(t) {
		for strict := range s.Records.StrictIn(p.Name) {
			selector := netpol.StrictSelector(s.View, strict.Namespace, strict.Name)
			samePods := target.Record != nil && target.Record.Strict && maps.Equal(selector, target.Selector)
			hasAll := !samePods && strict.Name != t.Service && labels.ValidatedSetSelector(selector).Matches(labels.Set(target.Selector))
			if len(selector) > 0 && s.Isolated(p) && (t.Service == "" || hasAll) {
				names = append(names, strict.Namespace+"/"+strict.Name)
			}
		}
	}
	return names
}

func (ch *change) warnSuspended(e *records.Exception) {
	if e.Suspension != nil {
		ch.warn("%s has suspended it, so it opens nothing until it is resumed", e.Suspension.By)
	}
}
