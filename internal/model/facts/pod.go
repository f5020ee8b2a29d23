package facts

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Pod is a pod that has not finished.
type Pod struct {
	Namespace, Name string
	// Workload is the Deployment, Job or the like that made the pod, or else the pod itself.
	WorkloadKind, Workload string
	Labels                 map[string]string
	Addresses              []netip.Addr
	Node                   string
	ServiceAccount         string
	HostNetwork            bool
	Ports                  []corev1.ContainerPort
	// Scrape is nil unless its annotations ask for that.
	Scrape *Scrape `json:",omitempty"`
}

// UsesHost reports whether the pod is on its node's network, or has a port there.
func (p *Pod) UsesHost() bool {
	return p.HostNetwork || slices.ContainsFunc(p.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
}

// NamesMesh reports whether the pod's own labels put it in a service mesh.
func (p *Pod) NamesMesh() bool {
	return !p.HostNetwork && (p.Labels[AmbientLabel] == "ambient" || p.Labels[LinkerdLabel] != "")
}

// PodQuery selects pods. Its zero value selects all.
type PodQuery struct {
	Namespace, Name string
	Labels          map[string]string
	Address         netip.Addr
	// Secondary says that Address is not of the cluster's first family.
	Secondary bool
	// Node is the one whose range for pods holds Address, if any. Some plugins ignore those ranges.
	Node string
}

// TrimPod returns nil for a pod that has finished: its address may be another's by now.
func TrimPod(p *corev1.Pod) *Pod {
	if p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return nil
	}
	trimmed := &Pod{
		Namespace: p.Namespace, Name: p.Name, WorkloadKind: "Pod", Workload: p.Name,
		Labels: p.Labels, Node: p.Spec.NodeName, HostNetwork: p.Spec.HostNetwork, ServiceAccount: p.Spec.ServiceAccountName,
		Scrape: scrapeOf(p.Annotations),
	}
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil && owner.Kind != "Node" {
		trimmed.WorkloadKind, trimmed.Workload = workloadOf(owner, p.Labels)
	}
	for _, ip := range p.Status.PodIPs {
		trimmed.Addresses = appendAddresses(trimmed.Addresses, ip.IP)
	}
	for _, c := range p.Spec.Containers {
		trimmed.Ports = append(trimmed.Ports, c.Ports...)
	}
	for _, c := range p.Spec.InitContainers {
		if c.RestartPolicy != nil { // a sidecar
			trimmed.Ports = append(trimmed.Ports, c.Ports...)
		}
	}
	return trimmed
}

// workloadOf looks past an owner that lasts for only one revision or run.
func workloadOf(owner *metav1.OwnerReference, labels map[string]string) (kind, name string) {
	// A CronJob ends a Job's name in the minutes since 1970, which have been above this since 2021. A date is below it.
	const firstMinute = 27_000_000
	at := strings.LastIndexByte(owner.Name, '-')
	suffix := owner.Name[at+1:]
	minute, _ := strconv.Atoi(suffix)
	switch {
	case at <= 0:
	case owner.Kind == "ReplicaSet" && suffix == labels[appsv1.DefaultDeploymentUniqueLabelKey]:
		return "Deployment", owner.Name[:at]
	case owner.Kind == "ReplicaSet" && suffix == labels["rollouts-pod-template-hash"]:
		return "Rollout", owner.Name[:at]
	case owner.Kind == "Job" && len(suffix) == 8 && minute >= firstMinute:
		return "CronJob", owner.Name[:at]
	}
	return owner.Kind, owner.Name
}

// Backend is a Service's port that something outside the pod network calls.
type Backend struct {
	// Object is the kind and name of what refers to it.
	Object             string
	Namespace, Service string
	// Port is 0 where PortName is set.
	Port     int32
	PortName string
}

// TrimConversion returns the Service of a CustomResourceDefinition's conversion webhook, or nil.
func TrimConversion(definition *unstructured.Unstructured) *Backend {
	strategy, _, _ := unstructured.NestedString(definition.Object, "spec", "conversion", "strategy")
	service, found, _ := unstructured.NestedMap(definition.Object, "spec", "conversion", "webhook", "clientConfig", "service")
	if strategy != "Webhook" || !found {
		return nil
	}
	b := &Backend{Object: "CustomResourceDefinition/" + definition.GetName()}
	b.Namespace, _, _ = unstructured.NestedString(service, "namespace")
	b.Service, _, _ = unstructured.NestedString(service, "name")
	port, _, _ := unstructured.NestedInt64(service, "port")
	b.Port = cmp.Or(int32(port), 443)
	return b
}
