package facts

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Admission says whether Bulkhead can keep ValidatingAdmissionPolicies. Just one field is set.
type Admission struct {
	Unavailable string
	// Username is Bulkhead's own, as the API server knows it.
	Username string
}

// Admission returns what is known of that.
func (f *Facts) Admission() Admission {
	if a := f.AdmissionState.Get("", ""); a != nil {
		return *a
	}
	return Admission{Unavailable: "the cluster has not been read yet"}
}

// TrimAdmissionPolicy is TrimBinding for a ValidatingAdmissionPolicy.
func TrimAdmissionPolicy(p *admissionv1.ValidatingAdmissionPolicy) *admissionv1.ValidatingAdmissionPolicy {
	if !mayBeOurs(p) {
		return nil
	}
	trimmed := *p
	trimmed.TypeMeta, trimmed.ManagedFields = metav1.TypeMeta{}, nil
	return &trimmed
}

// TrimAdmissionBinding is TrimBinding for the binding of a ValidatingAdmissionPolicy.
func TrimAdmissionBinding(b *admissionv1.ValidatingAdmissionPolicyBinding) *admissionv1.ValidatingAdmissionPolicyBinding {
	if !mayBeOurs(b) {
		return nil
	}
	trimmed := *b
	trimmed.TypeMeta, trimmed.ManagedFields = metav1.TypeMeta{}, nil
	return &trimmed
}
