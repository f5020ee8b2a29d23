package property

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// This file builds a random cluster for the impact's test.

// Traffic to hosts is stored only for the first capturedNamespaces of siteNamespaces.
const capturedNamespaces = 3

var (
	siteNamespaces = []string{"$one", "$two", "$three", "$four", "$five", "$x-pr-1"}
	ranges         = []string{"192.0.2.0/24", "192.0.2.0/25", "198.51.100.0/24"}
	// hosts has an address in each part of the ranges, and one outside them.
	hosts = []string{"192.0.2.1", "192.0.2.200", "198.51.100.1", "203.0.113.1"}
	// servicePorts holds the port that is dialled and the pod's, by Service.
	servicePorts = map[string][2]int32{"a": {80, 8080}, "b": {9090, 9090}}
)

// site is what the changes leave alone: pods, Services, other people's policies and the traffic.
type site struct {
	*trial
	// pods holds the labels of each namespace's pods.
	pods map[string][]map[string]string
	// exposed says of each NodePort Service whether it keeps the caller's address.
	exposed map[string]bool
	// calls are the stored traffic, and routes the Ingresses' backends. Each end is namespace/service, or a host's address.
	calls, routes [][2]string
	callbacks     []string
	// apiServer is the connection to it, without a source.
	apiServer connection
}

func newSite(tr *trial) *site {
	s := &site{trial: tr, pods: map[string][]map[string]string{}, exposed: map[string]bool{}}
	require.NoError(s.t, s.b.Kube.CoreV1().Nodes().DeleteCollection(s.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	for i, address := range nodeAddress {
		s.create("/api/v1/nodes", fmt.Sprintf(`metadata: {name: node-%d}, status: {addresses: [{type: InternalIP, address: %s}]}`, i, address))
	}
	for _, name := range siteNamespaces {
		s.addNamespace(s.b.N(name))
	}
	s.addClusterServices()
	for range 8 {
		s.addPolicy()
	}
	s.b.Sweep()

	csv := "source_namespace,source,target_namespace,target,port\n"
	for range 30 {
		from, to := pick(tr, []string{s.randomService(), s.randomService(), s.randomService(), pick(tr, hosts)}), s.randomService()
		source := "," + from
		if strings.Contains(from, "/") {
			source = strings.Replace(from, "/", ",", 1)
		}
		csv += fmt.Sprintf("%s,%s,%d\n", source, strings.Replace(to, "/", ",", 1), portsOf(to)[0])
		s.calls = append(s.calls, [2]string{from, to})
	}
	for range 10 {
		from, to := s.b.N(pick(tr, siteNamespaces[:capturedNamespaces]))+"/"+pick(tr, apps), pick(tr, hosts)
		csv += fmt.Sprintf("%s,,%s,%d\n", strings.Replace(from, "/", ",", 1), to, portsOf(to)[0])
		s.calls = append(s.calls, [2]string{from, to})
	}
	s.b.Post("/network/flows", csv).Want(200)
	for i := range 3 {
		s.addIngress(fmt.Sprint("route-", i))
		s.addCallback(s.b.N(fmt.Sprint("$hook-", i)))
	}
	return s
}

// portsOf takes a Service or a host's address.
func portsOf(end string) [2]int32 {
	if _, app, isService := strings.Cut(end, "/"); isService {
		return servicePorts[app]
	}
	return [2]int32{443, 443}
}

func (s *site) randomService() string {
	return s.b.N(pick(s.trial, siteNamespaces)) + "/" + pick(s.trial, apps)
}

// create takes the inside of a YAML flow mapping.
func (s *site) create(path, fields string) {
	body, err := yaml.YAMLToJSON([]byte(s.b.N("{" + fields + "}")))
	require.NoError(s.t, err)
	require.NoError(s.t, s.b.Kube.CoreV1().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(body).Do(s.t.Context()).Error())
}

func (s *site) addNamespace(name string) {
	s.b.CreateNamespace(name, map[string]string{"tier": pick(s.trial, []string{"web", "data"})})
	for _, app := range apps {
		// A Service without pods is known by its selector.
		roles := pick(s.trial, [][]string{{"front"}, {"back"}, {"front", "back"}, nil})
		for _, role := range roles {
			ports := map[string]string{"back": fmt.Sprintf(`{name: metrics, containerPort: %d}, {containerPort: %d}`, siteMetricsPort, servicePorts[app][1])}[role]
			s.create("/api/v1/namespaces/"+name+"/pods",
				fmt.Sprintf(`metadata: {name: %s-%s, labels: {app: %[1]s, role: %[2]s}}, spec: {containers: [{name: c, image: i, ports: [%s]}]}`, app, role, ports))
			s.pods[name] = append(s.pods[name], map[string]string{"app": app, "role": role})
		}
		policy := pick(s.trial, []corev1.ServiceExternalTrafficPolicy{"", "", "", corev1.ServiceExternalTrafficPolicyLocal, corev1.ServiceExternalTrafficPolicyCluster})
		s.b.CreateService(name, app, func(spec *corev1.ServiceSpec) {
			if policy != "" {
				spec.Type, spec.ExternalTrafficPolicy = corev1.ServiceTypeNodePort, policy
				s.exposed[name+"/"+app] = policy == corev1.ServiceExternalTrafficPolicyLocal
			}
		}, harness.Port(servicePorts[app][0], servicePorts[app][1]))
	}
}

func (s *site) addPolicy() {
	pods := func() string {
		return pick(s.trial, []string{`{}`, `{matchLabels: {app: a}}`, `{matchLabels: {app: b}}`, `{matchLabels: {role: front}}`})
	}
	namespaces := func() string {
		return pick(s.trial, []string{
			`{}`, `{matchLabels: {tier: web}}`, `{matchLabels: {kubernetes.io/metadata.name: ` + pick(s.trial, siteNamespaces) + `}}`,
			`{matchLabels: {bulkhead.dev/team: ` + pick(s.trial, teamNames) + `}}`, `{matchExpressions: [{key: bulkhead.dev/team, operator: DoesNotExist}]}`,
		})
	}
	direction := pick(s.trial, [][2]string{{"Ingress", "from"}, {"Ingress", "from"}, {"Ingress", "from"}, {"Egress", "to"}})
	var rules []string
	for range pick(s.trial, []int{0, 1, 1, 2}) {
		peer := pick(s.trial, []string{
			``, `{podSelector: ` + pods() + `}`, `{namespaceSelector: ` + namespaces() + `}`, `{namespaceSelector: ` + namespaces() + `, podSelector: ` + pods() + `}`,
			`{ipBlock: {cidr: ` + pick(s.trial, ranges) + `}}`, `{ipBlock: {cidr: 0.0.0.0/0, except: [` + pick(s.trial, ranges) + `]}}`,
		})
		port := pick(s.trial, []string{``, ``, `{port: 8080}`, `{port: 9090}`, `{port: 9000, endPort: 9100}`, `{port: 8080, protocol: UDP}`})
		rules = append(rules, fmt.Sprintf(`{%s: [%s], ports: [%s]}`, direction[1], peer, port))
	}
	namespace := s.b.N(pick(s.trial, siteNamespaces))
	spec := fmt.Sprintf(`{podSelector: %s, policyTypes: [%s], %s: [%s]}`, pods(), direction[0], strings.ToLower(direction[0]), strings.Join(rules, ", "))
	s.t.Logf("policy in %s: %s", namespace, spec)
	s.create("/apis/networking.k8s.io/v1/namespaces/"+namespace+"/networkpolicies", `metadata: {generateName: own-}, spec: `+spec)
}

// addIngress makes an Ingress whose status has the address of a random Service, which stands for its controller.
func (s *site) addIngress(name string) {
	controller, backend := s.randomService(), s.randomService()
	namespace, service, _ := strings.Cut(backend, "/")
	s.create("/apis/networking.k8s.io/v1/namespaces/"+namespace+"/ingresses",
		fmt.Sprintf(`metadata: {name: %s}, spec: {defaultBackend: {service: {name: %s, port: {number: %d}}}}`, name, service, portsOf(backend)[0]))
	frontNamespace, frontName, _ := strings.Cut(controller, "/")
	front, err := s.b.Kube.CoreV1().Services(frontNamespace).Get(s.t.Context(), frontName, metav1.GetOptions{})
	require.NoError(s.t, err)
	status := fmt.Sprintf(`{"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, front.Spec.ClusterIP)
	_, err = s.b.Kube.NetworkingV1().Ingresses(namespace).Patch(s.t.Context(), name, "application/merge-patch+json", []byte(status), metav1.PatchOptions{}, "status")
	require.NoError(s.t, err)
	s.routes = append(s.routes, [2]string{controller, backend})
}

// addCallback registers a webhook with no rules, which the API server therefore never calls.
func (s *site) addCallback(name string) {
	backend := s.randomService()
	namespace, service, _ := strings.Cut(backend, "/")
	s.create("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", fmt.Sprintf(`metadata: {name: %s}, webhooks: [{name: hook.example.com, `+
		`sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: %s, name: %s, port: %d}}}]`, name, namespace, service, portsOf(backend)[0]))
	s.callbacks = append(s.callbacks, backend)
}
