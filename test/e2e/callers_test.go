package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestCallersThatAreNotPodsAreNamedBeforeIsolationEachWithAnException(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$pay", `{"isolation": "off"}`).Want(200)
	b.Patch("/network/settings", `{"plugin": "cilium", "node_ports": "closed", "platform_namespaces": ["$ingress"]}`).Want(200)
	service := func(name, kind, annotations string) {
		create(b, "/api/v1/namespaces/$pay/services", name, fmt.Sprintf(
			"metadata: {name: %s, annotations: {%s}}, spec: {type: %s, selector: {app: %[1]s}, ports: [{port: 443, targetPort: 8443}]}", name, annotations, kind))
	}
	ingress := func(name, annotations, class string) {
		create(b, "/apis/networking.k8s.io/v1/namespaces/$pay/ingresses", name, fmt.Sprintf(
			"metadata: {name: %s, annotations: {%s}}, spec: {%s defaultBackend: {service: {name: %[1]s, port: {number: 443}}}}", name, annotations, class))
	}
	for name, controller := range map[string]string{"alb": "ingress.k8s.aws/alb", "envoy": "cilium.io/ingress-controller"} {
		create(b, "/apis/networking.k8s.io/v1/ingressclasses", "$"+name, "spec: {controller: "+controller+"}")
		service(name, "ClusterIP", "")
		ingress(name, "alb.ingress.kubernetes.io/target-type: ip", "ingressClassName: $"+name+",")
	}
	service("gke", "ClusterIP", `cloud.google.com/neg: '{"ingress": true}'`)
	ingress("gke", "kubernetes.io/ingress.class: gce", "")
	service("nlb", "LoadBalancer", "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip")
	service("convert", "ClusterIP", "")
	create(b, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "widgets.$api.example", `spec: {group: $api.example, scope: Namespaced, names: {kind: Widget, plural: widgets}, `+
		`versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}], `+
		`conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: $pay, name: convert}}}}}`)
	b.Sweep()

	want := []string{
		"alb any", "envoy cilium-ingress", "gke cidr35.191.0.0/16", "gke cidr130.211.0.0/22", "nlb any", "convert api-server",
	}
	var suggestions []*api.NewException
	var offered []string
	harness.Eventually(t, "the classes, the Ingresses and the definition are known", func() bool {
		suggestions, offered = nil, nil
		for _, f := range listFindings(b.Client, "team=$pay&severity=warning") {
			require.NotNil(t, f.Suggestion, f.Message)
			suggestions = append(suggestions, f.Suggestion)
			offered = append(offered, fmt.Sprintf("%s %s%s", f.Suggestion.Target.Service, f.Suggestion.Source.Kind, f.Suggestion.Source.Cidr))
		}
		return len(offered) >= len(want)
	})
	require.ElementsMatch(t, want, offered)
	require.Len(t, listFindings(user(b, "v", "$pay", "viewer"), ""), len(want))

	isolation := func() api.Impact {
		return planOf(b.Client, "PATCH", "/teams/$pay", `{"isolation": "on"}`).DryRun.Impact
	}
	impact := isolation()
	require.True(t, impact.Complete, impact.Notes)
	for connection, evidence := range map[string]string{
		"AWS's Application Load Balancer -> $pay/alb 443":             "Ingress/alb",
		"AWS's Network Load Balancer -> $pay/nlb 443":                 "a LoadBalancer Service",
		"Google Cloud's load balancer/35.191.0.0/16 -> $pay/gke 443":  "Ingress/gke",
		"Google Cloud's load balancer/130.211.0.0/22 -> $pay/gke 443": "Ingress/gke",
		"Cilium's ingress proxy -> $pay/envoy 443":                    "Ingress/envoy",
		"the API server -> $pay/convert 443":                          "CustomResourceDefinition/widgets.$api.example",
	} {
		require.Equal(t, b.N(evidence), item(b, impact.Breaks, connection).Evidence)
	}
	require.Contains(t, strings.Join(impact.Notes, " "), "`bulkhead findings`")

	const acknowledgements = "/network/acknowledgements"
	b.Post(acknowledgements, `{"code": "cloud-balancer", "namespace": "$pay", "object": "Service/gke@35.191.0.0/16", "reason": "soon"}`).Want(201)
	b.Post("/network/preview/accept", `{"suggestions": `+encoded(suggestions)+`}`).Want(200)
	require.Empty(t, listFindings(b.Client, "team=$pay"))
	impact = isolation()
	require.Empty(t, impact.Breaks)
	for _, unknown := range impact.Unknown {
		require.Equal(t, "possible", unknown.EvidenceKind, unknown)
	}
	b.Patch("/teams/$pay", `{"isolation": "on"}`).Want(200)
	require.Len(t, b.CiliumPolicies("$pay"), 2)
	expect(b, "allow 35.191.3.4 $pay/gke 8443", "deny 192.0.2.1 $pay/gke 8443", "deny $shop/a $pay/convert 8443")

	// The check's suggestion says where it is wider than the call.
	create(b, "/api/v1/namespaces/$pay/services", "db-0", "spec: {selector: {statefulset.kubernetes.io/pod-name: db-0}, ports: [{port: 5432}]}")
	runPod(b, "$pay", "db-0", podSpec{labels: "statefulset.kubernetes.io/pod-name: db-0"})
	answer := b.Do("POST", "/network/check", `{"source": "$shop/checkout", "target": "$pay/db-0", "port": 5432}`).Want(200).Body
	require.Contains(t, answer, `"target_selector":{"app":"db"}`)
	require.Contains(t, answer, "so it is every pod with app=db")

	// An acknowledgement does not pass to a later policy of the same name.
	unacknowledged := func() []api.Finding {
		b.Sweep()
		return slices.DeleteFunc(listFindings(b.Client, "team=$shop&acknowledged=false"), func(f api.Finding) bool { return f.Code != "open-policy" })
	}
	b.CreateCiliumPolicy("$shop", "wide", "endpointSelector: {}, ingress: [{fromEntities: [world]}]")
	require.Len(t, unacknowledged(), 1)
	b.Post(acknowledgements, `{"code": "open-policy", "namespace": "$shop", "object": "CiliumNetworkPolicy/wide", "reason": "public"}`).Want(201)
	require.Empty(t, unacknowledged())
	require.NoError(t, b.Objects(harness.CiliumPolicies, "$shop").Delete(t.Context(), "wide", metav1.DeleteOptions{}))
	b.CreateCiliumPolicy("$shop", "wide", "endpointSelector: {}, ingress: [{fromEntities: [all]}]")
	require.Len(t, unacknowledged(), 1)

	b.Proxy.Inject(harness.Refuse(http.StatusForbidden, func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/customresourcedefinitions") || strings.HasSuffix(r.URL.Path, "/ingressclasses")
	}))
	b.Proxy.Cut()
	harness.Eventually(t, "the findings say what they cannot read", func() bool {
		warnings := strings.Join(harness.As[api.FindingList](b.Get("/network/findings?team=$pay").Want(200)).Warnings, " ")
		return strings.Contains(warnings, "customresourcedefinitions") && strings.Contains(warnings, "ingressclasses")
	})
	impact = planOf(b.Client, "PATCH", "/network/settings", stop).DryRun.Impact
	require.False(t, impact.Complete)
	require.Contains(t, strings.Join(impact.Notes, " "), "The conversion webhooks of custom resources could not be read")
}
