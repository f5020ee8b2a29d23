DROP TABLE rules, guardrails;

UPDATE install SET schema_version = 5;
