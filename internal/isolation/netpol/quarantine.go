package netpol

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file renders quarantines. Two NetworkPolicies select the pods and allow nothing, whatever the switches say, and
// closed.go takes the pods out of those that allow. Where a policy can deny, a third overrides other people's too.

func quarantinesIn(v view.View, p view.Placement) (all []*records.Quarantine) {
	if p.Team == nil || v.Records.Count(records.KindQuarantine) == 0 {
		return nil
	}
	for q := range v.Records.QuarantinesOf(p.Team.Name) {
		if q.WholeTeam() || q.Namespace == p.Name {
			all = append(all, q)
		}
	}
	return all
}

// QuarantineSelectors returns the labels of a quarantine's pods: those that its service selected at the start, and those that it selects now.
func QuarantineSelectors(v view.View, q *records.Quarantine) []map[string]string {
	if q.WholeTeam() {
		return []map[string]string{nil}
	}
	first, now := closingSelector(v, q.Namespace, q.Selector), closingSelector(v, q.Namespace, v.Service(q.Namespace, q.Service).Selector)
	if len(now) == 0 || labels.ValidatedSetSelector(first).Matches(labels.Set(now)) {
		return []map[string]string{first}
	}
	return []map[string]string{first, now}
}

func quarantinedPods(v view.View, p view.Placement) (pods closed) {
	for _, q := range quarantinesIn(v, p) {
		pods = append(pods, QuarantineSelectors(v, q)...)
	}
	return pods
}

// wantedQuarantine returns the policies of a namespace's quarantines. Each one's deny comes first: it alone closes everything at once.
func wantedQuarantine(v view.View, p view.Placement) (wanted []kinds.Object) {
	for _, q := range quarantinesIn(v, p) {
		for _, selector := range QuarantineSelectors(v, q) {
			subject, pods := "team", metav1.LabelSelector{MatchLabels: selector}
			if !q.WholeTeam() {
				subject = q.Service + "-" + naming.Checksum(kinds.Encode(&pods))
			}
			var objects []kinds.Object
			if deny := quarantineDeny(v, p, subject, pods); deny != nil {
				objects = append(objects, deny)
			}
			objects = append(objects,
				newPolicy(v, p, naming.KindQuarantine, naming.Object(naming.KindQuarantine, "in-"+subject), selector, probeRules(v, p)...),
				newEgressPolicy(v, p, naming.KindQuarantine, naming.Object(naming.KindQuarantine, "out-"+subject), pods))
			for _, o := range objects {
				o.SetAnnotations(map[string]string{naming.QuarantineAnnotation: q.ID})
			}
			wanted = append(wanted, objects...)
		}
	}
	return wanted
}

// quarantineDeny returns nil where no policy can deny.
func quarantineDeny(v view.View, p view.Placement, subject string, pods metav1.LabelSelector) (deny *unstructured.Unstructured) {
	denying := v.Denying()
	table := v.Facts.CiliumPolicies()
	switch denying.By {
	case view.CiliumBackend:
		deny = ciliumQuarantine(v, p, subject, pods)
	case view.ClusterBackend:
		deny, table = clusterQuarantine(v, p, subject, pods), v.Facts.ClusterPolicies()
	case view.NoBackend, view.PlainBackend:
		return nil
	}
	if !denying.Works() && table.Get(deny.GetNamespace(), deny.GetName()) == nil {
		return nil
	}
	return deny
}

// ciliumQuarantine denies every caller but the pod's own node, since the kubelet's probes come from there.
// The entities all, cluster and kube-apiserver can each match that node.
func ciliumQuarantine(v view.View, p view.Placement, subject string, pods metav1.LabelSelector) *ciliumPolicy {
	entities := []string{"remote-node", "ingress", "unmanaged", "init"}
	if probeRules(v, p) == nil {
		entities = append(entities, "world")
	}
	everyPod := metav1.LabelSelector{MatchExpressions: []requirement{
		{Key: "k8s:" + ciliumNamespaceLabel, Operator: metav1.LabelSelectorOpExists},
		// Without this, it would be the pods of this cluster alone.
		{Key: "k8s:io.cilium.k8s.policy.cluster", Operator: metav1.LabelSelectorOpExists},
	}}
	deny := newCiliumPolicy(v, p, naming.KindQuarantine, naming.Object(naming.KindQuarantine, subject), ciliumSpec{
		EndpointSelector: pods,
		IngressDeny:      []ciliumRule{{FromEntities: entities}, {FromEndpoints: []metav1.LabelSelector{everyPod}}},
		EgressDeny:       []ciliumEgressRule{{ToEntities: []string{"all"}}},
	})
	// It may isolate, and older definitions lack the field.
	unstructured.RemoveNestedField(deny.Object, "spec", "enableDefaultDeny")
	return deny
}

// clusterQuarantine cannot deny callers other than pods: the kind has no peer for them.
func clusterQuarantine(v view.View, p view.Placement, subject string, pods metav1.LabelSelector) *unstructured.Unstructured {
	name := naming.Admission(naming.ClusterQuarantinePrefix(p.Name)+subject, v.Home)
	deny := newClusterPolicy(v, naming.KindQuarantine, name, denyPriority, clusterSubject(p, pods), []any{
		object{"action": "Deny", "to": []any{object{"namespaces": object{}}, object{"networks": []any{"0.0.0.0/0", "::/0"}}}},
	})
	deny.Object["spec"].(object)["ingress"] = []any{object{"action": "Deny", "from": []any{object{"namespaces": object{}}}}}
	return deny
}

func isQuarantine(o kinds.Object) bool { return naming.IsQuarantine(o.GetName()) }

// heldQuarantine returns the namespaced policies of quarantines that the facts show. Those that deny come last.
func heldQuarantine(f *facts.Facts, namespace string, ours func(metav1.Object) bool) []kinds.Object {
	const prefix = naming.Prefix + naming.KindQuarantine
	held := append(kinds.Objects(f.Policies.Prefixed(namespace, prefix)), kinds.Objects(f.CiliumPolicies().Prefixed(namespace, prefix))...)
	return slices.DeleteFunc(held, func(o kinds.Object) bool { return !ours(o) })
}

// quarantineState is what a namespace has, and should have, of quarantines' policies.
type quarantineState struct {
	live, wanted []kinds.Object
	pods         closed
}

func quarantineOf(v view.View, p view.Placement) quarantineState {
	live := heldQuarantine(v.Facts, p.Name, func(o metav1.Object) bool { return v.Ours(p, o) })
	inAdminTier := slices.DeleteFunc(plan.ClusterPolicies(v, plan.Namespace(p.Name)), func(o kinds.Object) bool { return !isQuarantine(o) })
	return quarantineState{append(live, inAdminTier...), wantedQuarantine(v, p), quarantinedPods(v, p)}
}

// limit keeps the other steps from opening quarantined pods, even for a moment. That includes those of one that is ending.
func (q quarantineState) limit(live *existing) {
	live.quarantined = slices.Clone(q.pods)
	for _, ending := range q.ends() {
		live.quarantined = append(live.quarantined, podsOf(ending.Before).MatchLabels)
	}
}

func (q quarantineState) ends() []plan.Step {
	return plan.Prune(q.live, q.wanted, func(kinds.Object) bool { return true })
}

func (q quarantineState) starts() (steps []plan.Step) {
	for _, want := range q.wanted {
		var live kinds.Object
		if i := slices.IndexFunc(q.live, func(o kinds.Object) bool { return plan.ID(o) == plan.ID(want) }); i >= 0 {
			live = q.live[i]
		}
		steps = append(steps, plan.Converge(live, want)...)
	}
	return steps
}

// around puts the other steps of a namespace between those that start its quarantines and those that end them.
func (q quarantineState) around(v view.View, p view.Placement, steps []plan.Step) []plan.Step {
	if len(q.live)+len(q.wanted) == 0 {
		return steps
	}
	first, last := q.starts(), q.ends()
	// A quarantine does not wait for the phases of another change that is under way.
	if len(first) > 0 || stillAllows(v, p, q.pods) {
		steps = plan.InPhase(plan.AtOnce, steps)
	}
	for i, step := range steps {
		o := step.Object()
		closes := o.GetName() == directionOf(o).isolationName() || naming.IsBlocking(o.GetName())
		if closes && step.After != nil {
			last = plan.Needing(o, last)
		}
		// Without either policy, the pods would be open.
		if closes && (step.After == nil || naming.IsBlocking(o.GetName())) {
			for _, start := range first {
				if idOf(start.Object()).plain {
					plan.Needing(start.Object(), steps[i:i+1])
				}
			}
		}
		if len(last) > 0 {
			last = plan.InPhase(max(last[0].Phase, step.Phase), last)
		}
	}
	return slices.Concat(first, steps, last)
}

// stillAllows reports whether a live policy of Bulkhead's allows a connection of closed pods, other than a mesh's probes.
func stillAllows(v view.View, p view.Placement, pods closed) bool {
	live := append(kinds.Objects(v.Facts.Policies.In(p.Name)), kinds.Objects(v.Facts.CiliumPolicies().In(p.Name))...)
	live = slices.DeleteFunc(live, func(o kinds.Object) bool { return !v.Ours(p, o) })
	return slices.ContainsFunc(append(live, plan.ClusterPolicies(v, plan.Namespace(p.Name))...), func(o kinds.Object) bool {
		return !isQuarantine(o) && o.GetName() != probePolicyName() && allowsSome(o) && pods.overlaps(podsOf(o))
	})
}

// allowsSome reports whether a NetworkPolicy or a CiliumNetworkPolicy, anyone's, has a rule that allows.
func allowsSome(o kinds.Object) bool {
	if plain, isPlain := o.(*policy); isPlain {
		return len(plain.Spec.Ingress)+len(plain.Spec.Egress) > 0
	}
	fields := o.(*unstructured.Unstructured).Object
	spec, _ := fields["spec"].(object)
	return spec["ingress"] != nil || spec["egress"] != nil || fields["specs"] != nil
}

// QuarantineApplied reports whether the facts show a quarantine's policies, and none of Bulkhead's that allows what they block.
func QuarantineApplied(v view.View, q *records.Quarantine) bool {
	return !slices.ContainsFunc(v.TargetPlaces(q.Subject()), func(named view.Placement) bool {
		p := v.Place(named.Name)
		if p.Live == nil {
			return false
		}
		missing := slices.ContainsFunc(quarantineOf(v, p).starts(), func(s plan.Step) bool { return s.Object().GetAnnotations()[naming.QuarantineAnnotation] == q.ID })
		return p.Team == nil || missing || stillAllows(v, p, QuarantineSelectors(v, q))
	})
}

// QuarantineOfSource returns the quarantine that covers all of a source, or nil.
func QuarantineOfSource(v view.View, s records.Source) *records.Quarantine {
	if v.Records.Count(records.KindQuarantine) == 0 {
		return nil
	}
	team := v.CallingTeam(s)
	if team == nil {
		return nil
	}
	return v.Records.QuarantineOver(records.Target{Team: team.Name, Namespace: s.Namespace, Service: s.Service})
}
