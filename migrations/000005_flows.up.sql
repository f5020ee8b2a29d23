-- The digest is of the traffic and not of the bytes, so a file is known again however it was saved.
CREATE TABLE flow_imports (
    digest          bytea PRIMARY KEY,
    name            text NOT NULL,
    format          text NOT NULL,
    lines           bigint NOT NULL,
    skipped         jsonb NOT NULL,
    connections     integer NOT NULL,
    new_connections integer NOT NULL,
    imported_at     timestamptz NOT NULL,
    imported_by     text NOT NULL
);

-- One row for each distinct connection. The id is a digest of the connection.
CREATE TABLE flows (
    id         bytea PRIMARY KEY,
    connection jsonb NOT NULL,
    inferred   boolean NOT NULL,
    count      bigint NOT NULL,
    last_seen  timestamptz
);

UPDATE install SET schema_version = 5;
