package render

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file keeps the promise of no gap within one namespace: in every state between
// two writes, whatever is allowed before and after stays allowed, and whatever is
// refused before and after stays refused. Where both cannot hold, it refuses.

// standing is what a namespace holds now.
type standing struct {
	isolation *policy
	// openings are our other policies.
	openings []*policy
	// foreign is true beside someone else's ingress policy, which an allow-all of ours would void.
	foreign bool
}

func standingOf(policies []*policy, ours func(metav1.Object) bool) (live standing) {
	for _, existing := range policies {
		switch {
		case !ours(existing):
			live.foreign = live.foreign || slices.Contains(existing.Spec.PolicyTypes, networkingv1.PolicyTypeIngress)
		case existing.Name == IsolationPolicy:
			live.isolation = existing
		default:
			live.openings = append(live.openings, existing)
		}
	}
	return live
}

func (v View) policySteps(p Placement, want []*policy) []Step {
	live := standingOf(v.Facts.Policies.In(p.Name), func(o metav1.Object) bool { return v.Ours(p, o) })
	switch {
	case len(want) == 0:
		return switchOff(live)
	case live.isolation == nil:
		return switchOn(live, want[0], want[1:])
	case !sameScope(live.isolation, want[0]), live.foreign && allowsAll(live.isolation):
		// It does not isolate at all, and everything below assumes that it does.
		return append([]Step{update(live.isolation, want[0])}, needing(want[0], change(live.openings, want[1:]))...)
	}
	return change(append(live.openings, live.isolation), want)
}

// needing makes steps depend on an object. Openings depend on isolation: without it, a
// new one cuts its pods off from their own team, and removing one opens its pods to everyone.
func needing(first Object, steps []Step) []Step {
	for i := range steps {
		steps[i].Needs = append(steps[i].Needs, ID(first))
	}
	return steps
}

func switchOn(live standing, isolation *policy, openings []*policy) []Step {
	steps := change(live.openings, openings)
	if len(openings) == 0 || len(live.openings) > 0 || live.foreign {
		return append([]Step{{After: isolation}}, needing(isolation, steps)...)
	}
	open := allowAll(isolation)
	return append([]Step{{After: open, Transitional: true}}, needing(isolation, append(steps, update(open, isolation)))...)
}

func switchOff(live standing) []Step {
	var steps []Step
	var needs []string
	isolation := live.isolation
	if isolation != nil && len(live.openings) > 0 && !live.foreign && !allowsAll(isolation) {
		widen := update(isolation, allowAll(isolation))
		widen.Transitional = true
		steps, needs, isolation = append(steps, widen), []string{ID(isolation)}, widen.After.(*policy)
	}
	var removed []string
	for _, opening := range live.openings {
		steps = append(steps, Step{Before: opening, Needs: needs})
		removed = append(removed, ID(opening))
	}
	if isolation != nil {
		steps = append(steps, Step{Before: isolation, Needs: removed})
	}
	return steps
}

// change orders the writes between two sets of policies while isolation stands.
// Policies only add up, so it writes all that is new before it removes anything.
func change(live, want []*policy) []Step {
	unwanted := make(map[string]*policy, len(live))
	for _, p := range live {
		unwanted[p.Name] = p
	}
	var gains, swaps, losses, cleanup []Step
	for _, w := range want {
		l := unwanted[w.Name]
		delete(unwanted, w.Name)
		switch {
		case l == nil:
			gains = append(gains, Step{After: w})
		case InOrder(l, w):
		case covers(w, l):
			gains = append(gains, update(l, w))
		case covers(l, w):
			losses = append(losses, update(l, w))
		default:
			// An update that both gains and loses. The first can go as it is. A connection
			// that it drops may be one that a later one takes up, so each later one's new
			// rules go in ahead, as a bridge.
			if len(swaps) > 0 {
				b := bridge(w)
				if existing := unwanted[b.Name]; existing != nil {
					delete(unwanted, b.Name)
					b = existing
				} else {
					gains = append(gains, Step{After: b, Transitional: true})
				}
				cleanup = append(cleanup, Step{Before: b, Needs: []string{ID(w), ID(b)}, Transitional: true})
			}
			swaps = append(swaps, update(l, w))
		}
	}
	for _, l := range live {
		if unwanted[l.Name] != nil {
			losses = append(losses, Step{Before: l})
		}
	}
	return slices.Concat(gains, swaps, losses, cleanup)
}

func bridge(want *policy) *policy {
	b := want.DeepCopy()
	b.Name = objectName("bridge", checksum(wire(want)))
	return b
}

func allowAll(isolation *policy) *policy {
	open := &policy{ObjectMeta: *isolation.ObjectMeta.DeepCopy()}
	open.Finalizers, open.OwnerReferences = nil, nil
	open.Spec.Ingress = []rule{{}}
	open.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
	return open
}

func allowsAll(p *policy) bool { return covers(p, allowAll(p)) }

// sameScope reports whether two policies differ at most in their ingress rules.
func sameScope(a, b *policy) bool {
	x, y := a.Spec, b.Spec
	x.Ingress, y.Ingress = nil, nil
	return sameWire(&x, &y)
}

// covers reports whether a admits all that b does. It may say no when it does.
func covers(a, b *policy) bool {
	if !sameScope(a, b) {
		return false
	}
	has := make(map[string]bool, len(a.Spec.Ingress))
	for _, r := range a.Spec.Ingress {
		has[string(wire(&r))] = true
	}
	everything := has[string(wire(&rule{}))]
	return everything || !slices.ContainsFunc(b.Spec.Ingress, func(r rule) bool { return !has[string(wire(&r))] })
}
