package netpol

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func stepsIn(w *modeltest.World, namespace string) []plan.Step {
	return Renderer{}.Render(w.View, plan.Namespace(namespace)).Steps
}

// opened describes the policies of the exception e in the namespace pay.
func opened(w *modeltest.World) (lines []string) {
	for _, p := range ExceptionPolicies(w.View, w.Place("pay"), w.Records.Exception("e")) {
		lines = append(lines, metav1.FormatLabelSelector(&p.Spec.PodSelector)+" <-"+describeRule(p.Spec.Ingress[0]))
	}
	return lines
}

func TestASelectorAdmitsOnlyTheTeamsNamespaces(t *testing.T) {
	w := modeltest.New()
	w.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "forged", Labels: map[string]string{naming.TeamLabel: "shop"}}})
	w.AddNamespace("shop-pr-old")
	w.Draft.Put(&records.Retired{Name: "shop-pr-old", UID: "uid", Disposition: records.Keep})
	w.Quarantine("q", records.Target{Team: "third"})
	w.Except("e", modeltest.Teams("*"), modeltest.Ledger())
	if diff := cmp.Diff([]string{"app=ledger <- pay,shop,shop-pr-1 9080/TCP"}, opened(w)); diff != "" {
		t.Error(diff)
	}
	w.Except("e", modeltest.Teams("tier=web"), modeltest.Ledger())
	if r := Resolve(w.View, w.Records.Exception("e")); r.Status != Dormant || r.Reason != "source: no team matches tier=web" || opened(w) != nil {
		t.Errorf("a selector of no team gives %+v and %q", r, opened(w))
	}
}

func TestPoliciesStaySmallAtTenThousandTeamsAndANewOneChangesOneAtEachEnd(t *testing.T) {
	const apiServerLimit = 1536 << 10
	w := restrictedShop()
	add := func(i int) {
		name := fmt.Sprintf("%s-%05d", strings.Repeat("n", 57), i)
		w.Draft.Put(&records.Team{Name: name, Namespaces: []records.Namespace{{Name: name, Origin: records.Created}}})
	}
	for i := range 10_000 {
		add(i)
	}
	w.Except("in", modeltest.Teams("*"), modeltest.Ledger())
	w.Except("out", modeltest.Checkout(), records.Target{Teams: "*"}, modeltest.TCP(9090))
	for _, namespace := range []string{"pay", "shop"} {
		w.Apply(stepsIn(w, namespace))
		named := sets.New[string]()
		for _, p := range w.Facts.Policies.In(namespace) {
			if p.Size() > apiServerLimit/16 || len(p.Name) > naming.MaxObjectName || !naming.IsObject(p.Name) {
				t.Errorf("%s/%s has %d bytes", namespace, p.Name, p.Size())
			}
			named.Insert(meaning(p).Spec.Ingress[0].From[0].NamespaceSelector.MatchExpressions[0].Values...)
		}
		if named.Len() != 10_004 {
			t.Errorf("the policies of %s name %d namespaces", namespace, named.Len())
		}
	}
	add(10_000)
	if in, out := stepsIn(w, "pay"), stepsIn(w, "shop"); len(in) != 1 || len(out) != 1 {
		t.Errorf("a new team takes %d and %d writes", len(in), len(out))
	}
}

func TestANamedPortOpensOnlyThePodsThatDeclareIt(t *testing.T) {
	type labels = map[string]string
	metrics := func(number int32) map[string]int32 { return map[string]int32{"metrics": number} }
	for name, c := range map[string]struct {
		arrange func(w *modeltest.World)
		want    []string
		warning string
	}{
		"nobody declares it": {
			arrange: func(w *modeltest.World) {
				w.AddDeclaringPod("pay", "a", labels{"app": "a"}, map[string]int32{"http": 80})
			},
			warning: "no pod or Service of the target declares the port metrics/TCP",
		},
		"each workload has its own number, and a selector that outlasts a release": {
			arrange: func(w *modeltest.World) {
				w.AddDeclaringPod("pay", "a", labels{"app": "a", "pod-template-hash": "12345"}, metrics(9090))
				w.AddDeclaringPod("pay", "b", labels{"app": "b"}, metrics(9100))
			},
			want: []string{"app=a <- third 9090/TCP", "app=b <- third 9100/TCP"},
		},
		"an older release does not declare it": {
			arrange: func(w *modeltest.World) {
				w.AddDeclaringPod("pay", "new", labels{"app": "a", "pod-template-hash": "22222"}, metrics(9090))
				w.AddDeclaringPod("pay", "old", labels{"app": "a", "pod-template-hash": "11111"}, nil)
			},
			want: []string{"app=a,pod-template-hash=22222 <- third 9090/TCP"},
		},
		"the same on Cilium, which cannot tell them apart": {
			arrange: func(w *modeltest.World) {
				w.RunCilium(nil)
				w.AddDeclaringPod("pay", "new", labels{"app": "a", "pod-template-hash": "22222"}, metrics(9090))
				w.AddDeclaringPod("pay", "old", labels{"app": "a", "pod-template-hash": "11111"}, nil)
			},
			warning: "no label tells Pod pay/new from pod old",
		},
		"another pod has all its labels, and more": {
			arrange: func(w *modeltest.World) {
				w.AddDeclaringPod("pay", "a", labels{"app": "a"}, metrics(9090))
				w.AddDeclaringPod("pay", "job", labels{"app": "a", "role": "job"}, nil)
			},
			want: []string{"app=a,!role <- third 9090/TCP"},
		},
		"the pod has no label": {
			arrange: func(w *modeltest.World) { w.AddDeclaringPod("pay", "bare", nil, metrics(9090)) },
			warning: "Pod pay/bare has no label",
		},
		"a Service gives the name a number": {
			arrange: func(w *modeltest.World) {
				w.AddServiceSpec("pay", "s", "selector: {app: a}, ports: [{name: metrics, port: 80, targetPort: 9090}]")
				w.AddDeclaringPod("pay", "a", labels{"app": "a", "tier": "web"}, metrics(9090))
			},
			want: []string{"app=a <- third 9090/TCP"},
		},
		"a Service leads the name to another, which only one of its pods has": {
			arrange: func(w *modeltest.World) {
				w.AddServiceSpec("pay", "s", "selector: {app: a}, ports: [{name: metrics, port: 80, targetPort: prom}]")
				w.AddDeclaringPod("pay", "a", labels{"app": "a", "tier": "web"}, map[string]int32{"prom": 9090})
				w.AddDeclaringPod("pay", "b", labels{"app": "a", "tier": "db"}, nil)
			},
			want: []string{"app=a,tier=web <- third 9090/TCP"},
		},
	} {
		w := modeltest.New()
		w.Except("e", records.Source{Kind: records.FromTeam, Team: "third"}, records.Target{Team: "pay"}, modeltest.Named("metrics"))
		c.arrange(w)
		if diff := cmp.Diff(c.want, opened(w)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		warnings := strings.Join(NamedPortWarnings(w.View, w.Records.Exception("e"), func(string) bool { return true }), "; ")
		if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: warns %q, want %q", name, warnings, c.warning)
		}
	}
}

func TestANamedPortKeepsItsPoliciesUntilThePodsAreListed(t *testing.T) {
	w := restrictedShop()
	w.AddDeclaringPod("pay", "a", map[string]string{"app": "a"}, map[string]int32{"metrics": 9090})
	w.AddServiceSpec("third", "s", "selector: {app: b}, ports: [{name: metrics, port: 9090}]")
	w.Except("e", modeltest.Teams("!retired"), records.Target{Teams: "*"}, modeltest.Named("metrics"))
	w.Settle(Renderer{})
	w.Pods = facts.Pods{}
	if steps := slices.Concat(stepsIn(w, "pay"), stepsIn(w, "shop")); len(steps) > 0 || len(opened(w)) != 1 || len(w.Unreadable()) == 0 {
		t.Errorf("a restart takes the steps %v, leaves %q open, and does not know %v", steps, opened(w), w.Unreadable())
	}
	w.ChangeTeam("shop", func(team *records.Team) { team.Labels = map[string]string{"retired": "yes"} })
	if diff := cmp.Diff([]string{"app=a <- pay,third 9090/TCP"}, opened(w)); diff != "" {
		t.Errorf("a team has left the source: %s", diff)
	}
	w.Except("e", modeltest.Teams("!retired"), records.Target{Teams: "*"}, modeltest.Named("other"))
	if opened(w) != nil {
		t.Errorf("another name keeps %q open", opened(w))
	}
}

func TestARangeOrANamePicksAmongAServicesPorts(t *testing.T) {
	w := modeltest.New()
	w.AddServiceSpec("pay", "ledger", "selector: {app: a}, ports: [{name: a, port: 80, targetPort: 8080}, {name: b, port: 81, targetPort: 8081}, {name: c, port: 90}]")
	for port, want := range map[records.Port]string{
		{Port: 80, EndPort: 89, Protocol: "TCP"}: "[8080/TCP 8081/TCP]",
		{Port: 80, EndPort: 89, Protocol: "UDP"}: "[]",
		modeltest.Named("b"):                     "[8081/TCP]",
		modeltest.Named("d"):                     "[]",
	} {
		w.Except("e", teamShop, modeltest.Ledger(), port)
		if r := Resolve(w.View, w.Records.Exception("e")); fmt.Sprint(r.PodPorts) != want || (r.Status == Dormant) != (want == "[]") {
			t.Errorf("%s: got %s on %s, want %s", port, r.Status, r.PodPorts, want)
		}
	}
}

func TestAnExceptionIsStillOpenInATeamThatItsSelectorHasLeft(t *testing.T) {
	w := modeltest.New()
	w.Except("e", teamShop, records.Target{Teams: "!pci"}, modeltest.TCP(80))
	w.Settle(Renderer{})
	before := Compare(w.View, w.Records.Exception("e"))
	w.ChangeTeam("pay", func(team *records.Team) { team.Labels = map[string]string{"pci": "yes"} })
	if after := Compare(w.View, w.Records.Exception("e")); before != NoDifference || after != StillOpen {
		t.Errorf("the differences are %v and %v", before, after)
	}
}
