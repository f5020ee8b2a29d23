DROP TABLE access_uses, access_use_cursor;

UPDATE install SET schema_version = 16;
