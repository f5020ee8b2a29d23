DELETE FROM rules WHERE module IS NOT NULL;
ALTER TABLE rules DROP COLUMN module, DROP COLUMN settings, DROP COLUMN mutating;
DROP TABLE image_approvals, bundles, modules;
UPDATE guardrails SET document = document - 'image_notary';

UPDATE install SET schema_version = 6;
