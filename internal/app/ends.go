package app

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file turns the two ends of an exception, as people write them, into records.

// serviceFinder returns the record of the service at one end.
type serviceFinder func(end, team, namespace, name string) (*records.Service, error)

// parseException returns a new exception as approved. It registers its services, and stores nothing else.
func (ch *change) parseException(in api.NewException) (e *records.Exception, err error) {
	if err := ch.registerEnds(in); err != nil {
		return nil, err
	}
	e = &records.Exception{ID: newID(), CreatedBy: ch.Caller.Name, State: records.Approved}
	e.Source, err = ch.parseSource(in.Source, ch.endService)
	if err != nil {
		return nil, err
	}
	e.Target, err = ch.parseTarget(in.Target, ch.endService)
	if err != nil {
		return nil, err
	}
	if err := ch.checkEnds(e, in.InsideTeam); err != nil {
		return nil, err
	}
	e.Labels, err = records.ParseLabels("labels", in.Labels)
	if err != nil {
		return nil, err
	}
	e.Terms, err = ch.parseTerms(records.Terms{}, e.Target, api.ExceptionPatch{
		Ports: nullable.NewNullableWithValue(in.Ports), Reason: nullable.NewNullableWithValue(in.Reason), ExpiresAt: in.ExpiresAt,
	})
	return e, err
}

func (ch *change) parseSource(in api.Source, find serviceFinder) (records.Source, error) {
	source := records.Source{Kind: records.SourceKind(in.Kind)}
	fields := map[records.SourceKind][]string{
		records.FromTeam: {"team"}, records.FromService: {"team", "service", "namespace"},
		records.FromNamespace: {"namespace", "pods"}, records.FromCIDR: {"cidr"}, records.FromTeams: {"teams"},
	}[source.Kind]
	// A field that is ignored would leave the source wider than its author thinks.
	for _, given := range [][2]string{{"team", in.Team}, {"service", in.Service}, {"namespace", in.Namespace}, {"cidr", in.Cidr}, {"teams", in.Teams}, {"pods", in.Pods}} {
		if given[1] != "" && !slices.Contains(fields, given[0]) {
			return source, problem.Field("source."+given[0], "a source of kind {kind} has no {name}: remove the field, or choose another kind", source.Kind, given[0])
		}
	}

	var err error
	switch source.Kind {
	case records.FromTeam:
		_, err = ch.endTeam("source", in.Team)
		source.Team = strings.TrimSpace(in.Team)
	case records.FromService:
		var service *records.Service
		service, err = find("source", in.Team, in.Namespace, in.Service)
		if err == nil {
			source.Team, source.Namespace, source.Service = service.Team, service.Namespace, service.Name
		}
	case records.FromNamespace:
		return ch.parseNamespaceSource(in)
	case records.FromTeams:
		source.Teams, err = records.ParseTeamSelector("source.teams", in.Teams)
	case records.FromCIDR:
		source.CIDR, err = syntax.ParseCIDR("source.cidr", in.Cidr)
	case records.FromAny, records.FromNodes, records.FromAPIServer, records.FromCiliumIngress:
	default:
		err = problem.Field("source.kind", "use any, team, teams, service, namespace, cidr, nodes, api-server or cilium-ingress")
	}
	return source, err
}

func (ch *change) parseNamespaceSource(in api.Source) (source records.Source, err error) {
	source.Kind = records.FromNamespace
	source.Namespace, err = syntax.ParseName("source.namespace", in.Namespace)
	if err != nil {
		return source, err
	}
	ch.namespaces.Insert(source.Namespace)
	ch.pin(source.Namespace)
	if in.Pods != "" {
		source.Pods, err = records.ParsePods("source.pods", in.Pods)
	}
	return source, err
}

func (ch *change) parseTeamTarget(in api.Target, find serviceFinder) (records.Target, error) {
	if in.Teams != "" || in.Kind == api.TargetKindTeams {
		selector, err := records.ParseTeamSelector("target.teams", in.Teams)
		return records.Target{Teams: selector}, err
	}
	if in.Service != "" {
		service, err := find("target", in.Team, in.Namespace, in.Service)
		if err != nil {
			return records.Target{}, err
		}
		return records.Target{Team: service.Team, Namespace: service.Namespace, Service: service.Name}, nil
	}
	if in.Namespace != "" {
		return records.Target{}, problem.Field("target.namespace", "a target without a service is the whole team: name a service, or remove the namespace")
	}
	_, err := ch.endTeam("target", in.Team)
	return records.Target{Team: strings.TrimSpace(in.Team)}, err
}

func (ch *change) endTeam(end, name string) (*records.Team, error) {
	name, err := syntax.ParseName(end+".team", name)
	if err != nil {
		return nil, err
	}
	team := ch.Records.Team(name)
	if team == nil {
		return nil, problem.In(problem.CodeUnknownTeam, end+".team", "there is no team {team}", name)
	}
	return team, nil
}

func (ch *change) endService(end, teamName, namespace, name string) (*records.Service, error) {
	team, err := ch.endTeam(end, teamName)
	if err != nil {
		return nil, err
	}
	l := query.ServiceLookup{Team: team, Namespace: namespace, NamespaceField: end + ".namespace", NameField: end + ".service", Missing: problem.Invalid}
	l.Name, err = syntax.ParseName(l.NameField, name)
	if err != nil {
		return nil, err
	}
	ref, err := ch.find(l)
	if err != nil {
		return nil, err
	}
	record, err := ch.register(team, ref)
	if err != nil {
		return nil, err
	}
	return record, ch.checkSelects(end, team.Name, ref)
}

// checkSelects refuses an end whose Kubernetes Service selects no pods. One whose
// Kubernetes Service is missing only makes the exception dormant.
func (ch *change) checkSelects(end, team string, ref query.ServiceRef) error {
	if service := ch.Service(ref.Namespace, ref.Name); service.Problem != "" && service.Live != nil {
		return problem.In(problem.CodeNeedsSelector, end+".service", "{reason}. NetworkPolicy needs pod labels", service.Problem).
			With("team", team).With("service", ref.Name)
	}
	return nil
}

// checkEnds accepts, with insideTeam, an exception within a team that has no effect yet.
func (ch *change) checkEnds(e *records.Exception, insideTeam bool) error {
	if insideTeam && ch.InsideTeam(e) {
		return ch.checkRoom(e)
	}
	return cmp.Or(ch.checkCrosses(e), ch.checkRoom(e))
}

// checkCrosses refuses an exception between ends that Bulkhead does not keep apart.
func (ch *change) checkCrosses(e *records.Exception) error {
	if e.Target.Outside() {
		return ch.checkOutsideEnds(e)
	}
	if ch.InsideTeam(e) && !ch.NeedsInsideException(e.Target) {
		field := "source.team"
		if e.Source.Kind == records.FromNamespace {
			field = "source.namespace"
		}
		return problem.In(problem.CodeSameTeam, field, "source and target are both in team {team}, which admits its own pods: no exception is needed, "+
			"unless it is to prepare a strict team or service", e.Target.Team)
	}
	return nil
}

func (ch *change) checkRoom(e *records.Exception) error {
	if ch.Records.Exception(e.ID) == nil && ch.Records.Count(records.KindException) >= records.MaxExceptions {
		return problem.New(problem.CodeLimitExceeded, "the limit of {limit} exceptions has been reached: delete expired ones, or use whole teams as sources", records.MaxExceptions)
	}
	if err := ch.checkSelectorRoom(e); err != nil {
		return err
	}
	if e.Target.Outside() {
		return ch.checkOutsideRoom(e)
	}
	others := slices.DeleteFunc(slices.Collect(ch.Records.Into(e.Target)), func(o *records.Exception) bool { return o.ID == e.ID })
	if len(others) >= records.MaxExceptionsPerTarget {
		return problem.In(problem.CodeLimitExceeded, "target", "{name} has reached the limit of {limit} exceptions: delete expired ones, or use a wider source",
			cmp.Or(e.Target.Service, e.Target.Team), records.MaxExceptionsPerTarget)
	}
	return nil
}
