package app

import (
	"context"
	"strings"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// CreateService registers a service.
func (c Commands) CreateService(ctx context.Context, who auth.Principal, o Options, teamName string, in api.NewService) (Result[api.Service], error) {
	var ref query.ServiceRef
	out, err := c.write(ctx, who, o, func(ch *change) error {
		team, err := ch.Team(teamName, authz.EditService)
		if err != nil {
			return err
		}
		ref, err = ch.locate(team, "", in.Namespace, "name", in.Name)
		if err != nil {
			return err
		}
		ch.pin(ref.Namespace)
		if ch.Records.Service(ref.Namespace, ref.Name) != nil {
			return problem.In(problem.CodeDuplicate, "name", "service {namespace}/{name} is already registered", ref.Namespace, ref.Name).With("kind", "service")
		}
		return ch.editService(team, ref, api.ServicePatch{
			Selector: nullable.NewNullableWithValue(in.Selector), Ports: nullable.NewNullableWithValue(in.Ports), Strict: &in.Strict,
		})
	})
	return serviceResult(out, teamName, ref, err)
}

// locate picks the namespace of a new service: the one given, the one that has such
// a Kubernetes Service, or the team's only one. Prefix leads to the fields in the request.
func (ch *change) locate(team *records.Team, prefix, namespace, nameField, name string) (query.ServiceRef, error) {
	name, err := syntax.ParseName(prefix+nameField, name)
	if err != nil {
		return query.ServiceRef{}, err
	}
	l := query.ServiceLookup{Team: team, Namespace: namespace, Name: name, NamespaceField: prefix + "namespace", Missing: problem.NotFound}
	ref, err := ch.find(l)
	if problem.KindOf(err) != problem.NotFound {
		return ref, err
	}
	l.Missing = problem.Invalid
	candidates, err := ch.CandidateNamespaces(l)
	if err != nil {
		return ref, err
	}
	if strings.TrimSpace(namespace) == "" && len(team.Named()) == 1 {
		candidates = team.Named()
	}
	if len(candidates) != 1 {
		return ref, problem.In(problem.CodeAmbiguousService, l.NamespaceField, "say which of team {team}'s namespaces the service is in (its namespaces: {namespaces:few})", team.Name, candidates)
	}
	return query.ServiceRef{Namespace: candidates[0], Name: name}, nil
}

// UpdateService changes what a service's record states, and registers it if need be.
func (c Commands) UpdateService(ctx context.Context, who auth.Principal, o Options, path query.ServicePath, in api.ServicePatch) (Result[api.Service], error) {
	var ref query.ServiceRef
	out, err := c.write(ctx, who, o, func(ch *change) error {
		team, err := ch.Team(path.Team, authz.EditService)
		if err != nil {
			return err
		}
		ref, err = ch.find(path.Lookup(team))
		if err != nil {
			return err
		}
		if err := ch.match(ch.ShowService(team, ref).Revision); err != nil {
			return err
		}
		return ch.editService(team, ref, in)
	})
	return serviceResult(out, path.Team, ref, err)
}

// DeleteService removes a service's record, and with it its exceptions.
func (c Commands) DeleteService(ctx context.Context, who auth.Principal, o Options, path query.ServicePath) (Result[api.Outcome], error) {
	return deleted(c.write(ctx, who, o, func(ch *change) error {
		team, err := ch.Team(path.Team, authz.DeleteService)
		if err != nil {
			return err
		}
		ref, err := ch.find(path.Lookup(team))
		if err != nil {
			return err
		}
		record := ch.Records.Service(ref.Namespace, ref.Name)
		if record == nil {
			return problem.New(problem.CodeNotRegistered, "{namespace}/{service} has no record to delete: it is only a Kubernetes Service, which Bulkhead never deletes", ref.Namespace, ref.Name)
		}
		if err := ch.match(record.Revision); err != nil {
			return err
		}
		if record.Strict {
			ch.warn("service %s/%s was strict: its pods now admit whatever the rest of team %s does", ref.Namespace, ref.Name, team.Name)
		}
		ch.draft.Remove(record)
		return nil
	}))
}

func serviceResult(out outcome, team string, ref query.ServiceRef, err error) (Result[api.Service], error) {
	if err != nil {
		return Result[api.Service]{}, err
	}
	shown := out.ShowService(out.Records.Team(team), ref)
	shown.Warnings, shown.DryRun = out.Warnings, out.DryRun
	return Result[api.Service]{shown, out.late}, nil
}
