package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// writeEvents leaves out findings, since the tests share a cluster.
const writeEvents = `"events": ["exception.requested", "exception.approved", "exception.declined", "quarantine.started", "sync.held"]`

func queuedTypes(b *harness.Replica, channel string) (types []string) {
	b.T.Helper()
	for _, d := range b.Deliveries(channel) {
		types = append(types, d.Type)
	}
	return types
}

func awaitDelivery(b *harness.Replica, channel string, index int, state api.DeliveryState) api.Delivery {
	b.T.Helper()
	var all []api.Delivery
	harness.Eventually(b.T, fmt.Sprintf("delivery %d of %s is %s", index, channel, state), func() bool {
		all = b.Deliveries(channel)
		return len(all) > index && all[index].State == state
	})
	return all[index]
}

func askForLedger(c harness.Client, fields string) api.Exception {
	return harness.As[api.Exception](c.Do("POST", "/network/exceptions", "{"+checkoutToLedger+", "+fields+"}").Want(201))
}

func TestARequestAndItsDecisionReachOnlyTheChannelsThatMaySeeThem(t *testing.T) {
	b := scene(t, "--public-url", "https://bulkhead.example.com")
	editor := user(b, "editor", "$shop", "editor")
	all, shop := b.NewChannel("all", "webhook", writeEvents), b.NewChannel("shop", "webhook", writeEvents, `"team": "$shop"`)
	b.NewChannel("third", "webhook", writeEvents, `"team": "$third"`)
	b.NewChannel("decisions", "webhook", `"events": ["exception.declined"]`)

	editor.Post("/network/exceptions?dry_run=true", "{"+checkoutToLedger+"}").Want(200)
	require.Empty(t, b.Deliveries("all"))
	e := askForLedger(editor, `"reason": "orders"`)
	require.Equal(t, 1.0, b.Metric("bulkhead_waiting_requests"))
	require.Positive(t, b.Metric("bulkhead_oldest_waiting_request_age_seconds"))
	requested := all.Await("exception.requested", 1)
	require.Equal(t, b.N("editor asked for an exception from $shop/checkout to $pay/ledger on all its ports. It waits for approval. Reason: “orders”"), requested.Data.Summary)
	require.Equal(t, "https://bulkhead.example.com/requests?exception="+e.ID, requested.Data.URL)
	require.Equal(t, e.UpdatedAt, requested.Timestamp)
	require.Equal(t, requested.ID, awaitDelivery(b, "all", 0, api.DeliveryStateDelivered).ID)

	decide(b.Client, "approve", e).Want(200)
	require.NotEmpty(t, all.Await("exception.approved", 1).Data.Exception.PodPorts)
	require.Empty(t, shop.Await("exception.approved", 1).Data.Exception.PodPorts, "only the target's team sees its pods' ports")
	edited := harness.As[api.Exception](editor.Patch("/network/exceptions/"+e.ID, `{"ports": [{"port": 80}]}`).Want(200))
	declined := harness.As[api.Exception](decide(b.Client, "decline", edited).Want(200))
	b.Post(fmt.Sprintf("/revisions/%d/revert", declined.Revision), "").Want(200)
	quarantine(b.Client, `"team": "$pay"`)

	steps := []string{"exception.requested", "exception.approved", "exception.requested", "exception.declined", "exception.requested"}
	require.Equal(t, append(steps, "quarantine.started"), queuedTypes(b, "all"))
	require.Equal(t, steps, queuedTypes(b, "shop"))
	require.Equal(t, []string{"exception.declined"}, queuedTypes(b, "decisions"))
	require.Empty(t, queuedTypes(b, "third"))
	require.Equal(t, b.N("$pay"), all.Await("quarantine.started", 1).Data.Quarantine.Team)

	first := harness.As[api.DeliveryList](b.Get("/notifications/channels/all/deliveries?limit=4").Want(200))
	rest := harness.As[api.DeliveryList](b.Get("/notifications/channels/all/deliveries?cursor=" + first.NextCursor.MustGet()).Want(200))
	require.Len(t, rest.Items, 2)
}

func TestAFailingReceiverIsRetriedDelaysNobodyAndItsURLStaysSecret(t *testing.T) {
	b := scene(t)
	editor := user(b, "editor", "$shop", "editor")
	hanging, failing, slack := b.NewChannel("a-hanging", "webhook", writeEvents), b.NewChannel("failing", "webhook", writeEvents), b.NewChannel("slack", "slack", writeEvents)
	limited, recreated := b.NewChannel("limited", "webhook", writeEvents), b.NewChannel("recreated", "webhook", writeEvents)
	hanging.Answer(harness.Hang)
	for _, r := range []*harness.Receiver{failing, limited, recreated} {
		r.Answer(func(w http.ResponseWriter, request *http.Request) {
			http.Error(w, "no "+request.URL.Path, http.StatusBadGateway)
		})
	}
	slack.Answer(func(w http.ResponseWriter, _ *http.Request) {
		slack.Answer(nil)
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusTooManyRequests)
	})

	askForLedger(editor, `"reason": "<!channel> *now*"`)
	require.Equal(t, "the receiver answered 502 Bad Gateway", awaitDelivery(b, "failing", 0, api.DeliveryStateRetrying).Error)
	harness.Eventually(t, "the gauge counts it", func() bool { return b.Metric("bulkhead_failing_deliveries") > 0 })
	failing.Answer(nil)
	b.Patch("/notifications/channels/limited", `{"team": "$third"}`).Want(200)
	b.Delete("/notifications/channels/recreated").Want(204)
	b.NewChannel("recreated", "webhook", writeEvents)
	require.Empty(t, b.Deliveries("recreated"))

	delivered := awaitDelivery(b, "failing", 0, api.DeliveryStateDelivered)
	require.Greater(t, delivered.Attempts, 1)
	for _, post := range failing.Posts("") {
		require.Equal(t, delivered.ID, post.ID)
	}
	require.Equal(t, b.N("the channel has since been limited to team $third"), awaitDelivery(b, "limited", 0, api.DeliveryStateDropped).Error)
	retry := slack.Await("", 2)
	require.GreaterOrEqual(t, retry.At.Sub(slack.Await("", 1).At), 3*time.Second, "it waits as long as Slack asks")
	require.Contains(t, retry.Body, `\u0026lt;!channel\u0026gt;`)
	hanging.Await("", 1)

	test := func(channel string) api.Delivery {
		return harness.As[api.Delivery](b.Do("POST", "/notifications/channels/"+channel+"/test", "").Want(200))
	}
	require.Equal(t, test("failing").ID, failing.Await("channel.test", 1).ID)
	cli := consoleOf(b)
	cli.exits(2, "channels test limited")
	awaitDelivery(b, "limited", 1, api.DeliveryStateFailed)
	cli.ok("channels deliveries limited", "channel.test", "the receiver answered 502", "dropped")

	stored := b.Query("SELECT string_agg(j::text, '') FROM river_job j")
	for _, secret := range []string{harness.ReceiverSecretPath, failing.Secret} {
		require.NotContains(t, b.Output()+stored, secret)
	}
}

func expiringAt(at time.Time, port int) string {
	return fmt.Sprintf(`%s, "ports": [{"port": %d}], "expires_at": %q`, checkoutToLedger, port, at.Format(time.RFC3339Nano))
}

func TestAnExpiryIsAnnouncedAndAuditedOnceAndARevertStillWorks(t *testing.T) {
	b := scene(t)
	except(b, expiringAt(time.Now().Add(time.Hour), 9090))
	harness.Eventually(t, "the leader has seen it", func() bool { return b.Query("SELECT count(*) FROM announced") == "1" })
	require.Equal(t, 1.0, b.Metric("bulkhead_expiring_exceptions"))
	const events = `"events": ["exception.expiring", "exception.expired"]`
	pay := b.NewChannel("pay", "webhook", events, `"team": "$pay"`)
	b.NewChannel("third", "webhook", events, `"team": "$third"`)

	e := except(b, expiringAt(time.Now().Add(2*time.Hour), 80))
	require.True(t, pay.Await("exception.expiring", 1).Data.Exception.LastUsedAt.IsNull(), "it was read, and there is none")
	require.Equal(t, e.ID, pay.Await("exception.expiring", 1).Data.Exception.ID, "what was expiring before the channel was made is no news")
	harness.Eventually(t, "a request arrives before the expiry that it sets", func() bool {
		return b.Do("PATCH", "/network/exceptions/"+e.ID, fmt.Sprintf(`{"expires_at": %q}`, time.Now().Add(time.Second).Format(time.RFC3339Nano))).Status == 200
	})
	e = exception(b, e.ID)
	require.Equal(t, api.ExceptionStatusExpired, pay.Await("exception.expired", 1).Data.Exception.Status)
	require.Equal(t, e.Revision, exception(b, e.ID).Revision)
	b.Stop()

	b = b.Serve()
	later := except(b, `"source": {"kind": "nodes"}, `+toLedger+`, "expires_at": "`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"`)
	harness.Eventually(t, "the new leader has looked", func() bool {
		return slices.ContainsFunc(pay.Posts(""), func(p harness.Post) bool { return p.Data.Exception.ID == later.ID })
	})
	require.Equal(t, 1, strings.Count(strings.Join(queuedTypes(b, "pay"), " "), "expired"))
	require.Empty(t, b.Deliveries("third"))
	log := story(user(b, "viewer", "$shop", "viewer"), "?kind=exception")
	require.Equal(t, b.N("system:bulkhead expire: The exception from $shop/checkout to $pay/ledger on 80/TCP expired"), log[0])
	require.Equal(t, 1, strings.Count(strings.Join(log, "\n"), "expire:"))

	// The entry repeats the number of the latest revision, and is no part of it.
	b.Post(fmt.Sprintf("/revisions/%d/revert", e.Revision), "").Want(200)
	require.Equal(t, api.ExceptionStatusActive, exception(b, e.ID).Status)
}

func TestAnOlderBackupSendsOnlyItsHoldUntilResumed(t *testing.T) {
	b := scene(t)
	editor := user(b, "editor", "$shop", "editor")
	all := b.NewChannel("all", "webhook", writeEvents)
	all.Answer(harness.Hang)
	askForLedger(editor, `"reason": "orders"`)
	waiting := all.Await("exception.requested", 1)
	dump := filepath.Join(t.TempDir(), "dump")
	postgresTool(b, "pg_dump", "--format", "custom", "--file", dump)
	except(b, `"source": {"kind": "nodes"}, `+toLedger)
	b.Stop()
	attempts := len(all.Posts("exception.requested"))
	all.Answer(nil)

	postgresTool(b, "pg_restore", "--clean", "--single-transaction", dump)
	b = b.Serve()
	require.Contains(t, all.Await("sync.held", 1).Data.Reason, "older backup")
	awaitDelivery(b, "all", 1, api.DeliveryStateDelivered)
	b.Stop()
	b = b.Serve()
	b.Do("POST", "/notifications/channels/all/test", "").Want(200)
	all.Await("channel.test", 1)
	require.Len(t, all.Posts("exception.requested"), attempts)

	b.Post("/network/resume", "").Want(200)
	require.Equal(t, waiting.ID, all.Await("exception.requested", attempts+1).ID)
	require.Len(t, all.Posts("sync.held"), 1, "a restart does not repeat it")

	// A pause is a hold of the right database, so what happens meanwhile is sent.
	b.EditNamespace("$home", func(n *corev1.Namespace) { n.Annotations = map[string]string{"bulkhead.dev/paused": "true"} })
	require.Contains(t, all.Await("sync.held", 2).Data.Summary, "paused")
	b.Do("POST", "/network/quarantines", `{"team": "$pay", "reason": "a miner"}`).Want(201)
	require.Contains(t, all.Await("quarantine.started", 1).Data.Summary, "takes effect only when the hold ends")
}

func TestACriticalFindingIsAnnouncedOnceAndOnlyToThoseWhoSeeIt(t *testing.T) {
	b := scene(t)
	open := func(namespace, name string) {
		_, err := b.Kube.NetworkingV1().NetworkPolicies(b.N(namespace)).Create(t.Context(), &networkingv1.NetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{}}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	open("$pay", "old")
	harness.Eventually(t, "it is found", func() bool { return strings.Contains(b.Get("/network/findings?team=$pay").Body, "NetworkPolicy/old") })
	const events = `"events": ["finding.critical"]`
	pay, third := b.NewChannel("pay", "webhook", events, `"team": "$pay"`), b.NewChannel("third", "webhook", events, `"team": "$third"`)
	require.Contains(t, pay.Await("finding.critical", 1).Data.Summary, "NetworkPolicy/old")
	require.Positive(t, b.Metric(`bulkhead_findings{severity="critical"`))

	open("$pay", "new")
	found := pay.Await("finding.critical", 2).Data.Findings
	require.Len(t, found, 1)
	require.Equal(t, "NetworkPolicy/new", found[0].Object)
	b.Stop()
	open("$third", "meanwhile")
	b = b.Serve()
	require.Contains(t, third.Await("finding.critical", 1).Data.Summary, "NetworkPolicy/meanwhile")
	require.Len(t, b.Deliveries("pay"), 2)
	require.Len(t, b.Deliveries("third"), 1)
}

func TestAScanIsOneMessageForEachChannelThatMaySeeIt(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	hubble := in.Hubble()
	b := populate(in.Serve("--hubble-address", hubble.Address))
	hubble.Send(harness.Flow{From: "$shop/old", To: "$pay/ledger", Port: 1, Refused: true})
	harness.Eventually(t, "it is listed", func() bool { return strings.Contains(b.Get("/network/connections?verdict=refused").Body, `"old"`) })
	const events = `"events": ["connection.refused"]`
	all, pay := b.NewChannel("all", "webhook", events), b.NewChannel("pay", "webhook", events, `"team": "$pay"`)
	third := b.NewChannel("third", "webhook", events, `"team": "$third"`)

	scan := []harness.Flow{{From: "$shop/web", To: "$pay/ledger", Port: 1, Refused: true}}
	for len(scan) < 100 {
		next := scan[len(scan)-1]
		next.Port++
		scan = append(scan, next)
	}
	hubble.Send(scan...)
	for team, r := range map[string]*harness.Receiver{"$shop": all, "$pay": pay} {
		data := r.Await("connection.refused", 1).Data
		require.Equal(t, b.N(team), data.Team)
		require.Contains(t, data.Summary, b.N("refused: $shop/web to $pay/ledger on "))
		require.NotContains(t, data.Summary, "/old")
	}

	b.Stop()
	b = in.Serve("--hubble-address", hubble.Address)
	hubble.Send(append(scan, harness.Flow{From: "$third/job", To: "$shop/checkout", Port: 1, Refused: true})...)
	require.NotContains(t, third.Await("connection.refused", 1).Body, b.N("$pay"))
	require.Len(t, b.Deliveries("all"), 2)
	require.Len(t, b.Deliveries("pay"), 1)
	require.Len(t, b.Deliveries("third"), 1)
}

// riverCatalog describes River's objects, whatever the order of their columns. River's table of its own migrations is not one of them.
const riverCatalog = `SELECT string_agg(line, E'\n' ORDER BY line) FROM (
	SELECT concat_ws(' ', relname, relpersistence, attname, format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid)) AS line
	FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid LEFT JOIN pg_attrdef ON adrelid = c.oid AND adnum = attnum
	WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped
	UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid)) FROM pg_constraint WHERE contype <> 'n'
	UNION ALL SELECT concat_ws(' ', indexname, indexdef) FROM pg_indexes
	UNION ALL SELECT concat_ws(' ', proname, pg_get_functiondef(oid)) FROM pg_proc WHERE proname LIKE 'river%'
	UNION ALL SELECT concat_ws(' ', tgrelid::regclass, tgname) FROM pg_trigger
	UNION ALL SELECT concat_ws(' ', enumtypid::regtype, array_agg(enumlabel ORDER BY enumsortorder)) FROM pg_enum GROUP BY enumtypid
) AS catalog WHERE line LIKE 'river%' AND line NOT LIKE 'river_migration%'`

func TestTheQueueHasRiversSchema(t *testing.T) {
	t.Parallel()
	ours, rivers := lab.Install(t), lab.EmptyInstall(t)
	pool, err := pgxpool.New(context.Background(), rivers.DatabaseURL)
	require.NoError(t, err)
	defer pool.Close()
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), nil)
	require.NoError(t, err)
	_, err = migrator.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(t, err)

	want := rivers.Query(riverCatalog)
	require.Contains(t, want, "river_job_unique_idx")
	require.Equal(t, want, ours.Query(riverCatalog), "add a migration with what River has changed")
}

func TestWhatExpiredBeforeAnUpgradeIsNoNews(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	expire := func(id string, port int) {
		in.Exec(in.DatabaseURL, in.N(fmt.Sprintf(`INSERT INTO network_exceptions (id, source_kind, target_team, ports, created_at, expires_at)
			VALUES ('%s', 'any', '$pay', '[{"port": %d, "protocol": "TCP"}]', now() - interval '1 day', now())`, id, port)))
	}
	migrate(in, "up", "--to", "19")
	in.Exec(in.DatabaseURL, in.N("INSERT INTO teams (name) VALUES ('$pay')"))
	expire("before", 1)
	migrate(in, "up")
	expire("after", 2)
	in.Serve()
	const expired = "SELECT string_agg(object, ',') FROM audit_log WHERE action = 'expire'"
	harness.Eventually(t, "an expiry is logged", func() bool { return in.Query(expired) != "" })
	require.Equal(t, "after", in.Query(expired))
}
