package rest

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
)

// The routes for notification channels.

func (s *server) ListChannels(ctx context.Context, r ListChannelsRequestObject) (ListChannelsResponseObject, error) {
	list, err := s.Queries.ListChannels(ctx, who(ctx), paging(r.Params.Limit, r.Params.Cursor, r.Params.Q))
	return ListChannels200JSONResponse(list), err
}

func (s *server) CreateChannel(ctx context.Context, r CreateChannelRequestObject) (CreateChannelResponseObject, error) {
	p := r.Params
	result, err := s.Commands.CreateChannel(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), *r.Body)
	return CreateChannel200JSONResponse{channelReply(created(ctx, p.DryRun, result))}, err
}

func (s *server) GetChannel(ctx context.Context, r GetChannelRequestObject) (GetChannelResponseObject, error) {
	v, err := s.Queries.GetChannel(ctx, who(ctx), r.Name)
	return GetChannel200JSONResponse{channelReply(v)}, err
}

func (s *server) UpdateChannel(ctx context.Context, r UpdateChannelRequestObject) (UpdateChannelResponseObject, error) {
	p := r.Params
	result, err := s.Commands.UpdateChannel(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Name, *r.Body)
	return UpdateChannel200JSONResponse{channelReply(changed(ctx, result))}, err
}

func (s *server) DeleteChannel(ctx context.Context, r DeleteChannelRequestObject) (DeleteChannelResponseObject, error) {
	p := r.Params
	result, err := s.Commands.DeleteChannel(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, p.IfMatch), r.Name)
	if silent(result) {
		return DeleteChannel204Response{}, err
	}
	return DeleteChannel200JSONResponse{OutcomeReplyJSONResponse(changed(ctx, result))}, err
}

func channelReply(v api.Channel) ChannelReplyJSONResponse {
	return ChannelReplyJSONResponse{v, ChannelReplyResponseHeaders{ETag: etag(v.Revision)}}
}
