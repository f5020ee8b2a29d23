-- An approval without a team holds for all teams.
CREATE TABLE image_approvals (
    id         text PRIMARY KEY CHECK (id = coalesce(team, '') || '/' || image),
    team       text REFERENCES teams ON DELETE CASCADE,
    image      text NOT NULL,
    note       text NOT NULL,
    created_by text NOT NULL,
    applied_by text NOT NULL,
    revision   bigint NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
);
CREATE INDEX image_approvals_team ON image_approvals (team);

-- A bundle without a team is the cluster's. Its sources are references, as namespace/name, and never values.
CREATE TABLE bundles (
    id               text PRIMARY KEY CHECK (id = coalesce(team, '') || '/' || name),
    team             text REFERENCES teams ON DELETE CASCADE,
    name             text NOT NULL,
    namespace        text NOT NULL CHECK ((namespace = '') = (team IS NULL)),
    entitlements     text[] NOT NULL,
    yum_repositories text[] NOT NULL,
    always_inject    boolean NOT NULL,
    granted_teams    text[] NOT NULL,
    applied_by       text NOT NULL,
    revision         bigint NOT NULL,
    created_at       timestamptz NOT NULL,
    updated_at       timestamptz NOT NULL
);
CREATE INDEX bundles_team ON bundles (team);

-- uploaded_for is the team whose share a module takes until a rule uses it, or '' for the system admins'.
CREATE TABLE modules (
    digest       text PRIMARY KEY,
    content      bytea NOT NULL,
    uploaded_for text NOT NULL,
    uploaded_at  timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE rules
    ADD COLUMN module text REFERENCES modules,
    ADD COLUMN settings text NOT NULL DEFAULT '',
    ADD COLUMN mutating boolean NOT NULL DEFAULT false;
CREATE INDEX rules_module ON rules (module);

UPDATE install SET schema_version = 7;
