package findings

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is about nodes that call pods from an address which the source nodes lacks.

// maxOffered is the most addresses that one target gets findings for. With more nodes, the annotation is the cure.
const maxOffered = 10

// unlistedNodes says once, for the whole cluster, how to list the addresses.
func (f *finder) unlistedNodes() {
	sources := f.unlisted()
	if len(sources) == 0 {
		return
	}
	var names []string
	for _, s := range sources {
		if s.Address.IsValid() {
			names = append(names, fmt.Sprintf("%s from %s", s.Node.Name, s.Address))
		} else {
			names = append(names, s.Node.Name+" from an address that nothing shows")
		}
	}
	f.add(NodeAddress, Warning, "", "Cluster/nodes",
		"Nodes call pods from addresses that their status lacks (%s), so an exception from the nodes does not allow those calls. %s",
		list(names), annotationAdvice(sources[0].Node, sources))
}

// annotationAdvice gives a command only where that replaces nothing that someone has listed.
func annotationAdvice(node *facts.Node, sources []view.UnlistedSource) string {
	var addresses []string
	for _, s := range sources {
		if s.Node == node && s.Address.IsValid() {
			addresses = append(addresses, s.Address.String())
		}
	}
	advice := "List each node's addresses, with commas, in its annotation " + facts.TunnelAnnotation
	if len(addresses) == 0 || node.Annotated {
		return advice + "."
	}
	return fmt.Sprintf("%s, as with `kubectl annotate node %s %s=%s`", advice, node.Name, facts.TunnelAnnotation, strings.Join(addresses, ","))
}

// nodeExceptions offers, beside each exception from the nodes into a namespace, one for each address that it lacks.
func (f *finder) nodeExceptions(p view.Placement) {
	sources := f.unlisted()
	if len(sources) == 0 {
		return
	}
	into := f.ExceptionsInto(p)
	// Exceptions into one target share their findings.
	var targets []records.Target
	ports, podPorts := map[records.Target][]records.Port{}, map[records.Target][]records.Port{}
	for _, e := range into {
		if e.Source.Kind != records.FromNodes {
			continue
		}
		if r := netpol.Resolve(f.View, e); r.Status == netpol.Active {
			target := e.Target
			if target.ManyTeams() {
				target = records.Target{Team: p.Team.Name} // The finding is this team's, and so is what it offers.
			}
			if !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
			ports[target] = append(ports[target], f.dialledPorts(e)...)
			podPorts[target] = slices.Concat(podPorts[target], r.PodPorts, e.NamedPodPorts())
		}
	}
	for _, target := range targets {
		slices.SortFunc(ports[target], records.Port.Compare)
		covered := f.rangesInto(into, target, podPorts[target])
		missing := only(sources, func(s view.UnlistedSource) bool {
			return !slices.ContainsFunc(covered, func(within netip.Prefix) bool { return within.Bits() == 0 || within.Contains(s.Address) })
		})
		f.missingNodes(p, target, slices.Compact(ports[target]), missing)
	}
}

func (f *finder) missingNodes(p view.Placement, target records.Target, ports []records.Port, missing []view.UnlistedSource) {
	object := "Service/" + target.Service
	if target.Service == "" {
		object = "Namespace/" + p.Name
	}
	const opening = "It has an exception from the nodes, and node %s calls pods from %s, which its status lacks, so isolation blocks those calls."
	reported := map[string]bool{}
	for _, s := range missing[:min(len(missing), maxOffered)] {
		var more string
		if len(missing) > maxOffered {
			more = fmt.Sprintf(" %d addresses are missing in all.", len(missing))
		}
		advice := annotationAdvice(s.Node, f.unlisted())
		switch id := object + "@" + cmp.Or(addressText(s.Address), "nodes"); {
		case reported[id]:
		case !s.Address.IsValid():
			reported[id] = true
			f.add(NodeAddress, f.urgency(p.Name), p.Name, id, opening+"%s Nothing shows which address that is. %s", s.Node.Name, "its gateway's address", more, advice)
		default:
			reported[id] = true
			f.add(NodeAddress, f.urgency(p.Name), p.Name, id, opening+"%s Accept the exception from that address, or have a cluster admin mend it for every team: %s",
				s.Node.Name, s.Address, more, strings.ToLower(advice[:1])+advice[1:]).Suggestion = &records.Exception{
				Source: records.Source{Kind: records.FromCIDR, CIDR: netip.PrefixFrom(s.Address, s.Address.BitLen()).String()}, Target: target,
				Terms: records.Terms{Ports: ports, Reason: "node " + s.Node.Name + " calls from this address"},
			}
		}
	}
}

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}

// dialledPorts returns an exception's ports, which are all of its service's if it names none.
func (f *finder) dialledPorts(e *records.Exception) (ports []records.Port) {
	if e.Target.Service == "" {
		return e.Ports
	}
	s := f.Service(e.Target.Namespace, e.Target.Service)
	for _, p := range s.Ports {
		ports = append(ports, p.Port)
	}
	if len(e.Ports) == 0 {
		return ports
	}
	return only(e.Ports, func(p records.Port) bool { return len(s.Matching(p)) > 0 })
}

// rangesInto returns the ranges to which one of some exceptions opens all the pod ports of a target. The source any is a range of no bits.
func (f *finder) rangesInto(exceptions []*records.Exception, target records.Target, podPorts []records.Port) (ranges []netip.Prefix) {
	for _, e := range exceptions {
		within, err := netip.ParsePrefix(e.Source.CIDR)
		if e.Source.Kind == records.FromAny {
			within, err = netip.PrefixFrom(netip.IPv4Unspecified(), 0), nil
		}
		if err != nil || !f.leadsTo(e, target.Namespace, target.Service) {
			continue
		}
		r := netpol.Resolve(f.View, e)
		opened := slices.Concat(r.PodPorts, e.NamedPodPorts())
		if r.Status == netpol.Active && !slices.ContainsFunc(podPorts, func(p records.Port) bool { return !p.CoveredBy(opened) }) {
			ranges = append(ranges, within)
		}
	}
	return ranges
}

// isUnlistedNode reports whether an exception's source is just one such address, which no pod can get.
func (f *finder) isUnlistedNode(source records.Source) bool {
	within, err := netip.ParsePrefix(source.CIDR)
	return err == nil && within.IsSingleIP() && f.IsUnlisted(within.Addr())
}
