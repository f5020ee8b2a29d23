package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func storedTraffic(r *harness.Replica) api.FlowSummary {
	return harness.As[api.FlowSummary](r.Get("/network/flows").Want(200))
}

func TestHubbleIsFollowedThroughAnOutage(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	hubble := in.Hubble("n1", "n2")
	r := in.Serve("--hubble-address", hubble.Address)
	call := func(port int) { hubble.Send(harness.Flow{From: "$shop/web", To: "$pay/ledger", Port: port}) }
	awaitLive := func(count int) {
		harness.Eventually(t, "the flows are stored", func() bool {
			stored := storedTraffic(r)
			return stored.Live == count && stored.Watched != nil && r.Metric(`bulkhead_feed_up{feed="hubble"`) == 1
		})
	}
	call(80)
	awaitLive(1)

	hubble.SetDown(true)
	harness.Eventually(t, "the feed is down", func() bool { return strings.Contains(r.Output(), "the stand-in is down") })
	require.Zero(t, r.Metric(`bulkhead_feed_up{feed="hubble"`))
	call(81)
	hubble.SetDown(false)
	awaitLive(2)
	require.EqualValues(t, 2, r.Metric("bulkhead_live_flows_total"), "a flow that is sent again counts once")

	hubble.Lose("n2", 7)
	call(70000)
	call(82)
	awaitLive(3)
	harness.Eventually(t, "the losses are gaps", func() bool {
		gaps := storedTraffic(r).Watched.Gaps
		return slices.ContainsFunc(gaps, func(g api.WatchGap) bool { return g.Cause == "events-lost" && g.Node == "n2" && g.Lost == 7 }) &&
			slices.ContainsFunc(gaps, func(g api.WatchGap) bool { return g.Cause == "unreadable" && g.Node == "n1" && g.Lost == 1 })
	})
}

// Calico does not run in any test. This stand-in is written from the source of its whisker-backend.
func TestAStandInForWhiskerIsFollowed(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	whisker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, in.N(`data: {"start_time":%q,"end_time":%q,"action":"Allow","source_name":"web-*","source_namespace":"$shop",`+
			`"dest_name":"ledger-*","dest_namespace":"$pay","protocol":"tcp","dest_port":80}`+"\n\n"),
			time.Now().Add(-30*time.Second).Format(time.RFC3339), time.Now().Add(-15*time.Second).Format(time.RFC3339))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(whisker.Close)
	r := in.Start(harness.Options{Env: []string{"BULKHEAD_WHISKER_URL=" + strings.Replace(whisker.URL, "//", "//reader:hunter2@", 1)}})
	harness.Eventually(t, "the flow is stored", func() bool {
		stored := storedTraffic(r)
		return stored.Live == 1 && stored.Watched != nil && slices.Equal(stored.Watched.Feeds, []string{"whisker"})
	})
	require.NotContains(t, r.Output(), "hunter2")
}

func TestAFeedsFlagsAreCheckedAtTheStart(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	for flags, want := range map[string]string{
		"--hubble-address tcp://127.0.0.1:1":                                                       "with no scheme",
		"--hubble-server-name relay":                                                               "need --hubble-address",
		"--hubble-address 127.0.0.1:1 --hubble-key-file tls.key":                                   "or neither",
		"--hubble-address 127.0.0.1:1 --hubble-ca-file " + filepath.Join(harness.Root(), "go.mod"): "holds no PEM certificate",
		"--whisker-url http://reader:hunter2/x@127.0.0.1:1":                                        "percent-encode",
		"--whisker-url http://127.0.0.1:1 --whisker-ca-file ca.crt":                                "starts with https",
	} {
		output, code := in.Run(append([]string{"serve", "--listen", "127.0.0.1:0"}, strings.Fields(flags)...)...)
		require.NotZero(t, code, flags)
		require.Contains(t, output, want)
		require.NotContains(t, output, "hunter2")
	}
}
