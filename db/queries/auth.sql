-- name: AdminTokenHash :one
SELECT admin_token_hash FROM install;

-- name: SetAdminTokenHash :execrows
UPDATE install SET admin_token_hash = @hash
WHERE admin_token_hash IS NULL OR (@replace::boolean AND admin_token_hash <> @hash);
