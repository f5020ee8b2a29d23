-- When traffic last used an exception, a team's opening to the platform, or a node port. It is no part of the records,
-- and has no foreign key, so that it is still there when the deletion of an exception is reverted.
CREATE TABLE access_uses (
    key          text PRIMARY KEY,
    last_used_at timestamptz,
    -- The last time in which it was not in force. Without closed_until, that time lasts.
    closed_from  timestamptz,
    closed_until timestamptz
) WITH (fillfactor = 70);

-- The last batch of live_flows that access_uses has taken in.
CREATE TABLE access_use_cursor (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    batch    bigint NOT NULL DEFAULT 0
);
INSERT INTO access_use_cursor DEFAULT VALUES;

UPDATE install SET schema_version = 17;
