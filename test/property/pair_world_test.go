package property

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file draws two teams that call each other and hosts outside, each of which may be isolated and restricted.

// What enforces the policies.
const (
	plainOnly = "NetworkPolicies alone"
	onCilium  = "Cilium"
	adminTier = "NetworkPolicies and the admin tier"
)

var (
	pairNamespaces = []string{"shop", "pay", "jobs"}
	fromShop       = []records.Source{{Kind: records.FromTeam, Team: "shop"}, modeltest.Checkout(), {Kind: records.FromNamespace, Namespace: "shop"}}
	manySources    = []records.Source{
		modeltest.Teams("*"), modeltest.Teams("tier=web"), modeltest.Teams("tier!=web"), {Kind: records.FromTeam, Team: "pay"},
		{Kind: records.FromNamespace, Namespace: "ingress", Pods: "app=a"}, {Kind: records.FromNamespace, Namespace: "jobs", Pods: "app=b"},
	}
	portRange      = records.Port{Port: 6000, EndPort: 8080, Protocol: "TCP"}
	outsideTargets = []records.Target{
		{Kind: records.ToCIDR, CIDR: "192.0.2.0/24"}, {Kind: records.ToCIDR, CIDR: "10.9.0.0/16"}, {Kind: records.ToInternet},
		{Kind: records.ToDomain, Domain: "a.example.com"}, {Kind: records.ToDomain, Domain: "*.example.com"},
		{Kind: records.ToAPIServer}, {Kind: records.ToNamespace, Namespace: "ingress"},
	}
)

// drawPair returns a cluster that is in sync.
func drawPair(t *rapid.T, enforcer string) *modeltest.World {
	w := modeltest.New()
	w.Draft.Remove(w.Records.Team("third"))
	w.AddNamespace("jobs")
	w.AddNamespace("ingress")
	w.AddClusterDNS()
	w.AddNode("node", "10.0.0.1", "10.244.0.0/24")
	w.ServeAPIServer("10.0.0.1")
	w.ReadEveryPolicyKind()
	switch enforcer {
	case onCilium:
		w.RunCilium(nil)
	case plainOnly:
		w.UsePlugin(plugin.KubeRouter)
	}
	drawPairChange(t, w, enforcer)
	return w
}

// addTenantsEgressPolicy limits some of shop's pods, in a way that leaves the blocked ranges closed.
func addTenantsEgressPolicy(t *rapid.T, w *modeltest.World) {
	w.AddPolicy("shop", "the-tenants", fmt.Sprintf("policyTypes: [Egress], podSelector: %s, egress: %s",
		oneOf(t, "tenant's selector", "{}", "{matchLabels: {app: a}}"), oneOf(t, "tenant's rules", "[]", "[{to: [{ipBlock: {cidr: 198.51.100.0/24}}]}]")))
}

// drawPairChange replaces the teams, settings, Services and exceptions.
func drawPairChange(t *rapid.T, w *modeltest.World, enforcer string) {
	jobsOwner := oneOf(t, "team of jobs", "shop", "shop", "pay")
	for _, name := range []string{"shop", "pay"} {
		team := &records.Team{
			Name: name, Namespaces: []records.Namespace{{Name: name, Origin: records.Created}}, NodePorts: records.NodePortsInherit,
			Isolation: oneOf(t, "isolation", records.IsolationOn, records.IsolationOn, records.IsolationOff),
			Egress:    oneOf(t, "egress", records.EgressRestricted, records.EgressOpen),
			Labels:    oneOf(t, "labels", nil, map[string]string{"tier": "web"}),

			BlocksPlatform: oneOf(t, "blocks the platform", false, false, true), BlocksOwnTeam: oneOf(t, "blocks its own team", false, false, true),
		}
		if name == jobsOwner {
			team = team.With(records.Namespace{Name: "jobs", Origin: records.Created})
		}
		w.Draft.Put(team)
	}
	w.ChangeSettings(func(s *records.Settings) {
		s.IsolationEnabled = oneOf(t, "global switch", true, true, true, true, true, false)
		s.AdminTier = enforcer == adminTier && oneOf(t, "admin_tier", true, true, true, false)
		s.BlockedRanges = oneOf(t, "blocked", nil, []string{"192.0.2.0/25"}, []string{"10.9.0.0/16", "192.0.2.128/25"}, []string{"192.0.2.0/24"})
	})
	for _, service := range [][2]string{{"shop", "checkout"}, {"pay", "ledger"}} {
		w.AddServiceSpec(service[0], service[1], fmt.Sprintf("type: %s, selector: {app: %s}, ports: [{port: 80, targetPort: %d}]",
			oneOf(t, "type", "ClusterIP", "ClusterIP", "NodePort"), oneOf(t, "app", "a", "b"), oneOf(t, "pod port", podPorts...)))
		w.Draft.Put(&records.Service{Team: service[0], Namespace: service[0], Name: service[1], Strict: oneOf(t, "strict", false, false, true)})
	}
	for _, namespace := range pairNamespaces {
		drawPods(t, w, namespace)
	}
	for i := range 4 {
		drawPairException(t, w, fmt.Sprint(i))
	}
}

// drawPods replaces a namespace's two pods. Each may have a port named metrics.
func drawPods(t *rapid.T, w *modeltest.World, namespace string) {
	for _, labels := range selectors[:2] {
		w.AddDeclaringPod(namespace, labels["app"], labels, oneOf(t, "named port", nil, map[string]int32{"metrics": 8080}, map[string]int32{"metrics": 9090}))
	}
}

func drawPairException(t *rapid.T, w *modeltest.World, id string) {
	old := w.Records.Exception(id)
	port := modeltest.TCP(oneOf(t, "port", podPorts...))
	switch shape := oneOf(t, "exception", "as it is", "outside", "into pay", "outside", "into shop", "across teams", "across teams", "suspended", "none"); {
	case shape == "none" && old != nil:
		w.Draft.Remove(old)
	case shape == "suspended" && old != nil:
		old = new(*old)
		old.Suspension = oneOf(t, "suspension", nil, &records.Suspension{By: "ann"})
		w.Draft.Put(old)
	case shape == "across teams":
		target := oneOf(t, "target", records.Target{Teams: "*"}, records.Target{Teams: "tier=web"}, records.Target{Team: "pay"}, modeltest.Ledger())
		ports := oneOf(t, "ports", []records.Port{port}, []records.Port{modeltest.Named("metrics")}, []records.Port{port, modeltest.Named("metrics")}, []records.Port{portRange})
		if target.Service != "" {
			ports = nil
		}
		w.Except(id, oneOf(t, "source", slices.Concat(manySources, fromShop)...), target, ports...)
	case shape == "outside":
		w.Except(id, oneOf(t, "source", append(fromShop, manySources[0])...), oneOf(t, "target", outsideTargets...), oneOf(t, "ports", nil, []records.Port{port}, []records.Port{portRange})...)
	case shape == "into pay" && rapid.Bool().Draw(t, "whole team"):
		w.Except(id, oneOf(t, "source", fromShop...), records.Target{Team: "pay"}, port)
	case shape == "into pay":
		w.Except(id, oneOf(t, "source", append(fromShop, records.Source{Kind: records.FromAny})...), modeltest.Ledger())
	case shape == "into shop":
		w.Except(id, records.Source{Kind: records.FromTeam, Team: "pay"}, records.Target{Team: "shop", Namespace: "shop", Service: "checkout"})
	}
}

// drawQuarantines starts or lifts one of a team or a service, or leaves them.
func drawQuarantines(t *rapid.T, w *modeltest.World) {
	subject := oneOf(t, "quarantined", records.Target{Team: "shop"}, records.Target{Team: "pay"}, modeltest.Ledger(), records.Target{Team: "shop", Namespace: "shop", Service: "checkout"})
	var old *records.Quarantine
	for old = range w.Records.Quarantines("") {
		break
	}
	if old != nil && rapid.Bool().Draw(t, "lift") {
		w.Draft.Remove(old)
	} else {
		w.Quarantine(subject.InWords(), subject)
	}
}

// settle applies plans until none is left. One key's plan may depend on another's objects.
func settle(w *modeltest.World) {
	for range 2 {
		w.Settle(netpol.Renderer{})
	}
}
