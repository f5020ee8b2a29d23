package property

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/reach"
)

// This file has the impact's oracle for the connections that leave the teams.

const dnsService = "kube-system/kube-dns"

var (
	// everySitePort has a port from each range that some policy of a site can tell from the others.
	everySitePort = []string{"1", "53", "80", "443", "8000", "8080", "8101", "9000", "9090", "9100", "1/UDP", "53/UDP", "8080/UDP"}
	publicHosts   = append(addresses(hosts...), reach.End{Address: "2001:db8::1"})
)

// addClusterServices makes the cluster's DNS, which the sites share, and finds the API server.
func (s *site) addClusterServices() {
	_, err := s.b.Kube.CoreV1().Services(metav1.NamespaceSystem).Get(s.t.Context(), "kube-dns", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.create("/api/v1/namespaces/kube-system/services",
			`metadata: {name: kube-dns}, spec: {selector: {k8s-app: kube-dns}, ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53}]}`)
	}
	list, err := s.b.Kube.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			port := fmt.Sprint(*slice.Ports[0].Port)
			s.apiServer = connection{to: "the API server", targets: addresses(endpoint.Addresses...), dialled: port, ports: []string{port}}
		}
	}
}

// lookups returns a namespace's connections to the cluster's DNS, and to the addresses that the setting names.
func (s *site) lookups(namespace string, stated []string) (connections []connection) {
	servers := map[string][]reach.End{dnsService: {{Namespace: metav1.NamespaceSystem, Labels: map[string]string{"k8s-app": "kube-dns"}}}}
	for _, entry := range stated {
		if entry != dnsService {
			servers[entry] = hostsIn(entry)
		}
	}
	for name, ends := range servers {
		for _, port := range []string{"53", "53/UDP"} {
			connections = append(connections, connection{namespace, name, s.everyPod(namespace), ends, port, []string{port}})
		}
	}
	return connections
}

// letOutBy returns the connections that an exception to a target outside the teams names, also while it is dormant.
func (s *site) letOutBy(o *observation, e api.Exception) (connections []connection) {
	if e.Suspension != nil {
		return nil
	}
	c := connection{dialled: "0", ports: everySitePort}
	if len(e.Ports) > 0 {
		c.dialled, c.ports = onPort(e.Ports[0])
	}
	switch e.Target.Kind {
	case api.TargetKindCidr:
		c.to, c.targets = e.Target.Cidr, hostsIn(e.Target.Cidr)
	case api.TargetKindDomain:
		c.to, c.targets = e.Target.Domain, addresses(hosts[len(hosts)-1]) // It is taken to be in none of the ranges.
	case api.TargetKindInternet:
		c.to, c.targets = "the internet", publicHosts
	case api.TargetKindNamespace:
		c.to, c.targets = e.Target.Namespace, s.everyPod(e.Target.Namespace)
	default:
		c = s.apiServer
	}
	for c.from, c.sources = range s.callersOf(o, e.Source) {
		connections = append(connections, c)
	}
	return connections
}

// requireNoSilenceAboutHosts requires an item for each namespace that gains a host, and for each that loses one
// while none of its traffic to hosts is stored.
func (s *site) requireNoSilenceAboutHosts(before, after *observation, impact api.Impact) {
	for i, name := range siteNamespaces {
		namespace := s.b.N(name)
		var gained, lost []string
		for _, from := range s.everyPod(namespace) {
			for _, to := range append(addresses("172.16.0.1"), publicHosts...) {
				for _, port := range []string{"1", "443", "8080"} {
					if was, is := before.allows(from, to, port), after.allows(from, to, port); is && !was {
						gained = append(gained, to.Address+" "+port)
					} else if was && !is {
						lost = append(lost, to.Address+" "+port)
					}
				}
			}
		}
		leaves := func(item api.ImpactItem) bool {
			return item.Source.Namespace == namespace && item.Target.Namespace == "" && !strings.Contains(item.Target.Name, "team")
		}
		if !slices.ContainsFunc(impact.Opens, leaves) {
			require.Empty(s.t, gained, "what %s gains is not listed", namespace)
		}
		if i >= capturedNamespaces && !slices.ContainsFunc(slices.Concat(impact.Breaks, impact.Unknown), leaves) {
			require.Empty(s.t, lost, "what %s loses is not listed", namespace)
		}
	}
}
