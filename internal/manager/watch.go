package manager

import (
	"cmp"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/bulkhead-dev/bulkhead/internal/facts"
	"github.com/bulkhead-dev/bulkhead/internal/render"
)

// watchFacts turns changes in the cluster into queue items. Handlers only enqueue.
func (m *Manager) watchFacts() {
	f := m.Cluster.Facts
	view := func() render.View { return m.View(m.state.Load().records) }
	f.Policies.OnChange(func(before, after *networkingv1.NetworkPolicy) {
		m.queue.hurry(cmp.Or(after, before).Namespace)
	})
	f.Namespaces.OnChange(func(before, after *corev1.Namespace) {
		name := cmp.Or(after, before).Name
		m.queue.hurry(name)
		if before == nil || after == nil || before.UID != after.UID {
			m.queue.addAll(view().OnNamespace(name))
		}
		if name == m.Cluster.Home {
			m.intake.wake.send()
		}
	})
	f.Services.OnChange(func(before, after *facts.Service) {
		s := cmp.Or(after, before)
		m.queue.addAll(append(view().OnService(s.Namespace, s.Name), s.Namespace))
	})
	f.Slices.OnChange(func(before, after *facts.Slice) {
		m.queue.hurry(cmp.Or(after, before).Namespace)
	})
	f.Bindings.OnChange(func(before, after *rbacv1.RoleBinding) {
		m.queue.hurry(cmp.Or(after, before).Namespace)
	})
	f.ClusterRoles.OnChange(func(_, _ *rbacv1.ClusterRole) { m.queue.hurry(render.ClusterScope) })
	f.AdmissionPolicies.OnChange(func(before, after *admissionv1.ValidatingAdmissionPolicy) {
		m.queue.hurry(render.AdmissionScopeOf(cmp.Or(after, before).Name))
	})
	f.AdmissionBindings.OnChange(func(before, after *admissionv1.ValidatingAdmissionPolicyBinding) {
		m.queue.hurry(render.AdmissionScopeOf(cmp.Or(after, before).Name))
	})
	f.AdmissionState.OnChange(func(_, _ *facts.Admission) { m.queue.addAll(view().AdmissionScopes()) })
	f.Nodes.OnChange(func(_, _ *facts.Node) { m.queue.addAll(view().OnNodes()) })
}
