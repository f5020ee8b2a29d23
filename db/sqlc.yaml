version: "2"
sql:
  - engine: postgresql
    schema: ../migrations
    queries: queries
    gen:
      go:
        package: db
        out: .
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        output_files_suffix: .gen
        output_db_file_name: db.gen.go
        output_models_file_name: models.gen.go
        overrides:
          - db_type: timestamptz
            go_type: time.Time
          - db_type: timestamptz
            nullable: true
            go_type: {import: time, type: Time, pointer: true}
