CREATE TABLE network_settings (
    singleton           boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    isolation_enabled   boolean NOT NULL,
    node_ports          text NOT NULL DEFAULT 'open' CHECK (node_ports IN ('open', 'closed')),
    platform_namespaces text[],
    revision            bigint NOT NULL DEFAULT 1,
    created_at          timestamptz NOT NULL DEFAULT now(),
    updated_at          timestamptz NOT NULL DEFAULT now()
);
-- Existing teams may be calling each other, so their admins add exceptions first.
INSERT INTO network_settings (isolation_enabled) SELECT NOT EXISTS (SELECT FROM teams);

ALTER TABLE teams
    ADD COLUMN isolation  text NOT NULL DEFAULT 'on' CHECK (isolation IN ('on', 'off')),
    ADD COLUMN node_ports text NOT NULL DEFAULT 'inherit' CHECK (node_ports IN ('inherit', 'open', 'closed'));

ALTER TABLE retired_namespaces
    ADD COLUMN isolation  text NOT NULL DEFAULT 'on' CHECK (isolation IN ('on', 'off')),
    ADD COLUMN node_ports text NOT NULL DEFAULT 'inherit' CHECK (node_ports IN ('inherit', 'open', 'closed'));

CREATE TABLE network_exceptions (
    id               text PRIMARY KEY,
    source_kind      text NOT NULL,
    source_team      text REFERENCES teams ON DELETE CASCADE,
    source_namespace text,
    source_service   text,
    source_cidr      text,
    target_team      text NOT NULL REFERENCES teams ON DELETE CASCADE,
    target_namespace text,
    target_service   text,
    ports            jsonb NOT NULL DEFAULT 'null',
    reason           text NOT NULL DEFAULT '',
    expires_at       timestamptz,
    created_by       text NOT NULL DEFAULT '',
    revision         bigint NOT NULL DEFAULT 1,
    created_at       timestamptz NOT NULL DEFAULT now(),
    updated_at       timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (source_namespace, source_service) REFERENCES services ON DELETE CASCADE,
    FOREIGN KEY (target_namespace, target_service) REFERENCES services MATCH FULL ON DELETE CASCADE,
    CHECK (source_kind IN ('any', 'team', 'service', 'namespace', 'cidr', 'nodes')),
    CHECK ((source_team IS NOT NULL) = (source_kind IN ('team', 'service'))),
    CHECK ((source_namespace IS NOT NULL) = (source_kind IN ('namespace', 'service'))),
    CHECK ((source_service IS NOT NULL) = (source_kind = 'service')),
    CHECK ((source_cidr IS NOT NULL) = (source_kind = 'cidr'))
);
CREATE INDEX network_exceptions_source_team ON network_exceptions (source_team);
CREATE INDEX network_exceptions_source_service ON network_exceptions (source_namespace, source_service);
CREATE INDEX network_exceptions_target_team ON network_exceptions (target_team);
CREATE INDEX network_exceptions_target_service ON network_exceptions (target_namespace, target_service);

-- What only the leader knows, for the other replicas to read.
CREATE TABLE sync_status (
    singleton        boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    leader           text NOT NULL DEFAULT '',
    heartbeat_at     timestamptz NOT NULL DEFAULT now(),
    applied_revision bigint NOT NULL DEFAULT 0,
    last_sweep_at    timestamptz,
    sweeps_requested bigint NOT NULL DEFAULT 0,
    sweeps_done      bigint NOT NULL DEFAULT 0,
    errors           jsonb NOT NULL DEFAULT '[]'
);
INSERT INTO sync_status DEFAULT VALUES;

UPDATE install SET schema_version = 2;
