DROP TABLE flows, flow_imports;

UPDATE install SET schema_version = 4;
