package httpapi

import "context"

// The routes that explain, and those that preview.

func (s *server) Check(ctx context.Context, r CheckRequestObject) (CheckResponseObject, error) {
	answer, err := s.Cases.Check(ctx, who(ctx), *r.Body)
	return Check200JSONResponse(answer), err
}
