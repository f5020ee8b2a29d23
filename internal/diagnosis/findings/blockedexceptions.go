package findings

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file finds the exceptions whose calls someone else's egress policy stops at the source. No pods are
// read, so it reports only what is blocked for certain, whichever labels the pods have besides their service's.

// egressBlock is what is blocked of an exception.
type egressBlock struct {
	namespaces, ports, policies []string
}

// blockedAtSource returns a message for everyone who sees the exception, and one for the source's team. They are empty if nothing is blocked.
func (f *finder) blockedAtSource(e *records.Exception, r netpol.Resolution) (message, forSource string) {
	var block egressBlock
	if e.Source.Kind == records.FromTeams && e.Target.ManyTeams() {
		return "", "" // That could take a test for each pair of teams.
	}
	for _, source := range f.limitedCallers(e.Source) {
		targets := f.targetEnds(e.Target)
		for _, port := range portsToTest(e, r) {
			if policies := f.blockingPolicies(source, targets, port); policies != nil {
				block.namespaces, block.policies = append(block.namespaces, source.Namespace), append(block.policies, policies...)
				if port.Port > 0 {
					block.ports = append(block.ports, port.String())
				}
			}
		}
	}
	if block.policies == nil {
		return "", ""
	}
	var on string
	if block.ports != nil {
		on = " on " + list(sortedOnce(block.ports))
	}
	return "An egress policy that is not Bulkhead's blocks its calls" + on + " at the source. Ask the source's team to allow them there.",
		fmt.Sprintf("Its calls from %s%s are blocked by %s. Bulkhead does not change other people's policies: allow the target there, or delete the exception.",
			list(sortedOnce(block.namespaces)), on, list(sortedOnce(block.policies)))
}

// portsToTest takes the two ends of a range, and leaves out names, whose numbers only the pods have.
func portsToTest(e *records.Exception, r netpol.Resolution) (ports []records.Port) {
	if len(r.PodPorts) == 0 && e.NamedPodPorts() == nil {
		return []records.Port{{Port: -1, Protocol: "TCP"}} // It stands for the ports that no rule names.
	}
	for _, p := range r.PodPorts {
		ports = append(ports, records.Port{Port: p.Port, Protocol: p.Protocol})
		if p.EndPort != 0 {
			ports = append(ports, records.Port{Port: p.EndPort, Protocol: p.Protocol})
		}
	}
	return ports
}

// limitedCallers returns a pod for each namespace of a source in which other people have egress policies.
func (f *finder) limitedCallers(s records.Source) (pods []reach.End) {
	var namespaces []string
	for _, team := range f.CallingTeams(s) {
		if s.Namespace != "" {
			namespaces = []string{s.Namespace}
		} else {
			namespaces = append(namespaces, f.Namespaces(team)...)
		}
	}
	for _, namespace := range namespaces {
		limited, known := f.limited[namespace]
		if !known {
			limited = len(f.foreignEgress(f.Place(namespace))) > 0
			f.limited[namespace] = limited
		}
		if !limited {
			continue
		}
		labels := s.PodLabels()
		if s.Kind == records.FromService {
			labels = f.Service(namespace, s.Service).Selector
		}
		pods = append(pods, f.somePod(namespace, labels))
	}
	return pods
}

// somePod gets an address in a node's range for pods, so that an ipBlock for the outside does not leave the answer open.
func (f *finder) somePod(namespace string, labels map[string]string) reach.End {
	pod := f.PlaceholderPod(namespace, labels)
	pod.Partial = true
	if node := f.Facts.Nodes.Find(func(n *facts.Node) bool { return len(n.PodRanges) > 0 }); node != nil {
		pod.Address = facts.LastAddress(node.PodRanges[0]).Prev()
	}
	return pod
}

// targetEnds returns ends that stand for a target.
func (f *finder) targetEnds(t records.Target) (ends []reach.End) {
	switch t.Kind {
	case records.ToTeams:
		if t.Service != "" {
			return []reach.End{f.somePod(t.Namespace, f.Service(t.Namespace, t.Service).Selector)}
		}
		for _, p := range f.TargetPlaces(t) {
			ends = append(ends, f.somePod(p.Name, nil))
		}
	case records.ToNamespace:
		ends = []reach.End{f.somePod(t.Namespace, nil)}
	case records.ToAPIServer:
		ends = f.APIServer()
	case records.ToDomain:
		// The star of a wildcard stands for any label.
		ends = []reach.End{check.DomainEnd(t.Domain)}
	case records.ToInternet:
		ends = []reach.End{{Address: netip.MustParseAddr("198.51.100.255")}, {Address: netip.MustParseAddr("203.0.113.0")}}
	case records.ToCIDR:
		if within, err := netip.ParsePrefix(t.CIDR); err == nil {
			ends = []reach.End{{Address: within.Addr()}, {Address: facts.LastAddress(within)}}
		}
	}
	return ends
}

// blockingPolicies names other people's policies that keep a pod from all the targets, or returns nil. A team is not told a cluster-wide policy's name.
func (f *finder) blockingPolicies(source reach.End, targets []reach.End, port records.Port) (names []string) {
	restricted := f.Restricted(f.Place(source.Namespace))
	for _, target := range targets {
		side := f.Egress(reach.Connection{Source: source, Target: target, Port: port})
		if side.Allowed() || !side.Certain() {
			return nil
		}
		// Where Bulkhead's own policy allows the call, only a deny stops it.
		refs := side.DeniedBy()
		if len(refs) == 0 && !restricted {
			refs = side.IsolatedBy()
		}
		refs = slices.DeleteFunc(refs, f.IsOurs)
		if len(refs) == 0 {
			return nil
		}
		for _, ref := range refs {
			if ref.Namespace == "" {
				names = append(names, "a cluster-wide "+ref.Kind)
			} else {
				names = append(names, ref.String())
			}
		}
	}
	return names
}
