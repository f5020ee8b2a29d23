package netpol

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is about CiliumNetworkPolicies. On Cilium no peer of a NetworkPolicy matches the nodes, an
// API server that runs on them, or Cilium's own Ingress. Only its own policies can name them, as entities.

type ciliumPolicy = unstructured.Unstructured

// ciliumNamespaceLabel is the label in which Cilium keeps a pod's namespace.
const ciliumNamespaceLabel = "io.kubernetes.pod.namespace"

// maxCiliumPorts is how many ports the definition allows in one entry of toPorts.
const maxCiliumPorts = 40

// ciliumSpec has the fields that Bulkhead writes. The definition has a default for none of them.
type ciliumSpec struct {
	EndpointSelector  metav1.LabelSelector `json:"endpointSelector"`
	EnableDefaultDeny map[string]bool      `json:"enableDefaultDeny,omitempty"`
	Ingress           []ciliumRule         `json:"ingress,omitempty"`
	IngressDeny       []ciliumRule         `json:"ingressDeny,omitempty"`
	Egress            []ciliumEgressRule   `json:"egress,omitempty"`
	EgressDeny        []ciliumEgressRule   `json:"egressDeny,omitempty"`
}

type ciliumRule struct {
	FromEntities  []string               `json:"fromEntities,omitempty"`
	FromEndpoints []metav1.LabelSelector `json:"fromEndpoints,omitempty"`
	ToPorts       []ciliumPorts          `json:"toPorts,omitempty"`
}

type ciliumPorts struct {
	Ports []ciliumPort    `json:"ports"`
	Rules *ciliumRequests `json:"rules,omitempty"`
}

type ciliumPort struct {
	Port     string `json:"port"`
	EndPort  int32  `json:"endPort,omitempty"`
	Protocol string `json:"protocol"`
}

// PlannedCilium returns the CiliumNetworkPolicies that a namespace holds once it is in sync, anyone's.
func PlannedCilium(v view.View, p view.Placement) []*unstructured.Unstructured {
	others := slices.DeleteFunc(v.Facts.CiliumPolicies().In(p.Name), func(live *ciliumPolicy) bool { return v.Ours(p, live) })
	return slices.Concat(wantedCilium(v, p), othersOfType[*ciliumPolicy](v, p), others)
}

func wantedCilium(v view.View, p view.Placement) (policies []*ciliumPolicy) {
	if !v.Isolated(p) {
		return nil
	}
	for _, e := range v.ExceptionsInto(p) {
		if own := ExceptionCiliumPolicies(v, p, e); len(own) > 0 && (!v.Stale || holdsException(v, p, e) || holdsSome(v, kinds.Objects(own))) {
			policies = append(policies, own...)
		}
	}
	return policies
}

// ExceptionCiliumPolicies returns an exception's CiliumNetworkPolicies in a namespace of its target.
func ExceptionCiliumPolicies(v view.View, p view.Placement, e *records.Exception) []*unstructured.Unstructured {
	if entitiesOf(e.Source.Kind) == nil {
		return nil
	}
	r := Resolve(v, e)
	if r.kept != nil {
		kept := entityPolicies(v, p, e, *r.kept)
		if slices.ContainsFunc(kept, func(o *ciliumPolicy) bool { return v.Facts.CiliumPolicies().Get(p.Name, o.GetName()) != nil }) {
			return kept
		}
	}
	return entityPolicies(v, p, e, r)
}

func entityPolicies(v view.View, p view.Placement, e *records.Exception, r Resolution) (policies []*ciliumPolicy) {
	if len(r.Entities) == 0 {
		return nil
	}
	subject := exceptionSubject(e)
	for _, o := range openingsIn(v, p, e, r) {
		want := newCiliumPolicy(v, p, naming.KindException, o.ingressName(e, ""), ciliumSpec{
			EndpointSelector: o.pods, Ingress: []ciliumRule{{FromEntities: r.Entities, ToPorts: ciliumPortsOf(o.ports, nil)}},
		})
		want.SetAnnotations(o.annotations(e, subject))
		policies = append(policies, want)
	}
	return withKept(closedTo(v, p, e), policies, keptForNames(v, p, e, subject, v.Facts.CiliumPolicies()))
}

func ciliumPortsOf(ports []records.Port, requests *ciliumRequests) (entries []ciliumPorts) {
	for chunk := range slices.Chunk(ports, maxCiliumPorts) {
		entry := ciliumPorts{Rules: requests}
		for _, port := range chunk {
			entry.Ports = append(entry.Ports, ciliumPort{strconv.Itoa(int(port.Port)), port.EndPort, port.Protocol})
		}
		entries = append(entries, entry)
	}
	return entries
}

func newCiliumPolicy(v view.View, p view.Placement, kind, name string, spec ciliumSpec) *ciliumPolicy {
	want := &ciliumPolicy{Object: map[string]any{}}
	want.SetGroupVersionKind(facts.CiliumPolicyKind())
	want.SetNamespace(p.Name)
	want.SetName(name)
	want.SetLabels(v.Labels(kind))
	// A NetworkPolicy does the isolating. So one of these that cannot be deleted cuts nobody off.
	spec.EnableDefaultDeny = map[string]bool{directionOf(want).field(): false}
	want.Object["spec"], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(&spec) // It cannot fail on this type.
	return want
}

// ciliumMeaning writes a policy of Bulkhead's form as a NetworkPolicy with an entity in place of each range,
// only so that the same functions compare both kinds. It returns nil for any other form.
func ciliumMeaning(live *ciliumPolicy) *policy {
	var spec ciliumSpec
	fields, _ := live.Object["spec"].(map[string]any)
	if live.Object["specs"] != nil || runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &spec, true) != nil ||
		len(spec.IngressDeny)+len(spec.Egress)+len(spec.EgressDeny) > 0 {
		return nil
	}
	meaning := &policy{Spec: networkingv1.NetworkPolicySpec{PodSelector: spec.EndpointSelector}}
	for _, allow := range spec.Ingress {
		var r rule
		for _, entity := range allow.FromEntities {
			r.From = append(r.From, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: entity}})
		}
		for _, entry := range allow.ToPorts {
			if len(entry.Ports) == 0 || entry.Rules != nil {
				return nil
			}
			for _, p := range entry.Ports {
				r.Ports = append(r.Ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.Protocol(p.Protocol)), Port: new(intstr.FromString(p.Port)), EndPort: &p.EndPort})
			}
		}
		if len(r.From) == 0 || allow.FromEndpoints != nil {
			return nil
		}
		meaning.Spec.Ingress = append(meaning.Spec.Ingress, r)
	}
	return meaning
}
