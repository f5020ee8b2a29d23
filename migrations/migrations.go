// Package migrations embeds the schema's history. A released file is never edited.
//
// Each file runs as one transaction and sets install.schema_version, so that after
// an interrupted run the database itself says whether the file took effect.
package migrations

import "embed"

// Files holds the golang-migrate SQL files.
//
//go:embed *.sql
var Files embed.FS
