package postgres

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func readChannels(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return readRows(ctx, ids, q.AllChannels, q.SomeChannels, func(r db.Channel) (records.Record, error) {
		c := records.ChannelFrom(document.Channel{
			Name: r.Name, Kind: r.Kind, Events: r.Events, Team: text(r.Team), AppliedBy: r.AppliedBy,
			Origin: r.Origin, URLRevision: r.UrlRevision, SecretRevision: r.SecretRevision,
		})
		c.URL, c.Secret = records.Secret(r.Url), records.Secret(r.Secret)
		c.Meta = meta(r.Revision, r.CreatedAt, r.UpdatedAt)
		return c, nil
	})
}

func putChannel(ctx context.Context, q *db.Queries, r *records.Channel) error {
	return q.PutChannel(ctx, db.PutChannelParams{
		Name: r.Name, Kind: string(r.Kind), Url: r.URL.Reveal(), Secret: r.Secret.Reveal(), Events: orEmpty(records.ChannelDocument(r).Events),
		Team: orNull(r.Team), AppliedBy: r.AppliedBy, Origin: r.Origin, UrlRevision: r.URLRevision, SecretRevision: r.SecretRevision,
		Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	})
}

func deleteChannel(ctx context.Context, q *db.Queries, r *records.Channel) error {
	return q.DeleteChannel(ctx, r.Name)
}
