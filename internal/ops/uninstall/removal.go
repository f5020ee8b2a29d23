package uninstall

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
)

// removal is the writes that take an install out of the namespaces. It needs no records.
type removal struct {
	// Guardrails go first, since they would deny the rest.
	Guardrails []plan.Step
	// Objects holds the steps of each namespace, in the order of switching isolation off.
	Objects [][]plan.Step
	// Egress holds each namespace's steps that lift a restriction. Any sooner, its pods could pass through
	// another namespace's exception from anyone, on their way to pods that its own policies close afterwards.
	Egress [][]plan.Step
	// AdminTier comes after that, since restricted pods need its policies to reach their domains.
	AdminTier []plan.Step
	// Labels come after all of those. Any sooner, a team that is still isolated would
	// take an unlabelled namespace for the platform, and allow it past its own policies.
	Labels []plan.Step
	// Narrowed namespaces have policies of their own, which then decide alone.
	Narrowed []string
	// Quarantined namespaces have pods in a quarantine, which ends with its policies.
	Quarantined []string
	// Closed says why pods are cut off once their policies have gone, or is empty.
	Closed string
	// Unattributed namespaces have a team label, and nothing that says which install set it.
	Unattributed []string
	// Found says that something carries the install's id.
	Found bool
	// Others are the ids of the other installs that have objects.
	Others []string
}

// planRemoval plans the removal of an install. If it is alone in the cluster, every team label is its own.
// Home is its namespace, or "" if another install lives there now.
func planRemoval(f *facts.Facts, install, home string, alone bool) removal {
	var r removal
	r.Guardrails = r.clusterWide(kinds.All().Live(f, kinds.KeptAtAdmission, "", ""), install, home)
	var adminTier []kinds.Object
	for _, o := range f.ClusterPolicies().In("") {
		adminTier = append(adminTier, o)
	}
	r.AdminTier = r.clusterWide(adminTier, install, home)
	profile := f.Plugin(plugin.Auto, func(name string) bool {
		live := f.Namespaces.Get("", name)
		return live != nil && metav1.HasLabel(live.ObjectMeta, naming.TeamLabel)
	})
	for _, namespace := range f.Namespaces.Prefixed("", "") {
		objects := kinds.All().Live(f, kinds.KeptInNamespace, namespace.Name, "")
		var here, another bool
		for _, o := range append([]kinds.Object{namespace}, objects...) {
			if id := o.GetLabels()[naming.InstallLabel]; id != "" && id == install {
				here = true
				r.Found = true
			} else if id != "" {
				another = true
				r.Others = append(r.Others, id)
			}
		}
		_, labelled := namespace.Labels[naming.TeamLabel]
		if !here && (!labelled || another || !alone) {
			if labelled && !another {
				r.Unattributed = append(r.Unattributed, namespace.Name)
			}
			continue
		}
		ours := func(o metav1.Object) bool {
			if id := o.GetLabels()[naming.InstallLabel]; id != "" {
				return id == install
			}
			return labelled && !another && naming.IsObject(o.GetName())
		}
		steps, othersRemain := netpol.Removal(f, profile, namespace.Name, ours)
		if len(steps) > 0 {
			r.Closed = netpol.RemovalWarning(profile)
		}
		if slices.ContainsFunc(steps, func(s plan.Step) bool { return naming.IsQuarantine(s.Object().GetName()) }) {
			r.Quarantined = append(r.Quarantined, namespace.Name)
		}
		if othersRemain && len(steps) > 0 {
			r.Narrowed = append(r.Narrowed, namespace.Name)
		}
		if first := slices.IndexFunc(steps, aboutEgress); first >= 0 {
			r.Egress = append(r.Egress, steps[first:])
			steps = slices.Clip(steps[:first])
		}
		for _, o := range objects {
			if !netpol.IsPolicy(o) && ours(o) {
				steps = append(steps, plan.Step{Before: o})
			}
		}
		if len(steps) > 0 {
			r.Objects = append(r.Objects, steps)
		}
		if after := unlabelled(namespace, install, another); len(after.Labels) < len(namespace.Labels) {
			r.Labels = append(r.Labels, plan.Step{Before: namespace, After: after})
		}
	}
	slices.Sort(r.Others)
	r.Others = slices.Compact(r.Others)
	return r
}

// clusterWide returns the deletions of the install's own among objects that have no namespace.
func (r *removal) clusterWide(objects []kinds.Object, install, home string) (steps []plan.Step) {
	for _, o := range objects {
		id := o.GetLabels()[naming.InstallLabel]
		if id != "" && id == install {
			r.Found = true
		}
		if id != "" && id == install || home != "" && naming.IsAdmission(o.GetName(), home) {
			steps = append(steps, plan.Step{Before: o})
		} else if id != "" {
			r.Others = append(r.Others, id)
		}
	}
	return steps
}

// aboutEgress is true for the steps that netpol.Removal puts last.
func aboutEgress(step plan.Step) bool {
	name := step.Object().GetName()
	return naming.IsEgress(name) || naming.IsBlocking(name)
}

// unlabelled keeps the Pod Security label, as a release to the platform does, and a team label that another install may need.
func unlabelled(namespace *corev1.Namespace, install string, shared bool) *corev1.Namespace {
	after := *namespace
	after.Labels = maps.Clone(namespace.Labels)
	if !shared {
		delete(after.Labels, naming.TeamLabel)
	}
	if after.Labels[naming.InstallLabel] == install {
		delete(after.Labels, naming.InstallLabel)
		if after.Labels[naming.ManagedByLabel] == naming.ManagedBy {
			delete(after.Labels, naming.ManagedByLabel)
		}
	}
	return &after
}
