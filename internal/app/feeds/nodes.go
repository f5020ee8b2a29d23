package feeds

import (
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/hubble"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// This file decides which times of which nodes Hubble's stream has covered. The relay's word is not enough: it does not announce a
// node that joins later, reports a failure up to 10 seconds late, and never reopens a node's stream that ended without an error.
// So a node is watched up to its latest flow, and beyond that only while its own counter shows that it has had no other.

const (
	// overlap is how much earlier than needed a stream starts. A flow that was read before shows that a node has overwritten none since.
	overlap = time.Minute
	// inFlight is how long a flow may take to arrive.
	inFlight = 2 * time.Second
	// maxSilence is how long a node may have flows that do not arrive, before the stream is opened again.
	maxSilence = time.Minute
)

type node struct {
	// name lacks the cluster, which is "" where Hubble gives none.
	cluster, name string
	// from starts the time that is covered and not yet reported. It is zero while the node is not known to be in the stream.
	from time.Time
	// reported ends the last span, and resumed is what that was when the node last left the stream.
	reported, resumed time.Time
	// read is the time of its latest flow, by its own clock.
	read time.Time
	// flowing says that a flow has come since the node joined, and caughtUp that a new one has.
	flowing, caughtUp bool
	// heard says that a flow has come since the last check. Seen is the node's counter at the last check that found it in order.
	heard, counted bool
	seen           uint64
	silentSince    time.Time
}

func (n *node) leave() {
	*n = node{cluster: n.cluster, name: n.name, reported: n.reported, resumed: n.reported, read: n.read}
}

// nodes is not safe for concurrent use.
type nodes struct {
	// own is Cilium's name for this cluster, or "".
	own    string
	byName map[string]*node
	// before is, by a node's own name, how far it was watched before this replica led.
	before map[string]time.Time
	// since starts the stream that is open.
	since time.Time
	gaps  []traffic.Gap
}

func (ns *nodes) get(fullName string) *node {
	n := ns.byName[fullName]
	if n == nil {
		n = &node{name: fullName}
		if cluster, name, ok := strings.Cut(fullName, "/"); ok {
			n.cluster, n.name = cluster, name
		}
		if until, ok := ns.before[n.name]; ok {
			n.reported, n.resumed, n.read = until, until, until.Add(-inFlight)
		}
		ns.byName[fullName] = n
	}
	return n
}

// foreign reports whether a node is in another cluster of a mesh. What it sees of this cluster's pods, their own nodes see too.
func (ns *nodes) foreign(n *node) bool { return ns.own != "" && n.cluster != "" && n.cluster != ns.own }

// open returns the time from which to ask for flows.
func (ns *nodes) open(now time.Time) time.Time {
	var last time.Time
	for _, until := range ns.before {
		last = traffic.Later(last, until)
	}
	for _, n := range ns.byName {
		last = traffic.Later(last, n.reported)
		n.leave()
	}
	if last.IsZero() {
		last = now
	}
	ns.since = traffic.Later(traffic.Earlier(last, now).Add(-overlap), now.Add(-MaxResume))
	return ns.since
}

// flow notes a flow, and reports whether it is to be read: it is this cluster's, and not a repeat.
func (ns *nodes) flow(n *node, at, now time.Time) bool {
	if !n.flowing {
		// The node holds everything from its first flow on. What came before may have been overwritten.
		start := traffic.Later(traffic.Earlier(at, now), traffic.Later(ns.since, n.resumed))
		if n.from.IsZero() || start.Before(n.from) {
			n.from = start
		}
	}
	n.flowing, n.heard = true, true
	n.caughtUp = n.caughtUp || at.After(n.read)
	n.read = traffic.Later(n.read, traffic.Earlier(at, now))
	return n.caughtUp && !ns.foreign(n)
}

func (ns *nodes) lost(n *node, lost hubble.Lost, at time.Time) {
	if ns.foreign(n) || !n.caughtUp && !at.After(n.read) {
		return
	}
	span := traffic.Span{Node: n.name, From: at, To: at}
	if !lost.First.IsZero() {
		span.From = traffic.Earlier(lost.First, at)
	}
	ns.gaps = append(ns.gaps, traffic.Gap{Span: span, Cause: traffic.EventsLost, Lost: lost.Count})
}

func (ns *nodes) status(status hubble.NodeStatus, at, now time.Time) {
	for _, name := range status.Nodes {
		n := ns.get(name)
		if status.Connected {
			if n.from.IsZero() {
				n.from = now
			}
			continue
		}
		if !n.from.IsZero() && n.reported.After(at) {
			// The news is late, and the time since has been reported.
			ns.gaps = append(ns.gaps, traffic.Gap{Span: traffic.Span{Node: n.name, From: at, To: n.reported}, Cause: traffic.EventsLost})
		}
		n.leave()
	}
}

// check takes the nodes' states as they were at a time, and returns the spans that are now complete.
func (ns *nodes) check(states []hubble.Node, at time.Time) []traffic.Span {
	listed, quiet := map[*node]bool{}, map[*node]bool{}
	for _, state := range states {
		n := ns.named(state.Name)
		if n == nil {
			continue
		}
		listed[n] = true
		if !state.Connected {
			n.leave()
			continue
		}
		if !n.from.IsZero() && state.Uptime > 0 {
			n.from = traffic.Later(n.from, at.Add(-state.Uptime))
		}
		// An agent holds back its newest flow until it has another.
		inOrder := n.heard || !n.counted || state.Seen == n.seen || state.Seen == n.seen+1
		quiet[n] = inOrder && n.counted && !n.heard
		if inOrder {
			n.silentSince = time.Time{}
		} else if n.silentSince.IsZero() {
			n.silentSince = at
		}
		if n.heard || !n.counted {
			n.seen, n.counted = state.Seen, true
		}
	}
	for name, n := range ns.byName {
		if !listed[n] && !n.heard {
			delete(ns.byName, name)
		}
	}
	return ns.report(quiet, at)
}

// named takes "" for the one agent whose flows the stream has.
func (ns *nodes) named(name string) *node {
	if name != "" {
		return ns.get(name)
	}
	for _, n := range ns.byName {
		if n.flowing {
			return n
		}
	}
	return nil
}

// report returns each node's span up to its latest flow, or for a quiet one up to at.
func (ns *nodes) report(quiet map[*node]bool, at time.Time) (spans []traffic.Span) {
	ambiguous := ns.ambiguous()
	for _, n := range ns.byName {
		n.heard = false
		to := traffic.Earlier(n.read, at)
		if quiet[n] {
			to = at
		}
		// A span without a name would stand for every node.
		if n.from.IsZero() || !to.After(n.from) || n.name == "" || ambiguous || ns.foreign(n) {
			continue
		}
		spans = append(spans, traffic.Span{Node: n.name, From: n.from, To: to})
		n.from, n.reported = to, traffic.Later(n.reported, to)
	}
	return spans
}

// ambiguous reports whether the nodes are in several clusters, of which any may be this one.
func (ns *nodes) ambiguous() bool {
	clusters := map[string]bool{}
	for _, n := range ns.byName {
		clusters[n.cluster] = true
	}
	return ns.own == "" && len(clusters) > 1
}

// matching returns the names of this cluster's nodes that pass a test.
func (ns *nodes) matching(test func(*node) bool) (names []string) {
	for _, n := range ns.byName {
		if !ns.foreign(n) && test(n) {
			names = append(names, n.name)
		}
	}
	slices.Sort(names)
	return names
}

func (ns *nodes) takeGaps() []traffic.Gap {
	gaps := ns.gaps
	ns.gaps = nil
	return gaps
}
