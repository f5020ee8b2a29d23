package reach

import (
	"net/netip"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// Evaluator evaluates connections in one cluster. The zero value knows nothing of its plugin.
// It caches without a lock, so use it from one goroutine.
type Evaluator struct {
	Plugin plugin.Profile
	// AdminTier is the setting: the plugin enforces that tier's policies.
	AdminTier bool
	// APIServer holds the addresses of the hosts that run it. It is nil if they are not known.
	APIServer map[netip.Addr]bool
	// NodesNamespace holds the labels of the namespace that stands for the nodes in a selector, if the plugin has one.
	NodesNamespace map[string]string

	ignored map[string]plugin.Answer
	// generic is the evaluator for the case that an unsure plugin is another.
	generic *Evaluator
}

// Ingress evaluates a connection against the policies at its target.
func (e *Evaluator) Ingress(c Connection, policies Policies) Side { return e.side(&c, policies, true) }

// Egress evaluates a connection against the policies at its source.
func (e *Evaluator) Egress(c Connection, policies Policies) Side { return e.side(&c, policies, false) }

func (e *Evaluator) side(c *Connection, policies Policies, ingress bool) Side {
	if c.Source.Kind == Pod && c.Source.Name != "" && c.Source.Name == c.Target.Name && c.Source.Namespace == c.Target.Namespace {
		return Side{Exempt: true}
	}
	h := e.half(c, ingress)
	s := h.decide(policies)
	if s.blocked && !s.Overruled && c.Source.Namespace == c.Target.Namespace && !e.Plugin.Cannot(plugin.MixesDirections) {
		var other Side
		h = e.half(c, !ingress)
		if m, _ := h.plain(s.Selecting, &other); m.ok || m.Caveats&OtherName != 0 {
			s.Caveats |= OtherDirection
		}
	}
	if s.blocked && e.mayNotEnforce() {
		s.Caveats |= NotEnforced
	}
	if e.Plugin.Unsure != "" && s.Governed && s.Certain() {
		if e.generic == nil {
			e.generic = &Evaluator{AdminTier: e.AdminTier, APIServer: e.APIServer}
		}
		if other := e.generic.side(c, policies, ingress); !other.Certain() || other.blocked != s.blocked {
			s.Caveats |= UnsurePlugin
		}
	}
	return s
}

// mayNotEnforce is true where something speaks against it. Of an unknown plugin nothing does: verify is what tests that.
func (e *Evaluator) mayNotEnforce() bool {
	fact := e.Plugin.Fact(plugin.Enforces)
	return fact.Answer == plugin.No || fact.Answer == plugin.Unknown && fact.Note != "" && e.Plugin.Name != plugin.Generic
}

// half is a connection as the policies of one end see it.
type half struct {
	*Evaluator
	ingress bool
	// subject is the end whose policies these are, and target is the one of the two that has the port.
	subject, peer, target *End
	port                  int32
	protocol              string
	// lookups are those of the policies that may select the subject.
	lookups []otherpolicy.Domain
}

func (e *Evaluator) half(c *Connection, ingress bool) half {
	h := half{Evaluator: e, ingress: ingress, subject: &c.Source, peer: &c.Target, target: &c.Target, port: c.Port.Port, protocol: c.Protocol}
	switch {
	case ingress && c.Via != nil:
		h.subject, h.peer = &c.Target, c.Via
	case ingress:
		h.subject, h.peer = &c.Target, &c.Source
	case c.NodePort != 0:
		h.peer, h.target, h.port = c.Via, c.Via, c.NodePort
	}
	return h
}

// ownNode reports whether the peer is the node that the subject runs on.
func (h *half) ownNode() bool {
	return h.peer.Kind == Node && h.peer.Node != "" && h.peer.Node == h.subject.Node
}

// ifCan is a match that holds on a plugin with a trait.
func (e *Evaluator) ifCan(trait plugin.Trait, caveat Caveat) match {
	if answer := e.Plugin.Is(trait); answer != plugin.Unknown {
		return match{ok: answer == plugin.Yes}
	}
	return unless(true, caveat)
}

// selectedBy says whether a NetworkPolicy isolates the subject.
func (h *half) selectedBy(p *Policy) match {
	direction := networkingv1.PolicyTypeEgress
	if h.ingress {
		direction = networkingv1.PolicyTypeIngress
	}
	applies := Applies(&h.Plugin, p, direction)
	if h.subject.Kind != Pod || applies == plugin.No {
		return no
	}
	selected := h.selectsPod(&p.Spec.PodSelector, h.subject, h.Plugin.Name == plugin.Cilium)
	if applies == plugin.Unknown {
		return selected.and(unless(false, RulesWithoutType))
	}
	return selected
}

// plain evaluates NetworkPolicies: whether one allows the connection, and whether one isolates the subject without allowing it.
func (h *half) plain(policies []*Policy, s *Side) (allowed, isolated match) {
	for _, p := range policies {
		selected := h.selectedBy(p)
		if selected.is(false) {
			continue
		}
		s.Governed = true
		m := h.matchRules(p)
		if !m.is(false) {
			allowed = allowed.or(selected.and(m))
		}
		if !m.is(true) && !isolated.is(true) {
			isolated = isolated.or(selected)
		}
		if selected.ok {
			s.Selecting = append(s.Selecting, p)
		}
		if selected.ok && m.ok {
			s.Allowing = append(s.Allowing, p)
		}
	}
	return allowed, isolated
}
