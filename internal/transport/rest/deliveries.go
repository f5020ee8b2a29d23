package rest

import "context"

func (s *server) ListDeliveries(ctx context.Context, r ListDeliveriesRequestObject) (ListDeliveriesResponseObject, error) {
	list, err := s.Queries.ListDeliveries(ctx, who(ctx), paging(r.Params.Limit, r.Params.Cursor, nil), r.Name)
	return ListDeliveries200JSONResponse(list), err
}

func (s *server) TestChannel(ctx context.Context, r TestChannelRequestObject) (TestChannelResponseObject, error) {
	delivery, err := s.Commands.TestChannel(ctx, who(ctx), r.Name)
	return TestChannel200JSONResponse(delivery), err
}
