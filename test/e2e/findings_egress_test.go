package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFindingsNameWhatUndoesOrBlocksEgress(t *testing.T) {
	b := scene(t)
	b.Patch("/network/settings", `{"platform_namespaces": ["$ingress"], "cluster_dns": ["192.0.2.53"]}`).Want(200)
	shop, pay := user(b, "s", "$shop", "admin"), user(b, "p", "$pay", "admin")

	// Both ends hear of a blocked exception, and only its source which policy blocks it.
	ownPolicy(b, "$shop", "closed", "podSelector: {}, policyTypes: [Egress]")
	blocked := "warning blocked-exception $pay Exception/" + except(b, checkoutToLedger).ID
	requireFindings(b, shop, map[string]string{blocked: "policy $shop/closed"})
	requireFindings(b, pay, map[string]string{blocked: "Ask the source's team"})

	b.Patch("/teams/$shop", `{"egress": "restricted"}`).Want(200)
	b.Patch("/network/settings", `{"plugin": "kube-router", "blocked_ranges": ["192.0.2.128/25"]}`).Want(200)
	ownPolicy(b, "$shop", "out", "podSelector: {}, policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 203.0.113.0/24}}]}]")
	ownPolicy(b, "$pay", "all", "podSelector: {}, policyTypes: [Egress], egress: [{}]")
	expiring := except(b, `"source": {"kind": "team", "team": "$shop"}, "target": {"kind": "internet"}, "expires_at": "`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"`)
	requireFindings(b, pay, map[string]string{"critical blocked-range-reopened $pay NetworkPolicy/all": "192.0.2.128/25"})
	requireFindings(b, shop, map[string]string{
		"critical open-egress $shop NetworkPolicy/out":         "203.0.113.0/24",
		"warning expiring-exception  Exception/" + expiring.ID: "expires",
	})

	// The finding of an exception to the outside is its source's to acknowledge.
	shop.Post("/network/acknowledgements", `{"code": "expiring-exception", "object": "Exception/`+expiring.ID+`", "reason": "meant to end"}`).Want(201)
	require.Len(t, listFindings(shop, "acknowledged=true"), 1)
}
