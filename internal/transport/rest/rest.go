// Package rest serves the REST API, sign-in, the settings page and the health
// endpoints. It authenticates, checks the form of requests and translates; every
// rule and permission is decided in app.
package rest

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app"
	"github.com/bulkhead-dev/bulkhead/internal/app/agents"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// maxScrapes bounds the memory of /metrics, which anyone may read.
const maxScrapes = 16

// Config is what the handler needs.
type Config struct {
	Commands app.Commands
	Queries  query.Queries
	Auth     *auth.Authenticator
	// OIDC is nil without single sign-on.
	OIDC *auth.OIDC
	// PublicURL is where browsers find Bulkhead, or nil.
	PublicURL *url.URL
	// TrustedProxies may say, in X-Forwarded-For, whom they forward.
	TrustedProxies []netip.Prefix
	// RateLimit is each member's requests a second, or 0 for no limit.
	RateLimit int
	// Agents is nil unless node agents may report.
	Agents *agents.Intake
	// Ready returns why the replica should get no requests, or "".
	Ready   func() string
	Metrics *prometheus.Registry
	Log     *slog.Logger
}

// server implements StrictServerInterface.
type server struct {
	Config
	spec      *openapi3.T
	crossSite *http.CrossOriginProtection
	limits    *callerLimits
}

// New returns the handler for everything that Bulkhead serves.
func New(config Config) (http.Handler, error) {
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		return nil, fmt.Errorf("load the API description: %w", err)
	}
	s := &server{Config: config, spec: spec, crossSite: http.NewCrossOriginProtection(), limits: newCallerLimits(config.RateLimit)}
	if u := config.PublicURL; u != nil {
		if err := s.crossSite.AddTrustedOrigin(u.Scheme + "://" + u.Host); err != nil {
			return nil, err
		}
	}
	page, err := newPage()
	if err != nil {
		return nil, err
	}

	r := chi.NewRouter()
	r.Use(s.observe(), securityHeaders)
	r.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	r.HandleFunc("/readyz", s.ready)
	r.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(config.Metrics, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	r.With(buffered).Post("/mcp", s.mcp())
	r.Post(nodereport.Path, s.nodeReports())
	r.Get("/auth/login", s.login)
	r.Get(CallbackPath, s.callback)
	r.Get(api.BasePath+"/openapi.yaml", document("application/yaml", func() ([]byte, error) { return api.Spec, nil }))
	r.Get(api.BasePath+"/openapi.json", document("application/json", sync.OnceValues(spec.MarshalJSON)))
	malformed := func(w http.ResponseWriter, r *http.Request, err error) { s.fail(w, r, decodeProblem(err)) }
	strict := NewStrictHandlerWithOptions(s, nil, StrictHTTPServerOptions{RequestErrorHandlerFunc: malformed, ResponseErrorHandlerFunc: s.fail})
	HandlerWithOptions(strict, ChiServerOptions{BaseURL: api.BasePath, BaseRouter: r.With(buffered, s.gate), ErrorHandlerFunc: malformed})
	r.NotFound(func(w http.ResponseWriter, r *http.Request) {
		if !page.serve(w, r) {
			s.fail(w, r, problem.New(problem.CodeUnknownRoute, "there is no such route: {base_path}/openapi.yaml lists them", api.BasePath))
		}
	})
	r.MethodNotAllowed(s.methodNotAllowed(r))
	return r, nil
}

func (s *server) ready(w http.ResponseWriter, _ *http.Request) {
	if reason := s.Ready(); reason != "" {
		http.Error(w, reason, http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

func document(contentType string, content func() ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		body, _ := content() // it was parsed at start-up
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(body)
	}
}

func securityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "+
			"font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
