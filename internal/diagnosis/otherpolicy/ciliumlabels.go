package otherpolicy

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// The labels that Cilium adds to a pod's own.
const (
	NamespaceKey         = "io.kubernetes.pod.namespace"
	NamespaceLabelPrefix = "io.cilium.k8s.namespace.labels."
	ServiceAccountKey    = "io.cilium.k8s.policy.serviceaccount"
	ClusterKey           = "io.cilium.k8s.policy.cluster"
	// ReservedPrefix, before an entity, is a label of the ends that are not pods.
	ReservedPrefix = "reserved:"
)

// NamesEntity reports whether a selector is one of Cilium's for ends that are not pods.
func (s *Selector) NamesEntity() bool {
	return s.Pods != nil && slices.ContainsFunc(s.Pods.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		return strings.HasPrefix(r.Key, ReservedPrefix)
	})
}

// selector returns a selector as requirements alone, with the keys as a pod has them. A key from
// a source other than Kubernetes keeps its prefix, and so no pod has it.
func (c *ciliumParser) selector(s *metav1.LabelSelector) *metav1.LabelSelector {
	all := slices.Clone(s.MatchExpressions)
	for key, value := range s.MatchLabels {
		all = append(all, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	for i, r := range all {
		source, name, prefixed := strings.Cut(r.Key, ":")
		if !prefixed {
			name = source
		}
		if source == "k8s" || source == "any" {
			all[i].Key = name
		}
		_, err := labels.NewRequirement(name, operators[r.Operator], r.Values)
		c.rejectIf(err != nil)
	}
	return &metav1.LabelSelector{MatchExpressions: all}
}

var operators = map[metav1.LabelSelectorOperator]selection.Operator{
	metav1.LabelSelectorOpIn: selection.In, metav1.LabelSelectorOpNotIn: selection.NotIn,
	metav1.LabelSelectorOpExists: selection.Exists, metav1.LabelSelectorOpDoesNotExist: selection.DoesNotExist,
}

func (c *ciliumParser) subject(s *metav1.LabelSelector) *metav1.LabelSelector {
	if c.namespace != "" {
		delete(s.MatchLabels, "k8s:"+NamespaceKey) // Cilium overwrites just this spelling with the policy's own namespace.
	}
	return c.selector(s)
}

// peer limits a selector to pods, and to those of the policy's namespace unless it names others.
func (c *ciliumParser) peer(written *metav1.LabelSelector) *metav1.LabelSelector {
	s := c.selector(written)
	has := func(prefix string) bool {
		return slices.ContainsFunc(s.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return strings.HasPrefix(r.Key, prefix) })
	}
	scope := metav1.LabelSelectorRequirement{Key: NamespaceKey, Operator: metav1.LabelSelectorOpExists}
	switch {
	case has(ReservedPrefix):
		return s
	case c.namespace != "" && !has(NamespaceKey) && !has(NamespaceLabelPrefix):
		scope.Operator = metav1.LabelSelectorOpIn
		scope.Values = []string{c.namespace}
	}
	s.MatchExpressions = append(s.MatchExpressions, scope)
	return s
}
