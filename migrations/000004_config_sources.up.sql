-- The named source whose file last applied the record, or '' for one that was made by hand.
ALTER TABLE teams ADD COLUMN applied_by text NOT NULL DEFAULT '';
ALTER TABLE services ADD COLUMN applied_by text NOT NULL DEFAULT '';
ALTER TABLE team_members ADD COLUMN applied_by text NOT NULL DEFAULT '';
ALTER TABLE network_exceptions ADD COLUMN applied_by text NOT NULL DEFAULT '';

UPDATE install SET schema_version = 4;
