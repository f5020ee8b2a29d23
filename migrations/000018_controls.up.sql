ALTER TABLE api_tokens ADD COLUMN auditor boolean NOT NULL DEFAULT false;

ALTER TABLE network_settings
    ADD COLUMN require_reason     boolean NOT NULL DEFAULT false,
    ADD COLUMN max_exception_days integer NOT NULL DEFAULT 0 CHECK (max_exception_days >= 0);

-- An actor is "NAME" or "NAME (token TOKEN)".
CREATE INDEX audit_log_at ON audit_log (at, id);
CREATE INDEX audit_log_user ON audit_log (split_part(actor, ' (token ', 1), at, id);

UPDATE install SET schema_version = 18;
