package rest

import "context"

func (s *server) RevertRevision(ctx context.Context, r RevertRevisionRequestObject) (RevertRevisionResponseObject, error) {
	p := r.Params
	result, err := s.Commands.Revert(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), r.Revision)
	return RevertRevision200JSONResponse(changed(ctx, result)), err
}
