package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func listConnections(c harness.Client, query string) api.ConnectionList {
	return harness.As[api.ConnectionList](c.Get("/network/connections?" + query).Want(200))
}

// connectionRows reads every page, and returns rows of "VERDICT SOURCE TARGET PORT".
func connectionRows(b *harness.Replica, c harness.Client, query string) (rows []string) {
	for cursor := ""; ; {
		page := listConnections(c, query+cursor)
		for _, item := range page.Items {
			row := fmt.Sprintf("%s %s/%s %s/%s %d", item.Verdict, item.Source.Namespace, item.Source.Name, item.Target.Namespace, item.Target.Name, item.Port)
			rows = append(rows, strings.ReplaceAll(row, b.Prefix, "$"))
		}
		if page.NextCursor.IsNull() {
			return rows
		}
		cursor = "&cursor=" + page.NextCursor.MustGet()
	}
}

func TestARefusedCallIsListedRequestedAndThenSeenToPass(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	relay := in.Hubble("n1", "n2")
	b := populate(in.Serve("--hubble-address", relay.Address))
	editor := user(b, "editor", "$shop", "editor")
	follow := b.Spawn([]string{"BULKHEAD_URL=" + b.URL, "BULKHEAD_TOKEN=" + editor.Token}, "connections", "--follow")
	printed := func(text string) {
		t.Helper()
		harness.Eventually(t, "--follow prints "+text, func() bool { return strings.Contains(follow.Output(), b.N(text)) })
	}
	listed := func(want ...string) {
		t.Helper()
		harness.Eventually(t, fmt.Sprint("the list is ", want), func() bool { return slices.Equal(want, connectionRows(b, editor, "since=15m")) })
	}
	const refusal, pass = "refused $shop/checkout $pay/ledger 9080", "allowed $shop/checkout $pay/ledger 9080"

	harness.Eventually(t, "Bulkhead follows the feed", func() bool { return relay.Streams() == 1 })
	forwarded := harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: 9080, Service: "ledger", Node: "n1", Time: time.Now()}
	relay.Send(harness.Flow{From: forwarded.From, To: forwarded.To, Port: 9080, Refused: true, Node: "n2", Time: forwarded.Time.Add(-time.Millisecond)}, forwarded)
	listed(refusal)
	printed("refused: $shop/checkout -> $pay/ledger:9080")
	printed("bulkhead exceptions create $shop/checkout $pay/ledger:80")
	require.Empty(t, connectionRows(b, user(b, "other", "$third", "admin"), ""))
	editor.Get("/network/connections?team=$pay").Refused(403)

	item := listConnections(editor, "verdict=refused").Items[0]
	require.Equal(t, api.ConnectionNextStepRequest, item.NextStep, item)
	request := harness.As[api.Exception](editor.Post("/network/exceptions", encoded(item.Suggestion)).Want(201))
	item = listConnections(editor, "verdict=refused").Items[0]
	require.Equal(t, []any{api.ConnectionNextStepWait, request.ID}, []any{item.NextStep, item.Exception})

	b.With("If-Match", b.Get("/network/exceptions/"+request.ID).Header.Get("ETag")).Post("/network/exceptions/"+request.ID+"/approve", "{}").Want(200)
	require.NotContains(t, follow.Output(), "allowed: ")
	listed(refusal)
	harness.Eventually(t, "a call is too late to be the refused one", func() bool { return time.Since(forwarded.Time) > time.Second })
	forwarded.Time = time.Now()
	relay.Send(forwarded)
	listed(pass, refusal)
	printed("allowed: $shop/checkout -> $pay/ledger:9080")
	list := listConnections(editor, "")
	require.Equal(t, "it is allowed by now, through exception "+request.ID, list.Items[1].Advice)
	require.False(t, list.Items[0].FirstSeenAt.IsSpecified(), "its first report was of the refused call")
	harness.Eventually(t, "the feed is known to watch", func() bool { return len(listConnections(editor, "").Warnings) == 0 })

	// A report that comes late sorts below what has been listed, and is followed all the same.
	relay.Send(harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: 9090, Refused: true, Node: "n2", Time: time.Now().Add(-time.Hour)})
	printed("refused: $shop/checkout -> $pay/ledger:9090")
	require.Equal(t, []string{"refused $shop/checkout $pay/ledger 9090"}, connectionRows(b, editor, "after="+list.NextAfter))
	listed(pass, refusal)
	follow.Stop()
}

func TestConnectionsOfFilesArePagedAndTheirShadowAgreesWithThePreview(t *testing.T) {
	b := unisolated(t)
	require.Contains(t, listConnections(b.Client, "").Warnings[0], "no feed")
	importFlows(b, hubble("$shop/checkout $pay/ledger 9080 FORWARDED 5", "$third/job $pay/ledger 9090 FORWARDED 4", "$pay/ledger $pay/cache 6379 FORWARDED 3",
		"$third/job $shop/checkout 8080 FORWARDED 2", "$third/job $shop/checkout 8080 DROPPED 2"))
	importFlows(b, csvHeader+"$shop,checkout,$pay,ledger,9090,TCP\n$pay,ledger,$shop,checkout,80,TCP\n")
	all := connectionRows(b, b.Client, "limit=1")
	require.Equal(t, all, connectionRows(b, b.Client, ""))
	require.Equal(t, []string{
		"allowed $shop/checkout $pay/ledger 9080", "allowed $third/job $pay/ledger 9090", "allowed $pay/ledger $pay/cache 6379", "refused $third/job $shop/checkout 8080",
	}, all[:4])
	require.Len(t, all, 6, "the rows without a time come last")
	require.Equal(t, all[:2], connectionRows(b, b.Client, "since=2030-01-01T00:00:04Z"))
	require.Equal(t, all[2:3], connectionRows(b, b.Client, "team=$pay&end=$pay/cache&limit=1"))

	const shadow = "team=$pay&would_be_refused_by=isolation"
	viewer := user(b, "viewer", "$pay", "viewer")
	require.Len(t, connectionRows(b, viewer, shadow+"&limit=2"), preview(b, "?team=$pay").TotalBlocked)
	var edges []string
	for _, e := range harness.As[api.ConnectionMap](viewer.Get("/network/connections/map?team=$pay").Want(200)).Edges {
		edges = append(edges, strings.ReplaceAll(fmt.Sprint(e.SourceID, " ", e.TargetID, " ", e.Allowed, e.WouldBeRefused, e.WouldBeRefusedBy), b.Prefix, "$"))
	}
	require.Equal(t, []string{
		"$shop/checkout $pay/ledger 2 2 [isolation]", "$third/job $pay/ledger 1 1 [isolation]", "$pay/ledger $shop/checkout 1 1 [restriction]", "$pay/ledger $pay/cache 1 0 []",
	}, edges)
	for _, args := range []string{"", "--team $pay --would-be-refused-by any"} {
		p := b.Spawn([]string{"BULKHEAD_URL=" + b.URL, "BULKHEAD_TOKEN=" + b.Token}, strings.Fields(b.N("connections "+args))...)
		require.Zero(t, p.Wait())
		require.Contains(t, p.Output(), "would be refused by isolation")
	}
	for _, item := range listConnections(b.Client, shadow).Items {
		b.Post("/network/exceptions", encoded(item.Suggestion)).Want(201)
	}
	require.Empty(t, connectionRows(b, viewer, shadow))
	require.Zero(t, preview(b, "?team=$pay").TotalBlocked)

	for query, status := range map[string]int{"since=yesterday": 422, "since=-5m": 422, "after=x": 400, "cursor=eA": 400, "verdict=refused&would_be_refused_by=any": 422} {
		name, _, _ := strings.Cut(query, "=")
		require.Equal(t, name, b.Get("/network/connections?"+query).Refused(status).Field, query)
	}
}
