package query

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Scope is the records and the cluster at one moment, and the caller who looks at them.
type Scope struct {
	view.View
	Caller authz.Caller
	// FactsLoaded is false until the cluster has been read. Empty facts then mean nothing.
	FactsLoaded bool
	// OnHold says that this replica knows of a hold on writes to the cluster.
	OnHold bool
}

// Team returns a team in which the caller has a permission. The permission is checked first,
// so that the answer does not say which teams exist.
func (s Scope) Team(name string, p authz.Permission) (*records.Team, error) {
	if err := s.Caller.Need(p, name); err != nil {
		return nil, err
	}
	return s.AnyTeam(name)
}

// AnyTeam returns a team, whoever asks.
func (s Scope) AnyTeam(name string) (*records.Team, error) {
	team := s.Records.Team(name)
	if team == nil {
		return nil, problem.New(problem.CodeUnknownTeam, "there is no team {team:quote}", name)
	}
	return team, nil
}

// NeedTeamOrShared checks the permission own in a team that exists, or, if the team is "", the permission shared.
func (s Scope) NeedTeamOrShared(team string, own, shared authz.Permission) error {
	if team == "" {
		return s.Caller.Need(shared, authz.NoTeam)
	}
	_, err := s.Team(team, own)
	return err
}

// SeesNamespace reports whether the caller may know what is in a namespace.
func (s Scope) SeesNamespace(name string) bool {
	if team := s.Place(name).Team; team != nil {
		return s.Caller.Sees(team.Name)
	}
	return s.Caller.SeesEverything()
}

// SeesKey is SeesNamespace for any key of the manager's.
func (s Scope) SeesKey(key plan.Key) bool {
	switch {
	case key.Scope == plan.ScopeNamespace:
		return s.SeesNamespace(key.Name)
	case key.Scope == plan.ScopeAdmission && key != plan.Guardrails():
		return s.Caller.Sees(key.Name)
	}
	return s.Caller.SeesEverything()
}

func (s Scope) seesException(e *records.Exception) bool {
	return s.SeesTarget(e.Target) || s.Caller.Sees(s.SourceTeam(e.Source)) || s.selectsOwnTeam(e.Source.Teams)
}

// SeesTarget reports whether a target is in one of the caller's teams, or includes one. A system admin or an auditor sees all.
func (s Scope) SeesTarget(t records.Target) bool {
	return s.Caller.Sees(t.Team) || s.selectsOwnTeam(t.Teams)
}

func (s Scope) selectsOwnTeam(selector string) bool {
	return selector != "" && slices.ContainsFunc(s.Caller.Teams(), func(name string) bool { return s.Records.Selects(selector, s.Records.Team(name)) })
}

// KnownToSelect reports whether a selector matches a team, as far as the caller may know. Another team's labels are not theirs to learn.
func (s Scope) KnownToSelect(selector, team string) bool {
	return (selector == records.AllTeams || s.Caller.Sees(team)) && s.Records.Selects(selector, s.Records.Team(team))
}

// InsideTeam reports whether both ends of an exception are in the one team that its target names.
func (s Scope) InsideTeam(e *records.Exception) bool {
	return e.Target.Team != "" && s.SourceTeam(e.Source) == e.Target.Team
}

// NeedsInsideException reports whether some pods of a target's own team reach it only through an exception, once that team is isolated.
func (s Scope) NeedsInsideException(t records.Target) bool {
	team, service := s.Records.Team(t.Team), s.Records.Service(t.Namespace, t.Service)
	return team != nil && team.BlocksOwnTeam || service != nil && service.Strict
}

// SourceTeam returns the team that a source is all or part of, or "".
func (s Scope) SourceTeam(source records.Source) string {
	if source.Kind == records.FromNamespace {
		if team := s.Place(source.Namespace).Team; team != nil {
			return team.Name
		}
	}
	return source.Team
}
