-- No CHECK here: PostgreSQL would log the whole row that fails one, secrets included.
CREATE TABLE channels (
    name            text PRIMARY KEY,
    kind            text NOT NULL,
    url             text NOT NULL DEFAULT '',
    secret          text NOT NULL DEFAULT '',
    events          text[] NOT NULL DEFAULT '{}',
    team            text REFERENCES teams ON DELETE CASCADE,
    applied_by      text NOT NULL DEFAULT '',
    origin          text NOT NULL DEFAULT '',
    url_revision    bigint NOT NULL DEFAULT 0,
    secret_revision bigint NOT NULL DEFAULT 0,
    revision        bigint NOT NULL DEFAULT 1,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now()
);

UPDATE install SET schema_version = 19;
