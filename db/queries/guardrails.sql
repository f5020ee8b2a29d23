-- name: GetGuardrails :one
SELECT * FROM guardrails;

-- name: PutGuardrails :exec
UPDATE guardrails SET document = $1, revision = $2, updated_at = $3;

-- name: AllRules :many
SELECT * FROM rules;

-- name: SomeRules :many
SELECT * FROM rules WHERE id = ANY(@ids::text[]);

-- name: PutRule :exec
INSERT INTO rules (id, team, name, resources, expression, message, mode, applied_by, revision, created_at, updated_at, module, settings, mutating)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
ON CONFLICT (id) DO UPDATE SET resources = $4, expression = $5, message = $6, mode = $7, applied_by = $8, revision = $9, updated_at = $11,
    module = $12, settings = $13, mutating = $14;

-- name: DeleteRule :exec
DELETE FROM rules WHERE id = $1;
