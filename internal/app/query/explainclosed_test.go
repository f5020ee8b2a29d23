package query

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func openShop(w *modeltest.World) { w.SetEgress("shop", records.EgressOpen) }

func quarantine(t records.Target) worldEdit {
	return func(w *modeltest.World) { w.Quarantine("q1", t) }
}

func changeTeam(name string, change func(*records.Team)) worldEdit {
	return func(w *modeltest.World) { w.ChangeTeam(name, change) }
}

func labelPay(t *records.Team) { t.Labels = map[string]string{"tier": "secret"} }

func suspendFirst(w *modeltest.World) {
	e := *w.Records.Exception("e1")
	e.Suspension = &records.Suspension{By: "ann"}
	w.Draft.Put(&e)
}

// wantInJSON takes texts that a value must have or, after a "!", must not.
func wantInJSON(t *testing.T, value any, texts ...string) {
	t.Helper()
	got, _ := json.Marshal(value)
	for _, text := range texts {
		rest, absent := strings.CutPrefix(text, "!")
		if strings.Contains(string(got), rest) == absent {
			t.Errorf("want %q in %s", text, got)
		}
	}
}

func TestTheCheckExplainsQuarantinesStrictnessAndSelectors(t *testing.T) {
	type edits = []worldEdit
	type says = []string
	const blocked, allowed, noSuggestion = `"allowed":false`, `"allowed":true`, `!"suggestion"`
	pay := records.Target{Team: "pay"}
	payOff := func(w *modeltest.World) { w.SetIsolation("pay", records.IsolationOff) }
	cilium := func(w *modeltest.World) { w.UsePlugin(plugin.Cilium) }
	allowAll := func(w *modeltest.World) { w.AddPolicy("pay", "own", "ingress: [{}]") }
	strict := func(t records.Target) worldEdit { return func(w *modeltest.World) { w.MakeStrict(t) } }
	toSecret := func(port records.Port) worldEdit {
		return func(w *modeltest.World) {
			w.ListPods()
			w.ChangeTeam("pay", labelPay)
			w.Except("e1", modeltest.Teams("*"), records.Target{Teams: "tier=secret"}, port)
		}
	}
	strictCart := func(w *modeltest.World) {
		w.AddServiceSpec("shop", "cart", "selector: {app: cart}, clusterIPs: [10.96.0.30], ports: [{port: 80, targetPort: 9080}]")
		w.MakeStrict(records.Target{Team: "shop", Namespace: "shop", Service: "cart"})
	}
	sibling := func(w *modeltest.World) {
		w.AddService("shop-pr-1", "beta", corev1.ServiceTypeClusterIP)
		w.ChangeTeam("shop", func(t *records.Team) { t.BlocksOwnTeam, t.BlocksPlatform = true, true })
	}
	for _, tc := range []struct {
		promise     string
		edits       edits
		who, target string
		says        says
	}{
		{"a quarantine is named", edits{quarantine(pay), exceptTo(modeltest.Ledger())}, "pay", "pay/ledger",
			says{blocked, noSuggestion, "under quarantine q1", "an incident", `"quarantines":["q1"]`, "own node", `"kind":"quarantine"`, "!is isolated", "!does not hold"}},
		{"another team does not learn why", edits{openShop, cilium, quarantine(pay)}, "shop", "pay/ledger",
			says{blocked, noSuggestion, "the target is quarantined", `"certain":true`, "!an incident", "!q1", "!bulkhead-quarantine"}},
		{"it closes a team that is not isolated", edits{openShop, payOff, quarantine(modeltest.Ledger())}, "admin", "pay/ledger", says{blocked, "pay/ledger is under", "!not isolated"}},
		{"and the way out", edits{quarantine(records.Target{Team: "shop"})}, "shop", "203.0.113.9", says{blocked, noSuggestion, "team shop is under", "!is restricted"}},
		{"a policy may get through it", edits{openShop, allowAll, quarantine(pay)}, "pay", "pay/ledger", says{allowed, "gets through the quarantine", "pay/own, which is not"}},
		{"a suspended exception is named", edits{exceptTo(modeltest.Ledger()), suspendFirst}, "shop", "pay/ledger", says{blocked, noSuggestion, "exception e1 would allow it, and is suspended"}},
		{"a selector opens both ends", edits{toSecret(modeltest.TCP(9080))}, "admin", "pay/ledger", says{allowed, "exception e1 allows it", "exception e1 lets it out"}},
		{"its match is not told to another team", edits{toSecret(modeltest.TCP(9080)), suspendFirst}, "shop", "pay/ledger", says{blocked, "!e1"}},
		{"a name that the pod lacks", edits{toSecret(modeltest.Named("metrics"))}, "admin", "pay/ledger", says{blocked, "opens metrics/TCP only where"}},
		{"a strict service", edits{strict(modeltest.Ledger())}, "pay", "pay/ledger", says{blocked, "pay/ledger is strict", "!and the platform"}},
		{"is not told to another team", edits{strict(modeltest.Ledger())}, "shop", "pay/ledger", says{blocked, `"suggestion"`, "!is strict", "!and the platform"}},
		{"is strict only while isolated", edits{openShop, payOff, strict(modeltest.Ledger())}, "pay", "pay/ledger", says{allowed, "strict only while"}},
		{"needs an exception from its own team", edits{strictCart}, "admin", "shop/cart", says{blocked, `"suggestion"`, "!inside_team", "apart from strict"}},
		{"a strict team's own namespace", edits{sibling}, "shop", "shop/cart", says{allowed, "both ends are in namespace shop"}},
		{"its other namespace", edits{sibling}, "admin", "shop/beta",
			says{blocked, `"suggestion"`, "!inside_team", "only its own namespace and not the platform", "DNS and its own namespace"}},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			wantInJSON(t, explained(t, restrictedShop(tc.edits...), tc.who, tc.target, 80), tc.says...)
		})
	}
}

func TestOnlyASystemAdminLearnsWhomAClusterWidePolicyAdmits(t *testing.T) {
	w := restrictedShop(func(w *modeltest.World) {
		w.UsePlugin(plugin.Cilium)
		w.Put(&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "cilium.io/v2", "kind": "CiliumClusterwideNetworkPolicy", "metadata": map[string]any{"name": "for-merger"},
			"spec": map[string]any{"endpointSelector": map[string]any{}, "ingress": []any{map[string]any{
				"fromEndpoints": []any{map[string]any{"matchLabels": map[string]any{"io.kubernetes.pod.namespace": "third"}}},
			}}},
		}})
	})
	target := check.Endpoint{Name: check.Name{Team: "pay", Namespace: "pay", Service: new(w.Service("pay", "ledger"))}}
	for who, says := range map[string][]string{"admin": {"for-merger", "namespace third"}, "pay": {"some callers", "!for-merger", "!third"}} {
		wantInJSON(t, scopeOf(w, who).listCallers(reading{world: check.Live(w.View)}, target).show(), says...)
	}
}

func TestTheMatrixShowsEveryKindOfWayIn(t *testing.T) {
	type edits = []worldEdit
	nodePort := func(w *modeltest.World) { w.AddServiceSpec("pay", "ledger", "type: NodePort, "+ledgerSpec) }
	across := func(w *modeltest.World) {
		w.ChangeTeam("pay", labelPay)
		w.Except("e1", modeltest.Teams("*"), records.Target{Teams: "tier=secret"}, modeltest.TCP(80))
		w.Except("e2", modeltest.Checkout(), modeltest.Ledger())
		w.Except("e3", modeltest.Teams("*"), modeltest.Ledger())
		w.Except("e4", modeltest.Teams("*"), records.OutsideTarget(records.ToInternet, ""))
	}
	for _, tc := range []struct {
		promise string
		edits   edits
		who     string
		says    []string
	}{
		{"the platform and a node port", edits{nodePort}, "pay", []string{`"admits_platform":true`, `"open_node_ports":1`}},
		{"a strict team", edits{changeTeam("pay", func(t *records.Team) { t.BlocksOwnTeam = true })}, "pay", []string{`"admits_own_team":false`, `"admits_platform":true`}},
		{"a strict service closes its node port", edits{nodePort, func(w *modeltest.World) { w.MakeStrict(modeltest.Ledger()) }}, "pay", []string{`"strict_services":1`, "!open_node_ports"}},
		{"so does a quarantine", edits{nodePort, quarantine(records.Target{Team: "pay"})}, "pay", []string{`"quarantined":true`, `"admits_platform":false`, "!open_node_ports"}},
		{"which its peers do not see", edits{exceptTo(modeltest.Ledger()), quarantine(modeltest.Ledger())}, "shop", []string{`"inactive":1`, "!quarantined"}},
		{"a suspended exception", edits{exceptTo(modeltest.Ledger()), suspendFirst}, "admin", []string{`"active":0,"inactive":1`}},
		{"selectors count once", edits{across}, "admin", []string{
			`"source_matches":["pay","shop","third"]`, `"target_matches":["pay"]`, `"target_kind":"internet"`, `!"active":2`, `!"source_kind"`, `!"outside"`,
		}},
		{"and tell a member no labels", edits{across}, "shop", []string{`"target_teams":"tier=secret"`, "!target_matches", "!third"}},
	} {
		t.Run(tc.promise, func(t *testing.T) { wantInJSON(t, scopeOf(restrictedShop(tc.edits...), tc.who).matrix(""), tc.says...) })
	}
}
