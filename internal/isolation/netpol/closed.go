package netpol

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file keeps the pods of strict services and of quarantines out of the policies that allow.
// A NetworkPolicy cannot deny, so each of those must select the other pods only.

// maxParts is the most policies that one is split into. The pods that would need more get none.
const maxParts = 64

// closed is some pods of a namespace: those that have all the labels of one entry. An empty entry is every pod.
type closed []map[string]string

// closedTo returns the pods that an exception, or with nil any other rule for ingress, must not open.
func closedTo(v view.View, p view.Placement, e *records.Exception) closed {
	pods := quarantinedPods(v, p)
	if !v.Isolated(p) {
		return pods
	}
	if e != nil && e.Target.Service != "" {
		if target := v.Records.Service(e.Target.Namespace, e.Target.Service); target != nil && target.Strict {
			return pods
		}
	}
	for _, s := range strictServices(v, p) {
		pods = append(pods, s.selector)
	}
	return pods
}

// subtractFrom returns selectors for the pods of a selector that are not closed, and false if they miss some.
func (c closed) subtractFrom(pods metav1.LabelSelector) (parts []metav1.LabelSelector, complete bool) {
	if len(c) == 0 {
		return []metav1.LabelSelector{pods}, true
	}
	var taken [][]requirement
	own := requirementsOf(pods)
	for _, entry := range c {
		if !mayMatch(own, entry) {
			continue
		}
		rest := maps.Clone(entry)
		maps.DeleteFunc(rest, func(key, _ string) bool { _, implied := pods.MatchLabels[key]; return implied })
		taken = append(taken, requirementsOf(metav1.LabelSelector{MatchLabels: rest}))
	}
	parts, complete = complement(taken, maxParts)
	for i := range parts {
		parts[i] = metav1.LabelSelector{MatchLabels: pods.MatchLabels, MatchExpressions: slices.Concat(pods.MatchExpressions, parts[i].MatchExpressions)}
	}
	return parts, complete
}

// mayMatch reports whether a pod with some labels can meet the requirements.
func mayMatch(requirements []requirement, has labels.Set) bool {
	for key := range has {
		if _, matches := without(requirements, key, has); !matches {
			return false
		}
	}
	return true
}

// overlaps reports whether a selector may match a closed pod.
func (c closed) overlaps(pods metav1.LabelSelector) bool {
	own := requirementsOf(pods)
	return slices.ContainsFunc(c, func(entry map[string]string) bool { return mayMatch(own, entry) })
}

// leaveOut narrows policies of any kind to the pods that are not closed. A policy that isolates
// goes on selecting every pod, and hands its rules to others.
func leaveOut[P kinds.Object](c closed, policies ...P) (narrowed []P) {
	if len(c) == 0 {
		return policies
	}
	for _, whole := range policies {
		pods := podsOf(whole)
		if !c.overlaps(pods) {
			narrowed = append(narrowed, whole)
			continue
		}
		isolates := whole.GetName() == directionOf(whole).isolationName()
		if isolates {
			bare := whole.DeepCopyObject().(*policy)
			bare.Spec = directionOf(whole).spec(pods)
			narrowed = append(narrowed, any(bare).(P))
		}
		parts, _ := c.subtractFrom(pods)
		for i, part := range parts {
			o := withPods(whole, part).(P)
			if i > 0 || isolates {
				o.SetName(naming.Part(whole.GetName(), string(kinds.Encode(&part))))
			}
			narrowed = append(narrowed, o)
		}
	}
	return narrowed
}

// podsPath returns where Cilium's or the admin tier's kind has its pod selector.
func podsPath(o *unstructured.Unstructured) []string {
	if o.GetNamespace() == "" {
		return []string{"spec", "subject", "pods", "podSelector"}
	}
	return []string{"spec", "endpointSelector"}
}

// podsOf returns the selector of every pod for a policy whose own cannot be read.
func podsOf(o kinds.Object) (pods metav1.LabelSelector) {
	custom, isCustom := o.(*unstructured.Unstructured)
	if !isCustom {
		return o.(*policy).Spec.PodSelector
	}
	fields, _, _ := unstructured.NestedMap(custom.Object, podsPath(custom)...)
	if custom.Object["specs"] != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pods) != nil {
		return metav1.LabelSelector{}
	}
	return pods
}

func withPods(o kinds.Object, pods metav1.LabelSelector) kinds.Object {
	o = o.DeepCopyObject().(kinds.Object)
	if custom, isCustom := o.(*unstructured.Unstructured); isCustom {
		_ = unstructured.SetNestedMap(custom.Object, selectorFields(pods), podsPath(custom)...) // Bulkhead has made the object, with maps on that path.
	} else {
		o.(*policy).Spec.PodSelector = pods
	}
	return o
}

// WhyTooNarrow says why pods that are neither strict nor quarantined lose connections in a namespace, or returns "".
func WhyTooNarrow(v view.View, p view.Placement) string {
	v.AsIfIsolated = true
	if _, complete := closedTo(v, p, nil).subtractFrom(metav1.LabelSelector{}); complete {
		return ""
	}
	return "the strict and quarantined services of namespace " + p.Name + " select their pods by so many different labels that " +
		"some other pods there are left out of Bulkhead's policies too. Select those services by one shared key, such as app"
}
