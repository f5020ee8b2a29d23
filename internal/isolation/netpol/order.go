package netpol

import (
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file keeps the promise of no gap within one namespace: in every state between
// two writes, whatever is allowed before and after stays allowed, and whatever is
// blocked before and after stays blocked. If it must choose, it blocks a wanted connection
// for a moment. It never lets an unwanted one through.

// existing is what a namespace holds now for one direction.
type existing struct {
	isolation *policy
	// openings are Bulkhead's other policies, of either kind: those of exceptions and node ports.
	openings []kinds.Object
	// foreign is true beside someone else's policy, which a temporary allow-all would override.
	foreign bool
	// quarantined pods must stay out of such a policy.
	quarantined closed
}

func (d direction) existingOf(f *facts.Facts, namespace string, ours func(metav1.Object) bool) (live existing) {
	for _, p := range f.Policies.In(namespace) {
		switch {
		case !ours(p):
			live.foreign = live.foreign || d.limits(p)
		case isQuarantine(p):
		case p.Name == d.isolationName():
			live.isolation = p
		case directionOf(p) == d:
			live.openings = append(live.openings, p)
		}
	}
	for _, p := range f.CiliumPolicies().In(namespace) {
		if !ours(p) {
			live.foreign = live.foreign || d.isolates(p)
		} else if directionOf(p) == d && !isQuarantine(p) {
			live.openings = append(live.openings, p)
		}
	}
	live.foreign = live.foreign || d.isolatedByOthers(f, namespace, true)
	return live
}

// policySteps orders the writes for ingress.
func policySteps(v view.View, p view.Placement, want []kinds.Object, q quarantineState) []plan.Step {
	live := ingress.existingOf(v.Facts, p.Name, func(o metav1.Object) bool { return v.Ours(p, o) })
	live.foreign = live.foreign || unseenPolicies(v)
	q.limit(&live)
	return live.steps(want)
}

// steps takes the isolation policy as the first of want.
func (live *existing) steps(want []kinds.Object) []plan.Step {
	if len(want) == 0 {
		return switchOff(*live)
	}
	isolation := want[0].(*policy)
	switch {
	case live.isolation == nil:
		return switchOn(*live, isolation, want[1:])
	case !sameScope(meaning(live.isolation), meaning(isolation)), (live.foreign || live.quarantined != nil) && allowsAll(live.isolation):
		// It does not isolate at all, and everything below assumes that it does.
		return append([]plan.Step{plan.UpdateStep(live.isolation, isolation)}, plan.Needing(isolation, change(live.openings, want[1:]))...)
	}
	return change(append(live.openings, live.isolation), want)
}

// blocks reports whether an opening, without the isolation policy, would cut its pods off from all other peers.
func blocks(opening kinds.Object) bool {
	cilium, isCilium := opening.(*ciliumPolicy)
	return !isCilium || directionOf(opening).isolates(cilium)
}

// switchOn creates the isolation policy, and the other policies after it. They need it: on its own,
// a new one would cut its pods off from their own team. While they are written the isolation
// policy allows everything, unless that would open what other policies block.
func switchOn(live existing, isolation *policy, openings []kinds.Object) []plan.Step {
	steps := change(live.openings, openings)
	atOnce := func() []plan.Step { return append([]plan.Step{{After: isolation}}, plan.Needing(isolation, steps)...) }
	switch {
	case len(openings) == 0 || slices.ContainsFunc(live.openings, blocks) || live.foreign:
		return atOnce()
	case live.quarantined != nil:
		return live.openMeanwhile(isolation, atOnce)
	}
	open := allowAll(isolation)
	return append([]plan.Step{{After: open, Transitional: true}}, plan.Needing(isolation, append(steps, plan.UpdateStep(open, isolation)))...)
}

// switchOff deletes the isolation policy last. While the other policies go it allows
// everything, unless that would open what someone else's policy blocks.
//
// A CiliumNetworkPolicy that cannot be deleted never keeps a namespace isolated. If it blocks, the isolation
// policy stays with it only in the form that allows everything, which keeps its pods reachable.
func switchOff(live existing) []plan.Step {
	if live.quarantined != nil && !live.foreign {
		live.foreign = true
		if live.isolation != nil && len(live.openings) > 0 {
			return live.openMeanwhile(live.isolation, func() []plan.Step { return switchOff(live) })
		}
	}
	var steps []plan.Step
	var needs []string
	isolation := live.isolation
	if isolation != nil && len(live.openings) > 0 && !live.foreign && !allowsAll(isolation) {
		widen := plan.UpdateStep(isolation, allowAll(isolation))
		widen.Transitional = true
		steps = append(steps, widen)
		needs = []string{plan.ID(isolation)}
		isolation = widen.After.(*policy)
	}
	open := isolation != nil && !live.foreign && allowsAll(isolation)
	var removed []string
	var afterwards []plan.Step
	for _, opening := range live.openings {
		if !open && !blocks(opening) {
			afterwards = append(afterwards, plan.Step{Before: opening})
			continue
		}
		steps = append(steps, plan.Step{Before: opening, Needs: needs})
		if _, plain := opening.(*policy); plain || open && blocks(opening) {
			removed = append(removed, plan.ID(opening))
		}
	}
	if isolation != nil {
		steps = append(steps, plan.Step{Before: isolation, Needs: removed})
	}
	return append(steps, afterwards...)
}

// openMeanwhile stands in for an isolation policy that allows everything, where that would open quarantined pods.
// Temporary policies allow everything to the other pods, before and until after the steps.
func (live *existing) openMeanwhile(isolation *policy, steps func() []plan.Step) []plan.Step {
	var first, last []plan.Step
	open := allowAll(isolation)
	open.ObjectMeta = metav1.ObjectMeta{Namespace: open.Namespace, Name: open.Name, Labels: open.Labels}
	for _, b := range leaveOut(live.quarantined, bridge(open)) {
		if leftover := live.take(func(o kinds.Object) bool { return idOf(o) == idOf(b) }); len(leftover) > 0 {
			b = leftover[0]
		} else {
			first = append(first, plan.Step{After: b, Transitional: true})
		}
		last = append(last, plan.Step{Before: b, Needs: []string{plan.ID(b)}, Transitional: true})
	}
	return slices.Concat(first, steps(), last)
}

// change orders the writes between two sets of policies while the isolation policy stays.
// Policies only add up, so it writes all that is new before it removes anything.
func change(live, want []kinds.Object) []plan.Step {
	unwanted := make(map[policyID]kinds.Object, len(live))
	for _, p := range live {
		unwanted[idOf(p)] = p
	}
	var gains, swaps, losses, cleanup []plan.Step
	for _, w := range want {
		l := unwanted[idOf(w)]
		delete(unwanted, idOf(w))
		switch {
		case l == nil:
			gains = append(gains, plan.Step{After: w})
		case kinds.UpToDate(l, w):
		case covers(meaning(w), meaning(l)):
			gains = append(gains, plan.UpdateStep(l, w))
		case covers(meaning(l), meaning(w)):
			losses = append(losses, plan.UpdateStep(l, w))
		default:
			// This update allows some connections and blocks others. The first such update is safe
			// as it is, but it may block a connection that a later one is about to allow. So the new
			// rules of each later one are written beforehand, in a temporary "bridge" policy.
			if len(swaps) > 0 {
				b := bridge(w)
				if leftover := unwanted[idOf(b)]; leftover != nil {
					delete(unwanted, idOf(b))
					b = leftover
				} else {
					gains = append(gains, plan.Step{After: b, Transitional: true})
				}
				cleanup = append(cleanup, plan.Step{Before: b, Needs: []string{plan.ID(w), plan.ID(b)}, Transitional: true})
			}
			swaps = append(swaps, plan.UpdateStep(l, w))
		}
	}
	successors := sync.OnceValue(func() map[string][]string { return createdBySpec(gains) })
	for _, l := range live {
		if unwanted[idOf(l)] != nil {
			// One that only gets a new name stays in force until it has that.
			losses = append(losses, plan.Step{Before: l, Needs: slices.Clone(successors()[specOf(l)])})
		}
	}
	return slices.Concat(gains, swaps, losses, cleanup)
}

// policyID is a cheaper plan.ID. An exception's policies of both kinds have the same name.
type policyID struct {
	name  string
	plain bool
}

func idOf(o kinds.Object) policyID {
	_, plain := o.(*policy)
	return policyID{o.GetName(), plain}
}

// meaning returns a policy of any kind and direction in the form that can be compared, or nil if it has none.
func meaning(o kinds.Object) *policy {
	custom, isCustom := o.(*unstructured.Unstructured)
	switch {
	case isCustom && directionOf(o) == egress:
		return customEgressMeaning(custom)
	case isCustom:
		return ciliumMeaning(custom)
	case directionOf(o) == egress:
		return &policy{Spec: inIngressForm(o.(*policy).Spec)}
	}
	return o.(*policy)
}

func specOf(o kinds.Object) string {
	if m := meaning(o); m != nil {
		return string(kinds.Encode(&m.Spec))
	}
	return ""
}

// createdBySpec returns, for each spec, the ID of a policy that the steps create with it for good.
func createdBySpec(steps []plan.Step) map[string][]string {
	created := map[string][]string{}
	for _, step := range steps {
		if step.Before == nil && !step.Transitional {
			created[specOf(step.After)] = []string{plan.ID(step.After)}
		}
	}
	return created
}

func bridge(want kinds.Object) kinds.Object {
	b := want.DeepCopyObject().(kinds.Object)
	sum := naming.Checksum(kinds.Encode(want))
	// The start of a name tells the direction, and for a ClusterNetworkPolicy the namespace.
	switch name := want.GetName(); {
	case naming.ClusterNamespace(name) != "":
		prefix := naming.ClusterEgressPrefix(naming.ClusterNamespace(name))
		b.SetName(prefix + "bridge-" + sum + "." + strings.TrimPrefix(name, prefix))
	case naming.IsBlocking(name):
		b.SetName(naming.Object(naming.KindBlocked, "bridge-"+sum))
	case naming.IsEgress(name):
		b.SetName(naming.Object(naming.KindEgress, "bridge-"+sum))
	default:
		b.SetName(naming.Object("bridge", sum))
	}
	return b
}

func allowAll(isolation *policy) *policy {
	open := &policy{ObjectMeta: *isolation.ObjectMeta.DeepCopy()}
	open.Finalizers, open.OwnerReferences = nil, nil
	open.Spec = directionOf(isolation).spec(metav1.LabelSelector{}, rule{})
	return open
}

func allowsAll(p *policy) bool { return covers(meaning(p), meaning(allowAll(p))) }

// sameScope reports whether two policies differ at most in their ingress rules.
func sameScope(a, b *policy) bool {
	x, y := a.Spec, b.Spec
	x.Ingress, y.Ingress = nil, nil
	return kinds.SameEncoding(&x, &y)
}

// covers reports whether a allows all that b does. It errs on the side of false.
func covers(a, b *policy) bool {
	if a == nil || b == nil || !sameScope(a, b) {
		return false
	}
	has := make(map[string]bool, len(a.Spec.Ingress))
	for _, r := range a.Spec.Ingress {
		has[string(kinds.Encode(&r))] = true
	}
	everything := has[string(kinds.Encode(&rule{}))]
	return everything || !slices.ContainsFunc(b.Spec.Ingress, func(r rule) bool { return !has[string(kinds.Encode(&r))] })
}

// Removal returns the steps that delete those of a namespace's policies that are ours, in the
// order of switching isolation off. It also reports whether other people's policies remain in a direction that had some.
func Removal(f *facts.Facts, profile plugin.Profile, namespace string, ours func(metav1.Object) bool) (steps []plan.Step, othersRemain bool) {
	in, out := ingress.existingOf(f, namespace, ours), egress.existingOf(f, namespace, ours)
	othersRemain = in.foreign || out.foreign && out.isolation != nil
	closed := mayBeClosed(f, profile, false)
	in.foreign, out.foreign = in.foreign || closed, out.foreign || closed
	steps = plan.Prune(heldQuarantine(f, namespace, ours), nil, func(kinds.Object) bool { return true })
	return slices.Concat(steps, switchOff(in), lift(out, nil)), othersRemain
}

// IsPolicy reports whether an object is of a kind that Removal deletes.
func IsPolicy(o kinds.Object) bool {
	return idOf(o).plain || kinds.Of(o).GroupVersionKind == facts.CiliumPolicyKind()
}
