DROP INDEX audit_log_at, audit_log_user;

ALTER TABLE network_settings DROP COLUMN require_reason, DROP COLUMN max_exception_days;

-- Without the column, such a token would have all of its owner's rights, which may be a system admin's.
DELETE FROM api_tokens WHERE auditor;
ALTER TABLE api_tokens DROP COLUMN auditor;

UPDATE install SET schema_version = 17;
