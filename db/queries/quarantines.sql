-- name: AllQuarantines :many
SELECT * FROM quarantines;

-- name: SomeQuarantines :many
SELECT * FROM quarantines WHERE id = ANY(@ids::text[]);

-- name: PutQuarantine :exec
INSERT INTO quarantines (id, team, namespace, service, selector, reason, started_by, revision, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (id) DO UPDATE SET reason = excluded.reason, revision = excluded.revision, updated_at = excluded.updated_at;

-- name: DeleteQuarantine :exec
DELETE FROM quarantines WHERE id = $1;
