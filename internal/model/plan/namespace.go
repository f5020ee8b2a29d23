package plan

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// planNamespace puts the renderers' steps between those of the Namespace itself: it is
// created or labelled first, and deleted last.
func (rs Renderers) planNamespace(v view.View, p view.Placement) Plan {
	// Nothing can be created in a terminating namespace, and Kubernetes is removing the rest.
	if p.Terminating() || p.Live == nil && p.Origin != records.Created {
		// It does not remove these, and a later namespace of that name must not inherit them.
		// A quarantine's stays to the end, since the pods may still run.
		deletable := func(o kinds.Object) bool { return p.Live == nil || !naming.IsQuarantine(o.GetName()) }
		return Plan{Steps: Prune(ClusterPolicies(v, Namespace(p.Name)), nil, deletable)}
	}
	plan := rs.Render(v, Namespace(p.Name)).plan(identity(v, p))
	if step, needed := namespaceStep(v, p); needed {
		if step.Action() == Create {
			plan.Steps = Needing(step.After, plan.Steps)
		}
		plan.Steps = append([]Step{step}, plan.Steps...)
	}
	if p.Retired != nil && p.Retired.Disposition == records.Delete {
		// Until the deletion succeeds it is retired like any other.
		plan.Steps = append(plan.Steps, Step{Before: p.Live})
		plan.Fingerprint = 0
	}
	return plan
}

// EndTrust returns the first step of a namespace's plan, if that takes it out of the platform.
func EndTrust(v view.View, namespace string) (Step, bool) {
	p := v.Place(namespace)
	step, _ := namespaceStep(v, p)
	return step, step.EndsTrust && !p.Terminating()
}

// namespaceStep returns the write that the Namespace object itself needs, if any.
func namespaceStep(v view.View, p view.Placement) (Step, bool) {
	if !p.Managed() {
		return Step{}, false
	}
	labels := v.NamespaceLabels(p)
	if p.Live == nil {
		return Step{After: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Name, Labels: labels}}}, true
	}
	if maps.Equal(labels, p.Live.Labels) {
		return Step{}, false
	}
	after := *p.Live
	after.Labels = labels
	_, labelled := p.Live.Labels[naming.TeamLabel]
	return Step{Before: p.Live, After: &after, EndsTrust: !labelled && p.Team != nil}, true
}

// identity is what the wanted labels of the Namespace itself depend on.
func identity(v view.View, p view.Placement) string {
	var team, uid string
	if p.Team != nil {
		team = p.Team.Name
	}
	// Only a namespace that Bulkhead created is still the same one after it was deleted.
	if p.Origin != records.Created && p.Live != nil {
		uid = string(p.Live.UID)
	}
	return fmt.Sprintln(v.Records.Install().ID, team, uid, p.Origin, p.Released())
}
