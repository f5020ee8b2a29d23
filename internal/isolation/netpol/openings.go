package netpol

import (
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says which pods and ports an exception opens in the teams. Both of its halves are made from that,
// so a restricted team is never let out to a pod that does not admit it.

// opening is some pods of one namespace, and ports of theirs. It always has a port.
type opening struct {
	pods  metav1.LabelSelector
	ports []records.Port
	// tunnel is "-PORT" for a mesh's tunnel.
	tunnel string
	// named says that the ports were looked up by name.
	named bool
}

func openingsIn(v view.View, p view.Placement, e *records.Exception, r Resolution) (openings []opening) {
	if len(r.PodPorts) > 0 {
		openings = append(openings, opening{pods: metav1.LabelSelector{MatchLabels: r.selector}, ports: r.PodPorts})
	}
	declared, _ := declaredIn(v, p.Name, e.NamedPodPorts())
	return slices.Concat(openings, declared, tunnels(v, p, e, r))
}

// partName returns the name of one of several policies, or the whole one's if all that tells them apart is empty.
func partName(whole, shard, other string) string {
	if shard+other == "" {
		return whole
	}
	return naming.Part(whole, shard+" "+other)
}

// ingressName returns the name of the opening's policy for one shard of the sources.
func (o opening) ingressName(e *records.Exception, shard string) string {
	var pods string
	if o.named {
		pods = "named " + string(kinds.Encode(&o.pods))
	}
	return partName(naming.Object(naming.KindException, exceptionSubject(e)+o.tunnel), shard, pods)
}

// annotations are those of the opening's policy. Subject is that of the exception's half.
func (o opening) annotations(e *records.Exception, subject string) map[string]string {
	annotations := map[string]string{naming.ExceptionAnnotation: e.ID}
	if o.named {
		annotations[naming.NamedPortsAnnotation] = namesMark(e, subject)
	}
	return annotations
}

// destination is an opening as the egress half names it.
type destination struct {
	namespace string
	pods      metav1.LabelSelector
}

func (d destination) text() string { return d.namespace + string(kinds.Encode(&d.pods)) }

// destinationsIn returns those of some pods that are not closed.
func destinationsIn(namespace string, pods metav1.LabelSelector, c closed) (all []destination) {
	parts, _ := c.subtractFrom(pods)
	for _, part := range parts {
		all = append(all, destination{namespace, part})
	}
	return all
}

// destinationPeers has one peer for each selector, with all the namespaces that share it.
func destinationPeers(all []destination) (peers []networkingv1.NetworkPolicyPeer) {
	bySelector := map[string][]destination{}
	for _, d := range all {
		key := string(kinds.Encode(&d.pods))
		bySelector[key] = append(bySelector[key], d)
	}
	for _, key := range slices.Sorted(maps.Keys(bySelector)) {
		var names []string
		for _, d := range bySelector[key] {
			names = append(names, d.namespace)
		}
		slices.Sort(names)
		peer := namespacesPeer(slices.Compact(names)...)
		if key != "" {
			peer.PodSelector = &bySelector[key][0].pods
		}
		peers = append(peers, peer)
	}
	return peers
}

// route is the destinations that have the same ports, and so can share a rule.
type route struct {
	opening
	destinations []destination
}

// portsText tells the routes of an exception apart.
func (o opening) portsText() string {
	if !o.named {
		return ""
	}
	return fmt.Sprint(o.ports)
}

func routesOf(v view.View, e *records.Exception, r Resolution) (sorted []*route) {
	routes := map[string]*route{}
	for _, p := range v.TargetPlaces(e.Target) {
		c := closedTo(v, p, e)
		for _, o := range openingsIn(v, p, e, r) {
			key := o.tunnel + o.portsText()
			if routes[key] == nil {
				routes[key] = &route{opening: o}
			}
			routes[key].destinations = append(routes[key].destinations, destinationsIn(p.Name, o.pods, c)...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(routes)) {
		sorted = append(sorted, routes[key])
	}
	return sorted
}
