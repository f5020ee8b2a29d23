// Command provider is the OpenID Connect provider of the browser tests in web/tests.
// It signs in whoever the test has named, without a password, so it listens on loopback only.
//
// It prints one line of JSON with its settings and runs until its standard input ends.
// A POST of {"email", "groups"} to next_user_url chooses the user of the next sign-in.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/oauth2-proxy/mockoidc"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "provider:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	provider, err := mockoidc.Run()
	if err != nil {
		return fmt.Errorf("start the provider: %w", err)
	}
	defer func() { err = errors.Join(err, provider.Shutdown()) }()

	control := httptest.NewServer(queueUser(provider))
	defer control.Close()

	if err := json.NewEncoder(os.Stdout).Encode(map[string]string{
		"issuer":        provider.Issuer(),
		"client_id":     provider.ClientID,
		"client_secret": provider.ClientSecret,
		"next_user_url": control.URL,
	}); err != nil {
		return fmt.Errorf("print the settings: %w", err)
	}
	// The pipe closes however the tests end, so this process never outlives them.
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func queueUser(provider *mockoidc.MockOIDC) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var user struct {
			Email  string   `json:"email"`
			Groups []string `json:"groups"`
		}
		if err := json.NewDecoder(r.Body).Decode(&user); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		provider.QueueUser(&mockoidc.MockUser{
			Subject: "id-" + user.Email, Email: user.Email, EmailVerified: true, Groups: user.Groups,
		})
		w.WriteHeader(http.StatusNoContent)
	}
}
