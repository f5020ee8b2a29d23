package query

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

type worldEdit = func(*modeltest.World)

const ledgerSpec = "selector: {app: ledger}, clusterIPs: [10.96.0.20], ports: [{port: 80, targetPort: 9080}]"

// restrictedShop is a settled cluster on kube-router in which team shop is restricted. Each team has a viewer of its name.
func restrictedShop(edits ...worldEdit) *modeltest.World {
	w := modeltest.New()
	w.ReadEveryPolicyKind()
	w.UsePlugin(plugin.KubeRouter)
	w.AddClusterDNS()
	w.ServeAPIServer("192.0.2.9")
	w.AddNode("n1", "10.0.0.1", "10.1.0.0/24")
	w.AddServiceSpec("pay", "ledger", ledgerSpec)
	w.AddService("shop", "cart", corev1.ServiceTypeClusterIP)
	w.AddNamespace("monitoring")
	w.AddService("monitoring", "metrics", corev1.ServiceTypeClusterIP)
	w.SetEgress("shop", records.EgressRestricted)
	for _, team := range []string{"shop", "pay"} {
		w.Draft.Put(&records.Member{ID: team, Team: team, Kind: records.User, Name: team, Role: records.Viewer})
	}
	for _, edit := range edits {
		edit(w)
	}
	w.Settle(netpol.Renderer{})
	return w
}

// scopeOf takes the name of a team's viewer, or "admin".
func scopeOf(w *modeltest.World, who string) Scope {
	return Scope{View: w.View, Caller: authz.New(auth.Principal{Name: who, Admin: who == "admin"}, w.Records), FactsLoaded: true}
}

// explained checks a TCP connection from shop/checkout.
func explained(t *testing.T, w *modeltest.World, who, target string, port int32) api.Answer {
	t.Helper()
	dns := modeltest.Pod("kube-system", "dns", "n1", "10.1.0.53")
	dns.Labels["k8s-app"] = "kube-dns"
	pods := func(ctx context.Context, q facts.PodQuery) ([]*facts.Pod, error) {
		all := []*facts.Pod{modeltest.Pod("shop", "checkout", "n1", "10.1.0.10"), modeltest.Pod("pay", "ledger", "n1", "10.1.0.20"), dns}
		return slices.DeleteFunc(all, func(p *facts.Pod) bool {
			return q.Name != "" || p.Namespace != q.Namespace || !reach.HasLabels(p.Labels, q.Labels)
		}), ctx.Err()
	}
	world, dialled := check.Live(w.View), modeltest.TCP(port)
	from, _ := world.Find(t.Context(), world.Lookup("source", "shop/checkout"), nil, pods)
	to, err := world.Find(t.Context(), world.Lookup("target", target), &dialled, pods)
	if err != nil {
		t.Fatal(err)
	}
	r := world.Check(from, to, dialled)
	return scopeOf(w, who).explain(evaluation{Result: r, reading: reading{world: world}, all: r.All(), some: r.Some()}, func(namespace string) ([]*facts.Pod, error) {
		return pods(t.Context(), facts.PodQuery{Namespace: namespace})
	})
}

func exceptTo(target records.Target) worldEdit {
	return func(w *modeltest.World) { w.Except("e1", modeltest.Checkout(), target) }
}

func TestTheCheckSaysWhichEndRefusesAndWhatWouldOpenIt(t *testing.T) {
	type edits = []worldEdit
	outside := func(kind records.TargetKind, value string) worldEdit {
		return exceptTo(records.OutsideTarget(kind, value))
	}
	domain, internet := outside(records.ToDomain, "api.example.com"), outside(records.ToInternet, "")
	cilium := func(w *modeltest.World) { w.UsePlugin(plugin.Cilium) }
	blocked := func(w *modeltest.World) { w.BlockRanges("203.0.113.0/28") }
	open := func(w *modeltest.World) { w.SetEgress("shop", records.EgressOpen) }
	off := func(team string) worldEdit {
		return func(w *modeltest.World) { w.SetIsolation(team, records.IsolationOff) }
	}
	anyone := func(w *modeltest.World) { w.Except("e1", records.Source{Kind: records.FromAny}, modeltest.Ledger()) }
	nodePort := func(w *modeltest.World) { w.AddServiceSpec("pay", "ledger", "type: NodePort, "+ledgerSpec) }
	noDNS := func(w *modeltest.World) { w.ChangeSettings(func(s *records.Settings) { s.ClusterDNS = []string{} }) }
	ownPolicy := func(namespace, spec string) worldEdit {
		return func(w *modeltest.World) { w.AddPolicy(namespace, "own", spec) }
	}
	requested := func(w *modeltest.World) {
		e := *w.Records.Exception("e1")
		e.State = records.Requested
		w.Draft.Put(&e)
	}
	for _, tc := range []struct {
		promise string
		edits   edits
		target  string
		port    int32
		// verdict is who refuses, or "allowed". Suggested is the target of the suggestion.
		verdict, suggested, says string
	}{
		{"one exception opens both ends", nil, "pay/ledger", 80, "both", "ledger", "namespace shop is restricted"},
		{"and then it passes", edits{exceptTo(modeltest.Ledger())}, "pay/ledger", 80, "allowed", "", "exception e1 lets it out"},
		{"an open source is refused by the target alone", edits{open}, "pay/ledger", 80, "target", "ledger", "is isolated"},
		{"a target that is not isolated needs one too", edits{off("pay")}, "pay/ledger", 80, "source", "ledger", ""},
		{"and its own policies must allow it", edits{off("pay"), ownPolicy("pay", "policyTypes: [Ingress]")}, "pay/ledger", 80, "both", "ledger", "the target's ingress policies must"},
		{"an exception from anyone lets nobody out", edits{anyone}, "pay/ledger", 80, "source", "ledger", "does not let a restricted team out"},
		{"nor does a node port", edits{nodePort}, "pay/ledger", 80, "source", "ledger", "an open node port lets everyone into the target"},
		{"its own team", nil, "shop/cart", 80, "allowed", "", "both ends are in team shop"},
		{"DNS", nil, "10.96.0.10", 53, "allowed", "", "the cluster's DNS"},
		{"the platform", nil, "monitoring/metrics", 80, "source", "namespace monitoring", "every pod of namespace monitoring"},
		{"an address", nil, "203.0.113.9", 443, "source", "cidr 203.0.113.9/32", ""},
		{"a domain", edits{cilium}, "API.example.com.", 443, "source", "domain api.example.com", "taken for a host outside"},
		{"a domain that is allowed", edits{cilium, domain}, "api.example.com", 443, "allowed", "", "exception e1 lets it out"},
		{"its proxy leaves lookups certain", edits{cilium, domain}, "10.96.0.10", 53, "allowed", "", `"certain":true`},
		{"a domain where none can be enforced", edits{domain}, "api.example.com", 443, "source", "internet", "exception e1 is dormant"},
		{"a request", edits{internet, requested}, "203.0.113.9", 443, "source", "", "exception e1 would allow it, and waits for approval"},
		{"a source without DNS", edits{internet, noDNS}, "api.example.com", 443, "allowed", "", "may be unable to look up"},
		{"the API server by its Service", nil, "kubernetes.default.svc", 443, "source", "api-server", "its own port 6443"},
		{"by that one's address", edits{outside(records.ToAPIServer, "")}, "10.96.0.1", 443, "allowed", "", `"certain":true`},
		{"by its own", nil, "192.0.2.9", 6443, "source", "api-server", ""},
		{"on a port that it lacks", nil, "api-server", 80, "", "", "the API server has no port 80"},
		{"a blocked range beats an exception", edits{internet, blocked}, "203.0.113.9", 443, "source", "", "the blocked range 203.0.113.0/28"},
		{"and holds for an open team", edits{cilium, open, blocked}, "203.0.113.9", 443, "source", "", "the blocked range 203.0.113.0/28"},
		{"unless its own policy opens it", edits{open, blocked, ownPolicy("shop", "policyTypes: [Egress], egress: [{}]")}, "203.0.113.9", 443, "allowed", "", "does not hold for this source"},
		{"the switch lifts a restriction", edits{off("shop")}, "api.example.com", 443, "allowed", "", "restricted only while it is isolated"},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			answer := explained(t, restrictedShop(tc.edits...), "admin", tc.target, tc.port)
			verdict, suggested := string(answer.RefusedBy), ""
			if answer.Allowed {
				verdict += "allowed"
			}
			if s := answer.Suggestion; s != nil && s.Target.Service != "" {
				suggested = s.Target.Service
			} else if s != nil {
				suggested = strings.TrimSpace(string(s.Target.Kind) + " " + s.Target.Namespace + s.Target.Cidr + s.Target.Domain)
			}
			text, _ := json.Marshal(answer)
			if verdict != tc.verdict || suggested != tc.suggested || !strings.Contains(string(text), tc.says) || len(answer.Reasons) == 0 {
				t.Errorf("want %q, a suggestion to %q and %q, got %s", tc.verdict, tc.suggested, tc.says, text)
			}
		})
	}
}

func TestOnlyItsMembersLearnThatASourceIsRestricted(t *testing.T) {
	off := func(w *modeltest.World) { w.SetIsolation("pay", records.IsolationOff) }
	for name, w := range map[string]*modeltest.World{
		"both refuse": restrictedShop(), "the source refuses": restrictedShop(off), "allowed": restrictedShop(exceptTo(modeltest.Ledger())),
	} {
		for who, learns := range map[string]bool{"shop": true, "pay": false} {
			text, _ := json.Marshal(explained(t, w, who, "pay/ledger", 80))
			if got := strings.Contains(string(text), "restricted") || strings.Contains(string(text), "bulkhead-egress"); got != learns {
				t.Errorf("%s, for a member of %s: %s", name, who, text)
			}
		}
	}
}

func TestTheMatrixCountsTargetsOutsideForThoseWhoSeeTheSource(t *testing.T) {
	w := restrictedShop(exceptTo(records.OutsideTarget(records.ToInternet, "")), func(w *modeltest.World) {
		w.Except("e2", records.Source{Kind: records.FromNamespace, Namespace: "shop"}, records.OutsideTarget(records.ToDomain, "api.example.com"))
	})
	for who, want := range map[string][]api.MatrixOutsideCell{
		"shop": {{SourceTeam: "shop", TargetKind: api.TargetKindDomain, Inactive: 1}, {SourceTeam: "shop", TargetKind: api.TargetKindInternet, Active: 1}},
		"pay":  nil,
	} {
		s := scopeOf(w, who)
		if got := s.outsideCells([]string{"pay", "shop"}, &tally{View: w.View}); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", who, got)
		}
		if got := s.matrixEgress("shop", s.matrixIsolation("shop")); (got == api.MatrixTeamEgressRestricted) != (who == "shop") || got == api.MatrixTeamEgressOpen {
			t.Errorf("%s: the egress of shop is %s", who, got)
		}
	}
}
