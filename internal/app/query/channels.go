package query

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// ListChannels returns the notification channels.
func (q Queries) ListChannels(ctx context.Context, who auth.Principal, p Page) (list api.ChannelList, err error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return list, err
	}
	if err := s.Caller.Need(authz.ReadChannels, authz.NoTeam); err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*records.Channel, api.Channel]{
		from: s.Records.Channels,
		key:  func(c *records.Channel) string { return c.Name },
		keep: func(c *records.Channel) bool { return p.matches(c.Name, string(c.Kind), c.Team, c.Origin, c.AppliedBy) },
		show: s.ShowChannel,
	}.page(p)
	return list, err
}

// GetChannel returns one channel.
func (q Queries) GetChannel(ctx context.Context, who auth.Principal, name string) (api.Channel, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return api.Channel{}, err
	}
	c, err := s.Channel(name, authz.ReadChannels)
	if err != nil {
		return api.Channel{}, err
	}
	return s.ShowChannel(c), nil
}

// Channel returns a channel, if the caller has the permission.
func (s Scope) Channel(name string, p authz.Permission) (*records.Channel, error) {
	if err := s.Caller.Need(p, authz.NoTeam); err != nil {
		return nil, err
	}
	c := s.Records.Channel(name)
	if c == nil {
		return nil, problem.New(problem.CodeUnknownChannel, "there is no channel {name:quote}: `bulkhead channels` lists them", name)
	}
	return c, nil
}

// ShowChannel never shows a secret or a Slack URL. A webhook's URL is only for those who could change it.
func (s Scope) ShowChannel(c *records.Channel) api.Channel {
	shown := api.Channel{
		Name: c.Name, Kind: api.ChannelKind(c.Kind), Origin: c.Origin, NeedsURL: c.URL == "", Events: wire.OrEmpty(records.ChannelDocument(c).Events), Team: c.Team,
		AppliedBy: c.AppliedBy, Revision: c.Revision, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt,
	}
	if c.Kind == records.ChannelWebhook && s.Caller.Can(authz.EditChannels, authz.NoTeam) && !s.Caller.ReadOnly {
		shown.URL = c.URL.Reveal()
	}
	return shown
}
