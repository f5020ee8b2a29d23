package findings

import (
	"fmt"
	"slices"
	"sync"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file finds the ports of teams' Services that a caller which is no pod cannot reach under isolation.

// call is a port of a Service that such a caller dials.
type call struct {
	facts.Backend
	protocol string
	// balancer is the caller, if that is one.
	balancer facts.Balancer
	// vital says that it is reported even during a quarantine, since others suffer if it fails.
	vital bool
}

// blockedCall is a call that isolation blocks.
type blockedCall struct {
	call
	// object is the finding's. Where a Service has several blocked ports it ends in the port, so that acknowledging one does not cover the others.
	object string
	target records.Target
	port   records.Port
}

// backendPort returns the port of its Service that a call names.
func backendPort(s view.Service, c call) (view.ServicePort, bool) {
	if c.PortName == "" {
		return s.Port(records.Port{Port: c.Port, Protocol: c.protocol})
	}
	port, ok := s.PortNamed(c.PortName)
	return port, ok && port.Protocol == c.protocol
}

// blocked returns, once each, the ports of teams' Services for which passes is false. That is given a connection without its source.
func (f *finder) blocked(calls []call, passes func(call, reach.Connection) bool) (all []blockedCall) {
	ports := map[records.Target][]records.Port{}
	for _, c := range calls {
		target := records.Target{Team: f.TeamOf(c.Namespace), Namespace: c.Namespace, Service: c.Service}
		if target.Team == "" || !c.vital && f.isQuarantined(c.Namespace, c.Service) {
			continue
		}
		s := f.Service(c.Namespace, c.Service)
		port, ok := backendPort(s, c)
		if s.Problem != "" || !ok {
			continue
		}
		fails := func(number int32) bool {
			return !passes(c, reach.Connection{Target: f.PlaceholderPod(c.Namespace, s.Selector), Port: records.Port{Port: number, Protocol: c.protocol}})
		}
		if dialled := s.Dialled(port); !slices.Contains(ports[target], dialled) && slices.ContainsFunc(port.PodPorts, fails) {
			ports[target] = append(ports[target], dialled)
			all = append(all, blockedCall{c, "Service/" + c.Service, target, dialled})
		}
	}
	for i, b := range all {
		if len(ports[b.target]) > 1 {
			all[i].object += fmt.Sprint(":", b.port.Port)
		}
		if len(ports[b.target]) > 1 && b.protocol != "TCP" {
			all[i].object += "/" + b.protocol
		}
	}
	return all
}

// allowsAll reports whether a connection's target admits each of some sources.
func (f *finder) allowsAll(c reach.Connection, sources ...reach.End) bool {
	return !slices.ContainsFunc(sources, func(source reach.End) bool {
		c.Source = source
		return !f.AllowsIngress(c)
	})
}

// opened reports whether an active exception opens a pod port of a service to a source for which counts is true.
func (f *finder) opened(b facts.Backend, port records.Port, counts func(records.Source) bool) bool {
	return slices.ContainsFunc(f.ExceptionsInto(f.Place(b.Namespace)), func(e *records.Exception) bool {
		if !counts(e.Source) || !f.leadsTo(e, b.Namespace, b.Service) {
			return false
		}
		r := netpol.Resolve(f.View, e)
		named, _ := netpol.NamedPortsIn(f.View, b.Namespace, e)
		return r.Status == netpol.Active && (port.CoveredBy(r.PodPorts) || port.CoveredBy(named))
	})
}

// exceptionFor returns the exception that opens a blocked call to a source, and why that would open nothing, or "".
func (f *finder) exceptionFor(b blockedCall, source records.Source, reason string) (_ *records.Exception, problem string) {
	e := &records.Exception{State: records.Approved, Source: source, Target: b.target, Terms: records.Terms{Ports: []records.Port{b.port}, Reason: reason}}
	if r := netpol.Resolve(f.View, e); r.Status != netpol.Active {
		return e, r.Reason
	}
	return e, ""
}

// offer reports a blocked call. The advice is about the exception, so it is left out with one that would open nothing.
func (f *finder) offer(code Code, b blockedCall, source records.Source, reason, what, advice string) {
	e, problem := f.exceptionFor(b, source, reason)
	if problem != "" {
		e, advice = nil, fmt.Sprintf("An exception would open nothing (%s).", problem)
	}
	f.add(code, f.urgency(b.Namespace), b.Namespace, b.object, "%s %s", what, advice).Suggestion = e
}

func (f *finder) callbacks(backends []facts.Backend) {
	calls := make([]call, len(backends))
	for i, b := range backends {
		calls[i] = call{Backend: b, protocol: "TCP", vital: true}
	}
	apiServer := sync.OnceValue(f.APIServer)
	onNodes := sync.OnceValue(f.APIServerKnownOnNodes)
	passes := func(c call, to reach.Connection) bool {
		if f.isQuarantined(c.Namespace, c.Service) {
			return false
		}
		if f.admitsNodes(to.Target) || f.allowsAll(to, apiServer()...) {
			return true
		}
		// Where it is known to run on the nodes, their addresses have decided. Elsewhere, a range that is open is taken to be its own.
		return !onNodes() && f.opened(c.Backend, to.Port, func(s records.Source) bool { return s.Kind == records.FromCIDR || s.Kind == records.FromAPIServer })
	}
	for _, b := range f.blocked(calls, passes) {
		if f.isQuarantined(b.Namespace, b.Service) {
			f.add(APIServerCallback, Critical, b.Namespace, b.object, "The API server calls its port %s for %s, and it is quarantined, which can fail requests across the cluster. "+
				"Remove that registration for as long as the quarantine lasts.", b.port, b.Object)
			continue
		}
		source, advice := records.Source{Kind: records.FromAny},
			"Accept the exception. It opens that port to any source, since a control plane need not run on the nodes; narrow it to the source api-server or a range if you know better."
		named := records.Source{Kind: records.FromAPIServer}
		if _, problem := f.exceptionFor(b, named, ""); f.plugin.Can(plugin.Entities) && problem == "" {
			tunnel := "must be platform too."
			if !f.admitsPlatform(b.Namespace, f.Service(b.Namespace, b.Service).Selector) {
				tunnel = "needs an exception too."
			}
			source, advice = named, "Accept the exception from the API server. Where its calls come through a tunnel, as on AKS and GKE, the namespace of the tunnel's pods "+tunnel
		}
		f.offer(APIServerCallback, b, source, "the API server calls it for "+b.Object,
			fmt.Sprintf("The API server calls its port %s for %s, and isolation blocks that, which can fail requests across the cluster.", b.port, b.Object), advice)
	}
}

// ingressBackends is about Ingresses alone: a Gateway's controller is as likely as not another one.
func (f *finder) ingressBackends(routes []facts.Route, hostPods []*facts.Pod) {
	if len(routes) == 0 || !hasIngressController(hostPods) {
		return
	}
	var calls []call
	for _, r := range routes {
		if r.Gateway == "" && r.Class.RunsInPods() {
			calls = append(calls, call{Backend: r.Backend, protocol: r.Protocol})
		}
	}
	nodes := f.AnyNode()
	for _, b := range f.blocked(calls, func(_ call, to reach.Connection) bool { return f.admitsNodes(to.Target) || f.allowsAll(to, nodes...) }) {
		f.offer(HostNetworkIngress, b, records.Source{Kind: records.FromNodes}, "the ingress controller uses the host network",
			fmt.Sprintf("%s leads to its port %s, and an ingress controller uses the host network. "+
				"Its calls come from a node and not from a platform namespace, so isolation blocks those from other nodes.", b.Object, b.port),
			"Accept the exception from the nodes.")
	}
}
