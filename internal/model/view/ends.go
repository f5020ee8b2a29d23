package view

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file says which teams and namespaces are at the ends of an exception.

// CallingTeam returns the one team whose pods a source is, or nil.
func (v View) CallingTeam(s records.Source) *records.Team {
	switch s.Kind {
	case records.FromTeam, records.FromService:
		return v.Records.Team(s.Team)
	case records.FromNamespace:
		return v.Place(s.Namespace).Team
	case records.FromTeams, records.FromAny, records.FromCIDR, records.FromNodes, records.FromAPIServer, records.FromCiliumIngress:
	}
	return nil
}

// CallingTeams is CallingTeam for a source that may be a team selector too.
func (v View) CallingTeams(s records.Source) []*records.Team {
	if s.Kind == records.FromTeams {
		return v.Records.Selected(s.Teams)
	}
	return oneOrNone(v.CallingTeam(s))
}

// TargetTeams returns the teams that a target is, or is in.
func (v View) TargetTeams(t records.Target) []*records.Team {
	if t.ManyTeams() {
		return v.Records.Selected(t.Teams)
	}
	return oneOrNone(v.Records.Team(t.Team))
}

func oneOrNone(t *records.Team) []*records.Team {
	if t == nil {
		return nil
	}
	return []*records.Team{t}
}

// TargetPlaces returns the namespaces of a target in the teams. They have only their Name and Team.
func (v View) TargetPlaces(t records.Target) (places []Placement) {
	for _, team := range v.TargetTeams(t) {
		if t.Service != "" {
			return []Placement{{Name: t.Namespace, Team: team}}
		}
		for _, name := range v.Namespaces(team) {
			places = append(places, Placement{Name: name, Team: team})
		}
	}
	return places
}

// CallsFrom reports whether a source has pods in a team's namespace. It is false for the source any.
func (v View) CallsFrom(s records.Source, p Placement) bool {
	switch {
	case p.Team == nil:
		return false
	case s.Kind == records.FromTeam:
		return s.Team == p.Team.Name
	}
	return s.Namespace == p.Name || v.Records.Selects(s.Teams, p.Team)
}

// LeadsInto reports whether a target has pods in a team's namespace.
func (v View) LeadsInto(t records.Target, p Placement) bool {
	return p.Team != nil && (t.Team == p.Team.Name && (t.WholeTeam() || t.Namespace == p.Name) || v.Records.Selects(t.Teams, p.Team))
}

// RestrictedCallers returns the namespaces of a source that are restricted, and so get an exception's egress half.
func (v View) RestrictedCallers(s records.Source) (names []string) {
	if !v.Records.HasRestricted() {
		return nil
	}
	for _, team := range v.CallingTeams(s) {
		switch {
		case !v.Restricted(Placement{Team: team}):
		case s.Namespace != "":
			names = append(names, s.Namespace)
		default:
			names = append(names, v.Namespaces(team)...)
		}
	}
	return names
}

// ExceptionsFrom returns the exceptions whose source is the namespace, a service in it, or its whole team, by name or by a selector.
func (v View) ExceptionsFrom(p Placement) []*records.Exception {
	if p.Team == nil {
		return nil
	}
	return slices.AppendSeq(slices.Collect(v.Records.AllFromTeam(p.Team)), v.Records.FromNamespace(p.Name))
}

// ExceptionsInto returns the exceptions that open the namespace.
func (v View) ExceptionsInto(p Placement) []*records.Exception {
	if p.Team == nil {
		return nil
	}
	return slices.AppendSeq(slices.Collect(v.Records.AllIntoTeam(p.Team)), v.Records.IntoServicesIn(p.Name))
}
