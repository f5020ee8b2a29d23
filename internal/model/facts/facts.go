// Package facts is what Bulkhead knows about the cluster, trimmed to the fields that
// it uses. It stores what it is told; it has no client and knows nothing of records.
package facts

import (
	"net/netip"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Facts is the cluster at one moment: one table for each watch in the registry of kinds.
// It never changes, so whatever reads it sees one state. The zero value is empty.
type Facts struct {
	Namespaces Table[corev1.Namespace]
	Services   Table[Service]
	Slices     Table[Slice]
	Policies   Table[networkingv1.NetworkPolicy]
	Nodes      Table[Node]
	// Of these four, only what may be Bulkhead's is kept.
	Bindings          Table[rbacv1.RoleBinding]
	ClusterRoles      Table[rbacv1.ClusterRole]
	AdmissionPolicies Table[admissionv1.ValidatingAdmissionPolicy]
	AdmissionBindings Table[admissionv1.ValidatingAdmissionPolicyBinding]
	Webhook           Webhook
	Signs             Signs
	// Parts has a row for each Part that has been read.
	Parts Table[Availability]

	custom map[schema.GroupKind]Table[unstructured.Unstructured]
}

// Custom returns the table of a custom resource.
func (f *Facts) Custom(kind schema.GroupKind) *Table[unstructured.Unstructured] {
	return new(f.custom[kind])
}

// Service is a Kubernetes Service.
type Service struct {
	Namespace, Name string
	Type            corev1.ServiceType
	Selector        map[string]string
	Ports           []corev1.ServicePort
	// KeepsSource is true when outside callers arrive with their own address.
	KeepsSource bool
	// Headless is true when its name resolves to its pods' addresses, so that nothing maps one port to another.
	Headless bool
	// ClusterIPs is empty for a headless Service. ExternalIPs includes its load balancer's.
	ClusterIPs, ExternalIPs []netip.Addr
	// Hostnames are its load balancer's.
	Hostnames    []string
	ExternalName string
	// Waypoint is the value of its WaypointLabel.
	Waypoint string
	// Balancing is nil unless it has a cloud balancer's annotations.
	Balancing *Balancing
	// Scrape is nil unless its annotations ask for that.
	Scrape *Scrape
}

// Exposed reports whether the Service can be reached from outside the cluster.
func (s *Service) Exposed() bool {
	return s.Type == corev1.ServiceTypeNodePort || s.Type == corev1.ServiceTypeLoadBalancer
}

// Slice is the part of an EndpointSlice that turns port names into numbers.
type Slice struct {
	Namespace, Service string
	Ports              []SlicePort
	// Addresses are kept only for the API server's Service.
	Addresses []netip.Addr
}

// SlicePort is the pod port behind the Service port called Name.
type SlicePort struct {
	Name     string
	Protocol corev1.Protocol
	Port     int32
}

// Node is the addresses that a node's own traffic comes from, and its pod ranges.
type Node struct {
	Name      string
	Addresses []netip.Addr
	PodRanges []netip.Prefix
	// Unlisted are further addresses that its plugin's annotations show. No policy is made from them.
	Unlisted []netip.Addr
	// Annotated says that its TunnelAnnotation lists an address.
	Annotated bool
	// Sign is what its annotations say of the network plugin.
	Sign NodeSign
}
