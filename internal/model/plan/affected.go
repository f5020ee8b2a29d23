package plan

import (
	"iter"
	"maps"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says which plans a change to the records can affect. It uses only the
// indexes, so its cost does not grow with the cluster.

// Affected returns, sorted, the keys whose wanted state may differ between two views.
func Affected(before, after view.View, changes []records.Change) []Key {
	// A set, since the changes of a large file name the same keys many times.
	keys := map[Key]struct{}{}
	add := func(some []Key) {
		for _, key := range some {
			keys[key] = struct{}{}
		}
	}
	var oldTeams, newTeams []*records.Team
	for _, c := range changes {
		if c.Key.Kind != records.KindTeam {
			add(DependingOn(before, c.Before))
			add(DependingOn(after, c.After))
		} else if !sameEffect(before, after, c) {
			oldTeams, newTeams = appendTeam(oldTeams, c.Before), appendTeam(newTeams, c.After)
		}
	}
	add(dependingOnTeams(before, oldTeams...))
	add(dependingOnTeams(after, newTeams...))
	return Sorted(slices.Collect(maps.Keys(keys)))
}

func appendTeam(teams []*records.Team, r records.Record) []*records.Team {
	if t, exists := r.(*records.Team); exists {
		return append(teams, t)
	}
	return teams
}

// dependingOnTeams looks at each exception with a team selector once, however many of the teams that matches.
func dependingOnTeams(v view.View, teams ...*records.Team) (keys []Key) {
	if len(teams) == 0 {
		return nil
	}
	for _, t := range teams {
		keys = append(append(keys, allowingByName(v, t)...), callersOfTeam(v, t)...)
		keys = append(keys, dependingOnClosed(v, t)...)
	}
	return slices.Concat(keys, selecting(v, teams), callersOfSelected(v, teams), []Key{Guardrails()})
}

func selectsSome(v view.View, selector string, teams []*records.Team) bool {
	return slices.ContainsFunc(teams, func(t *records.Team) bool { return v.Records.Selects(selector, t) })
}

func sameEffect(before, after view.View, c records.Change) bool {
	a, wasThere := c.Before.(*records.Team)
	b, isThere := c.After.(*records.Team)
	if !wasThere || !isThere {
		return false
	}
	// Patterns count even when they match nothing new: the facts may change at any moment.
	return a.Isolation == b.Isolation && a.NodePorts == b.NodePorts && a.Egress.OrOpen() == b.Egress.OrOpen() &&
		a.BlocksPlatform == b.BlocksPlatform && a.BlocksOwnTeam == b.BlocksOwnTeam && maps.Equal(a.Labels, b.Labels) &&
		slices.Equal(a.Patterns, b.Patterns) && slices.Equal(a.Named(), b.Named()) &&
		slices.Equal(before.Namespaces(a), after.Namespaces(b))
}

// DependingOn returns the keys whose wanted state depends on a record, which may be nil.
func DependingOn(v view.View, r records.Record) []Key {
	switch r := r.(type) {
	case nil:
		return nil
	case *records.Install:
		return Everything(v)
	case *records.Settings:
		return slices.Concat(managed(v), clusterPolicyKeys(v), []Key{Guardrails()})
	case *records.Guardrails:
		return admissionKeys(v)
	case *records.Rule:
		return []Key{Rules(r.Team)}
	case *records.Approval:
		return nil // The webhook reads approvals from the database.
	case *records.Acknowledgement:
		return nil // It changes only how a finding is shown.
	case *records.Channel:
		return nil
	case *records.Bundle:
		return append(granted(v, r), Guardrails())
	case *records.Team:
		return dependingOnTeams(v, r)
	case *records.Retired:
		return append(callersOfOutside(v, r.Name), Namespace(r.Name), Guardrails())
	case *records.Service:
		keys := ends(v, v.Records.Into(records.Target{Team: r.Team, Namespace: r.Namespace, Service: r.Name}))
		if len(r.Selector) > 0 || r.Strict {
			keys = append(keys, Namespace(r.Namespace)) // The selector is also that of a node port, and of a quarantine.
		}
		return slices.Concat(keys, ends(v, v.Records.FromService(r.Namespace, r.Name)), dependingOnSelector(v, r.Namespace, r.Name))
	case *records.Quarantine:
		return append(dependingOnQuarantine(v, r), Guardrails())
	case *records.Member:
		return append(Namespaces(v.Namespaces(v.Records.Team(r.Team))), TeamRoles())
	case *records.Exception:
		return append(target(v, r.Target), Namespaces(v.RestrictedCallers(r.Source))...)
	}
	// A type that is missing above costs time, and leaves nothing stale.
	return Everything(v)
}

// Everything returns, sorted, each namespace that exists or has a record, and the keys of what has no namespace.
func Everything(v view.View) []Key {
	keys := slices.Concat(managed(v), admissionKeys(v), clusterPolicyKeys(v), []Key{TeamRoles()})
	for t := range v.Records.Teams("") {
		for _, n := range t.Namespaces {
			keys = append(keys, Namespace(n.Name))
		}
	}
	for _, live := range v.Facts.Namespaces.In("") {
		keys = append(keys, Namespace(live.Name))
	}
	return Sorted(keys)
}

func managed(v view.View) []Key {
	var names []string
	for t := range v.Records.Teams("") {
		names = append(names, v.Namespaces(t)...)
	}
	for r := range v.Records.AllRetired() {
		names = append(names, r.Name)
	}
	return Namespaces(names)
}

// Allowing returns the namespaces whose policies list the team's namespaces.
func Allowing(v view.View, t *records.Team) []Key {
	return append(allowingByName(v, t), selecting(v, []*records.Team{t})...)
}

func allowingByName(v view.View, t *records.Team) []Key {
	return append(Namespaces(v.Namespaces(t)), targets(v, v.Records.FromTeam(t.Name))...)
}

// selecting returns the targets of the exceptions whose source is a selector of one of the teams.
func selecting(v view.View, teams []*records.Team) (keys []Key) {
	for e := range v.Records.FromSelectors() {
		if selectsSome(v, e.Source.Teams, teams) {
			keys = append(keys, target(v, e.Target)...)
		}
	}
	return keys
}

// granted returns the namespaces that get copies of a cluster bundle's sources.
func granted(v view.View, b *records.Bundle) []Key {
	var keys []Key
	for _, name := range b.Teams {
		keys = append(keys, target(v, records.Target{Team: name})...)
	}
	return keys
}

// ends returns the namespaces that hold either half of the exceptions.
func ends(v view.View, exceptions iter.Seq[*records.Exception]) []Key {
	return append(targets(v, exceptions), callers(v, exceptions)...)
}

func targets(v view.View, exceptions iter.Seq[*records.Exception]) []Key {
	var keys []Key
	for e := range exceptions {
		keys = append(keys, target(v, e.Target)...)
	}
	return keys
}

func target(v view.View, t records.Target) (keys []Key) {
	if t.Service != "" {
		return []Key{Namespace(t.Namespace)}
	}
	for _, p := range v.TargetPlaces(t) {
		keys = append(keys, Namespace(p.Name))
	}
	return keys
}
