// Package samples fills a trial install with a few teams, Services, exceptions and some traffic.
// It goes through the two public APIs, as a user would.
package samples

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/api"
)

// Add creates the samples. What is there already stays, so an interrupted run can be repeated.
func Add(ctx context.Context, bulkhead *api.ClientWithResponses, cluster *rest.Config) error {
	cluster.QPS = 100
	cluster.Burst = 100
	kube, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return err
	}
	for _, name := range []string{"ingress", "monitoring", "legacy"} {
		_, err := kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	if _, err := kube.CoreV1().Services(metav1.NamespaceSystem).Create(ctx, clusterDNS(), metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	for _, team := range []api.NewTeam{
		{Name: "shop", DisplayName: "Shop", NamespacePatterns: []string{"shop-pr-*"}, Labels: map[string]string{"division": "retail"}},
		{Name: "payments", DisplayName: "Payments", Labels: map[string]string{"division": "finance"}},
		// Left for the user to isolate, with the help of the preview.
		{Name: "search", DisplayName: "Search", Isolation: api.IsolationOff, Labels: map[string]string{"division": "retail"}},
		{Name: "billing", DisplayName: "Billing", Egress: api.EgressRestricted, Labels: map[string]string{"division": "finance"}},
	} {
		if err := createdOrExists(bulkhead.CreateTeam(ctx, &api.CreateTeamParams{Wait: new(true)}, team)); err != nil {
			return fmt.Errorf("team %s: %w", team.Name, err)
		}
	}
	for _, s := range []*corev1.Service{
		service("shop", "storefront", corev1.ServiceTypeNodePort, 80, 3000),
		service("shop", "checkout", corev1.ServiceTypeClusterIP, 80, 8080),
		service("payments", "ledger", corev1.ServiceTypeClusterIP, 80, 9080),
		service("payments", "postgres", corev1.ServiceTypeClusterIP, 5432, 5432),
		service("search", "query", corev1.ServiceTypeClusterIP, 9200, 9200),
		service("search", "indexer", corev1.ServiceTypeClusterIP, 80, 8080),
		service("billing", "invoices", corev1.ServiceTypeClusterIP, 80, 8080),
	} {
		if _, err := kube.CoreV1().Services(s.Namespace).Create(ctx, s, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	for _, e := range []api.NewException{{
		Source: api.Source{Kind: api.SourceKindService, Team: "shop", Service: "checkout"},
		Target: api.Target{Team: "payments", Service: "ledger"},
		Ports:  []api.Port{{Port: 80}}, Reason: "checkout posts orders",
	}, {
		Source: api.Source{Kind: api.SourceKindTeam, Team: "shop"},
		Target: api.Target{Team: "search", Service: "query"},
		Reason: "product search",
	}, {
		Source: api.Source{Kind: api.SourceKindService, Team: "billing", Service: "invoices"},
		Target: api.Target{Team: "payments", Service: "ledger"},
		Ports:  []api.Port{{Port: 80}}, Reason: "invoices read the ledger",
	}, {
		Source: api.Source{Kind: api.SourceKindService, Team: "billing", Service: "invoices"},
		Target: api.Target{Kind: api.TargetKindCidr, Cidr: "203.0.113.0/24"},
		Ports:  []api.Port{{Port: 443}}, Reason: "the card processor",
	}, {
		Source: api.Source{Kind: api.SourceKindTeam, Team: "billing"},
		Target: api.Target{Kind: api.TargetKindNamespace, Namespace: "monitoring"},
		Ports:  []api.Port{{Port: 4317}}, Reason: "traces",
	}} {
		if err := createdOrExists(bulkhead.CreateException(ctx, &api.CreateExceptionParams{Wait: new(true)}, e)); err != nil {
			return fmt.Errorf("exception %q: %w", e.Reason, err)
		}
	}
	if _, err := kube.NetworkingV1().NetworkPolicies("payments").Create(ctx, openMetrics(), metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	if err := createdOrExists(bulkhead.ImportFlowsWithBody(ctx, &api.ImportFlowsParams{Name: new("sample-traffic.csv")}, "text/csv", strings.NewReader(traffic))); err != nil {
		return fmt.Errorf("traffic: %w", err)
	}
	return nil
}

// The exceptions cover the first two connections. Isolating search would block the others.
const traffic = `source_namespace,source,target_namespace,target,port,protocol
shop,checkout,payments,ledger,80,TCP
shop,storefront,search,query,9200,TCP
payments,ledger,search,query,9200,TCP
payments,ledger,search,indexer,80,TCP
,192.0.2.10,search,indexer,80,TCP
`

// openMetrics is the kind of policy that a chart brings along, and gives the findings something to report.
func openMetrics() *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "postgres-metrics"},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{"app": "postgres"}},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(9187))}}}},
		},
	}
}

// clusterDNS is what a real cluster comes with, and a restricted team needs.
func clusterDNS() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "kube-dns"},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"k8s-app": "kube-dns"},
			Ports:    []corev1.ServicePort{{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "dns-tcp", Port: 53}},
		},
	}
}

func createdOrExists(response *http.Response, err error) error {
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusConflict {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return nil
}

func service(namespace, name string, kind corev1.ServiceType, port, podPort int32) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.ServiceSpec{
			Type: kind, Selector: map[string]string{"app": name},
			Ports: []corev1.ServicePort{{Port: port, TargetPort: intstr.FromInt32(podPort)}},
		},
	}
}
