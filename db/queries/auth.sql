-- name: AdminTokenHash :one
SELECT admin_token_hash FROM install;

-- name: SetAdminTokenHash :exec
UPDATE install SET admin_token_hash = $1;

-- name: TokenByHash :one
SELECT sqlc.embed(api_tokens), users.groups, users.signed_in_at, users.groups_problem, users.suspended_at
FROM api_tokens LEFT JOIN users ON users.name = api_tokens.owner
WHERE hash = $1 AND expires_at > now();

-- name: TouchToken :exec
UPDATE api_tokens SET last_used_at = now() WHERE id = $1;

-- name: ListTokens :many
SELECT sqlc.embed(api_tokens), users.signed_in_at, users.groups_problem, users.recheck_problem, users.suspended_at
FROM api_tokens LEFT JOIN users ON users.name = api_tokens.owner
WHERE (@owner::text = '' OR owner = @owner) AND id > @after ORDER BY id LIMIT @row_limit;

-- name: InsertToken :exec
INSERT INTO api_tokens (id, hash, name, owner, read_only, created_by, created_at, expires_at, auditor)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: DeleteToken :one
DELETE FROM api_tokens WHERE id = @id AND (@owner::text = '' OR owner = @owner) RETURNING *;

-- name: PutUser :exec
INSERT INTO users (name, groups, issuer, groups_scope, groups_problem, sealed_grant, recheck_problem, recheck_at)
VALUES (@name, @groups, @issuer, @groups_scope, @groups_problem, @sealed_grant, @recheck_problem, now() + make_interval(secs => @seconds::float8))
ON CONFLICT (name) DO UPDATE SET groups = excluded.groups, issuer = excluded.issuer, groups_scope = excluded.groups_scope,
    groups_problem = excluded.groups_problem, sealed_grant = excluded.sealed_grant, recheck_problem = excluded.recheck_problem,
    recheck_at = excluded.recheck_at, signed_in_at = now(), suspended_at = NULL;

-- name: GroupsScopeWorked :one
SELECT EXISTS (SELECT FROM users WHERE groups_scope AND groups <> '{}' AND issuer IN ('', @issuer::text));

-- Moving recheck_at keeps other replicas away, since a refresh token may work only once.
-- name: ClaimRecheck :one
UPDATE users SET recheck_at = now() + make_interval(secs => @seconds::float8)
WHERE name = (
    SELECT name FROM users WHERE sealed_grant IS NOT NULL AND recheck_at <= now()
    ORDER BY recheck_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING name, sealed_grant, (
    EXISTS (SELECT FROM sessions WHERE user_name = users.name AND sessions.expires_at > now())
    OR EXISTS (SELECT FROM api_tokens WHERE owner = users.name AND api_tokens.expires_at > now()))::boolean AS active;

-- A sign-in or a revocation during the recheck has changed sealed_grant, and wins.
-- name: FinishRecheck :exec
UPDATE users SET sealed_grant = @sealed_grant, recheck_problem = @recheck_problem,
    recheck_at = now() + make_interval(secs => @seconds::float8),
    groups = CASE WHEN @confirmed::boolean THEN @groups::text[] ELSE groups END,
    groups_problem = CASE WHEN @confirmed::boolean THEN @groups_problem::text ELSE groups_problem END,
    signed_in_at = CASE WHEN @confirmed::boolean THEN now() ELSE signed_in_at END
WHERE name = @name AND sealed_grant = @claimed_grant;

-- name: SuspendUser :execrows
UPDATE users SET suspended_at = now(), groups = '{}', groups_problem = '', sealed_grant = NULL, recheck_problem = ''
WHERE name = @name AND (sqlc.narg(claimed_grant)::bytea IS NULL OR sealed_grant = sqlc.narg(claimed_grant));

-- name: EndSessionsOf :one
WITH codes AS (DELETE FROM login_codes WHERE login_codes.user_name = @name),
    ended AS (DELETE FROM sessions WHERE sessions.user_name = @name RETURNING sessions.expires_at)
SELECT count(*) FROM ended WHERE expires_at > now();

-- name: DeleteTokensOf :many
DELETE FROM api_tokens WHERE owner = @name OR (@created::boolean AND created_by = @name) RETURNING *;

-- name: TokensCreatedBy :many
SELECT * FROM api_tokens WHERE created_by = @name AND expires_at > now() ORDER BY id;

-- name: PutLoginCode :exec
WITH pruned AS (DELETE FROM login_codes WHERE login_codes.expires_at < now() AND login_codes.user_name <> @user_name)
INSERT INTO login_codes (hash, challenge, user_name, expires_at) VALUES (@hash, @challenge, @user_name, @expires_at)
ON CONFLICT (user_name) DO UPDATE SET hash = excluded.hash, challenge = excluded.challenge, expires_at = excluded.expires_at;

-- name: TakeLoginCode :one
DELETE FROM login_codes WHERE hash = $1 AND challenge = $2 AND expires_at > now() RETURNING user_name;

-- name: UserHasSignedIn :one
SELECT EXISTS (SELECT FROM users WHERE name = $1);

-- name: InsertSession :exec
WITH pruned AS (DELETE FROM sessions WHERE sessions.expires_at < now())
INSERT INTO sessions (hash, user_name, token_id, admin_token_hash, expires_at) VALUES ($1, $2, $3, $4, $5);

-- name: SessionByHash :one
SELECT sessions.user_name, users.groups, users.signed_in_at, users.groups_problem, users.suspended_at,
    sessions.token_id, api_tokens.name AS token_name, api_tokens.read_only, api_tokens.auditor, api_tokens.created_by, api_tokens.created_at
FROM sessions
    LEFT JOIN users ON users.name = sessions.user_name
    LEFT JOIN api_tokens ON api_tokens.id = sessions.token_id
WHERE sessions.hash = $1 AND sessions.expires_at > now()
    AND (sessions.token_id IS NULL OR api_tokens.expires_at > now())
    AND (sessions.admin_token_hash IS NULL OR sessions.admin_token_hash = (SELECT admin_token_hash FROM install));

-- name: DeleteSession :exec
DELETE FROM sessions WHERE hash = $1;
