package app

import (
	"fmt"
	"iter"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file is ends.go for the targets outside the teams.

// parseTarget refuses a field that the target's kind ignores, which would leave it wider than its author thinks.
func (ch *change) parseTarget(in api.Target, find serviceFinder) (records.Target, error) {
	if in.Kind == "" && in.Teams != "" {
		in.Kind = api.TargetKindTeams
	}
	fields, known := map[api.TargetKind][]string{
		"":                      {"team", "service", "namespace"},
		api.TargetKindTeam:      {"team"},
		api.TargetKindService:   {"team", "service", "namespace"},
		api.TargetKindTeams:     {"teams"},
		api.TargetKindCidr:      {"cidr"},
		api.TargetKindDomain:    {"domain"},
		api.TargetKindNamespace: {"namespace"},
		api.TargetKindInternet:  nil,
		api.TargetKindAPIServer: nil,
	}[in.Kind]
	if !known {
		return records.Target{}, problem.Field("target.kind", "use cidr, domain, internet, api-server or namespace, or leave it out for a team, its service or several teams")
	}
	for _, given := range [][2]string{{"team", in.Team}, {"service", in.Service}, {"cidr", in.Cidr}, {"domain", in.Domain}, {"namespace", in.Namespace}, {"teams", in.Teams}} {
		switch name := given[0]; {
		case given[1] == "":
		case in.Kind == "" && in.Team == "" && in.Service == "":
			return records.Target{}, problem.In(problem.CodeRequired, "target.kind", "a target outside the teams needs its kind: add the kind {expected}, or name a team", name)
		case in.Kind == "" && !slices.Contains(fields, name):
			return records.Target{}, problem.Field("target."+name, "a target in a team has no {name}: remove the field, or the team", name)
		case !slices.Contains(fields, name):
			return records.Target{}, problem.Field("target."+name, "a target of kind {kind} has no {name}: remove the field, or choose another kind", in.Kind, name)
		}
	}
	if in.Kind == api.TargetKindService && in.Service == "" {
		return records.Target{}, problem.In(problem.CodeRequired, "target.service", "a name is required")
	}
	kind := outsideKind(in)
	var value string
	var err error
	switch kind {
	case records.ToTeams:
		return ch.parseTeamTarget(in, find)
	case records.ToCIDR:
		value, err = syntax.ParseCIDR("target.cidr", in.Cidr)
	case records.ToDomain:
		value, err = syntax.ParseDomain("target.domain", in.Domain)
	case records.ToNamespace:
		value, err = syntax.ParseName("target.namespace", in.Namespace)
		if err == nil {
			ch.namespaces.Insert(value)
		}
	case records.ToInternet, records.ToAPIServer:
	}
	return records.OutsideTarget(kind, value), err
}

// sameTarget reports whether a request gives a stored target again, with or without the kind that replies leave out.
func sameTarget(in api.Target, stored records.Target) bool {
	if !stored.Outside() && in.Kind == wire.TargetKind(stored) {
		in.Kind = ""
	}
	return in == wire.Target(stored)
}

// outsideKind returns the kind of a target as the records have it.
func outsideKind(in api.Target) records.TargetKind {
	if in.Kind == api.TargetKindTeam || in.Kind == api.TargetKindService || in.Kind == api.TargetKindTeams {
		return records.ToTeams
	}
	return records.TargetKind(in.Kind)
}

// checkOutsideEnds is checkCrosses for a target outside the teams.
func (ch *change) checkOutsideEnds(e *records.Exception) error {
	caller := ch.Records.Team(e.Source.Team)
	if e.Source.Kind == records.FromNamespace && !records.Reserved(e.Source.Namespace, ch.Home) {
		caller = ch.Records.Owner(e.Source.Namespace)
	}
	if caller == nil && e.Source.Kind != records.FromTeams {
		return problem.Field("source", "only a team's pods need an exception to {value}, and {name} is in no team: make a team, or one of its services or namespaces, the source",
			e.Target.InWords(), e.Source.InWords())
	}
	// One that a team has taken since is only dormant, so that its file can still be applied.
	stored := ch.draft.Base().Exception(e.ID)
	if owner := ch.Place(e.Target.Namespace).Team; e.Target.Kind == records.ToNamespace && owner != nil && (stored == nil || stored.Target != e.Target) {
		return problem.In(problem.CodeNamespaceTaken, "target.namespace", "namespace {namespace} belongs to team {team}: make one of its services the target", e.Target.Namespace, owner.Name)
	}
	return nil
}

// checkOutsideRoom counts at the source, where the policies are.
func (ch *change) checkOutsideRoom(e *records.Exception) error {
	others := 0
	for other := range ch.fromSource(e.Source) {
		if other.Target.Outside() && other.Source.Teams == e.Source.Teams && other.ID != e.ID {
			others++
		}
	}
	if others >= records.MaxOutsidePerSource {
		return problem.In(problem.CodeLimitExceeded, "source", "{name} has reached the limit of {limit} exceptions to targets outside the teams: delete expired ones, or use wider ranges",
			e.Source.InWords(), records.MaxOutsidePerSource)
	}
	return nil
}

// fromSource yields at least the exceptions with this source, which must be in the teams.
func (ch *change) fromSource(s records.Source) iter.Seq[*records.Exception] {
	if s.Kind == records.FromTeams {
		return ch.Records.FromSelectors()
	}
	if s.Kind == records.FromTeam {
		return ch.Records.FromTeam(s.Team)
	}
	return ch.Records.FromService(s.Namespace, s.Service)
}

// checkAPIServerPorts takes valid ports in the order of the request.
func (ch *change) checkAPIServerPorts(ports []records.Port) error {
	own, dialled := netpol.APIServerPorts(ch.View)
	for i, given := range ports {
		port, _ := records.ParsePort("", given)
		if !port.Single() {
			return problem.Field(fmt.Sprintf("ports[%d]", i), "the API server's ports are single numbers: list them, or leave the ports out to follow it")
		}
		if len(own) > 0 && !slices.Contains(own, port) && !slices.Contains(dialled, port) {
			return problem.In(problem.CodeUnknownPort, fmt.Sprintf("ports[%d]", i), "the API server has no port {port} (its ports: {ports}): leave the ports out to follow it",
				port, records.Terms{Ports: append(dialled, own...)}.PortsInWords()).With("namespace", "default").With("service", "kubernetes")
		}
	}
	return nil
}
