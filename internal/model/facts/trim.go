package facts

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
)

// Annotations that admins set for Bulkhead to read.
const (
	// PausedAnnotation on Bulkhead's own namespace holds the manager.
	PausedAnnotation = "bulkhead.dev/paused"
	// TunnelAnnotation on a Node lists further addresses that its traffic comes from.
	TunnelAnnotation = "bulkhead.dev/tunnel-addresses"
)

// What service meshes put on objects.
const (
	// LinkerdAnnotation on a namespace gives its new pods Linkerd's proxy.
	LinkerdAnnotation = "linkerd.io/inject"
	// LinkerdLabel is on each pod that has Linkerd's proxy.
	LinkerdLabel = "linkerd.io/control-plane-ns"
	// AmbientLabel puts a namespace or a pod in Istio's ambient mesh. The pod's wins.
	AmbientLabel = "istio.io/dataplane-mode"
	// WaypointLabel names the Istio proxy that calls to a namespace or a Service go through.
	WaypointLabel = "istio.io/use-waypoint"
)

// TrimNamespace keeps a namespace's identity, its labels, and the annotations that Bulkhead reads.
func TrimNamespace(n *corev1.Namespace) *corev1.Namespace {
	trimmed := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: n.Name, UID: n.UID, ResourceVersion: n.ResourceVersion,
		Labels: n.Labels, DeletionTimestamp: n.DeletionTimestamp,
	}}
	for _, key := range []string{PausedAnnotation, LinkerdAnnotation} {
		if value, ok := n.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, key, value)
		}
	}
	return trimmed
}

type object[T any] interface {
	*T
	metav1.Object
	runtime.Object
}

// Whole keeps all that an update has to send back.
func Whole[T any, P object[T]](o *T) *T {
	// A copy, so that one item does not keep a whole list's array alive.
	trimmed := P(new(*o))
	trimmed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	trimmed.SetManagedFields(nil)
	return trimmed
}

// IfOurs is Whole, or nil for an object that has neither a name nor a label of Bulkhead's.
func IfOurs[T any, P object[T]](o *T) *T {
	if !strings.HasPrefix(P(o).GetName(), naming.Prefix) && P(o).GetLabels()[naming.ManagedByLabel] != naming.ManagedBy {
		return nil
	}
	return Whole[T, P](o)
}

// TrimService keeps what decides which pods and ports a Service leads to.
func TrimService(s *corev1.Service) *Service {
	trimmed := &Service{
		Namespace: s.Namespace, Name: s.Name, Type: s.Spec.Type,
		Selector: shared(s.Spec.Selector), Ports: s.Spec.Ports, Headless: s.Spec.ClusterIP == corev1.ClusterIPNone,
		KeepsSource: s.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal,
		ClusterIPs:  appendAddresses(nil, s.Spec.ClusterIPs...), ExternalIPs: appendAddresses(nil, s.Spec.ExternalIPs...),
		ExternalName: s.Spec.ExternalName, Waypoint: s.Labels[WaypointLabel], Balancing: balancingOf(s), Scrape: scrapeOf(s.Annotations),
	}
	for _, ingress := range s.Status.LoadBalancer.Ingress {
		trimmed.ExternalIPs = appendAddresses(trimmed.ExternalIPs, ingress.IP)
		if ingress.Hostname != "" {
			trimmed.Hostnames = append(trimmed.Hostnames, ingress.Hostname)
		}
	}
	return trimmed
}

// appendAddresses leaves out whatever is no address.
func appendAddresses(addresses []netip.Addr, texts ...string) []netip.Addr {
	for _, s := range texts {
		if addr, err := netip.ParseAddr(strings.TrimSpace(s)); err == nil && addr.Zone() == "" {
			addresses = append(addresses, addr.Unmap())
		}
	}
	return addresses
}

// TrimSlice keeps the numbered ports. A port without a number means "all", and is dropped.
func TrimSlice(s *discoveryv1.EndpointSlice) *Slice {
	trimmed := &Slice{Namespace: s.Namespace, Service: s.Labels[discoveryv1.LabelServiceName]}
	for _, p := range s.Ports {
		if p.Port != nil && p.Name != nil && p.Protocol != nil && *p.Port > 0 && *p.Port <= 65535 {
			trimmed.Ports = append(trimmed.Ports, SlicePort{*p.Name, *p.Protocol, *p.Port})
		}
	}
	// The API server keeps that one. A team that has adopted the namespace could cause others.
	if s.Namespace == metav1.NamespaceDefault && s.Name == "kubernetes" && trimmed.Service == s.Name {
		for _, e := range s.Endpoints {
			trimmed.Addresses = appendAddresses(trimmed.Addresses, e.Addresses...)
		}
	}
	return trimmed
}

// TrimNode keeps a node's own addresses and those of its tunnel devices.
func TrimNode(n *corev1.Node) *Node {
	trimmed := &Node{Name: n.Name, Sign: signOfNode(n)}
	for _, a := range n.Status.Addresses {
		if a.Type == corev1.NodeInternalIP || a.Type == corev1.NodeExternalIP {
			trimmed.Addresses = appendAddresses(trimmed.Addresses, a.Address)
		}
	}
	for _, key := range []string{
		TunnelAnnotation,
		"projectcalico.org/IPv4IPIPTunnelAddr",
		"projectcalico.org/IPv4VXLANTunnelAddr",
		"projectcalico.org/IPv6VXLANTunnelAddr",
		"projectcalico.org/IPv4WireguardInterfaceAddr",
		"projectcalico.org/IPv6WireguardInterfaceAddr",
	} {
		trimmed.Addresses = appendAddresses(trimmed.Addresses, strings.Split(n.Annotations[key], ",")...)
	}
	// Flannel's tunnel has the first address of the node's pod range. Under a plugin
	// with its own address management, that address may be some team's pod.
	_, flannel := n.Annotations["flannel.alpha.coreos.com/backend-type"]
	for _, s := range n.Spec.PodCIDRs {
		if r, err := netip.ParsePrefix(s); err == nil {
			trimmed.PodRanges = append(trimmed.PodRanges, r.Masked())
			if flannel {
				trimmed.Addresses = append(trimmed.Addresses, r.Masked().Addr())
			}
		}
	}
	slices.SortFunc(trimmed.Addresses, netip.Addr.Compare)
	trimmed.Addresses = slices.Compact(trimmed.Addresses)
	trimmed.Unlisted = unlistedAddresses(n, trimmed.Addresses)
	trimmed.Annotated = len(appendAddresses(nil, strings.Split(n.Annotations[TunnelAnnotation], ",")...)) > 0
	return trimmed
}
