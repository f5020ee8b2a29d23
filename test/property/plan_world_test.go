package property

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// planned is the namespace whose plans are tested, and its team's name.
const planned = "pay"

// podName is a label that Cilium ignores.
const podName = "statefulset.kubernetes.io/pod-name"

// What the cluster shows of its plugin.
const (
	noSigns         = "no signs"
	ciliumDetected  = "Cilium"
	ciliumReadOnly  = "Cilium, whose policies may not be written"
	ciliumUnlisted  = "Cilium, whose policies may not be listed"
	signsUnreadable = "signs that cannot be read"
)

// Every choice is from a few values, so that two worlds overlap: one connection is
// often allowed by one policy before a change and by another after it.
var (
	serviceNames = []string{"api", "db", "web"}
	selectors    = []map[string]string{{"app": "a"}, {"app": "b"}, {"tier": "back"}, {podName: "db-0"}}
	podPorts     = []int32{8080, 9090}
	sources      = []records.Source{
		{Kind: records.FromTeam, Team: "shop"},
		{Kind: records.FromNamespace, Namespace: "third"},
		{Kind: records.FromService, Team: "shop", Namespace: "shop", Service: "checkout"},
		{Kind: records.FromCIDR, CIDR: "192.0.2.0/24"},
		{Kind: records.FromNodes},
		{Kind: records.FromAPIServer},
		{Kind: records.FromCiliumIngress},
		{Kind: records.FromAny},
		{Kind: records.FromTeams, Teams: records.AllTeams},
	}
	teamLabels = map[string]string{planned: planned, "pay-jobs": planned, "shop": "shop", "third": "third", "ingress": "", "stray": ""}
)

// world is all that decides which policies the planned namespace should hold.
type world struct {
	records  *records.Snapshot
	services []*facts.Service
	plugin   string
}

func drawWorld(t *rapid.T) world {
	team := &records.Team{
		Name: planned, Namespaces: []records.Namespace{{Name: planned, Origin: records.Adopted}},
		Isolation: oneOf(t, "isolation", records.IsolationOn, records.IsolationOn, records.IsolationOff, records.IsolationOn),
		NodePorts: oneOf(t, "node ports", records.NodePortsInherit, records.NodePortsClosed),

		BlocksPlatform: oneOf(t, "blocks the platform", false, false, true), BlocksOwnTeam: oneOf(t, "blocks its own team", false, false, true),
	}
	if rapid.Bool().Draw(t, "second namespace") {
		team = team.With(records.Namespace{Name: "pay-jobs", Origin: records.Adopted})
	}
	all := []records.Record{
		&records.Install{ID: "ours"},
		&records.Settings{
			IsolationEnabled: true, NodePorts: records.NodePortsOpen,
			PlatformNamespaces: oneOf(t, "platform", nil, []string{"ingress"}, []string{"stray"}, []string{}),
			Plugin:             oneOf(t, "plugin setting", plugin.Auto, plugin.Auto, plugin.Cilium, plugin.KubeRouter),
		},
		&records.Team{Name: "shop", Namespaces: []records.Namespace{{Name: "shop", Origin: records.Adopted}}},
	}
	w := world{services: []*facts.Service{{Namespace: "shop", Name: "checkout", Selector: selectors[0]}}}
	w.plugin = oneOf(t, "plugin", ciliumDetected, noSigns, ciliumDetected, signsUnreadable, ciliumReadOnly)
	for _, name := range serviceNames {
		w.services = append(w.services, &facts.Service{
			Namespace: planned, Name: name, Selector: oneOf(t, "selector", selectors...),
			Type:  oneOf(t, "type", corev1.ServiceTypeClusterIP, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort),
			Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromInt32(oneOf(t, "pod port", podPorts...))}},
		})
	}
	if disposition := oneOf(t, "leaves", "", "", "", "", "", "", records.Keep, records.Release); disposition != "" {
		all = append(all, &records.Retired{Name: planned, UID: planned, FormerTeam: planned, Isolation: team.Isolation, NodePorts: team.NodePorts, Disposition: disposition})
	} else {
		all = append(append(all, team), drawExceptions(t)...)
		for _, s := range w.services[1:] {
			all = append(all, &records.Service{Team: planned, Namespace: planned, Name: s.Name, Strict: oneOf(t, "strict", false, false, false, true)})
		}
	}
	w.records = new(records.Snapshot).Next(records.Head{Revision: 1}, nil, all)
	return w
}

func drawExceptions(t *rapid.T) (all []records.Record) {
	for _, service := range append([]string{""}, serviceNames...) {
		for i := range oneOf(t, "exceptions", 1, 0, 2) {
			e := &records.Exception{
				ID: fmt.Sprint(service, i), State: records.Approved, Source: oneOf(t, "source", sources...),
				Target: records.Target{Team: planned, Namespace: planned, Service: service},
			}
			if service == "" {
				e.Target.Namespace = ""
				e.Ports = []records.Port{{Port: oneOf(t, "pod port", podPorts...), Protocol: "TCP"}}
			}
			all = append(all, e)
		}
	}
	return all
}

// drawForeign returns a tenant's own ingress policy, stricter or looser than ours.
func drawForeign(t *rapid.T) kinds.Object {
	if rapid.Bool().Draw(t, "foreign is Cilium's") {
		rule := oneOf(t, "foreign rule", map[string]any{}, map[string]any{"fromEntities": []any{"remote-node"}})
		selector := oneOf(t, "foreign selector", map[string]any{}, map[string]any{"matchLabels": map[string]any{"app": "a"}})
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "cilium.io/v2", "kind": "CiliumNetworkPolicy", "metadata": map[string]any{"namespace": planned, "name": "the-tenants"},
			"spec": map[string]any{"endpointSelector": selector, "ingress": []any{rule}},
		}}
	}
	shop := networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: "shop"}}}
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: planned, Name: "the-tenants"},
		Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			PodSelector: metav1.LabelSelector{MatchLabels: oneOf(t, "foreign selector", nil, selectors[0], selectors[2])},
			Ingress:     oneOf(t, "foreign rules", nil, []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{shop}}}),
		},
	}
}

func namespaceLabels(name string) map[string]string {
	labels := map[string]string{corev1.LabelMetadataName: name}
	if team := teamLabels[name]; team != "" {
		labels[naming.TeamLabel] = team
	}
	return labels
}

// view shows the world with the planned namespace in a given state.
func (w world) view(s stored) view.View {
	f := &facts.Facts{}
	put(&f.Namespaces, "", planned, s.namespace)
	put(&f.Namespaces, "", "third", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "third"}})
	put(&f.Nodes, "", "node", &facts.Node{Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.1")}})
	for _, service := range w.services {
		put(&f.Services, service.Namespace, service.Name, service)
	}
	put(&f.Nodes, "", "other", &facts.Node{Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.2")}})
	put(&f.Slices, "default", "kubernetes", &facts.Slice{Namespace: "default", Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.1")}})
	for _, kind := range facts.PolicyKinds() {
		put(&f.Parts, "", string(kind.Part), &facts.Availability{})
	}
	put(&f.Parts, "", string(facts.CiliumPolicies), new(map[string]facts.Availability{
		ciliumReadOnly: {ReadOnly: "forbidden"}, ciliumUnlisted: {Unavailable: "forbidden"},
	}[w.plugin]))
	objects := slices.Collect(maps.Values(s.policies))
	if w.plugin == signsUnreadable {
		put(&f.Parts, "", string(facts.DaemonSets), &facts.Availability{Unavailable: "forbidden"})
	} else if w.plugin != noSigns {
		objects = append(objects, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "cilium"}})
	}
	for _, o := range objects {
		watch := kinds.Of(o).Watches[0]
		f = watch.Slot.With(f, o.GetNamespace(), o.GetName(), watch.Trim(o))
	}
	return view.View{Setup: view.Setup{Home: "bulkhead-system"}, Records: w.records, Facts: f}
}

func put[T any](table *facts.Table[T], namespace, name string, value *T) {
	*table = table.With(namespace, name, value)
}
