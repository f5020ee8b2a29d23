package netpol

import (
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is order.go for what leaves a namespace, and for the order between the two directions.

// EgressChange says what becomes of a namespace's restriction, or of the admin tier's deny.
type EgressChange int

// The changes.
const (
	NoEgressChange EgressChange = iota
	Restricting
	Lifting
)

// EgressChangeOf compares what the records call for with the policies in force.
func EgressChangeOf(v view.View, key plan.Key) EgressChange {
	if key.Scope == plan.ScopeNamespace {
		return restrictionChange(v, v.Place(key.Name))
	}
	out := Renderer{}.Render(v, key)
	switch steps := slices.Concat(out.Steps, out.Cleanup); {
	case len(steps) == 0:
		return NoEgressChange
	case steps[0].Phase == plan.AtOnce:
		return Restricting
	}
	return Lifting
}

func restrictionChange(v view.View, p view.Placement) EgressChange {
	switch restricted := v.Restricted(p); {
	case p.Live == nil || p.Terminating():
	case restricted && Unrestricted(v, p.Name):
		return Restricting
	case !restricted && v.Facts.Policies.Get(p.Name, naming.EgressPolicy()) != nil:
		return Lifting
	}
	return NoEgressChange
}

// bothDirections puts the steps of a namespace in their phases.
func bothDirections(v view.View, p view.Placement, in, out []plan.Step) []plan.Step {
	if slices.ContainsFunc(in, admitsWithoutEgress) && (v.Facts.Policies.Get(p.Name, naming.IsolationPolicy) != nil || len(v.Foreign(p)) > 0) {
		in = plan.InPhase(plan.Opens, in)
	}
	if len(out) == 0 {
		return in
	}
	switch restrictionChange(v, p) {
	case Lifting:
		return append(in, plan.InPhase(plan.Lifts, out)...)
	case NoEgressChange:
		if slices.ContainsFunc(out, acceptsInAdminTier) {
			out = plan.InPhase(plan.Opens, out)
		}
	case Restricting:
		// Unless the namespace is open meanwhile, and would be cut off from the domain when it closes.
		for i, step := range out {
			if acceptsInAdminTier(step) && !out[0].Transitional {
				out[i].Phase = plan.Opens
			}
		}
	}
	return append(out, in...)
}

// acceptsInAdminTier is true of a step that allows a domain, which may lead into a range that is about to be denied.
func acceptsInAdminTier(step plan.Step) bool {
	return step.After != nil && step.After.GetNamespace() == ""
}

// admitsWithoutEgress is false only for a step that admits no one, or only pods whose exception lets them out too.
func admitsWithoutEgress(step plan.Step) bool {
	if step.Object().GetName() == naming.IsolationPolicy {
		return true
	}
	written, plain := step.After.(*policy)
	return plain && slices.ContainsFunc(written.Spec.Ingress, func(r rule) bool { return len(r.From) == 0 || r.From[0].NamespaceSelector == nil })
}

// egressSteps takes the policy that restricts the namespace as the first of want, and any that denies as the first of blocking.
func egressSteps(v view.View, p view.Placement, want, blocking []kinds.Object, q quarantineState) []plan.Step {
	live := egress.existingOf(v.Facts, p.Name, func(o metav1.Object) bool { return v.Ours(p, o) })
	live.openings = append(live.openings, slices.DeleteFunc(plan.ClusterPolicies(v, plan.Namespace(p.Name)), isQuarantine)...)
	if live.isolation == nil && len(live.openings)+len(want)+len(blocking) == 0 {
		return nil
	}
	live.foreign = live.foreign || unseenPolicies(v)
	q.limit(&live)
	// A NetworkPolicy for the blocked ranges stays among the openings: it allows.
	denies := live.take(func(o kinds.Object) bool { return naming.IsBlocking(o.GetName()) && !idOf(o).plain })
	var first, last []plan.Step
	if len(blocking) > 0 && !idOf(blocking[0]).plain {
		first, last = denySteps(v.Facts.CiliumPolicies().Get(p.Name, blocking[0].GetName()), v.BlockedRanges(),
			func(ranges []netip.Prefix) *ciliumPolicy { return ciliumDenyPolicy(v, p, ranges) })
	}
	last = append(last, plan.Prune(denies, blocking, func(kinds.Object) bool { return true })...)
	var middle []plan.Step
	if len(want) == 0 {
		middle = lift(live, slices.DeleteFunc(slices.Clone(blocking), func(o kinds.Object) bool { return !idOf(o).plain }))
	} else {
		middle, last = live.steps(want), plan.Needing(want[0], last)
	}
	for i, step := range middle {
		// Only the deny keeps an open namespace, or a domain, from the new ranges.
		if len(first) > 0 && (len(want) == 0 || step.After != nil && !idOf(step.After).plain) {
			plan.Needing(first[0].After, middle[i:i+1])
		}
	}
	return slices.Concat(first, middle, last)
}

// lift ends a restriction, if there is one, once the objects for the blocked ranges are in force.
func lift(live existing, blocking []kinds.Object) []plan.Step {
	steps := change(live.take(func(o kinds.Object) bool { return naming.IsBlocking(o.GetName()) }), blocking)
	// Those allow everything else, so the restricting policy need not, and must not.
	live.foreign = live.foreign || slices.ContainsFunc(blocking, blocks)
	off := switchOff(live)
	for _, step := range steps {
		if step.After != nil {
			off = plan.Needing(step.After, off)
		}
	}
	return append(steps, off...)
}

// take removes the openings that match, and returns them.
func (live *existing) take(matches func(kinds.Object) bool) (taken []kinds.Object) {
	for _, o := range live.openings {
		if matches(o) {
			taken = append(taken, o)
		}
	}
	live.openings = slices.DeleteFunc(live.openings, matches)
	return taken
}
