-- name: ListUses :many
SELECT * FROM access_uses;

-- name: GetUses :many
SELECT * FROM access_uses WHERE key = ANY(@keys::text[]);

-- name: AdvanceUses :exec
-- In the order of the keys, so that two writers cannot deadlock.
INSERT INTO access_uses AS u (key, last_used_at)
SELECT unnest(@keys::text[]), unnest(@times::timestamptz[]) ORDER BY 1
ON CONFLICT (key) DO UPDATE SET last_used_at = excluded.last_used_at WHERE u.last_used_at IS NULL OR u.last_used_at < excluded.last_used_at;

-- name: SetClosedPeriods :exec
-- The year 1 is Go's zero time.
INSERT INTO access_uses (key, closed_from, closed_until)
SELECT unnest(@keys::text[]), nullif(unnest(@starts::timestamptz[]), '0001-01-01Z'), nullif(unnest(@ends::timestamptz[]), '0001-01-01Z') ORDER BY 1
ON CONFLICT (key) DO UPDATE SET closed_from = excluded.closed_from, closed_until = excluded.closed_until;

-- name: DeleteUses :exec
DELETE FROM access_uses WHERE key = ANY(@keys::text[]);

-- name: GetUseCursor :one
SELECT batch FROM access_use_cursor;

-- name: SetUseCursor :exec
UPDATE access_use_cursor SET batch = @batch;
