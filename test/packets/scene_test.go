package packets

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/retry"

	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

var protocols = []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP}

type object = map[string]any

// scenes numbers the scenes, so that no test meets another's namespaces.
var scenes int

// scene is what one test puts into the cluster. It is taken out again when the test ends.
type scene struct {
	*testing.T
	// ctx outlasts the test, for its clean-up.
	ctx          context.Context
	number       int
	node1, node2 *lab.Node
}

func newScene(t *testing.T) *scene {
	scenes++
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the end of Bulkhead's log:\n%s", bulkhead.Log())
		}
	})
	return &scene{T: t, ctx: context.WithoutCancel(t.Context()), number: scenes, node1: cluster.Nodes[0], node2: cluster.Nodes[1]}
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) unique(name string) string { return fmt.Sprint(name, "-", s.number) }

// namespace makes a namespace that belongs to no team.
func (s *scene) namespace(name string) string {
	s.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.unique(name)}}
	_, err := cluster.Kube.CoreV1().Namespaces().Create(s.ctx, namespace, metav1.CreateOptions{})
	s.must(err)
	return namespace.Name
}

// labelNamespace removes the labels whose value is nil.
func (s *scene) labelNamespace(name string, labels any) {
	s.Helper()
	patch, err := json.Marshal(object{"metadata": object{"labels": labels}})
	s.must(err)
	_, err = cluster.Kube.CoreV1().Namespaces().Patch(s.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	s.must(err)
}

// onlyTCP leaves UDP out of the test's ports and probes.
func (s *scene) onlyTCP() {
	all := protocols
	protocols = []corev1.Protocol{corev1.ProtocolTCP}
	s.Cleanup(func() { protocols = all })
}

// podNameLabel is a StatefulSet's, and one of the labels that Cilium ignores.
const podNameLabel = "statefulset.kubernetes.io/pod-name"

// pod starts a pod labelled app=name that answers on 80, 8080 and 9090, and calls the last "admin".
func (s *scene) pod(namespace, name string, node *lab.Node, morePorts ...uint16) *lab.Pod {
	s.Helper()
	return s.labelledPod(namespace, name, node, map[string]string{"app": name}, morePorts...)
}

func (s *scene) labelledPod(namespace, name string, node *lab.Node, labels map[string]string, morePorts ...uint16) *lab.Pod {
	s.Helper()
	return s.addPod(lab.PodSpec{
		Namespace: namespace, Name: name, Node: node, Labels: labels,
		Listen: append([]uint16{80, 8080, 9090}, morePorts...),
		Declare: []corev1.ContainerPort{
			{Name: "admin-tcp", Protocol: corev1.ProtocolTCP, ContainerPort: 9090},
			{Name: "admin-udp", Protocol: corev1.ProtocolUDP, ContainerPort: 9090},
		},
	})
}

func (s *scene) addPod(spec lab.PodSpec) *lab.Pod {
	s.Helper()
	pod, err := cluster.AddPod(s.ctx, spec)
	s.must(err)
	s.Cleanup(func() { s.must(cluster.RemovePod(s.ctx, pod)) })
	return pod
}

// forward is a Service port over both protocols. The target is a number or a name.
func forward(port int32, target string) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, protocol := range protocols {
		suffix := "-" + strings.ToLower(string(protocol))
		targetPort := intstr.Parse(target)
		if targetPort.Type == intstr.String {
			targetPort.StrVal += suffix
		}
		ports = append(ports, corev1.ServicePort{Name: fmt.Sprint("p", port, suffix), Protocol: protocol, Port: port, TargetPort: targetPort})
	}
	return ports
}

type service struct{ *corev1.Service }

func (v service) at(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr(v.Spec.ClusterIP), port)
}

func (v service) on(node *lab.Node) netip.AddrPort {
	return netip.AddrPortFrom(node.Address, uint16(v.Spec.Ports[0].NodePort))
}

// service makes a Service with the pod's name that selects it.
func (s *scene) service(pod *lab.Pod, ports ...corev1.ServicePort) service {
	s.Helper()
	return s.addService(pod, corev1.ServiceTypeClusterIP, ports)
}

// nodePort is service for a NodePort Service that forwards 80 to 8080. A scene has room for one.
func (s *scene) nodePort(pod *lab.Pod) service {
	s.Helper()
	ports := forward(80, "8080")
	for i := range ports {
		ports[i].NodePort = 30000 + int32(s.number)
	}
	return s.addService(pod, corev1.ServiceTypeNodePort, ports)
}

func (s *scene) addService(pod *lab.Pod, kind corev1.ServiceType, ports []corev1.ServicePort) service {
	s.Helper()
	services := cluster.Kube.CoreV1().Services(pod.Spec.Namespace)
	stored, err := services.Create(s.ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.Name},
		Spec:       corev1.ServiceSpec{Type: kind, Selector: pod.Spec.Labels, Ports: ports},
	}, metav1.CreateOptions{})
	s.must(err)
	s.Cleanup(func() { s.must(services.Delete(s.ctx, stored.Name, metav1.DeleteOptions{})) })
	s.must(cluster.AwaitService(s.ctx, stored))
	return service{stored}
}

func (s *scene) editService(v service, edit func(*corev1.ServiceSpec)) {
	s.Helper()
	services := cluster.Kube.CoreV1().Services(v.Namespace)
	s.must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := services.Get(s.ctx, v.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		edit(&live.Spec)
		live, err = services.Update(s.ctx, live, metav1.UpdateOptions{})
		if err != nil {
			return err
		}
		return cluster.AwaitService(s.ctx, live)
	}))
}

func (s *scene) repoint(v service, to *lab.Pod) {
	s.Helper()
	s.editService(v, func(spec *corev1.ServiceSpec) { spec.Selector = to.Spec.Labels })
}

func matching(labels map[string]string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels}
}

// handPolicy is an ingress policy that is not Bulkhead's. Without labels it selects every pod.
func handPolicy(name string, labels map[string]string, rules ...networkingv1.NetworkPolicyIngressRule) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       networkingv1.NetworkPolicySpec{PodSelector: metav1.LabelSelector{MatchLabels: labels}, Ingress: rules},
	}
}

// fromNamespace is a rule for a hand policy. Without a port it opens them all.
func fromNamespace(namespace string, ports ...int32) networkingv1.NetworkPolicyIngressRule {
	rule := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
	}}}
	for _, port := range ports {
		for _, protocol := range protocols {
			rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(port))})
		}
	}
	return rule
}

func (s *scene) addPolicy(namespace string, policy *networkingv1.NetworkPolicy) {
	s.Helper()
	policies := cluster.Kube.NetworkingV1().NetworkPolicies(namespace)
	_, err := policies.Create(s.ctx, policy, metav1.CreateOptions{})
	s.must(err)
	s.Cleanup(func() { s.must(policies.Delete(s.ctx, policy.Name, metav1.DeleteOptions{})) })
}

// otherPolicy is a policy that is not a NetworkPolicy.
type otherPolicy struct {
	kind            lab.Kind
	namespace, name string
	spec            object
}

func (p otherPolicy) create(ctx context.Context) (remove func() error, err error) {
	policies := cluster.Dynamic.Resource(p.kind.Resource).Namespace(p.namespace)
	_, err = policies.Create(ctx, &unstructured.Unstructured{Object: object{
		"apiVersion": p.kind.Resource.GroupVersion().String(), "kind": p.kind.Name, "metadata": object{"name": p.name}, "spec": p.spec,
	}}, metav1.CreateOptions{})
	return func() error { return policies.Delete(ctx, p.name, metav1.DeleteOptions{}) }, err
}

func (s *scene) addOther(policy otherPolicy) {
	s.Helper()
	remove, err := policy.create(s.ctx)
	s.must(err)
	s.Cleanup(func() { s.must(remove()) })
}

// within returns a copy of the scene for a subtest.
func (s *scene) within(t *testing.T) *scene {
	inner := *s
	inner.T = t
	return &inner
}
