CREATE TABLE install (
    singleton        boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    schema_version   integer NOT NULL,
    id               text NOT NULL DEFAULT gen_random_uuid(),
    inherited        text[] NOT NULL DEFAULT '{}',
    resumed_token    text NOT NULL DEFAULT '',
    admin_token_hash bytea,
    revision         bigint NOT NULL DEFAULT 1,
    created_at       timestamptz NOT NULL DEFAULT now(),
    updated_at       timestamptz NOT NULL DEFAULT now()
);
INSERT INTO install (schema_version) VALUES (1);

-- Every change locks this row, so revisions commit in order.
CREATE TABLE head (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    revision  bigint NOT NULL,
    token     text NOT NULL
);
INSERT INTO head (revision, token) VALUES (1, gen_random_uuid());

-- The keys that each revision changed, and the token by which a cluster's marker knows it.
CREATE TABLE revisions (
    revision bigint PRIMARY KEY,
    token    text NOT NULL,
    changed  text[] NOT NULL DEFAULT '{}'
);
INSERT INTO revisions (revision, token) SELECT revision, token FROM head;

CREATE TABLE teams (
    name               text PRIMARY KEY,
    display_name       text NOT NULL DEFAULT '',
    namespace_patterns text[] NOT NULL DEFAULT '{}',
    revision           bigint NOT NULL DEFAULT 1,
    created_at         timestamptz NOT NULL DEFAULT now(),
    updated_at         timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE team_namespaces (
    name   text PRIMARY KEY,
    team   text NOT NULL REFERENCES teams ON DELETE CASCADE,
    origin text NOT NULL CHECK (origin IN ('created', 'adopted', 'matched')),
    uid    text NOT NULL DEFAULT '',
    UNIQUE (team, name)
);

CREATE TABLE retired_namespaces (
    name        text PRIMARY KEY,
    uid         text NOT NULL,
    former_team text NOT NULL,
    origin      text NOT NULL CHECK (origin IN ('created', 'adopted', 'matched')),
    disposition text NOT NULL CHECK (disposition IN ('keep', 'release', 'delete')),
    revision    bigint NOT NULL DEFAULT 1,
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),
    CHECK (disposition <> 'delete' OR origin = 'created')
);

CREATE TABLE services (
    namespace  text NOT NULL,
    name       text NOT NULL,
    team       text NOT NULL,
    selector   jsonb NOT NULL DEFAULT 'null',
    ports      jsonb NOT NULL DEFAULT 'null',
    revision   bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (namespace, name),
    FOREIGN KEY (team, namespace) REFERENCES team_namespaces (team, name) ON DELETE CASCADE
);

CREATE TABLE audit_log (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    revision bigint NOT NULL,
    at       timestamptz NOT NULL,
    actor    text NOT NULL,
    action   text NOT NULL,
    kind     text NOT NULL,
    object   text NOT NULL,
    -- The teams that the record belongs to. No foreign key: the log outlives them.
    teams    text[] NOT NULL,
    before   jsonb,
    after    jsonb
);
CREATE INDEX audit_log_teams ON audit_log USING gin (teams);
