package findings

import (
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is about strict teams and services, which admit less than isolation does by default.

// isStrict reports whether a strict service closes all the pods that have some labels.
func (f *finder) isStrict(namespace string, labels map[string]string) bool {
	return len(f.StrictServicesOf(f.PlaceholderPod(namespace, labels))) > 0
}

func (f *finder) admitsPlatform(namespace string, labels map[string]string) bool {
	return f.Place(namespace).AdmitsPlatform() && !f.isStrict(namespace, labels)
}

// admitsNodes reports whether pods admit the nodes as part of the platform.
func (f *finder) admitsNodes(pod reach.End) bool {
	return f.PlatformAdmitsNodes() && f.admitsPlatform(pod.Namespace, pod.Labels)
}

// leadsTo reports whether an exception into a service's namespace opens that service's pods. One to whole teams leaves a strict service out.
func (f *finder) leadsTo(e *records.Exception, namespace, service string) bool {
	if e.Target.Service != "" || service == "" {
		return e.Target.Service == service
	}
	return !f.isStrict(namespace, f.Service(namespace, service).Selector)
}

func (f *finder) strictServices(p view.Placement) {
	for s := range f.Records.StrictIn(p.Name) {
		if problem := netpol.StrictProblem(f.View, s.Namespace, s.Name); problem != "" {
			f.add(StrictInexact, f.urgency(p.Name), p.Name, "Service/"+s.Name,
				"It is strict, and the policies do not close exactly its pods: %s. Give it a selector that a policy can use, or stop making it strict.", problem)
		}
	}
}

// platformBackends reports the backends of routes that shut the platform out, where their controller usually runs.
// Nothing says for certain which pods serve a route, so an exception from any namespace counts as theirs.
func (f *finder) platformBackends(routes []facts.Route, hostPods []*facts.Pod) {
	var calls []call
	for _, r := range routes {
		if r.Class.RunsInPods() && !r.MayBeRefused && !f.admitsPlatform(r.Namespace, f.Service(r.Namespace, r.Service).Selector) &&
			(r.Gateway != "" || !hasIngressController(hostPods)) {
			calls = append(calls, call{Backend: r.Backend, protocol: r.Protocol})
		}
	}
	passes := func(c call, to reach.Connection) bool {
		fromPods := func(s records.Source) bool { return s.Kind == records.FromNamespace || s.Kind == records.FromAny }
		return f.opened(c.Backend, to.Port, fromPods) ||
			slices.ContainsFunc(f.platform(), func(namespace string) bool { return f.allowsAll(to, f.PlaceholderPod(namespace, nil)) })
	}
	for _, b := range f.blocked(calls, passes) {
		why := fmt.Sprintf("team %s does not admit the platform", b.target.Team)
		if f.Place(b.Namespace).AdmitsPlatform() {
			why = "its pods are those of a strict service"
		}
		f.add(PlatformBlocked, f.urgency(b.Namespace), b.Namespace, b.object,
			"%s leads to its port %s, and %s. So a controller in the platform cannot reach it: make an exception from the controller's namespace to this service.", b.Object, b.port, why)
	}
}
