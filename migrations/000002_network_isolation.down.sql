DROP TABLE sync_status, network_exceptions, network_settings;
ALTER TABLE teams DROP COLUMN isolation, DROP COLUMN node_ports;
ALTER TABLE retired_namespaces DROP COLUMN isolation, DROP COLUMN node_ports;

-- Records were lost, so this is no longer the database that the cluster's marker names.
-- After a new upgrade the manager holds, where it would otherwise remove every policy.
UPDATE revisions SET token = gen_random_uuid();
UPDATE head SET token = (SELECT token FROM revisions WHERE revision = head.revision);
UPDATE install SET schema_version = 1, resumed_token = '';
