-- name: AllTeams :many
SELECT * FROM teams;

-- name: SomeTeams :many
SELECT * FROM teams WHERE name = ANY(@ids::text[]);

-- name: PutTeam :exec
INSERT INTO teams (name, display_name, namespace_patterns, isolation, node_ports, applied_by, revision, created_at, updated_at, egress,
    labels, admit_platform, admit_own_team)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
ON CONFLICT (name) DO UPDATE SET
    display_name = excluded.display_name, namespace_patterns = excluded.namespace_patterns,
    isolation = excluded.isolation, node_ports = excluded.node_ports, egress = excluded.egress, applied_by = excluded.applied_by,
    labels = excluded.labels, admit_platform = excluded.admit_platform, admit_own_team = excluded.admit_own_team,
    revision = excluded.revision, created_at = excluded.created_at, updated_at = excluded.updated_at;

-- name: DeleteTeam :exec
DELETE FROM teams WHERE name = $1;

-- name: AllTeamNamespaces :many
SELECT * FROM team_namespaces ORDER BY name COLLATE "C";

-- name: SomeTeamNamespaces :many
SELECT * FROM team_namespaces WHERE team = ANY(@teams::text[]) ORDER BY name COLLATE "C";

-- name: InsertTeamNamespace :exec
INSERT INTO team_namespaces (name, team, origin, uid) VALUES ($1, $2, $3, $4);

-- name: UpdateTeamNamespace :exec
UPDATE team_namespaces SET origin = $2, uid = $3 WHERE name = $1;

-- name: DeleteTeamNamespace :exec
DELETE FROM team_namespaces WHERE name = $1;

-- name: AllRetired :many
SELECT * FROM retired_namespaces;

-- name: SomeRetired :many
SELECT * FROM retired_namespaces WHERE name = ANY(@ids::text[]);

-- name: PutRetired :exec
INSERT INTO retired_namespaces (name, uid, former_team, origin, disposition, isolation, node_ports, revision, created_at, updated_at, egress, admit_platform)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
ON CONFLICT (name) DO UPDATE SET
    uid = excluded.uid, former_team = excluded.former_team, origin = excluded.origin, admit_platform = excluded.admit_platform,
    disposition = excluded.disposition, isolation = excluded.isolation, node_ports = excluded.node_ports, egress = excluded.egress,
    revision = excluded.revision, created_at = excluded.created_at, updated_at = excluded.updated_at;

-- name: DeleteRetired :exec
DELETE FROM retired_namespaces WHERE name = $1;

-- name: AllServices :many
SELECT * FROM services;

-- name: SomeServices :many
SELECT * FROM services
WHERE (namespace, name) IN (SELECT split_part(id, '/', 1), split_part(id, '/', 2) FROM unnest(@ids::text[]) AS id);

-- name: PutService :exec
INSERT INTO services (namespace, name, team, selector, ports, applied_by, revision, created_at, updated_at, strict)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (namespace, name) DO UPDATE SET
    team = excluded.team, selector = excluded.selector, strict = excluded.strict, ports = excluded.ports, applied_by = excluded.applied_by,
    revision = excluded.revision, created_at = excluded.created_at, updated_at = excluded.updated_at;

-- name: DeleteService :exec
DELETE FROM services WHERE namespace = $1 AND name = $2;

-- name: AllMembers :many
SELECT * FROM team_members;

-- name: SomeMembers :many
SELECT * FROM team_members WHERE id = ANY(@ids::text[]);

-- name: PutMember :exec
INSERT INTO team_members (id, team, kind, name, role, applied_by, revision, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (id) DO UPDATE SET
    kind = excluded.kind, name = excluded.name, role = excluded.role, applied_by = excluded.applied_by,
    revision = excluded.revision, updated_at = excluded.updated_at;

-- name: DeleteMember :exec
DELETE FROM team_members WHERE id = $1;
