ALTER TABLE teams
    ADD COLUMN labels         jsonb NOT NULL DEFAULT 'null',
    ADD COLUMN admit_platform boolean NOT NULL DEFAULT true,
    ADD COLUMN admit_own_team boolean NOT NULL DEFAULT true;
ALTER TABLE retired_namespaces ADD COLUMN admit_platform boolean NOT NULL DEFAULT true;
ALTER TABLE services ADD COLUMN strict boolean NOT NULL DEFAULT false;

-- A target of the kind teams has its selector as its value.
ALTER TABLE network_exceptions
    ADD COLUMN source_teams text,
    ADD COLUMN source_pods  text,
    ADD COLUMN offered      boolean NOT NULL DEFAULT false,
    ADD COLUMN labels       jsonb NOT NULL DEFAULT 'null',
    ADD COLUMN suspension   jsonb NOT NULL DEFAULT 'null',
    DROP CONSTRAINT network_exceptions_source_kind_check,
    DROP CONSTRAINT network_exceptions_target_kind_check,
    DROP CONSTRAINT network_exceptions_target_value_check,
    ADD CONSTRAINT network_exceptions_source_kind_check
        CHECK (source_kind IN ('any', 'team', 'teams', 'service', 'namespace', 'cidr', 'nodes', 'api-server', 'cilium-ingress')),
    ADD CONSTRAINT network_exceptions_source_teams_check CHECK ((source_teams IS NOT NULL) = (source_kind = 'teams')),
    ADD CONSTRAINT network_exceptions_source_pods_check CHECK (source_pods IS NULL OR source_kind = 'namespace'),
    ADD CONSTRAINT network_exceptions_target_kind_check
        CHECK (target_kind IN ('teams', 'cidr', 'domain', 'internet', 'api-server', 'namespace')),
    ADD CONSTRAINT network_exceptions_target_value_check
        CHECK ((target_value IS NOT NULL) = (coalesce(target_kind, '') IN ('teams', 'cidr', 'domain', 'namespace')));

-- No key refers to the service: a quarantine outlasts it.
CREATE TABLE quarantines (
    id         text PRIMARY KEY,
    team       text NOT NULL REFERENCES teams ON DELETE CASCADE,
    namespace  text NOT NULL DEFAULT '',
    service    text NOT NULL DEFAULT '',
    selector   jsonb NOT NULL DEFAULT 'null',
    reason     text NOT NULL,
    started_by text NOT NULL,
    revision   bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (team, namespace, service),
    CHECK ((namespace = '') = (service = ''))
);

-- For undo: the revision that an entry reverted, and when the record that it deleted was made.
ALTER TABLE audit_log
    ADD COLUMN reverts           bigint NOT NULL DEFAULT 0,
    ADD COLUMN record_created_at timestamptz;
CREATE INDEX audit_log_revision ON audit_log (revision);

UPDATE install SET schema_version = 15;
