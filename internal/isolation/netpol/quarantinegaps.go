package netpol

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// QuarantineGaps says what still gets through a quarantine whose policies are in the cluster, or may.
func QuarantineGaps(v view.View, q *records.Quarantine) []string {
	var gaps []string
	profile := v.Plugin()
	switch {
	case profile.Cannot(plugin.Enforces):
		gaps = append(gaps, "Everything: "+profile.Fact(plugin.Enforces).Note+".")
	case !profile.Can(plugin.Enforces):
		gaps = append(gaps, "Perhaps everything: it is not known whether the network plugin enforces NetworkPolicies. `bulkhead verify` finds out.")
	}
	gaps = append(gaps, "Calls from each pod's own node, and from pods on that node's network. The kubelet's probes come from there, so the pods stay up.")
	if !profile.Cannot(plugin.ReachesOwnNode) && !(v.Denying().Works() && v.Denying().By == view.CiliumBackend) {
		gaps = append(gaps, "Perhaps calls to each pod's own node: some network plugins always allow those.")
	}
	switch {
	case profile.Can(plugin.KeepsConnections):
		gaps = append(gaps, "Connections that were open already: "+profile.Name.Title()+" keeps them. Restart the pods to end them.")
	case !profile.Cannot(plugin.KeepsConnections):
		gaps = append(gaps, "Perhaps connections that were open already: it is not known whether this network plugin keeps them. Restart the pods to end them.")
	}
	gaps = slices.Concat(gaps, policyGaps(v, q), podGaps(v, q))
	for _, p := range v.TargetPlaces(q.Subject()) {
		if v.Place(p.Name).Terminating() {
			gaps = append(gaps, "Perhaps everything in namespace "+p.Name+", while its pods still run: it is being deleted, and Kubernetes removes its policies and takes no new ones.")
		}
	}
	if team := v.Records.Team(q.Team); q.WholeTeam() && team != nil && len(team.Patterns) > 0 {
		gaps = append(gaps, "Everything in a new namespace that matches one of the team's patterns, until Bulkhead has written its policies there.")
	}
	if !q.WholeTeam() {
		gaps = append(gaps, "A pod whose labels someone changes, so that the service no longer selects it. If the team's Kubernetes rights are in doubt, quarantine the whole team.")
	}
	return gaps
}

// policyGaps is about other people's policies, which add to Bulkhead's unless something denies.
func policyGaps(v view.View, q *records.Quarantine) []string {
	denying, places := v.Denying(), v.TargetPlaces(q.Subject())
	what := "Whatever"
	switch {
	case !denying.Works():
	case denying.By == view.ClusterBackend:
		what = "Calls from nodes and from outside the cluster that"
	case slices.ContainsFunc(places, func(p view.Placement) bool { return probeRules(v, p) != nil }):
		what = "Calls from outside the cluster that"
	default:
		return adminTierGaps(v)
	}
	names := QuarantineOpenings(v, q)
	gap := what + " someone else's policy allows. No NetworkPolicy does so now, but whoever may create one there can."
	if len(names) > 0 {
		gap = fmt.Sprintf("%s someone else's policy allows: %s. Delete those to close that.", what, problem.Few(names))
	}
	if !denying.Works() {
		gap += " Nothing overrides them, because " + denying.Problem + "."
	}
	return append([]string{gap}, adminTierGaps(v)...)
}

// QuarantineOpenings names other people's policies, in a quarantine's namespaces, that can let traffic through it.
func QuarantineOpenings(v view.View, q *records.Quarantine) (names []string) {
	denying, pods := v.Denying(), closed(QuarantineSelectors(v, q))
	for _, named := range v.TargetPlaces(q.Subject()) {
		p := v.Place(named.Name)
		if denying.Works() && denying.By != view.ClusterBackend && probeRules(v, p) == nil {
			continue
		}
		for _, o := range append(kinds.Objects(v.Foreign(p)), kinds.Objects(v.Facts.CiliumPolicies().In(p.Name))...) {
			if !v.Ours(p, o) && allowsSome(o) && pods.overlaps(podsOf(o)) && (!denying.Works() || mayAdmitAddresses(o)) {
				names = append(names, p.Name+"/"+o.GetName())
			}
		}
	}
	return names
}

// mayAdmitAddresses reports whether a policy may allow callers that are not pods, which not every deny covers.
func mayAdmitAddresses(o kinds.Object) bool {
	plain, isPlain := o.(*policy)
	return !isPlain || slices.ContainsFunc(plain.Spec.Ingress, func(r networkingv1.NetworkPolicyIngressRule) bool {
		return len(r.From) == 0 || slices.ContainsFunc(r.From, func(peer networkingv1.NetworkPolicyPeer) bool { return peer.IPBlock != nil })
	})
}

func adminTierGaps(v view.View) []string {
	others := slices.ContainsFunc(facts.PolicyKinds(), func(k facts.PolicyKind) bool {
		ciliums := k.Group == facts.CiliumGroup && (k.Namespaced || v.Denying().By == view.CiliumBackend && v.Denying().Works())
		return !ciliums && v.Facts.Custom(k.Table()).Find(func(o *ciliumPolicy) bool { return !v.OursAtAdmission(o) }) != nil
	})
	if !others && !unseenPolicies(v) {
		return nil
	}
	return []string{"Perhaps what a policy of the admin tier or of the network plugin's own kinds allows, since those can come first. `bulkhead check` tests one connection."}
}

// podGaps is about pods on the host's network, to which no policy applies.
func podGaps(v view.View, q *records.Quarantine) []string {
	const hostPods = " on the host's network, to which no policy applies"
	if !v.Pods.Listed() {
		return []string{"Perhaps everything of pods" + hostPods + ": Bulkhead has not been able to list the pods."}
	}
	var names []string
	selectors := QuarantineSelectors(v, q)
	for _, p := range v.TargetPlaces(q.Subject()) {
		for _, pod := range v.Pods.Workloads(p.Name) {
			covers := func(s map[string]string) bool { return labels.ValidatedSetSelector(s).Matches(labels.Set(pod.Labels)) }
			if pod.HostNetwork && slices.ContainsFunc(selectors, covers) {
				names = append(names, p.Name+"/"+pod.Workload)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"Everything of the pods" + hostPods + ": " + problem.Few(slices.Compact(names)) + "."}
}
