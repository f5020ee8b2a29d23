package app

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// shortenPlatform first removes from the platform list what the file drops from it, so that a team can take those namespaces.
func (a *applier) shortenPlatform() {
	if given := a.file.Settings; given != nil && given.PlatformNamespaces != nil {
		settings := new(*a.Records.Settings())
		settings.PlatformNamespaces = slices.DeleteFunc(slices.Clone(settings.PlatformNamespaces), func(name string) bool {
			return !slices.Contains(*given.PlatformNamespaces, name)
		})
		a.draft.Put(settings)
	}
}

// settings changes only those that the file gives, so that a file which does not mention the emergency stop never ends it.
func (a *applier) settings() error {
	given := a.file.Settings
	if given == nil {
		return nil
	}
	patch := api.SettingsPatch{
		IsolationEnabled: given.IsolationEnabled, TeamAdminsApprove: given.TeamAdminsApprove, NodePorts: api.NodePorts(given.NodePorts),
		Plugin: api.PluginSetting(given.Plugin), AdminTier: given.AdminTier,
		RequireReason: given.RequireReason, MaxExceptionDays: (*int32)(given.MaxExceptionDays),
	}
	if given.PlatformNamespaces != nil {
		patch.PlatformNamespaces.Set(*given.PlatformNamespaces)
	}
	if given.BlockedRanges != nil {
		patch.BlockedRanges.Set(given.BlockedRanges)
	}
	if given.ClusterDNS != nil {
		patch.ClusterDNS.Set(*given.ClusterDNS)
	}
	return a.within(given.At, func() error { return cmp.Or(a.list(given.At, a.base.Settings().Key()), a.patchSettings(patch)) })
}

// switchWarnings says what the file does to the switches that people use in an incident. They lead the warnings, and are never cut.
func (a *applier) switchWarnings() (warnings []string) {
	say := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	const advice = "Remove isolation_enabled from a file that is applied again and again, as `bulkhead export --source NAME` does"
	given := a.file.Settings
	stated := given != nil && given.IsolationEnabled != nil
	switch was, is := a.base.Settings().IsolationEnabled, a.Records.Settings().IsolationEnabled; {
	case !was && is:
		say("THIS ENDS THE EMERGENCY STOP: isolation is off, and line %d sets isolation_enabled to true, for every team at once. %s", given.LineOf("isolation_enabled"), advice)
	case was && !is:
		say("line %d: this sets isolation_enabled to false, for every team at once", given.LineOf("isolation_enabled"))
	case !is && !stated:
		say("the global switch is off, and this file leaves it off: no team is isolated until someone turns it on")
	case is && stated && a.source != "" && !a.rendering:
		say("line %d: applying this file during an emergency stop would end the stop. %s", given.LineOf("isolation_enabled"), advice)
	}
	switched := map[records.Isolation][]string{}
	for _, entry := range a.file.Teams {
		if was, is := a.base.Team(entry.Name), a.Records.Team(entry.Name); was != nil && was.Isolation != is.Isolation {
			switched[is.Isolation] = append(switched[is.Isolation], is.Name)
		}
	}
	if teams := switched[records.IsolationOn]; len(teams) > 0 {
		say("this turns isolation on for these teams, even if someone turned it off for an incident: %s. An entry without `isolation` leaves the team's switch alone", problem.Few(teams))
	}
	if teams := switched[records.IsolationOff]; len(teams) > 0 {
		say("this turns isolation off for these teams: %s. An entry without `isolation` leaves the team's switch alone", problem.Few(teams))
	}
	return slices.Concat(warnings, a.egressWarnings(), a.strictWarnings())
}

// egressWarnings names the teams whose egress the file changes.
func (a *applier) egressWarnings() (warnings []string) {
	changed := map[records.Egress][]string{}
	for _, entry := range a.file.Teams {
		if was, is := a.base.Team(entry.Name), a.Records.Team(entry.Name); was != nil && was.Egress.OrOpen() != is.Egress.OrOpen() {
			changed[is.Egress] = append(changed[is.Egress], is.Name)
		}
	}
	for _, egress := range []records.Egress{records.EgressOpen, records.EgressRestricted} {
		if teams := changed[egress]; len(teams) > 0 {
			warnings = append(warnings, fmt.Sprintf("this sets egress to %s for these teams: %s. An entry without `egress` leaves it alone", egress, problem.Few(teams)))
		}
	}
	return warnings
}

func (a *applier) retired() error {
	for _, entry := range a.file.Retired {
		if err := a.within(entry.At, func() error { return a.retire(entry) }); err != nil {
			return err
		}
	}
	return nil
}

// retire brings back the record of a retirement. It never starts one: a file that still lists
// a namespace must not take it away from the platform to which it has been released.
func (a *applier) retire(entry configfile.Retired) error {
	name, err := syntax.ParseName("name", entry.Name)
	if err == nil && entry.FormerTeam != "" {
		_, err = syntax.ParseName("former_team", entry.FormerTeam)
	}
	if err != nil {
		return err
	}
	p := a.Place(name)
	fresh := a.restoring || a.rendering
	var labelled bool
	if p.Live != nil {
		_, labelled = p.Live.Labels[naming.TeamLabel]
	}
	switch {
	case records.Reserved(name, a.Home):
		return problem.In(problem.CodeReserved, "name", "{value} is reserved, so it was never a team's: remove the entry", name)
	case p.Team != nil && (p.Origin != records.Matched || !fresh):
		return problem.In(problem.CodeNamespaceTaken, "name", "namespace {namespace} belongs to team {team}, so it is not retired: remove the entry", name, p.Team.Name)
	case p.Live == nil, p.Retired == nil && !labelled && !fresh:
		a.warn("namespace %s is gone or has been released, so the entry is skipped: remove it", name)
		return nil
	}
	r := records.Retired{
		Name: name, UID: string(p.Live.UID), FormerTeam: entry.FormerTeam, Origin: records.Origin(entry.Origin),
		Isolation: records.IsolationOn, NodePorts: records.NodePortsInherit, Disposition: records.Keep,
	}
	if p.Retired != nil {
		r = *p.Retired
	} else if r.Origin == "" || r.Origin == records.Created && !madeByBulkhead(p) {
		r.Origin = records.Adopted
	}
	r.Isolation = cmp.Or(records.Isolation(entry.Isolation), r.Isolation)
	r.NodePorts = cmp.Or(records.NodePorts(entry.NodePorts), r.NodePorts)
	r.Egress = cmp.Or(records.Egress(entry.Egress), r.Egress).OrOpen()
	if entry.AdmitPlatform != nil {
		r.BlocksPlatform = !*entry.AdmitPlatform
	}
	a.draft.Put(&r)
	return a.list(entry.At, r.Key())
}

// madeByBulkhead reports whether a live namespace was created by this install or another.
func madeByBulkhead(p view.Placement) bool {
	return p.Live.Labels[naming.ManagedByLabel] == naming.ManagedBy && p.Live.Labels[naming.InstallLabel] != ""
}
