DROP TABLE sessions, api_tokens, users, team_members;
ALTER TABLE network_settings DROP COLUMN team_admins_approve;

-- Without its state, a request would count as approved.
DELETE FROM network_exceptions WHERE state <> 'approved';
ALTER TABLE network_exceptions
    DROP COLUMN state, DROP COLUMN pending, DROP COLUMN requested_by, DROP COLUMN decided_by, DROP COLUMN decision_note;

-- Records were lost, so this is no longer the database that the cluster's marker names.
-- After a new upgrade the manager holds, where it would otherwise remove every role binding.
UPDATE revisions SET token = gen_random_uuid();
UPDATE head SET token = (SELECT token FROM revisions WHERE revision = head.revision);
UPDATE install SET schema_version = 2, resumed_token = '';
