package e2e

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// reviewed returns the items of the review by their ids, following every page.
func reviewed(b *harness.Replica, c harness.Client, query string) map[string]api.Access {
	b.T.Helper()
	items := map[string]api.Access{}
	for cursor := ""; ; {
		page := harness.As[api.AccessReview](c.Get("/network/review?limit=3&cursor=" + cursor + query).Want(200))
		for _, a := range page.Items {
			id := strings.ReplaceAll(a.ID, b.Prefix, "$")
			require.NotContains(b.T, items, id)
			items[id] = a
		}
		cursor, _ = page.NextCursor.Get()
		if cursor == "" {
			return items
		}
	}
}

func shopToPay(port int) string {
	return fmt.Sprintf(`"source": {"kind": "team", "team": "$shop"}, "target": {"team": "$pay"}, "ports": [{"port": %d}]`, port)
}

func TestTheLastUseFollowsLiveTrafficAndIsNoPartOfTheRecord(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	hubble := in.Hubble()
	b := populate(in.Serve("--hubble-address", hubble.Address))
	used, refused, idle := except(b, shopToPay(1)), except(b, shopToPay(2)), except(b, shopToPay(3))
	require.True(t, used.LastUsedAt.IsNull())
	path := "/network/exceptions/" + used.ID
	const history = "SELECT (SELECT max(revision) FROM revisions) || ' ' || (SELECT count(*) FROM audit_log)"
	before, etag := in.Query(history), b.Get(path).Header.Get("ETag")

	at := time.Now().Truncate(time.Microsecond)
	call := func(port int, refused bool) harness.Flow {
		return harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: port, Refused: refused, Time: at}
	}
	hubble.Send(call(2, false), call(2, true), call(1, false), harness.Flow{From: "$ingress/nginx", To: "$pay/ledger", Port: 9, Time: at})
	harness.Eventually(t, "the uses are stored", func() bool {
		items := reviewed(b, b.Client, "")
		return items[used.ID].Usage == api.AccessUsageUsed && items["platform/$pay"].Usage == api.AccessUsageUsed
	})
	require.WithinDuration(t, at, exception(b, used.ID).LastUsedAt.MustGet(), 0)
	require.True(t, exception(b, refused.ID).LastUsedAt.IsNull(), "the sender's node forwarded what the receiver's dropped")
	require.Equal(t, before, in.Query(history))
	require.Equal(t, etag, b.Get(path).Header.Get("ETag"))

	require.WithinDuration(t, at, harness.As[api.Exception](b.Patch(path, `{"reason": "edited"}`).Want(200)).LastUsedAt.MustGet(), 0)
	b.Delete("/network/flows")
	b.Delete(path).Want(204)
	b.Post("/revisions/"+in.Query("SELECT max(revision) FROM revisions")+"/revert", "").Want(200)
	b.Stop()
	b = in.Serve("--hubble-address", hubble.Address)
	require.WithinDuration(t, at, exceptions(b.Client, "?q=edited")[0].LastUsedAt.MustGet(), 0)
	hubble.Send(harness.Flow{From: "$shop/checkout", To: "$pay/ledger", Port: 3})
	harness.Eventually(t, "the next leader goes on", func() bool { return !exception(b, idle.ID).LastUsedAt.IsNull() })
}

func TestTheReviewListsAllAccessAndCallsUnusedOnlyWhatWasWatched(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$third", `{"isolation": "off"}`).Want(200)
	b.CreateService("$pay", "front", func(s *corev1.ServiceSpec) { s.Type = corev1.ServiceTypeNodePort }, harness.Port(443, 8443))
	ownPolicy(b, "$pay", "all", "podSelector: {}, ingress: [{}]")
	ann, pay := user(b, "ann", "$shop", "editor"), user(b, "pat", "$pay", "admin")
	asked := harness.As[api.Exception](ann.Post("/network/exceptions",
		`{"source": {"kind": "team", "team": "$shop"}, "target": {"team": "$pay", "service": "ledger"}, "reason": "=1+1, \"really\"\nsecond line"}`).Want(201))
	require.Empty(t, reviewed(b, ann, "")[asked.ID].ApprovedBy)
	approver := harness.As[api.Exception](b.With("If-Match", fmt.Sprint(asked.Revision)).Post("/network/exceptions/"+asked.ID+"/approve", "{}").Want(200)).ApprovedBy
	user(b, "bob", "$shop", "editor").Patch("/network/exceptions/"+asked.ID, `{"reason": "waits"}`).Want(200)
	young := except(b, shopToPay(1))
	b.Sweep()

	all := reviewed(b, b.Client, "")
	shop := []string{asked.ID, young.ID, "platform/$shop", "open-egress/$shop"}
	others := []string{
		"platform/$pay", "open-egress/$pay", "node-port/$pay/front", "other-policy/$pay/$pay/open-policy/NetworkPolicy/all",
		"platform/$third", "open-egress/$third", "not-isolated/$third",
	}
	require.ElementsMatch(t, slices.Concat(shop, others), slices.Collect(maps.Keys(all)))
	require.ElementsMatch(t, shop, slices.Collect(maps.Keys(reviewed(b, ann, ""))))
	require.ElementsMatch(t, shop, slices.Collect(maps.Keys(reviewed(b, b.Client, "&team=$shop"))))
	ann.Get("/network/review?team=$pay&format=csv").Refused(403)
	require.Equal(t, []any{b.N("$pay"), []string{"ann"}, approver}, []any{all[asked.ID].Owner, all[asked.ID].RequestedBy, all[asked.ID].ApprovedBy})

	reply := b.Get("/network/review?format=csv&limit=1").Want(200)
	require.Equal(t, "text/csv; charset=utf-8", reply.Header.Get("Content-Type"))
	rows, err := csv.NewReader(strings.NewReader(reply.Body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+len(all))
	require.Contains(t, slices.Concat(rows...), "'=1+1, \"really\"\nsecond line")

	// The exception is old. Each step then changes only the evidence, so the findings' cache must notice that.
	b.Exec(b.DatabaseURL, `UPDATE network_exceptions SET created_at = '2020-01-01Z', history = jsonb_set(history, '{signoff,at}', '"2020-01-01T00:00:00Z"') WHERE id = '`+asked.ID+`'`)
	b.Sweep()
	requireUnused := func(sql string, want int) []api.Finding {
		t.Helper()
		b.Exec(b.DatabaseURL, sql)
		require.Len(t, reviewed(b, b.Client, "&unused=true"), want)
		require.Len(t, harness.As[api.FindingList](b.Get("/network/findings?q=unused-exception").Want(200)).Items, want)
		found := harness.As[api.FindingList](pay.Get("/network/findings?q=unused-exception").Want(200)).Items
		require.Len(t, found, want)
		return found
	}
	requireUnused("SELECT 1", 0)
	requireUnused("INSERT INTO live_spans (feed, node, started_at, ended_at) VALUES ('hubble', '', now() - interval '20 days', now())", 0)
	found := requireUnused("UPDATE live_spans SET started_at = now() - interval '40 days'", 1)[0]
	require.Equal(t, "Exception/"+asked.ID, found.Object)
	require.Contains(t, found.Message, "watched")
	require.False(t, found.CanAcknowledge, "it is about access that is open, which a team cannot accept by itself")
	requireUnused("INSERT INTO access_uses (key, last_used_at) VALUES ('exception/"+asked.ID+"', now() - interval '29 days')", 0)
}
