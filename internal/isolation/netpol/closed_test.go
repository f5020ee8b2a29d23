package netpol

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func TestAStrictServicesPodsStayClosedWithoutItsServiceOrItsTeam(t *testing.T) {
	for name, change := range map[string]func(*modeltest.World){
		"the Service is deleted": func(w *modeltest.World) {
			w.Delete(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "pay", Name: "ledger"}})
		},
		"the namespace is retired": func(w *modeltest.World) {
			w.Draft.Remove(w.Records.Team("pay"))
			w.Draft.Put(&records.Retired{Name: "pay", UID: "uid", Isolation: records.IsolationOn, Disposition: records.Keep})
		},
	} {
		w := modeltest.New()
		ledger := closed{{"app": "ledger"}}
		w.Settle(Renderer{})
		if !stillAllows(w.View, w.Place("pay"), ledger) {
			t.Fatal("the pods are closed from the start")
		}
		w.MakeStrict(modeltest.Ledger())
		w.Settle(Renderer{})
		change(w)
		w.Settle(Renderer{})
		if stillAllows(w.View, w.Place("pay"), ledger) || !stillAllows(w.View, w.Place("pay"), closed{{"app": "other"}}) {
			t.Errorf("%s, and the strict pods are open or the others closed", name)
		}
	}
}

func TestStrictProblemSaysWhichPodsAreClosed(t *testing.T) {
	for selector, want := range map[string]string{
		"{app: db}": "",
		"{app: db, statefulset.kubernetes.io/pod-name: db-0}": "every pod with its other labels is closed",
		"{statefulset.kubernetes.io/pod-name: db-0}":          "no pod is closed",
	} {
		w := modeltest.New()
		w.RunCilium(nil)
		w.AddServiceSpec("pay", "ledger", "selector: "+selector)
		w.MakeStrict(modeltest.Ledger())
		if got := StrictProblem(w.View, "pay", "ledger"); !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", selector, got, want)
		}
	}
	w := modeltest.New()
	for i := range 8 {
		name := fmt.Sprint("s", i)
		w.AddServiceSpec("pay", name, fmt.Sprintf("selector: {a%d: x, b%[1]d: x}", i))
		w.MakeStrict(records.Target{Team: "pay", Namespace: "pay", Service: name})
	}
	if got := StrictProblem(w.View, "pay", "s0"); !strings.Contains(got, "so many different labels") {
		t.Errorf("with 256 parts: got %q", got)
	}
}

func TestAQuarantineWaitsForNoPhaseAndOutlastsEverySwitch(t *testing.T) {
	w := restrictedShop()
	w.Settle(Renderer{})
	w.SetEgress("shop", records.EgressOpen)
	q := w.Quarantine("q", records.Target{Team: "shop", Namespace: "shop", Service: "checkout"})
	steps := stepsIn(w, "shop")
	if !isQuarantine(steps[0].Object()) || slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Phase != plan.AtOnce }) {
		t.Errorf("the steps are %v", steps)
	}
	w.ChangeSettings(func(s *records.Settings) { s.IsolationEnabled = false })
	w.Settle(Renderer{})
	held := w.Facts.Policies.In("shop")
	if len(held) != 2 || held[0].Labels[naming.KindLabel] != naming.KindQuarantine || !QuarantineApplied(w.View, q) {
		t.Errorf("after the emergency stop the namespace holds %v", held)
	}
	removal, _ := Removal(w.Facts, w.Plugin(), "shop", func(metav1.Object) bool { return true })
	if len(removal) != 2 {
		t.Errorf("uninstalling takes the steps %v", removal)
	}
}

func TestAQuarantineSaysWhatStillPasses(t *testing.T) {
	const tenants, open, host, unenforced = "pay/the-tenants", "open already", "pay/agent", "Perhaps everything:"
	for name, c := range map[string]struct {
		arrange func(*modeltest.World)
		want    []string
	}{
		"kube-router": {func(w *modeltest.World) { w.UsePlugin(plugin.KubeRouter) }, []string{tenants, open, host}},
		"Cilium":      {func(w *modeltest.World) { w.RunCilium(nil) }, []string{host}},
		"Cilium, whose policies may not be written": {func(w *modeltest.World) {
			w.RunCilium(nil)
			w.SetCiliumPart(facts.Availability{ReadOnly: "forbidden"})
		}, []string{tenants, host}},
		"an unknown plugin": {func(*modeltest.World) {}, []string{tenants, open, host, unenforced}},
	} {
		w := modeltest.New()
		w.ReadEveryPolicyKind()
		w.AddPolicy("pay", "the-tenants", "podSelector: {}, ingress: [{}]")
		w.ListPods()
		agent := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "pay", Name: "agent"}, Spec: corev1.PodSpec{HostNetwork: true}}
		w.Pods.Table = new(w.Pods.With("pay", "agent", facts.PackPod(agent)))
		c.arrange(w)
		gaps := strings.Join(QuarantineGaps(w.View, w.Quarantine("q", records.Target{Team: "pay"})), "\n")
		for _, part := range []string{tenants, open, host, unenforced} {
			if strings.Contains(gaps, part) != slices.Contains(c.want, part) {
				t.Errorf("%s: wrong about %q:\n%s", name, part, gaps)
			}
		}
	}
}

func TestClosedPodsKeepTheirPoliciesWhileThePluginIsUnsure(t *testing.T) {
	const selector = "selector: {app: db, statefulset.kubernetes.io/pod-name: db-0}"
	for name, closeThem := range map[string]func(*modeltest.World){
		"strict":      func(w *modeltest.World) { w.MakeStrict(modeltest.Ledger()) },
		"quarantined": func(w *modeltest.World) { w.Quarantine("q", modeltest.Ledger()) },
	} {
		for _, cilium := range []bool{true, false} {
			w := modeltest.New()
			w.SetCiliumPart(facts.Availability{})
			if cilium {
				w.RunCilium(nil)
			}
			w.AddServiceSpec("pay", "ledger", selector)
			closeThem(w)
			w.Settle(Renderer{})
			w.EditFacts(func(f *facts.Facts) { f.Signs = facts.Facts{}.Signs })
			w.SetPart(facts.DaemonSets, facts.Availability{Unavailable: "forbidden"})
			if !w.MayBeCilium(w.Plugin()) {
				t.Fatalf("the plugin is %+v", w.Plugin())
			}
			for _, step := range (plan.Renderers{Renderer{}}).Plan(w.View, plan.Namespace("pay")).Steps {
				t.Errorf("%s, Cilium %t: %s %s", name, cilium, step.Action(), plan.ID(step.Object()))
			}
		}
	}
}
