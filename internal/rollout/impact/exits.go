package impact

import (
	"math"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file finds the addresses and ports that stand for a target which is no pod.

// exits is what the egress rules of a namespace tell apart, in either world.
type exits struct {
	// starts are sorted. The addresses from one to the next are treated alike.
	starts []netip.Addr
	// ports has one for each range of ports that is treated alike.
	ports sets.Set[records.Port]
}

func (c *Comparison) exitsOf(namespace string) *exits {
	if known := c.ends.exits[namespace]; known != nil {
		return known
	}
	x := &exits{ports: sets.New(records.Port{Port: unnamedPort, Protocol: "TCP"}, records.Port{Port: unnamedPort, Protocol: "UDP"})}
	x.add(c.before.PoliciesFor(namespace))
	x.add(c.after.PoliciesFor(namespace))
	slices.SortFunc(x.starts, netip.Addr.Compare)
	x.starts = slices.Compact(x.starts)
	if c.ends.exits == nil {
		c.ends.exits = map[string]*exits{}
	}
	c.ends.exits[namespace] = x
	return x
}

func (x *exits) add(policies reach.Policies) {
	x.starts = appendBounds(x.starts, reach.EgressRanges(policies)...)
	for _, port := range egress.portsOf(policies) {
		x.addPort(port.Port, port.Protocol)
		if port.EndPort > port.Port {
			x.addPort(port.EndPort+1, port.Protocol)
		}
	}
}

func (x *exits) addPort(number int32, protocol string) {
	if number > 0 && number <= math.MaxUint16 && protocol != "" {
		x.ports.Insert(records.Port{Port: number, Protocol: protocol})
	}
}

// appendBounds adds the first address of each range, and the first after it.
func appendBounds(starts []netip.Addr, ranges ...netip.Prefix) []netip.Addr {
	for _, r := range ranges {
		starts = append(starts, r.Masked().Addr(), facts.LastAddress(r).Next())
	}
	return starts
}

// hostsIn returns one host for each part of some ranges that a namespace's egress rules can tell from the others.
// Nodes stand only for a range that has nothing else. Wanted may be nil, and may depend only on netpol.Public and the blocked ranges.
func (c *Comparison) hostsIn(namespace string, wanted func(netip.Addr) bool, ranges ...netip.Prefix) (ends []reach.End) {
	starts := c.exitsOf(namespace).starts
	for _, within := range ranges {
		candidates := append(slices.Clone(starts), within.Masked().Addr())
		if wanted != nil {
			candidates = appendBounds(candidates, slices.Concat(netpol.PublicEdges(), c.blockedRanges())...)
		}
		candidates = slices.DeleteFunc(candidates, func(a netip.Addr) bool { return !within.Contains(a) })
		slices.SortFunc(candidates, netip.Addr.Compare)
		lastPart := -1
		for _, address := range candidates {
			part, exact := slices.BinarySearchFunc(starts, address, netip.Addr.Compare)
			if exact {
				part++
			}
			for c.isNode(address) && within.Contains(address.Next()) {
				address = address.Next()
			}
			if part != lastPart && (wanted == nil || wanted(address)) {
				ends, lastPart = append(ends, c.host(address)), part
			}
		}
	}
	return ends
}

// host names no node, since the caller may run on any.
func (c *Comparison) host(address netip.Addr) reach.End {
	if c.isNode(address) {
		return reach.End{Kind: reach.Node, Address: address}
	}
	return reach.End{Kind: reach.Outside, Address: address}
}

// onInternet reports whether an address is public, and not the cluster's own.
func (c *Comparison) onInternet(address netip.Addr) bool {
	return netpol.Public(address) && !c.isNode(address) && !c.after.InPodRange(address)
}

// blockedRanges returns those of both worlds' settings.
func (c *Comparison) blockedRanges() []netip.Prefix {
	if c.ends.blocked == nil {
		c.ends.blocked = append([]netip.Prefix{}, c.before.BlockedRanges()...)
		for _, r := range c.after.BlockedRanges() {
			if !slices.Contains(c.ends.blocked, r) {
				c.ends.blocked = append(c.ends.blocked, r)
			}
		}
	}
	return c.ends.blocked
}

// rangeWith returns the first of the ranges that holds an address.
func rangeWith(ranges []netip.Prefix, address netip.Addr) (netip.Prefix, bool) {
	for _, r := range ranges {
		if r.Contains(address) {
			return r, true
		}
	}
	return netip.Prefix{}, false
}

// apiServerHosts returns the API server as a target, at the addresses that its Service leads to.
func (c *Comparison) apiServerHosts() (ends []reach.End) {
	for _, address := range c.after.APIServerAddresses() {
		e := c.host(address)
		e.APIServer = true
		ends = append(ends, e)
	}
	return ends
}
