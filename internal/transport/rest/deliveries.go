package rest

import (
	"context"
	"errors"
)

func (s *server) ListDeliveries(context.Context, ListDeliveriesRequestObject) (ListDeliveriesResponseObject, error) {
	return nil, errors.ErrUnsupported
}

func (s *server) TestChannel(context.Context, TestChannelRequestObject) (TestChannelResponseObject, error) {
	return nil, errors.ErrUnsupported
}
