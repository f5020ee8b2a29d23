package reach

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file cuts the ports into stretches that the policies treat alike, and joins them again. An edge is the first port of a stretch.

const lastPort = 65535

func edgesOf(ports []otherpolicy.Port, target *End) (edges []int32) {
	for _, p := range ports {
		edges = append(append(edges, p.First, p.Last+1), namedEdges(p.Name, target)...)
	}
	return edges
}

func plainEdgesOf(ports []networkingv1.NetworkPolicyPort, target *End) (edges []int32) {
	for _, p := range ports {
		switch {
		case p.Port == nil:
		case p.Port.Type == intstr.String:
			edges = append(edges, namedEdges(p.Port.StrVal, target)...)
		case p.EndPort != nil:
			// A plugin that ignores the end of a range opens its first port.
			edges = append(edges, p.Port.IntVal, p.Port.IntVal+1, *p.EndPort+1)
		default:
			edges = append(edges, p.Port.IntVal, p.Port.IntVal+1)
		}
	}
	return edges
}

func namedEdges(name string, target *End) (edges []int32) {
	for _, p := range target.Ports {
		if name != "" && p.Name == name {
			edges = append(edges, p.ContainerPort, p.ContainerPort+1)
		}
	}
	return edges
}

// stretches cuts the ports of each protocol at the edges.
func stretches(edges []int32) (all []records.Port) {
	edges = append(slices.DeleteFunc(slices.Clone(edges), func(edge int32) bool { return edge < 1 || edge > lastPort }), 1, lastPort+1)
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for _, protocol := range []string{"SCTP", "TCP", "UDP"} {
		for i, first := range edges[:len(edges)-1] {
			all = append(all, records.Port{Port: first, EndPort: edges[i+1] - 1, Protocol: protocol})
		}
	}
	return all
}

// JoinPorts returns numbers and ranges sorted, and as few as can be. Both take nil for every port.
func JoinPorts(lists ...[]records.Port) (joined []records.Port) {
	if slices.ContainsFunc(lists, func(ports []records.Port) bool { return ports == nil }) {
		return nil
	}
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b records.Port) int { return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), a.Compare(b)) })
	for _, p := range all {
		p.EndPort = max(p.Port, p.EndPort)
		if last := len(joined) - 1; last >= 0 && joined[last].Protocol == p.Protocol && p.Port <= joined[last].EndPort+1 {
			joined[last].EndPort = max(joined[last].EndPort, p.EndPort)
		} else {
			joined = append(joined, p)
		}
	}
	if slices.Equal(joined, stretches(nil)) {
		return nil
	}
	for i, p := range joined {
		if p.EndPort == p.Port {
			joined[i].EndPort = 0
		}
	}
	slices.SortFunc(joined, records.Port.Compare)
	return joined
}
