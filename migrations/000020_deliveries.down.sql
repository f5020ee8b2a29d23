DROP TABLE refusal_progress, announced, river_notification, river_queue, river_leader, river_job;
DROP FUNCTION river_job_state_in_bitmask;
DROP TYPE river_job_state;

-- An earlier release would take these for changes, and refuse to revert the revisions whose numbers they repeat.
DELETE FROM audit_log WHERE kind = 'exception' AND action = 'expire';

UPDATE install SET schema_version = 19;
