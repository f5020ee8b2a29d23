package findings_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func egressCases() []testCase {
	return slices.Concat(openEgressCases(), otherEgressCases(), restrictionCases(), blockedRangeCases(), blockedExceptionCases())
}

func restrictWithoutDNS(team string) func(*cluster) {
	return func(c *cluster) { c.SetEgress(team, records.EgressRestricted) }
}

func restrict(team string) func(*cluster) {
	return func(c *cluster) {
		c.AddClusterDNS()
		c.SetEgress(team, records.EgressRestricted)
	}
}

func block(ranges ...string) func(*cluster) {
	return func(c *cluster) {
		c.ReadEveryPolicyKind()
		c.BlockRanges(ranges...)
	}
}

func emergencyStop(c *cluster) {
	c.ChangeSettings(func(s *records.Settings) { s.IsolationEnabled = false })
}

func adminTier(c *cluster) {
	c.ReadEveryPolicyKind()
	c.ChangeSettings(func(s *records.Settings) { s.AdminTier = true })
}

func egressPolicy(namespace, rules string) func(*cluster) {
	return policy(namespace, "policyTypes: [Egress], egress: ["+rules+"]")
}

func ciliumEgress(namespace, rules string) func(*cluster) {
	return func(c *cluster) {
		c.UsePlugin(plugin.Cilium)
		c.AddCiliumPolicy(namespace, "own", "endpointSelector: {}, "+rules)
	}
}

func adminEgress(priority int, rules string) func(*cluster) {
	return custom(fmt.Sprintf(`apiVersion: policy.networking.k8s.io/v1beta1, kind: ClusterNetworkPolicy, metadata: {name: all},
		spec: {tier: Admin, priority: %d, subject: {namespaces: {}}, egress: [%s]}`, priority, rules))
}

func calicoEgress(kind, metadata string) func(*cluster) {
	return custom("apiVersion: crd.projectcalico.org/v1, kind: " + kind + ", metadata: {" + metadata + "}, spec: {types: [Egress], egress: [{action: Allow}]}")
}

func inNamespace(name string) string {
	return "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + name + "}}"
}

func openEgressCases() []testCase {
	const open = "critical open-egress pay/NetworkPolicy/own"
	pay := restrict("pay")
	to := func(peer, ports string) func(*cluster) {
		return egressPolicy("pay", "{to: [{"+peer+"}], ports: ["+ports+"]}")
	}
	server := inNamespace("kube-system") + ", podSelector: {matchLabels: {k8s-app: kube-dns}}"
	localDNS := func(c *cluster) { c.AddNodeLocalDNS("-localip", "192.0.2.53") }
	return []testCase{
		{"a restricted team has no findings", setup{pay}, nil},
		{"an open team's egress policies are its own business", setup{restrict("shop"), egressPolicy("pay", "{}")}, nil},
		{"a rule with no target undoes a restriction", setup{pay, egressPolicy("pay", "{}")}, want{open: "lets pods out to any address"}},
		{"that is a warning until the team is isolated", setup{pay, payNotIsolated, egressPolicy("pay", "{}")}, want{"warning open-egress pay/NetworkPolicy/own": "any address"}},
		{"a range widens it", setup{pay, to("ipBlock: {cidr: 203.0.113.0/24}", "")}, want{open: "to 203.0.113.0/24,"}},
		{"so does another team", setup{pay, to(inNamespace("shop"), "")}, want{open: "to team shop,"}},
		{"and the platform", setup{pay, to(inNamespace("kube-system"), "{port: 53}")}, want{open: "to the platform,"}},
		{"its own team does not", setup{restrict("shop"), egressPolicy("shop", "{to: [{podSelector: {}}, {"+inNamespace("shop-pr-1")+"}]}")}, nil},
		{"nor do lookups", setup{pay, to(server, "{port: 53}, {port: 53, protocol: UDP}")}, nil},
		{"nor lookups at a server's address", setup{pay, localDNS, to("ipBlock: {cidr: 192.0.2.53/32}", "{port: 53}")}, nil},
		{"a DNS server's other ports do", setup{pay, to(server, "{port: 53, endPort: 9153}")}, want{open: "the platform"}},
		{"egress rules without their type count on Cilium", setup{pay, on(plugin.Cilium), policy("pay", "egress: [{}]")}, want{open: "any address", widenedInPay: ""}},
		{"and not on kube-router", setup{pay, on(plugin.KubeRouter), policy("pay", "egress: [{}]")}, want{widenedInPay: ""}},
	}
}

func otherEgressCases() []testCase {
	const open, lookups = "critical open-egress pay/CiliumNetworkPolicy/own", `toPorts: [{ports: [{port: "53"}], rules: {dns: [{matchPattern: "*"}]}}]`
	pay := restrict("pay")
	rule := func(rule string) func(*cluster) { return ciliumEgress("pay", "egress: [{"+rule+"}]") }
	domain := except(records.Source{Kind: records.FromTeam, Team: "pay"}, records.OutsideTarget(records.ToDomain, "api.example.com"))
	planned := setup{pay, adminTier, domain}.cluster()
	stale := "critical still-open pay/ClusterNetworkPolicy/" + netpol.PlannedCluster(planned.View, planned.Place("pay"))[0].GetName()
	return []testCase{
		{"Cilium's policy lets a restricted team out to a domain", setup{pay, rule("toFQDNs: [{matchName: example.com}]")}, want{open: "the domain example.com"}},
		{"or to an entity", setup{pay, rule("toEntities: [world]")}, want{open: "the entity world"}},
		{"or to another team's pods", setup{pay, rule("toEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: shop}}]")}, want{open: "team shop"}},
		{"it may watch lookups at the cluster's DNS", setup{pay, rule(`toEndpoints: [{matchLabels: {"k8s:io.kubernetes.pod.namespace": kube-system, "k8s:k8s-app": kube-dns}}], ` + lookups)}, nil},
		{"and not at the team's own", setup{pay, rule("toEndpoints: [{}], " + lookups)}, want{open: "the team's own DNS server"}},
		{"it may deny", setup{pay, ciliumEgress("pay", "egress: [{toEndpoints: [{}]}], egressDeny: [{toEntities: [world]}]")}, nil},
		{"a cluster-wide policy is reported once", setup{pay, restrict("shop"), adminTier, adminEgress(5, "{action: Accept, to: [{networks: [203.0.113.0/24]}]}")},
			want{"critical open-egress ClusterNetworkPolicy/all": "pods in pay, shop, shop-pr-1 out"}},
		{"a vendor's egress policy is not evaluated", setup{pay, on(plugin.Calico), calicoEgress("NetworkPolicy", "namespace: pay, name: own")},
			want{"warning unevaluated-policy pay/NetworkPolicy.crd.projectcalico.org/own": "what the pods here reach"}},
		{"that does not matter in an open team", setup{on(plugin.Calico), calicoEgress("NetworkPolicy", "namespace: pay, name: own")}, nil},

		{"Bulkhead's own objects for Cilium are not other people's", setup{pay, on(plugin.Cilium), domain, block("192.0.2.0/25")}, nil},
		{"nor are those of the admin tier", setup{pay, adminTier, domain, block("192.0.2.0/25")}, nil},
		{"one of those can outlast its exception", setup{pay, adminTier, domain, hold, expiresIn(-time.Minute)}, want{stale: "has expired"}},
	}
}

func restrictionCases() []testCase {
	const hostNetwork = "critical host-network pay/Deployment/agent"
	pay := restrict("pay")
	internet := except(modeltest.Checkout(), records.OutsideTarget(records.ToInternet, ""))
	return []testCase{
		{"no DNS is one finding for all restricted teams", setup{restrictWithoutDNS("pay"), restrictWithoutDNS("third")},
			want{"critical egress-dns Cluster/dns": "pods in pay, third cannot look up names, because no Service"}},
		{"it is a warning until one is isolated", setup{restrictWithoutDNS("pay"), payNotIsolated}, want{"warning egress-dns Cluster/dns": "cannot look up"}},
		{"and where only some of it is unknown", setup{pay, func(c *cluster) { c.AddNodeLocalDNS() }}, want{"warning egress-dns Cluster/dns": "may be unable"}},

		{"a host-network pod escapes a restriction", setup{pay, hostPod("pay", "agent")},
			want{hostNetwork: "", "critical host-network-egress pay/Deployment/agent": "in spite of the restriction of its egress."}},
		{"that is a warning until it is in force", setup{pay, payNotIsolated, hostPod("pay", "agent")}, want{hostNetwork: "", "warning host-network-egress pay/Deployment/agent": ""}},
		{"it escapes the blocked ranges too", setup{block("192.0.2.0/25"), hostPod("pay", "agent")},
			want{hostNetwork: "", "critical host-network-egress pay/Deployment/agent": "in spite of the blocked ranges."}},

		{"an open policy does not let a restricted caller out", setup{restrict("shop"), policy("pay", "ingress: [{}]")},
			want{"critical open-policy pay/NetworkPolicy/own": "restricted still needs an exception"}},
		{"an exception to the outside is its source's", setup{restrict("shop"), internet, expiresIn(time.Hour)}, want{"warning expiring-exception shop/Exception/e": "expires"}},
		{"its end blocks nothing in an open team", setup{internet, expiresIn(time.Hour)}, nil},
		{"a dormant one is not placed in its target", setup{restrict("shop"), except(modeltest.Checkout(), records.OutsideTarget(records.ToNamespace, "pay"))},
			want{"warning dormant-exception shop/Exception/e": "now in team pay"}},
	}
}

func blockedRangeCases() []testCase {
	const reopened, everywhere = "critical blocked-range-reopened pay/NetworkPolicy/own", "critical blocked-range-unenforced Cluster/blocked-ranges"
	ranges := block("192.0.2.0/25", "2001:db8::/48")
	to := func(block string) func(*cluster) { return egressPolicy("pay", "{to: [{ipBlock: {"+block+"}}]}") }
	const acceptAll = "{action: Accept, to: [{networks: [0.0.0.0/0]}]}"
	readOnly := func(c *cluster) {
		c.UsePlugin(plugin.Cilium)
		c.SetCiliumPart(facts.Availability{ReadOnly: "it may not write them"})
	}
	manyLabels := func(c *cluster) {
		for i := range 5 {
			c.AddPolicy("pay", fmt.Sprint("own", i), fmt.Sprintf("policyTypes: [Egress], podSelector: {matchLabels: {a%[1]d: x, b%[1]d: x}}", i))
		}
	}
	return []testCase{
		{"blocked ranges are no finding", setup{ranges}, nil},
		{"a rule with no target reopens them", setup{ranges, egressPolicy("pay", "{ports: [{port: 53}]}")}, want{reopened: "(192.0.2.0/25, 2001:db8::/48)"}},
		{"whatever the team's switch says", setup{ranges, payNotIsolated, to("cidr: 0.0.0.0/0")}, want{reopened: "(192.0.2.0/25)"}},
		{"in the emergency stop that is a warning", setup{ranges, emergencyStop, to("cidr: 192.0.2.7/32")}, want{"warning blocked-range-reopened pay/NetworkPolicy/own": ""}},
		{"an except for a part is not enough", setup{ranges, to("cidr: 0.0.0.0/0, except: [192.0.2.0/26]")}, want{reopened: ""}},
		{"several that hold it all are", setup{ranges, to("cidr: 0.0.0.0/0, except: [192.0.2.64/26, 192.0.2.0/26]")}, nil},
		{"pods and other ranges reopen nothing", setup{ranges, egressPolicy("pay", "{to: [{namespaceSelector: {}}, {ipBlock: {cidr: 192.0.2.128/25}}]}")}, nil},
		{"Cilium's deny beats a team's policy", setup{ranges, on(plugin.Cilium), egressPolicy("pay", "{}")}, nil},
		{"and so does the admin tier's", setup{ranges, adminTier, egressPolicy("pay", "{}"), adminEgress(1, acceptAll)}, nil},
		{"unless another policy ties with it", setup{ranges, adminTier, adminEgress(0, acceptAll)}, want{"critical blocked-range-reopened ClusterNetworkPolicy/all": "pods in pay, shop"}},
		{"that may deny them first itself", setup{ranges, adminTier, adminEgress(0, "{action: Deny, to: [{networks: [192.0.2.0/24]}]}, "+acceptAll)}, nil},

		{"a cause in the cluster is reported once", setup{ranges, readOnly, restrict("third")}, want{everywhere: "pods in pay, shop, shop-pr-1 from the blocked ranges, because on Cilium"}},
		{"in the emergency stop as a warning", setup{ranges, readOnly, emergencyStop}, want{"warning blocked-range-unenforced Cluster/blocked-ranges": "may not write"}},
		{"so is a cluster-wide policy that is in the way", setup{ranges, on(plugin.Calico), calicoEgress("GlobalNetworkPolicy", "name: all")},
			want{everywhere: "another kind", "warning unevaluated-policy GlobalNetworkPolicy.crd.projectcalico.org/all": "pods in pay, shop"}},
		{"a namespace's own cause is its finding", setup{ranges, manyLabels}, want{"critical blocked-range-unenforced pay/Namespace/pay": "so many labels"}},
		{"a range that holds a node may not do what it seems to", setup{block("10.0.0.0/24"), on(plugin.Cilium)}, want{"warning blocked-range-overlap Cluster/blocked-ranges": "not blocked"}},
	}
}

func blockedExceptionCases() []testCase {
	const blocked = "warning blocked-exception pay/Exception/e"
	ledger := except(modeltest.Checkout(), modeltest.Ledger())
	deny := func(peer string) func(*cluster) { return ciliumEgress("shop", "egressDeny: [{"+peer+"}]") }
	outside := func(kind records.TargetKind, value string) func(*cluster) {
		return except(modeltest.Checkout(), records.OutsideTarget(kind, value))
	}
	outsideBlocked := want{"warning blocked-exception shop/Exception/e": "blocks its calls at the source"}
	return []testCase{
		{"the source's own egress policy blocks an exception", setup{ledger, egressPolicy("shop", "")}, want{blocked: "its calls on 9080/TCP"}},
		{"also one that allows the outside", setup{ledger, on(plugin.KubeRouter), egressPolicy("shop", "{to: [{ipBlock: {cidr: 203.0.113.0/24}}]}")}, want{blocked: ""}},
		{"or the Service's port in place of the pods'", setup{ledger, egressPolicy("shop", "{to: [{"+inNamespace("pay")+"}], ports: [{port: 80}]}")}, want{blocked: "9080/TCP"}},
		{"one that allows the target does not", setup{ledger, egressPolicy("shop", "{to: [{"+inNamespace("pay")+"}]}")}, nil},
		{"nor one that may, by a label of the pods", setup{ledger, egressPolicy("shop", "{to: [{"+inNamespace("pay")+", podSelector: {matchLabels: {tier: db}}}]}")}, nil},
		{"nor one for other pods", setup{ledger, policy("shop", "policyTypes: [Egress], podSelector: {matchLabels: {app: other}}")}, nil},
		{"a whole team can be blocked", setup{except(records.Source{Kind: records.FromTeam, Team: "shop"}, records.Target{Team: "pay"}, modeltest.TCP(80)), egressPolicy("shop-pr-1", "")},
			want{"warning blocked-exception Exception/e": "80/TCP"}},
		{"in a restricted team Bulkhead's policy allows the call", setup{restrict("shop"), ledger, egressPolicy("shop", "")}, nil},
		{"but a deny beats it", setup{restrict("shop"), ledger, deny("toEntities: [cluster]")}, want{blocked: ""}},
		{"for a range too", setup{restrict("shop"), outside(records.ToCIDR, "203.0.113.0/24"), deny("toCIDR: [203.0.113.0/24]")}, outsideBlocked},
		{"and for a domain", setup{restrict("shop"), outside(records.ToDomain, "*.example.com"), deny("toEntities: [world]")}, outsideBlocked},
		{"a deny of something else does not", setup{restrict("shop"), outside(records.ToInternet, ""), deny("toCIDR: [192.0.2.0/24]")}, nil},
		{"an exception that limits nothing yet is not blocked", setup{outside(records.ToInternet, ""), egressPolicy("shop", "")}, nil},
	}
}

func TestOnlyTheSourceIsToldWhichOfItsPoliciesBlocks(t *testing.T) {
	found := setup{except(modeltest.Checkout(), modeltest.Ledger()), egressPolicy("shop", "")}.cluster().find("")
	if len(found) != 1 || found[0].Code != findings.BlockedException {
		t.Fatalf("found %v", keys(found))
	}
	if f := found[0]; strings.Contains(f.Message, "shop/own") || !strings.Contains(f.ForSource, "policy shop/own") {
		t.Errorf("for all: %q; for the source: %q", f.Message, f.ForSource)
	}
}
