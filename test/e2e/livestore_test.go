package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func flowSummary(b *harness.Replica) api.FlowSummary {
	b.T.Helper()
	return harness.As[api.FlowSummary](b.Get("/network/flows").Want(200))
}

func awaitLiveFlows(b *harness.Replica, connections int) {
	b.T.Helper()
	harness.Eventually(b.T, fmt.Sprint(connections, " live connections are stored"), func() bool {
		summary := flowSummary(b)
		return summary.Live == connections && summary.Watched != nil
	})
}

// dropsIn leaves out the gaps of the nodes that other tests add to the cluster.
func dropsIn(w *api.Watched) []api.WatchGap {
	return slices.DeleteFunc(slices.Clone(w.Gaps), func(g api.WatchGap) bool { return g.Cause != string(traffic.OverLimit) })
}

func TestAScanIsDroppedAndCountedAndPushesOutNothing(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	feed := in.Hubble()
	b := populate(in.Serve("--hubble-address", feed.Address))
	b.Patch("/network/settings", `{"isolation_enabled": false}`).Want(200)
	pat := user(b, "pat", "$pay", "viewer")
	b.Sweep()
	history := func() string {
		return b.Query("SELECT count(*) || ' entries, revision ' || max(revision) FROM audit_log")
	}
	before := history()

	const first, ports = 10_000, 5_000
	feed.Send(harness.Flow{From: "$third/nightly", To: "$pay/ledger", Port: 5432})
	awaitLiveFlows(b, 1)
	for port := range ports {
		feed.Send(harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: first + port})
	}
	feed.Send(harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: 9080}, harness.Flow{From: "$third/nightly", To: "$pay/ledger", Port: 5433})
	harness.Eventually(t, "the rest of the scan is counted as lost", func() bool {
		var lost int64
		for _, gap := range dropsIn(flowSummary(b).Watched) {
			lost += gap.Lost
		}
		return lost == ports-traffic.MaxPortsPerPair
	})
	awaitLiveFlows(b, 3+traffic.MaxPortsPerPair)
	require.EqualValues(t, ports-traffic.MaxPortsPerPair, b.Metric("bulkhead_live_flows_lost_total"))
	require.Equal(t, before, history())

	own := harness.As[api.Preview](pat.Get("/network/preview?team=$pay").Want(200))
	for _, port := range []int32{5432, 5433, 9080} {
		require.True(t, slices.ContainsFunc(own.Blocked, func(f api.PreviewFlow) bool { return f.Port == port }), "port %d", port)
	}
	require.Contains(t, own.Watched.Summary, "flows were dropped at the limits")
	require.Equal(t, b.N("flows to $pay were dropped at Bulkhead's limits"), dropsIn(own.Watched)[0].Message)
	require.NotContains(t, encoded(own.Watched), b.N("$shop"))
	require.Empty(t, dropsIn(preview(b, "?team=$third").Watched))
	impact := harness.As[api.Outcome](b.Patch("/network/settings?dry_run=true", `{"isolation_enabled": true}`).Want(200)).DryRun.Impact
	require.NotEmpty(t, dropsIn(impact.Watched))

	b.Delete("/network/flows").Want(204)
	require.Zero(t, flowSummary(b).Live)
	require.True(t, flowSummary(b).Watched.Since.After(own.Watched.Since), "the flows are gone, and their time still counts as watched")
	feed.Send(harness.Flow{From: "$third/nightly", To: "$pay/ledger", Port: 5432})
	awaitLiveFlows(b, 1)
}

func TestOldLiveTrafficExpiresByTheDayAndDowntimeIsAGap(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	feed := in.Hubble()
	b := populate(in.Serve("--hubble-address", feed.Address))
	daily, once := harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: 9080}, harness.Flow{From: "$third/once", To: "$pay/ledger", Port: 9080}
	feed.Send(daily, once, harness.Flow{From: "$deleted/job", To: "$pay/ledger", Port: 9080})
	awaitLiveFlows(b, 3)
	importFlows(b, hubble("$shop/checkout $pay/ledger 9080"))
	p := preview(b, "")
	require.Equal(t, 2, p.Connections, "a connection that a file has too counts once")
	require.Contains(t, p.Warnings[len(p.Warnings)-1], "namespaces that no longer exist (1)")
	b.Delete("/network/flows/imports/" + flowSummary(b).Imports[0].ID).Want(204)
	b.Stop()

	// All that was ten days ago. Two days ago, the feed ran again and saw one of the connections five times.
	in.Exec(in.DatabaseURL, `UPDATE live_buckets SET day = day - interval '10 days';
		UPDATE live_spans SET started_at = started_at - interval '10 days', ended_at = ended_at - interval '10 days';
		INSERT INTO live_spans VALUES ('hubble', '', now() - interval '9 days', now() - interval '2 days');
		INSERT INTO live_buckets SELECT date_trunc('day', now() - interval '2 days', 'UTC'), id, 5 FROM live_flows WHERE source_namespace LIKE '%shop';
		INSERT INTO live_losses SELECT at, 'over-limit', '', 'scanner', 'scanned', at, at, 2
		FROM generate_series(0, 9) n, LATERAL (SELECT date_trunc('day', now(), 'UTC') - interval '4 days' + n * interval '10 minutes' AS at) times;
		UPDATE live_flows SET count = count + 5 WHERE source_namespace LIKE '%shop'`)
	b = in.Serve("--flow-retention", "7d")
	awaitLiveFlows(b, 1)
	p = preview(b, "")
	require.EqualValues(t, 5, p.Blocked[0].Count)
	require.False(t, p.Watched.Live)
	require.EqualValues(t, 20, dropsIn(p.Watched)[0].Lost, "a day's losses are joined")
	require.Regexp(t, `through Hubble for \d+ % of the last 7 days, .*Bulkhead or the feed was down.* Nothing is watched now.$`, p.Watched.Summary)
	require.InDelta(t, 48, p.Watched.Gaps[0].To.Sub(p.Watched.Gaps[0].From).Hours(), 0.5)
}
