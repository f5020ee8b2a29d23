package netpol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file turns a port's name into numbers, and into selectors for the pods that declare it. A name is never
// written into a policy: some plugins ignore it, and kube-router takes one that no pod has for every port.

// maxDeclarers is the most selectors that one exception's names get in a namespace.
const maxDeclarers = 50

// declaration looks up names in one namespace.
type declaration struct {
	profile  plugin.Profile
	names    []records.Port
	services []*facts.Service
	pods     []*facts.Pod
	// ports holds the numbers that each of pods has under the names.
	ports [][]records.Port

	openings []opening
	leftOut  []string
}

// declaredIn also says why any pods that declare a name are left out.
func declaredIn(v view.View, namespace string, names []records.Port) (openings []opening, leftOut []string) {
	if len(names) == 0 {
		return nil, nil
	}
	d := declaration{profile: labelProfile(v), names: names}
	d.services = slices.DeleteFunc(v.Facts.Services.In(namespace), func(s *facts.Service) bool { return len(s.Selector) == 0 })
	if v.Pods.Listed() {
		d.pods = slices.DeleteFunc(v.Pods.Workloads(namespace), func(pod *facts.Pod) bool { return pod.HostNetwork })
	}
	for _, pod := range d.pods {
		d.ports = append(d.ports, d.portsOf(pod))
	}
	// A Service's selector comes first: it is in place before a pod starts, and outlasts a release.
	for _, s := range d.services {
		for _, port := range d.numbersOf(s) {
			if checkSelector(d.profile, namespace, s.Name, s.Selector).why == "" {
				d.open("Service "+namespace+"/"+s.Name, metav1.LabelSelector{MatchLabels: s.Selector}, port)
			}
		}
	}
	for i, pod := range d.pods {
		for _, port := range d.ports[i] {
			d.openPod(pod, port)
		}
	}
	return d.openings, slices.Compact(d.leftOut)
}

func (d *declaration) wants(name string, protocol corev1.Protocol) bool {
	return slices.Contains(d.names, records.Port{Named: name, Protocol: string(cmp.Or(protocol, corev1.ProtocolTCP))})
}

// numbersOf returns the pod ports that a Service gives by number, under one of the names.
func (d *declaration) numbersOf(s *facts.Service) (ports []records.Port) {
	for _, p := range s.Ports {
		if d.wants(p.Name, p.Protocol) && p.TargetPort.Type == intstr.Int {
			ports = append(ports, records.Port{Port: cmp.Or(p.TargetPort.IntVal, p.Port), Protocol: string(cmp.Or(p.Protocol, corev1.ProtocolTCP))})
		}
	}
	return ports
}

// portsOf returns a pod's own ports that have one of the names, and those that a Service's port with one leads to.
func (d *declaration) portsOf(pod *facts.Pod) (ports []records.Port) {
	var aliases []corev1.ServicePort
	for _, s := range d.services {
		if labels.ValidatedSetSelector(s.Selector).Matches(labels.Set(pod.Labels)) {
			ports, aliases = append(ports, d.numbersOf(s)...), append(aliases, s.Ports...)
		}
	}
	for _, own := range pod.Ports {
		protocol := cmp.Or(own.Protocol, corev1.ProtocolTCP)
		leadsHere := func(p corev1.ServicePort) bool {
			return d.wants(p.Name, p.Protocol) && p.TargetPort.StrVal == own.Name && cmp.Or(p.Protocol, corev1.ProtocolTCP) == protocol
		}
		if own.Name != "" && (d.wants(own.Name, protocol) || slices.ContainsFunc(aliases, leadsHere)) {
			ports = append(ports, records.Port{Port: own.ContainerPort, Protocol: string(protocol)})
		}
	}
	return ports
}

func selects(selector metav1.LabelSelector, pod *facts.Pod) bool {
	absent := !slices.ContainsFunc(selector.MatchExpressions, func(r requirement) bool { return labels.Set(pod.Labels).Has(r.Key) })
	return absent && labels.ValidatedSetSelector(selector.MatchLabels).Matches(labels.Set(pod.Labels))
}

func (d *declaration) openPod(pod *facts.Pod, port records.Port) {
	if slices.ContainsFunc(d.openings, func(o opening) bool { return slices.Contains(o.ports, port) && selects(o.pods, pod) }) {
		return
	}
	what := fmt.Sprintf("%s %s/%s", pod.WorkloadKind, pod.Namespace, pod.Workload)
	own := visibleLabels(d.profile, pod.Labels)
	selector := metav1.LabelSelector{MatchLabels: maps.Clone(own)}
	maps.DeleteFunc(selector.MatchLabels, func(key, _ string) bool { return facts.PerRevision(key, pod.Labels) })
	if len(selector.MatchLabels) == 0 {
		selector.MatchLabels = maps.Clone(own)
	}
	if len(own) == 0 {
		d.leftOut = append(d.leftOut, what+" has no label that a policy can select it by")
		return
	}
	for i, other := range d.pods {
		if !slices.Contains(d.ports[i], port) && selects(selector, other) && !tellApart(&selector, own, visibleLabels(d.profile, other.Labels)) {
			d.leftOut = append(d.leftOut, fmt.Sprintf("no label tells %s from pod %s, which does not declare port %s", what, other.Name, port))
			return
		}
	}
	d.open(what, selector, port)
}

// tellApart narrows a selector of one pod so that it misses another, and reports whether it could.
func tellApart(selector *metav1.LabelSelector, own, other labels.Set) bool {
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(own, other))) {
		switch {
		case !own.Has(key):
			selector.MatchExpressions = append(selector.MatchExpressions, requirement{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist})
			return true
		case !other.Has(key) || other[key] != own[key]:
			selector.MatchLabels[key] = own[key]
			return true
		}
	}
	return false
}

func (d *declaration) open(what string, pods metav1.LabelSelector, port records.Port) {
	i := slices.IndexFunc(d.openings, func(o opening) bool { return kinds.SameEncoding(&o.pods, &pods) })
	switch {
	case i < 0 && len(d.openings) == maxDeclarers:
		d.leftOut = append(d.leftOut, fmt.Sprintf("%s is past the limit of %d workloads in one namespace", what, maxDeclarers))
	case i < 0:
		d.openings = append(d.openings, opening{pods: pods, ports: []records.Port{port}, named: true})
	case !slices.Contains(d.openings[i].ports, port):
		d.openings[i].ports = append(d.openings[i].ports, port)
		slices.SortFunc(d.openings[i].ports, records.Port.Compare)
	}
}

// NamedPortsIn returns the numbers that an exception's names open in one namespace of its target, and why any pods are left out.
func NamedPortsIn(v view.View, namespace string, e *records.Exception) (ports []records.Port, leftOut []string) {
	openings, leftOut := declaredIn(v, namespace, e.NamedPodPorts())
	for _, o := range openings {
		ports = append(ports, o.ports...)
	}
	slices.SortFunc(ports, records.Port.Compare)
	return slices.Compact(ports), leftOut
}

// NamedPortWarnings says which of an exception's names open nothing, and which pods are left out. It names only the teams that are seen.
func NamedPortWarnings(v view.View, e *records.Exception, sees func(team string) bool) (warnings []string) {
	names := e.NamedPodPorts()
	if len(names) == 0 || !v.Pods.Listed() {
		return nil
	}
	var leftOut []string
	undeclared := slices.Clone(names)
	for _, p := range v.TargetPlaces(e.Target) {
		undeclared = slices.DeleteFunc(undeclared, func(name records.Port) bool {
			openings, missed := declaredIn(v, p.Name, []records.Port{name})
			return len(openings)+len(missed) > 0
		})
		if sees(p.Team.Name) {
			_, missed := declaredIn(v, p.Name, names)
			leftOut = append(leftOut, missed...)
		}
	}
	for _, name := range undeclared {
		warnings = append(warnings, fmt.Sprintf("no pod or Service of the target declares the port %s, so that name opens nothing yet", name))
	}
	if len(leftOut) > 0 {
		warnings = append(warnings, "some pods declare a named port and stay closed: "+problem.Few(leftOut))
	}
	return warnings
}
