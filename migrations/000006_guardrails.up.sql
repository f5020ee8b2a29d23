-- What the document leaves out has its default.
CREATE TABLE guardrails (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    document   jsonb NOT NULL,
    revision   bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
-- Existing teams' pipelines may write what the guard refuses, so their admins start it in warn mode first.
INSERT INTO guardrails (document)
SELECT jsonb_build_object('protect_isolation', jsonb_build_object('mode', CASE WHEN EXISTS (SELECT FROM teams) THEN 'off' ELSE 'deny' END));

-- A rule without a team is a system admin's, for all teams.
CREATE TABLE rules (
    id         text PRIMARY KEY CHECK (id = coalesce(team, '') || '/' || name),
    team       text REFERENCES teams ON DELETE CASCADE,
    name       text NOT NULL,
    resources  text[] NOT NULL,
    expression text NOT NULL,
    message    text NOT NULL,
    mode       text NOT NULL CHECK (mode IN ('off', 'warn', 'deny')),
    applied_by text NOT NULL DEFAULT '',
    revision   bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX rules_team ON rules (team);

UPDATE install SET schema_version = 6;
