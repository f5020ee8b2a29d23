package check

import (
	"cmp"
	"iter"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file answers who can reach a service: the evaluator's ways into each of its pods, joined by what grants them.

// Grant is what lets a caller in.
type Grant string

// The grants.
const (
	NoPolicy    Grant = "no-policy"
	HostNetwork Grant = "host-network"
	NodePort    Grant = "node-port"
	// ByPolicy is someone else's policy, or one of Bulkhead's that the records do not call for as it is.
	ByPolicy     Grant = "policy"
	ByException  Grant = "exception"
	Platform     Grant = "platform"
	OwnTeam      Grant = "own-team"
	OwnNamespace Grant = "own-namespace"
	MeshProbes   Grant = "mesh"
	OwnNode      Grant = "own-node"
)

// rank puts first what a reader least expects.
func (g Grant) rank() int {
	return slices.Index([]Grant{NoPolicy, HostNetwork, NodePort, ByPolicy, ByException, Platform, OwnTeam, OwnNamespace, MeshProbes, OwnNode}, g)
}

// Caller is one way into a service's pods.
type Caller struct {
	Grant Grant
	// Who describes the callers, such as "team shop".
	Who string
	// Exception is set for ByException.
	Exception *records.Exception
	Policies  []reach.Ref
	// Ports are the pods' own, or nil for every port.
	Ports []records.Port
	// Likely is false if the best guess is that the way is closed.
	Likely bool
	reach.Doubt
	// SomePods says that not every pod of the service is open on all of the ports.
	SomePods bool

	peers []otherpolicy.Peer
}

// Everyone reports whether the way is open to every pod, node and host outside.
func (c *Caller) Everyone() bool { return c.peers[0].Entity == otherpolicy.All }

// OnAny reports whether the way is open on one of some ports. Nil is every port.
func (c *Caller) OnAny(ports []records.Port) bool {
	return ports == nil || c.Ports == nil || slices.ContainsFunc(ports, func(p records.Port) bool { return p.CoveredBy(c.Ports) })
}

// Callers is who can reach a service.
type Callers struct {
	Target Endpoint
	// Pods are the ends that were evaluated. No two look alike to a policy.
	Pods []reach.End
	List []*Caller
	// More is why there may be other callers.
	More reach.Doubt
	// Unevaluated says that the service has more than MaxPods kinds of pod.
	Unevaluated bool
	// Masquerading names the exposed Services through which everyone arrives as a node, and nodes get in.
	Masquerading []string
	// Denying are the policies whose rules may keep out some of those that are listed.
	Denying []reach.Ref
}

// Callers lists the ways into a service's pods. It does not ask whether a caller's own policies let it out.
func (w *World) Callers(target Endpoint) Callers {
	all := Callers{Target: target, Pods: w.distinctEnds(target)}
	all.Unevaluated = len(all.Pods) > MaxPods
	all.Pods = all.Pods[:min(len(all.Pods), MaxPods)]
	namer := grantNamer{World: w, place: w.Place(target.Namespace), current: map[reach.Ref]bool{}}
	joined, perPod := callerSet{}, make([]callerSet, len(all.Pods))
	for i, pod := range all.Pods {
		ways, more := w.evaluator().Ways(pod, w.policiesAt(pod), reach.Cluster{Pods: w.podsOf, Host: w.hostAt})
		all.More, perPod[i] = all.More.With(more), callerSet{}
		for _, way := range ways {
			caller := namer.callerOf(way, pod)
			perPod[i].add(caller)
			joined.add(caller)
		}
		all.Masquerading = append(all.Masquerading, w.masquerading(pod)...)
	}
	for _, key := range slices.SortedFunc(maps.Keys(joined), callerKey.compare) {
		caller := joined[key]
		caller.SomePods = slices.ContainsFunc(perPod, func(own callerSet) bool { return own[key] == nil || !slices.Equal(own[key].Ports, caller.Ports) })
		all.List = append(all.List, caller)
	}
	slices.Sort(all.Masquerading)
	all.Masquerading = slices.Compact(all.Masquerading)
	all.Denying = w.othersWhere(target.Namespace, func(p *otherpolicy.Policy) bool {
		return w.evaluator().MayEnforce(p) && slices.ContainsFunc(p.Ingress.Rules, func(r otherpolicy.Rule) bool { return r.Action == otherpolicy.Deny })
	})
	return all
}

// distinctEnds stops at one more than MaxPods.
func (w *World) distinctEnds(target Endpoint) (ends []reach.End) {
	if len(target.Pods) == 0 {
		return w.ends(target)
	}
	for _, pod := range target.Pods {
		end := w.PodEnds(pod)[0]
		alike := func(o reach.End) bool {
			return o.Kind == end.Kind && o.ServiceAccount == end.ServiceAccount && maps.Equal(o.Labels, end.Labels) && slices.Equal(o.Ports, end.Ports)
		}
		if len(ends) <= MaxPods && !slices.ContainsFunc(ends, alike) {
			ends = append(ends, end)
		}
	}
	return ends
}

func (w *World) podsOf(namespaces []string) iter.Seq[reach.End] {
	podOf := func(namespace string) reach.End {
		pod := w.PlaceholderPod(namespace, nil)
		pod.Partial = true
		if pod.NamespaceLabels[corev1.LabelMetadataName] == "" {
			pod.NamespaceLabels = map[string]string{corev1.LabelMetadataName: namespace} // It may be made at any time.
		}
		return pod
	}
	return func(yield func(reach.End) bool) {
		if namespaces == nil {
			w.Facts.Namespaces.Find(func(live *corev1.Namespace) bool { return !yield(podOf(live.Name)) })
		}
		for _, name := range namespaces {
			if !yield(podOf(name)) {
				return
			}
		}
	}
}

func (w *World) hostAt(address netip.Addr) reach.End {
	if w.nodeAt(address) != nil {
		return reach.End{Kind: reach.Node, Address: address}
	}
	return reach.End{Kind: reach.Outside, Address: address}
}

// masquerading returns the exposed Services of a pod that a host outside gets through only since it is taken for a node.
func (w *World) masquerading(pod reach.End) (names []string) {
	for _, live := range w.Facts.Services.In(pod.Namespace) {
		if live.Exposed() && !live.KeepsSource && len(live.Selector) > 0 && reach.HasLabels(pod.Labels, live.Selector) && w.admitsOnlyAsNode(pod, live) {
			names = append(names, live.Name)
		}
	}
	return names
}

func (w *World) admitsOnlyAsNode(pod reach.End, live *facts.Service) bool {
	return slices.ContainsFunc(view.PodPorts(w.LivePorts(live)), func(port records.Port) bool {
		c := reach.Connection{Source: reach.End{Kind: reach.Outside}, Target: pod, Port: port}
		return !w.AllowsIngress(c) && slices.ContainsFunc(w.AnyNode(), func(node reach.End) bool {
			c.Via = &node
			return w.AllowsIngress(c)
		})
	})
}

// OpenNodePorts counts a namespace's exposed Services that a host outside reaches on some port, whatever its address.
func (w *World) OpenNodePorts(namespace string) (open int) {
	for _, live := range w.Facts.Services.In(namespace) {
		if !live.Exposed() {
			continue
		}
		c := reach.Connection{Source: reach.End{Kind: reach.Outside}, Target: w.PlaceholderPod(namespace, w.Service(namespace, live.Name).Selector)}
		if len(live.Selector) > 0 {
			c.Target.Labels = live.Selector
		}
		if slices.ContainsFunc(view.PodPorts(w.LivePorts(live)), func(port records.Port) bool { c.Port = port; return w.AllowsIngress(c) }) {
			open++
		}
	}
	return open
}

type callerKey struct {
	grant Grant
	// by is an exception's id, or someone else's policy.
	who, by  string
	unlikely bool
}

func (k callerKey) compare(o callerKey) int {
	order := cmp.Or(k.grant.rank()-o.grant.rank(), cmp.Compare(k.who, o.who), cmp.Compare(k.by, o.by))
	if order == 0 && k.unlikely != o.unlikely {
		return map[bool]int{true: 1, false: -1}[k.unlikely]
	}
	return order
}

type callerSet map[callerKey]*Caller

func (s callerSet) add(c Caller) {
	key := callerKey{grant: c.Grant, who: c.Who, unlikely: !c.Likely}
	if c.Exception != nil {
		key.by = c.Exception.ID
	} else if c.Grant == ByPolicy || c.Grant == NodePort {
		key.by = c.Policies[0].String()
	}
	known := s[key]
	if known == nil {
		s[key] = &c
		return
	}
	known.Ports, known.Doubt, known.peers = reach.JoinPorts(known.Ports, c.Ports), known.With(c.Doubt), append(known.peers, c.peers...)
	if len(c.Policies) > 0 && !slices.Contains(known.Policies, c.Policies[0]) {
		known.Policies = append(known.Policies, c.Policies[0])
	}
}

// grantNamer says what the ways into one namespace stand for.
type grantNamer struct {
	*World
	place   view.Placement
	current map[reach.Ref]bool
	// wanted is nil until it is first needed.
	wanted []kinds.Object
}

func (n *grantNamer) callerOf(way reach.Way, pod reach.End) Caller {
	c := Caller{Grant: n.grantOf(way, pod), Who: peerInWords(way.Peer), Ports: way.Ports, Likely: way.Likely, Doubt: way.Doubt, peers: []otherpolicy.Peer{way.Peer}}
	if way.Policy.Name != "" {
		c.Policies = []reach.Ref{way.Policy}
	}
	switch c.Grant {
	case ByException:
		c.Exception = n.Records.Exception(way.Policy.Object.GetAnnotations()[naming.ExceptionAnnotation])
		if c.Exception.Source.Kind != records.FromAny {
			c.Who = c.Exception.Source.InWords()
		}
	case Platform:
		c.Who = "the platform"
	case OwnTeam:
		c.Who = "team " + n.place.Team.Name
	case MeshProbes:
		c.Who = "the kubelet's probes"
	case NoPolicy, HostNetwork, NodePort, ByPolicy, OwnNamespace, OwnNode:
	}
	return c
}

func (n *grantNamer) grantOf(way reach.Way, pod reach.End) Grant {
	switch {
	case pod.Kind != reach.Pod:
		return HostNetwork
	case way.Policy.Name == "" && way.Peer.Entity == otherpolicy.Host:
		return OwnNode
	case way.Policy.Name == "":
		return NoPolicy
	case n.place.Team == nil || !n.IsOurs(way.Policy) || !n.isCurrent(way.Policy):
		return ByPolicy
	}
	switch way.Policy.Object.GetLabels()[naming.KindLabel] {
	case naming.KindException:
		if n.Records.Exception(way.Policy.Object.GetAnnotations()[naming.ExceptionAnnotation]) != nil {
			return ByException
		}
	case naming.KindNodePort:
		return NodePort
	case naming.KindMesh, naming.KindQuarantine:
		return MeshProbes
	case naming.KindIsolation:
		return n.isolationGrant(way.Peer)
	}
	return ByPolicy
}

func (n *grantNamer) isolationGrant(peer otherpolicy.Peer) Grant {
	switch {
	case peer.Selector == nil:
		return ByPolicy
	case !slices.Contains(reach.NamesOf(peer.Selector.Namespaces), n.place.Name):
		return Platform
	case n.place.Team.BlocksOwnTeam:
		return OwnNamespace
	}
	return OwnTeam
}

// isCurrent reports whether one of Bulkhead's policies says what the records do. Only then can they describe it.
func (n *grantNamer) isCurrent(p reach.Ref) bool {
	current, known := n.current[p]
	if known || n.planned {
		return current || n.planned
	}
	if n.wanted == nil {
		planned := Planned(n.View)
		n.wanted = append(kinds.Objects(planned.Policies(n.place.Name)), kinds.Objects(planned.CiliumPolicies(n.place.Name))...)
	}
	live, _ := p.Object.(kinds.Object)
	n.current[p] = slices.ContainsFunc(n.wanted, func(want kinds.Object) bool {
		_, plain := want.(*reach.Policy)
		return want.GetName() == p.Name && plain == (p.Kind == "") && kinds.UpToDate(live, want)
	})
	return n.current[p]
}
