package view

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file is about namespaces that have Bulkhead's labels or policies and that no team lists: after a
// resume from an older backup, or when a backup tool restores one under a new name. Such a tool writes
// one object at a time, so the absence of a policy never proves that the namespace is meant to be open.

// orphan returns the retirement that a namespace's labels and policies call for, or nil.
func (v View) orphan(live *corev1.Namespace) *records.Retired {
	label, labelled := live.Labels[naming.TeamLabel]
	if !labelled {
		return nil
	}
	created := v.labelledOurs(live.Labels)
	isolation := v.Facts.Policies.Get(live.Name, naming.IsolationPolicy)
	restricted := v.holdsEgressPolicy(live.Name)
	// The team label alone may be another install's.
	if !created && !restricted && (isolation == nil || !v.labelledOurs(isolation.Labels)) {
		return nil
	}
	r := &records.Retired{
		Name: live.Name, UID: string(live.UID), Origin: records.Adopted,
		Isolation: records.IsolationOff, NodePorts: records.NodePortsClosed, Disposition: records.Keep,
	}
	if created {
		r.Origin = records.Created
	}
	team := v.Records.Team(label)
	if restricted || team != nil && team.Egress == records.EgressRestricted {
		r.Egress = records.EgressRestricted
	}
	if isolation != nil || restricted || team != nil && team.Isolation == records.IsolationOn {
		r.Isolation = records.IsolationOn
		// Without isolation there is no former team either, which is how reconsidered knows the record.
		r.FormerTeam = teamName(label)
	}
	r.BlocksPlatform = team != nil && team.BlocksPlatform || v.leavesPlatformOut(isolation)
	switch {
	case team != nil:
		r.NodePorts = team.NodePorts
	case v.holdsNodePortPolicy(live.Name):
		// The team's choice is lost; only an opening that is there shows that it was "open".
		r.NodePorts = records.NodePortsInherit
	}
	return r
}

// leavesPlatformOut reports whether an isolation policy, which may be nil, does not admit a platform that there is.
// That of a namespace with a strict service has no rule, and so counts.
func (v View) leavesPlatformOut(isolation *networkingv1.NetworkPolicy) bool {
	if list := v.Records.Settings().PlatformNamespaces; isolation == nil || list != nil && len(list) == 0 {
		return false
	}
	return len(isolation.Spec.Ingress) == 0 || len(isolation.Spec.Ingress[0].From) == 1
}

// teamName returns a label's value if a team could have that name, and otherwise "".
func teamName(label string) string {
	if name, err := syntax.ParseName("", label); err == nil && name == label {
		return name
	}
	return ""
}

func (v View) holdsEgressPolicy(namespace string) bool {
	live := v.Facts.Policies.Get(namespace, naming.EgressPolicy())
	return live != nil && v.labelledOurs(live.Labels)
}

func (v View) holdsNodePortPolicy(namespace string) bool {
	return slices.ContainsFunc(v.Facts.Policies.In(namespace), func(p *networkingv1.NetworkPolicy) bool {
		return p.Labels[naming.KindLabel] == naming.KindNodePort && v.labelledOurs(p.Labels)
	})
}

// reconsidered returns a stored retirement or, if that was only assumed to be without isolation and another
// namespace's isolation policy has arrived since, the same with isolation. Likewise for its egress policy.
// What a team's switch has decided stands.
func (v View) reconsidered(stored *records.Retired) *records.Retired {
	assumed := stored.FormerTeam == "" && stored.Isolation == records.IsolationOff && stored.Disposition == records.Keep
	restricted := stored.Disposition == records.Keep && stored.Egress != records.EgressRestricted && (assumed || stored.Isolation == records.IsolationOn) &&
		isEgressCopy(v.Facts.Policies.Get(stored.Name, naming.EgressPolicy()))
	if !restricted && (!assumed || !isCopy(v.Facts.Policies.Get(stored.Name, naming.IsolationPolicy))) {
		return stored
	}
	r := *stored
	r.Isolation = records.IsolationOn
	r.BlocksPlatform = r.BlocksPlatform || assumed && v.leavesPlatformOut(v.Facts.Policies.Get(r.Name, naming.IsolationPolicy))
	if restricted {
		r.Egress = records.EgressRestricted
	}
	if r.NodePorts == records.NodePortsClosed && v.holdsNodePortPolicy(r.Name) {
		r.NodePorts = records.NodePortsInherit
	}
	return &r
}

// CopiedIsolation returns the isolation policy that someone has copied from a team's namespace into one
// that Bulkhead does not manage, or nil. Bulkhead leaves it alone. Deleting it would open a restored
// namespace whose labels are still to come, and retiring the namespace could cut a part of the platform
// off from every team. In a namespace that is known to be the platform's it is a mistake, and is deleted.
func (v View) CopiedIsolation(p Placement) *networkingv1.NetworkPolicy {
	if p.Managed() {
		return nil
	}
	live := v.Facts.Policies.Get(p.Name, naming.IsolationPolicy)
	if !isCopy(live) || !v.labelledOurs(live.Labels) ||
		records.Reserved(p.Name, v.Home) || slices.Contains(v.Records.Settings().PlatformNamespaces, p.Name) {
		return nil
	}
	return live
}

// isCopy reports whether an isolation policy, which may be nil, was written for another namespace.
// One that Bulkhead wrote where it is names its own namespace or, in mid-change, no source at all. One without
// a rule is from a namespace with a strict service or a quarantine, and counts: deleting it would open those pods.
func isCopy(isolation *networkingv1.NetworkPolicy) bool {
	return isolation != nil && (len(isolation.Spec.Ingress) == 0 || len(isolation.Spec.Ingress[0].From) > 0 && !AllowsByName(isolation, isolation.Namespace))
}

// isEgressCopy is isCopy for the egress policy, whose first rule names the team's namespaces.
func isEgressCopy(egress *networkingv1.NetworkPolicy) bool {
	if egress == nil || len(egress.Spec.Egress) == 0 || len(egress.Spec.Egress[0].To) == 0 {
		return false
	}
	return !slices.ContainsFunc(egress.Spec.Egress[0].To, func(peer networkingv1.NetworkPolicyPeer) bool {
		own := peer.NamespaceSelector
		return own == nil || len(own.MatchExpressions) == 0 || slices.Contains(own.MatchExpressions[0].Values, egress.Namespace)
	})
}

// AllowsByName reports whether a policy that Bulkhead rendered names a namespace as a source.
func AllowsByName(policy *networkingv1.NetworkPolicy, namespace string) bool {
	for _, r := range policy.Spec.Ingress {
		for _, peer := range r.From {
			if s := peer.NamespaceSelector; s != nil && len(s.MatchExpressions) > 0 && slices.Contains(s.MatchExpressions[0].Values, namespace) {
				return true
			}
		}
	}
	return false
}
