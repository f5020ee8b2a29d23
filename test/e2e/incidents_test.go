package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const quarantinesPath = "/network/quarantines"

func quarantine(c harness.Client, fields string) api.Quarantine {
	return harness.As[api.Quarantine](c.Post(quarantinesPath, `{"reason": "a leak", `+fields+`}`).Want(201))
}

func lastAudited(b *harness.Replica) string {
	entry := harness.As[api.AuditList](b.Get("/audit").Want(200)).Items[0]
	return entry.Action + ": " + entry.Summary
}

func TestAQuarantineOverridesEverythingAndLiftingRestoresThePolicies(t *testing.T) {
	b := withAllKinds(scene(t))
	before := clusterState(b)
	const body = `{"team": "$pay", "reason": "a leak"}`
	plan := harness.As[api.Quarantine](b.Post(quarantinesPath+"?dry_run=true", body).Want(200)).DryRun
	require.Contains(t, changes(plan), b.N("create NetworkPolicy $pay"))
	require.Equal(t, before, clusterState(b))

	started := b.Post(quarantinesPath+"?expect="+plan.Digest, body).Want(201)
	q := harness.As[api.Quarantine](started)
	require.True(t, q.Applied)
	require.Empty(t, q.DenyBy)
	require.Contains(t, fmt.Sprint(q.StillPasses), "own node")
	require.Equal(t, b.N("quarantine: Quarantined team $pay: a leak"), lastAudited(b))
	require.Equal(t, 1.0, b.Metric("bulkhead_quarantines"))
	expect(b, "deny $shop/checkout $pay/ledger 9080", "deny $ingress/a $pay/ledger 9080", "deny 192.0.2.1 $pay/public 8080",
		"deny $pay/a $pay/ledger 9080", "deny $pay/ledger 192.0.2.1 443", "allow $shop/a $shop/checkout 8080")
	b.Post(quarantinesPath, body).Refused(409, q.ID)

	during := clusterState(b)
	policies := b.Kube.NetworkingV1().NetworkPolicies(b.N("$pay"))
	edited := policyOfKind(b, "$pay", "quarantine")
	edited.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{}}
	_, err := policies.Update(t.Context(), edited, metav1.UpdateOptions{})
	require.NoError(t, err)
	harness.Eventually(t, "the edit is undone", func() bool { return clusterState(b) == during })

	b.Stop()
	require.NoError(t, policies.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	b = b.Serve()
	harness.Eventually(t, "the policies are back after a restart", func() bool { return clusterState(b) == during })

	b.With("If-Match", `"1"`).Delete(quarantinesPath + "/" + q.ID).Refused(412)
	b.With("If-Match", started.Header.Get("ETag")).Delete(quarantinesPath + "/" + q.ID).Want(204)
	require.Equal(t, before, clusterState(b))
	require.Contains(t, lastAudited(b), b.N("lift: Lifted the quarantine of team $pay"))
	b.Get(quarantinesPath + "/" + q.ID).Refused(404)
}

func TestNothingButLiftingEndsAQuarantine(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$pay", `{"isolation": "off"}`).Want(200)
	file := exportToCommit(b)
	q := quarantine(b.Client, `"team": "$pay", "service": "ledger"`)
	require.Equal(t, map[string]string{"app": "ledger"}, q.Selector)
	cutOff := []string{"deny $shop/a $pay/ledger 9080", "deny $pay/a $pay/ledger 9080", "deny $pay/ledger 192.0.2.1 443", "allow $pay/a $pay/b 80"}
	expect(b, append(cutOff, "allow $shop/a $pay/b 80")...)

	stays := b.N("stay quarantined until that is lifted: $pay/ledger")
	require.Contains(t, b.Patch("/teams/$pay", `{"isolation": "on"}`).Want(200).Body, stays)
	expect(b, cutOff...)
	require.Contains(t, b.Patch("/network/settings", `{"isolation_enabled": false}`).Want(200).Body, stays)
	expect(b, cutOff...)
	require.True(t, quarantine(b.Client, `"team": "$third"`).Applied)
	expect(b, "deny $shop/a $third/b 80")
	b.Post("/config/apply", file).Want(200)
	expect(b, cutOff...)

	refused := b.Delete("/teams/$pay").Refused(409, "lift the quarantine first", q.ID)
	require.Equal(t, "quarantined", refused.Code)
	b.Patch("/teams/$pay", `{"namespaces": []}`).Refused(409, "take namespace $pay out")
	b.Post("/config/apply?prune=true&source=git", "version: 1\nteams: []\n").Refused(409, "is quarantined")

	b.EditService("$pay", "ledger", func(s *corev1.ServiceSpec) { s.Selector = map[string]string{"app": "next"} })
	await(b, "deny $pay/a $pay/next 80")
	expect(b, cutOff...)
	b.DeleteService("$pay", "ledger")
	await(b, "allow $pay/a $pay/next 80")
	expect(b, cutOff...)
}

func TestOnlyASystemAdminLiftsSomeoneElsesQuarantine(t *testing.T) {
	b := scene(t)
	role := member(b, "$shop", "user", "ann", "admin")
	ann, bob, other := user(b, "ann", "", ""), user(b, "bob", "$shop", "admin"), user(b, "cat", "$pay", "admin")
	for body, words := range map[string]string{
		`"reason": " "`: "say why", `"reason": "x", "service": "nope"`: "has no service", `"reason": "x", "namespace": "$shop"`: "name a service",
	} {
		ann.Post(quarantinesPath, `{"team": "$shop", `+body+`}`).Refused(422, words)
	}
	ann.Delete(quarantinesPath + "/" + quarantine(ann, `"team": "$shop"`).ID).Want(204)

	q := quarantine(ann, `"team": "$shop"`)
	path := quarantinesPath + "/" + q.ID
	require.True(t, q.CanLift)
	require.Empty(t, harness.As[api.QuarantineList](other.Get(quarantinesPath).Want(200)).Items)
	require.NotContains(t, other.Get("/audit").Want(200).Body, "a leak")
	bob.Delete(path).Refused(403, "someone else started")
	bob.Post(quarantinesPath, `{"team": "$shop", "reason": "mine"}`).Refused(409, "ann", q.ID)
	b.Patch("/teams/$shop/members/"+role.ID, `{"role": "editor"}`).Want(200)
	ann.Delete(path).Refused(403, "role admin")
	b.Patch("/teams/$shop/members/"+role.ID, `{"role": "admin"}`).Want(200)

	taken := quarantine(b.Client, `"team": "$shop"`)
	require.Equal(t, q.ID, taken.ID)
	require.Contains(t, fmt.Sprint(taken.Warnings), "taken over")
	require.False(t, harness.As[api.Quarantine](ann.Get(path).Want(200)).CanLift)
	ann.Delete(path).Refused(403, "system admin")
	expect(b, "deny $shop/a $shop/checkout 8080")
}

func TestASuspendedExceptionOpensNothingAndKeepsItsApproval(t *testing.T) {
	b := scene(t)
	editor, owner := user(b, "editor", "$shop", "editor"), user(b, "owner", "$pay", "admin")
	e := harness.As[api.Exception](editor.Post("/network/exceptions", `{`+checkoutToLedger+`, "ports": [{"port": 80}]}`).Want(201))
	path := "/network/exceptions/" + e.ID
	owner.Post(path+"/suspend", "").Refused(409, "only an approved one")
	approved := harness.As[api.Exception](decide(b.Client, "approve", e).Want(200))
	before := clusterState(b)
	editor.Post(path+"/resume", "").Refused(409, "not suspended")

	e = harness.As[api.Exception](owner.Post(path+"/suspend", `{"reason": "it floods"}`).Want(200))
	require.Equal(t, "suspended owner it floods", fmt.Sprint(e.Status, " ", e.Suspension.By, " ", e.Suspension.Reason))
	require.Contains(t, lastAudited(b), "suspend: Suspended exception")
	expect(b, "deny $shop/checkout $pay/ledger 9080")
	editor.Post(path+"/resume", "").Refused(403, "someone else suspended")
	editor.Post(path+"/suspend", "").Refused(409, "suspended already")
	editor.Post("/network/exceptions", `{`+checkoutToLedger+`, "ports": [{"port": 80}]}`).Refused(409)

	e = harness.As[api.Exception](owner.Post(path+"/resume", "").Want(200))
	require.Equal(t, before, clusterState(b))
	require.NotEmpty(t, approved.ApprovedBy)
	require.Equal(t, []any{approved.ApprovedBy, approved.ApprovedAt}, []any{e.ApprovedBy, e.ApprovedAt})

	editor.Post(path+"/suspend", "").Want(200)
	require.Contains(t, b.Post(path+"/suspend", "").Want(200).Body, "taken over")
	editor.Post(path+"/resume", "").Refused(403)
	e = harness.As[api.Exception](editor.Patch(path, `{"ports": [{"port": 9090}]}`).Want(200))
	require.Equal(t, api.ExceptionStatusSuspended, harness.As[api.Exception](decide(b.Client, "approve", e).Want(200)).Status)
	b.Stop()
	b = b.Serve()
	b.AwaitInSync()
	expect(b, "deny $shop/checkout $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9090")
	b.Post(path+"/resume", "").Want(200)
	expect(b, "allow $shop/checkout $pay/ledger 9090")
}

func TestAnIncidentFromTheCommandLine(t *testing.T) {
	b := scene(t)
	c := consoleOf(b)
	c.fails("quarantine start $pay", "--reason")
	c.fails("quarantine start $pay/ledgre --reason x", "Did you mean $pay/ledger?")
	c.fails("quarantine lift $pay", "has no quarantine")
	c.ok("quarantine start $pay/ledger --reason 'a leak' --dry-run", "(dry run)", "Digest")
	c.ok("quarantine start $pay/ledger --reason 'a leak'", "service $pay/ledger is quarantined", "What still gets through:", "own node")
	c.fails("quarantine lift $pay", "These have one: $pay/ledger")
	whole := decoded[api.Quarantine](c, "quarantine start $pay --reason more")
	c.ok("quarantine list", "$pay/ledger", "a leak", "more")
	c.ok("quarantine get $pay/ledger", "app=ledger", "Still passes")
	c.fails("teams delete $pay --yes", "bulkhead quarantine lift")
	c.ok("quarantine lift $pay/ledger", "is lifted", "stay quarantined until that is lifted: team $pay")
	expect(b, "deny $pay/a $pay/ledger 9080")
	c.ok("quarantine lift "+whole.ID[len(whole.ID)-8:], "the quarantine of team $pay is lifted")

	id := except(b, checkoutToLedger).ID
	c.ok("exceptions suspend "+id+" --reason 'it floods'", "is suspended")
	expect(b, "deny $shop/checkout $pay/ledger 9080")
	c.ok("exceptions resume "+id, "is active")
	expect(b, "allow $shop/checkout $pay/ledger 9080")
}
