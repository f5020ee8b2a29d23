package flows

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
)

// Mention is a Service's name, or an address, in a workload's configuration.
// It is only a candidate: "example.com" has the form of one.
type Mention struct {
	Namespace, Service string
	// Address is set instead of the names.
	Address netip.Addr
	// Port is 0 where the text gives none.
	Port int32
	// Evidence says where it was found, and never holds a value.
	Evidence string
}

// Mentions returns what the pods of a template may dial.
func Mentions(namespace string, template *corev1.PodTemplateSpec, configMap func(name string) map[string]string) []Mention {
	return nil
}
