package app

import (
	"cmp"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file holds the edits of a team, for a request and for a file alike.

// newTeam returns a team for the caller to put, and drafts all that follows from it.
func (ch *change) newTeam(in api.NewTeam, settled arrivals) (team *records.Team, err error) {
	team = &records.Team{NodePorts: cmp.Or(records.NodePorts(in.NodePorts), records.NodePortsInherit), Egress: records.Egress(in.Egress).OrOpen()}
	team.Name, err = syntax.ParseName("name", in.Name)
	if err != nil {
		return nil, err
	}
	team.DisplayName, err = records.ParseText("display_name", in.DisplayName, records.MaxDisplayName)
	if err != nil {
		return nil, err
	}
	team.Labels, err = records.ParseTeamLabels("labels", in.Labels)
	if err != nil {
		return nil, err
	}
	setAdmission(team, in.AdmitPlatform, in.AdmitOwnTeam)
	if ch.Records.Team(team.Name) != nil {
		return nil, problem.In(problem.CodeDuplicate, "name", "team {name} already exists", team.Name).With("kind", "team")
	}
	if ch.Records.Count(records.KindTeam) >= records.MaxTeams {
		return nil, problem.New(problem.CodeLimitExceeded, "the limit of {limit} teams has been reached: delete one first", records.MaxTeams)
	}
	move := namespaceMove{names: in.Namespaces, patterns: in.NamespacePatterns, adopt: in.Adopt, settled: settled}
	if move.names == nil {
		move.names = []string{team.Name}
	}
	team, err = ch.moveNamespaces(team, move)
	if err != nil {
		return nil, err
	}
	team.Isolation = records.Isolation(in.Isolation)
	if team.Isolation == "" {
		ch.chooseIsolation(team, in, settled)
	}
	return team, nil
}

// chooseIsolation sets the switch of a new team that was given none. Switching on could cut off what
// runs in an existing namespace, unless that is isolated already.
func (ch *change) chooseIsolation(team *records.Team, in api.NewTeam, settled arrivals) {
	const advice = "add its exceptions, then set isolation to on (`bulkhead isolation on %[1]s`)"
	team.Isolation = records.IsolationOn
	running := slices.DeleteFunc(ch.Namespaces(team), func(name string) bool { return !ch.wasOpen(name) })
	switch {
	case slices.ContainsFunc(running, func(name string) bool { return in.Adopt || settled[name] != "" }):
		team.Isolation = records.IsolationOff
		ch.warn("team %s was made by adoption, so its isolation is off: "+advice, team.Name)
	case len(running) > 0 && in.OffIfRunning:
		team.Isolation = records.IsolationOff
		ch.warn("team %s takes over existing namespaces, so its isolation is off: "+advice, team.Name)
	case len(ch.isolatedAtOnce(team)) > 0:
		// Released programs rely on this default.
		ch.warn("isolation is on by default, so these existing namespaces are isolated at once, and callers from other teams are blocked: %s. To start open, set isolation to off",
			problem.Few(running))
	}
}

// isolatedAtOnce returns the existing, open namespaces that a new team isolates.
func (ch *change) isolatedAtOnce(team *records.Team) []string {
	if !ch.Isolated(view.Placement{Team: team}) {
		return nil
	}
	return slices.DeleteFunc(ch.Namespaces(team), func(name string) bool { return !ch.wasOpen(name) })
}

// wasOpen reports whether a namespace existed before the change and was not isolated.
func (ch *change) wasOpen(name string) bool {
	switch p := ch.before.Place(name); {
	case p.Live == nil:
		return false
	case p.Team != nil:
		return p.Team.Isolation == records.IsolationOff
	case p.Retired != nil:
		return p.Released() || p.Retired.Isolation == records.IsolationOff
	}
	// No record knows it, as after the loss of the database.
	return ch.Facts.Policies.Get(name, naming.IsolationPolicy) == nil
}

// patchTeam is newTeam for the given fields of a team that exists.
func (ch *change) patchTeam(old *records.Team, in api.TeamPatch, leaving records.Disposition, settled arrivals) (team *records.Team, err error) {
	team = new(*old)
	if in.Namespaces != nil || in.NamespacePatterns != nil {
		move := namespaceMove{names: in.Namespaces, patterns: in.NamespacePatterns, adopt: in.Adopt, leaving: leaving, settled: settled}
		team, err = ch.moveNamespaces(old, move)
		if err != nil {
			return nil, err
		}
	}
	if in.DisplayName.IsSpecified() {
		team.DisplayName, err = records.ParseText("display_name", wire.Value(in.DisplayName), records.MaxDisplayName)
		if err != nil {
			return nil, err
		}
	}
	if in.Labels.IsSpecified() {
		team.Labels, err = records.ParseTeamLabels("labels", wire.Value(in.Labels))
		if err != nil {
			return nil, err
		}
	}
	setAdmission(team, in.AdmitPlatform, in.AdmitOwnTeam)
	team.Isolation = cmp.Or(records.Isolation(in.Isolation), team.Isolation)
	team.NodePorts = cmp.Or(records.NodePorts(in.NodePorts), team.NodePorts)
	team.Egress = cmp.Or(records.Egress(in.Egress), team.Egress)
	return team, nil
}

// setAdmission applies those of admit_platform and admit_own_team that are given.
func setAdmission(team *records.Team, platform, ownTeam *bool) {
	if platform != nil {
		team.BlocksPlatform = !*platform
	}
	if ownTeam != nil {
		team.BlocksOwnTeam = !*ownTeam
	}
}

func (ch *change) removeTeam(team *records.Team, leaving records.Disposition) error {
	if _, err := ch.moveNamespaces(team, namespaceMove{names: []string{}, patterns: []string{}, leaving: leaving}); err != nil {
		return err
	}
	ch.draft.Remove(team)
	return nil
}
