package findings

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file is about load balancers that call pods directly.

// noteOwnBalancer remembers the calls of a Service's own balancer for balancers, and reports whether it has one.
func (f *finder) noteOwnBalancer(s *facts.Service) bool {
	balancer, direct := s.OwnBalancer()
	if !direct {
		return false
	}
	for _, p := range s.Ports {
		backend := facts.Backend{Object: "Service/" + s.Name, Namespace: s.Namespace, Service: s.Name, Port: p.Port}
		f.balanced = append(f.balanced, call{Backend: backend, protocol: string(p.Protocol), balancer: balancer})
	}
	return true
}

// balancers runs once the namespaces have been looked at.
func (f *finder) balancers(routes []facts.Route) {
	calls := f.balanced
	for _, r := range routes {
		// Anyone can write a route into another's namespace, and must not get an exception offered by that.
		if balancer, direct := r.Balancer(f.Facts.Services.Get(r.Namespace, r.Service)); direct && !r.MayBeRefused {
			calls = append(calls, call{Backend: r.Backend, protocol: r.Protocol, balancer: balancer})
		}
	}
	byRange := map[netip.Prefix][]call{}
	for _, c := range calls {
		for _, within := range c.balancer.Ranges {
			byRange[within] = append(byRange[within], c)
		}
	}
	for _, within := range slices.SortedFunc(maps.Keys(byRange), netip.Prefix.Compare) {
		f.knownRange(within, byRange[within])
	}
	f.unknownSubnet(only(calls, func(c call) bool { return c.balancer.Subnet != "" }))
	f.ciliumIngress(only(calls, func(c call) bool { return c.balancer.Cilium }))
}

func (b blockedCall) reason() string { return b.balancer.Name + " calls it for " + b.Object }

// knownRange gives each range a finding of its own, since an exception has one.
func (f *finder) knownRange(within netip.Prefix, calls []call) {
	passes := func(_ call, to reach.Connection) bool {
		return f.allowsAll(to, reach.End{Address: within.Addr()}, reach.End{Address: facts.LastAddress(within)})
	}
	for _, b := range f.blocked(calls, passes) {
		b.object += "@" + within.String()
		f.offer(CloudBalancer, b, records.Source{Kind: records.FromCIDR, CIDR: within.String()}, b.reason(),
			fmt.Sprintf("For %s, %s calls and checks the pods behind its port %s directly, from %s among others. Isolation blocks that, since no namespace holds those addresses.",
				b.Object, b.balancer.Name, b.port, within), "Accept the exception from that range.")
	}
}

func (f *finder) unknownSubnet(calls []call) {
	// It is in a range for documentation, so only a rule for any address is likely to hold it.
	anywhere := reach.End{Address: netip.MustParseAddr("198.51.100.255")}
	passes := func(c call, to reach.Connection) bool {
		// A balancer's addresses change, so one address is not its subnet.
		return f.allowsAll(to, anywhere) || f.opened(c.Backend, to.Port, func(s records.Source) bool {
			within, err := netip.ParsePrefix(s.CIDR)
			return err == nil && !within.IsSingleIP() && !slices.ContainsFunc(c.balancer.Ranges, within.Overlaps)
		})
	}
	for _, b := range f.blocked(calls, passes) {
		f.offer(CloudBalancer, b, records.Source{Kind: records.FromAny}, b.reason(),
			fmt.Sprintf("For %s, %s calls the pods behind its port %s directly, and isolation blocks that. The calls come from %s, and the cluster does not show that range.",
				b.Object, b.balancer.Name, b.port, b.balancer.Subnet),
			"Make an exception from the range: Bulkhead takes any range that is open to that port to be the right one. "+
				"Or accept the exception that is offered, which opens the port to any source, other teams included.")
	}
}

func (f *finder) ciliumIngress(calls []call) {
	for _, b := range f.blocked(calls, func(_ call, to reach.Connection) bool { return f.allowsAll(to, reach.End{Kind: reach.CiliumIngress}) }) {
		what := fmt.Sprintf("For %s, %s calls its port %s. It calls under an identity of its own, which no namespace or range has, so isolation blocks it.", b.Object, b.balancer.Name, b.port)
		if !f.plugin.Can(plugin.Entities) {
			f.add(CiliumIngress, f.urgency(b.Namespace), b.Namespace, b.object,
				"%s The network plugin is not known to be Cilium, so no exception can name that identity. If it is, run `bulkhead settings update --plugin cilium`", what)
			continue
		}
		f.offer(CiliumIngress, b, records.Source{Kind: records.FromCiliumIngress}, b.reason(), what, "Accept the exception from Cilium's Ingress.")
	}
}
