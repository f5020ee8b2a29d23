package guardrails

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestATenantCannotGetOutOfAQuarantineWithAPolicy(t *testing.T) {
	s := newScene(t)
	s.define(harness.CiliumPolicies)
	s.CreateService("$shop", "web", nil, harness.Port(80, 8080))
	s.CreateService("$pay", "ledger", nil, harness.Port(80, 8080))
	s.Post("/teams/$pay/services", `{"name": "ledger", "strict": true}`).Want(201)
	s.Patch("/teams/$shop", `{"isolation": "off"}`).Want(200)
	s.root.may("POST "+policies, allowAll)
	service := harness.As[api.Quarantine](s.Post("/network/quarantines", `{"team": "$shop", "service": "web", "reason": "a leak"}`).Want(201))
	require.Contains(t, strings.Join(service.StillPasses, "\n"), s.N("$shop/open"))
	s.settle()

	require.Contains(t, s.Kinds("$shop"), "quarantine")
	require.Contains(t, s.Kinds("$pay"), "strict")
	for _, p := range append(s.Policies("$shop"), s.Policies("$pay")...) {
		if path := strings.Replace(policies, "$shop", p.Namespace, 1) + "/" + p.Name; p.Name != "open" {
			s.tenant.mayNot("DELETE "+path, "", "only Bulkhead writes")
			s.tenant.mayNot("PATCH "+path, "metadata: {labels: null}", "only Bulkhead writes")
		}
	}

	const quarantined = "are quarantined"
	create := "POST " + policies + dryRun
	sibling := strings.Replace(create, "$shop", "$shop-db", 1)
	own := admitting("{podSelector: {}}")
	s.tenant.mayNot(create, own, quarantined)
	s.tenant.mayNot(create, "metadata: {name: out}, spec: {podSelector: {}, egress: [{}]}", quarantined)
	s.tenant.mayNot("POST "+ciliumPolicies+dryRun, ciliumPolicy("name: out", "specs: [{endpointSelector: {}, egress: [{toEntities: [world]}]}]"), quarantined)
	s.tenant.mayNot("PATCH "+policies+"/open", "spec: {egress: [{}]}", quarantined)
	s.tenant.may(create, "metadata: {name: closed}, spec: {podSelector: {}}")
	s.tenant.may("PATCH "+policies+"/open", "metadata: {labels: {a: b}}")
	s.tenant.may("DELETE "+policies+"/open", "")
	s.tenant.may(sibling, own)

	team := harness.As[api.Quarantine](s.Post("/network/quarantines", `{"team": "$shop", "reason": "a leak"}`).Want(201))
	s.Patch("/network/settings", `{"isolation_enabled": false}`).Want(200)
	s.settle()
	s.tenant.mayNot(sibling, own, quarantined)
	s.tenant.may(strings.Replace(create, "$shop", "$pay", 1), own)

	s.Delete("/network/quarantines/" + service.ID).Want(200)
	s.Delete("/network/quarantines/" + team.ID).Want(204)
	s.settle()
	s.tenant.may(create, own)
}
