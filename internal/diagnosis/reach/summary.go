package reach

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
)

// This file answers questions about a whole policy of a kind other than NetworkPolicy, for no connection in particular.

// MayEnforce is false only if the plugin is known to ignore a policy.
func (e *Evaluator) MayEnforce(p *otherpolicy.Policy) bool { return !e.enforces(p).is(false) }

// MaySelect is false only if a policy selects no pod in the namespace of the given one.
func (e *Evaluator) MaySelect(p *otherpolicy.Policy, pod End) bool {
	pod.Partial = true
	return slices.ContainsFunc(p.Subjects, func(s otherpolicy.Selector) bool { return !e.selects(p, &s, &pod).is(false) })
}

// Unevaluated reports whether a policy may decide incoming connections in a way that is not evaluated.
func (e *Evaluator) Unevaluated(p *otherpolicy.Policy) bool {
	if !p.Ingress.Applies() || !e.MayEnforce(p) {
		return false
	}
	return p.Ingress.Opaque != "" || !e.enforces(p).Certain() || slices.ContainsFunc(p.Ingress.Rules, func(r otherpolicy.Rule) bool {
		return r.Opaque != "" || slices.ContainsFunc(r.Peers, func(peer otherpolicy.Peer) bool { return peer.Opaque != "" }) ||
			slices.ContainsFunc(r.Ports, func(port otherpolicy.Port) bool { return port.Opaque != "" })
	})
}

// AdmitsStrangers reports whether a policy, in spite of isolation, allows in some pods of a team that it does not name.
func (e *Evaluator) AdmitsStrangers(p *otherpolicy.Policy) bool {
	if p.Tier == otherpolicy.Baseline || !e.enforces(p).ok {
		return false
	}
	stranger := End{Kind: Pod, Partial: true, Namespace: nameless, NamespaceLabels: map[string]string{naming.TeamLabel: nameless, "kubernetes.io/metadata.name": nameless}}
	h := half{Evaluator: e, ingress: true, subject: &End{}, peer: &stranger}
	return slices.ContainsFunc(p.Ingress.Rules, func(r otherpolicy.Rule) bool {
		return r.Action == otherpolicy.Accept && len(r.Ports) > 0 && slices.ContainsFunc(r.Peers, func(peer otherpolicy.Peer) bool {
			return !peer.Range.IsValid() && !h.matchOtherPeer(p, &peer).is(false)
		})
	})
}
