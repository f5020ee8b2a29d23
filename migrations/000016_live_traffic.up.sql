UPDATE install SET schema_version = 16;
