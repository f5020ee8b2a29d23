package netpol

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is about pods in a service mesh. Calls between them arrive on the mesh's tunnel port, whichever
// port was dialled, so a policy can limit who calls which pods, and not on which port.

// tunnels opens the tunnel port of each mesh that an active exception's target may be in. A whole team gets
// none: an exception for one of its ports would open every port of every pod.
func tunnels(v view.View, p view.Placement, e *records.Exception, r Resolution) (openings []opening) {
	if e.Target.Service == "" {
		return nil
	}
	for _, mesh := range view.Meshes() {
		if only, some := v.MeshPods(mesh, p.Name); some && needsTunnel(e, r.PodPorts, mesh) {
			openings = append(openings, opening{
				pods:  metav1.LabelSelector{MatchLabels: r.selector, MatchExpressions: only},
				ports: []records.Port{tunnelPort(mesh)}, tunnel: fmt.Sprint("-", mesh.TunnelPort()),
			})
		}
	}
	return openings
}

func tunnelPort(mesh view.Mesh) records.Port {
	return records.Port{Port: mesh.TunnelPort(), Protocol: "TCP"}
}

// needsTunnel reports whether some of an exception's calls may go through a tunnel that its own ports leave closed.
func needsTunnel(e *records.Exception, podPorts []records.Port, mesh view.Mesh) bool {
	fromPods := slices.Contains([]records.SourceKind{records.FromAny, records.FromTeam, records.FromTeams, records.FromNamespace, records.FromService}, e.Source.Kind)
	return fromPods && slices.ContainsFunc(podPorts, func(p records.Port) bool { return p.Protocol == "TCP" }) && !tunnelPort(mesh).CoveredBy(podPorts)
}

// probeRules admits the kubelet's probes of pods in Istio's ambient mesh, if a namespace may have any. Istio gives them
// a fixed source address in place of the node's, so the plugin no longer lets them pass by itself.
func probeRules(v view.View, p view.Placement) (rules []rule) {
	if _, some := v.MeshPods(view.IstioAmbient, p.Name); !some {
		return nil
	}
	for _, cidr := range []string{"169.254.7.127/32", "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"} {
		rules = append(rules, rule{From: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: cidr}}}})
	}
	return rules
}

func probePolicyName() string { return naming.Object(naming.KindMesh, "probes") }

func probePolicies(v view.View, p view.Placement) []*policy {
	only, some := v.MeshPods(view.IstioAmbient, p.Name)
	if !some {
		return nil
	}
	probes := newPolicy(v, p, naming.KindMesh, probePolicyName(), nil, probeRules(v, p)...)
	probes.Spec.PodSelector.MatchExpressions = only
	return []*policy{probes}
}

// MeshWarnings says what a mesh changes about an exception, whether or not that is approved yet.
func MeshWarnings(v view.View, e *records.Exception) (warnings []string) {
	if e.Target.Outside() {
		return nil
	}
	for _, mesh := range view.Meshes() {
		if e.Target.Service == "" {
			warnings = append(warnings, teamTunnelWarning(v, e, mesh)...)
			continue
		}
		only, some := v.MeshPods(mesh, e.Target.Namespace)
		if !some || !needsTunnel(e, Resolve(v, e.IfApproved()).PodPorts, mesh) {
			continue
		}
		target := e.Target.Namespace + "/" + e.Target.Service
		pods := "the pods of " + target
		if only != nil {
			pods = "those pods of " + target + " that are in it"
		}
		warnings = append(warnings, fmt.Sprintf("%s carries calls to %s on port %d, which this exception opens too. "+
			"From the mesh the source then reaches all their ports: the port limit is the mesh's to enforce, with an authorization policy", mesh, pods, mesh.TunnelPort()))
		if waypoint := v.Waypoint(e.Target.Namespace, e.Target.Service); waypoint != "" && mesh == view.IstioAmbient {
			warnings = append(warnings, fmt.Sprintf("calls from the mesh to %s go through the waypoint %s, which this exception does not open. "+
				"They also need an exception to that Service's port %d, which opens every service behind it", target, waypoint, mesh.TunnelPort()))
		}
	}
	return warnings
}

func teamTunnelWarning(v view.View, e *records.Exception, mesh view.Mesh) []string {
	inMesh := func(p view.Placement) bool {
		_, some := v.MeshPods(mesh, p.Name)
		return some
	}
	switch {
	case !slices.ContainsFunc(v.TargetPlaces(e.Target), inMesh):
	case tunnelPort(mesh).CoveredBy(e.Ports):
		return []string{fmt.Sprintf("port %d is the tunnel of %s. From the mesh the source reaches every port of every pod of %s that is in it, "+
			"unless the mesh's authorization policies say otherwise", mesh.TunnelPort(), mesh, e.Target.InWords())}
	case needsTunnel(e, e.Ports, mesh):
		return []string{fmt.Sprintf("calls between pods in %s arrive on port %d, and stay blocked: for a whole team, that port would open every port of every pod in the mesh. "+
			"Make a service the target instead", mesh, mesh.TunnelPort())}
	}
	return nil
}
