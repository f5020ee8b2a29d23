package resolve

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// ClockSkew is how far the times may be apart at which two nodes report one packet.
const ClockSkew = 250 * time.Millisecond

// Refusals tells a connection that passed from one that only left its node: the sender's node
// reports a packet as forwarded even if the receiver's then drops it. Use it from one goroutine.
type Refusals struct {
	resolver *Resolver
	byRoute  map[route][]traffic.LiveFlow
}

// route holds what both nodes report alike.
type route struct {
	sourceNamespace, targetNamespace string
	sourceAddress, targetAddress     netip.Addr
	port                             records.Port
}

// NewRefusals needs the view for a call that was seen on its way to a Service, and dropped at a pod.
func NewRefusals(v view.View) *Refusals {
	return &Refusals{resolver: New(v, nil), byRoute: map[route][]traffic.LiveFlow{}}
}

// Add takes a flow, and ignores it unless it is a refusal. Add them all before asking.
func (r *Refusals) Add(f traffic.LiveFlow) {
	if f.Denied {
		key := routeOf(f.Connection, f.Port)
		r.byRoute[key] = append(r.byRoute[key], f)
	}
}

func routeOf(c traffic.Connection, port records.Port) route {
	return route{c.Source.Namespace, c.Target.Namespace, c.Source.Address, c.Target.Address, port}
}

// Passed reports whether a flow got through when it was last seen. If not, it is a refusal, or the sender's report of one.
func (r *Refusals) Passed(f traffic.Flow) bool {
	return !f.Denied && !refusedAt(r.Of(f.Connection), f.LastSeen)
}

// LastPassed returns the last time at which a flow is known to have got through, or zero.
// Only its first and last times are stored, so for one that is refused by now, it may have passed later than that.
func (r *Refusals) LastPassed(f traffic.LiveFlow) time.Time {
	if f.Denied {
		return time.Time{}
	}
	refusals := r.Of(f.Connection)
	for _, at := range []time.Time{f.LastSeen, f.FirstSeen} {
		if !refusedAt(refusals, at) {
			return at
		}
	}
	return time.Time{}
}

// refusedAt takes a connection for refused from its first refusal to its last. A file has no first, and may have no times.
func refusedAt(refusals []traffic.LiveFlow, at time.Time) bool {
	return slices.ContainsFunc(refusals, func(f traffic.LiveFlow) bool {
		if at.IsZero() {
			return f.LastSeen.IsZero()
		}
		return !at.Before(f.FirstSeen.Add(-ClockSkew)) && !at.After(f.LastSeen.Add(ClockSkew))
	})
}

// Of returns the refusals of the same calls as a connection, at any time.
func (r *Refusals) Of(c traffic.Connection) (found []traffic.LiveFlow) {
	if len(r.byRoute) == 0 {
		return nil
	}
	for _, a := range r.arrivals(c) {
		for _, f := range r.byRoute[a.route] {
			selected := len(a.selector) > 0 && reach.HasLabels(f.Target.Labels, a.selector)
			if sameEnd(f.Source, c.Source) && (selected || sameEnd(f.Target, a.target)) {
				found = append(found, f)
			}
		}
	}
	return found
}

// Where returns the target namespaces and the ports that the refusals of a connection can have.
func (r *Refusals) Where(c traffic.Connection) (namespaces []string, ports []int32) {
	for _, a := range r.arrivals(c) {
		namespaces, ports = append(namespaces, a.targetNamespace), append(ports, a.port.Port)
	}
	return namespaces, ports
}

// arrival is a way in which the node that drops a connection may report it.
type arrival struct {
	route
	target traffic.End
	// selector is that of the Service which was dialled.
	selector map[string]string
}

func (r *Refusals) arrivals(c traffic.Connection) []arrival {
	all := []arrival{{route: routeOf(c, c.Port), target: c.Target}}
	c = r.resolver.throughClusterIP(c)
	if !c.Dialled || c.Target.Kind != traffic.Pods {
		return all
	}
	service := r.resolver.world.Service(c.Target.Namespace, cmp.Or(c.Service, c.Target.Name))
	port, _ := service.Port(c.Port)
	for _, number := range port.PodPorts {
		all = append(all, arrival{routeOf(c, records.Port{Port: number, Protocol: c.Protocol}), c.Target, service.Selector})
	}
	return all
}

// sameEnd goes by the labels where it can, since only a pod's own node knows the name of its workload.
func sameEnd(a, b traffic.End) bool {
	switch {
	case a.Kind == traffic.Pods && b.Kind == traffic.Pods && len(a.Labels) > 0 && len(b.Labels) > 0:
		return maps.Equal(a.Labels, b.Labels)
	case a.Address.IsValid():
		return a.Address == b.Address
	}
	return a.Kind == b.Kind && a.Name == b.Name && a.Domain == b.Domain
}
