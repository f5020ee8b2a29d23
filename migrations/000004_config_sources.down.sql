ALTER TABLE teams DROP COLUMN applied_by;
ALTER TABLE services DROP COLUMN applied_by;
ALTER TABLE team_members DROP COLUMN applied_by;
ALTER TABLE network_exceptions DROP COLUMN applied_by;

UPDATE install SET schema_version = 3;
