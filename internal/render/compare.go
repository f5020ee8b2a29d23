package render

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// InOrder reports whether a live object says what the wanted one of the same kind does.
// It compares whole specs, so a field that someone added is a difference too.
func InOrder(live, want Object) bool {
	same := true
	switch l := live.(type) {
	case *policy:
		same = sameWire(&l.Spec, &want.(*policy).Spec)
	case *admissionPolicy:
		same = sameWire(&l.Spec, &want.(*admissionPolicy).Spec)
	case *admissionBinding:
		same = sameWire(&l.Spec, &want.(*admissionBinding).Spec)
	case *mutatingConfig:
		same = sameWire(&mutatingConfig{Webhooks: l.Webhooks}, &mutatingConfig{Webhooks: want.(*mutatingConfig).Webhooks})
	case *validatingConfig:
		same = sameWire(&validatingConfig{Webhooks: l.Webhooks}, &validatingConfig{Webhooks: want.(*validatingConfig).Webhooks})
	case *corev1.Secret:
		same = !frozen(l) && maps.EqualFunc(l.Data, want.(*corev1.Secret).Data, bytes.Equal)
	case *corev1.ConfigMap:
		w := want.(*corev1.ConfigMap)
		same = !frozen(l) && maps.Equal(l.Data, w.Data) && maps.EqualFunc(l.BinaryData, w.BinaryData, bytes.Equal)
	case *rbacv1.RoleBinding:
		w := want.(*rbacv1.RoleBinding)
		same = l.RoleRef == w.RoleRef && slices.Equal(l.Subjects, w.Subjects)
	case *rbacv1.ClusterRole:
		same = l.AggregationRule == nil &&
			sameWire(&rbacv1.ClusterRole{Rules: l.Rules}, &rbacv1.ClusterRole{Rules: want.(*rbacv1.ClusterRole).Rules})
	}
	return same && metaInOrder(live, want)
}

type message interface{ Marshal() ([]byte, error) }

// wire is a value as the API server stores it. Comparing that covers every field,
// and makes nil equal to empty exactly where Kubernetes does.
func wire(m message) []byte {
	b, _ := m.Marshal()
	return b
}

func sameWire(a, b message) bool { return bytes.Equal(wire(a), wire(b)) }

// metaInOrder reports whether live has our labels and annotations. Other people's may
// stay, or we would fight every tool that stamps objects. A finalizer may not: it
// would keep a revoked exception in force.
func metaInOrder(live, want Object) bool {
	return len(live.GetFinalizers()) == 0 && slices.Equal(live.GetOwnerReferences(), want.GetOwnerReferences()) &&
		contains(live.GetLabels(), want.GetLabels()) && contains(live.GetAnnotations(), want.GetAnnotations())
}

func contains(all, some map[string]string) bool {
	for k, want := range some {
		if got, ok := all[k]; !ok || got != want {
			return false
		}
	}
	return true
}

// converging returns the step, if any, that makes live, which may be nil, say what want says.
func converging[T any, P interface {
	*T
	Object
}](live, want P) []Step {
	switch {
	case live == nil:
		return []Step{{After: want}}
	case !InOrder(live, want):
		return []Step{update(live, want)}
	}
	return nil
}

// update returns the step that makes live say what want says.
func update(live, want Object) Step {
	after := want.DeepCopyObject().(Object)
	after.SetUID(live.GetUID())
	after.SetResourceVersion(live.GetResourceVersion())
	after.SetLabels(merged(live.GetLabels(), want.GetLabels()))
	after.SetAnnotations(merged(live.GetAnnotations(), want.GetAnnotations()))
	return Step{Before: live, After: after}
}

func merged(base, over map[string]string) map[string]string {
	if len(base) == 0 {
		return over
	}
	all := maps.Clone(base)
	maps.Copy(all, over)
	return all
}
