-- name: PruneAudit :one
-- Ids rise with time, so the oldest entries have the lowest.
WITH cut AS (
    SELECT now() - make_interval(secs => @keep_seconds::float8) AS before
), gone AS (
    DELETE FROM audit_log
    WHERE audit_log.id = ANY(ARRAY(SELECT a.id FROM audit_log a ORDER BY a.id LIMIT @row_limit)) AND audit_log.at < (SELECT cut.before FROM cut)
    RETURNING revision
), noted AS (
    INSERT INTO audit_cut (before, revision) SELECT (SELECT cut.before FROM cut), max(revision) FROM gone HAVING count(*) > 0
    ON CONFLICT (singleton) DO UPDATE SET
        before = greatest(audit_cut.before, excluded.before), revision = greatest(audit_cut.revision, excluded.revision)
)
SELECT count(*) FROM gone;

-- name: PruneRevisions :one
-- Only those below the cut go, so the newest revision always stays.
WITH gone AS (
    DELETE FROM revisions
    WHERE revisions.revision = ANY(ARRAY(SELECT r.revision FROM revisions r ORDER BY r.revision LIMIT @row_limit))
        AND revisions.revision < (SELECT c.revision FROM audit_cut c LIMIT 1)
    RETURNING revision, token
), kept AS (
    INSERT INTO pruned_revisions (first_revision, last_revision, fingerprints)
    SELECT min(revision), max(revision), string_agg(substr(sha256(convert_to(token, 'UTF8')), 1, 8), '' ORDER BY revision)
    FROM gone HAVING count(*) > 0
)
SELECT count(*) FROM gone;

-- name: AuditCut :many
SELECT before FROM audit_cut;
