package rest

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/internal/app/query"
)

// The routes of observed connections.

func (s *server) ListConnections(ctx context.Context, r ListConnectionsRequestObject) (ListConnectionsResponseObject, error) {
	p := r.Params
	list, err := s.Queries.ListConnections(ctx, who(ctx), paging(p.Limit, p.Cursor, nil), query.ConnectionFilter{
		Team: val(p.Team), Since: val(p.Since), Verdict: val(p.Verdict), WouldBeRefusedBy: string(val(p.WouldBeRefusedBy)), End: val(p.End), After: val(p.After),
	})
	return ListConnections200JSONResponse(list), err
}

func (s *server) GetConnectionMap(ctx context.Context, r GetConnectionMapRequestObject) (GetConnectionMapResponseObject, error) {
	connections, err := s.Queries.GetConnectionMap(ctx, who(ctx), val(r.Params.Team), val(r.Params.Since))
	return GetConnectionMap200JSONResponse(connections), err
}
