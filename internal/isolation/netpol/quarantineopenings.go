package netpol

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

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
