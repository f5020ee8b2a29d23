package preview_test

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

type (
	cluster struct {
		*modeltest.World
		pods   []*facts.Pod
		sees   func(namespace string) bool
		limit  int
		egress bool

		switches  preview.Switches
		callbacks []facts.Backend
		routes    []facts.Route
	}
	// setup changes the cluster of a test case.
	setup []func(*cluster)
)

// cluster has the teams of modeltest.New with isolation off, the namespace ingress in no team, and one node.
// The Services shop/checkout, shop/cart and pay/ledger lead port 80 to 9080, and the ledger also has port 81.
func (s setup) cluster() *cluster {
	c := &cluster{World: modeltest.New()}
	for _, team := range []string{"shop", "pay", "third"} {
		c.SetIsolation(team, records.IsolationOff)
	}
	c.AddNamespace("ingress")
	c.AddNode("n1", "10.0.0.1", "10.1.0.0/24")
	c.AddService("shop", "cart", corev1.ServiceTypeClusterIP)
	c.AddServiceSpec("pay", "ledger", "selector: {app: ledger}, clusterIPs: [10.96.0.20], ports: [{port: 80, targetPort: 9080}, {port: 81}]")
	c.pods = []*facts.Pod{
		modeltest.Pod("shop", "checkout", "n1"), modeltest.Pod("shop", "cart", "n1"),
		modeltest.Pod("pay", "ledger", "n1"), modeltest.Pod("pay", "worker", "n1"), modeltest.Pod("ingress", "nginx", "n1"),
	}
	for _, change := range s {
		change(c)
	}
	return c
}

func (c *cluster) preview(t *testing.T, team string, flows ...traffic.Flow) preview.Result {
	t.Helper()
	c.Settle(netpol.Renderer{})
	p := preview.New(c.View, preview.Options{Team: team, Sees: c.sees, Limit: c.limit, Egress: c.egress, Switches: c.switches, Pods: func(namespace string) ([]*facts.Pod, error) {
		return slices.DeleteFunc(slices.Clone(c.pods), func(p *facts.Pod) bool { return p.Namespace != namespace }), nil
	}})
	for _, f := range flows {
		if err := p.Add(f); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.AddDeclared(c.callbacks, c.routes); err != nil {
		t.Fatal(err)
	}
	r, err := p.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// end reads "namespace/name", "namespace/" for a whole namespace, an address, or the name of another kind of end.
func end(text string) traffic.End {
	if address, err := netip.ParseAddr(text); err == nil {
		return traffic.End{Kind: traffic.Address, Address: address}
	}
	if namespace, name, isPods := strings.Cut(text, "/"); isPods {
		return traffic.End{Kind: traffic.Pods, Namespace: namespace, Name: name}
	}
	return traffic.End{Kind: traffic.EndKind(text)}
}

// dialled is a flow as a CSV file has it: by names, on the port that the caller dials.
func dialled(source, target string, port int32) traffic.Flow {
	return traffic.Flow{Count: 1, Connection: traffic.Connection{Source: end(source), Target: end(target), Port: modeltest.TCP(port), Dialled: true}}
}

// logged is a flow as a flow log has it: between pods with the label app=NAME, on the pod's port.
func logged(source, target string, port int32) traffic.Flow {
	f := dialled(source, target, port)
	f.Dialled = false
	f.Source.Labels = map[string]string{"app": f.Source.Name}
	f.Target.Labels = map[string]string{"app": f.Target.Name}
	return f
}

func policy(namespace, spec string) func(*cluster) {
	return func(c *cluster) { c.AddPolicy(namespace, "own", spec) }
}

// ciliumPolicy adds a CiliumNetworkPolicy for every pod of pay.
func ciliumPolicy(rules string) func(*cluster) {
	return func(c *cluster) {
		c.UsePlugin(plugin.Cilium)
		c.AddCiliumPolicy("pay", "own", "endpointSelector: {}, "+rules)
	}
}

func ledgerService(spec string) func(*cluster) {
	return func(c *cluster) { c.AddServiceSpec("pay", "ledger", spec) }
}

func isolated(team string) func(*cluster) {
	return func(c *cluster) { c.SetIsolation(team, records.IsolationOn) }
}

// exception adds the exception e from shop/checkout to pay/ledger.
func exception(state records.State, expiresIn time.Duration) func(*cluster) {
	return func(c *cluster) {
		c.Draft.Put(&records.Exception{
			ID: "e", State: state, Source: modeltest.Checkout(), Target: modeltest.Ledger(),
			Terms: records.Terms{ExpiresAt: new(c.Now.Add(expiresIn))},
		})
	}
}

func TestWhatIsolationDoesToAFlow(t *testing.T) {
	const toLedger = "suggests service:shop/checkout -> pay/ledger [80/TCP]"
	checkout := dialled("shop/checkout", "pay/ledger", 80)
	viaService := dialled("shop/checkout", "pay/", 80)
	viaService.Service = "ledger"
	noPods := func(c *cluster) { c.pods = nil }
	for _, tc := range []struct {
		promise string
		setup   setup
		flow    traffic.Flow
		// want is "not counted", "unchanged", "newly allowed", "suggests EXCEPTION", or words of why nothing is suggested.
		want string
	}{
		{"a target outside the cluster is not isolated", nil, dialled("shop/checkout", "192.0.2.1", 443), "not counted"},
		{"a target in no team is not isolated", nil, dialled("shop/checkout", "ingress/nginx", 80), "not counted"},
		{"the own team is allowed", nil, dialled("pay/worker", "pay/ledger", 80), "unchanged"},
		{"the team's other namespaces are allowed", nil, dialled("shop-pr-1/", "shop/cart", 80), "unchanged"},
		{"the platform is allowed", nil, dialled("ingress/nginx", "pay/ledger", 80), "unchanged"},
		{"the pod's own node is allowed", nil, dialled("own_node", "pay/ledger", 80), "unchanged"},
		{"an exception keeps its flow", setup{exception(records.Approved, time.Hour)}, checkout, "unchanged"},
		{"no policy protects a host-network pod", setup{func(c *cluster) { c.pods[2].HostNetwork = true }}, checkout, "unchanged"},

		{"another team is blocked", nil, checkout, toLedger},
		{"a team that is isolated already is previewed too", setup{isolated("pay")}, checkout, toLedger},
		{"a logged pod port is traced back to the Service's", nil, logged("shop/checkout", "pay/ledger", 9080), toLedger},
		{"a row may give the pod's port", nil, dialled("shop/checkout", "pay/ledger", 9080), toLedger},
		{"a flow may know only the Service that was dialled", nil, viaService, toLedger},
		{"services without pods have their selectors' labels", setup{noPods}, checkout, toLedger},
		{"pods that are gone have their logged labels", setup{noPods}, logged("shop/checkout", "pay/ledger", 9080), toLedger},
		{"live pods supply the labels that a log leaves out", setup{func(c *cluster) {
			c.pods[2].Labels["tier"] = "db"
			c.AddServiceSpec("pay", "ledger", "selector: {app: ledger, tier: db}, ports: [{port: 80, targetPort: 9080}]")
		}}, logged("shop/checkout", "pay/ledger", 9080), toLedger},
		{"an expired exception keeps nothing", setup{exception(records.Approved, -time.Hour)}, checkout, toLedger},
		{"an expired request is not waited for", setup{exception(records.Requested, -time.Hour)}, checkout, toLedger},
		{"a request for another caller is not waited for", setup{exception(records.Requested, time.Hour)}, dialled("shop/cart", "pay/ledger", 80), "suggests service:shop/cart -> pay/ledger [80/TCP]"},
		{"a whole namespace may be the source", nil, dialled("shop/", "pay/ledger", 80), "suggests namespace:shop -> pay/ledger [80/TCP]"},
		{"a host outside is blocked", nil, dialled("192.0.2.1", "pay/ledger", 80), "suggests cidr:192.0.2.1/32 -> pay/ledger [80/TCP]"},
		{"another node is blocked", nil, dialled("node", "pay/ledger", 80), "suggests nodes -> pay/ledger [80/TCP]"},
		{"a node's address is blocked, since the pod may move", nil, dialled("10.0.0.1", "pay/ledger", 80), "suggests nodes -> pay/ledger [80/TCP]"},

		{"an unknown target gets no exception", nil, dialled("shop/checkout", "pay/legder", 80), `no service or workload "legder"`},
		{"an unknown port gets no exception", nil, dialled("shop/checkout", "pay/ledger", 82), "has no port 82/TCP (its ports: 80/TCP, 81/TCP)"},
		{"a port name that no pod has gets no exception", setup{ledgerService("selector: {app: ledger}, ports: [{port: 80, targetPort: http}]")}, checkout, `named "http", which no pod has yet`},
		{"a hidden address gets no exception", nil, dialled("address", "pay/ledger", 80), "address is not known"},
		{"a team's own policy is not overruled", setup{policy("pay", "ingress: []")}, checkout, "policy pay/own, which is not Bulkhead's"},
		{"a request is not made twice", setup{exception(records.Requested, time.Hour)}, checkout, "exception e would allow it, and waits for approval"},

		{"a team's Cilium policy is not overruled", setup{ciliumPolicy("ingress: [{}]")}, checkout, "policy CiliumNetworkPolicy pay/own, which is not Bulkhead's"},
		{"no exception is offered against a deny rule", setup{ciliumPolicy("ingressDeny: [{fromEntities: [all]}]")}, checkout, "a rule of CiliumNetworkPolicy pay/own denies it"},
		{"what is not evaluated does not pass", setup{ciliumPolicy("ingress: [{fromEntities: [all], authentication: {mode: required}}]")}, checkout, "not certain: CiliumNetworkPolicy pay/own"},

		{"a mistyped target namespace is listed", nil, dialled("shop/checkout", "pya/ledger", 80), `no namespace "pya": did you mean pay?`},
		{"a mistyped source namespace is not the platform", nil, dialled("shpo/checkout", "pay/ledger", 80), `no namespace "shpo": did you mean shop?`},
		{"a doubt counts within a team too", nil, dialled("pay/wroker", "pay/ledger", 80), "did you mean worker?"},

		{"isolation adds to a team's stricter policy", setup{policy("pay", "ingress: []")}, dialled("pay/worker", "pay/ledger", 80), "newly allowed"},
		{"it adds nothing where it is on already", setup{policy("pay", "ingress: []"), isolated("pay")}, dialled("pay/worker", "pay/ledger", 80), "unchanged"},
		{"it adds nothing that egress still blocks", setup{policy("pay", "policyTypes: [Ingress, Egress]")}, dialled("pay/worker", "pay/ledger", 80), "unchanged"},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			r := tc.setup.cluster().preview(t, "", tc.flow)
			got := "unchanged"
			switch {
			case r.Connections == 0:
				got = "not counted"
			case len(r.NewlyAllowed) > 0:
				got = "newly allowed"
			case len(r.Suggestions) > 0:
				got = "suggests " + modeltest.Describe(r.Blocked[0].Suggestion.Exception)
			case len(r.Blocked) > 0:
				got = r.Blocked[0].Unresolvable
			}
			if !strings.Contains(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAPreviewOfOneTeamCountsOnlyFlowsIntoIt(t *testing.T) {
	r := setup{}.cluster().preview(t, "shop", dialled("shop/checkout", "pay/ledger", 80), dialled("pay/ledger", "shop/cart", 80))
	if r.Connections != 1 || len(r.Blocked) != 1 || r.Blocked[0].Target.Namespace != "shop" {
		t.Errorf("got %d connections and %d blocked, want only the one into shop", r.Connections, len(r.Blocked))
	}
}

func TestAFlowThatIsDroppedTodayGetsNoException(t *testing.T) {
	seen := func(dropped bool, minute int) traffic.Flow {
		f := logged("shop/checkout", "pay/ledger", 9080)
		f.Denied = dropped
		f.LastSeen = time.Date(2029, 1, 1, 0, minute, 0, 0, time.UTC)
		return f
	}
	for _, tc := range []struct {
		promise                       string
		flows                         []traffic.Flow
		dropped, blocked, suggestions int
	}{
		{"only ever dropped, it is counted apart", []traffic.Flow{seen(true, 1)}, 1, 0, 0},
		{"dropped last, it is listed without an exception", []traffic.Flow{seen(false, 1), seen(true, 2)}, 0, 1, 0},
		{"forwarded by one node and dropped by the other, it is dropped", []traffic.Flow{seen(true, 1), seen(false, 1)}, 0, 1, 0},
		{"forwarded last, it gets an exception", []traffic.Flow{seen(true, 1), seen(false, 2)}, 0, 1, 1},
		{"a drop does not affect another flow", []traffic.Flow{seen(true, 1), logged("shop/cart", "pay/ledger", 9080)}, 1, 1, 1},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			r := setup{}.cluster().preview(t, "", tc.flows...)
			got, want := []int{r.Dropped, len(r.Blocked), len(r.Suggestions)}, []int{tc.dropped, tc.blocked, tc.suggestions}
			if !slices.Equal(got, want) {
				t.Errorf("dropped, blocked and suggestions: got %v, want %v", got, want)
			}
		})
	}
}

func TestTheResultDoesNotDependOnTheOrderOfFlows(t *testing.T) {
	flows := []traffic.Flow{
		dialled("shop/checkout", "pay/ledger", 81), dialled("192.0.2.9", "pay/ledger", 80), dialled("pay/ledger", "shop/cart", 80),
		dialled("shop/cart", "pay/ledger", 80), dialled("192.0.2.1", "pay/ledger", 80), dialled("shop/checkout", "pay/ledger", 80),
	}
	lines := func() (all []string) {
		r := setup{}.cluster().preview(t, "", flows...)
		for _, b := range r.Blocked {
			all = append(all, fmt.Sprint(b.Connection))
		}
		return append(all, describeAll(r.Suggestions)...)
	}
	forward := lines()
	slices.Reverse(flows)
	if diff := cmp.Diff(forward, lines()); diff != "" || len(forward) != 11 {
		t.Errorf("got %d lines, want 6 flows and 5 suggestions (-forward +reversed):\n%s", len(forward), diff)
	}
}

func TestAFailedReadOfPodsIsNeverAnEmptyList(t *testing.T) {
	unavailable := errors.New("unavailable")
	for _, failing := range []string{"shop", "pay"} {
		p := preview.New(setup{}.cluster().View, preview.Options{Pods: func(namespace string) ([]*facts.Pod, error) {
			if namespace == failing {
				return nil, unavailable
			}
			return nil, nil
		}})
		if err := p.Add(dialled("shop/checkout", "pay/ledger", 80)); !errors.Is(err, unavailable) {
			t.Errorf("namespace %s: got %v, want the read's error", failing, err)
		}
	}
}

func TestPoliciesThatIsolationWouldWidenAreNamed(t *testing.T) {
	strict := policy("shop-pr-1", "ingress: [{from: [{podSelector: {}}]}]")
	for _, tc := range []struct {
		promise string
		setup   setup
		team    string
		want    []string
	}{
		{"a strict policy would allow the team and the platform too", setup{strict}, "", []string{"shop/shop-pr-1/own"}},
		{"so would one that limits only ports", setup{policy("pay", "ingress: [{ports: [{port: 80}]}]")}, "pay", []string{"pay/pay/own"}},
		{"another team's policy is left out", setup{strict}, "pay", nil},
		{"nothing changes in an isolated team", setup{strict, isolated("shop")}, "", nil},
		{"an allow-all policy cannot get wider", setup{policy("pay", "ingress: [{}]")}, "", nil},
		{"an egress policy is not affected", setup{policy("pay", "policyTypes: [Egress]")}, "", nil},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			var got []string
			for _, w := range tc.setup.cluster().preview(t, tc.team).Widened {
				got = append(got, path.Join(w.Team, w.Namespace, w.Name))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}
