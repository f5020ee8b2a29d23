package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// acceptingReceiver returns the URL of a server that takes whatever it is sent.
func acceptingReceiver(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}
