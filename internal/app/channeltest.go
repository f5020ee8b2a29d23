package app

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/notify"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
)

// channelTestTimeout outlasts an attempt at a receiver that hangs.
const channelTestTimeout = 15 * time.Second

// TestChannel sends a test the way that every event goes, through the queue and the leader, and waits for the outcome.
func (c Commands) TestChannel(ctx context.Context, who auth.Principal, name string) (api.Delivery, error) {
	s, err := c.operator(ctx, who, authz.EditChannels)
	if err != nil {
		return api.Delivery{}, err
	}
	channel, err := s.Channel(name, authz.EditChannels)
	if err != nil {
		return api.Delivery{}, err
	}
	if channel.URL == "" {
		return api.Delivery{}, problem.Field("url", "channel {name} has no URL yet: give it one, and test it then", name)
	}
	d := postgres.Delivery{Message: notify.TestMessage(channel, s.Now), State: postgres.Pending, CreatedAt: s.Now.UTC()}
	d.Number, err = c.Store.Enqueue(ctx, d.Message)
	if err != nil {
		return api.Delivery{}, err
	}
	// The test is queued whatever happens from here on, so the reply is its last known state.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, channelTestTimeout, false, func(ctx context.Context) (bool, error) {
		found, err := c.Store.Deliveries(ctx, channel, d.Number+1, 1)
		if len(found) > 0 && found[0].Number == d.Number {
			d = found[0]
		}
		return d.State != postgres.Pending, err
	})
	return query.ShowDelivery(d), nil
}
