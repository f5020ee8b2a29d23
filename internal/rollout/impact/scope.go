package impact

import (
	"maps"
	"reflect"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file finds where a change can make a difference, so that a small change reads and evaluates little.

// difference is how one namespace differs between the worlds.
type difference struct {
	in, out half
	// relabelled says that its labels differ, so that selectors anywhere may match it differently.
	relabelled bool
	deleted    bool
}

// half is how the policies for one direction differ.
type half struct {
	// removed and added hold the policies of only one world. A changed policy is in both.
	removed, added reach.Policies
	// switched says that connections may change which none of those policies allows: in one of the
	// worlds Bulkhead does not close the namespace in this direction, or a policy does more than allow.
	switched bool
	// peers holds, sorted, the namespaces whose pods the NetworkPolicies allow differently. It is complete only with peersKnown.
	peers      []string
	peersKnown bool
}

func (h *half) differs() bool { return count(h.removed)+count(h.added) > 0 }

// tightens reports whether anything in the namespace may lose a caller.
func (d *difference) tightens() bool {
	return d != nil && (d.in.switched || d.deleted || count(d.in.removed) > 0)
}

// tightensOutgoing reports whether anything in the namespace may lose a target.
func (d *difference) tightensOutgoing() bool {
	return d != nil && (d.out.switched || d.relabelled || count(d.out.removed) > 0)
}

func (d *difference) changesOutgoing() bool { return d != nil && (d.relabelled || d.out.differs()) }

func (d *difference) changesIncoming() bool {
	return d != nil && (d.relabelled || d.deleted || d.in.differs())
}

type scope struct{ differences map[string]*difference }

func newScope(before, after *check.World, candidates []string) scope {
	s := scope{map[string]*difference{}}
	for _, name := range candidates {
		was, is := before.Place(name), after.Place(name)
		if is.Live == nil {
			continue // Nothing runs there yet.
		}
		old, next := before.PoliciesFor(name), after.PoliciesFor(name)
		removed, added := only(old, next), only(next, old)
		d := &difference{
			in: ingress.half(removed, added), out: egress.half(removed, added), deleted: isDeleted(is) && !isDeleted(was),
			relabelled: !maps.Equal(before.PlaceholderPod(name, nil).NamespaceLabels, after.PlaceholderPod(name, nil).NamespaceLabels),
		}
		d.in.switched = d.in.switched || d.in.differs() && !(isolates(old.Plain) && isolates(next.Plain))
		d.out.switched = d.out.switched || d.out.differs() && !(restricts(old.Plain) && restricts(next.Plain))
		if d.changesIncoming() || d.changesOutgoing() {
			s.differences[name] = d
		}
	}
	return s
}

func isDeleted(p view.Placement) bool {
	return p.Retired != nil && p.Retired.Disposition == records.Delete
}

// direction is the way into pods, or the way out of them.
type direction networkingv1.PolicyType

const (
	ingress = direction(networkingv1.PolicyTypeIngress)
	egress  = direction(networkingv1.PolicyTypeEgress)
)

func (d direction) listedIn(p *reach.Policy) bool {
	return slices.Contains(p.Spec.PolicyTypes, networkingv1.PolicyType(d))
}

// mayLimit counts rules that the policy's types leave out, as some plugins do.
func (d direction) mayLimit(p *reach.Policy) bool {
	return d.listedIn(p) || d == ingress && len(p.Spec.Ingress) > 0 || d == egress && len(p.Spec.Egress) > 0
}

func (d direction) of(p *otherpolicy.Policy) *otherpolicy.Direction {
	if d == ingress {
		return &p.Ingress
	}
	return &p.Egress
}

func (d direction) half(removed, added reach.Policies) half {
	h := half{removed: d.keep(removed), added: d.keep(added)}
	h.switched = slices.ContainsFunc(slices.Concat(h.removed.Plain, h.added.Plain), bothWays) ||
		slices.ContainsFunc(slices.Concat(h.removed.Others, h.added.Others), func(p *otherpolicy.Policy) bool { return !onlyAllows(d.of(p)) })
	h.peers, h.peersKnown = d.differingPeers(h.removed.Plain, h.added.Plain)
	return h
}

func (d direction) keep(p reach.Policies) reach.Policies {
	return reach.Policies{
		Plain:  slices.DeleteFunc(slices.Clone(p.Plain), func(p *reach.Policy) bool { return !d.mayLimit(p) }),
		Others: slices.DeleteFunc(slices.Clone(p.Others), func(p *otherpolicy.Policy) bool { return !d.of(p).Applies() }),
	}
}

// closedBy reports whether the policy of a name selects every pod. Each other policy then only adds to it.
func (d direction) closedBy(name string, policies []*reach.Policy) bool {
	return slices.ContainsFunc(policies, func(p *reach.Policy) bool {
		return p.Name == name && p.Spec.PodSelector.Size() == 0 && d.listedIn(p) && !bothWays(p)
	})
}

func isolates(policies []*reach.Policy) bool {
	return ingress.closedBy(naming.IsolationPolicy, policies)
}

func restricts(policies []*reach.Policy) bool {
	return egress.closedBy(naming.EgressPolicy(), policies)
}

// bothWays is true of one of Bulkhead's policies only after someone has edited it.
func bothWays(p *reach.Policy) bool { return ingress.mayLimit(p) && egress.mayLimit(p) }

func onlyAllows(d *otherpolicy.Direction) bool {
	return d.Opaque == "" && !slices.ContainsFunc(d.Rules, func(r otherpolicy.Rule) bool { return r.Action != otherpolicy.Accept })
}

func count(p reach.Policies) int { return len(p.Plain) + len(p.Others) }

// only returns the policies that others does not hold.
func only(policies, others reach.Policies) (found reach.Policies) {
	plain := make(map[string]*reach.Policy, len(others.Plain))
	for _, p := range others.Plain {
		plain[p.Name] = p
	}
	for _, p := range policies.Plain {
		if other := plain[p.Name]; other == nil || other != p && !kinds.SameEncoding(&p.Spec, &other.Spec) {
			found.Plain = append(found.Plain, p)
		}
	}
	rest := make(map[string]reach.Ref, len(others.Others))
	for _, p := range others.Others {
		rest[p.String()] = p.Ref
	}
	for _, p := range policies.Others {
		if other, held := rest[p.String()]; !held || !sameSpec(p.Ref, other) {
			found.Others = append(found.Others, p)
		}
	}
	return found
}

// sameSpec compares two policies of another kind than NetworkPolicy. One that stands for an unread kind has no object.
func sameSpec(p, other reach.Ref) bool {
	a, _ := p.Object.(*unstructured.Unstructured)
	b, _ := other.Object.(*unstructured.Unstructured)
	return a == b || a != nil && b != nil && reflect.DeepEqual(a.Object["spec"], b.Object["spec"]) && reflect.DeepEqual(a.Object["specs"], b.Object["specs"])
}

// Targets returns, sorted, the namespaces whose incoming connections can change. A connection can
// change only if it goes into one of them, or comes from one of the Sources.
func (s scope) Targets() []string { return s.where((*difference).changesIncoming) }

// Sources returns, sorted, the namespaces whose outgoing connections can change.
func (s scope) Sources() []string { return s.where((*difference).changesOutgoing) }

func (s scope) where(holds func(*difference) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.differences)), func(name string) bool { return !holds(s.differences[name]) })
}

// Isolates reports whether a namespace that was open becomes isolated.
func (c *Comparison) Isolates() bool {
	for name, d := range c.differences {
		if d.in.switched && isolates(c.after.Policies(name)) && !isolates(c.before.Policies(name)) {
			return true
		}
	}
	return false
}

// mayChange is false only if no connection from one namespace into another can change. It reads no pods.
// Either is "" for an end that is not a pod.
func (c *Comparison) mayChange(source, target string) bool {
	from, to := c.differences[source], c.differences[target]
	switch {
	case from != nil && from.relabelled, to != nil && (to.relabelled || to.deleted):
		return true
	case from != nil && c.mayConcern(&from.out, target, mayAllowTo):
		return true
	}
	return to != nil && c.mayConcern(&to.in, source, reach.MayAllowFrom)
}

// mayConcern is false only if the policies that differ decide nothing about the pods of a peer's namespace.
func (c *Comparison) mayConcern(h *half, peer string, mayAllow func(*reach.Policy, string, map[string]string) bool) bool {
	switch {
	case !h.differs():
		return false
	case h.switched, len(h.removed.Others)+len(h.added.Others) > 0, peer == "", c.after.Facts.Namespaces.Get("", peer) == nil:
		return true
	case h.peersKnown:
		_, found := slices.BinarySearch(h.peers, peer)
		return found
	}
	labels := c.after.PlaceholderPod(peer, nil).NamespaceLabels
	names := func(p *reach.Policy) bool { return mayAllow(p, peer, labels) }
	return slices.ContainsFunc(h.removed.Plain, names) || slices.ContainsFunc(h.added.Plain, names)
}

// mayAllowTo is reach.MayAllowFrom for the way out, whose rules have the same form.
func mayAllowTo(p *reach.Policy, namespace string, namespaceLabels map[string]string) bool {
	mirrored := reach.Policy{ObjectMeta: p.ObjectMeta}
	for _, r := range p.Spec.Egress {
		mirrored.Spec.Ingress = append(mirrored.Spec.Ingress, networkingv1.NetworkPolicyIngressRule{From: r.To})
	}
	return reach.MayAllowFrom(&mirrored, namespace, namespaceLabels)
}

// pathMayChange is mayChange for one path. It evaluates only the policies that differ, of which there
// are usually few, while a namespace may hold hundreds.
func (c *Comparison) pathMayChange(p reach.Connection) bool {
	from, to := c.differences[p.Source.Namespace], c.differences[p.Target.Namespace]
	if from != nil && from.relabelled || to != nil && (to.relabelled || to.deleted) {
		return true
	}
	p = c.after.Relabel(p)
	return from != nil && from.out.mayDecide(p, c.after.EgressUnder) || to != nil && to.in.mayDecide(p, c.after.IngressUnder)
}

func (h *half) mayDecide(p reach.Connection, evaluate func(reach.Connection, reach.Policies) reach.Side) bool {
	matches := func(s reach.Side) bool { return len(s.Allowing)+len(s.Decisions) > 0 || !s.Certain() }
	return h.switched || h.differs() && (matches(evaluate(p, h.removed)) || matches(evaluate(p, h.added)))
}
