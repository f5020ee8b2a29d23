package reach

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// This file takes the policies of a pod apart into what may let a caller in.

// opening is one peer of one rule that allows.
type opening struct {
	policy Ref
	peer   otherpolicy.Peer
	// selected says whether it applies to the pod.
	selected     match
	from, onPort func(*half) match
	// edges are where its ports start or end.
	edges []int32
	// policies are those that may overrule it, with its own.
	policies Policies
}

func always(*half) match { return yes }

func (f *finder) openings() (all []opening) {
	h := f.half(&Connection{Target: f.target}, true)
	isolated := match{ok: f.target.Kind == Pod && f.Plugin.Cannot(plugin.OpenByDefault)}
	for _, p := range f.policies.Plain {
		if selected := h.selectedBy(p); !selected.is(false) {
			isolated = isolated.or(selected)
			all = append(all, f.plainOpenings(p, selected)...)
		}
	}
	for _, p := range f.policies.Others {
		a := h.apply(p)
		if a.selected.is(false) {
			continue
		}
		if a.Isolates {
			isolated = isolated.or(a.selected)
		}
		all = append(all, f.otherOpenings(a)...)
	}
	unasked := opening{peer: otherpolicy.Peer{Entity: otherpolicy.All}, selected: isolated.not(), from: always, onPort: always, policies: f.policies}
	ownNode := unasked
	ownNode.peer.Entity, ownNode.selected = otherpolicy.Host, isolated
	return append(all, unasked, ownNode)
}

func (f *finder) plainOpenings(p *Policy, selected match) (all []opening) {
	for _, rule := range p.Spec.Ingress {
		add := func(peer otherpolicy.Peer, from ...networkingv1.NetworkPolicyPeer) {
			// NetworkPolicies only add to each other, so the rest need not be evaluated for each of thousands of peers.
			alone := &Policy{ObjectMeta: p.ObjectMeta, Spec: networkingv1.NetworkPolicySpec{
				PodSelector: p.Spec.PodSelector, PolicyTypes: p.Spec.PolicyTypes,
				Ingress: []networkingv1.NetworkPolicyIngressRule{{From: from, Ports: rule.Ports}},
			}}
			all = append(all, opening{
				policy: RefOf(p), peer: peer, selected: selected, edges: plainEdgesOf(rule.Ports, &f.target),
				from:     func(h *half) match { return h.matchPeers(from, p.Namespace) },
				onPort:   func(h *half) match { return h.matchPorts(rule.Ports) },
				policies: Policies{Plain: []*Policy{alone}, Others: f.policies.Others},
			})
		}
		if len(rule.From) == 0 {
			add(otherpolicy.Peer{Entity: otherpolicy.All})
		}
		for _, from := range rule.From {
			add(plainPeer(from, p.Namespace), from)
		}
	}
	return all
}

func plainPeer(from networkingv1.NetworkPolicyPeer, namespace string) (peer otherpolicy.Peer) {
	if from.IPBlock != nil {
		peer.Range = parseRange(from.IPBlock.CIDR)
		for _, except := range from.IPBlock.Except {
			peer.Except = append(peer.Except, parseRange(except))
		}
		return peer
	}
	peer.Selector = &otherpolicy.Selector{Namespaces: from.NamespaceSelector, Pods: from.PodSelector}
	if from.NamespaceSelector == nil {
		peer.Selector.Namespaces = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	}
	return peer
}

func (f *finder) otherOpenings(a applied) (all []opening) {
	for _, rule := range a.Rules {
		for _, peer := range rule.Peers {
			// The pod's own node has an opening of its own.
			if rule.Action != otherpolicy.Accept || peer.Entity == otherpolicy.Host || peer.Entity == "none" {
				continue
			}
			all = append(all, opening{
				policy: a.Ref, peer: withNamespaces(peer), selected: a.selected, edges: edgesOf(rule.Ports, &f.target), policies: f.policies,
				from: func(h *half) match { return h.matchWholePeer(a.Policy, &peer) },
				onPort: func(h *half) (m match) {
					for _, port := range rule.Ports {
						m = m.or(h.matchOtherPort(port))
					}
					return m
				},
			})
		}
	}
	return all
}

// withNamespaces moves what Cilium says of a namespace, by a pod's labels, to where the other kinds say it.
func withNamespaces(peer otherpolicy.Peer) otherpolicy.Peer {
	if peer.Selector == nil || peer.Selector.Namespaces != nil || peer.Selector.Pods == nil {
		return peer
	}
	namespaces, pods := &metav1.LabelSelector{}, &metav1.LabelSelector{}
	for _, r := range requirementsOf(peer.Selector.Pods) {
		label, ofNamespace := strings.CutPrefix(r.Key, otherpolicy.NamespaceLabelPrefix)
		switch {
		case r.Operator == metav1.LabelSelectorOpExists && (r.Key == otherpolicy.NamespaceKey || r.Key == otherpolicy.ClusterKey):
		case r.Key == otherpolicy.NamespaceKey:
			r.Key = corev1.LabelMetadataName
			namespaces.MatchExpressions = append(namespaces.MatchExpressions, r)
		case ofNamespace:
			r.Key = label
			namespaces.MatchExpressions = append(namespaces.MatchExpressions, r)
		default:
			pods.MatchExpressions = append(pods.MatchExpressions, r)
		}
	}
	peer.Selector = &otherpolicy.Selector{Namespaces: namespaces, Pods: pods}
	return peer
}
