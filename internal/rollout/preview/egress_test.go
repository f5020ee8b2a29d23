package preview_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

// egressOn previews egress, in a cluster with DNS and an API server on the node.
func egressOn(name plugin.Name) func(*cluster) {
	return func(c *cluster) {
		c.egress = true
		c.ReadEveryPolicyKind()
		c.UsePlugin(name)
		c.AddClusterDNS()
		c.AddNamespace("default")
		c.ServeAPIServer("10.0.0.1")
	}
}

// calls is a flow that a capture shows from shop/checkout to an address or another kind of end, with the name that was looked up.
func calls(target, domain string, port int32) traffic.Flow {
	f := logged("shop/checkout", target, port)
	f.Target.Labels, f.Target.Domain = nil, domain
	return f
}

// named gives a flow's target a name. A domain that is its own name is one that a person typed.
func named(f traffic.Flow, name string) traffic.Flow {
	f.Target.Name = name
	return f
}

func letOut(kind records.TargetKind, value string) func(*cluster) {
	return func(c *cluster) { c.Except(string(kind), modeltest.Checkout(), records.OutsideTarget(kind, value)) }
}

func outcomeOf(r preview.Result) string {
	switch {
	case r.Connections == 0:
		return "not counted"
	case len(r.Carried) > 0:
		return "carried by " + r.Carried[0].Policy
	case len(r.NewlyAllowed) > 0:
		return "newly allowed"
	case len(r.Suggestions) > 0:
		return "suggests " + describe(r)[0] + " " + r.Suggestions[0].Reason
	case len(r.Blocked) > 0:
		return r.Blocked[0].Unresolvable
	}
	return "unchanged"
}

func describe(r preview.Result) (all []string) {
	for _, e := range r.Suggestions {
		all = append(all, fmt.Sprintf("%s -> %s %v", e.Source.InWords(), e.Target.InWords(), e.Ports))
	}
	return all
}

func TestWhatARestrictionDoesToAFlow(t *testing.T) {
	const suggests, api = "suggests shop/checkout -> ", "api.example.com"
	router, cilium := egressOn(plugin.KubeRouter), egressOn(plugin.Cilium)
	block := func(c *cluster) { c.BlockRanges("203.0.113.0/28") }
	member := func(c *cluster) { c.sees = func(namespace string) bool { return namespace == "shop" } }
	cache := func(c *cluster) { c.AddNodeLocalDNS("-localip", "169.254.20.10") }
	internet := letOut(records.ToInternet, "")
	host, nameOnly, ledger := calls("203.0.113.7", api, 443), calls("address", api, 443), dialled("shop/checkout", "pay/ledger", 80)
	cdn := named(nameOnly, traffic.ManyAddresses)
	toCache := calls("169.254.20.10", "", 53)
	toCache.Target.Kind = traffic.OwnNode
	for _, tc := range []struct {
		promise string
		setup   setup
		flow    traffic.Flow
		want    string
	}{
		{"what comes in is not outbound", setup{router}, dialled("pay/ledger", "shop/cart", 80), "not counted"},
		{"the own team passes", setup{router}, dialled("shop/checkout", "shop/cart", 80), "unchanged"},
		{"DNS passes", setup{router}, dialled("shop/checkout", "kube-system/kube-dns", 53), "unchanged"},
		{"also by its address", setup{router}, dialled("shop/checkout", "10.96.0.10", 53), "unchanged"},
		{"and a cache on the node", setup{router, cache}, dialled("shop/checkout", "169.254.20.10", 53), "unchanged"},
		{"which Cilium calls the host", setup{cilium, cache}, toCache, "unchanged"},
		{"another resolver does not", setup{router}, calls("203.0.113.53", "", 53), suggests + "203.0.113.53/32 [53/TCP]"},
		{"no policy holds a host-network pod", setup{router, func(c *cluster) { c.pods[0].HostNetwork = true }}, host, "unchanged"},

		{"a team that is not isolated needs an exception too", setup{router}, ledger, suggests + "pay/ledger [80/TCP]"},
		{"one record opens both ends", setup{router, exception(records.Approved, time.Hour)}, ledger, "unchanged"},
		{"one from anyone lets nobody out", setup{router, func(c *cluster) { c.Except("any", records.Source{Kind: records.FromAny}, modeltest.Ledger()) }}, ledger, suggests + "pay/ledger"},
		{"opening the target too is said", setup{router, isolated("pay")}, ledger, "opens that end too"},
		{"the target's own policy is not overruled", setup{router, policy("pay", "ingress: []")}, ledger, "policy pay/own, which is not Bulkhead's"},
		{"nor named to a member", setup{router, member, policy("pay", "ingress: []")}, ledger, "a system admin's preview says why"},
		{"a request is not made twice", setup{router, exception(records.Requested, time.Hour)}, ledger, "waits for approval"},
		{"a cluster IP is its Service", setup{router}, calls("10.96.0.20", "", 80), suggests + "pay/ledger [80/TCP]"},
		{"the platform is a namespace, on the pods' port", setup{router}, logged("shop/checkout", "ingress/nginx", 8443), suggests + "namespace ingress [8443/TCP]"},

		{"the API server by its Service", setup{router}, dialled("shop/checkout", "default/kubernetes", 443), suggests + "the API server []"},
		{"by its Service's address", setup{router}, calls("10.96.0.1", "", 443), suggests + "the API server []"},
		{"by its own", setup{router}, calls("10.0.0.1", "", 6443), suggests + "the API server []"},
		{"by Cilium's identity", setup{cilium}, named(calls("node", "", 6443), traffic.APIServer), suggests + "the API server []"},
		{"on the caller's node", setup{cilium}, calls("own_node", "", 6443), suggests + "the API server []"},
		{"but not the kubelet beside it", setup{cilium}, named(calls("node", "", 10250), traffic.APIServer), "no exception follows the nodes"},
		{"a node's address is only that node", setup{router}, calls("10.0.0.1", "", 9100), "other nodes, and one that replaces it, stay blocked"},
		{"and on Cilium nothing", setup{cilium}, calls("10.0.0.1", "", 9100), "no range matches"},
		{"a host-network target may move", setup{router, func(c *cluster) { c.pods[2].HostNetwork = true }}, ledger, "no exception follows the nodes"},

		{"a name is a domain where that works", setup{cilium}, host, suggests + "api.example.com [443/TCP]"},
		{"and else its address, with a note", setup{router}, host, "203.0.113.7/32 [443/TCP] observed traffic; the target is one address of api.example.com"},
		{"an address has a note too", setup{cilium}, calls("203.0.113.7", "", 443), "no name is known for it, and addresses can change"},
		{"a name alone is never the internet", setup{router}, nameOnly, "its addresses are not known, and no policy of kube-router can allow a domain"},
		{"a domain needs DNS", setup{cilium, func(c *cluster) { c.ChangeSettings(func(s *records.Settings) { s.ClusterDNS = []string{} }) }}, host, "no DNS server is known"},
		{"a blocked range is never suggested", setup{cilium, block}, host, "it is in the blocked range 203.0.113.0/28"},
		{"and leaves an allowed name in no doubt", setup{cilium, block, letOut(records.ToDomain, "*.example.com")}, nameOnly, "unchanged"},
		{"the internet may not hold a name", setup{router, internet}, nameOnly, "that is not certain"},
		{"unless its addresses were public", setup{router, internet}, cdn, "unchanged"},
		{"too many addresses get nothing", setup{router}, named(calls("address", "", 443), traffic.ManyAddresses), "more addresses than are kept"},
		{"nor does a hidden one", setup{router}, named(calls("address", "", 443), "public network"), "the flow log hides"},
		{"nor a pod's", setup{router}, calls("10.1.0.9", "", 80), "in the pod range"},
		{"nor what may be an answer", setup{router}, calls("203.0.113.7", "", 51000), "it may be an answer"},

		{"a typed name is a domain", setup{cilium}, named(nameOnly, api), suggests + api},
		{"unless it ends in a namespace", setup{cilium}, named(calls("address", "db-0.db.shop", 80), "db-0.db.shop"), "ends in the name of the namespace shop"},
		{"or holds a Service", setup{cilium}, named(calls("address", "ledger.pay.sv", 80), "ledger.pay.sv"), "has the name of the Service pay/ledger"},
		{"a mistyped target is listed", setup{cilium}, dialled("shop/checkout", "pya/ledger", 80), "did you mean pay?"},
		{"and a mistyped caller", setup{cilium}, dialled("shpo/checkout", "203.0.113.7", 443), "did you mean shop?"},
		{"a member learns no other team's names", setup{cilium, member}, dialled("shop/checkout", "pay/wroker", 80), "a system admin's preview says why"},

		{"a team's own policy carries a flow", setup{router, policy("shop", "policyTypes: [Egress], egress: [{}]")}, host, "carried by shop/own"},
		{"and is not overruled", setup{router, policy("shop", "policyTypes: [Egress]")}, host, "blocks it even without the restriction"},
		{"but widened within the team", setup{router, policy("shop", "policyTypes: [Egress]")}, dialled("shop/checkout", "shop/cart", 80), "newly allowed"},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			if got := outcomeOf(tc.setup.cluster().preview(t, "shop", tc.flow)); !strings.Contains(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestTheFewestExceptionsLetEverythingOut(t *testing.T) {
	flows := []traffic.Flow{
		calls("203.0.113.6", "api.example.com", 443), calls("203.0.113.7", "api.example.com", 443), calls("198.51.100.9", "", 5432), calls("198.51.100.9", "", 5433),
		dialled("shop/checkout", "pay/ledger", 80), dialled("shop/checkout", "pay/ledger", 81), dialled("shop/cart", "ingress/nginx", 8443),
		calls("10.0.0.1", "", 6443), dialled("shop/checkout", "default/kubernetes", 443), dialled("shop/", "192.0.2.1", 25), dialled("shop/cart", "192.0.2.1", 25),
	}
	for name, host := range map[plugin.Name]string{plugin.Cilium: "api.example.com", plugin.KubeRouter: "203.0.113.6/31"} {
		c := setup{egressOn(name), func(c *cluster) { c.BlockRanges("192.0.2.128/25") }}.cluster()
		r := c.preview(t, "shop", flows...)
		want := []string{
			"namespace shop -> 192.0.2.1/32 [25/TCP]", "shop/cart -> namespace ingress [8443/TCP]", "shop/checkout -> 198.51.100.9/32 [5432/TCP 5433/TCP]",
			"shop/checkout -> " + host + " [443/TCP]", "shop/checkout -> pay/ledger [80/TCP 81/TCP]", "shop/checkout -> the API server []",
		}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(describe(r)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		for i, e := range r.Suggestions {
			c.Except(fmt.Sprint(i), e.Source, e.Target, e.Ports...)
		}
		if r := c.preview(t, "shop", flows...); r.Connections != len(flows) || len(r.Blocked) > 0 {
			t.Errorf("%s: after accepting, %d connections, and %s", name, r.Connections, outcomeOf(r))
		}
	}
}

func TestADomainBesideAnotherResolverIsNoted(t *testing.T) {
	c, host := setup{egressOn(plugin.Cilium)}.cluster(), calls("203.0.113.7", "api.example.com", 443)
	if c.preview(t, "shop", host, calls("10.96.0.10", "", 53)).BypassesDNS() || !c.preview(t, "shop", host, calls("203.0.113.53", "", 53)).BypassesDNS() {
		t.Error("want it noted only for the resolver outside")
	}
}

func TestARestrictedCallerStillGetsItsWayIn(t *testing.T) {
	c := setup{isolated("shop"), func(c *cluster) { c.SetEgress("shop", records.EgressRestricted) }}.cluster()
	r := c.preview(t, "pay", dialled("shop/checkout", "pay/ledger", 80), calls("203.0.113.7", "", 443))
	if diff := cmp.Diff([]string{"shop/checkout -> pay/ledger [80/TCP]"}, describe(r)); diff != "" || r.Connections != 1 {
		t.Errorf("%d connections: %s", r.Connections, diff)
	}
}
