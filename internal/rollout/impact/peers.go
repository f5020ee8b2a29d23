package impact

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
)

// This file finds the peers that a changed policy treats differently. A rule for all teams lists
// every namespace, and one team that joins it changes nothing for the others.

// grants is what some policies allow. Each key encodes the pods that are selected, a peer and ports.
type grants struct {
	// byName leaves the peer's namespaces out of the key.
	byName map[string][]string
	others sets.Set[string]
}

func (d direction) grantsOf(policies []*reach.Policy) grants {
	g := grants{map[string][]string{}, sets.New[string]()}
	for _, p := range policies {
		if d == ingress {
			for _, r := range p.Spec.Ingress {
				g.add(p, r.From, r.Ports)
			}
			continue
		}
		for _, r := range p.Spec.Egress {
			g.add(p, r.To, r.Ports)
		}
	}
	return g
}

func (g grants) add(p *reach.Policy, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
	key := func(peers ...networkingv1.NetworkPolicyPeer) string {
		return string(kinds.Encode(&networkingv1.NetworkPolicySpec{
			PodSelector: p.Spec.PodSelector, PolicyTypes: p.Spec.PolicyTypes, Ingress: []networkingv1.NetworkPolicyIngressRule{{From: peers, Ports: ports}},
		}))
	}
	if len(peers) == 0 {
		g.others.Insert(key())
	}
	for _, peer := range peers {
		names := listedNamespaces(peer.NamespaceSelector)
		if names == nil {
			g.others.Insert(key(peer))
			continue
		}
		peer.NamespaceSelector = nil
		rest := key(peer)
		g.byName[rest] = append(g.byName[rest], names...)
	}
}

// listedNamespaces returns nil unless a selector is only a list of names.
func listedNamespaces(s *metav1.LabelSelector) []string {
	if s == nil || len(s.MatchLabels) > 0 || len(s.MatchExpressions) != 1 {
		return nil
	}
	if r := s.MatchExpressions[0]; r.Key == corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpIn {
		return r.Values
	}
	return nil
}

// differingPeers returns, sorted, the namespaces that two sets of policies allow differently. It returns false if more differs.
func (d direction) differingPeers(removed, added []*reach.Policy) (names []string, exact bool) {
	was, is := d.grantsOf(removed), d.grantsOf(added)
	if !was.others.Equal(is.others) {
		return nil, false
	}
	for key := range sets.KeySet(was.byName).Insert(slices.Collect(maps.Keys(is.byName))...) {
		names = appendUnshared(names, sortedSet(was.byName[key]), sortedSet(is.byName[key]))
	}
	return sortedSet(names), true
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// appendUnshared adds the names that only one of two sorted lists has.
func appendUnshared(names, a, b []string) []string {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a[0] < b[0]:
			names, a = append(names, a[0]), a[1:]
		default:
			names, b = append(names, b[0]), b[1:]
		}
	}
	return append(append(names, a...), b...)
}
