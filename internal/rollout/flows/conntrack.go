package flows

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file turns the addresses that a node agent reports into ends.

const (
	// settleTime is how long a connection waits for the watch of pods, in case its address has just changed hands.
	settleTime = 3 * time.Second
	// MaxWait is how long it waits if no running pod is known to have the address. With an agent's interval, it is under traffic.ReportDelay.
	MaxWait = 15 * time.Second
	// idleTime is how long an open connection must have been silent for its pod's absence to mean that it is dead.
	idleTime = time.Minute
)

const nearPodsDoubt = "no pod is known to have had this address, but pods have addresses beside it: if it is a host outside, list it in a CSV file"

// Reading says what became of a reported connection.
type Reading int

// The readings.
const (
	// Resolved has a flow.
	Resolved Reading = iota
	// Ignored has a pod at neither end, is not shown to have passed, or is left over from a pod that is gone.
	Ignored
	// Early must be read again later.
	Early
	// Unresolved has an end that is some pod, and it is not known which.
	Unresolved
)

// Conntrack reads reported connections against the cluster at one moment. Use it from one goroutine.
type Conntrack struct {
	history   *facts.AddressHistory
	now       time.Time
	nodes     map[netip.Addr]string
	apiServer []netip.Addr
	// ranges has the node of each range for pods, and lengths the distinct lengths of those.
	ranges  map[netip.Prefix]string
	lengths []int
	pods    map[types.UID]party
}

// party is an end, with the node that it is or is on.
type party struct {
	traffic.End
	node, doubt string
	// gone is when the pod gave up the address, if it has.
	gone time.Time
}

// NewConntrack indexes the nodes of a view.
func NewConntrack(v view.View, history *facts.AddressHistory, now time.Time) *Conntrack {
	r := &Conntrack{history: history, now: now, nodes: map[netip.Addr]string{}, apiServer: v.APIServerAddresses(), ranges: map[netip.Prefix]string{}, pods: map[types.UID]party{}}
	for _, node := range v.Facts.Nodes.In("") {
		for _, address := range slices.Concat(node.Addresses, node.Unlisted) {
			r.nodes[address] = node.Name
		}
		for _, podRange := range node.PodRanges {
			r.ranges[podRange] = node.Name
			if !slices.Contains(r.lengths, podRange.Bits()) {
				r.lengths = append(r.lengths, podRange.Bits())
			}
		}
	}
	return r
}

// Namespaces returns those of the pods between which a node dropped connections. Both are "" if either end is not known.
func (r *Conntrack) Namespaces(node string, loss nodereport.Loss) (source, target string) {
	if !loss.Between.Source.IsValid() || !loss.Between.Target.IsValid() {
		return "", ""
	}
	from, fromIs := r.party(node, loss.Between.Source, false, loss.Span)
	to, toIs := r.party(node, loss.Between.Target, false, loss.Span)
	if fromIs != Resolved || toIs != Resolved {
		return "", ""
	}
	return from.Namespace, to.Namespace
}

// Read resolves a connection that a node reported. The flow names no Service, which only the sender's
// node knows: so both nodes of a connection make the same flow.
func (r *Conntrack) Read(node string, c nodereport.Connection) (traffic.Flow, Reading) {
	if r.now.Sub(c.To) < settleTime {
		return traffic.Flow{}, Early
	}
	source, sourceIs := r.party(node, c.Source, c.FromHost, c.Span)
	target, targetIs := r.party(node, c.Target.Addr(), c.ToHost, c.Span)
	targetElsewhere := target.Kind == traffic.Pods && target.node != node
	switch {
	case c.Unanswered && targetElsewhere:
		// The target's node may yet refuse it. If it does not, it reports it.
		return traffic.Flow{}, Ignored
	case sourceIs == Early || targetIs == Early:
		return traffic.Flow{}, Early
	case c.Unanswered && targetIs == Unresolved:
		return traffic.Flow{}, Ignored
	case sourceIs == Unresolved || targetIs == Unresolved:
		if c.To.Sub(c.From) >= idleTime {
			return traffic.Flow{}, Ignored
		}
		return traffic.Flow{}, Unresolved
	case source.Kind != traffic.Pods && target.Kind != traffic.Pods, c.Source == c.Target.Addr():
		return traffic.Flow{}, Ignored
	case source.Kind != traffic.Pods && targetElsewhere && c.Masquerade.IsValid():
		// It came in by a node port. The target's policies see this node, and never the client.
		source = party{End: traffic.End{Kind: traffic.Node}, node: node}
	}

	port := records.Port{Port: int32(c.Target.Port()), Protocol: c.Protocol}
	flow := traffic.Flow{Count: max(c.Count, 1), LastSeen: c.To, Connection: traffic.Connection{
		Source: source.facing(target), Target: target.facing(source), Port: port,
		Opened: c.Opened && port.Port >= traffic.FirstClientPort, Doubt: cmp.Or(source.doubt, target.doubt),
	}}
	if to := c.Target.Addr(); target.Kind == traffic.Node {
		// As in a capture: a DNS cache has one address, and policies go by it.
		if port.Port == 53 || to.IsLinkLocalUnicast() {
			flow.Target.Address = to
		}
		if flow.Target.Kind == traffic.Node && slices.Contains(r.apiServer, to) {
			flow.Target.Name = traffic.APIServer
		}
	}
	for _, gone := range []time.Time{source.gone, target.gone} {
		if !gone.IsZero() && gone.Before(flow.LastSeen) {
			flow.LastSeen = gone
		}
	}
	return flow, Resolved
}

func (p party) facing(other party) traffic.End {
	if p.Kind == traffic.Node && p.node == other.node {
		return traffic.End{Kind: traffic.OwnNode}
	}
	return p.End
}

// party finds who had an address for a whole span.
func (r *Conntrack) party(reporter string, address netip.Addr, onHost bool, span nodereport.Span) (party, Reading) {
	if onHost {
		return party{End: traffic.End{Kind: traffic.Node}, node: reporter}, Resolved
	}
	holders := r.history.Holders(address, span.From, span.To)
	owner, podRange := r.rangeOf(address)
	outside := party{End: traffic.End{Kind: traffic.Address, Address: address}}
	one := len(holders) > 0 && !holders[0].From.After(span.From) && !slices.ContainsFunc(holders, func(h facts.Holder) bool { return h.UID != holders[0].UID })
	switch {
	case one && holders[0].To.IsZero():
		return r.pod(holders[0]), Resolved
	case holders == nil && r.nodes[address] != "":
		return party{End: traffic.End{Kind: traffic.Node}, node: r.nodes[address]}, Resolved
	case holders == nil && owner == "" && !address.IsPrivate() && !r.history.NearPods(address):
		return outside, Resolved
	case r.now.Sub(span.To) < MaxWait:
		return party{}, Early
	case one:
		return r.pod(holders[len(holders)-1]), Resolved
	case holders == nil && owner != "" && address == podRange.Addr().Next():
		// That is the gateway of the node's pods, from which it may call those of other nodes.
		return party{End: traffic.End{Kind: traffic.Node}, node: owner}, Resolved
	case holders != nil || owner != "":
		return party{}, Unresolved
	case r.history.NearPods(address):
		// Some plugins ignore the nodes' ranges, and some put pods in one network with other hosts.
		outside.doubt = nearPodsDoubt
	}
	return outside, Resolved
}

func (r *Conntrack) rangeOf(address netip.Addr) (node string, podRange netip.Prefix) {
	for _, bits := range r.lengths {
		if podRange, err := address.Prefix(bits); err == nil && r.ranges[podRange] != "" {
			return r.ranges[podRange], podRange
		}
	}
	return "", netip.Prefix{}
}

func (r *Conntrack) pod(holder facts.Holder) party {
	p, known := r.pods[holder.UID]
	if !known {
		pod := holder.Pod()
		p = party{End: traffic.End{Kind: traffic.Pods, Namespace: pod.Namespace, Name: pod.Workload, Labels: map[string]string{}}, node: pod.Node}
		switch pod.WorkloadKind {
		case "Pod":
			p.Name = workloadOf(pod.Name)
		case "ReplicaSet", "Job":
			p.Name = ownerOf(pod.Workload)
		}
		maps.Copy(p.Labels, pod.Labels)
		maps.DeleteFunc(p.Labels, func(key, _ string) bool { return !keepLabel(key) })
		if validateEnd(p.End) != nil {
			// Whoever makes a pod can give its owner any name.
			p.Name = workloadOf(pod.Name)
		}
		r.pods[holder.UID] = p
	}
	p.gone = holder.To
	return p
}
