package check_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func (c *cluster) podsIn(namespace string) ([]*facts.Pod, error) {
	return slices.DeleteFunc(slices.Clone(c.pods), func(p *facts.Pod) bool { return p.Namespace != namespace }), nil
}

func labelled(workload, list string) func(*cluster) {
	return func(c *cluster) { c.pod(workload).Labels, _ = labels.ConvertSelectorToLabelsMap(list) }
}

// service adds a Service to the namespace shop.
func service(name, selector string) func(*cluster) {
	return func(c *cluster) { c.AddServiceSpec("shop", name, "selector: {"+selector+"}") }
}

func strictLedger(c *cluster) { c.MakeStrict(modeltest.Ledger()) }

func strictTeam(c *cluster) {
	c.ChangeTeam("pay", func(t *records.Team) { t.BlocksPlatform, t.BlocksOwnTeam = true, true })
}

func quarantined(t records.Target) func(*cluster) { return func(c *cluster) { c.Quarantine("q", t) } }

func describeSuggestion(e *check.Suggestion) string {
	whole := *e.Exception
	whole.Source.Pods = ""
	text := modeltest.Describe(&whole)
	if e.Source.Pods != "" {
		text += " from pods " + e.Source.Pods
	}
	if e.SourceSelector != nil {
		text += " from " + labels.Set(e.SourceSelector).String()
	}
	if e.TargetSelector != nil {
		text += " to " + labels.Set(e.TargetSelector).String()
	}
	return text
}

func TestNoSuggestionRestsOnALabelThatAControllerChanges(t *testing.T) {
	for _, key := range []string{
		"pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash", "pod-template-generation", "job-name", "controller-uid",
		"batch.kubernetes.io/job-completion-index", "apps.kubernetes.io/pod-index", "statefulset.kubernetes.io/pod-name",
		"serving.knative.dev/revision", "app.kubernetes.io/version", "helm.sh/chart", "example.com/config-hash",
	} {
		// The label would tell the cart from the checkout, and a Service selects by it.
		c := setup{labelled("cart", "app=shop,"+key+"=a"), labelled("checkout", "app=shop"), service("one", key+": a")}.cluster()
		w := c.inSync()
		e, why, _ := w.Suggest(c.ask(t, w, "shop/cart-1", "pay/ledger", 80).Paths[0].Connection, check.Hint{Source: "one"}, c.podsIn)
		if e == nil || describeSuggestion(e) != "service:shop/shop -> pay/ledger [80/TCP] from app=shop" {
			t.Errorf("%s: got %+v, %s", key, e, why)
		}
	}
}

func TestTheNarrowestExceptionIsOfferedAndWorks(t *testing.T) {
	// The checkout's pod is selected by checkout, and more closely by storefront.
	storefront := func(c *cluster) {
		c.pod("checkout").Labels["tier"] = "web"
		c.AddServiceSpec("shop", "storefront", "selector: {app: checkout, tier: web}")
	}
	noPlatform := func(c *cluster) {
		c.ChangeSettings(func(s *records.Settings) { s.PlatformNamespaces = []string{} })
	}
	registerCart := func(c *cluster) {
		c.Draft.Put(&records.Service{Team: "shop", Namespace: "shop", Name: "basket", Selector: map[string]string{"app": "cart"}})
	}
	secondLedger := func(name, ports string) func(*cluster) {
		return func(c *cluster) { c.AddServiceSpec("pay", name, "selector: {app: ledger}, ports: "+ports) }
	}
	const fromCart = "service:shop/cart -> pay/ledger [80/TCP] from app=cart"
	for _, tc := range []struct {
		promise        string
		setup          setup
		source, target string
		port           int32
		hint           check.Hint
		want           string
	}{
		{"service to service, on the dialled port", nil, "shop/checkout", "pay/ledger", 80, check.Hint{}, "service:shop/checkout -> pay/ledger [80/TCP]"},
		{"pods are traced back to their services and port", nil, "shop/checkout-1", "pay/ledger-1", 9080, check.Hint{}, "service:shop/checkout -> pay/ledger [80/TCP]"},
		{"a registered service is a source", setup{registerCart}, "shop/cart-1", "pay/ledger", 80, check.Hint{}, "service:shop/basket -> pay/ledger [80/TCP]"},
		{"the most specific selector wins", setup{storefront}, "shop/checkout-1", "pay/ledger", 80, check.Hint{}, "service:shop/storefront -> pay/ledger [80/TCP]"},
		{"the service that was named wins over that", setup{storefront}, "shop/checkout", "pay/ledger", 80, check.Hint{Source: "checkout"}, "service:shop/checkout -> pay/ledger [80/TCP]"},
		{"the shortest name settles a tie", setup{secondLedger("a-ledger", "[{port: 81, targetPort: 9080}]")}, "shop/checkout", "pay/ledger-1", 9080, check.Hint{}, "service:shop/checkout -> pay/ledger [80/TCP]"},
		{"the target is a service that leads to the port", setup{secondLedger("ledger-admin", "[{port: 81, targetPort: 9081}]")}, "shop/checkout", "pay/ledger-1", 9081, check.Hint{}, "service:shop/checkout -> pay/ledger-admin [81/TCP]"},
		{"a port of no service gets one", nil, "shop/checkout", "pay/ledger-1", 5432, check.Hint{}, "service:shop/checkout -> pay/ledger-5432 [5432/TCP] to app=ledger"},
		{"a target without a lasting label needs the whole team", setup{labelled("worker", "job-name=x")}, "shop/checkout", "pay/worker-1", 5432, check.Hint{}, "service:shop/checkout -> team:pay [5432/TCP]"},
		{"a caller without one needs its namespace", setup{labelled("cart", "job-name=x")}, "shop/cart-1", "pay/ledger", 80, check.Hint{}, "namespace:shop -> pay/ledger [80/TCP]"},
		{"a caller without a Service is its own pods", nil, "shop/cart-1", "pay/ledger", 80, check.Hint{}, fromCart},
		{"a taken name is not used", setup{service("cart", "app: other")}, "shop/cart-1", "pay/ledger", 80, check.Hint{}, "service:shop/cart-pods -> pay/ledger [80/TCP] from app=cart"},
		{"a Service of several workloads is too wide", setup{labelled("cart", "app=cart,tier=web"), labelled("checkout", "app=checkout,tier=web"), service("all", "tier: web")},
			"shop/cart-1", "pay/ledger", 80, check.Hint{}, fromCart},
		{"a further label leaves a neighbour out", setup{labelled("cart", "app=shop,job=cart,git=4f2a9c1,owner=ann"), labelled("checkout", "app=shop,owner=ann")},
			"shop/cart-1", "pay/ledger", 80, check.Hint{}, "service:shop/cart -> pay/ledger [80/TCP] from app=shop,job=cart"},
		{"a canary's Service is no source, even if it is named", setup{labelled("cart", "app=cart,rollouts-pod-template-hash=abc"), service("cart-canary", "app: cart, rollouts-pod-template-hash: abc")},
			"shop/cart-1", "pay/ledger", 80, check.Hint{Source: "cart-canary"}, fromCart},
		{"nor a target", setup{labelled("ledger", "app=ledger,pod-template-hash=abc"), func(c *cluster) {
			c.AddServiceSpec("pay", "canary", "selector: {app: ledger, pod-template-hash: abc}, ports: [{port: 81, targetPort: 9080}]")
		}}, "shop/checkout", "pay/ledger-1", 9080, check.Hint{Target: "canary"}, "service:shop/checkout -> pay/ledger [80/TCP]"},
		{"a Service of one colour is no source", setup{labelled("cart", "app=cart,color=blue"), service("live", "app: cart, color: blue")}, "shop/cart-1", "pay/ledger", 80, check.Hint{}, fromCart},
		{"a label that holds a Knative revision does not last", setup{labelled("cart", "app=cart-00002,serving.knative.dev/revision=cart-00002,serving.knative.dev/revisionUID=u,serving.knative.dev/service=cart"),
			service("cart-00002-private", "serving.knative.dev/revisionUID: u"), func(c *cluster) { c.pod("cart").Workload = "cart-00002-deployment" }},
			"shop/cart-1", "pay/ledger", 80, check.Hint{}, "service:shop/cart -> pay/ledger [80/TCP] from serving.knative.dev/service=cart"},
		{"a caller in no team is its pods, by the labels that last", setup{noPlatform, labelled("nginx", "app=nginx,pod-template-hash=abc,version=2")},
			"ingress/nginx-1", "pay/ledger", 80, check.Hint{}, "namespace:ingress -> pay/ledger [80/TCP] from pods app=nginx"},
		{"or else its namespace", setup{noPlatform, labelled("nginx", "job-name=x")}, "ingress/nginx-1", "pay/ledger", 80, check.Hint{}, "namespace:ingress -> pay/ledger [80/TCP]"},
		{"a team that shuts the platform out admits one workload", setup{strictTeam}, "ingress/nginx-1", "pay/ledger", 80, check.Hint{}, "namespace:ingress -> pay/ledger [80/TCP] from pods app=nginx"},
		{"a strict service admits its own team by an exception", setup{strictLedger}, "pay/worker-1", "pay/ledger", 80, check.Hint{}, "service:pay/worker -> pay/ledger [80/TCP] from app=worker"},
		{"only the strict service of a pod leads to it", setup{strictLedger, secondLedger("a", "[{port: 81, targetPort: 9080}]")},
			"shop/checkout", "pay/ledger-1", 9080, check.Hint{Target: "a"}, "service:shop/checkout -> pay/ledger [80/TCP]"},
		{"a host outside is its one address", nil, "192.0.2.1", "pay/ledger", 80, check.Hint{}, "cidr:192.0.2.1/32 -> pay/ledger [80/TCP]"},
		{"so is an IPv6 host", nil, "2001:db8::1", "pay/ledger", 80, check.Hint{}, "cidr:2001:db8::1/128 -> pay/ledger [80/TCP]"},
		{"a node is all the nodes", nil, "10.0.0.1", "pay/ledger", 80, check.Hint{}, "nodes -> pay/ledger [80/TCP]"},
		{"a caller that a node hides is the nodes", setup{exposed("Cluster"), closeNodePorts}, "192.0.2.1", "10.0.0.1", 30080, check.Hint{}, "nodes -> pay/ledger [80/TCP]"},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			c := tc.setup.cluster()
			w := c.inSync()
			before := c.ask(t, w, tc.source, tc.target, tc.port)
			if got := outcome(before); got != "blocked" {
				t.Fatalf("without an exception: got %s", got)
			}
			e, why, err := w.Suggest(before.Paths[0].Connection, tc.hint, c.podsIn)
			if e == nil {
				t.Fatalf("no exception: %s, %v", why, err)
			}
			if got := describeSuggestion(e); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if e.SourceSelector != nil {
				c.Draft.Put(&records.Service{Team: e.Source.Team, Namespace: e.Source.Namespace, Name: e.Source.Service, Selector: e.SourceSelector})
			}
			if e.TargetSelector != nil {
				c.Draft.Put(&records.Service{Team: e.Target.Team, Namespace: e.Target.Namespace, Name: e.Target.Service, Selector: e.TargetSelector, Ports: []records.ServicePort{{Port: e.Ports[0]}}})
			}
			c.Except("offered", e.Source, e.Target, e.Ports...)
			if got := outcome(c.ask(t, c.inSync(), tc.source, tc.target, tc.port)); got != "allowed" {
				t.Errorf("with the exception: got %s", got)
			}
		})
	}
}

func TestNoExceptionIsOfferedThatWouldNotWork(t *testing.T) {
	w := newCluster().inSync()
	for _, tc := range []struct {
		promise   string
		source    reach.End
		namespace string
		says      string
	}{
		{"a target in no team", w.PlaceholderPod("shop", nil), "ingress", "adopt it first"},
		{"a caller without an address", reach.End{Kind: reach.Outside}, "pay", "address is not known"},
		{"an address in the pod range", w.AddressEnd(netip.MustParseAddr("10.1.0.99")), "pay", "in the pod range"},
		{"a namespace that is gone", w.PlaceholderPod("gone", nil), "pay", "there is no namespace gone"},
		{"a node's address that no Node lists", reach.End{Kind: reach.Node, Address: netip.MustParseAddr("10.9.0.1")}, "pay", "bulkhead.dev/tunnel-addresses"},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			target := w.PlaceholderPod(tc.namespace, map[string]string{"app": "ledger"})
			e, why, _ := w.Suggest(reach.Connection{Source: tc.source, Target: target, Port: modeltest.TCP(9080)}, check.Hint{}, newCluster().podsIn)
			if e != nil || !strings.Contains(why, tc.says) {
				t.Errorf("got %+v and %q, want no exception and %q", e, why, tc.says)
			}
		})
	}
}

func TestNoExceptionIsOfferedForClosedPods(t *testing.T) {
	for _, tc := range []struct {
		promise string
		setup   setup
		port    int32
		says    string
	}{
		{"a quarantined target", setup{quarantined(modeltest.Ledger())}, 9080, "quarantine"},
		{"a quarantined source", setup{quarantined(records.Target{Team: "shop"})}, 9080, "quarantine"},
		{"a port that a strict service lacks", setup{strictLedger}, 5432, "none of its ports leads to pod port 5432/TCP"},
	} {
		c := tc.setup.cluster()
		w := c.inSync()
		e, why, _ := w.Suggest(c.ask(t, w, "shop/checkout", "pay/ledger-1", tc.port).Paths[0].Connection, check.Hint{}, c.podsIn)
		if e != nil || !strings.Contains(why, tc.says) {
			t.Errorf("%s: got %+v and %q, want no exception and %q", tc.promise, e, why, tc.says)
		}
	}
}

func TestOpensLooksOnlyAtEndsAndPorts(t *testing.T) {
	c := newCluster()
	c.AddServiceSpec("third", "ledger", ledgerSpec)
	w := c.inSync()
	connection := c.ask(t, w, "shop/checkout", "pay/ledger", 80).Paths[0].Connection
	for _, tc := range []struct {
		promise string
		edit    func(*records.Exception)
		want    bool
	}{
		{"a request would open it", func(e *records.Exception) { e.State = records.Requested }, true},
		{"an expired exception would", func(e *records.Exception) { e.ExpiresAt = new(c.Now.Add(-time.Hour)) }, true},
		{"a suspended one would", func(e *records.Exception) { e.Suspension = &records.Suspension{} }, true},
		{"one between all teams would, by a range", func(e *records.Exception) {
			e.Source, e.Target, e.Ports = modeltest.Teams("*"), records.Target{Teams: "*"}, []records.Port{{Port: 9000, EndPort: 9100, Protocol: "TCP"}}
		}, true},
		{"one into other teams would not", func(e *records.Exception) {
			e.Target, e.Ports = records.Target{Teams: "bulkhead.dev/team=third"}, []records.Port{modeltest.TCP(9080)}
		}, false},
		{"one from another source would not", func(e *records.Exception) { e.Source = records.Source{Kind: records.FromTeam, Team: "third"} }, false},
		{"one for another port would not", func(e *records.Exception) { e.Ports = []records.Port{modeltest.TCP(81)} }, false},
		{"one into a namesake elsewhere would not", func(e *records.Exception) {
			e.Target = records.Target{Team: "third", Namespace: "third", Service: "ledger"}
		}, false},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			e := &records.Exception{State: records.Approved, Source: modeltest.Checkout(), Target: modeltest.Ledger()}
			tc.edit(e)
			before := *e
			if got := w.Opens(e, connection); got != tc.want {
				t.Errorf("got %t, want %t", got, tc.want)
			}
			if e.State != before.State || e.ExpiresAt != before.ExpiresAt {
				t.Error("the exception was changed")
			}
		})
	}
}
