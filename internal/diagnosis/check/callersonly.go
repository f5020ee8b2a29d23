package check

import (
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file holds a service's callers against those that someone expects.

// Expected is who may reach a service.
type Expected struct {
	Sources  []records.Source
	Platform bool
}

// PodPortsBehind returns the ports on which a connection to a service's port can arrive, a mesh's tunnel included. It is empty if there is no such port.
func (w *World) PodPortsBehind(all Callers, dialled records.Port) (ports []records.Port) {
	for _, pod := range all.Pods {
		for _, number := range w.podPorts(all.Target, pod, dialled) {
			ports = append(ports, records.Port{Port: number, Protocol: dialled.Protocol})
			if mesh := w.meshOf(&pod); mesh != view.NoMesh && dialled.Protocol == "TCP" {
				ports = append(ports, records.Port{Port: mesh.TunnelPort(), Protocol: "TCP"})
			}
		}
	}
	return ports
}

// MeshOfPods returns a mesh that one of some pods is in, if any.
func (w *World) MeshOfPods(pods []reach.End) view.Mesh {
	for i := range pods {
		if mesh := w.meshOf(&pods[i]); mesh != view.NoMesh {
			return mesh
		}
	}
	return view.NoMesh
}

// Unexpected returns the callers on some pod ports, or with nil on any, of which not all are expected.
// The kubelet's probes are expected everywhere, and so is each pod's own node, which no exception decides.
func (w *World) Unexpected(all Callers, expected Expected, ports []records.Port) []*Caller {
	return slices.DeleteFunc(slices.Clone(all.List), func(c *Caller) bool {
		switch {
		case !c.OnAny(ports), c.Grant == OwnNode, c.Grant == MeshProbes, c.Grant == Platform && expected.Platform:
			return true
		case c.Exception != nil && slices.Contains(expected.Sources, c.Exception.Source):
			return true
		}
		return !slices.ContainsFunc(c.peers, func(peer otherpolicy.Peer) bool { return !w.expects(expected, peer) })
	})
}

func (w *World) expects(expected Expected, peer otherpolicy.Peer) bool {
	if slices.ContainsFunc(expected.Sources, func(s records.Source) bool { return w.holdsHosts(s, peer) }) {
		return true
	}
	if peer.Selector == nil {
		return false
	}
	// A selector by labels may match any namespace tomorrow.
	names, labels := reach.NamesOf(peer.Selector.Namespaces), reach.Implied(peer.Selector.Pods)
	return names != nil && !slices.ContainsFunc(names, func(name string) bool {
		place := w.Place(name)
		holds := func(s records.Source) bool { return w.holdsPods(s, place, labels) }
		return (!expected.Platform || !w.Trusted(place)) && !slices.ContainsFunc(expected.Sources, holds)
	})
}

// holdsPods reports whether a source has all the pods of a namespace that have some labels.
func (w *World) holdsPods(s records.Source, place view.Placement, labels map[string]string) bool {
	switch s.Kind {
	case records.FromTeam, records.FromTeams:
		return w.CallsFrom(s, place)
	case records.FromNamespace:
		return s.Namespace == place.Name && reach.HasLabels(labels, s.PodLabels())
	case records.FromService:
		selector := w.Service(s.Namespace, s.Service).Selector
		return s.Namespace == place.Name && len(selector) > 0 && reach.HasLabels(labels, selector)
	case records.FromAny, records.FromCIDR, records.FromNodes, records.FromAPIServer, records.FromCiliumIngress:
	}
	return false
}

// holdsHosts reports whether a source that is not only pods has all of a peer.
func (w *World) holdsHosts(s records.Source, peer otherpolicy.Peer) bool {
	switch s.Kind {
	case records.FromAny:
		return true
	case records.FromCIDR:
		within, err := netip.ParsePrefix(s.CIDR)
		return err == nil && within.Overlaps(peer.Range) && within.Bits() <= peer.Range.Bits()
	case records.FromNodes:
		return peer.Entity == otherpolicy.RemoteNode || peer.Range.IsSingleIP() && w.nodeAt(peer.Range.Addr()) != nil
	case records.FromAPIServer:
		return peer.Entity == otherpolicy.APIServer
	case records.FromCiliumIngress:
		return peer.Entity == otherpolicy.Ingress
	case records.FromTeam, records.FromTeams, records.FromNamespace, records.FromService:
	}
	return false
}
