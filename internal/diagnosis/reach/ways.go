package reach

import (
	"iter"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file lists every way into a pod. It takes each peer of each rule that allows, and evaluates connections from it.
// A way is left out only if all of those are blocked for certain, so the list may say too much and never too little.

// Way is some callers, and the ports on which they reach a pod.
type Way struct {
	// Policy has no name where none is needed: for a pod that is not isolated, and for its own node.
	Policy Ref
	Peer   otherpolicy.Peer
	// Ports is nil for every port.
	Ports []records.Port
	// Likely is false if the best guess is that the way is closed.
	Likely bool
	Doubt
}

// Cluster is what a list of ways needs to know besides the policies.
type Cluster struct {
	// Pods yields a pod without labels for each of some namespaces, or with nil for every namespace.
	Pods func(namespaces []string) iter.Seq[End]
	// Host returns the node that has an address, or else a host outside.
	Host func(netip.Addr) End
}

// maxDoubtful is how many callers of a way are tried for one that certainly gets in.
const maxDoubtful = 8

// finder finds the ways into one pod.
type finder struct {
	*Evaluator
	Cluster
	target   End
	policies Policies
	// portEdges and addressEdges are where a rule that overrules others starts or ends.
	portEdges    []int32
	addressEdges []netip.Addr
}

// Ways returns the ways into a pod, and why there may be more.
func (e *Evaluator) Ways(target End, policies Policies, cluster Cluster) (ways []Way, more Doubt) {
	if target.Node == "" {
		target.Node = "its node"
	}
	f := &finder{Evaluator: e, Cluster: cluster, target: target, policies: policies}
	f.findEdges()
	for _, o := range f.openings() {
		if o.peer.Entity == otherpolicy.All {
			ways = append(ways, f.fromEveryone(o)...)
		} else {
			ways = append(ways, f.through(o)...)
		}
	}
	return ways, f.unlisted()
}

func (f *finder) findEdges() {
	for _, p := range f.policies.Others {
		for _, rule := range p.Ingress.Rules {
			if rule.Action == otherpolicy.Accept && p.Tier == otherpolicy.Normal {
				continue
			}
			f.portEdges = append(f.portEdges, edgesOf(rule.Ports, &f.target)...)
			for _, peer := range rule.Peers {
				f.addressEdges = append(f.addressEdges, addressEdgesOf(peer)...)
			}
		}
	}
}

func addressEdgesOf(peer otherpolicy.Peer) (edges []netip.Addr) {
	for _, r := range append([]netip.Prefix{peer.Range}, peer.Except...) {
		if r.IsValid() {
			edges = append(edges, r.Masked().Addr(), facts.LastAddress(r).Next())
		}
	}
	return edges
}

// fromEveryone tells the kinds of caller apart if a rule denies some of them.
func (f *finder) fromEveryone(o opening) []Way {
	var kinds [][]Way
	for _, peer := range []otherpolicy.Peer{{Selector: &otherpolicy.Selector{}}, {Entity: otherpolicy.RemoteNode}, {Entity: otherpolicy.World}} {
		o.peer = peer
		kinds = append(kinds, f.through(o))
	}
	same := func(a, b Way) bool { return a.Likely == b.Likely && slices.Equal(a.Ports, b.Ports) }
	if !slices.EqualFunc(kinds[0], kinds[1], same) || !slices.EqualFunc(kinds[0], kinds[2], same) || kinds[0] == nil {
		if f.Plugin.Name == plugin.Cilium {
			o.peer = otherpolicy.Peer{Entity: otherpolicy.Ingress}
			kinds = append(kinds, f.through(o))
		}
		return slices.Concat(kinds...)
	}
	for i := range kinds[0] {
		way := &kinds[0][i]
		way.Peer, way.Doubt = otherpolicy.Peer{Entity: otherpolicy.All}, way.With(kinds[1][i].Doubt).With(kinds[2][i].Doubt)
	}
	return kinds[0]
}

// through returns at most two ways: on the ports that are likely open, and on those that only may be.
func (f *finder) through(o opening) []Way {
	likely, unlikely := Way{Policy: o.policy, Peer: o.peer, Likely: true}, Way{Policy: o.policy, Peer: o.peer}
	for _, ports := range stretches(slices.Concat(o.edges, f.portEdges)) {
		m := f.passes(o, records.Port{Port: ports.Port, Protocol: ports.Protocol})
		if m.is(false) {
			continue
		}
		way := &unlikely
		if m.ok {
			way = &likely
		}
		way.Ports, way.Doubt = append(way.Ports, ports), way.With(m.Doubt)
	}
	var ways []Way
	for _, way := range []Way{likely, unlikely} {
		if way.Ports != nil {
			way.Ports = JoinPorts(way.Ports)
			ways = append(ways, way)
		}
	}
	return ways
}

// passes says whether some caller of an opening reaches a port through it.
func (f *finder) passes(o opening, port records.Port) (passes match) {
	h := f.half(&Connection{Target: f.target, Port: port}, true)
	open := o.selected.and(o.onPort(&h))
	if open.is(false) {
		return no
	}
	evaluate := func(caller End) (named, passes match) {
		h.peer = &caller
		named = o.from(&h)
		if named.is(false) {
			return no, no
		}
		s := f.Ingress(Connection{Source: caller, Target: f.target, Port: port}, o.policies)
		return named, open.and(named).and(match{s.Allowed(), s.Doubt})
	}
	known, doubtful := false, 0
	for caller := range f.callersOf(o.peer) {
		// A pod that has no labels yet stands for all of its namespace.
		named, m := evaluate(caller)
		known = known || !named.is(false)
		if m.is(false) {
			continue
		}
		if caller.Kind == Pod && o.peer.Selector != nil {
			_, m = evaluate(withLabelsFor(caller, o.peer.Selector.Pods))
		}
		if m.is(false) {
			m.Doubt = Because(o.policy, "allows it, and the callers that were tried are blocked all the same")
		}
		passes = passes.or(m)
		doubtful++
		if passes.is(true) || doubtful == maxDoubtful {
			break
		}
	}
	if !known && !o.peer.Range.IsValid() {
		return match{false, Because(o.policy, "names callers that Bulkhead does not evaluate")}
	}
	return passes
}

// unlisted returns why callers that no rule names may get in.
func (f *finder) unlisted() (d Doubt) {
	const unnamedPort = -1
	neighbour := End{Kind: Pod, Namespace: f.target.Namespace, NamespaceLabels: f.target.NamespaceLabels, ServiceAccount: nameless}
	stranger := podOfNewNamespace(nil)
	stranger.Partial, stranger.ServiceAccount = false, nameless
	for _, caller := range []End{neighbour, stranger, {Kind: Node}, {Kind: Outside}} {
		s := f.Ingress(Connection{Source: caller, Target: f.target, Port: records.Port{Port: unnamedPort, Protocol: "TCP"}}, f.policies)
		d.Caveats |= s.Caveats & NodesNamespace
		if s.Allowed() {
			continue
		}
		d = d.With(Doubt{s.Caveats & (NotEnforced | UnsurePlugin | OtherPolicy), s.Causes})
		bothDirections := func(p *Policy) bool { return len(p.Spec.Egress) > 0 }
		if caller.Namespace == f.target.Namespace && !f.Plugin.Cannot(plugin.MixesDirections) && slices.ContainsFunc(s.Selecting, bothDirections) {
			d.Caveats |= OtherDirection
		}
	}
	return d
}
