package netpol

import (
	"maps"
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// dnsIn returns the DNS servers of a restricted namespace. While one may be missing from the facts, as
// when its Service is being replaced, those that the namespace's policy already allows stay.
func dnsIn(v view.View, p view.Placement) view.DNS {
	dns := v.DNS()
	if !dns.Incomplete {
		return dns
	}
	// Beside a quarantine, the rules are in the parts that follow the policy itself.
	held := v.Facts.Policies.Prefixed(p.Name, naming.Prefix+naming.KindEgress+"-team-")
	at := slices.IndexFunc(held, func(live *policy) bool {
		return len(live.Spec.Egress) > 0 && (live.Name == naming.EgressPolicy() || live.Labels[naming.KindLabel] == naming.KindEgress && v.Ours(p, live))
	})
	if at < 0 {
		return dns
	}
	var kept []view.DNSServer
	for _, r := range held[at].Spec.Egress {
		for _, peer := range r.To {
			if server, is := dnsServerOf(v, peer, r.Ports); is {
				kept = append(kept, server)
			} else if cache, is := dnsCacheOf(v, peer); is {
				dns.Ranges, dns.OnNode = append(dns.Ranges, cache), true
			}
		}
	}
	dns.Servers = slices.Concat(kept, slices.DeleteFunc(dns.Servers, func(s view.DNSServer) bool {
		return slices.ContainsFunc(kept, func(k view.DNSServer) bool {
			return k.Namespace == s.Namespace && maps.Equal(k.Selector, s.Selector) && slices.Equal(k.Ports, s.Ports)
		})
	}))
	slices.SortFunc(dns.Ranges, comparePrefixes)
	dns.Ranges = slices.Compact(dns.Ranges)
	return dns
}

// Someone may have edited the policy, so these two accept only what could be DNS.

func dnsServerOf(v view.View, peer networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) (server view.DNSServer, is bool) {
	names := namedBy(&networkingv1.NetworkPolicyPeer{NamespaceSelector: peer.NamespaceSelector})
	if len(names) != 1 || !v.MayHoldDNS(names[0]) || peer.PodSelector == nil || len(peer.PodSelector.MatchLabels) == 0 {
		return server, false
	}
	server = view.DNSServer{Namespace: names[0], Selector: peer.PodSelector.MatchLabels}
	for _, p := range ports {
		// Servers that do not run as root listen on the other two.
		if p.Port != nil && p.Protocol != nil && slices.Contains([]int32{53, 1053, 5353}, p.Port.IntVal) {
			server.Ports = append(server.Ports, records.Port{Port: p.Port.IntVal, Protocol: string(*p.Protocol)})
		}
	}
	return server, len(server.Ports) > 0
}

func dnsCacheOf(v view.View, peer networkingv1.NetworkPolicyPeer) (cache netip.Prefix, is bool) {
	if peer.IPBlock == nil || v.Records.Settings().ClusterDNS != nil {
		return cache, false
	}
	cache, err := netip.ParsePrefix(peer.IPBlock.CIDR)
	a := cache.Addr()
	ofService := slices.ContainsFunc(v.Facts.Services.In(metav1.NamespaceSystem), func(s *facts.Service) bool { return slices.Contains(s.ClusterIPs, a) })
	return cache, err == nil && cache.IsSingleIP() && (ofService || a.IsLinkLocalUnicast() || a.Is6() && a.IsPrivate())
}

// nodeDNSPolicy lets pods reach a DNS cache on their own node where no range matches that. It returns nil if none is needed.
func nodeDNSPolicy(v view.View, p view.Placement, dns view.DNS) *ciliumPolicy {
	if !dns.OnNode {
		return nil
	}
	name, profile := naming.Object(naming.KindEgress, "dns"), v.Plugin()
	creates := profile.Can(plugin.Entities) && whyNoEntities(v) == ""
	if !creates && (!v.MayHaveEntities() || v.Facts.CiliumPolicies().Get(p.Name, name) == nil) {
		return nil
	}
	return newCiliumPolicy(v, p, naming.KindEgress, name, ciliumSpec{
		Egress: []ciliumEgressRule{{ToEntities: []string{"host"}, ToPorts: ciliumPortsOf(view.DNSPorts(), nil)}},
	})
}
