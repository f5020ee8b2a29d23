package feeds

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// Calico does not run in any test. The server here is a stand-in, written from the source of its whisker-backend.

func testConfig(log slog.Handler, record func(traffic.Batch)) Config {
	return Config{Record: record, Cluster: func() string { return "" }, Up: NewUpGauge(), Log: slog.New(log)}
}

func testFollower() *follower {
	return newFollower(testConfig(slog.DiscardHandler, func(traffic.Batch) {}), traffic.HubbleFeed, "")
}

// followWhisker follows a server, with credentials in the URL, until stop returns the log.
func followWhisker(t *testing.T, handler http.HandlerFunc, record func(traffic.Batch)) (stop func() string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL + "?token=secret-3")
	address.User = url.UserPassword("secret-1", "secret-2")
	w := Whisker{URL: address, TLS: func() (*tls.Config, error) { return server.Client().Transport.(*http.Transport).TLSClientConfig, nil }}
	var log bytes.Buffer
	var following sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	following.Go(func() { w.Follow(ctx, testConfig(slog.NewTextHandler(&log, nil), record)) })
	return func() string {
		cancel()
		following.Wait()
		return log.String()
	}
}

func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}

func TestAStandInForWhiskerIsFollowedAndResumed(t *testing.T) {
	t.Parallel()
	start := time.Now().Truncate(time.Second).Add(-15 * time.Second)
	asked, batches, end := make(chan time.Time, 100), make(chan traffic.Batch, 1000), make(chan struct{})
	stop := followWhisker(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path != "/whisker-backend/flows" || r.FormValue("watch") != "true" || password != "secret-2" {
			_, _ = fmt.Fprint(w, "<!doctype html>") // Whisker's page answers every other path.
			return
		}
		since, _ := strconv.ParseInt(r.FormValue("startTimeGte"), 10, 64)
		asked <- time.Unix(since, 0)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: {broken\n\ndata: %s\n\n", strings.Repeat("x", 2<<20))
		_, _ = fmt.Fprintf(w, `data: {"start_time":%q,"end_time":%q,"action":"Deny","source_name":"web-6655946b9f-*","source_namespace":"shop",`+
			`"source_labels":"app=web | projectcalico.org/orchestrator=k8s","dest_name":"db-*","dest_namespace":"data","dest_labels":"app=db",`+
			`"protocol":"tcp","dest_port":5432,"reporter":"Dst","policies":{"enforced":[],"pending":null},"packets_in":1}`+"\n\n",
			start.Format(time.RFC3339), start.Add(whiskerInterval).Format(time.RFC3339))
		_ = http.NewResponseController(w).Flush()
		select {
		case <-end:
		case <-r.Context().Done():
		}
	}, func(b traffic.Batch) { batches <- b })
	defer stop()

	var flows []traffic.Flow
	var watched []traffic.Span
	var unreadable int64
	for len(watched) == 0 || len(flows) == 0 || watched[len(watched)-1].To.Before(start.Add(whiskerInterval)) {
		batch := next(t, batches)
		flows, watched = append(flows, batch.Flows...), append(watched, batch.Watched...)
		for _, gap := range batch.Gaps {
			unreadable += gap.Lost
		}
	}
	if f := flows[0]; len(flows) != 1 || f.Source.Name != "web" || f.Target.Namespace != "data" || f.Port.Port != 5432 || !f.Denied || unreadable != 2 {
		t.Errorf("%+v, and %d unreadable", flows, unreadable)
	}
	next(t, asked)
	end <- struct{}{}
	if again := next(t, asked); !again.Equal(start.Add(whiskerInterval)) {
		t.Errorf("it resumes at %s, after the interval that began at %s", again, start)
	}
	if log := stop(); strings.Contains(log, "secret") || !strings.Contains(log, "following live traffic") || !strings.Contains(log, "ended the stream") {
		t.Error(log)
	}
}

func TestAFailingWhiskerIsLoggedOnceAndWithoutCredentials(t *testing.T) {
	t.Parallel()
	for want, answer := range map[string]http.HandlerFunc{
		"is not followed":  func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"401 Unauthorized": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"EOF":              func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		paths := make(chan string, 100)
		var recorded atomic.Bool
		stop := followWhisker(t, func(w http.ResponseWriter, r *http.Request) {
			paths <- r.URL.Path
			answer(w, r)
		}, func(traffic.Batch) { recorded.Store(true) })
		for range 3 {
			if path := next(t, paths); path != "/flows" {
				t.Errorf("%s: it asked for %s", want, path)
			}
		}
		if log := stop(); strings.Count(log, want) != 1 || strings.Contains(log, "secret") || recorded.Load() {
			t.Errorf("%s: recorded %t, and logged:\n%s", want, recorded.Load(), log)
		}
	}
}

func TestWhichTimesWhiskerHasWatched(t *testing.T) {
	var i intervals
	check := func(at int, want string) {
		t.Helper()
		got := ""
		for _, span := range i.report(second(at)) {
			got += spanText(span)
		}
		if got != want {
			t.Errorf("at %d: got %q, want %q", at, got, want)
		}
	}
	i.open(second(-600), second(0))
	check(2, "")
	i.open(second(-600), second(-100))
	check(0, "")
	i.open(second(-600), second(0))
	// Calico holds less than was asked for, and more flows of the last interval may follow.
	i.flow(traffic.Span{From: second(-300), To: second(-285)}, second(3))
	i.flow(traffic.Span{From: second(-30), To: second(-15)}, second(3))
	check(3, "-300..-30")
	check(5, "-30..-15")
	check(60, "-15..18")
	check(100, "")
	if !i.resume.Equal(second(-15)) {
		t.Errorf("it would resume at %s", i.resume)
	}
}
