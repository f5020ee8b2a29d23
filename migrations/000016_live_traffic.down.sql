DROP TABLE live_flows, live_buckets, live_state, live_spans, live_nodes, live_losses;

UPDATE install SET schema_version = 15;
