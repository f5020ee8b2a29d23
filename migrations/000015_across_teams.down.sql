DROP INDEX audit_log_revision;
ALTER TABLE audit_log DROP COLUMN reverts, DROP COLUMN record_created_at;

DROP TABLE quarantines;

-- The earlier schema cannot hold these exceptions, and would take some of them for wider ones.
DELETE FROM network_exceptions
WHERE source_kind = 'teams' OR target_kind = 'teams' OR source_pods IS NOT NULL OR suspension <> 'null'
    OR jsonb_path_exists(ports, '$[*].name');
UPDATE network_exceptions SET pending = 'null' WHERE jsonb_path_exists(pending, '$.ports[*].name');

ALTER TABLE network_exceptions
    DROP COLUMN source_teams,
    DROP COLUMN source_pods,
    DROP COLUMN offered,
    DROP COLUMN labels,
    DROP COLUMN suspension,
    DROP CONSTRAINT network_exceptions_source_kind_check,
    DROP CONSTRAINT network_exceptions_target_kind_check,
    DROP CONSTRAINT network_exceptions_target_value_check,
    ADD CONSTRAINT network_exceptions_source_kind_check
        CHECK (source_kind IN ('any', 'team', 'service', 'namespace', 'cidr', 'nodes', 'api-server', 'cilium-ingress')),
    ADD CONSTRAINT network_exceptions_target_kind_check
        CHECK (target_kind IN ('cidr', 'domain', 'internet', 'api-server', 'namespace')),
    ADD CONSTRAINT network_exceptions_target_value_check
        CHECK ((target_value IS NOT NULL) = (coalesce(target_kind, '') IN ('cidr', 'domain', 'namespace')));

ALTER TABLE services DROP COLUMN strict;
ALTER TABLE retired_namespaces DROP COLUMN admit_platform;
ALTER TABLE teams DROP COLUMN labels, DROP COLUMN admit_platform, DROP COLUMN admit_own_team;

UPDATE install SET schema_version = 14;
