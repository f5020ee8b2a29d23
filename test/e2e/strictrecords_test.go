package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const payToLedger = `"source": {"kind": "team", "team": "$pay"}, ` + toLedger

func TestAStrictTeamAdmitsOnlyItsExceptionsAndRetiresThatWay(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$pay", `{"namespaces": ["$pay", "$pay-jobs"]}`).Want(200)
	b.Post("/network/exceptions", "{"+payToLedger+"}").Refused(422, "inside_team")
	prepared := except(b, payToLedger+`, "ports": [{"port": 80}], "inside_team": true`)
	require.Contains(t, strings.Join(prepared.Warnings, "\n"), "has no effect until")

	end := expectThroughout(b, b.Proxy, "allow $pay-jobs/a $pay/ledger 9080", "allow $pay/a $pay/b 1")
	team := harness.As[api.Team](b.Patch("/teams/$pay", `{"admit_platform": false, "admit_own_team": false}`).Want(200))
	end()
	require.True(t, team.Applied && !team.AdmitPlatform && !team.AdmitOwnTeam, "%+v", team)
	expect(b, "deny $ingress/a $pay/b 1", "deny $pay-jobs/a $pay/b 1", "deny $pay-jobs/a $pay/ledger 9090", "allow $ingress/a $shop/b 1")
	except(b, payToLedger+`, "ports": [{"port": 9090}]`)
	expect(b, "allow $pay-jobs/a $pay/ledger 9090")

	b.Patch("/teams/$pay", `{"namespaces": ["$pay"], "display_name": "Pay"}`).Want(200)
	b.Stop()
	b = b.Serve()
	b.Sweep()
	expect(b, "deny $ingress/a $pay-jobs/b 1", "deny $ingress/a $pay/b 1")
	b.Patch("/teams/$pay", `{"admit_platform": true}`).Want(200)
	expect(b, "deny $ingress/a $pay-jobs/b 1", "allow $ingress/a $pay/b 1")
}

func TestAStrictServiceAdmitsOnlyTheExceptionsToIt(t *testing.T) {
	b := scene(t)
	b.Patch("/network/settings", `{"node_ports": "open"}`).Want(200)
	b.EditService("$pay", "ledger", func(s *corev1.ServiceSpec) { s.Type = corev1.ServiceTypeNodePort })
	owner, editor := user(b, "owner", "$pay", "admin"), user(b, "editor", "$pay", "editor")
	except(b, shopTo+`{"team": "$pay"}, "ports": [{"port": 7}]`)
	except(b, checkoutToLedger+`, "ports": [{"port": 80}]`)
	await(b, "allow 203.0.113.7 $pay/ledger 9080")

	const path = "/teams/$pay/services/ledger"
	editor.Patch(path, `{"strict": true}`).Refused(403, "role admin")
	service := harness.As[api.Service](owner.Patch(path, `{"strict": true}`).Want(200))
	require.True(t, service.Strict)
	require.Empty(t, service.StrictProblem)
	require.Equal(t, api.ServiceExposureClosed, service.Exposure)
	closed := []string{"deny $pay/a $pay/ledger 9080", "deny $ingress/a $pay/ledger 9080", "deny 203.0.113.7 $pay/ledger 9080", "deny $shop/a $pay/ledger 7"}
	expect(b, append(closed, "allow $shop/checkout $pay/ledger 9080", "allow $shop/a $pay/b 7", "allow $pay/a $pay/b 1", "allow $ingress/a $pay/b 1")...)
	require.True(t, harness.As[api.Team](b.Get("/teams/$pay")).Applied)
	require.False(t, harness.As[api.NamespaceList](b.Get("/namespaces?q=$pay")).Items[0].Open)
	requireIdleSweep(b)

	b.DeleteService("$pay", "ledger")
	harness.Eventually(t, "the service says that it is gone", func() bool {
		return strings.Contains(harness.As[api.Service](b.Get(path)).StrictProblem, "stay closed")
	})
	b.Sweep()
	expect(b, closed...)
	b.CreateService("$pay", "twin", func(s *corev1.ServiceSpec) { s.Type, s.Selector["app"] = corev1.ServiceTypeNodePort, "ledger" }, harness.Port(80, 9080))
	require.Equal(t, api.ServiceExposureClosed, harness.As[api.Service](b.Get("/teams/$pay/services/twin").Want(200)).Exposure)
	editor.Delete(path).Want(403)
	require.Contains(t, owner.Delete(path).Want(200).Body, "was strict")
	expect(b, "allow $pay/a $pay/ledger 9080")
}

func TestATeamItsServicesAndItsNamespacesShowAQuarantine(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$pay", `{"isolation": "off"}`).Want(200)
	e := except(b, checkoutToLedger)
	id := harness.As[api.Quarantine](b.Post("/network/quarantines", `{"team": "$pay", "reason": "a miner"}`).Want(201)).ID

	teams := harness.As[api.TeamList](b.Get("/teams?q=quarantined")).Items
	require.Len(t, teams, 1)
	require.Equal(t, id, teams[0].Quarantines[0].ID)
	require.Equal(t, id, harness.As[api.Service](b.Get("/teams/$pay/services/ledger")).QuarantineID)
	namespace := harness.As[api.NamespaceList](b.Get("/namespaces?q=$pay")).Items[0]
	require.Equal(t, id, namespace.QuarantineID)
	require.False(t, namespace.Open || namespace.Isolated)
	require.True(t, exception(b, e.ID).Quarantined)
}

func TestATeamsAdminOffersAccessToTheirOwnService(t *testing.T) {
	b := restrictedScene(t)
	owner, caller := user(b, "owner", "$pay", "admin"), user(b, "caller", "$third", "editor")
	const toThird = `{"source": {"kind": "team", "team": "$third"}, ` + toLedger + `, "ports": [{"port": 80}]}`
	owner.Post("/network/exceptions", toThird).Refused(403, "team_admins_approve")
	b.Patch("/network/settings", `{"team_admins_approve": true}`).Want(200)
	owner.Post("/network/exceptions", `{"source": {"kind": "any"}, `+toLedger+`}`).Refused(403, "system admin")
	owner.Post("/network/exceptions", `{"source": {"kind": "team", "team": "$third"}, "target": {"team": "$shop", "service": "checkout"}}`).Want(403)

	offer := harness.As[api.Exception](owner.Post("/network/exceptions", toThird).Want(201))
	require.Equal(t, "owner", offer.ApprovedBy)
	expect(b, "allow $third/a $pay/ledger 9080", "deny $third/a $pay/ledger 9090")
	waiting := harness.As[api.Exception](owner.Post("/network/exceptions", "{"+checkoutToLedger+"}").Want(201))
	require.True(t, waiting.CanWithdraw && !waiting.Can.Approve, "%+v", waiting)
	expect(b, "deny $shop/checkout $pay/ledger 9080")

	b.Stop()
	b = b.Serve()
	owner, caller = b.WithToken(owner.Token), b.WithToken(caller.Token)
	require.True(t, exception(b, offer.ID).Offered)
	owner.Patch("/network/exceptions/"+offer.ID, `{"ports": [{"port": 9090}]}`).Want(200)
	decide(b.Client, "approve", waiting).Want(200)
	expect(b, "deny $third/a $pay/ledger 9080", "allow $third/a $pay/ledger 9090", "allow $shop/checkout $pay/ledger 9080")
	caller.Delete("/network/exceptions/" + offer.ID).Want(204)

	owner.Patch("/teams/$pay/services/ledger", `{"strict": true}`).Want(200)
	owner.Post("/network/exceptions", "{"+payToLedger+`, "ports": [{"port": 80}]}`).Want(201)
	expect(b, "allow $pay/a $pay/ledger 9080", "deny $pay/a $pay/ledger 9090", "deny $third/a $pay/ledger 9090")
}
