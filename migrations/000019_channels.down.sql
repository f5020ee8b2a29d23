DROP TABLE channels;

UPDATE install SET schema_version = 18;
