package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const (
	fromAllTeams = `"source": {"kind": "teams", "teams": "*"}, `
	fromWebTeams = `"source": {"kind": "teams", "teams": "tier=web"}, `
)

// teamWarnings patches a team, and returns the reply's warnings as one text.
func teamWarnings(b *harness.Replica, team, patch string) string {
	b.T.Helper()
	return strings.Join(harness.As[api.Team](b.Patch("/teams/"+team, patch).Want(200)).Warnings, "\n")
}

func TestASelectorFollowsTeamsAsTheyComeGoAndAreRelabelled(t *testing.T) {
	b := scene(t)
	const calls = "/a $pay/ledger 9080"
	e := except(b, fromWebTeams+toLedger)
	require.Equal(t, api.ExceptionStatusDormant, e.Status)
	require.Contains(t, strings.Join(e.Warnings, "\n"), "no team has the label tier")
	except(b, `"source": {"kind": "team", "team": "$third"}, "target": {"teams": "tier=web"}, "ports": [{"port": 9000, "end_port": 9010}]`)
	expect(b, "deny $shop"+calls, "deny $third/a $shop/b 9000")

	require.Contains(t, teamWarnings(b, "$shop", `{"labels": {"tier": "web"}}`), "is now included in the exceptions")
	expect(b, "allow $shop"+calls, "deny $third"+calls, "allow $third/a $shop/b 9010", "deny $third/a $shop/b 9011", "deny $third/a $pay/b 9000")
	require.Len(t, exceptions(b.Client, "?status=active"), 2)

	b.AwaitInSync()
	b.Proxy.Writes()
	b.Post("/teams", `{"name": "$new", "labels": {"tier": "web"}, "namespace_patterns": ["$new-pr-*"]}`).Want(201)
	expect(b, "allow $new"+calls, "allow $third/a $new/b 9000")
	written := writtenNamespaces(b)
	require.NotContains(t, written, "shop")
	require.NotContains(t, written, "third")
	b.CreateNamespace("$new-pr-1", nil)
	await(b, "allow $new-pr-1"+calls, "allow $third/a $new-pr-1/b 9000", "deny $third/a $new-pr-1/b 1")

	require.Contains(t, teamWarnings(b, "$shop", `{"labels": null}`), "is no longer included")
	expect(b, "deny $shop"+calls, "deny $third/a $shop/b 9000", "allow $new"+calls)
	b.Delete("/teams/$new").Want(204)
	expect(b, "deny $new"+calls, "deny $new-pr-1"+calls, "deny $third/a $new/b 9000")
	require.Len(t, exceptions(b.Client, "?status=dormant"), 2, "they outlast the teams that they matched")
	requireIdleSweep(b)
}

func TestAllTeamsIncludesNoRetiredOrUnownedNamespace(t *testing.T) {
	b := scene(t)
	b.Patch("/network/settings", `{"platform_namespaces": ["$ingress"]}`).Want(200)
	b.Patch("/teams/$shop", `{"namespaces": ["$shop", "$shop-old"]}`).Want(200)
	except(b, fromAllTeams+toLedger)
	except(b, `"source": {"kind": "cidr", "cidr": "192.0.2.0/24"}, "target": {"teams": "*"}, "ports": [{"port": 7}]`)
	const calls = "/a $pay/ledger 9080"
	expect(b, "allow $shop-old"+calls, "allow 192.0.2.1 $shop-old/a 7")

	b.Patch("/teams/$shop", `{"namespaces": ["$shop"]}`).Want(200)
	b.CreateNamespace("$unowned", nil)
	b.CreateNamespace("$forged", map[string]string{naming.TeamLabel: b.N("$shop")})
	b.Sweep()
	expect(b, "allow $shop"+calls, "allow $third"+calls, "deny $shop-old"+calls, "deny $unowned"+calls, "deny $forged"+calls,
		"deny 203.0.113.7 $pay/ledger 9080", "deny 192.0.2.1 $shop-old/a 7")
	require.Empty(t, b.Policies("$forged"))
}

func TestANamedPortFollowsPodsAndSurvivesARestartWithoutAWrite(t *testing.T) {
	b := scene(t)
	b.Patch("/network/settings", `{"platform_namespaces": []}`).Want(200)
	e := except(b, `"source": {"kind": "namespace", "namespace": "$ingress", "pods": "app=prometheus"}, "target": {"teams": "*"}, "ports": [{"name": "metrics"}]`)
	require.Equal(t, []api.Port{{Name: "metrics", Protocol: "TCP"}}, e.Ports)
	const scrapes = " $ingress/prometheus "
	expect(b, "deny"+scrapes+"$shop/web 9100")

	runPod(b, "$shop", "web-1", podSpec{container: "ports: [{name: metrics, containerPort: 9100}, {name: admin, containerPort: 9000}]"})
	runPod(b, "$shop", "db-1", podSpec{container: "ports: [{name: sql, containerPort: 9100}]"})
	runPod(b, "$third", "api-1", podSpec{container: "ports: [{name: metrics, containerPort: 9200}]"})
	rows := []string{
		"allow" + scrapes + "$shop/web 9100", "deny" + scrapes + "$shop/web 9000", "deny" + scrapes + "$shop/db 9100",
		"allow" + scrapes + "$third/api 9200", "deny" + scrapes + "$shop/web 9200", "deny $ingress/other $shop/web 9100",
	}
	await(b, rows...)
	b.AwaitInSync()
	require.Empty(t, exception(b, e.ID).Warnings)
	require.True(t, harness.As[api.Team](b.Get("/teams/$shop")).Applied)

	b.Stop()
	b = b.Serve()
	b.Sweep()
	require.Empty(t, writtenNamespaces(b))
	expect(b, rows...)

	require.NoError(t, b.Kube.CoreV1().Pods(b.N("$shop")).Delete(context.Background(), "web-1", metav1.DeleteOptions{}))
	await(b, "deny"+scrapes+"$shop/web 9100", "allow"+scrapes+"$third/api 9200")
}

func TestARangeOrANamePicksAmongAServicesPorts(t *testing.T) {
	b := scene(t)
	b.CreateService("$pay", "queue", func(s *corev1.ServiceSpec) { s.Ports[0].Name = "amqp" }, harness.Port(5672, 5673), harness.Port(9000, 9001), harness.Port(9100, 9101))
	e := except(b, shopTo+`{"team": "$pay", "service": "queue"}, "ports": [{"name": "amqp"}, {"port": 9000, "end_port": 9050}]`)
	require.Equal(t, []api.Port{{Port: 5673, Protocol: "TCP"}, {Port: 9001, Protocol: "TCP"}}, e.PodPorts)
	expect(b, "allow $shop/a $pay/queue 5673", "allow $shop/a $pay/queue 9001", "deny $shop/a $pay/queue 9002", "deny $shop/a $pay/queue 9101")
	b.Post("/network/exceptions", `{`+shopTo+`{"team": "$pay", "service": "queue"}, "ports": [{"name": "metrics"}]}`).Refused(422, "amqp/TCP")
	b.Patch("/teams/$pay/services/queue", `{"ports": [{"port": 1, "end_port": 2}]}`).Refused(422, "end_port")
}

func TestASelectorAtEitherEndLetsARestrictedTeamOut(t *testing.T) {
	b := restrictedScene(t)
	except(b, fromWebTeams+toLedger)
	except(b, fromWebTeams+`"target": {"kind": "cidr", "cidr": "203.0.113.0/24"}, "ports": [{"port": 440, "end_port": 450}]`)
	except(b, shopTo+`{"teams": "role=store"}, "ports": [{"port": 7}]`)
	rows := []string{" $shop/a $pay/ledger 9080", shopLeaves, " $shop/a $third/b 7"}
	expect(b, "deny"+rows[0], "deny"+rows[1], "deny"+rows[2])

	b.Patch("/teams/$shop", `{"labels": {"tier": "web"}}`).Want(200)
	b.Patch("/teams/$third", `{"labels": {"role": "store"}, "isolation": "off"}`).Want(200)
	expect(b, "allow"+rows[0], "allow"+rows[1], "allow"+rows[2], "deny $shop/a 203.0.113.7 451", "deny $shop/a $third/b 8", "deny $shop/a $pay/b 7")
	b.Post("/teams", `{"name": "$new", "labels": {"role": "store"}}`).Want(201)
	expect(b, "allow $shop/a $new/b 7")
	requireIdleSweep(b)

	b.Patch("/teams/$shop", `{"labels": {}}`).Want(200)
	b.Patch("/teams/$third", `{"labels": {}}`).Want(200)
	expect(b, "deny"+rows[0], "deny"+rows[1], "deny"+rows[2])
}

func TestAMemberSeesTheSelectorsThatIncludeTheirTeamAndNoOtherTeamsLabels(t *testing.T) {
	b := scene(t)
	b.Patch("/network/settings", `{"team_admins_approve": true}`).Want(200)
	b.Patch("/teams/$shop", `{"labels": {"tier": "web"}}`).Want(200)
	caller, owner, outsider := user(b, "caller", "$shop", "admin"), user(b, "owner", "$pay", "admin"), user(b, "outsider", "$third", "admin")
	e := except(b, fromWebTeams+toLedger+`, "labels": {"ticket": "SEC-12"}`)
	path := "/network/exceptions/" + e.ID

	outsider.Get(path).Want(404)
	require.Empty(t, exceptions(outsider, ""))
	for _, member := range []harness.Client{caller, owner} {
		shown := exceptions(member, "")
		require.Len(t, shown, 1)
		require.False(t, shown[0].Can.Edit || shown[0].Can.Delete || shown[0].CanSuspend)
		member.Patch(path, `{"labels": null}`).Refused(403, "system admin")
		member.Delete(path).Refused(403, "system admin")
	}
	require.Empty(t, exceptions(owner, "?source_team=$shop"), "that would tell shop's labels")
	require.Empty(t, harness.As[api.TeamList](owner.Get("/teams?selector=tier=web").Want(200)).Items)
	for _, patch := range []string{`{"labels": {"tier": "web"}}`, `{"labels": null}`, `{"admit_platform": false}`, `{"admit_own_team": true}`} {
		outsider.Patch("/teams/$third", patch).Refused(403, "system admin")
	}

	for query, want := range map[string]int{
		"team=$shop": 1, "source_team=$shop": 1, "target_team=$pay": 1, "target_team=$shop": 0, "team=$third": 0,
		"source_kind=teams": 1, "target_kind=teams": 0, "q=sec-12": 1, "q=teams:tier": 1,
		"label=ticket": 1, "label=ticket=SEC-12": 1, "label=ticket=SEC": 0, "label=ticket&label=owner": 0, "status=suspended": 0,
	} {
		require.Len(t, exceptions(b.Client, "?"+query), want, query)
	}
	for _, query := range []string{"selector=tier=web", "q=tier=web"} {
		require.Len(t, harness.As[api.TeamList](b.Get("/teams?"+query).Want(200)).Items, 1, query)
	}
	b.Get("/teams?selector=a=b=c").Refused(422, "not a selector")
	b.Patch("/teams/$shop", `{"labels": {"bulkhead.dev/team": "other"}}`).Refused(422, "cannot be set")
	b.Post(path+"/suspend", `{}`).Want(200)
	require.Len(t, exceptions(caller, "?status=suspended"), 1)
	require.Empty(t, exceptions(caller, "?status=active"))
}
