package usage

import (
	"net/netip"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file asks the evaluator about one grant at a time, so that two which both admit a call are both used.

// side is the way into a namespace, or out of it.
type side struct {
	namespace string
	egress    bool
}

// grant is some access at one side.
type grant struct {
	key traffic.AccessKey
	// exception is nil for the platform and for node ports.
	exception *records.Exception
	// mayAdmit takes the namespace of a caller, which has no name unless that is a pod.
	mayAdmit func(source view.Placement) bool
	policies func() reach.Policies
	// clusterAddress is one in the exception's range that a caller or target of that kind may have had.
	clusterAddress func() map[reach.Kind]netip.Addr
}

// grantsAt has an exception between teams only at its target, since its two halves open the same pods and ports.
func (t *Tally) grantsAt(s side) (grants []*grant) {
	v, p := t.world.View, t.world.Place(s.namespace)
	if p.Team == nil {
		return nil
	}
	if s.egress {
		for _, e := range v.ExceptionsFrom(p) {
			if e.Target.Outside() {
				grants = append(grants, exceptionGrant(v, p, e))
			}
		}
		return grants
	}
	for _, e := range v.ExceptionsInto(p) {
		grants = append(grants, exceptionGrant(v, p, e))
	}
	stranger := func(source view.Placement) bool { return source.Team != p.Team }
	if p.AdmitsPlatform() {
		grants = append(grants, &grant{
			key: traffic.PlatformKey(p.Team.Name), mayAdmit: func(source view.Placement) bool { return stranger(source) && v.Trusted(source) },
			policies: sync.OnceValue(func() reach.Policies { return reach.Policies{Plain: netpol.IsolationPolicies(v, p)} }),
		})
	}
	for _, service := range v.Facts.Services.In(p.Name) {
		if service.Exposed() {
			grants = append(grants, &grant{
				key: traffic.NodePortKey(p.Name, service.Name), mayAdmit: stranger,
				policies: sync.OnceValue(func() reach.Policies { return reach.Policies{Plain: netpol.NodePortPolicies(v, p, service)} }),
			})
		}
	}
	return grants
}

func exceptionGrant(v view.View, p view.Placement, e *records.Exception) *grant {
	return &grant{
		key: traffic.ExceptionKey(e.ID), exception: e,
		mayAdmit: func(source view.Placement) bool {
			return e.Source.Team == "" && e.Source.Teams == "" || v.CallsFrom(e.Source, source)
		},
		policies: sync.OnceValue(func() reach.Policies {
			open := forOneSide(*e, p.Team)
			if e.Target.Outside() {
				return check.PoliciesOf(netpol.EgressObjects(v, p, &open))
			}
			return check.PoliciesOf(append(kinds.Objects(netpol.ExceptionPolicies(v, p, &open)), kinds.Objects(netpol.ExceptionCiliumPolicies(v, p, &open))...))
		}),
		clusterAddress: sync.OnceValue(func() map[reach.Kind]netip.Addr { return clusterAddresses(v, e.Source.CIDR+e.Target.CIDR) }),
	}
}

// forOneSide lifts the expiry and the suspension, since a call may be from before them. It also replaces the team selectors,
// which mayAdmit and the side have matched already: their policies would list a thousand namespaces for each call.
func forOneSide(e records.Exception, team *records.Team) records.Exception {
	e.ExpiresAt, e.Suspension = nil, nil
	if e.Target.ManyTeams() {
		e.Target = records.Target{Team: team.Name}
	}
	switch {
	case e.Source.Kind != records.FromTeams:
	case e.Target.Outside():
		e.Source = records.Source{Kind: records.FromTeam, Team: team.Name}
	default:
		e.Source = records.Source{Kind: records.FromAny}
	}
	return e
}

// mayMatch are the doubts under which a policy may admit a call although the evaluator's best guess is that it does not.
const mayMatch = reach.UnknownAddress | reach.UnknownPod | reach.DomainAddress | reach.PrivateDomain | reach.IgnoredLabel | reach.LinkerdPort | reach.OtherPolicy

var bothDirections = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}

func (t *Tally) admits(g *grant, s side, c reach.Connection) bool {
	peer, evaluate := &c.Source, t.world.IngressUnder
	if s.egress {
		peer, evaluate = &c.Target, t.world.EgressUnder
	}
	doubts := mayMatch
	if peer.Kind == reach.Pod || peer.Kind == reach.Node {
		// A stored flow stands for all of a workload's pods, and for any node. So a range counts if it can hold one of them.
		doubts &^= reach.UnknownAddress
		if g.exception != nil && g.clusterAddress()[peer.Kind].IsValid() {
			peer.Address = g.clusterAddress()[peer.Kind]
		}
	}
	// Without isolation the call would pass either way, and the evaluator would drop its doubts.
	policies := g.policies()
	isolation := &reach.Policy{}
	isolation.Namespace, isolation.Spec.PolicyTypes = s.namespace, bothDirections
	policies.Plain = append(slices.Clip(policies.Plain), isolation)
	verdict := evaluate(c, policies)
	return len(verdict.AllowedBy()) > 0 || verdict.Caveats&doubts != 0
}

// clusterAddresses returns an address in a range that a pod may have, and one that a node may call from.
func clusterAddresses(v view.View, cidr string) map[reach.Kind]netip.Addr {
	within, err := netip.ParsePrefix(cidr)
	if err != nil {
		return nil
	}
	found := map[reach.Kind]netip.Addr{}
	var podRanges []netip.Prefix
	for _, node := range v.Facts.Nodes.In("") {
		podRanges = append(podRanges, node.PodRanges...)
		if i := slices.IndexFunc(node.Addresses, within.Contains); i >= 0 {
			found[reach.Node] = node.Addresses[i]
		}
	}
	if podRanges == nil {
		podRanges = privateRanges
	}
	if i := slices.IndexFunc(podRanges, within.Overlaps); i >= 0 {
		found[reach.Pod] = within.Addr()
		if podRanges[i].Bits() > within.Bits() {
			found[reach.Pod] = podRanges[i].Addr()
		}
		if !found[reach.Node].IsValid() {
			found[reach.Node] = found[reach.Pod] // A node's tunnel address is in its range for pods.
		}
	}
	return found
}

// privateRanges stand in for the pods' ranges where the nodes show none.
var privateRanges = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("fc00::/7"),
}
