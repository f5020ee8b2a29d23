package reach

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// This file matches the rules of the kinds other than NetworkPolicy.

// matchRule also returns the condition, if any, that the connection has to meet beyond its ends and port.
func (h *half) matchRule(p *otherpolicy.Policy, rule *otherpolicy.Rule) (m match, condition string) {
	var ports, peers match
	condition = rule.Opaque
	for _, port := range rule.Ports {
		m := h.matchOtherPort(port)
		if port.Opaque != "" && !m.is(false) {
			condition = port.Opaque
		}
		ports = ports.or(m)
	}
	if ports.is(false) {
		return no, ""
	}
	for i := range rule.Peers {
		peers = peers.or(h.matchWholePeer(p, &rule.Peers[i]))
	}
	return peers.and(ports), condition
}

// matchWholePeer is matchOtherPeer with the doubt from what is opaque.
func (h *half) matchWholePeer(p *otherpolicy.Policy, peer *otherpolicy.Peer) match {
	m := h.matchOtherPeer(p, peer)
	if peer.Opaque != "" && !m.is(false) {
		return match{false, Because(p.Ref, peer.Opaque+", which is not evaluated")}
	}
	return m
}

func (h *half) matchOtherPort(p otherpolicy.Port) match {
	switch {
	case p.Protocol != "" && p.Protocol != h.protocol:
		return no
	case p.Name != "":
		return h.matchName(p.Name)
	}
	return match{ok: p.First <= h.port && h.port <= p.Last}
}

func (h *half) matchOtherPeer(p *otherpolicy.Policy, peer *otherpolicy.Peer) match {
	switch {
	case peer.Entity != "":
		return h.matchEntity(p, peer.Entity)
	case peer.Domain != "":
		return h.matchDomain(p, peer.Domain)
	case peer.Selector == nil:
		m := h.matchRange(peer.Range.Contains(h.peer.Address) && !slices.ContainsFunc(peer.Except, h.peer.in))
		if p.Group == facts.AdminTierGroup {
			m.Caveats &^= BlockOfPod | BlockOfNode // That API says that a range matches them.
		}
		return m
	case p.Group == facts.AdminTierGroup && h.Plugin.Name == plugin.Cilium && onlyByAbsence(peer.Selector):
		// Cilium has an identity without such labels that stands for all pods, and one for all else.
		m := match{true, Because(p.Ref, "selects namespaces only by what they lack, which Cilium 1.20 takes for every peer")}
		if h.peer.Kind == Pod {
			return m.or(h.selects(p, peer.Selector, h.peer))
		}
		return m
	case h.peer.Kind == Pod:
		return h.selects(p, peer.Selector, h.peer)
	case p.Group == facts.CiliumGroup:
		return h.selectsReserved(p, peer.Selector.Pods)
	}
	return no
}

// matchDomain goes by the name that was looked up. The plugin goes by address, so it also lets through another name with the same one.
func (h *half) matchDomain(p *otherpolicy.Policy, domain otherpolicy.Domain) match {
	name := h.peer.Domain
	switch {
	case h.peer.Kind == Pod, h.peer.Kind == CiliumIngress, h.peer.Kind == Node && h.Plugin.Cannot(plugin.RangesMatchNodes):
		return no
	case name == "":
		return match{false, Because(p.Ref, "names a domain, and Bulkhead does not know whether that leads to this address")}
	case !domain.Matches(name):
		return no
	case h.Plugin.Cannot(plugin.Domains):
		return match{false, Because(p.Ref, "names this domain, and the network plugin does not seem to enforce domains")}
	case p.Group == facts.AdminTierGroup && h.Plugin.Name != plugin.Cilium:
		return match{true, Because(p.Ref, "names this domain, and it is not known whether the network plugin enforces the field domainNames")}
	case p.Group == facts.CiliumGroup && !slices.ContainsFunc(h.lookups, func(d otherpolicy.Domain) bool { return d.Matches(name) }):
		return match{false, Because(p.Ref, "names this domain, and no DNS rule lets Cilium see the pod look it up")}
	}
	return yes
}

// onlyByAbsence reports whether a selector of whole namespaces has terms, and something without labels meets them all.
func onlyByAbsence(s *otherpolicy.Selector) bool {
	return s.Pods == nil && s.Namespaces.Size() > 0 && Selects(s.Namespaces, nil)
}

func (h *half) matchEntity(p *otherpolicy.Policy, entity otherpolicy.Entity) match {
	peer := h.peer
	switch string(entity) {
	case "all":
		return yes
	case "cluster", "cluster-mesh":
		if peer.Kind != Outside {
			return yes
		}
		// Only a known API server counts here, or every answer about the outside would be in doubt.
		return match{ok: peer.APIServer || h.APIServer[peer.Address]}
	case "world":
		return match{ok: peer.Kind == Outside}
	case "world-ipv4", "world-ipv6":
		if peer.Kind != Outside || peer.Address.IsValid() && peer.Address.Is4() != (entity == "world-ipv4") {
			return no
		}
		return match{true, Because(p.Ref, "names the entity "+string(entity)+", which may match only in a dual-stack cluster")}
	case "host":
		return match{ok: h.ownNode()}
	case "remote-node":
		return match{ok: peer.Kind == Node && !h.ownNode()}
	case "ingress":
		return match{ok: peer.Kind == CiliumIngress}
	case "kube-apiserver":
		switch {
		case peer.Kind == Pod, peer.Kind == CiliumIngress:
			return no
		case peer.APIServer, h.APIServer[peer.Address]:
			return yes
		case h.APIServer == nil, !peer.Address.IsValid():
			return match{false, Because(p.Ref, "names the API server, and it is not known whether that is this host")}
		}
	}
	return no
}
