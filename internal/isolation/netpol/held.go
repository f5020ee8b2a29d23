package netpol

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file compares what the live policies open with what the records call for. The two
// differ for a moment after each change, and for as long as writes fail or are on hold.

// Difference says how the cluster differs from an exception.
type Difference int

// StillOpen is reported if both differences hold.
const (
	NoDifference Difference = iota
	// NotApplied says that a policy is missing, or allows less than the exception.
	NotApplied
	// StillOpen says that a policy allows what the exception does not.
	StillOpen
)

// Compare compares an exception with its policies: in those namespaces of its target that should be isolated,
// and in those of its source that should be restricted.
func Compare(v view.View, e *records.Exception) Difference {
	namespaces := v.RestrictedCallers(e.Source)
	for _, p := range v.TargetPlaces(e.Target) {
		if v.Isolated(p) {
			namespaces = append(namespaces, p.Name)
		}
	}
	if e.AcrossTeams() {
		namespaces = append(namespaces, holding(v, e)...)
		slices.Sort(namespaces)
	}
	if len(namespaces) == 0 {
		return NoDifference
	}
	active := Resolve(v, e).Status == Active
	difference := NoDifference
	for _, name := range slices.Compact(namespaces) {
		p := v.Place(name)
		if p.Terminating() {
			continue
		}
		wanted, live := ExceptionObjects(v, p, e), heldFor(v, p, e)
		for _, l := range live {
			// A dormant one may keep its policies. On Cilium its NetworkPolicy then allows nothing.
			if !withinSome(l, wanted) || !active && (!idOf(l).plain || !v.Plugin().Can(plugin.Entities)) {
				return StillOpen
			}
		}
		if active && slices.ContainsFunc(wanted, func(want kinds.Object) bool { return !withinSome(want, live) }) {
			difference = NotApplied
		}
	}
	return difference
}

// holding returns the isolated namespaces that have a NetworkPolicy of an exception, whether or not its selector still matches their team.
func holding(v view.View, e *records.Exception) (namespaces []string) {
	v.Facts.Policies.Find(func(live *policy) bool {
		if live.Annotations[naming.ExceptionAnnotation] == e.ID && v.Isolated(v.Place(live.Namespace)) {
			namespaces = append(namespaces, live.Namespace)
		}
		return false
	})
	return namespaces
}

// ExceptionObjects returns the policies of all kinds that an exception should have for a namespace at either of its ends.
func ExceptionObjects(v view.View, p view.Placement, e *records.Exception) (wanted []kinds.Object) {
	if v.LeadsInto(e.Target, p) {
		wanted = append(kinds.Objects(ExceptionPolicies(v, p, e)), kinds.Objects(ExceptionCiliumPolicies(v, p, e))...)
	}
	if v.Restricted(p) && v.CallsFrom(e.Source, p) {
		wanted = append(wanted, EgressObjects(v, p, e)...)
	}
	return wanted
}

// heldFor returns those that it has.
func heldFor(v view.View, p view.Placement, e *records.Exception) []kinds.Object {
	live := kinds.Objects(v.Facts.Policies.Prefixed(p.Name, naming.Prefix))
	live = append(live, kinds.Objects(v.Facts.CiliumPolicies().Prefixed(p.Name, naming.Prefix))...)
	live = slices.DeleteFunc(live, func(o kinds.Object) bool { return !v.Ours(p, o) })
	if e.Target.Kind == records.ToDomain {
		live = append(live, plan.ClusterPolicies(v, plan.Namespace(p.Name))...)
	}
	return slices.DeleteFunc(live, func(o kinds.Object) bool { return o.GetAnnotations()[naming.ExceptionAnnotation] != e.ID })
}

// WhyUnknown says why Compare may miss a policy that is no NetworkPolicy, or a pod with a named port. It returns "" if it cannot.
func WhyUnknown(v view.View, e *records.Exception) string {
	if why := v.WhyPodsUnknown(); why != "" && e.NamedPodPorts() != nil {
		return why
	}
	restricted := e.Target.Outside() && v.RestrictedCallers(e.Source) != nil
	if kind, _ := v.Facts.ClusterPolicyKind(); restricted && e.Target.Kind == records.ToDomain && v.Domains().By == view.ClusterBackend {
		return v.WhyUnknown(kind.Part)
	}
	usesCilium := entitiesOf(e.Source.Kind) != nil || restricted && (e.Target.Kind == records.ToDomain || e.Target.Kind == records.ToAPIServer)
	if !usesCilium || !v.MayHaveEntities() {
		return ""
	}
	return v.WhyUnknown(facts.CiliumPolicies)
}

// Excess returns the NetworkPolicies of exceptions, node ports and meshes, in a namespace that should be isolated, that allow more than the records do.
func Excess(v view.View, p view.Placement) []*networkingv1.NetworkPolicy {
	return excess(v, p, &v.Facts.Policies)
}

// ExcessCilium is Excess for CiliumNetworkPolicies.
func ExcessCilium(v view.View, p view.Placement) []*unstructured.Unstructured {
	return excess(v, p, v.Facts.CiliumPolicies())
}

func excess[T any, P interface {
	*T
	kinds.Object
}](v view.View, p view.Placement, table *facts.Table[T]) (found []*T) {
	if !v.Isolated(p) {
		return nil
	}
	for _, held := range table.Prefixed(p.Name, naming.Prefix) {
		live := P(held)
		var wanted []kinds.Object
		switch live.GetLabels()[naming.KindLabel] {
		case naming.KindException:
			if directionOf(live) == egress && !v.Restricted(p) {
				continue // It allows nothing that an open team may not reach.
			}
			if e := v.Records.Exception(live.GetAnnotations()[naming.ExceptionAnnotation]); e != nil {
				wanted = ExceptionObjects(v, p, e)
			}
		case naming.KindNodePort:
			wanted = kinds.Objects(nodePortPolicies(v, p))
		case naming.KindMesh:
			wanted = kinds.Objects(probePolicies(v, p))
		default:
			continue
		}
		if v.Ours(p, live) && !withinSome(live, wanted) {
			found = append(found, held)
		}
	}
	return found
}

// withinSome reports whether one of others, of the same kind, allows all that a policy does.
func withinSome(one kinds.Object, others []kinds.Object) bool {
	a := meaning(one)
	return a != nil && slices.ContainsFunc(others, func(other kinds.Object) bool {
		b := meaning(other)
		return b != nil && idOf(one).plain == idOf(other).plain && within(a, b)
	})
}

// within reports whether b allows all that a does. Unlike covers it looks inside the rules, so that one more port
// or node is told from one fewer. It errs on the side of false.
func within(a, b *policy) bool {
	if kinds.SameEncoding(&a.Spec, &b.Spec) {
		return true
	}
	return sameScope(a, b) && everyHas(a.Spec.Ingress, b.Spec.Ingress, func(x, y *rule) bool {
		// An empty list stands for all.
		return (len(y.Ports) == 0 || len(x.Ports) > 0 && everyHas(x.Ports, y.Ports, samePort)) &&
			(len(y.From) == 0 || len(x.From) > 0 && everyHas(x.From, y.From, peerWithin))
	})
}

func samePort(a, b *networkingv1.NetworkPolicyPort) bool { return kinds.SameEncoding(a, b) }

func peerWithin(a, b *networkingv1.NetworkPolicyPeer) bool {
	if a.IPBlock != nil && b.IPBlock != nil {
		return a.IPBlock.CIDR == b.IPBlock.CIDR && slices.Equal(a.IPBlock.Except, b.IPBlock.Except)
	}
	x, y := namedBy(a), namedBy(b)
	return kinds.SameEncoding(a, b) || x != nil && y != nil && everyHas(x, y, func(x, y *string) bool { return *x == *y })
}

// namedBy returns the namespaces of a peer that namespacesPeer could have made, or nil.
func namedBy(peer *networkingv1.NetworkPolicyPeer) []string {
	if s := peer.NamespaceSelector; s != nil && len(s.MatchExpressions) == 1 && kinds.SameEncoding(peer, new(namespacesPeer(s.MatchExpressions[0].Values...))) {
		return s.MatchExpressions[0].Values
	}
	return nil
}

// everyHas reports whether each of some matches one of all. Both are usually in the same order, so each search goes on from the last match.
func everyHas[T any](some, all []T, matches func(one, other *T) bool) bool {
	at := 0
	for i := range some {
		tried := 0
		for tried < len(all) && !matches(&some[i], &all[at]) {
			at = (at + 1) % len(all)
			tried++
		}
		if tried == len(all) {
			return false
		}
	}
	return true
}
