package plan

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// A ClusterNetworkPolicy has no namespace. One for a namespace's pods is still planned with that
// namespace, so that it is written in order with the policies there. Its name says which key it belongs to.

func clusterPolicyKey(name string) Key {
	if namespace := naming.ClusterNamespace(name); namespace != "" {
		return Namespace(namespace)
	}
	return AdminTier()
}

// ClusterPolicies returns Bulkhead's live ClusterNetworkPolicies under a key.
func ClusterPolicies(v view.View, key Key) (live []kinds.Object) {
	prefixes := []string{""}
	if key.Scope == ScopeNamespace {
		prefixes = naming.ClusterPrefixes(key.Name)
	}
	table := v.Facts.ClusterPolicies()
	for _, prefix := range prefixes {
		for _, p := range table.Prefixed("", prefix) {
			if v.OursAtAdmission(p) && clusterPolicyKey(p.GetName()) == key {
				live = append(live, p)
			}
		}
	}
	return live
}

// clusterPolicyKeys returns each key that has a ClusterNetworkPolicy, and AdminTier if it may need one.
func clusterPolicyKeys(v view.View) (keys []Key) {
	if v.BlocksRanges() && v.Records.Settings().AdminTier {
		keys = append(keys, AdminTier())
	}
	for _, p := range v.Facts.ClusterPolicies().In("") {
		if v.OursAtAdmission(p) {
			keys = append(keys, clusterPolicyKey(p.GetName()))
		}
	}
	return keys
}

// DependingOnOtherPolicies returns the keys that depend on which other kinds of policy the cluster serves and holds.
func DependingOnOtherPolicies(v view.View) []Key {
	keys := clusterPolicyKeys(v)
	if v.BlocksRanges() {
		return slices.Concat(keys, managed(v), []Key{Guardrails()})
	}
	if v.Records.Settings().AdminTier {
		keys = append(keys, callers(v, v.Records.IntoKind(records.ToDomain))...)
		for q := range v.Records.Quarantines("") {
			keys = append(keys, Quarantined(v, q)...)
		}
	}
	return keys
}

// dependingOnPolicy is Affects for a policy that is not kept in a namespace.
func (o Observed) dependingOnPolicy(v view.View) (own, others []Key) {
	changed := o.Object().(kinds.Object)
	if kinds.OnlyStatusDiffers(o.Before, o.After) {
		return nil, nil
	}
	if o.Role == kinds.KeptInAdminTier && v.OursAtAdmission(changed) {
		own = []Key{clusterPolicyKey(changed.GetName())}
		if own[0] != AdminTier() {
			return own, nil
		}
	}
	// Only the NetworkPolicies for blocked ranges give way to other policies.
	switch {
	case !v.BlocksRanges() || v.Blocking().By == view.CiliumBackend:
		return own, nil
	case changed.GetNamespace() != "":
		return own, []Key{Namespace(changed.GetNamespace())}
	}
	return own, managed(v)
}
