package findings_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const widenedInShop, widenedInPay = "warning widened-policy shop/NetworkPolicy/own", "warning widened-policy pay/NetworkPolicy/own"

func acrossTeamsCases() []testCase {
	return slices.Concat(widenedCases(), strictCases(), quarantineCases(), selectorCases())
}

func shutsOut(team string, platform, ownTeam bool) func(*cluster) {
	return func(c *cluster) {
		c.ChangeTeam(team, func(t *records.Team) { t.BlocksPlatform, t.BlocksOwnTeam = platform, ownTeam })
	}
}

func strictLedger(c *cluster) { c.MakeStrict(modeltest.Ledger()) }

func strictWithoutPods(c *cluster) {
	c.MakeStrict(records.Target{Team: "pay", Namespace: "pay", Service: "gone"})
}

func ledgerIngress(c *cluster) {
	c.in.Routes = []facts.Route{{Protocol: "TCP", Backend: facts.Backend{Object: "Ingress/web", Namespace: "pay", Service: "ledger", Port: 80}}}
}

func ledgerWebhook(c *cluster) {
	c.in.Callbacks = []facts.Backend{{Object: "ValidatingWebhookConfiguration/hook", Namespace: "pay", Service: "ledger", Port: 80}}
}

func widenedCases() []testCase {
	system, denyAll := namespace("kube-system"), policy("shop", "policyTypes: [Ingress]")
	ledgerOnly := policy("pay", "podSelector: {matchLabels: {app: ledger}}, policyTypes: [Ingress]")
	return []testCase{
		{"isolation widens a default deny", setup{system, denyAll}, want{widenedInShop: "`bulkhead teams update shop --admit-platform=false --admit-own-team=false`"}},
		{"each flag mends its part", setup{system, denyAll, shutsOut("shop", true, false)}, want{widenedInShop: "admits the team's other namespaces to every pod"}},
		{"and both end the finding", setup{system, denyAll, shutsOut("shop", true, true)}, nil},
		{"a policy on some pods needs a strict service", setup{system, ledgerOnly, shutsOut("pay", true, true)}, want{widenedInPay: "`bulkhead services update pay/pay/ledger --strict`"}},
		{"which ends the finding", setup{system, ledgerOnly, strictLedger}, nil},
		{"a CiliumNetworkPolicy is widened too", setup{on(plugin.Cilium), custom(`apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {namespace: pay, name: own},
			spec: {endpointSelector: {matchLabels: {app: ledger}}, ingress: [{fromEndpoints: [{matchLabels: {app: api}}]}]}`)},
			want{"warning widened-policy pay/CiliumNetworkPolicy/own": "pay/pay/ledger --strict"}},
		{"nothing is widened before isolation", setup{system, ledgerOnly, payNotIsolated}, nil},
		{"nor if the team's policies together admit as much", setup{system, ledgerOnly, func(c *cluster) {
			c.AddPolicy("pay", "base", "ingress: [{from: [{podSelector: {}}, {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]}]")
		}}, nil},
	}
}

func strictCases() []testCase {
	const opened, blocked = "critical strict-opened pay/NetworkPolicy/own", "critical platform-blocked pay/Service/ledger"
	system, closedPay := namespace("kube-system"), shutsOut("pay", true, false)
	controller := records.Source{Kind: records.FromNamespace, Namespace: "kube-system", Pods: "app=ingress"}
	allPorts := records.Port{Port: 9000, EndPort: 9100, Protocol: "TCP"}
	fromPlatform := policy("pay", "ingress: [{from: [{podSelector: {}}, {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]}]")
	return []testCase{
		{"a policy that admits the platform opens a strict team", setup{system, closedPay, fromPlatform}, want{opened: "lets platform namespaces in"}},
		{"so does one that admits its other namespaces", setup{shutsOut("shop", false, true), policy("shop", "ingress: [{from: [{namespaceSelector: {matchLabels: {bulkhead.dev/team: shop}}}]}]")},
			want{"critical strict-opened shop/NetworkPolicy/own": "the team's other namespaces"}},
		{"any rule opens a strict service", setup{strictLedger, policy("pay", "ingress: [{from: [{podSelector: {}}]}]")}, want{opened: "into the strict service ledger."}},
		{"one on another label may", setup{strictLedger, policy("pay", "podSelector: {matchLabels: {tier: db}}, ingress: [{from: [{podSelector: {}}]}]")},
			want{"warning strict-opened pay/NetworkPolicy/own": "if that has any of the pods with tier=db"}},
		{"one on other pods does not", setup{strictLedger, policy("pay", "podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {}}]}]")}, nil},
		{"a strict service without pods closes nothing", setup{strictWithoutPods},
			want{"critical strict-inexact pay/Service/gone": "no pod is closed"}},
		{"an Ingress into a team that admits the platform works", setup{system, ledgerIngress}, nil},
		{"one into a strict team does not", setup{system, ledgerIngress, closedPay}, want{blocked: "team pay does not admit the platform"}},
		{"both are warnings before isolation", setup{system, ledgerIngress, closedPay, payNotIsolated, strictWithoutPods},
			want{"warning platform-blocked pay/Service/ledger": "", "warning strict-inexact pay/Service/gone": ""}},
		{"an exception for the controller mends the Ingress", setup{system, ledgerIngress, closedPay, except(controller, records.Target{Teams: "*"}, allPorts)}, nil},
		{"which for a strict service must name it", setup{system, ledgerIngress, strictLedger, except(controller, records.Target{Teams: "*"}, allPorts)}, want{blocked: "strict service"}},
		{"on OVN, a strict team does not admit the API server with the platform", setup{on(plugin.OVN), namespace("openshift-host-network"), ledgerWebhook, closedPay},
			want{"critical api-server-callback pay/Service/ledger": "", "warning host-network-platform openshift-host-network/Namespace/openshift-host-network": ""}},
		{"open node ports do not reach a strict service", setup{func(c *cluster) { c.AddService("pay", "ledger", corev1.ServiceTypeNodePort) }, strictLedger},
			want{"warning node-port-closed pay/Service/ledger": "those of a strict service"}},
		{"no controller follows an ExternalName into a strict team", setup{closedPay, service("shop", "alias", "type: ExternalName, externalName: ledger.pay.svc.cluster.local")}, nil},
	}
}

func quarantineCases() []testCase {
	quarantine := func(c *cluster) { c.Quarantine("q", records.Target{Team: "pay"}) }
	const holds, leaks = "warning quarantine Quarantine/q", "critical quarantine Quarantine/q"
	neighbours := policy("pay", "ingress: [{from: [{podSelector: {}}]}]")
	return []testCase{
		{"a quarantine is a finding, and what it blocks on purpose is not", setup{
			quarantine, except(modeltest.Checkout(), modeltest.Ledger()), ledgerIngress, strictLedger, func(c *cluster) { c.AddService("pay", "front", corev1.ServiceTypeNodePort) },
		}, want{holds: "ann has quarantined team pay"}},
		{"one that is not applied is critical", setup{hold, quarantine}, want{leaks: "does not hold all of its policies"}},
		{"so is one that another policy opens", setup{quarantine, neighbours, payNotIsolated}, want{leaks: "pay/own"}},
		{"unless a deny overrides that", setup{on(plugin.Cilium), quarantine, neighbours}, want{holds: "Lift it"}},
		{"a quarantined webhook is everyone's problem", setup{quarantine, payNotIsolated, ledgerWebhook}, want{holds: "", "critical api-server-callback pay/Service/ledger": "it is quarantined"}},
		{"a suspended exception is no finding", setup{except(modeltest.Checkout(), modeltest.Ledger()), func(c *cluster) {
			e := new(*c.Records.Exception("e"))
			e.Suspension = &records.Suspension{By: "ann"}
			c.Draft.Put(e)
		}}, nil},
	}
}

func selectorCases() []testCase {
	scrape := except(records.Source{Kind: records.FromTeam, Team: "shop"}, records.Target{Teams: "*"}, modeltest.Named("metrics"))
	declaring := func(labels map[string]string) func(*cluster) {
		return func(c *cluster) { c.AddDeclaringPod("pay", "exporter", labels, map[string]int32{"metrics": 9100}) }
	}
	exporter := declaring(map[string]string{"app": "exporter"})
	return []testCase{
		{"a name is not missed while the pods are unknown", setup{scrape}, want{"warning unreadable Cluster/pods": ""}},
		{"a name that nothing declares opens nothing", setup{scrape, func(c *cluster) { c.ListPods() }}, want{"warning named-port Exception/e": "declares the port metrics"}},
		{"one pod that declares it is enough", setup{scrape, exporter}, nil},
		{"a pod that is left out is its team's finding", setup{scrape, declaring(nil)}, want{"warning named-port pay/Namespace/pay": "has no label"}},
		{"an egress policy may allow the number behind a name", setup{scrape, exporter, egressPolicy("shop", "{ports: [{port: 9100}]}")}, nil},
		{"a selector that matches no team is dormant", setup{except(modeltest.Teams("tier=web"), modeltest.Ledger())}, want{"warning dormant-exception pay/Exception/e": "tier=web"}},
		{"one team of a selector can block its own calls", setup{except(modeltest.Teams("*"), modeltest.Ledger()), policy("third", "policyTypes: [Egress]")},
			want{"warning blocked-exception pay/Exception/e": "on 9080/TCP"}},
	}
}

// BenchmarkFindNamedPorts has 1,000 teams with ten workloads each, and one exception into all of them by a port's name.
func BenchmarkFindNamedPorts(b *testing.B) {
	c := setup{except(records.Source{Kind: records.FromAny}, records.Target{Teams: "*"}, modeltest.Named("metrics"), modeltest.Named("absent"))}.cluster()
	for i := range 1000 {
		team := fmt.Sprint("team", i)
		c.Draft.Put(&records.Team{Name: team, Isolation: records.IsolationOn, Namespaces: []records.Namespace{{Name: team, Origin: records.Created}}})
		c.AddNamespace(team)
		for j := range 10 {
			c.AddDeclaringPod(team, fmt.Sprint("app", j), map[string]string{"app": fmt.Sprint("app", j)}, map[string]int32{"metrics": 9100})
		}
	}
	hold(c)
	for b.Loop() {
		findings.Find(c.View, "", c.in)
	}
}
