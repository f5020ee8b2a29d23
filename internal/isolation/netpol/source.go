package netpol

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// sourcePeers returns no peers and no problem only for the source "any".
func sourcePeers(v view.View, s records.Source) ([]networkingv1.NetworkPolicyPeer, string) {
	switch s.Kind {
	case records.FromAny:
		return nil, ""
	case records.FromTeam:
		if team := v.Records.Team(s.Team); team != nil {
			if names := v.Namespaces(team); len(names) > 0 {
				return []networkingv1.NetworkPolicyPeer{namespacesPeer(names...)}, ""
			}
		}
		return nil, fmt.Sprintf("team %s has no namespaces", s.Team)
	case records.FromTeams:
		return firstSelected(v, s.Teams)
	case records.FromNamespace:
		if v.Facts.Namespaces.Get("", s.Namespace) == nil || v.Forgotten(s.Namespace) {
			return nil, fmt.Sprintf("there is no namespace %s", s.Namespace)
		}
		if s.Pods != "" {
			return []networkingv1.NetworkPolicyPeer{podsPeer(s.Namespace, s.PodLabels())}, ""
		}
		return []networkingv1.NetworkPolicyPeer{namespacesPeer(s.Namespace)}, ""
	case records.FromService:
		source := v.Service(s.Namespace, s.Service)
		if source.Problem != "" {
			return nil, source.Problem
		}
		return []networkingv1.NetworkPolicyPeer{podsPeer(s.Namespace, source.Selector)}, ""
	case records.FromCIDR:
		return []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: s.CIDR}}}, ""
	case records.FromNodes:
		var addresses []netip.Addr
		for _, node := range v.Facts.Nodes.In("") {
			addresses = append(addresses, node.Addresses...)
		}
		return addressPeers(addresses, "no node has an address")
	case records.FromAPIServer:
		return addressPeers(v.APIServerSources(), "the EndpointSlices of default/kubernetes have no address")
	case records.FromCiliumIngress:
		profile := v.Plugin()
		if profile.Unsure != "" {
			return nil, "only Cilium has this Ingress, and the network plugin is not known, because " + profile.Unsure
		}
		return nil, fmt.Sprintf("only Cilium has this Ingress, and the network plugin is %s", profile.Name)
	}
	return nil, fmt.Sprintf("the source kind %q is unknown to this release", s.Kind)
}

func noTeamMatches(selector string) string {
	if selector == records.AllTeams {
		return "there is no team"
	}
	return "no team matches " + selector
}

// namespacesCalling returns none for a quarantined team, so that no policy of its own can let it in elsewhere.
func namespacesCalling(v view.View, team *records.Team) []string {
	if v.Records.Quarantined(team.Name) {
		return nil
	}
	return v.Namespaces(team)
}

// firstSelected does not list every namespace, since each of those resolves the exception for itself.
func firstSelected(v view.View, selector string) ([]networkingv1.NetworkPolicyPeer, string) {
	teams := v.Records.Selected(selector)
	if len(teams) == 0 {
		return nil, noTeamMatches(selector)
	}
	for _, team := range teams {
		if names := namespacesCalling(v, team); len(names) > 0 {
			return []networkingv1.NetworkPolicyPeer{namespacesPeer(names[0])}, ""
		}
	}
	return nil, "each team that matches is quarantined, or has no namespaces"
}

// admitted yields the peers of each policy that admits an exception's source, with the name of its shard.
// A team selector is spelled out as namespaces: a label that stood for it could be forged.
func (r Resolution) admitted(v view.View, s records.Source) iter.Seq2[string, []networkingv1.NetworkPolicyPeer] {
	return func(yield func(string, []networkingv1.NetworkPolicyPeer) bool) {
		if s.Kind != records.FromTeams {
			yield("", r.peers)
			return
		}
		var names []string
		for _, team := range v.Records.Selected(s.Teams) {
			names = append(names, namespacesCalling(v, team)...)
		}
		slices.Sort(names)
		for shard, some := range shards(names, func(name string) string { return name }) {
			if !yield(shard, []networkingv1.NetworkPolicyPeer{namespacesPeer(some...)}) {
				return
			}
		}
	}
}

func addressPeers(addresses []netip.Addr, ifNone string) (peers []networkingv1.NetworkPolicyPeer, problem string) {
	if len(addresses) == 0 {
		return nil, ifNone
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	for _, a := range slices.Compact(addresses) {
		peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: netip.PrefixFrom(a, a.BitLen()).String()}})
	}
	return peers, ""
}

// entitiesOf returns Cilium's names for a kind of source, or nil.
func entitiesOf(kind records.SourceKind) []string {
	switch kind {
	case records.FromNodes:
		return []string{"host", "remote-node"}
	case records.FromAPIServer:
		return []string{"kube-apiserver"}
	case records.FromCiliumIngress:
		return []string{"ingress"}
	case records.FromAny, records.FromTeam, records.FromTeams, records.FromService, records.FromNamespace, records.FromCIDR:
	}
	return nil
}

// whyNoEntities says why Bulkhead cannot write CiliumNetworkPolicies, or returns "".
func whyNoEntities(v view.View) string { return v.WhyReadOnly(facts.CiliumPolicies) }

// admitEntities returns what becomes of a source that has entities. Problem is that of its peers.
//
// The NetworkPolicy with the source's addresses stays beside the CiliumNetworkPolicy. Cilium ignores it by default, but it
// is what admits the source on the other plugin's nodes during a migration, and a change of plugin then leaves no gap.
func admitEntities(v view.View, r Resolution, kind records.SourceKind, problem string) (Resolution, string) {
	profile := v.Plugin()
	both := r
	both.Entities = entitiesOf(kind)
	if !profile.Can(plugin.Entities) {
		if profile.Unsure != "" {
			r.kept = &both
		}
		// Cilium can be configured to ignore its own policies.
		onNodes := kind != records.FromAPIServer || v.APIServerOnNodes()
		if onNodes && profile.Cannot(plugin.RangesMatchNodes) {
			return r, "no range matches it on this network plugin, and no other kind of policy can name it, because " +
				cmp.Or(profile.Fact(plugin.Entities).Note, "the plugin has none")
		}
		return r, problem
	}
	why := whyNoEntities(v)
	if why == "" {
		return both, ""
	}
	r.kept = &both
	if r.plain && profile.Can(plugin.RangesMatchNodes) {
		return r, ""
	}
	return r, "on Cilium only a CiliumNetworkPolicy can admit it, and " + why
}
