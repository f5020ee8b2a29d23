package app

import (
	"cmp"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file moves namespaces into and out of a team.

// namespaceMove gives a team new lists of namespaces and patterns. A nil list stays as it is.
type namespaceMove struct {
	names, patterns []string
	adopt           bool
	leaving         records.Disposition
	settled         arrivals
	// unchecked leaves checkPattern to the caller, for when other teams have yet to make room.
	unchecked bool
}

// arrivals gives the origin of namespaces that may join whether or not they exist.
type arrivals map[string]records.Origin

// moveNamespaces returns a copy of the team after the move, and drafts all that follows from it.
func (ch *change) moveNamespaces(old *records.Team, move namespaceMove) (*records.Team, error) {
	team, names := new(*old), old.Named()
	team.Namespaces, team.Patterns = wire.OrEmpty(team.Namespaces), wire.OrEmpty(team.Patterns)
	var err error
	if move.names != nil {
		names, err = records.ParseList("namespaces", move.names, records.MaxNamespacesPerTeam, syntax.ParseName)
		if err != nil {
			return nil, err
		}
	}
	if move.patterns != nil {
		team.Patterns, err = records.ParseList("namespace_patterns", move.patterns, records.MaxPatternsPerTeam,
			func(field, s string) (string, error) {
				pattern, err := records.ParsePattern(field, s, ch.Home)
				if err != nil || move.unchecked || slices.Contains(old.Patterns, pattern) {
					return pattern, err
				}
				return pattern, ch.checkPattern(old, field, pattern)
			})
		if err != nil {
			return nil, err
		}
	}

	current := ch.Namespaces(old)
	for _, n := range old.Namespaces {
		if n.Origin == records.Matched {
			ch.namespaces.Insert(n.Name)
		}
		if ch.Forgotten(n.Name) {
			ch.draft.ClearNamespace(n.Name)
			team = team.Without(n.Name)
		}
	}
	for _, pattern := range team.Patterns {
		if !slices.Contains(old.Patterns, pattern) {
			ch.claim(old, pattern, names)
		}
	}
	for _, name := range names {
		if n, listed := team.Namespace(name); !listed || n.Origin == records.Matched {
			origin, err := ch.join(old, name, move)
			if err != nil {
				return nil, err
			}
			team = team.With(records.Namespace{Name: name, Origin: origin})
		}
	}
	for _, name := range current {
		if !slices.Contains(names, name) {
			team = ch.leave(old, team, name, cmp.Or(move.leaving, records.Keep))
		}
	}
	return team, nil
}

// checkPattern refuses a pattern for what is another team's, or the platform's.
func (ch *change) checkPattern(team *records.Team, field, pattern string) error {
	for other := range ch.Records.OverlapCandidates(pattern) {
		if other.Name == team.Name {
			continue
		}
		for _, theirs := range other.Patterns {
			if records.PatternsOverlap(pattern, theirs) {
				return problem.In(problem.CodePatternOverlap, field, "{pattern:fullquote} overlaps {other_pattern:fullquote} of team {team}, and a namespace has one team: make one of them narrower", pattern, theirs, other.Name)
			}
		}
		for _, n := range other.Namespaces {
			if records.PatternMatches(pattern, n.Name) {
				return problem.In(problem.CodePatternOverlap, field, "{pattern:fullquote} matches namespace {namespace} of team {team}: make it narrower", pattern, n.Name, other.Name)
			}
		}
	}
	for _, name := range ch.Records.Settings().PlatformNamespaces {
		if records.PatternMatches(pattern, name) {
			return problem.In(problem.CodePatternOverlap, field, "{pattern:fullquote} matches the platform namespace {namespace}: make it narrower, or take that out of platform_namespaces", pattern, name)
		}
	}
	return checkSystemPattern(ch.View, field, pattern)
}

// claim ends the retirement of the namespaces that a new pattern matches, and warns of those that join at once.
func (ch *change) claim(team *records.Team, pattern string, named []string) {
	var taken []string
	for _, live := range ch.Facts.Namespaces.Prefixed("", records.PatternPrefix(pattern)) {
		if !records.PatternMatches(pattern, live.Name) || records.Reserved(live.Name, ch.Home) || slices.Contains(named, live.Name) {
			continue
		}
		p := ch.Place(live.Name)
		if p.Team != nil || p.Retired != nil && p.Retired.Disposition == records.Delete {
			continue
		}
		if retired := ch.Records.Retired(live.Name); retired != nil {
			ch.draft.Remove(retired)
		}
		taken = append(taken, live.Name)
	}
	if len(taken) > 0 {
		ch.warn("%q matches namespaces that exist, and they join team %s at once: %s", pattern, team.Name, problem.Few(taken))
	}
}

// join checks that a namespace can become the team's, and says how it does.
func (ch *change) join(team *records.Team, name string, move namespaceMove) (records.Origin, error) {
	const field = "namespaces"
	if records.Reserved(name, ch.Home) {
		return "", problem.In(problem.CodeReserved, field, "{value} is reserved: kube-* namespaces and Bulkhead's own cannot belong to a team", name)
	}
	owner := ch.Records.Owner(name)
	if owner != nil && owner.Name != team.Name {
		return "", problem.In(problem.CodeNamespaceTaken, field, "namespace {namespace} belongs to team {team}: take it out of that team first", name, owner.Name)
	}
	p, origin := ch.place(name), records.Adopted
	switch {
	case p.Terminating(), p.Retired != nil && p.Retired.Disposition == records.Delete:
		return "", problem.In(problem.CodeNamespaceTerminating, field, "namespace {namespace} is being deleted: try again when it is gone", name)
	case move.settled[name] != "":
		origin = move.settled[name]
	case p.Live == nil:
		origin = records.Created
		if move.adopt {
			ch.warn("there is no namespace %s to adopt, so it is created", name)
		}
	case !move.adopt && p.Team == nil:
		return "", problem.In(problem.CodeNamespaceExists, field, `namespace {namespace} already exists: take it over with "adopt": true, or choose another name`, name)
	case !p.Managed() && p.Live.Labels[naming.TeamLabel] != "":
		ch.warnLabelled(p)
	}
	if p.System() && p.Team == nil {
		ch.warnSystem(name)
	}

	if retired := ch.Records.Retired(name); retired != nil {
		ch.draft.Remove(retired)
	}
	if settings := *ch.Records.Settings(); slices.Contains(settings.PlatformNamespaces, name) {
		settings.PlatformNamespaces = slices.DeleteFunc(slices.Clone(settings.PlatformNamespaces), func(s string) bool { return s == name })
		ch.draft.Put(&settings)
		ch.warn("namespace %s is taken out of platform_namespaces", name)
	}
	return origin, nil
}

func (ch *change) warnLabelled(p view.Placement) {
	ch.warn("namespace %s is labelled as team %s's: if another Bulkhead install manages it, the two will undo each other's writes", p.Name, p.Live.Labels[naming.TeamLabel])
}

// leave retires, releases or deletes a namespace that the team no longer names.
func (ch *change) leave(old, team *records.Team, name string, disposition records.Disposition) *records.Team {
	n, listed := old.Namespace(name)
	named := listed && n.Origin != records.Matched
	if !named && team.Matches(name) {
		return team
	}
	p := ch.place(name)
	if disposition == records.Delete && p.Origin != records.Created {
		disposition = records.Keep
		if p.Live != nil {
			ch.warn("namespace %s was not created by Bulkhead, so it is retired and not deleted", name)
		}
	}
	if p.Live != nil && team.Matches(name) && disposition != records.Delete {
		ch.warn("namespace %s stays in the team, since one of its patterns matches it", name)
		return team.With(records.Namespace{Name: name, Origin: records.Matched, UID: string(p.Live.UID)})
	}
	ch.draft.ClearNamespace(name)
	if p.Live != nil {
		ch.warnUnlisted(name, disposition)
		ch.draft.Put(&records.Retired{
			Name: name, UID: string(p.Live.UID), FormerTeam: old.Name, Origin: p.Origin,
			Isolation: old.Isolation, NodePorts: old.NodePorts, Egress: old.Egress, BlocksPlatform: old.BlocksPlatform, Disposition: disposition,
		})
	}
	return team.Without(name)
}

// pin is Pin, with the namespace read live first.
func (ch *change) pin(name string) {
	if ch.Place(name).Origin == records.Matched {
		ch.namespaces.Insert(name)
		ch.Pin(ch.draft, name)
	}
}

// warnUnlisted is for a release, which an explicit platform list does not follow by itself.
func (ch *change) warnUnlisted(name string, disposition records.Disposition) {
	if list := ch.Records.Settings().PlatformNamespaces; disposition == records.Release && list != nil && !slices.Contains(list, name) {
		ch.warn("namespace %s is no longer isolated, and teams allow it only once it is in platform_namespaces", name)
	}
}
