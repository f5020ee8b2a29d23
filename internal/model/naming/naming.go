// Package naming holds the names, labels and annotations of the objects that Bulkhead
// keeps in a cluster. They are public, and never change. It imports nothing of Bulkhead's.
package naming

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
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
	// QuarantineAnnotation holds the id of a policy's quarantine.
	QuarantineAnnotation = "bulkhead.dev/quarantine"
	// NamedPortsAnnotation is on a policy whose ports were looked up by name. It holds a checksum of the names and of both ends.
	NamedPortsAnnotation = "bulkhead.dev/named-ports"
	// PodSecurityLabel is Kubernetes' own.
	PodSecurityLabel = "pod-security.kubernetes.io/enforce"
)

// Values of KindLabel.
const (
	KindIsolation  = "isolation"
	KindException  = "exception"
	KindNodePort   = "node-port"
	KindEgress     = "egress"
	KindBlocked    = "blocked-ranges"
	KindStrict     = "strict"
	KindQuarantine = "quarantine"
	KindMesh       = "mesh"
	KindMembers    = "members"
	KindGuardrail  = "guardrail"
	KindRule       = "rule"
	KindWebhook    = "webhook"
	KindBundle     = "bundle"
)

// Prefix starts the name of every object that Bulkhead renders.
const Prefix = "bulkhead-"

// IsolationPolicy is the name of the policy that selects every pod.
const IsolationPolicy = "bulkhead-team-isolation"

// RulePrefix starts the name of an admission object that holds one team's rules. The team's name and a dot follow.
const RulePrefix = "bulkhead-rule."

// Objects in Bulkhead's own namespace.
const (
	// CertificateSecret holds the webhook's certificates.
	CertificateSecret = "bulkhead-admission-tls"
	// VerificationConfigMap holds the last result of `bulkhead verify`, under VerificationKey.
	VerificationConfigMap = "bulkhead-verification"
	VerificationKey       = "result.json"
)

// MaxObjectName is the length at which the AWS VPC CNI cuts a policy's name, so that two longer ones can collide.
const MaxObjectName = 57

// Object returns the name of a namespaced object. It ends in a checksum of the rest, so that
// Bulkhead recognises its object even when the labels and the record are gone, without
// claiming every name that starts with Prefix.
func Object(kind, subject string) string {
	name := Unshortened(kind, subject)
	if len(name) <= MaxObjectName {
		return name
	}
	// No Service has a dot in its name, so this is not the name of any other subject.
	sum := sha256.Sum256([]byte(subject))
	ending := "." + hex.EncodeToString(sum[:6])
	kept := subject[:len(subject)-(len(name)-MaxObjectName)-len(ending)]
	return Unshortened(kind, strings.TrimRight(kept, "-")+ending)
}

// Part returns the name of one of the policies that another is split into. It starts like the whole one's, which tells the direction.
func Part(whole, detail string) string {
	sum := sha256.Sum256([]byte(whole + " " + detail))
	part := hex.EncodeToString(sum[:6])
	if namespace := ClusterNamespace(whole); namespace != "" {
		return ClusterEgressPrefix(namespace) + part + "." + strings.TrimPrefix(whole, ClusterEgressPrefix(namespace))
	}
	if whole == IsolationPolicy {
		return Object(KindIsolation, part)
	}
	// With this much of the start, the name is never shortened.
	const kept = MaxObjectName - len("-123456789abc-12345678")
	stem := whole[:min(strings.LastIndex(whole, "-"), kept)]
	stem = strings.TrimRight(stem, "-.") + "-" + part
	return stem + "-" + Checksum([]byte(stem))
}

// Unshortened is Object with no limit on the length. Older releases wrote such names.
func Unshortened(kind, subject string) string {
	stem := Prefix + kind + "-" + subject
	return stem + "-" + Checksum([]byte(stem))
}

// Checksum returns eight hexadecimal digits for use in a name.
func Checksum(b []byte) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:4])
}

// IsObject reports whether a name is IsolationPolicy, or could have come from Object.
func IsObject(name string) bool {
	i := strings.LastIndex(name, "-")
	return name == IsolationPolicy ||
		strings.HasPrefix(name, Prefix) && name[i+1:] == Checksum([]byte(name[:i]))
}

// Admission returns the name of an admission policy or a webhook configuration. It ends in
// Bulkhead's namespace, which outlasts a lost database and differs between installs.
func Admission(stem, home string) string { return stem + "." + home }

// IsAdmission reports whether a name could have come from Admission.
func IsAdmission(name, home string) bool {
	return strings.HasPrefix(name, Prefix) && strings.HasSuffix(name, "."+home)
}

// OwnLabels returns the labels that mark an object as this install's.
func OwnLabels(install string) map[string]string {
	return map[string]string{ManagedByLabel: ManagedBy, InstallLabel: install}
}
