package rest

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/internal/app/query"
)

// The routes under /network.

func (s *server) GetSettings(ctx context.Context, _ GetSettingsRequestObject) (GetSettingsResponseObject, error) {
	v, err := s.Queries.GetSettings(ctx, who(ctx))
	return GetSettings200JSONResponse{settingsReply(v)}, err
}

func (s *server) UpdateSettings(ctx context.Context, r UpdateSettingsRequestObject) (UpdateSettingsResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateSettings(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), *r.Body)
	return UpdateSettings200JSONResponse{settingsReply(changed(ctx, result))}, err
}

func (s *server) GetPlugin(ctx context.Context, _ GetPluginRequestObject) (GetPluginResponseObject, error) {
	v, err := s.Queries.GetPlugin(ctx, who(ctx))
	return GetPlugin200JSONResponse(v), err
}

func (s *server) ListExceptions(ctx context.Context, r ListExceptionsRequestObject) (ListExceptionsResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListExceptions(ctx, who(ctx), paging(p.Limit, p.Cursor, p.Q), query.ExceptionFilter{
		Team: val(p.Team), SourceTeam: val(p.SourceTeam), TargetTeam: val(p.TargetTeam),
		SourceKind: val(p.SourceKind), TargetKind: val(p.TargetKind), Status: val(p.Status), AwaitingApproval: val(p.AwaitingApproval),
		Outcomes: val(p.Outcome), RequestedBy: val(p.RequestedBy), Labels: val(p.Label),
	})
	return ListExceptions200JSONResponse(list), err
}

func (s *server) CreateException(ctx context.Context, r CreateExceptionRequestObject) (CreateExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.CreateException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), *r.Body)
	return CreateException200JSONResponse{exceptionReply(created(ctx, p.DryRun, result))}, err
}

func (s *server) GetException(ctx context.Context, r GetExceptionRequestObject) (GetExceptionResponseObject, error) {
	v, err := s.Queries.GetException(ctx, who(ctx), r.ID)
	return GetException200JSONResponse{exceptionReply(v)}, err
}

func (s *server) UpdateException(ctx context.Context, r UpdateExceptionRequestObject) (UpdateExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID, *r.Body)
	return UpdateException200JSONResponse{exceptionReply(changed(ctx, result))}, err
}

func (s *server) DeleteException(ctx context.Context, r DeleteExceptionRequestObject) (DeleteExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeleteException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID)
	if silent(result) {
		return DeleteException204Response{}, err
	}
	return DeleteException200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}

func (s *server) ApproveException(ctx context.Context, r ApproveExceptionRequestObject) (ApproveExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.ApproveException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID, val(r.Body))
	return ApproveException200JSONResponse{exceptionReply(changed(ctx, result))}, err
}

func (s *server) DeclineException(ctx context.Context, r DeclineExceptionRequestObject) (DeclineExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeclineException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID, val(r.Body))
	return DeclineException200JSONResponse{exceptionReply(changed(ctx, result))}, err
}

func (s *server) GetMatrix(ctx context.Context, r GetMatrixRequestObject) (GetMatrixResponseObject, error) {
	matrix, err := s.Queries.GetMatrix(ctx, who(ctx), val(r.Params.Team))
	return GetMatrix200JSONResponse(matrix), err
}

func (s *server) GetSync(ctx context.Context, _ GetSyncRequestObject) (GetSyncResponseObject, error) {
	v, err := s.Queries.GetSync(ctx, who(ctx))
	return GetSync200JSONResponse{SyncReplyJSONResponse(v)}, err
}

func (s *server) RunSync(ctx context.Context, r RunSyncRequestObject) (RunSyncResponseObject, error) {
	p := r.Params
	result, err := s.Commands.RunSync(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil))
	return RunSync200JSONResponse{SyncReplyJSONResponse(changed(ctx, result))}, err
}

func (s *server) Resume(ctx context.Context, r ResumeRequestObject) (ResumeResponseObject, error) {
	p := r.Params
	result, err := s.Commands.Resume(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil))
	return Resume200JSONResponse{SyncReplyJSONResponse(changed(ctx, result))}, err
}
