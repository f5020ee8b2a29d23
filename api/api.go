// Package api is the Go client of Bulkhead's REST API, generated from openapi.yaml.
package api

import (
	"context"
	_ "embed" // for Spec
	"net/http"
	"strings"
)

// BasePath is where a server mounts the API.
const BasePath = "/api/v1"

// Spec is the OpenAPI document.
//
//go:embed openapi.yaml
var Spec []byte

// Connect returns a client for the Bulkhead at url, such as http://127.0.0.1:8080.
func Connect(url, token string, options ...ClientOption) (*ClientWithResponses, error) {
	authorize := WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+token)
		return nil
	})
	return NewClientWithResponses(strings.TrimRight(url, "/")+BasePath, append([]ClientOption{authorize}, options...)...)
}
