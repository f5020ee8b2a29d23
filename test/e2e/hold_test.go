package e2e

import (
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func requireHeld(b *harness.Replica, reason string) {
	b.T.Helper()
	status := b.Sweep()
	require.False(b.T, status.InSync)
	require.Contains(b.T, status.Held.MustGet(), reason)
	require.Empty(b.T, b.Proxy.Writes())
}

func changes(plan *api.Plan) (list []string) {
	for _, c := range plan.Changes {
		list = append(list, string(c.Action)+" "+c.Kind+" "+c.Namespace)
	}
	return list
}

func TestAnEmptyDatabaseChangesNothingUntilResumed(t *testing.T) {
	b := withAllKinds(scene(t))
	want := clusterState(b)
	b.Stop()

	b.DatabaseURL = b.NewEmptyDatabase()
	b = b.Serve()
	requireHeld(b, "another install")
	require.Equal(t, 1.0, b.Metric("bulkhead_held"))
	b.Post("/teams", `{"name": "$shop", "adopt": true, "isolation": "on"}`).Want(202)
	b.Post("/teams", `{"name": "$new"}`).Want(202)

	plan := harness.As[api.SyncStatus](b.Post("/network/resume?dry_run=true", "").Want(200)).DryRun
	require.Subset(t, changes(plan), []string{b.N("delete NetworkPolicy $pay"), b.N("create Namespace $new"), b.N("update Namespace $pay")})
	requireHeld(b, "another install")
	require.Equal(t, want, clusterState(b))

	status := harness.As[api.SyncStatus](b.Post("/network/resume", "").Want(200))
	require.True(t, status.Held.IsNull())
	require.Empty(t, teamLabel(b, "$pay"), "a namespace that no record knows is retired")
	expect(b, "deny $shop/checkout $pay/ledger 9080", "deny $pay/a $shop/b 80", "deny $shop/a $new/b 80", "allow 192.0.2.1 $pay/public 8080")
	require.Equal(t, b.Query("SELECT id FROM install"), policyOfKind(b, "$pay", "isolation").Labels["bulkhead.dev/install"])
	harness.Eventually(t, "the retirements are stored", func() bool { return b.Query("SELECT count(*) FROM retired_namespaces") == "2" })

	b.AwaitInSync()
	b.Stop()
	require.True(t, b.Serve().Sync().InSync, "the hold does not come back")
}

func TestAnOlderBackupChangesNothingUntilResumed(t *testing.T) {
	b := scene(t)
	revoked := except(b, `"source": {"kind": "team", "team": "$third"}, `+toLedger)
	dump := filepath.Join(t.TempDir(), "dump")
	postgresTool(b, "pg_dump", "--format", "custom", "--file", dump)
	b.Delete("/network/exceptions/" + revoked.ID).Want(204)
	except(b, checkoutToLedger)
	want := clusterState(b)
	newest := b.Sync().Revision

	// Under the running server, which is the harder case.
	b.Proxy.Writes()
	postgresTool(b, "pg_restore", "--clean", "--single-transaction", dump)
	harness.Eventually(t, "it holds", func() bool { return b.Metric("bulkhead_held") == 1 })
	requireHeld(b, "older backup")
	for _, name := range []string{"a", "b", "c"} {
		b.Do("PATCH", "/teams/$shop", `{"display_name": "`+name+`"}`).Want(200)
	}
	require.Greater(t, b.Sync().Revision, newest)
	requireHeld(b, "older backup")
	b.Stop()
	b = b.Serve()
	requireHeld(b, "older backup")
	require.Equal(t, want, clusterState(b))

	b.Post("/network/resume", "").Want(200)
	expect(b, "allow $third/a $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9080")
	require.Equal(t, "resume", harness.As[api.AuditList](b.Get("/audit")).Items[0].Action)
}

func TestResumingSaysWhichQuarantinesItWouldEnd(t *testing.T) {
	b := scene(t)
	quarantine(b.Client, `"team": "$pay", "service": "ledger"`)
	b.Stop()
	b.DatabaseURL = b.NewEmptyDatabase()
	b = b.Serve()
	requireHeld(b, "another install")
	const warning = "resuming ends the quarantine of pods in namespace $pay"
	require.Contains(t, b.Post("/network/resume?dry_run=true", "").Want(200).Body, b.N(warning))

	b.Post("/teams", `{"name": "$pay", "adopt": true}`).Want(202)
	again := harness.As[api.Quarantine](b.Post("/network/quarantines", `{"team": "$pay", "service": "ledger", "reason": "again"}`).Want(202))
	require.False(t, again.Applied)
	require.Contains(t, again.Warnings[0], "on hold")
	require.NotContains(t, b.Post("/network/resume", "").Want(200).Body, b.N(warning))
	expect(b, "deny $ingress/a $pay/ledger 9080", "allow $ingress/a $pay/other 9080")
}

func TestTheRightDatabaseEndsAHoldByItself(t *testing.T) {
	b := scene(t)
	b.Stop()
	right := b.DatabaseURL
	b.DatabaseURL = b.NewEmptyDatabase()
	b = b.Serve()
	requireHeld(b, "another install")
	b.Stop()

	b.DatabaseURL = right
	b = b.Serve()
	require.True(t, b.Sync().InSync)
	require.Contains(t, harness.As[api.SyncStatus](b.Post("/network/resume", "").Want(200)).Warnings, "the manager is not on hold")
}

func TestTheAnnotationPausesWithNoDatabase(t *testing.T) {
	b := scene(t)
	b.SetDatabaseUp(false)
	b.EditNamespace("$home", func(n *corev1.Namespace) { n.Annotations = map[string]string{"bulkhead.dev/paused": "true"} })
	harness.Eventually(t, "it holds", func() bool { return b.Metric("bulkhead_held") == 1 })
	b.Proxy.Writes()
	deletePolicy("isolation")(b)
	harness.Eventually(t, "it sees the difference", func() bool { return b.Metric("bulkhead_pending_namespaces") == 1 })
	b.Get("/teams").Refused(503, "PostgreSQL")

	b.SetDatabaseUp(true)
	harness.Eventually(t, "the database is back", func() bool { return b.Raw("GET", "/readyz", "").Status == 200 })
	b.Post("/network/resume", "").Refused(409, "kubectl annotate")
	require.Equal(t, []string{b.N("create NetworkPolicy $pay")}, changes(harness.As[api.SyncStatus](b.Post("/network/resume?dry_run=true", "")).DryRun))
	requireHeld(b, "paused")

	b.EditNamespace("$home", func(n *corev1.Namespace) { n.Annotations = nil })
	await(b, "deny $shop/a $pay/b 80")
}

func teamIsApplied(b *harness.Replica, team string) bool {
	b.T.Helper()
	return harness.As[api.Team](b.Get("/teams/" + team).Want(200)).Applied
}

func TestATeamThatIsSwitchedOnDuringAPauseIsNotAppliedOnAnyReplica(t *testing.T) {
	b := scene(t)
	require.True(t, harness.As[api.Team](b.Patch("/teams/$pay", `{"isolation": "off"}`).Want(200)).Applied)
	require.False(t, harness.As[api.Team](b.Patch("/teams/$pay?dry_run=true", `{"isolation": "on"}`).Want(200)).Applied)
	follower := b.Start(harness.Options{})
	follower.AwaitInSync()
	b.EditNamespace("$home", func(n *corev1.Namespace) { n.Annotations = map[string]string{"bulkhead.dev/paused": "true"} })
	harness.Eventually(t, "it holds", func() bool { return b.Metric("bulkhead_held") == 1 })

	b.Patch("/teams/$pay", `{"isolation": "on"}`).Want(202)
	for _, replica := range []*harness.Replica{b, follower} {
		require.False(t, teamIsApplied(replica, "$pay"))
		require.True(t, teamIsApplied(replica, "$shop"))
		require.Equal(t, []api.MatrixTeam{
			{Name: b.N("$pay"), Isolation: "unknown", Egress: "unknown"},
			{Name: b.N("$shop"), Isolation: "isolated", Egress: "open", AdmitsPlatform: new(true), AdmitsOwnTeam: new(true)},
			{Name: b.N("$third"), Isolation: "isolated", Egress: "open", AdmitsPlatform: new(true), AdmitsOwnTeam: new(true)},
		}, harness.As[api.Matrix](replica.Get("/network/matrix").Want(200)).Teams)
		require.True(t, harness.As[api.NamespaceList](replica.Get("/namespaces?q=$pay").Want(200)).Items[0].Open)
	}

	b.EditNamespace("$home", func(n *corev1.Namespace) { n.Annotations = nil })
	harness.Eventually(t, "it is applied", func() bool { return teamIsApplied(b, "$pay") && teamIsApplied(follower, "$pay") })
}

func TestNoTeamIsAppliedWhileTheClusterCannotBeRead(t *testing.T) {
	b := scene(t)
	// With nothing to hold, an empty list of policies would look right.
	b.Post("/teams", `{"name": "$ingress", "adopt": true}`).Want(201)
	unread := harness.Refuse(503, func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/networkpolicies") })
	b.Proxy.Inject(unread)
	require.NotEmpty(t, b.Sweep().Errors)
	require.False(t, teamIsApplied(b, "$pay"))
	b.Proxy.Inject(nil)
	harness.Eventually(t, "it is read again", func() bool { return teamIsApplied(b, "$pay") })

	proxy := b.NewProxy()
	proxy.Inject(unread)
	late := b.Start(harness.Options{Proxy: proxy})
	require.False(t, teamIsApplied(late, "$ingress"))
	require.True(t, math.IsNaN(late.Metric("bulkhead_open_namespaces")))
}
