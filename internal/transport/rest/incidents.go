package rest

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
)

// The routes for quarantines, and for suspending an exception.

func (s *server) ListQuarantines(ctx context.Context, r ListQuarantinesRequestObject) (ListQuarantinesResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListQuarantines(ctx, who(ctx), paging(p.Limit, p.Cursor, p.Q), val(p.Team))
	return ListQuarantines200JSONResponse(list), err
}

func (s *server) StartQuarantine(ctx context.Context, r StartQuarantineRequestObject) (StartQuarantineResponseObject, error) {
	p := r.Params
	result, err := s.Commands.StartQuarantine(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), *r.Body)
	return StartQuarantine200JSONResponse{quarantineReply(created(ctx, p.DryRun, result))}, err
}

func (s *server) GetQuarantine(ctx context.Context, r GetQuarantineRequestObject) (GetQuarantineResponseObject, error) {
	v, err := s.Queries.GetQuarantine(ctx, who(ctx), r.ID)
	return GetQuarantine200JSONResponse{quarantineReply(v)}, err
}

func (s *server) LiftQuarantine(ctx context.Context, r LiftQuarantineRequestObject) (LiftQuarantineResponseObject, error) {
	p := r.Params
	result, err := s.Commands.LiftQuarantine(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID)
	if silent(result) {
		return LiftQuarantine204Response{}, err
	}
	return LiftQuarantine200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}

func (s *server) SuspendException(ctx context.Context, r SuspendExceptionRequestObject) (SuspendExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.SuspendException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID, val(r.Body))
	return SuspendException200JSONResponse{exceptionReply(changed(ctx, result))}, err
}

func (s *server) ResumeException(ctx context.Context, r ResumeExceptionRequestObject) (ResumeExceptionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.ResumeException(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.ID)
	return ResumeException200JSONResponse{exceptionReply(changed(ctx, result))}, err
}

func quarantineReply(v api.Quarantine) QuarantineReplyJSONResponse {
	return QuarantineReplyJSONResponse{v, QuarantineReplyResponseHeaders{ETag: etag(v.Revision)}}
}
