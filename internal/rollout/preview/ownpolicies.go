package preview

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// OwnPolicy names a policy in a team's namespace that is not Bulkhead's.
type OwnPolicy struct{ Team, Namespace, Name string }

// ownPolicies finds the ingress policies that matter because policies only add up. Widened are those whose pods would allow
// more, since isolation allows the whole team and the platform. Open are those that would keep allowing every other team.
func (p *Preview) ownPolicies() (widened, open []OwnPolicy) {
	for team := range p.isolated.Records.Teams("") {
		if p.Team != "" && team.Name != p.Team {
			continue
		}
		for _, namespace := range p.isolated.Namespaces(team) {
			foreign := p.foreign(p.isolated.Place(namespace))
			for _, policy := range foreign.Others {
				if policy.Namespace != "" && policy.Ingress.Isolates && !p.live.Isolated(view.Placement{Team: team}) {
					widened = append(widened, OwnPolicy{team.Name, namespace, policy.Name})
				}
			}
			for _, policy := range p.isolated.ForeignOpenings(namespace) {
				if policy.Namespace != "" {
					open = append(open, OwnPolicy{team.Name, namespace, policy.Name})
				}
			}
			for _, policy := range foreign.Plain {
				if reach.Applies(new(p.isolated.Plugin()), policy, networkingv1.PolicyTypeIngress) != plugin.Yes {
					continue
				}
				if !p.live.Isolated(view.Placement{Team: team}) && !slices.ContainsFunc(policy.Spec.Ingress, allowsEverything) &&
					!p.isStrict(namespace, policy.Spec.PodSelector.MatchLabels) {
					widened = append(widened, OwnPolicy{team.Name, namespace, policy.Name})
				}
				if slices.ContainsFunc(policy.Spec.Ingress, allowsEveryPod) {
					open = append(open, OwnPolicy{team.Name, namespace, policy.Name})
				}
			}
		}
	}
	return slices.Compact(widened), open
}

// ownEgressPolicies is ownPolicies for a restriction, which allows the whole team and DNS. Open are those with a rule for every address or every pod.
func (p *Preview) ownEgressPolicies() (widened, open []OwnPolicy) {
	for _, namespace := range p.isolated.Namespaces(p.isolated.Records.Team(p.Team)) {
		place := p.isolated.Place(namespace)
		foreign := p.foreign(place)
		note := func(name string, isolates, opens bool) {
			if opens {
				open = append(open, OwnPolicy{p.Team, namespace, name})
			} else if isolates && !p.inForce(place) {
				widened = append(widened, OwnPolicy{p.Team, namespace, name})
			}
		}
		for _, policy := range foreign.Others {
			if policy.Namespace != "" {
				note(policy.Name, policy.Egress.Isolates, slices.ContainsFunc(policy.Egress.Rules, acceptsWorld))
			}
		}
		for _, policy := range foreign.Plain {
			if reach.Applies(new(p.isolated.Plugin()), policy, networkingv1.PolicyTypeEgress) == plugin.Yes {
				note(policy.Name, true, slices.ContainsFunc(policy.Spec.Egress, reachesEveryone))
			}
		}
	}
	return slices.Compact(widened), slices.Compact(open)
}

func reachesEveryone(r networkingv1.NetworkPolicyEgressRule) bool {
	return allowsEveryPod(networkingv1.NetworkPolicyIngressRule{From: r.To}) || slices.ContainsFunc(r.To, func(peer networkingv1.NetworkPolicyPeer) bool {
		return peer.IPBlock != nil && strings.HasSuffix(peer.IPBlock.CIDR, "/0")
	})
}

func acceptsWorld(r otherpolicy.Rule) bool {
	return r.Action == otherpolicy.Accept && slices.ContainsFunc(r.Peers, func(peer otherpolicy.Peer) bool {
		return peer.Range.IsValid() && peer.Range.Bits() == 0 || peer.Entity == otherpolicy.All || peer.Entity == otherpolicy.World
	})
}

func allowsEverything(r networkingv1.NetworkPolicyIngressRule) bool {
	return len(r.From)+len(r.Ports) == 0
}

func allowsEveryPod(r networkingv1.NetworkPolicyIngressRule) bool {
	all := func(s *metav1.LabelSelector) bool { return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0 }
	return len(r.From) == 0 || slices.ContainsFunc(r.From, func(peer networkingv1.NetworkPolicyPeer) bool {
		return peer.NamespaceSelector != nil && all(peer.NamespaceSelector) && all(peer.PodSelector)
	})
}
