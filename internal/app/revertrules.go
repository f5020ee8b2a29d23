package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file checks that the records which a revert puts back still keep the rules among today's other records.
// Their own fields were checked when they were made.

func (r *reverter) checkRestored() error {
	counted := map[limit]bool{}
	for _, c := range r.draft.Changes() {
		if c.After == nil {
			continue
		}
		if err := cmp.Or(r.checkReferences(c.After), r.checkNoDuplicate(c.After), r.checkLimits(c, counted)); err != nil {
			return r.refuse("%s cannot come back: %s", records.InWords(c.After), err)
		}
	}
	return nil
}

func (r *reverter) checkReferences(record records.Record) error {
	switch restored := record.(type) {
	case *records.Team, *records.Retired:
		return nil
	case *records.Service:
		return cmp.Or(r.needTeams(restored.Team), r.needNamespace(restored.Team, restored.Namespace))
	case *records.Bundle:
		if restored.Team != "" {
			return cmp.Or(r.needTeams(restored.Team), r.needNamespace(restored.Team, restored.Namespace))
		}
		return r.needTeams(restored.Teams...)
	case *records.Exception:
		return cmp.Or(r.needTeams(restored.Source.Team, restored.Target.Team), r.needEnds(restored))
	case *records.Acknowledgement:
		if id := restored.ExceptionID(); id != "" && r.Records.Exception(id) == nil {
			return errors.New("its exception has been deleted")
		}
	case *records.Channel:
		return r.needTeams(restored.Team)
	case *records.Quarantine:
		if !restored.WholeTeam() {
			return cmp.Or(r.needTeams(restored.Team), r.needNamespace(restored.Team, restored.Namespace))
		}
	}
	return r.needTeams(r.Records.TeamsOf(record)...)
}

// needTeams passes over "". A later team of the same name inherits nothing.
func (r *reverter) needTeams(names ...string) error {
	for _, name := range names {
		team := r.Records.Team(name)
		_, logged := r.logged[records.Key{Kind: records.KindTeam, ID: name}]
		switch {
		case name == "":
		case team == nil:
			return errors.New("team " + name + " has been deleted")
		case team.CreatedAt.After(r.log.At) && (!logged || r.base.Team(name) != nil):
			return errors.New("team " + name + " has been deleted, and today's team of that name is another one")
		}
	}
	return nil
}

func (r *reverter) needNamespace(team, name string) error {
	p := r.Place(name)
	if p.Team == nil || p.Team.Name != team {
		return errors.New("namespace " + name + " is no longer in team " + team)
	}
	return r.pinUnlessNewer(name)
}

// pinUnlessNewer is pin. A later matched namespace of the same name inherits nothing.
func (r *reverter) pinUnlessNewer(name string) error {
	p := r.Place(name)
	if p.Team == nil || p.Origin != records.Matched {
		return nil
	}
	r.namespaces.Insert(name)
	if r.Forgotten(name) || p.Live.CreationTimestamp.After(r.log.At) {
		return errors.New("namespace " + name + " has been deleted, and today's namespace of that name is another one")
	}
	r.draft.Restore(p.Team.With(records.Namespace{Name: name, Origin: records.Matched, UID: string(p.Live.UID)}), p.Team.CreatedAt)
	return nil
}

func (r *reverter) needEnds(e *records.Exception) error {
	for _, end := range servicesOf(e) {
		if service := r.Records.Service(end.Namespace, end.Name); service == nil || service.Team != end.Team {
			return errors.New(records.InWords(end) + " has been deleted")
		}
	}
	stored := r.base.Exception(e.ID)
	if e.Source.Kind != records.FromNamespace || stored != nil && stored.Source == e.Source {
		return nil
	}
	// Only the audit entry says whose the namespace was. That of an edit has the teams of both versions.
	then, now := sets.New(r.logged[e.Key()].Teams...), sets.New(r.Records.TeamsOf(e)...)
	if !then.IsSuperset(now) || stored == nil && !then.Equal(now) {
		return errors.New("namespace " + e.Source.Namespace + " has joined or left a team since")
	}
	return r.pinUnlessNewer(e.Source.Namespace)
}

func (r *reverter) checkNoDuplicate(record records.Record) error {
	switch restored := record.(type) {
	case *records.Exception:
		return cmp.Or(r.checkUnique(restored), r.checkRoom(restored))
	case *records.Rule:
		return r.checkModuleRoom(restored)
	case *records.Member:
		for other := range r.Records.Memberships(restored.Kind, restored.Name) {
			if other.Team == restored.Team && other.ID != restored.ID {
				return errors.New("it has been added again, as " + string(other.Role))
			}
		}
	case *records.Quarantine:
		for other := range r.Records.QuarantinesOf(restored.Team) {
			if other.Subject() == restored.Subject() && other.ID != restored.ID {
				return errors.New("another one has been started since")
			}
		}
	}
	return nil
}

// checkModuleRoom is checkModuleCount, which passes a rule that the draft holds already.
func (r *reverter) checkModuleRoom(rule *records.Rule) error {
	without := change{Scope: r.Scope}
	without.Records = r.Records.Next(r.Records.Head, []records.Key{rule.Key()}, nil)
	return without.checkModuleCount(rule)
}

// limit is the most records of some sort, in the cluster or within one team or namespace.
type limit struct {
	what, within string
	most         int
}

// checkLimits counts for each limit once. One that was exceeded already refuses only a revert that adds to it.
func (r *reverter) checkLimits(c records.Change, counted map[limit]bool) error {
	for l, countIn := range limitsOf(c.After) {
		if counted[l] {
			continue
		}
		counted[l] = true
		if n := countIn(r.Records); n > l.most && n > countIn(r.base) {
			return fmt.Errorf("there would be %d %s%s, and the limit is %d", n, l.what, l.within, l.most)
		}
	}
	return nil
}

type counter = func(*records.Snapshot) int

func limitsOf(record records.Record) map[limit]counter {
	total := func(s *records.Snapshot) int { return s.Count(record.Key().Kind) }
	in := func(team string) string { return " in team " + cmp.Or(team, "(all)") }
	switch r := record.(type) {
	case *records.Team:
		return map[limit]counter{{"teams", "", records.MaxTeams}: total}
	case *records.Channel:
		return map[limit]counter{{"channels", "", records.MaxChannels}: total}
	case *records.Approval:
		return map[limit]counter{{"approvals", "", records.MaxApprovals}: total}
	case *records.Member:
		return map[limit]counter{{"members", in(r.Team), records.MaxMembersPerTeam}: func(s *records.Snapshot) int { return count(s.MembersOf(r.Team, "")) }}
	case *records.Rule:
		return map[limit]counter{{"rules", in(r.Team), records.MaxRulesPerTeam}: func(s *records.Snapshot) int { return count(s.RulesOf(r.Team, "")) }}
	case *records.Bundle:
		return map[limit]counter{{"bundles", in(r.Team), records.MaxBundles}: func(s *records.Snapshot) int { return count(s.BundlesOf(r.Team, "")) }}
	case *records.Quarantine:
		return map[limit]counter{{"quarantines", in(r.Team), records.MaxQuarantinesPerTeam}: func(s *records.Snapshot) int { return count(s.QuarantinesOf(r.Team)) }}
	case *records.Service:
		return map[limit]counter{
			{"services", in(r.Team), records.MaxServicesPerTeam}:                               func(s *records.Snapshot) int { return count(s.ServicesOf(r.Team)) },
			{"strict services", " in namespace " + r.Namespace, records.MaxStrictPerNamespace}: func(s *records.Snapshot) int { return count(s.StrictIn(r.Namespace)) },
		}
	case *records.Acknowledgement:
		limits := map[limit]counter{{"acknowledgements", "", records.MaxAcknowledgements}: total}
		if r.Team != "" {
			limits[limit{"acknowledgements", in(r.Team), records.MaxAcknowledgementsPerTeam}] = func(s *records.Snapshot) int { return count(s.AcknowledgementsOf(r.Team)) }
		}
		return limits
	case *records.Exception:
		return map[limit]counter{
			{"exceptions", "", records.MaxExceptions}:                       total,
			{"exceptions with a team selector", "", records.MaxAcrossTeams}: countAcrossTeams,
			{"waiting or declined requests", in(r.Source.Team), records.MaxRequestsPerTeam}: func(s *records.Snapshot) int {
				return len(slices.DeleteFunc(slices.Collect(s.Touching(r.Source.Team, "")), func(e *records.Exception) bool {
					return e.Source.Team != r.Source.Team || e.State == records.Approved
				}))
			},
		}
	}
	return nil
}

func countAcrossTeams(s *records.Snapshot) int {
	return sets.New(slices.Collect(s.FromSelectors())...).Insert(slices.Collect(s.IntoSelectors())...).Len()
}
