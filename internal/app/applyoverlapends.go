package app

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file compares the ends of two exceptions. One end holds another that is part of it, and meets one with which it shares something.

func (x *extent) holdsSource(y *extent) bool {
	switch x.Source.Kind {
	case records.FromAny:
		return true
	case records.FromTeams:
		return x.holdsTeams(x.Source.Teams, y.Source.Teams, y.sourceTeam)
	case records.FromTeam:
		return x.Source.Team == y.sourceTeam
	case records.FromNamespace:
		return x.Source.Namespace == y.Source.Namespace && labels.ValidatedSetSelector(x.sourcePods).Matches(y.sourcePods)
	case records.FromCIDR:
		return x.addresses.Bits() <= y.addresses.Bits() && x.addresses.Overlaps(y.addresses)
	case records.FromService, records.FromNodes, records.FromAPIServer, records.FromCiliumIngress:
	}
	return x.Source == y.Source
}

func (x *extent) meetsSource(y *extent) bool {
	narrowed := x.Source.Pods != "" || y.Source.Pods != ""
	return x.holdsSource(y) || y.holdsSource(x) || x.shareATeam(x.Source.Teams, y.Source.Teams) ||
		narrowed && x.Source.Namespace == y.Source.Namespace && !labels.Conflicts(x.sourcePods, y.sourcePods)
}

func (x *extent) holdsTarget(y *extent) bool {
	switch x.Target.Kind {
	case records.ToCIDR:
		return x.reached.Bits() <= y.reached.Bits() && x.reached.Overlaps(y.reached)
	case records.ToDomain:
		return records.DomainMatches(x.Target.Domain, y.Target.Domain)
	case records.ToInternet:
		// A domain is taken to lead to public addresses.
		return y.Target.Kind == records.ToInternet || y.Target.Kind == records.ToDomain || y.reached.Addr().IsGlobalUnicast() && !y.reached.Addr().IsPrivate()
	case records.ToTeams, records.ToAPIServer, records.ToNamespace:
	}
	if x.Target.ManyTeams() {
		return x.holdsTeams(x.Target.Teams, y.Target.Teams, y.Target.Team)
	}
	return x.Target == y.Target || x.Target == records.Target{Team: y.Target.Team}
}

func (x *extent) meetsTarget(y *extent) bool {
	return x.holdsTarget(y) || y.holdsTarget(x) || x.shareATeam(x.Target.Teams, y.Target.Teams)
}

// holdsTeams reports whether a selector holds another whatever the teams' labels are or, if there is no other, matches a team.
func (x *extent) holdsTeams(selector, other, team string) bool {
	if other == "" {
		return x.snapshot.Selects(selector, x.snapshot.Team(team))
	}
	// The selector of all teams has no requirements, and the others were checked when they were stored.
	ours, _ := labels.ParseToRequirements(selector)
	theirs, _ := labels.ParseToRequirements(other)
	return !slices.ContainsFunc(ours, func(r labels.Requirement) bool { return !slices.ContainsFunc(theirs, r.Equal) })
}

func (x *extent) shareATeam(selector, other string) bool {
	return selector != "" && other != "" && slices.ContainsFunc(x.snapshot.Selected(selector), func(t *records.Team) bool { return x.snapshot.Selects(other, t) })
}
