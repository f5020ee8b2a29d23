package render

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels and annotations on the objects that Bulkhead keeps.
const (
	TeamLabel      = "bulkhead.dev/team"
	InstallLabel   = "bulkhead.dev/install"
	KindLabel      = "bulkhead.dev/kind"
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedBy      = "bulkhead"
	// ExceptionAnnotation holds the id of a policy's exception.
	ExceptionAnnotation = "bulkhead.dev/exception"
	// PodSecurityLabel is Kubernetes' own.
	PodSecurityLabel = "pod-security.kubernetes.io/enforce"
)

// Values of KindLabel.
const (
	KindIsolation = "isolation"
	KindException = "exception"
	KindNodePort  = "node-port"
	KindMembers   = "members"
	KindGuardrail = "guardrail"
	KindRule      = "rule"
	KindWebhook   = "webhook"
	KindBundle    = "bundle"
)

// IsolationPolicy is the name of the policy that selects every pod.
const IsolationPolicy = "bulkhead-team-isolation"

// objectName ends in a checksum of the rest. That lets us recognise an object of
// ours whose labels were stripped and whose record is gone, without claiming every
// name that starts with "bulkhead-".
func objectName(kind, subject string) string {
	stem := "bulkhead-" + kind + "-" + subject
	return stem + "-" + checksum([]byte(stem))
}

func checksum(b []byte) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:4])
}

func renderedName(name string) bool {
	i := strings.LastIndex(name, "-")
	return name == IsolationPolicy ||
		strings.HasPrefix(name, "bulkhead-") && name[i+1:] == checksum([]byte(name[:i]))
}

// OwnLabels returns the labels that mark an object as this install's.
func OwnLabels(install string) map[string]string {
	return map[string]string{ManagedByLabel: ManagedBy, InstallLabel: install}
}

func (v View) kindLabels(kind string) map[string]string {
	labels := OwnLabels(v.Records.Install().ID)
	labels[KindLabel] = kind
	return labels
}

func (v View) labelledOurs(labels map[string]string) bool {
	return labels[ManagedByLabel] == ManagedBy && v.Records.Install().Owns(labels[InstallLabel])
}

// Ours reports whether Bulkhead may edit or delete an object in the placed namespace.
func (v View) Ours(p Placement, o metav1.Object) bool {
	return v.labelledOurs(o.GetLabels()) || p.Managed() && renderedName(o.GetName())
}
