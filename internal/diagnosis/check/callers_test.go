package check_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func runs(name plugin.Name) func(*cluster) {
	return func(c *cluster) {
		c.ReadEveryPolicyKind()
		c.UsePlugin(name)
	}
}

func except(source records.Source, target records.Target, ports ...records.Port) func(*cluster) {
	return func(c *cluster) {
		c.Except(fmt.Sprint("e", c.Records.Count(records.KindException)), source, target, ports...)
	}
}

func ciliumPolicy(spec string) func(*cluster) {
	return func(c *cluster) { c.AddCiliumPolicy("pay", "theirs", "endpointSelector: {}, "+spec) }
}

func (c *cluster) callers(t *testing.T, w *check.World) check.Callers {
	t.Helper()
	target, err := w.Find(t.Context(), w.Lookup("target", "pay/ledger"), nil, c.readPods)
	if err != nil {
		t.Fatal(err)
	}
	return w.Callers(target)
}

// describeCallers leaves out the pods' own node.
func describeCallers(callers []*check.Caller) string {
	var lines []string
	for _, c := range callers {
		if c.Grant == check.OwnNode {
			continue
		}
		line := fmt.Sprintf("%s: %s", c.Grant, c.Who)
		if c.Ports != nil {
			line += fmt.Sprint(" ", c.Ports)
		}
		line += map[bool]string{true: " (some pods)"}[c.SomePods] + map[bool]string{false: " (unlikely)"}[c.Likely] + map[bool]string{false: "?"}[c.Certain()]
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// agreesWithCheck fails if a connection is allowed, or may be, in a way that is not listed.
func (c *cluster) agreesWithCheck(t *testing.T, w *check.World, all check.Callers) {
	t.Helper()
	var sources []reach.End
	for _, address := range []string{"10.0.0.1", "10.0.0.2", "192.0.2.1", "198.51.100.1"} {
		sources = append(sources, w.AddressEnd(netip.MustParseAddr(address)))
	}
	for _, pod := range append(c.pods, modeltest.Pod("third", "spy", "n1", "10.1.0.40")) {
		if pod.Workload != "ledger" {
			sources = append(sources, w.PodEnds(pod)...)
		}
	}
	for _, target := range all.Pods {
		for _, source := range sources {
			for _, port := range []records.Port{modeltest.TCP(22), modeltest.TCP(9000), modeltest.TCP(9080), modeltest.TCP(9101), {Port: 9080, Protocol: "UDP"}} {
				side := w.Ingress(reach.Connection{Source: source, Target: target, Port: port})
				listed := slices.ContainsFunc(all.List, func(way *check.Caller) bool {
					decides := slices.ContainsFunc(way.Policies, func(p reach.Ref) bool { return slices.Contains(side.AllowedBy(), p) })
					unasked := way.Grant == check.NoPolicy || way.Grant == check.HostNetwork || way.Grant == check.OwnNode && side.Exempt
					return way.Likely && way.OnAny([]records.Port{port}) && (decides || unasked)
				})
				if listed != side.Allowed() {
					t.Errorf("from %s on %s: the check allows it: %t, and the list has it: %t", source.Address, port, side.Allowed(), listed)
				}
			}
		}
	}
}

func TestCallersListEveryWayInAndAgreeWithTheCheck(t *testing.T) {
	const usual = "platform: the platform; own-team: team pay"
	router, cilium := runs(plugin.KubeRouter), runs(plugin.Cilium)
	wholePay, allowAll := records.Target{Team: "pay"}, policy("pay", "ingress: [{}]")
	prometheus := records.Source{Kind: records.FromNamespace, Namespace: "ingress", Pods: "app=nginx"}
	declares := func(c *cluster) {
		c.pod("ledger").Ports = []corev1.ContainerPort{{Name: "metrics", ContainerPort: 9101, Protocol: "TCP"}}
		c.AddDeclaringPod("pay", "ledger-1", c.pod("ledger").Labels, map[string]int32{"metrics": 9101})
	}
	suspend := func(c *cluster) {
		e := *c.Records.Exception("e")
		e.Suspension = &records.Suspension{}
		c.Draft.Put(&e)
	}
	for _, tc := range []struct {
		promise string
		setup   setup
		want    string
	}{
		{"an isolated team", nil, usual},
		{"a service without pods", setup{noPods}, usual},
		{"a team that is not isolated", setup{payNotIsolated}, "no-policy: everyone"},
		{"pods on the host network", setup{onHostNetwork("ledger", "10.0.0.2")}, "host-network: everyone"},
		{"a node port", setup{exposed("Cluster")}, "node-port: everyone [9080/TCP]; " + usual},
		{"an exception", setup{allowCheckout}, "exception: shop/checkout [9080/TCP]; " + usual},
		{"a suspended one", setup{allowCheckout, suspend}, usual},
		{"a selector and a range", setup{router, except(modeltest.Teams("*"), wholePay, records.Port{Port: 9000, EndPort: 9100, Protocol: "TCP"})},
			"exception: all teams [9000-9100/TCP]; " + usual},
		{"a name, from some pods", setup{strictTeam, declares, except(prometheus, records.Target{Teams: "*"}, modeltest.Named("metrics"))},
			"exception: pods with app=nginx in namespace ingress [9101/TCP]; own-namespace: namespace pay"},
		{"the nodes on kube-router", setup{router, except(records.Source{Kind: records.FromNodes}, modeltest.Ledger())}, "exception: the nodes [9080/TCP]; " + usual},
		{"and on Cilium", setup{cilium, except(records.Source{Kind: records.FromNodes}, modeltest.Ledger())}, "exception: the nodes [9080/TCP]; " + usual},
		{"a strict service", setup{strictLedger, exposed("Cluster"), allowCheckout, except(modeltest.Teams("*"), wholePay, modeltest.TCP(22))}, "exception: shop/checkout [9080/TCP]"},
		{"someone else's policy", setup{policy("pay", "ingress: [{from: [{namespaceSelector: {matchLabels: {env: prod}}, podSelector: {matchLabels: {app: x}}}, "+
			"{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/32]}}], ports: [{port: 22}, {protocol: UDP}]}]")},
			"policy: 192.0.2.0/24 except 192.0.2.0/32 [1-65535/UDP 22/TCP]; policy: pods with app=x in namespaces with env=prod [1-65535/UDP 22/TCP]; " + usual},
		{"one for some of the pods", setup{moreLedgers(1), policy("pay", "podSelector: {matchLabels: {tier: new}}, ingress: [{}]")}, "policy: everyone (some pods); " + usual},
		{"a name that kube-router may take for every port", setup{router, policy("pay", "ingress: [{ports: [{port: nowhere}]}]")}, "policy: everyone (unlikely)?; " + usual},
		{"a policy of Cilium's", setup{cilium, ciliumPolicy("ingress: [{fromEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: shop, app: cart}}]}]")},
			"policy: pods with app=cart in namespace shop; " + usual},
		{"a deny takes ports away", setup{cilium, strictLedger, allowCheckout, ciliumPolicy(`ingressDeny: [{toPorts: [{ports: [{port: "9080"}]}]}]`)}, ""},
		{"a deny of one namespace leaves the rest of a selector", setup{cilium, strictLedger, except(modeltest.Teams("*"), modeltest.Ledger()),
			ciliumPolicy("ingressDeny: [{fromEndpoints: [{}]}]")}, "exception: all teams [9080/TCP]"},
		{"a quarantine", setup{router, allowCheckout, exposed("Cluster"), quarantined(wholePay)}, ""},
		{"of a team that is not isolated", setup{router, payNotIsolated, quarantined(modeltest.Ledger())}, ""},
		{"does not override other policies on kube-router", setup{router, allowAll, quarantined(wholePay)}, "policy: everyone"},
		{"does on Cilium", setup{cilium, allowAll, quarantined(wholePay)}, ""},
		{"and in the admin tier does for pods", setup{runs(plugin.Generic), adminTier, allowAll, quarantined(wholePay)}, "policy: hosts outside the cluster; policy: the nodes"},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			c := tc.setup.cluster()
			for name, w := range map[string]*check.World{"planned": check.Planned(c.View), "live": c.inSync()} {
				all := c.callers(t, w)
				if got := describeCallers(all.List); got != tc.want || !all.More.Certain() {
					t.Errorf("%s: got %q and the doubt %q,\nwant %q", name, got, w.WhyUncertain(all.More, nil), tc.want)
				}
				c.agreesWithCheck(t, w, all)
			}
		})
	}
}

func TestCallersDescribeAPolicyThatIsOutOfDateByWhatItHolds(t *testing.T) {
	c := newCluster()
	c.inSync()
	strictTeam(c)
	got := describeCallers(c.callers(t, check.Live(c.View)).List)
	if want := "policy: namespace pay; policy: namespaces with !bulkhead.dev/team,kubernetes.io/metadata.name"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCallersSayWhyThereMayBeMore(t *testing.T) {
	c := setup{runs(plugin.Cilium)}.cluster()
	c.SetCiliumPart(facts.Availability{Unavailable: "no permission"})
	w := c.inSync()
	if why := fmt.Sprint(w.WhyUncertain(c.callers(t, w).More, nil)); !strings.Contains(why, "which Bulkhead cannot read") {
		t.Errorf("with policies that cannot be read: got %s", why)
	}
	c = setup{runs(plugin.KubeRouter), exposed("Cluster"), closeNodePorts, except(records.Source{Kind: records.FromNodes}, modeltest.Ledger())}.cluster()
	if got := c.callers(t, c.inSync()).Masquerading; !slices.Equal(got, []string{"ledger"}) {
		t.Errorf("with the nodes admitted to a closed node port: got %v", got)
	}
}

func TestOnlyCallersThatAreWhollyExpectedPass(t *testing.T) {
	type sources = []records.Source
	team := func(name string) records.Source { return records.Source{Kind: records.FromTeam, Team: name} }
	pods := func(labels string) records.Source {
		return records.Source{Kind: records.FromNamespace, Namespace: "shop", Pods: labels}
	}
	addresses := func(cidr string) records.Source { return records.Source{Kind: records.FromCIDR, CIDR: cidr} }
	for _, tc := range []struct {
		admitted records.Source
		expected sources
		passes   bool
	}{
		{modeltest.Checkout(), nil, false},
		{modeltest.Checkout(), sources{modeltest.Checkout()}, true},
		{modeltest.Checkout(), sources{team("shop")}, true},
		{modeltest.Checkout(), sources{modeltest.Teams("*")}, true},
		{modeltest.Checkout(), sources{pods("app=checkout")}, true},
		{modeltest.Checkout(), sources{pods("app=checkout,tier=web")}, false},
		{modeltest.Checkout(), sources{team("third")}, false},
		{team("shop"), sources{modeltest.Checkout()}, false},
		{team("shop"), sources{pods("")}, false},
		{modeltest.Teams("*"), sources{team("shop"), team("third")}, false},
		{modeltest.Teams("*"), sources{team("shop"), team("third"), team("pay")}, true},
		{addresses("192.0.2.0/25"), sources{addresses("192.0.2.0/24")}, true},
		{addresses("192.0.2.0/24"), sources{addresses("192.0.2.0/25")}, false},
		{records.Source{Kind: records.FromAny}, sources{modeltest.Teams("*"), addresses("0.0.0.0/0")}, false},
	} {
		c := setup{strictLedger, except(tc.admitted, modeltest.Ledger())}.cluster()
		w := check.Planned(c.View)
		if got := w.Unexpected(c.callers(t, w), check.Expected{Sources: tc.expected, Platform: true}, nil); len(got) == 0 != tc.passes {
			t.Errorf("%s against %v: got %q", tc.admitted.InWords(), tc.expected, describeCallers(got))
		}
	}
}

func TestAQuarantineBlocksBothDirectionsForCertain(t *testing.T) {
	openBothWays := policy("pay", "policyTypes: [Ingress, Egress], ingress: [{}], egress: [{}]")
	for name, s := range map[string]setup{
		"kube-router": {runs(plugin.KubeRouter)}, "Cilium": {runs(plugin.Cilium), openBothWays}, "the admin tier": {runs(plugin.Generic), adminTier, openBothWays},
	} {
		for _, subject := range []records.Target{{Team: "pay"}, modeltest.Ledger()} {
			c := append(s, payNotIsolated, allowCheckout, quarantined(subject)).cluster()
			for _, w := range []*check.World{check.Planned(c.View), c.inSync()} {
				for _, ends := range [][2]string{
					{"shop/checkout", "pay/ledger"}, {"pay/worker-1", "pay/ledger"}, {"namespace:ingress/app=nginx", "pay/ledger"},
					{"pay/ledger", "pay/worker-1"}, {"pay/ledger", "192.0.2.1"}, {"pay/ledger", "api.example.com"},
				} {
					r := c.ask(t, w, ends[0], ends[1], 80)
					if outcome(r) != "blocked" || !r.Doubt().Certain() {
						t.Errorf("%s, %s, %v: got %s, %q", name, subject.InWords(), ends, outcome(r), w.WhyUncertain(r.Doubt(), nil))
					}
				}
				if r := c.ask(t, w, "10.0.0.2", "pay/ledger", 80); !r.All() {
					t.Errorf("%s, %s: its own node is blocked", name, subject.InWords())
				}
			}
		}
	}
}
