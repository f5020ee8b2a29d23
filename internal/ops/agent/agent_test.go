package agent

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func reportOf(connections int, at time.Time) nodereport.Report {
	c := nodereport.Connection{
		Ends: nodereport.Ends{Protocol: "TCP", Source: netip.MustParseAddr("2001:db8::1"), Target: netip.MustParseAddrPort("[2001:db8::2]:80")},
		Span: nodereport.Span{From: at, To: at}, Count: 1,
	}
	return nodereport.Report{Connections: slices.Repeat([]nodereport.Connection{c}, connections), Watched: []nodereport.Span{{From: at.Add(-reportInterval), To: at}}}
}

func TestWhileTheServerIsDownTheOldestAreDroppedAndCounted(t *testing.T) {
	ahead := 3 * time.Hour
	reports := make(chan nodereport.Report, 100)
	status := make(chan int, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var report nodereport.Report
		switch {
		case json.NewDecoder(http.MaxBytesReader(w, r.Body, nodereport.MaxBytes)).Decode(&report) != nil || report.Validate() != nil:
			w.WriteHeader(http.StatusBadRequest)
		case len(status) > 0:
			w.WriteHeader(<-status)
		default:
			reports <- report
			_ = json.NewEncoder(w).Encode(nodereport.Receipt{Now: time.Now().Add(ahead)})
		}
	}))
	defer server.Close()
	address, err := url.Parse(server.URL)
	equal(t, nil, err)
	out, now := newOutbox(), time.Now()
	s := newSender(Config{Node: "a", Server: address}, out)
	equal(t, nil, s.drain(t.Context()))

	out.add(reportOf(1, now.Add(-2*nodereport.MaxAge)), now.Add(-2*nodereport.MaxAge))
	out.add(reportOf(10, now.Add(-time.Minute)), now)
	status <- http.StatusServiceUnavailable
	if s.drain(t.Context()) == nil {
		t.Fatal("the server refused, and there is no error")
	}
	out.add(reportOf(maxQueued, now), now)
	equal(t, nil, s.drain(t.Context()))

	close(reports)
	var all nodereport.Report
	for r := range reports {
		equal(t, nil, all.Watched) // A span comes after its connections.
		all.Connections, all.Dropped, all.Watched = append(all.Connections, r.Connections...), append(all.Dropped, r.Dropped...), r.Watched
	}
	equal(t, maxQueued, len(all.Connections))
	equal(t, 1, len(all.Dropped))
	equal(t, 11, all.Dropped[0].Count)
	equal(t, 1, len(all.Watched))
	equal(t, ahead, all.Watched[0].To.Sub(now).Round(time.Hour))
}

func TestASlowAnswerDoesNotMoveTheClock(t *testing.T) {
	local := time.Unix(1000, 0)
	at := func(second int64) time.Time { return local.Add(time.Duration(second) * time.Second) }
	var c serverClock
	c.learn(at(0), at(0), at(500))
	c.learn(at(5), at(12), at(506))
	equal(t, at(520), c.at(at(20)))
	c.learn(at(20), at(20), at(400))
	equal(t, at(410), c.at(at(30))) // The server's clock was set.
}
