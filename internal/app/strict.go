package app

import (
	"cmp"

	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file checks the changes that make a service or a team strict.

// checkStrict takes a service that has been put. It checks only what has changed, so that a file keeps applying.
func (ch *change) checkStrict(record *records.Service) error {
	old := ch.draft.Base().Service(record.Namespace, record.Name)
	was := old != nil && old.Strict
	if was == record.Strict && (!was || statesSame(old, record)) {
		return nil
	}
	if err := ch.Caller.Need(authz.ChangeStrictService, record.Team); err != nil || !record.Strict {
		return err
	}
	if !was && count(ch.Records.StrictIn(record.Namespace)) > records.MaxStrictPerNamespace {
		return problem.In(problem.CodeLimitExceeded, "strict", "namespace {name} has reached the limit of {limit} strict services: give them namespaces of their own, and make the team strict",
			record.Namespace, records.MaxStrictPerNamespace)
	}
	ch.services.Insert(record.Namespace)
	switch service := ch.Service(record.Namespace, record.Name); {
	case service.Problem != "" && service.Live == nil:
		ch.warn("service %s is strict, but %s", service, netpol.StrictProblem(ch.View, record.Namespace, record.Name))
	case service.Problem != "":
		return problem.In(problem.CodeNeedsSelector, "strict", "{reason}. NetworkPolicy needs pod labels", service.Problem).With("team", record.Team).With("service", record.Name)
	default:
		if err := ch.checkClosesExactly(record); err != nil {
			return err
		}
	}
	if !ch.Isolated(view.Placement{Team: ch.Records.Team(record.Team)}) {
		ch.warn("team %s is not isolated, so service %s/%s is not strict yet: it is from the moment that the team is isolated", record.Team, record.Namespace, record.Name)
	}
	return nil
}

// checkClosesExactly refuses a strict service that would close other pods than its own.
func (ch *change) checkClosesExactly(record *records.Service) error {
	why := netpol.WhyInexact(ch.View, record.Namespace, record.Name)
	if why == "" {
		why = netpol.WhyTooNarrow(ch.View, ch.Place(record.Namespace))
	}
	if why != "" {
		return problem.Field("strict", "service {namespace}/{name} cannot be strict: {reason}", record.Namespace, record.Name, why)
	}
	return nil
}

// warnAdmission says what a team that has just stopped admitting the platform or itself still admits.
func (ch *change) warnAdmission(team *records.Team) {
	old := cmp.Or(ch.before.Records.Team(team.Name), &records.Team{})
	platform, ownTeam := team.BlocksPlatform && !old.BlocksPlatform, team.BlocksOwnTeam && !old.BlocksOwnTeam
	p := view.Placement{Team: team}
	if (platform || ownTeam) && !ch.Isolated(p) {
		ch.warn("team %s is not isolated, so it is not strict yet: it is from the moment that it is isolated", team.Name)
	}
	if platform && ch.NodePortsOpen(p) {
		ch.warn("the node ports of team %s are open, so anyone still reaches its NodePort and LoadBalancer Services: set its node_ports to closed to end that", team.Name)
	}
	if ownTeam && len(team.Namespaces) == 1 && len(team.Patterns) == 0 {
		ch.warn("team %s has one namespace, whose pods still reach each other: to keep them from a service, make that strict", team.Name)
	}
}

// strictWarnings names the teams and services that a file or a revert makes less strict.
func (ch *change) strictWarnings() (warnings []string) {
	var platform, ownTeam, services []string
	for was := range ch.before.Records.Teams("") {
		is := cmp.Or(ch.Records.Team(was.Name), was)
		if was.BlocksPlatform && !is.BlocksPlatform {
			platform = append(platform, was.Name)
		}
		if was.BlocksOwnTeam && !is.BlocksOwnTeam {
			ownTeam = append(ownTeam, was.Name)
		}
		for old := range ch.before.Records.ServicesOf(was.Name) {
			if old.Strict && ch.Place(old.Namespace).Team != nil && !cmp.Or(ch.Records.Service(old.Namespace, old.Name), &records.Service{}).Strict {
				services = append(services, nameOf(old))
			}
		}
	}
	say := func(text string, names []string) {
		if len(names) > 0 {
			warnings = append(warnings, text+problem.Few(names))
		}
	}
	say("this sets admit_platform to true, so the platform reaches these teams again: ", platform)
	say("this sets admit_own_team to true, so the namespaces of each of these teams reach each other again: ", ownTeam)
	say("these services are no longer strict, so their pods admit whatever their team does: ", services)
	return warnings
}
