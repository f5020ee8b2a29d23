package impact

import (
	"context"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// This file compares the calls that the API server, ingress controllers and load balancers make.

// backend returns the service that a backend names, with only the port that it names.
func (c *Comparison) backend(b facts.Backend, protocol string) (view.Service, bool) {
	services := c.services(b.Namespace)
	i := slices.IndexFunc(services, func(s view.Service) bool { return s.Name == b.Service && s.Live != nil && s.Live.ExternalName == "" })
	if i < 0 {
		return view.Service{}, false
	}
	s := services[i]
	port, ok := s.Port(records.Port{Port: b.Port, Protocol: protocol})
	if b.PortName != "" {
		port, ok = s.PortNamed(b.PortName)
	}
	s.Ports = []view.ServicePort{port}
	return s, ok
}

func (c *Comparison) addCallback(b facts.Backend) {
	if !c.mayChange("", b.Namespace) {
		return
	}
	if s, ok := c.backend(b, "TCP"); ok {
		// Its calls come from a node, or from a control plane outside, whose address only an admin knows.
		from := caller{End{Kind: Group, Name: traffic.APIServer}, c.apiServer}
		c.addCalls(Item{Kind: Callback, Evidence: []string{b.Object}, NotPods: true}, from, s, func(item Item, t tally) {
			if t.broken != nil && !c.after.APIServerKnownOnNodes() && c.allowsSomeRange(t.broken) {
				c.doubt(item, "the nodes would be blocked and an address range allowed, and it is not known where the API server calls from")
			} else {
				c.record(item, t)
			}
		})
	}
}

// allowsSomeRange reports whether the target of a path allows some outside address after the change.
func (c *Comparison) allowsSomeRange(p *path) bool {
	connection := c.after.Relabel(p.Connection)
	return !p.deleted && slices.ContainsFunc(everywhere, func(family netip.Prefix) bool {
		return slices.ContainsFunc(c.outside(family, p.Target.Namespace), func(e reach.End) bool {
			connection.Source = e
			return c.after.AllowsIngress(connection)
		})
	})
}

func (c *Comparison) addRoutes(ctx context.Context, routes []facts.Route) {
	if len(routes) == 0 {
		return
	}
	fronts := resolve.FrontsOf(c.after.Facts)
	// A namespace that is entered from outside may hold the controller of any route.
	suspects := slices.DeleteFunc(c.trustChanges(), func(name string) bool {
		return !slices.ContainsFunc(c.after.Facts.Services.In(name), (*facts.Service).Exposed)
	})
	for _, r := range routes {
		if ctx.Err() != nil {
			return
		}
		item := Item{Kind: Ingress, Evidence: []string{r.Object}}
		if balancer, direct := r.Balancer(c.after.Facts.Services.Get(r.Namespace, r.Service)); direct {
			c.addBalancedRoute(item, r, balancer)
			continue
		}
		controllers := fronts.Controllers(r)
		for _, front := range controllers {
			if !c.mayChange(front.Namespace, r.Namespace) {
				continue
			}
			if s, ok := c.backend(r.Backend, r.Protocol); ok {
				from := caller{End{Kind: Service, Namespace: front.Namespace, Name: front.Name}, func() []reach.End { return c.selected(front.Namespace, front.Selector) }}
				c.addCalls(item, from, s, c.record)
			}
		}
		if len(controllers) == 0 && (c.mayChange("", r.Namespace) || len(suspects) > 0) {
			c.addRouteOfUnknownController(item, r, suspects)
		}
	}
}

func (c *Comparison) addBalancedRoute(item Item, r facts.Route, balancer facts.Balancer) {
	if !c.mayChange("", r.Namespace) {
		return
	}
	if s, ok := c.backend(r.Backend, r.Protocol); ok {
		c.addBalancer(item, balancer, s)
	}
}

// addBalancer compares the calls of a load balancer that is no pod: from each range that it is known to have, and from its unknown subnet.
func (c *Comparison) addBalancer(item Item, balancer facts.Balancer, s view.Service) {
	item.NotPods = true
	if balancer.Cilium {
		c.addCalls(item, caller{End{Kind: Group, Name: balancer.Name}, ciliumIngress}, s, c.record)
	}
	for _, within := range balancer.Ranges {
		from := caller{End{Kind: Address, Name: balancer.Name, Address: within.String()}, func() []reach.End { return c.outside(within, s.Namespace) }}
		c.addCalls(item, from, s, c.record)
	}
	if balancer.Subnet == "" {
		return
	}
	from := caller{End{Kind: Group, Name: balancer.Name}, func() []reach.End {
		return slices.DeleteFunc(c.anyOutside(s), func(e reach.End) bool {
			return slices.ContainsFunc(balancer.Ranges, func(within netip.Prefix) bool { return within.Contains(e.Address) })
		})
	}}
	c.addCalls(item, from, s, func(item Item, t tally) {
		if t.broken != nil && t.kept > 0 {
			c.doubt(item, "it calls from "+balancer.Subnet+", which the cluster does not show, and only some addresses would be allowed: check that those are its")
		} else {
			c.record(item, t)
		}
	})
}

// addRouteOfUnknownController tries each place where a controller may run. The route breaks for certain
// only if it does so from all those that reach it now.
func (c *Comparison) addRouteOfUnknownController(item Item, r facts.Route, suspects []string) {
	s, ok := c.backend(r.Backend, r.Protocol)
	if !ok {
		return
	}
	from := caller{End{Kind: Group, Name: "its ingress controller"}, func() []reach.End {
		ends := slices.Concat(c.platformPod(), c.anyNode(), c.anyOutside(s))
		for _, name := range suspects {
			ends = append(ends, c.everyPod(name)...)
		}
		// A team that does not admit the platform may admit its controller by name.
		for _, e := range c.after.ExceptionsInto(c.after.Place(r.Namespace)) {
			if e.Source.Kind == records.FromNamespace && c.after.TeamOf(e.Source.Namespace) == "" {
				ends = append(ends, c.exceptionCallers(c.after, e.Source, s)[0].ends()...)
			}
		}
		return ends
	}}
	c.addCalls(item, from, s, func(item Item, t tally) {
		switch {
		case t.broken != nil && t.kept == 0:
			c.list(&c.result.Breaks, item.with(t.broken, false))
		case t.broken != nil:
			c.doubt(item, "no Service has the address in its status, so it is not known where the controller runs: it would be blocked if it calls from "+whereFrom(t.broken.Source))
		}
	})
}

func whereFrom(e reach.End) string {
	switch {
	case e.Kind != reach.Pod:
		return "the host network or from outside the cluster, as a cloud load balancer does"
	case e.Namespace == "":
		return "a platform namespace"
	}
	return "namespace " + e.Namespace
}
