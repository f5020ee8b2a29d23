package app

import (
	"cmp"
	"slices"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// teams has every team give up what it loses before any takes what it gains, so that
// a namespace can move whatever the order of the file.
func (a *applier) teams() error {
	patches := make([]api.TeamPatch, len(a.file.Teams))
	for i, entry := range a.file.Teams {
		_, err := syntax.ParseName("name", entry.Name)
		err = cmp.Or(err, a.list(entry.At, records.Key{Kind: records.KindTeam, ID: entry.Name}))
		if err != nil {
			return entry.Blame(err)
		}
		patches[i] = a.teamPatch(entry)
	}
	for _, team := range dropped(a, a.base.Teams("")) {
		if err := a.removeTeam(team, records.Keep); err != nil {
			return err
		}
	}
	a.shortenPlatform()
	for _, phase := range []func(configfile.Team, api.TeamPatch) error{a.giveUp, a.take} {
		for i, entry := range a.file.Teams {
			if err := a.within(entry.At, func() error { return phase(entry, patches[i]) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// teamPatch fills in the defaults for a team that is new or the source's own. In anyone
// else's, a field that is left out stays as it is. So do isolation, egress, labels and whom it admits, in every team:
// a file from before a team was restricted, labelled or made strict must not undo that.
func (a *applier) teamPatch(entry configfile.Team) api.TeamPatch {
	patch := api.TeamPatch{Adopt: entry.Adopt, Isolation: api.Isolation(entry.Isolation), Egress: api.Egress(entry.Egress)}
	patch.AdmitPlatform, patch.AdmitOwnTeam = entry.AdmitPlatform, entry.AdmitOwnTeam
	if entry.Labels != nil {
		patch.Labels.Set(entry.Labels)
	}
	if old := a.base.Team(entry.Name); old == nil || a.source != "" && (old.AppliedBy == a.source || a.takes(old.AppliedBy)) {
		patch.DisplayName.Set("")
		patch.Namespaces, patch.NamespacePatterns, patch.NodePorts = []string{entry.Name}, []string{}, api.TeamNodePorts(records.NodePortsInherit)
	}
	patch.NodePorts = cmp.Or(api.TeamNodePorts(entry.NodePorts), patch.NodePorts)
	if entry.DisplayName != nil {
		patch.DisplayName = nullable.NewNullableWithValue(string(*entry.DisplayName))
	}
	if entry.Patterns != nil {
		patch.NamespacePatterns = entry.Patterns
	}
	if entry.Namespaces != nil {
		patch.Namespaces = []string{}
	}
	for _, n := range entry.Namespaces {
		patch.Namespaces = append(patch.Namespaces, n.Name)
	}
	return patch
}

// giveUp also puts the new patterns in place, or a namespace that they go on matching would lose its records.
func (a *applier) giveUp(entry configfile.Team, patch api.TeamPatch) error {
	old := a.Records.Team(entry.Name)
	if old == nil {
		return nil
	}
	names, err := records.ParseList("namespaces", patch.Namespaces, records.MaxNamespacesPerTeam, syntax.ParseName)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return a.before.Place(name).Team != old })
	team, err := a.moveNamespaces(old, namespaceMove{names: names, patterns: patch.NamespacePatterns, adopt: true, unchecked: true})
	if err == nil {
		a.draft.Put(team)
	}
	return err
}

func (a *applier) take(entry configfile.Team, patch api.TeamPatch) (err error) {
	team, settled := a.Records.Team(entry.Name), arrivals{}
	for i, name := range patch.Namespaces {
		var stated records.Origin
		if entry.Namespaces != nil {
			stated = records.Origin(entry.Namespaces[i].Origin)
		}
		if p := a.Place(name); p.Team == nil || p.Team != team || p.Origin == records.Matched {
			settled[name] = a.arrival(entry.Name, a.before.Place(name), stated)
		} else if stated != "" && stated != p.Origin {
			a.warn("namespace %s was %s, and that does not change while it is in the team", name, p.Origin)
		}
	}
	if team == nil {
		team, err = a.newTeam(api.NewTeam{
			Name: entry.Name, DisplayName: wire.Value(patch.DisplayName), Namespaces: patch.Namespaces, NamespacePatterns: patch.NamespacePatterns,
			Adopt: patch.Adopt, Isolation: a.firstIsolation(entry), NodePorts: patch.NodePorts, Egress: patch.Egress,
			Labels: entry.Labels, AdmitPlatform: patch.AdmitPlatform, AdmitOwnTeam: patch.AdmitOwnTeam,
		}, settled)
	} else {
		if err := a.checkNewPatterns(team, patch.Namespaces); err != nil {
			return err
		}
		team, err = a.patchTeam(team, patch, records.Keep, settled)
	}
	if err != nil {
		return err
	}
	return a.keep(team, &team.AppliedBy)
}

// reviewTeams runs once the settings and the exceptions are in place.
func (a *applier) reviewTeams() error {
	for _, entry := range a.file.Teams {
		_ = a.within(entry.At, func() error { // Only the line is wanted.
			a.warnTeam(a.Records.Team(entry.Name))
			return nil
		})
	}
	return nil
}

// firstIsolation keeps a rendered team from counting as adopted just because its namespaces are there.
func (a *applier) firstIsolation(entry configfile.Team) api.Isolation {
	adopts := entry.Adopt || slices.ContainsFunc(entry.Namespaces, func(n configfile.Namespace) bool { return n.Origin == string(records.Adopted) })
	stated := cmp.Or(entry.Isolation, entry.InitialIsolation)
	if stated == "" && a.rendering && !adopts {
		return api.Isolation(records.IsolationOn)
	}
	return api.Isolation(stated)
}

// checkNewPatterns does what giveUp could not before the other teams had made room.
func (a *applier) checkNewPatterns(team *records.Team, named []string) error {
	for _, pattern := range team.Patterns {
		if !slices.Contains(a.base.Team(team.Name).Patterns, pattern) {
			if err := a.checkPattern(team, "namespace_patterns", pattern); err != nil {
				return err
			}
			a.claim(team, pattern, named)
		}
	}
	return nil
}

// arrival returns the origin of a namespace that joins a team, or "" to leave it to `adopt`,
// as in a request. A namespace counts as created, and so may be deleted, only if Bulkhead made it.
func (a *applier) arrival(team string, p view.Placement, stated records.Origin) records.Origin {
	if p.Live == nil {
		if stated == records.Adopted {
			a.warn("there is no namespace %s: it is adopted, and gets its policies, once someone creates it", p.Name)
		}
		return stated
	}
	labels := p.Live.Labels
	made := madeByBulkhead(p)
	returns := p.Retired != nil && p.Retired.FormerTeam == team
	if !p.Managed() && labels[naming.TeamLabel] != "" && !a.restoring && !a.rendering && (stated == records.Adopted || made && labels[naming.TeamLabel] == team) {
		a.warnLabelled(p)
	}
	switch {
	case stated == records.Adopted:
		return stated
	case made && (p.Team != nil || returns || labels[naming.TeamLabel] == team):
		return records.Created
	case p.Team != nil, returns, a.rendering:
		return records.Adopted
	case a.restoring && stated != "":
		a.warn("namespace %s exists and Bulkhead did not create it, so it is adopted", p.Name)
		return records.Adopted
	}
	return ""
}
