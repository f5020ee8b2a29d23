-- name: NextLiveBatch :one
UPDATE live_state SET batch = batch + 1 RETURNING batch;

-- name: GetLiveState :one
SELECT batch, kept_since FROM live_state;

-- name: UpdateLiveFlows :many
UPDATE live_flows f SET count = f.count + seen.count, last_seen = greatest(f.last_seen, seen.last_seen), batch = @batch
FROM (SELECT unnest(@ids::bytea[]) AS id, unnest(@counts::bigint[]) AS count, unnest(@last_seen::timestamptz[]) AS last_seen) seen
WHERE f.id = ANY(@ids::bytea[]) AND f.id = seen.id
RETURNING f.id;

-- name: InsertLiveFlows :exec
INSERT INTO live_flows (id, connection, source_namespace, target_namespace, denied, share, caller, pair, port, count, first_seen, last_seen, batch)
SELECT unnest(@ids::bytea[]), unnest(@connections::text[])::jsonb, unnest(@source_namespaces::text[]), unnest(@target_namespaces::text[]),
    unnest(@denied::boolean[]), unnest(@shares::bigint[]), unnest(@callers::bigint[]), unnest(@pairs::bigint[]), unnest(@ports::integer[]),
    unnest(@counts::bigint[]), unnest(@first_seen::timestamptz[]), unnest(@last_seen::timestamptz[]), @batch::bigint;

-- name: AddToLiveBuckets :exec
INSERT INTO live_buckets (day, flow, count)
SELECT unnest(@days::timestamptz[]), unnest(@ids::bytea[]), unnest(@counts::bigint[])
ON CONFLICT (day, flow) DO UPDATE SET count = live_buckets.count + excluded.count;

-- name: CountLiveFlows :one
SELECT count(*) FROM live_flows;

-- name: CountLiveCallers :many
SELECT share, caller, count(*) FROM live_flows WHERE share = ANY(@shares::bigint[]) GROUP BY share, caller;

-- name: ListLivePorts :many
SELECT DISTINCT pair, port FROM live_flows
WHERE (share, caller, pair) IN (SELECT unnest(@shares::bigint[]), unnest(@callers::bigint[]), unnest(@pairs::bigint[])) AND pair <> 0;

-- name: ExtendLiveSpans :exec
UPDATE live_spans s SET started_at = least(s.started_at, given.started_at), ended_at = greatest(s.ended_at, given.ended_at)
FROM (SELECT unnest(@feeds::text[]) AS feed, unnest(@nodes::text[]) AS node, unnest(@starts::timestamptz[]) AS started_at, unnest(@ends::timestamptz[]) AS ended_at) given
WHERE s.feed = given.feed AND s.node = given.node AND s.started_at <= given.ended_at AND s.ended_at > given.started_at - make_interval(secs => @resolution_seconds::float8);

-- name: InsertLiveSpans :exec
-- Those that no stored span contains.
INSERT INTO live_spans (feed, node, started_at, ended_at)
SELECT given.feed, given.node, given.started_at, given.ended_at
FROM (SELECT unnest(@feeds::text[]) AS feed, unnest(@nodes::text[]) AS node, unnest(@starts::timestamptz[]) AS started_at, unnest(@ends::timestamptz[]) AS ended_at) given
WHERE NOT EXISTS (SELECT FROM live_spans s WHERE s.feed = given.feed AND s.node = given.node AND s.started_at <= given.started_at AND s.ended_at >= given.ended_at);

-- name: SetLiveNodes :exec
-- A new node may have joined at any time since the last report.
WITH gone AS (UPDATE live_nodes SET left_at = @now::timestamptz WHERE left_at IS NULL AND name <> ALL(@names::text[]))
INSERT INTO live_nodes (name, joined_at)
SELECT unnest(@names::text[]), (SELECT max(ended_at) FROM live_spans)
ON CONFLICT (name) DO UPDATE SET left_at = NULL WHERE live_nodes.left_at IS NOT NULL;

-- name: AddLiveLosses :exec
INSERT INTO live_losses AS l (bucket, cause, node, source_namespace, target_namespace, started_at, ended_at, lost)
SELECT bucket, cause, node, source_namespace, target_namespace, min(started_at), max(ended_at), sum(lost)
FROM (SELECT unnest(@buckets::timestamptz[]) AS bucket, unnest(@causes::text[]) AS cause, unnest(@nodes::text[]) AS node,
    unnest(@source_namespaces::text[]) AS source_namespace, unnest(@target_namespaces::text[]) AS target_namespace,
    unnest(@starts::timestamptz[]) AS started_at, unnest(@ends::timestamptz[]) AS ended_at, unnest(@lost::bigint[]) AS lost) given
GROUP BY bucket, cause, node, source_namespace, target_namespace
ON CONFLICT (bucket, cause, node, source_namespace, target_namespace) DO UPDATE
SET started_at = least(l.started_at, excluded.started_at), ended_at = greatest(l.ended_at, excluded.ended_at), lost = l.lost + excluded.lost;

-- name: FirstLiveSpan :many
SELECT started_at FROM live_spans ORDER BY started_at LIMIT 1;

-- name: ListLiveSpans :many
SELECT * FROM live_spans WHERE ended_at >= @since;

-- name: ListLiveNodes :many
SELECT * FROM live_nodes WHERE left_at IS NULL OR left_at >= @since::timestamptz;

-- name: ListLiveLosses :many
SELECT * FROM live_losses WHERE ended_at >= @since
    AND (@everywhere::boolean OR source_namespace = '' AND target_namespace = '' OR source_namespace = ANY(@namespaces::text[]) OR target_namespace = ANY(@namespaces::text[]));

-- name: PruneLiveBuckets :execrows
-- It returns how many connections had such a bucket. One whose last bucket goes is left with a count of 0.
WITH gone AS (
    DELETE FROM live_buckets WHERE (day, flow) IN (SELECT b.day, b.flow FROM live_buckets b WHERE b.day < @before ORDER BY b.day LIMIT @row_limit)
    RETURNING flow, count
)
UPDATE live_flows f SET count = f.count - expired.count
FROM (SELECT flow, sum(count)::bigint AS count FROM gone GROUP BY flow) expired WHERE expired.flow = f.id;

-- name: PruneLiveFlows :execrows
DELETE FROM live_flows WHERE id IN (SELECT id FROM live_flows WHERE count <= 0 LIMIT @row_limit);

-- name: SetLiveKeptSince :exec
UPDATE live_state SET kept_since = greatest(kept_since, @kept_since::timestamptz);

-- name: JoinLiveLosses :exec
-- Older losses of known namespaces become one for each day, so that one scanner cannot fill the table.
WITH old AS (
    DELETE FROM live_losses WHERE live_losses.bucket < @before::timestamptz AND live_losses.bucket <> date_trunc('day', live_losses.bucket, 'UTC')
        AND (live_losses.source_namespace <> '' OR live_losses.target_namespace <> '')
    RETURNING *
)
INSERT INTO live_losses AS l (bucket, cause, node, source_namespace, target_namespace, started_at, ended_at, lost)
SELECT date_trunc('day', bucket, 'UTC'), cause, node, source_namespace, target_namespace, min(started_at), max(ended_at), sum(lost)
FROM old GROUP BY 1, 2, 3, 4, 5
ON CONFLICT (bucket, cause, node, source_namespace, target_namespace) DO UPDATE
SET started_at = least(l.started_at, excluded.started_at), ended_at = greatest(l.ended_at, excluded.ended_at), lost = l.lost + excluded.lost;

-- name: LiveLossAt :many
-- The end of the newest loss past a limit.
SELECT ended_at FROM live_losses ORDER BY ended_at DESC OFFSET @row_limit LIMIT 1;

-- name: PruneWatchLog :exec
-- Spans are cut too: without its losses, a time must not count as watched.
WITH losses AS (DELETE FROM live_losses WHERE live_losses.ended_at <= @before::timestamptz),
    nodes AS (DELETE FROM live_nodes WHERE left_at <= @before::timestamptz),
    spans AS (DELETE FROM live_spans WHERE live_spans.ended_at <= @before::timestamptz)
UPDATE live_spans SET started_at = @before::timestamptz WHERE started_at < @before::timestamptz AND ended_at > @before::timestamptz;

-- name: DeleteLiveFlows :exec
WITH buckets AS (DELETE FROM live_buckets) DELETE FROM live_flows;
