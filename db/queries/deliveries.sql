-- name: ListDeliveries :many
SELECT id, state::text AS state, attempt, args, created_at, attempted_at, scheduled_at,
    coalesce(errors[cardinality(errors)] ->> 'error', '')::text AS last_error
FROM river_job WHERE queue = ANY(@queues::text[]) AND id <= @highest_id
ORDER BY id DESC LIMIT @row_limit;

-- name: DeleteDeliveries :exec
DELETE FROM river_job WHERE queue = ANY(@queues::text[]);

-- name: Backlogs :many
SELECT queue, bool_or(state = 'running' OR scheduled_at <= now())::boolean AS due, count(errors) AS failing
FROM river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled') GROUP BY queue;

-- name: RetryInterrupted :exec
-- The interrupted attempt does not count.
UPDATE river_job SET state = 'available', attempt = greatest(attempt - 1, 0) WHERE state = 'running';

-- name: MarkAnnounced :many
INSERT INTO announced (type, key) SELECT @type, unnest(@keys::text[]) ON CONFLICT DO NOTHING RETURNING key;

-- name: ListAnnounced :many
SELECT key FROM announced WHERE type = $1;

-- name: ForgetAnnounced :exec
DELETE FROM announced WHERE type = @type AND key <> ALL(@kept::text[]);

-- name: GetRefusalProgress :many
SELECT version, state FROM refusal_progress;

-- name: PutRefusalProgress :execrows
INSERT INTO refusal_progress (version, state) VALUES (@version, @state)
ON CONFLICT (singleton) DO UPDATE SET version = excluded.version, state = excluded.state
WHERE refusal_progress.version = excluded.version - 1;
