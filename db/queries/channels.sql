-- name: AllChannels :many
SELECT * FROM channels;

-- name: SomeChannels :many
SELECT * FROM channels WHERE name = ANY(@ids::text[]);

-- name: PutChannel :exec
INSERT INTO channels (name, kind, url, secret, events, team, applied_by, origin, url_revision, secret_revision, revision, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
ON CONFLICT (name) DO UPDATE SET kind = excluded.kind, url = excluded.url, secret = excluded.secret, events = excluded.events, team = excluded.team,
    applied_by = excluded.applied_by, origin = excluded.origin, url_revision = excluded.url_revision, secret_revision = excluded.secret_revision,
    revision = excluded.revision, updated_at = excluded.updated_at;

-- name: DeleteChannel :exec
DELETE FROM channels WHERE name = $1;
