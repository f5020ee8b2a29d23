package netpol

import (
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file has the ClusterNetworkPolicies: one for each domain that a namespace may reach, and one for the blocked ranges.

const (
	// The deny comes before every other policy of the admin tier, and a domain after, so that an admin's own deny beats it.
	denyPriority, domainPriority int64 = 0, 1000
	// maxClusterItems is the longest that the definition allows any list to be.
	maxClusterItems = 25
)

type object = map[string]any

func newClusterPolicy(v view.View, kind, name string, priority int64, subject object, rules []any) *unstructured.Unstructured {
	want := &unstructured.Unstructured{Object: object{"spec": object{"tier": "Admin", "priority": priority, "subject": subject, "egress": rules}}}
	served, _ := v.Facts.ClusterPolicyKind()
	want.SetGroupVersionKind(served.GroupVersionKind)
	want.SetName(name)
	want.SetLabels(v.Labels(kind))
	return want
}

func clusterEgressName(home, namespace, subject string) string {
	return naming.Admission(naming.ClusterEgressPrefix(namespace)+subject, home)
}

func selectorFields(selector metav1.LabelSelector) object {
	converted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&selector) // It cannot fail on this type.
	return converted
}

func clusterSubject(p view.Placement, pods metav1.LabelSelector) object {
	return object{"pods": object{"namespaceSelector": selectorFields(*namespacesPeer(p.Name).NamespaceSelector), "podSelector": selectorFields(pods)}}
}

// clusterDomainPolicy is in the admin tier, since the baseline tier is not consulted for pods that a NetworkPolicy selects.
func clusterDomainPolicy(v view.View, p view.Placement, e *records.Exception, r Resolution) *unstructured.Unstructured {
	accept := func() object {
		return object{"action": "Accept", "to": []any{object{"domainNames": []any{e.Target.Domain}}}}
	}
	var rules []any
	for chunk := range slices.Chunk(r.PodPorts, maxClusterItems) {
		var protocols []any
		for _, port := range chunk {
			numbers := object{"number": int64(port.Port)}
			if port.EndPort != 0 {
				numbers = object{"range": object{"start": int64(port.Port), "end": int64(port.EndPort)}}
			}
			protocols = append(protocols, object{strings.ToLower(port.Protocol): object{"destinationPort": numbers}})
		}
		withPorts := accept()
		withPorts["protocols"] = protocols
		rules = append(rules, withPorts)
	}
	if rules == nil {
		rules = []any{accept()}
	}
	subject := clusterSubject(p, metav1.LabelSelector{MatchLabels: r.sourceSelector()})
	return newClusterPolicy(v, naming.KindException, clusterEgressName(v.Home, p.Name, egressSubject(e)), domainPriority, subject, rules)
}

// clusterDenyPolicy returns nil unless the admin tier denies the blocked ranges.
func clusterDenyPolicy(v view.View) *unstructured.Unstructured {
	if !v.BlocksRanges() {
		return nil
	}
	if blocking := v.Blocking(); blocking.By != view.ClusterBackend || !blocking.Works() && liveClusterDeny(v) == nil {
		return nil
	}
	return clusterDenyOf(v, v.BlockedRanges())
}

func clusterDenyName(v view.View) string {
	return naming.Admission(naming.Prefix+naming.KindBlocked, v.Home)
}

func liveClusterDeny(v view.View) *unstructured.Unstructured {
	return v.Facts.ClusterPolicies().Get("", clusterDenyName(v))
}

func clusterDenyOf(v view.View, ranges []netip.Prefix) *unstructured.Unstructured {
	var peers []any
	for chunk := range slices.Chunk(ranges, maxClusterItems) {
		var networks []any
		for _, r := range chunk {
			networks = append(networks, r.String())
		}
		peers = append(peers, object{"networks": networks})
	}
	// A retired namespace has the label too, until it is released.
	teams := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: naming.TeamLabel, Operator: metav1.LabelSelectorOpExists}}}
	return newClusterPolicy(v, naming.KindBlocked, clusterDenyName(v), denyPriority, object{"namespaces": selectorFields(teams)}, []any{object{"action": "Deny", "to": peers}})
}

func renderAdminTier(v view.View) (out plan.Output) {
	live := plan.ClusterPolicies(v, plan.AdminTier())
	if want := clusterDenyPolicy(v); want != nil {
		out.Wanted = []kinds.Object{want}
		first, last := denySteps(liveClusterDeny(v), v.BlockedRanges(), func(ranges []netip.Prefix) *unstructured.Unstructured { return clusterDenyOf(v, ranges) })
		out.Steps = slices.Concat(first, plan.InPhase(plan.Frees, last))
	}
	out.Cleanup = plan.InPhase(plan.Frees, plan.Prune(live, out.Wanted, func(kinds.Object) bool { return true }))
	return out
}

// PlannedCluster returns Bulkhead's own ClusterNetworkPolicies for a namespace's pods once it is in sync.
func PlannedCluster(v view.View, p view.Placement) (policies []*unstructured.Unstructured) {
	if !v.Records.Settings().AdminTier {
		return nil
	}
	if deny := clusterDenyPolicy(v); deny != nil && v.BlocksRangesIn(p) {
		policies = append(policies, deny)
	}
	for _, o := range append(wantedEgress(v, p), wantedQuarantine(v, p)...) {
		if o.GetNamespace() == "" {
			policies = append(policies, o.(*unstructured.Unstructured))
		}
	}
	return policies
}
