package netpol

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

func nextRevision(w *modeltest.World) {
	w.Draft = w.Records.Draft(fmt.Sprint(w.Records.Revision), w.Now)
	w.Records = w.Draft.Snapshot
}

func TestDormancyIsNeverStale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(values ...string) string { return values[random.IntN(len(values))] }
	w := modeltest.New()
	changes := []func(namespace string, object metav1.ObjectMeta){
		func(namespace string, _ metav1.ObjectMeta) {
			w.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, UID: types.UID(oneOf("uid", "uid", "another"))}})
		},
		func(namespace string, _ metav1.ObjectMeta) {
			w.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		},
		func(namespace string, _ metav1.ObjectMeta) {
			w.AddServiceSpec(namespace, "a", "selector: {app: a}, ports: [{port: 80, targetPort: "+oneOf("80", "web")+"}]")
		},
		func(_ string, object metav1.ObjectMeta) { w.Delete(&corev1.Service{ObjectMeta: object}) },
		func(_ string, object metav1.ObjectMeta) {
			object.Labels = map[string]string{discoveryv1.LabelServiceName: "a"}
			w.Put(&discoveryv1.EndpointSlice{ObjectMeta: object, Ports: []discoveryv1.EndpointPort{{Name: new(""), Protocol: new(corev1.ProtocolTCP), Port: new(int32(80))}}})
		},
		func(_ string, object metav1.ObjectMeta) { w.Delete(&discoveryv1.EndpointSlice{ObjectMeta: object}) },
		func(string, metav1.ObjectMeta) { w.AddNode("n", oneOf("10.0.0.1", ""), "10.1.0.0/24") },
		func(string, metav1.ObjectMeta) { w.UsePlugin(plugin.Name(oneOf("cilium", "generic"))) },
		func(string, metav1.ObjectMeta) { w.RunCilium(map[string]string{"labels": oneOf("", "", "!app")}) },
		func(string, metav1.ObjectMeta) { w.SetCiliumPart(facts.Availability{ReadOnly: oneOf("", "forbidden")}) },
		func(string, metav1.ObjectMeta) { w.SetAPIServer(strings.Fields(oneOf("", "10.0.0.1", "192.0.2.1"))...) },
		func(namespace string, _ metav1.ObjectMeta) { w.Pin(w.Draft, namespace) },
		func(string, metav1.ObjectMeta) {
			w.Draft.Put(&records.Team{Name: "shop", Patterns: []string{oneOf("shop-pr-*", "shop-pr-*", "shop-x-*")}, Labels: map[string]string{"tier": oneOf("web", "db")}})
		},
		func(string, metav1.ObjectMeta) {
			if q := w.Records.Quarantine("q"); q != nil {
				w.Draft.Remove(q)
			} else {
				w.Quarantine("q", records.Target{Team: oneOf("shop", "pay")})
			}
		},
		func(namespace string, _ metav1.ObjectMeta) {
			w.Draft.Put(&records.Retired{Name: namespace, UID: "uid"})
		},
		func(namespace string, _ metav1.ObjectMeta) {
			w.Draft.Put(&records.Service{Namespace: namespace, Name: "a", Selector: map[string]string{"app": "a"}})
		},
		func(namespace string, _ metav1.ObjectMeta) {
			for _, key := range []records.Key{{Kind: records.KindRetired, ID: namespace}, {Kind: records.KindService, ID: namespace + "/a"}, {Kind: records.KindException, ID: "0"}} {
				if r := w.Records.Get(key); r != nil && random.IntN(2) == 0 {
					w.Draft.Remove(r)
				}
			}
		},
		func(namespace string, _ metav1.ObjectMeta) {
			sources := []records.Source{
				{Kind: records.FromNodes}, {Kind: records.FromTeam, Team: "shop"}, {Kind: records.FromNamespace, Namespace: "shop-pr-1"},
				{Kind: records.FromService, Namespace: "shop-pr-1", Service: "a"}, {Kind: records.FromAPIServer}, {Kind: records.FromCiliumIngress},
				modeltest.Teams("tier=web"), modeltest.Teams("*"),
			}
			targets := []records.Target{{Team: "pay"}, {Team: "pay", Namespace: namespace, Service: "a"}, {Teams: "tier=web"}}
			w.Except(fmt.Sprint(random.IntN(20)), sources[random.IntN(len(sources))], targets[random.IntN(len(targets))], modeltest.TCP(80))
		},
	}
	var known Dormancy
	var views []view.View
	for step := range 5000 {
		nextRevision(w)
		namespace := oneOf("pay", "pay-pr-1", "shop-pr-1")
		changes[random.IntN(len(changes))](namespace, metav1.ObjectMeta{Namespace: namespace, Name: "a"})
		// Requests do not arrive in the order of their views.
		views = append(views, w.View)
		v := views[max(0, step-random.IntN(3))]
		want := sets.New[string]()
		for e := range v.Records.Exceptions("") {
			if Resolve(v, e).Status == Dormant {
				want.Insert(e.ID)
			}
		}
		if got := known.In(v); !got.Equal(want) {
			t.Fatalf("step %d: got %v, want %v", step, sets.List(got), sets.List(want))
		}
	}
}

// BenchmarkDormancy has 20,000 exceptions, and changes a Service and a record before each call.
func BenchmarkDormancy(b *testing.B) {
	w := modeltest.New()
	for i := range 10000 {
		team := fmt.Sprint("team", i)
		w.Draft.Put(&records.Team{Name: team, Namespaces: []records.Namespace{{Name: team, Origin: records.Created}}})
		w.AddNamespace(team)
		for _, name := range []string{"api", "web"} {
			w.AddService(team, name, corev1.ServiceTypeClusterIP)
			w.Draft.Put(&records.Service{Team: team, Namespace: team, Name: name})
			w.Except(team+name, modeltest.Checkout(), records.Target{Team: team, Namespace: team, Service: name})
		}
	}
	var known Dormancy
	known.In(w.View)
	for b.Loop() {
		nextRevision(w)
		w.AddService("team5000", "api", corev1.ServiceTypeClusterIP)
		known.In(w.View)
	}
}
