package rest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// exchange is the state of one request, shared by the middleware and the handler.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	// operation is the OpenAPI operation's id.
	operation string
	who       auth.Principal
	// success replaces the status 200. The generated code has a response type for each
	// status of each operation, where a write's 200, 201 and 202 have the same body.
	success int
	status  int
	// done, if set, is called when the reply has been sent.
	done func()
}

// A client must take each replyChunk of a reply within replyTimeout.
const (
	replyChunk   = 32 << 10
	replyTimeout = 30 * time.Second
)

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func who(ctx context.Context) auth.Principal { return exchangeOf(ctx).who }

func (x *exchange) WriteHeader(status int) {
	if status == http.StatusOK {
		status = cmp.Or(x.success, status)
	}
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (written int, err error) {
	for chunk := range slices.Chunk(p, replyChunk) {
		_ = http.NewResponseController(x.ResponseWriter).SetWriteDeadline(time.Now().Add(replyTimeout))
		n, err := x.ResponseWriter.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Unwrap is for http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// observe logs and measures requests, and answers for a handler that panics.
func (s *server) observe() func(http.Handler) http.Handler {
	s.measureOpenNamespaces()
	durations := promauto.With(s.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Namespace: "bulkhead", Name: "http_request_duration_seconds", Help: "REST requests, by operation and status.",
		Buckets: []float64{.005, .025, .1, .5, 2.5, 10},
	}, []string{"operation", "code"})
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			start := time.Now()
			x := &exchange{ResponseWriter: w}
			x.request = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
			defer func() {
				if cause := recover(); cause != nil {
					s.fail(x, x.request, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
				}
				if x.done != nil {
					x.done()
				}
				if x.operation == "" {
					return
				}
				took := time.Since(start)
				durations.WithLabelValues(x.operation, strconv.Itoa(x.status)).Observe(took.Seconds())
				log := s.Log.Info
				if r.Method == http.MethodGet || x.operation == nodeReportOperation && x.status == http.StatusOK {
					log = s.Log.Debug
				}
				log("request", "method", r.Method, "path", r.URL.Path, "status", x.status, "actor", x.who.Actor(), "took", took.Round(time.Microsecond))
			}()
			next.ServeHTTP(x, x.request)
		})
	}
}

func (s *server) measureOpenNamespaces() {
	promauto.With(s.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: "bulkhead", Name: "open_namespaces",
		Help: "Namespaces that are in no team, not platform and not acknowledged. NaN until the cluster has been read.",
	}, func() float64 {
		count, known := s.Queries.CountOpenNamespaces()
		if !known {
			return math.NaN()
		}
		return float64(count)
	})
}

func (s *server) methodNotAllowed(routes chi.Routes) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
			if routes.Match(chi.NewRouteContext(), method, r.URL.Path) {
				w.Header().Add("Allow", method)
			}
		}
		s.fail(w, r, problem.New(problem.CodeMethodNotAllowed, "this route takes [{methods}]", strings.Join(w.Header().Values("Allow"), " ")))
	}
}
