package preview_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

func noPlatform(c *cluster)   { c.switches.AdmitPlatform = new(false) }
func noSiblings(c *cluster)   { c.switches.AdmitOwnTeam = new(false) }
func strictLedger(c *cluster) { c.switches.Strict = modeltest.Ledger() }
func sibling(c *cluster)      { c.AddNamespace("pay-pr-1") }

func routed(c *cluster) {
	c.AddServiceSpec("ingress", "front", "selector: {app: nginx}, externalIPs: [192.0.2.9], ports: [{port: 80}]")
	c.routes = []facts.Route{{Backend: facts.Backend{Object: "Ingress/site", Namespace: "pay", Service: "ledger", Port: 80}, Protocol: "TCP", Addresses: []string{"192.0.2.9"}}}
}

func scraped(c *cluster) { c.pods[2].Scrape = &facts.Scrape{Port: 9187} }

func prometheus(c *cluster) {
	c.AddNamespace("monitoring")
	c.AddServiceSpec("monitoring", "server", "selector: {app: prometheus, component: server}, ports: [{port: 80}]")
	c.AddServiceSpec("monitoring", "exporter", "selector: {app: prometheus, component: node-exporter}, ports: [{port: 80}]")
}

func excepted(source records.Source, target records.Target, ports ...records.Port) func(*cluster) {
	return func(c *cluster) { c.Except("e", source, target, ports...) }
}

func quarantined(t records.Target) func(*cluster) { return func(c *cluster) { c.Quarantine("q", t) } }

// outcomes returns the suggestions in words, and why other rows have none.
func outcomes(r preview.Result) (all []string) {
	for _, e := range r.Suggestions {
		all = append(all, e.InWords()+": "+e.Reason)
	}
	for _, row := range r.Blocked {
		if row.Unresolvable != "" {
			all = append(all, row.Unresolvable)
		}
	}
	return all
}

func TestWhatIsSuggestedForAStrictTeamOrService(t *testing.T) {
	const fromNginx = "from pods with app=nginx in namespace ingress to pay/ledger on 80/TCP"
	nginx, checkout := logged("ingress/nginx", "pay/ledger", 9080), logged("shop/checkout", "pay/ledger", 9080)
	worker, job := logged("pay/worker", "pay/ledger", 9080), logged("pay-pr-1/job", "pay/ledger", 9080)
	all, pay := records.Target{Teams: records.AllTeams}, records.Target{Team: "pay"}
	for _, tc := range []struct {
		promise string
		setup   setup
		flows   []traffic.Flow
		// want has words of each outcome.
		want []string
	}{
		{"the platform's caller is narrowed to its pods", setup{noPlatform, sibling}, []traffic.Flow{nginx, job}, []string{fromNginx}},
		{"also for a team that is isolated", setup{noPlatform, isolated("pay")}, []traffic.Flow{nginx}, []string{fromNginx}},
		{"a strict team is previewed as it is", setup{func(c *cluster) {
			c.ChangeTeam("pay", func(t *records.Team) { t.BlocksPlatform = true })
		}}, []traffic.Flow{nginx}, []string{fromNginx}},
		{"a sibling needs one, and the own namespace does not", setup{noSiblings, sibling}, []traffic.Flow{nginx, worker, job}, []string{"from pay-pr-1/job to pay/ledger"}},
		{"a strict service needs one for each", setup{strictLedger}, []traffic.Flow{nginx, worker}, []string{fromNginx, "from pay/worker to pay/ledger"}},
		{"also for a caller of the whole team", setup{strictLedger, excepted(modeltest.Checkout(), pay, modeltest.TCP(9080))}, []traffic.Flow{checkout}, []string{"from shop/checkout to pay/ledger"}},

		{"an Ingress declares its controller", setup{noPlatform, routed}, nil, []string{fromNginx + ": inferred from Ingress/site"}},
		{"which plain isolation admits", setup{routed}, nil, nil},
		{"a route that may be refused declares nothing", setup{noPlatform, routed, func(c *cluster) { c.routes[0].MayBeRefused = true }}, nil, nil},
		{"a webhook declares the API server", setup{strictLedger, func(c *cluster) {
			c.SetAPIServer("10.0.0.1")
			c.callbacks = []facts.Backend{{Object: "Webhook/w", Namespace: "pay", Service: "ledger", Port: 80}}
		}}, nil, []string{"from the nodes to pay/ledger on 80/TCP: inferred from Webhook/w"}},
		{"an annotation declares Prometheus", setup{noPlatform, scraped, prometheus}, nil, []string{"app=prometheus,component=server in namespace monitoring to pay/ledger-9187 on 9187/TCP: inferred from the annotation"}},
		{"a member is not told a platform pod's labels", setup{noPlatform, routed, func(c *cluster) {
			c.sees = func(namespace string) bool { return namespace == "pay" }
		}}, nil, []string{"from namespace ingress to pay/ledger"}},

		{"a selector allows it already", setup{excepted(modeltest.Teams(records.AllTeams), modeltest.Ledger())}, []traffic.Flow{checkout}, nil},
		{"so does a range", setup{excepted(modeltest.Checkout(), all, records.Port{Port: 9000, EndPort: 9100, Protocol: "TCP"})}, []traffic.Flow{checkout}, nil},
		{"and a name", setup{excepted(modeltest.Checkout(), all, modeltest.Named("http")), func(c *cluster) {
			c.AddDeclaringPod("pay", "ledger", map[string]string{"app": "ledger"}, map[string]int32{"http": 9080})
		}}, []traffic.Flow{checkout}, nil},
		{"nothing is suggested into a quarantine", setup{quarantined(modeltest.Ledger())}, []traffic.Flow{checkout}, []string{"pay/ledger is quarantined"}},
		{"or out of one", setup{quarantined(records.Target{Team: "shop"})}, []traffic.Flow{checkout}, []string{"team shop is quarantined"}},
		{"or beside a suspended exception", setup{exception(records.Approved, time.Hour), func(c *cluster) {
			e := *c.Records.Exception("e")
			e.Suspension = &records.Suspension{}
			c.Draft.Put(&e)
		}}, []traffic.Flow{checkout}, []string{"exception e would allow it, and is suspended"}},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			c := tc.setup.cluster()
			c.UsePlugin(plugin.KubeRouter)
			r := c.preview(t, "pay", tc.flows...)
			if got := outcomes(r); !slices.EqualFunc(got, tc.want, strings.Contains) {
				t.Fatalf("got %q, want %q", got, tc.want)
			}
			if len(r.Strict) == 0 || c.sees != nil {
				return
			}
			c.Records = r.Accepted.Records
			if left := outcomes(c.preview(t, "pay", tc.flows...)); left != nil {
				t.Errorf("after accepting: %q", left)
			}
		})
	}
}

func TestAStrictPreviewSaysWhichCallersAreNotKnown(t *testing.T) {
	const platform, siblings, ledger = "from the platform", "between the team's namespaces", "to pay/ledger"
	inferred := dialled("pay-pr-1/", "pay/ledger", 80)
	inferred.Evidence = "env"
	for name, tc := range map[string]struct {
		flows []traffic.Flow
		want  []string
	}{
		"no traffic":                   {nil, []string{platform, siblings, ledger}},
		"a scan":                       {[]traffic.Flow{inferred}, []string{platform, siblings, ledger}},
		"a row from the platform":      {[]traffic.Flow{dialled("ingress/nginx", "pay/ledger", 80)}, []string{siblings}},
		"a flow log of another target": {[]traffic.Flow{logged("shop/cart", "pay/worker", 80)}, []string{ledger}},
	} {
		r := setup{noPlatform, noSiblings, strictLedger, sibling, scraped}.cluster().preview(t, "pay", tc.flows...)
		if diff := cmp.Diff(tc.want, r.Unseen); diff != "" || !r.UnknownScraper {
			t.Errorf("%s: %s; the scraper is unknown: %t", name, diff, r.UnknownScraper)
		}
	}
}
