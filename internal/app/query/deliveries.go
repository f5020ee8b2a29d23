package query

import (
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
)

// ListDeliveries returns what was queued for a channel, newest first.
func (q Queries) ListDeliveries(ctx context.Context, who auth.Principal, p Page, name string) (list api.DeliveryList, err error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return list, err
	}
	channel, err := s.Channel(name, authz.ReadChannels)
	if err != nil {
		return list, err
	}
	var below int64
	if p.Cursor != "" {
		after, _ := p.after()
		below, err = strconv.ParseInt(after, 10, 64)
		if err != nil || below <= 0 {
			return list, badCursor()
		}
	}
	deliveries, err := q.Store.Deliveries(ctx, channel, below, int32(p.limit())+1)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[postgres.Delivery, api.Delivery]{
		from: func(string) iter.Seq[postgres.Delivery] { return slices.Values(deliveries) },
		key:  func(d postgres.Delivery) string { return strconv.FormatInt(d.Number, 10) },
		show: ShowDelivery,
	}.page(p)
	return list, err
}

// ShowDelivery returns a delivery as the API has it.
func ShowDelivery(d postgres.Delivery) api.Delivery {
	return api.Delivery{
		ID: d.ID, Type: string(d.Type), Summary: d.Summary, State: api.DeliveryState(d.State), Attempts: d.Attempts, Error: d.Error,
		CreatedAt: d.CreatedAt, LastAttemptAt: d.LastAttemptAt, NextAttemptAt: d.NextAttemptAt,
	}
}
