package rest

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
)

// The routes of tokens and of the audit log.

func (s *server) ListAudit(ctx context.Context, r ListAuditRequestObject) (ListAuditResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListAudit(ctx, who(ctx), paging(p.Limit, p.Cursor, nil), query.AuditFilter{
		Team: val(p.Team), Kind: val(p.Kind), Actor: val(p.Actor), Since: val(p.Since), Until: val(p.Until),
	})
	return ListAudit200JSONResponse(list), err
}

func (s *server) ListTokens(ctx context.Context, r ListTokensRequestObject) (ListTokensResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListTokens(ctx, who(ctx), paging(p.Limit, p.Cursor, nil))
	return ListTokens200JSONResponse(list), err
}

func (s *server) CreateToken(ctx context.Context, r CreateTokenRequestObject) (CreateTokenResponseObject, error) {
	p := r.Params
	token, err := s.Commands.CreateToken(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), *r.Body)
	if val(p.DryRun) {
		return CreateToken200JSONResponse(token), err
	}
	return CreateToken201JSONResponse(token), err
}

func (s *server) DeleteToken(ctx context.Context, r DeleteTokenRequestObject) (DeleteTokenResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeleteToken(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), r.ID)
	if silent(result) {
		return DeleteToken204Response{}, err
	}
	return DeleteToken200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}

func (s *server) RevokeUser(ctx context.Context, r RevokeUserRequestObject) (RevokeUserResponseObject, error) {
	p := r.Params
	revocation, err := s.Commands.RevokeUser(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), *r.Body)
	return RevokeUser200JSONResponse(revocation), err
}

func (s *server) CreateLoginCode(ctx context.Context, r CreateLoginCodeRequestObject) (CreateLoginCodeResponseObject, error) {
	code, err := s.Commands.CreateLoginCode(ctx, who(ctx), *r.Body)
	return CreateLoginCode201JSONResponse(code), err
}

func (s *server) RedeemLoginCode(ctx context.Context, r RedeemLoginCodeRequestObject) (RedeemLoginCodeResponseObject, error) {
	var token api.Token
	err := s.Auth.Limited(s.clientAddress(exchangeOf(ctx).request), func() (err error) {
		token, err = s.Commands.RedeemLoginCode(ctx, *r.Body)
		return err
	})
	return RedeemLoginCode201JSONResponse(token), err
}

func (s *server) GetAuditEntry(ctx context.Context, r GetAuditEntryRequestObject) (GetAuditEntryResponseObject, error) {
	entry, err := s.Queries.GetAuditEntry(ctx, who(ctx), r.ID)
	return GetAuditEntry200JSONResponse(entry), err
}
