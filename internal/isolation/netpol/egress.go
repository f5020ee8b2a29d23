package netpol

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file renders what a restricted namespace may reach.

// wantedEgress returns the objects of a restricted namespace, with the one that restricts it first, or none.
func wantedEgress(v view.View, p view.Placement) []kinds.Object {
	if !v.Restricted(p) {
		return nil
	}
	dns := dnsIn(v, p)
	own := []kinds.Object{egressPolicy(v, p, dns)}
	if node := nodeDNSPolicy(v, p, dns); node != nil {
		own = append(own, node)
	}
	wanted := leaveOut(quarantinedPods(v, p), own...)
	for _, e := range v.ExceptionsFrom(p) {
		if half := EgressObjects(v, p, e); !v.Stale || holdsEgress(v, p, e) || holdsSome(v, half) {
			wanted = append(wanted, half...)
		}
	}
	return wanted
}

// egressPolicy has DNS in it, so that one write restricts a namespace without cutting its lookups.
func egressPolicy(v view.View, p view.Placement, dns view.DNS) *policy {
	var own []destination
	for _, name := range ownNamespaces(v, p) {
		own = append(own, destinationsIn(name, metav1.LabelSelector{}, closedTo(v, view.Placement{Name: name, Team: p.Team, Retired: p.Retired}, nil))...)
	}
	var rules []rule
	// A rule without peers would allow everything.
	if len(own) > 0 {
		rules = append(rules, rule{From: destinationPeers(own)})
	}
	for _, server := range dns.Servers {
		rules = append(rules, rule{From: []networkingv1.NetworkPolicyPeer{podsPeer(server.Namespace, server.Selector)}, Ports: policyPorts(server.Ports)})
	}
	rules = append(rules, blockRules(subtract(dns.Ranges, v.BlockedRanges()), view.DNSPorts())...)
	return newEgressPolicy(v, p, naming.KindEgress, naming.EgressPolicy(), metav1.LabelSelector{}, rules...)
}

func newEgressPolicy(v view.View, p view.Placement, kind, name string, pods metav1.LabelSelector, rules ...rule) *policy {
	return &policy{ObjectMeta: metav1.ObjectMeta{Namespace: p.Name, Name: name, Labels: v.Labels(kind)}, Spec: egress.spec(pods, rules...)}
}

// EgressObjects returns the egress half of an exception in a restricted namespace of its source.
func EgressObjects(v view.View, p view.Placement, e *records.Exception) (objects []kinds.Object) {
	r := Resolve(v, e)
	plain, own := r, r
	if r.kept != nil && (holds(v, p, naming.KindEgress, egressSubject(e)) || holdsSome(v, kinds.Objects(egressPolicies(v, p, e, *r.kept)))) {
		plain = *r.kept
	}
	if r.kept != nil && holdsPluginEgress(v, p, e) {
		own = *r.kept
	}
	switch {
	case own.domainBy == view.ClusterBackend:
		objects = append(objects, clusterDomainPolicy(v, p, e, own))
	case own.domainBy == view.CiliumBackend:
		objects = append(objects, ciliumEgress(v, p, e, own, ciliumDomainRules(dnsIn(v, p), e.Target.Domain, own.PodPorts)...))
	case e.Target.Outside() && own.Entities != nil:
		objects = append(objects, ciliumEgress(v, p, e, own, ciliumEgressRule{ToEntities: own.Entities, ToPorts: ciliumPortsOf(own.PodPorts, nil)}))
	}
	for _, o := range objects {
		o.SetAnnotations(map[string]string{naming.ExceptionAnnotation: e.ID})
	}
	return append(kinds.Objects(egressPolicies(v, p, e, plain)), leaveOut(quarantinedPods(v, p), objects...)...)
}

// egressPolicies returns the NetworkPolicy for the exception's own ports first.
func egressPolicies(v view.View, p view.Placement, e *records.Exception, r Resolution) (policies []*policy) {
	subject := egressSubject(e)
	add := func(o opening, shard string, rules ...rule) {
		name := partName(naming.Object(naming.KindEgress, subject+o.tunnel), shard, o.portsText())
		one := newEgressPolicy(v, p, naming.KindException, name, metav1.LabelSelector{MatchLabels: r.sourceSelector()}, rules...)
		one.Annotations = o.annotations(e, subject)
		policies = append(policies, one)
	}
	switch {
	case r.reaches != nil:
		add(opening{}, "", r.reaches...)
	case e.Target.Outside() || !r.plain:
		return nil
	default:
		for _, to := range routesOf(v, e, r) {
			for shard, some := range shards(to.destinations, destination.text) {
				add(to.opening, shard, rule{From: destinationPeers(some), Ports: policyPorts(to.ports)})
			}
		}
	}
	kept := withPeers(keptForNames(v, p, e, subject, &v.Facts.Policies), func(peers []networkingv1.NetworkPolicyPeer) ([]networkingv1.NetworkPolicyPeer, bool) {
		return stillNamed(v, peers, func(to view.Placement) bool { return v.LeadsInto(e.Target, to) })
	})
	return withKept(quarantinedPods(v, p), policies, kept)
}

// egressSubject is exceptionSubject for the egress half, and so changes with the target.
func egressSubject(e *records.Exception) string {
	t := e.Target
	sum := sha256.Sum256([]byte(strings.Join([]string{e.ID, string(t.Kind), t.Team, t.Namespace, t.Service, t.Value() + t.Teams}, " ")))
	return cmp.Or(t.Service, string(t.Kind), "team") + "-" + hex.EncodeToString(sum[:6])
}

func holdsEgress(v view.View, p view.Placement, e *records.Exception) bool {
	return holds(v, p, naming.KindEgress, egressSubject(e)) || holdsPluginEgress(v, p, e)
}

func holdsPluginEgress(v view.View, p view.Placement, e *records.Exception) bool {
	return v.Facts.CiliumPolicies().Get(p.Name, naming.Object(naming.KindEgress, egressSubject(e))) != nil ||
		v.Facts.ClusterPolicies().Get("", clusterEgressName(v.Home, p.Name, egressSubject(e))) != nil
}

// Unrestricted reports whether a namespace lacks an egress policy of Bulkhead's that limits what all its pods reach.
func Unrestricted(v view.View, namespace string) bool { return egress.open(v, namespace) }
