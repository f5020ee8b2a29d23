package reach

import (
	"iter"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
)

// This file makes up the callers with which a way is tried: one for each group that the policies could treat differently.

// nameless is a name that no selector can hold.
const nameless = "another team"

func (f *finder) callersOf(peer otherpolicy.Peer) iter.Seq[End] {
	hosts, pods := f.hostsOf(peer), f.Pods(nil)
	switch {
	case peer.Entity == otherpolicy.Host, peer.Entity == otherpolicy.World, peer.Entity == otherpolicy.RemoteNode, peer.Entity == otherpolicy.Ingress:
		return slices.Values(hosts)
	case peer.Selector == nil:
		return concat(slices.Values(hosts), pods)
	case NamesOf(peer.Selector.Namespaces) != nil:
		return f.Pods(NamesOf(peer.Selector.Namespaces))
	}
	return concat(slices.Values(append(hosts, podOfNewNamespace(peer.Selector.Namespaces))), pods)
}

func concat(first, second iter.Seq[End]) iter.Seq[End] {
	return func(yield func(End) bool) {
		for _, ends := range []iter.Seq[End]{first, second} {
			for end := range ends {
				if !yield(end) {
					return
				}
			}
		}
	}
}

// hostsOf returns the callers that are not pods.
func (f *finder) hostsOf(peer otherpolicy.Peer) []End {
	nodes, ingress := []End{{Kind: Node, APIServer: true}, {Kind: Node}}, End{Kind: CiliumIngress}
	switch {
	case peer.Entity == otherpolicy.Host:
		return []End{{Kind: Node, Node: f.target.Node}}
	case peer.Entity == otherpolicy.RemoteNode:
		return nodes
	case peer.Entity == otherpolicy.Ingress:
		return []End{ingress}
	case peer.Entity == otherpolicy.World:
		return f.outside()
	case peer.Selector != nil && !peer.Selector.NamesEntity():
		return nil
	case !peer.Range.IsValid():
		return append(append(nodes, ingress), f.outside()...)
	}
	var hosts []End
	for _, address := range slices.Concat(addressEdgesOf(peer), f.addressEdges) {
		// A range may match a host outside, and not the nodes before it.
		for ; peer.Range.Contains(address); address = address.Next() {
			host := f.Host(address)
			hosts = append(hosts, End{Kind: host.Kind, Address: address})
			if host.Kind == Outside {
				break
			}
		}
	}
	return hosts
}

func (f *finder) outside() (hosts []End) {
	for _, address := range append([]netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()}, f.addressEdges...) {
		if address.IsValid() {
			hosts = append(hosts, End{Kind: Outside, Address: address})
		}
	}
	return hosts
}

// podOfNewNamespace returns a pod of a namespace that someone may yet make to fit a selector.
func podOfNewNamespace(namespaces *metav1.LabelSelector) End {
	labels := labelsFor(namespaces)
	labels[corev1.LabelMetadataName] = nameless
	return End{Kind: Pod, Partial: true, Namespace: nameless, NamespaceLabels: labels}
}

// withLabelsFor returns a pod that has what a selector asks for, and no more.
func withLabelsFor(pod End, selector *metav1.LabelSelector) End {
	pod.Partial, pod.Labels, pod.ServiceAccount = false, labelsFor(selector), nameless
	if account, named := pod.Labels[otherpolicy.ServiceAccountKey]; named {
		pod.ServiceAccount = account
	}
	return pod
}

func labelsFor(selector *metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	for _, r := range requirementsOf(selector) {
		if r.Operator == metav1.LabelSelectorOpIn && len(r.Values) > 0 {
			labels[r.Key] = r.Values[0]
		} else if _, has := labels[r.Key]; !has && r.Operator == metav1.LabelSelectorOpExists {
			labels[r.Key] = nameless
		}
	}
	return labels
}

// requirementsOf takes nil for the selector of everything.
func requirementsOf(selector *metav1.LabelSelector) (all []metav1.LabelSelectorRequirement) {
	if selector == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		all = append(all, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]}})
	}
	return append(all, selector.MatchExpressions...)
}

// NamesOf returns the names to which a selector limits namespaces, or nil if it may match any name.
func NamesOf(namespaces *metav1.LabelSelector) []string {
	for _, r := range requirementsOf(namespaces) {
		if r.Key == corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpIn {
			return r.Values
		}
	}
	return nil
}

// Implied returns the labels that everything has which a selector matches.
func Implied(selector *metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	for _, r := range requirementsOf(selector) {
		if r.Operator == metav1.LabelSelectorOpIn && len(r.Values) == 1 {
			labels[r.Key] = r.Values[0]
		}
	}
	return labels
}
