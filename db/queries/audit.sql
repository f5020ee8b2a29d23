-- name: InsertAudit :exec
INSERT INTO audit_log (revision, at, actor, action, kind, object, teams, before, after, cause, reverts, record_created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12);

-- name: ListAudit :many
SELECT * FROM audit_log
WHERE id >= @lowest_id AND id <= @highest_id AND (@kind::text = '' OR kind = @kind)
ORDER BY id DESC LIMIT @row_limit;

-- name: ListTeamAudit :many
SELECT * FROM audit_log
WHERE teams && @teams::text[] AND audit_log.id >= @lowest_id AND audit_log.id <= @highest_id AND (@kind::text = '' OR kind = @kind)
    AND (@former_teams::boolean OR EXISTS (
        SELECT FROM teams t WHERE t.name = ANY(@teams) AND t.name = ANY(audit_log.teams) AND t.created_at <= audit_log.at))
ORDER BY id DESC LIMIT @row_limit;

-- name: SearchAudit :many
-- It is in the order of time, as its indexes are, so a page costs the same however far back it lies.
SELECT * FROM audit_log
WHERE audit_log.at >= @since AND (audit_log.at, audit_log.id) < (@before_at::timestamptz, @before_id::bigint)
    AND (@kind::text = '' OR kind = @kind)
    AND (@user_name::text = '' OR split_part(actor, ' (token ', 1) = @user_name) AND (@actor::text = '' OR actor = @actor)
    AND (@all_teams::boolean OR teams && @teams::text[] AND (@former_teams::boolean OR EXISTS (
        SELECT FROM teams t WHERE t.name = ANY(@teams) AND t.name = ANY(audit_log.teams) AND t.created_at <= audit_log.at)))
ORDER BY audit_log.at DESC, audit_log.id DESC LIMIT @row_limit;

-- name: RevisionSize :many
SELECT cardinality(changed)::integer FROM revisions WHERE revision = $1;

-- name: AuditOfRevision :many
-- Here and below, an expiry is left out: it changes no record, and only repeats the latest revision.
SELECT * FROM audit_log WHERE revision = $1 AND action <> 'expire' ORDER BY id;

-- name: AuditSince :many
-- Only a team's documents are read. They tell an edit from a note of a matched namespace.
SELECT id, revision, actor, kind, object, reverts,
    (CASE WHEN kind = 'team' THEN before END)::jsonb AS before, (CASE WHEN kind = 'team' THEN after END)::jsonb AS after
FROM audit_log
WHERE audit_log.revision > @revision AND audit_log.action <> 'expire'
    AND (kind, object) IN (SELECT a.kind, a.object FROM audit_log a WHERE a.revision = @revision AND a.action <> 'expire')
ORDER BY id;

-- name: AuditOfRecord :many
SELECT id, actor FROM audit_log WHERE revision = $1 AND kind = $2 AND object = $3 AND action <> 'expire';

-- name: TeamsCreatedBefore :many
SELECT object, max(at)::timestamptz AS at FROM audit_log
WHERE kind = 'team' AND before IS NULL AND revision < @revision AND object = ANY(@teams::text[]) GROUP BY object;
