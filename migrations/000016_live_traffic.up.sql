-- One row for each distinct connection that a feed has reported. The id is a digest of the connection, as in flows.
CREATE TABLE live_flows (
    id               bytea PRIMARY KEY,
    connection       jsonb NOT NULL,
    source_namespace text NOT NULL,
    target_namespace text NOT NULL,
    denied           boolean NOT NULL,
    -- What it counts against, when the room is divided.
    share            bigint NOT NULL,
    caller           bigint NOT NULL,
    pair             bigint NOT NULL,
    port             integer NOT NULL,
    -- The sum of its buckets.
    count            bigint NOT NULL,
    first_seen       timestamptz NOT NULL,
    last_seen        timestamptz NOT NULL,
    -- The write that last changed it.
    batch            bigint NOT NULL
);
CREATE INDEX live_flows_by_source ON live_flows (source_namespace);
CREATE INDEX live_flows_by_target ON live_flows (target_namespace);
CREATE INDEX live_flows_by_batch ON live_flows (batch);
CREATE INDEX live_flows_by_time ON live_flows (last_seen);
CREATE INDEX live_flows_refused ON live_flows (last_seen) WHERE denied;
CREATE INDEX live_flows_by_charge ON live_flows (share, caller, pair, port);

-- How often a connection was seen on one day (UTC). Retention deletes whole days.
CREATE TABLE live_buckets (
    day   timestamptz NOT NULL,
    flow  bytea NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (day, flow)
) WITH (fillfactor = 70);

CREATE TABLE live_state (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    batch      bigint NOT NULL DEFAULT 0,
    -- Flows from before this have been deleted.
    kept_since timestamptz
);
INSERT INTO live_state DEFAULT VALUES;

-- When a feed watched a node. An empty node is every node.
CREATE TABLE live_spans (
    feed       text NOT NULL,
    node       text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX live_spans_by_node ON live_spans (node, started_at);

-- When a node was in the cluster. Those that were there before the first report have no joined_at.
CREATE TABLE live_nodes (
    name      text PRIMARY KEY,
    joined_at timestamptz,
    left_at   timestamptz
);

-- Flows that were lost, joined within a bucket of time.
CREATE TABLE live_losses (
    bucket           timestamptz NOT NULL,
    cause            text NOT NULL,
    node             text NOT NULL,
    source_namespace text NOT NULL,
    target_namespace text NOT NULL,
    started_at       timestamptz NOT NULL,
    ended_at         timestamptz NOT NULL,
    lost             bigint NOT NULL,
    PRIMARY KEY (bucket, cause, node, source_namespace, target_namespace)
);

UPDATE install SET schema_version = 16;
