-- name: GetSettings :one
SELECT * FROM network_settings;

-- name: PutSettings :exec
UPDATE network_settings SET isolation_enabled = $1, node_ports = $2, platform_namespaces = $3,
    team_admins_approve = $4, revision = $5, updated_at = $6, plugin = $7, admin_tier = $8,
    blocked_ranges = $9, cluster_dns = $10, require_reason = $11, max_exception_days = $12;

-- name: AllExceptions :many
SELECT * FROM network_exceptions;

-- name: SomeExceptions :many
SELECT * FROM network_exceptions WHERE id = ANY(@ids::text[]);

-- name: PutException :exec
INSERT INTO network_exceptions (
    id, source_kind, source_team, source_namespace, source_service, source_cidr,
    target_team, target_namespace, target_service, ports, reason, expires_at, created_by,
    state, pending, requested_by, decided_by, decision_note, applied_by, revision, created_at, updated_at, history,
    target_kind, target_value, source_teams, source_pods, labels, suspension, offered)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30)
ON CONFLICT (id) DO UPDATE SET
    source_kind = excluded.source_kind, source_team = excluded.source_team,
    source_namespace = excluded.source_namespace, source_service = excluded.source_service,
    source_cidr = excluded.source_cidr, target_team = excluded.target_team,
    target_namespace = excluded.target_namespace, target_service = excluded.target_service,
    target_kind = excluded.target_kind, target_value = excluded.target_value,
    source_teams = excluded.source_teams, source_pods = excluded.source_pods, labels = excluded.labels, suspension = excluded.suspension,
    ports = excluded.ports, reason = excluded.reason, expires_at = excluded.expires_at,
    state = excluded.state, pending = excluded.pending, requested_by = excluded.requested_by,
    decided_by = excluded.decided_by, decision_note = excluded.decision_note, applied_by = excluded.applied_by,
    revision = excluded.revision, updated_at = excluded.updated_at, history = excluded.history, offered = excluded.offered;

-- name: DeleteException :exec
DELETE FROM network_exceptions WHERE id = $1;
