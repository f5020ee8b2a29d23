package rest

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/internal/app/query"
)

// The routes of teams and of what belongs to them.

func (s *server) ListTeams(ctx context.Context, r ListTeamsRequestObject) (ListTeamsResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListSelectedTeams(ctx, who(ctx), paging(p.Limit, p.Cursor, p.Q), val(p.Selector))
	return ListTeams200JSONResponse(list), err
}

func (s *server) ListTeamNames(ctx context.Context, r ListTeamNamesRequestObject) (ListTeamNamesResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListTeamNames(ctx, who(ctx), paging(p.Limit, p.Cursor, p.Q))
	return ListTeamNames200JSONResponse(list), err
}

func (s *server) CreateTeam(ctx context.Context, r CreateTeamRequestObject) (CreateTeamResponseObject, error) {
	p := r.Params
	result, err := s.Commands.CreateTeam(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), *r.Body)
	return CreateTeam200JSONResponse{teamReply(created(ctx, p.DryRun, result))}, err
}

func (s *server) GetTeam(ctx context.Context, r GetTeamRequestObject) (GetTeamResponseObject, error) {
	v, err := s.Queries.GetTeam(ctx, who(ctx), r.Team)
	return GetTeam200JSONResponse{teamReply(v)}, err
}

func (s *server) UpdateTeam(ctx context.Context, r UpdateTeamRequestObject) (UpdateTeamResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateTeam(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Team, val(p.Namespaces), *r.Body)
	return UpdateTeam200JSONResponse{teamReply(changed(ctx, result))}, err
}

func (s *server) DeleteTeam(ctx context.Context, r DeleteTeamRequestObject) (DeleteTeamResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeleteTeam(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Team, val(p.Namespaces))
	if silent(result) {
		return DeleteTeam204Response{}, err
	}
	return DeleteTeam200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}

func (s *server) ListTeamPolicies(ctx context.Context, r ListTeamPoliciesRequestObject) (ListTeamPoliciesResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListTeamPolicies(ctx, who(ctx), r.Team, paging(p.Limit, p.Cursor, nil))
	return ListTeamPolicies200JSONResponse(list), err
}

func (s *server) ListNamespaces(ctx context.Context, r ListNamespacesRequestObject) (ListNamespacesResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListNamespaces(ctx, who(ctx), paging(p.Limit, p.Cursor, p.Q), val(p.State))
	return ListNamespaces200JSONResponse(list), err
}

func (s *server) UpdateNamespace(ctx context.Context, r UpdateNamespaceRequestObject) (UpdateNamespaceResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateNamespace(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Namespace, *r.Body)
	return UpdateNamespace200JSONResponse{namespaceReply(changed(ctx, result))}, err
}

func (s *server) ListServices(ctx context.Context, r ListServicesRequestObject) (ListServicesResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListServices(ctx, who(ctx), r.Team, paging(p.Limit, p.Cursor, p.Q))
	return ListServices200JSONResponse(list), err
}

func (s *server) ListServiceNames(ctx context.Context, r ListServiceNamesRequestObject) (ListServiceNamesResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListServiceNames(ctx, who(ctx), r.Team, paging(p.Limit, p.Cursor, p.Q))
	return ListServiceNames200JSONResponse(list), err
}

func (s *server) CreateService(ctx context.Context, r CreateServiceRequestObject) (CreateServiceResponseObject, error) {
	p := r.Params
	result, err := s.Commands.CreateService(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), r.Team, *r.Body)
	return CreateService200JSONResponse{serviceReply(created(ctx, p.DryRun, result))}, err
}

func (s *server) GetService(ctx context.Context, r GetServiceRequestObject) (GetServiceResponseObject, error) {
	v, err := s.Queries.GetService(ctx, who(ctx), query.ServicePath{Team: r.Team, Namespace: val(r.Params.Namespace), Name: r.Name})
	return GetService200JSONResponse{serviceReply(v)}, err
}

func (s *server) GetCallers(ctx context.Context, r GetCallersRequestObject) (GetCallersResponseObject, error) {
	callers, err := s.Queries.GetCallers(ctx, who(ctx), query.ServicePath{Team: r.Team, Namespace: val(r.Params.Namespace), Name: r.Name})
	return GetCallers200JSONResponse(callers), err
}

func (s *server) UpdateService(ctx context.Context, r UpdateServiceRequestObject) (UpdateServiceResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateService(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), query.ServicePath{Team: r.Team, Namespace: val(p.Namespace), Name: r.Name}, *r.Body)
	return UpdateService200JSONResponse{serviceReply(changed(ctx, result))}, err
}

func (s *server) DeleteService(ctx context.Context, r DeleteServiceRequestObject) (DeleteServiceResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeleteService(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), query.ServicePath{Team: r.Team, Namespace: val(p.Namespace), Name: r.Name})
	if silent(result) {
		return DeleteService204Response{}, err
	}
	return DeleteService200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}

func (s *server) ListMembers(ctx context.Context, r ListMembersRequestObject) (ListMembersResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListMembers(ctx, who(ctx), r.Team, paging(p.Limit, p.Cursor, nil))
	return ListMembers200JSONResponse(list), err
}

func (s *server) CreateMember(ctx context.Context, r CreateMemberRequestObject) (CreateMemberResponseObject, error) {
	p := r.Params
	result, err := s.Commands.CreateMember(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), r.Team, *r.Body)
	return CreateMember200JSONResponse{memberReply(created(ctx, p.DryRun, result))}, err
}

func (s *server) UpdateMember(ctx context.Context, r UpdateMemberRequestObject) (UpdateMemberResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateMember(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Team, r.ID, *r.Body)
	return UpdateMember200JSONResponse{memberReply(changed(ctx, result))}, err
}

func (s *server) DeleteMember(ctx context.Context, r DeleteMemberRequestObject) (DeleteMemberResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeleteMember(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Team, r.ID)
	if silent(result) {
		return DeleteMember204Response{}, err
	}
	return DeleteMember200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}
