package view

import (
	"cmp"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// This file chooses the kind of object for what a plain NetworkPolicy cannot say.

// Backend is a kind of object that Bulkhead writes.
type Backend string

// The backends.
const (
	NoBackend      Backend = ""
	PlainBackend   Backend = "NetworkPolicy"
	CiliumBackend  Backend = "CiliumNetworkPolicy"
	ClusterBackend Backend = facts.ClusterPolicy
)

// Enforcement says how a feature is enforced in this cluster.
type Enforcement struct {
	By Backend
	// Problem says why no object is created, or is empty. Those of the backend that are in force then stay.
	Problem string
}

// Works reports whether objects are written.
func (e Enforcement) Works() bool { return e.Problem == "" }

// Domains says how an exception to a domain is enforced.
func (v View) Domains() Enforcement {
	const instead = ". Use a range, or the internet on the same ports, instead"
	profile := v.Plugin()
	switch {
	case profile.Name == plugin.Cilium && profile.Can(plugin.Domains):
		// Never by the admin tier: there, Cilium lets a pod look up only the names that the policy lists.
		if why := v.WhyReadOnly(facts.CiliumPolicies); why != "" {
			return Enforcement{CiliumBackend, "on Cilium only a CiliumNetworkPolicy can allow a domain, and " + why}
		}
		return Enforcement{By: CiliumBackend}
	case v.MayBeCilium(profile):
		return Enforcement{CiliumBackend, "only some network plugins can allow a domain, and this one is not certain, because " + profile.Unsure + ". Name it in the settings"}
	case profile.Name == plugin.Cilium:
		return Enforcement{Problem: "no policy can allow a domain, because " + profile.Fact(plugin.Domains).Note + instead}
	case profile.Cannot(plugin.Domains):
		return Enforcement{Problem: "no policy of " + profile.Name.Title() + " can allow a domain" + instead}
	case !v.usesAdminTier(profile):
		return Enforcement{Problem: "Bulkhead allows a domain only on Cilium, or by a ClusterNetworkPolicy where the setting admin_tier is on" + instead}
	}
	kind, found := v.Facts.ClusterPolicyKind()
	if !found {
		return Enforcement{Problem: "on this network plugin only a ClusterNetworkPolicy can allow a domain, and the cluster does not define that kind" + instead}
	}
	if why := cmp.Or(v.WhyReadOnly(kind.Part), v.Facts.Of(kind.Part).LacksField); why != "" {
		return Enforcement{ClusterBackend, "on this network plugin only a ClusterNetworkPolicy can allow a domain, and " + why + instead}
	}
	return Enforcement{By: ClusterBackend}
}

// Blocking says how the blocked ranges are enforced. A restricted team's own policies leave them out whatever it says.
func (v View) Blocking() Enforcement {
	profile := v.Plugin()
	var cilium Enforcement
	if profile.Name == plugin.Cilium {
		cilium = v.ciliumDeny(profile)
		// A problem that may pass must not move the ranges to another backend, and back.
		if cilium.By == CiliumBackend {
			return cilium
		}
	}
	if kind, found := v.Facts.ClusterPolicyKind(); found && v.usesAdminTier(profile) && v.Facts.Of(kind.Part).ReadOnly == "" {
		if why := v.Facts.Of(kind.Part).Unavailable; why != "" {
			return Enforcement{ClusterBackend, "with the setting admin_tier on, a ClusterNetworkPolicy denies them, and " + why}
		}
		return Enforcement{By: ClusterBackend}
	}
	switch {
	case profile.Name == plugin.Cilium:
		return cilium
	case v.MayBeCilium(profile):
		return Enforcement{CiliumBackend, "the kind of policy depends on the network plugin, which is not certain, because " + profile.Unsure + ". Name it in the settings"}
	case profile.Cannot(plugin.OpenByDefault):
		return Enforcement{Problem: profile.Fact(plugin.OpenByDefault).Note + ", so a policy that allows everything else would open what is closed"}
	}
	return Enforcement{By: PlainBackend}
}

// ciliumDeny never falls back on a NetworkPolicy, which could not allow the nodes and so would cut them off.
func (v View) ciliumDeny(profile plugin.Profile) Enforcement {
	const needs = "on Cilium they need a CiliumNetworkPolicy that only denies, and "
	if profile.Cannot(plugin.Deny) {
		return Enforcement{Problem: needs + profile.Fact(plugin.Deny).Note}
	}
	if profile.AlwaysIsolates {
		return Enforcement{Problem: needs + "Cilium's option enable-non-default-deny-policies is false, so that would block everything else too"}
	}
	if v.Facts.Unreadable(facts.CiliumConfig) {
		return Enforcement{CiliumBackend, needs + "Bulkhead cannot read whether Cilium's options make that block everything else too"}
	}
	if why := cmp.Or(v.WhyReadOnly(facts.CiliumPolicies), v.Facts.Of(facts.CiliumPolicies).LacksField); why != "" {
		return Enforcement{CiliumBackend, needs + why}
	}
	return Enforcement{By: CiliumBackend}
}

// Denying says which kind of policy denies for a quarantine, and so overrides other people's.
func (v View) Denying() Enforcement {
	profile := v.Plugin()
	switch {
	case v.MayBeCilium(profile):
		return Enforcement{CiliumBackend, "the network plugin is not certain: " + profile.Unsure}
	case profile.Name == plugin.Cilium && !profile.Cannot(plugin.Deny):
		return Enforcement{CiliumBackend, v.WhyReadOnly(facts.CiliumPolicies)}
	}
	if kind, found := v.Facts.ClusterPolicyKind(); found && v.usesAdminTier(profile) {
		return Enforcement{ClusterBackend, v.WhyReadOnly(kind.Part)}
	}
	return Enforcement{Problem: "a NetworkPolicy cannot deny, and Bulkhead writes one that can only on Cilium, or as a ClusterNetworkPolicy where the setting admin_tier is on"}
}

func (v View) usesAdminTier(profile plugin.Profile) bool {
	return v.Records.Settings().AdminTier && !profile.Cannot(plugin.AdminTier) && !profile.Cannot(plugin.AdminTierOn)
}

// WhyReadOnly says why Bulkhead cannot write the objects of a part, or returns "".
func (v View) WhyReadOnly(part facts.Part) string {
	a := v.Facts.Of(part)
	return cmp.Or(a.Unavailable, a.ReadOnly)
}
