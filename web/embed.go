// Package web holds the built settings page. The assets are committed, so that
// `go install` gives the whole product.
package web

import "embed"

// Dist holds the page under dist/.
//
//go:embed all:dist
var Dist embed.FS
