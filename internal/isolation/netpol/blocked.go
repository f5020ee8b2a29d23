package netpol

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file keeps a namespace's pods from the blocked ranges. A NetworkPolicy cannot deny: it can only allow all the rest.
// Policies add up, so that would widen the team's own egress policies, and it selects only the pods that none of those does.

// maxBlockingPolicies is the most NetworkPolicies that one namespace gets for that.
const maxBlockingPolicies = 20

// wantedBlocking returns the objects that a namespace needs besides those that restrict it.
func wantedBlocking(v view.View, p view.Placement) (wanted []kinds.Object) {
	if !v.BlocksRangesIn(p) {
		return nil
	}
	blocking := v.Blocking()
	if blocking.By == view.CiliumBackend {
		deny := ciliumDenyPolicy(v, p, v.BlockedRanges())
		if live := v.Facts.CiliumPolicies().Get(p.Name, deny.GetName()); blocking.Works() || live != nil && !egress.isolates(live) {
			wanted = append(wanted, deny)
		}
	}
	if v.Restricted(p) || !mayNeedPlain(v, blocking) {
		return wanted
	}
	selectors, _ := unselectedPods(v, p)
	rules := append([]rule{{From: []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{}}}}},
		blockRules(subtract(everyAddress, v.BlockedRanges()), nil)...)
	creates := blocking.By == view.PlainBackend && !unseenPolicies(v)
	for _, pods := range selectors {
		name := naming.Object(naming.KindBlocked, naming.Checksum(kinds.Encode(&pods)))
		if creates || v.Facts.Policies.Get(p.Name, name) != nil {
			rest := newEgressPolicy(v, p, naming.KindBlocked, name, pods, rules...)
			wanted = append(wanted, leaveOut[kinds.Object](quarantinedPods(v, p), rest)...)
		}
	}
	return wanted
}

// mayNeedPlain is true where NetworkPolicies do the blocking, and until whatever takes over from them is known to be in force.
func mayNeedPlain(v view.View, blocking view.Enforcement) bool {
	switch profile := v.Plugin(); {
	case blocking.By == view.NoBackend, profile.Name == plugin.Cilium, profile.Cannot(plugin.OpenByDefault):
		return false
	case blocking.By == view.ClusterBackend && blocking.Works():
		return liveClusterDeny(v) == nil
	}
	return true
}

func unseenPolicies(v view.View) bool {
	return mayBeClosed(v.Facts, v.Plugin(), v.Records.Settings().AdminTier)
}

// unselectedPods returns selectors for the pods that no one else's egress policy selects, and why they miss some, or "".
func unselectedPods(v view.View, p view.Placement) (selectors []metav1.LabelSelector, missing string) {
	if egress.isolatedByOthers(v.Facts, p.Name, false) {
		return nil, "a policy of another kind than NetworkPolicy may limit its egress, and one that allows everything else would override that"
	}
	var taken [][]requirement
	ignoresType := v.Plugin().Can(plugin.RulesWithoutType)
	for _, live := range v.Foreign(p) {
		if slices.Contains(live.Spec.PolicyTypes, networkingv1.PolicyTypeEgress) || ignoresType && egress.limits(live) {
			taken = append(taken, requirementsOf(live.Spec.PodSelector))
		}
	}
	selectors, complete := complement(taken, maxBlockingPolicies)
	if !complete {
		missing = fmt.Sprintf("its own egress policies select pods by so many labels that the other pods would need over %d policies", maxBlockingPolicies)
	}
	return selectors, missing
}

// WhyUnblocked says why Bulkhead's own policies do not keep all of a namespace's pods from the blocked ranges, or returns "".
// It says nothing of the pods that other people's NetworkPolicies select: with PlainBackend, those policies decide.
func WhyUnblocked(v view.View, p view.Placement) string {
	if !v.BlocksRangesIn(p) {
		return ""
	}
	blocking := v.Blocking()
	switch {
	case v.Restricted(p):
		hasDomain := slices.ContainsFunc(v.ExceptionsFrom(p), func(e *records.Exception) bool {
			return e.Target.Kind == records.ToDomain && len(EgressObjects(v, p, e)) > 0
		})
		if hasDomain && !blocking.Works() {
			return "a domain that it may reach can lead into them, and " + blocking.Problem
		}
		return ""
	case blocking.By != view.PlainBackend:
		return blocking.Problem
	case unseenPolicies(v):
		return "the cluster may have policies that Bulkhead cannot read, and a NetworkPolicy that allows everything else would override them"
	}
	_, missing := unselectedPods(v, p)
	return missing
}
