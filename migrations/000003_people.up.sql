CREATE TABLE team_members (
    id         text PRIMARY KEY,
    team       text NOT NULL REFERENCES teams ON DELETE CASCADE,
    kind       text NOT NULL CHECK (kind IN ('user', 'group')),
    name       text NOT NULL,
    role       text NOT NULL CHECK (role IN ('viewer', 'editor', 'admin')),
    revision   bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (team, kind, name)
);

ALTER TABLE network_settings ADD COLUMN team_admins_approve boolean NOT NULL DEFAULT false;

ALTER TABLE network_exceptions
    ADD COLUMN state         text NOT NULL DEFAULT 'approved' CHECK (state IN ('approved', 'requested', 'declined')),
    ADD COLUMN pending       jsonb NOT NULL DEFAULT 'null',
    ADD COLUMN requested_by  text[] NOT NULL DEFAULT '{}',
    ADD COLUMN decided_by    text NOT NULL DEFAULT '',
    ADD COLUMN decision_note text NOT NULL DEFAULT '';

-- What the identity provider said of each user at their last sign-in.
CREATE TABLE users (
    name         text PRIMARY KEY,
    groups       text[] NOT NULL,
    signed_in_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE api_tokens (
    id           text PRIMARY KEY,
    hash         bytea NOT NULL UNIQUE,
    name         text NOT NULL,
    owner        text NOT NULL,
    read_only    boolean NOT NULL,
    created_by   text NOT NULL,
    created_at   timestamptz NOT NULL,
    expires_at   timestamptz NOT NULL,
    last_used_at timestamptz,
    UNIQUE (owner, name)
);

-- A session that was started with a token ends with that token.
CREATE TABLE sessions (
    hash             bytea PRIMARY KEY,
    user_name        text NOT NULL,
    token_id         text REFERENCES api_tokens ON DELETE CASCADE,
    admin_token_hash bytea,
    expires_at       timestamptz NOT NULL
);
CREATE INDEX sessions_token ON sessions (token_id);
CREATE INDEX sessions_expiry ON sessions (expires_at);

UPDATE install SET schema_version = 3;
