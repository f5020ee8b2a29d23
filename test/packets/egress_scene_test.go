package packets

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// This file is what the tests of egress add to a scene: DNS, hosts with names, and claims about a pod's own calls.

// resolver is a DNS server of the scene.
type resolver struct {
	scene  *scene
	zone   *lab.Zone
	server *lab.Host
	// pod is nil for a cache on a node.
	pod     *lab.Pod
	address netip.AddrPort
}

// knownName is in every zone. No test dials it.
const knownName = "known.example.org"

// dns starts the cluster's DNS, laid out as kubeadm does.
func (s *scene) dns() resolver {
	s.Helper()
	zone := &lab.Zone{}
	zone.Add(knownName, netip.MustParseAddr("198.51.100.254"))
	r := s.dnsService(zone, metav1.NamespaceSystem, "kube-dns", 53)
	s.awaitDNS("kube-system/kube-dns")
	return r
}

// dnsService starts a server in a pod, behind a Service that forwards 53 to the port.
func (s *scene) dnsService(zone *lab.Zone, namespace, name string, port uint16) resolver {
	s.Helper()
	pod := s.labelledPod(namespace, name, s.node1, map[string]string{"k8s-app": name})
	stop, err := zone.Serve(s.ctx, pod.Host, netip.AddrPortFrom(pod.Address, port))
	s.must(err)
	s.Cleanup(func() { s.must(stop()) })
	return resolver{s, zone, pod.Host, pod, s.service(pod, forward(53, fmt.Sprint(port))...).at(53)}
}

// awaitDNS waits until Bulkhead knows of these servers, and no others.
func (s *scene) awaitDNS(servers ...string) {
	s.Helper()
	s.must(lab.Await(s.ctx, func() error {
		if found := s.plugin().Egress; !slices.Equal(found.DNS, servers) || found.DNSProblem != "" {
			return fmt.Errorf("the DNS servers should be %q: %+v", servers, found)
		}
		return nil
	}))
}

// host starts an outside host that has this name in DNS, and answers on 80, 443 and 8080.
func (r resolver) host(name, address string) *lab.Host {
	s := r.scene
	s.Helper()
	host, remove, err := cluster.AddRemote(s.ctx, name, netip.MustParseAddr(address))
	s.must(err)
	s.Cleanup(func() { s.must(remove()) })
	s.listen(host, 80, 443, 8080)
	r.zone.Add(name, host.Address)
	return host
}

func (s *scene) listen(host *lab.Host, ports ...uint16) {
	s.Helper()
	stop, err := host.Listen(s.ctx, ports...)
	s.Cleanup(func() { s.must(stop()) })
	s.must(err)
}

// answers claims that a pod can look a name up.
func (r resolver) answers(allowed bool, from *lab.Pod) claim {
	c := callsHost(allowed, from, r.server, 53).via(r.address)
	c.pod, c.resolver, c.name = r.pod, r.address, knownName
	return c
}

// calls is callsHost with a lookup of the host's name before each probe. The lookup always has to work.
func (r resolver) calls(allowed bool, from *lab.Pod, to *lab.Host, port uint16) claim {
	c := callsHost(allowed, from, to, port)
	c.resolver, c.name = r.address, to.Name
	return c
}

func callsHost(allowed bool, from *lab.Pod, to *lab.Host, port uint16) claim {
	return claim{from: from.Host, caller: from, to: to, port: port, dial: netip.AddrPortFrom(to.Address, port), allowed: allowed}
}

func calls(allowed bool, from, to *lab.Pod, port uint16) claim {
	c := callsHost(allowed, from, to.Host, port)
	c.pod = to
	return c
}

// between is calls for two pods of which either, or both, may be what blocks.
func between(allowed bool, from, to *lab.Pod, port uint16) claim {
	c := calls(allowed, from, to, port)
	c.bothClosed = true
	return c
}

// callsAPIServer dials the Service default/kubernetes.
func (s *scene) callsAPIServer(allowed bool, from *lab.Pod) claim {
	s.Helper()
	live, err := cluster.Kube.CoreV1().Services(metav1.NamespaceDefault).Get(s.ctx, "kubernetes", metav1.GetOptions{})
	s.must(err)
	return callsHost(allowed, from, cluster.ControlPlane, uint16(live.Spec.Ports[0].TargetPort.IntVal)).via(service{live}.at(443))
}

// lifted returns the claims with every call allowed.
func lifted(claims []claim) []claim {
	claims = slices.Clone(claims)
	for i := range claims {
		claims[i].allowed = true
	}
	return claims
}

func (s *scene) restrict(team string) {
	s.Helper()
	s.editTeam(team, api.TeamPatch{Egress: api.EgressRestricted})
}

// fromService names the pod's Service, in the namespace that has its team's name.
func fromService(pod *lab.Pod) api.Source {
	return api.Source{Kind: api.SourceKindService, Team: pod.Spec.Namespace, Service: pod.Spec.Name}
}

var (
	toInternet  = api.Target{Kind: api.TargetKindInternet}
	toAPIServer = api.Target{Kind: api.TargetKindAPIServer}
)

func toRange(cidr string) api.Target  { return api.Target{Kind: api.TargetKindCidr, Cidr: cidr} }
func toDomain(name string) api.Target { return api.Target{Kind: api.TargetKindDomain, Domain: name} }

func toNamespace(name string) api.Target {
	return api.Target{Kind: api.TargetKindNamespace, Namespace: name}
}

// expectAndAsk is expect, and holds the check to the same claims. It may be in doubt about one in five.
func (s *scene) expectAndAsk(claims ...claim) {
	s.Helper()
	s.expect(claims...)
	s.sweep()
	asked, uncertain := 0, 0
	for _, c := range claims {
		question := api.Question{Source: c.from.Name, Target: c.dial.Addr().String(), Port: int32(c.dial.Port())}
		if isPod := strings.Contains(c.from.Name, "/"); !isPod {
			question.Source = c.from.Address.String()
		}
		if c.name != "" && c.dial != c.resolver {
			question.Target = c.name
		}
		for _, protocol := range c.protocols() {
			question.Protocol = string(protocol)
			r, err := bulkhead.API.CheckWithResponse(s.ctx, question)
			s.must(succeeded(r, err))
			asked++
			switch answer := r.JSON200; {
			case !answer.Certain:
				uncertain++
				s.Logf("the check is uncertain of %+v, where packets say %t and it guesses %t: %q", question, c.allowed, answer.Allowed, answer.Uncertain)
			case answer.Allowed != c.allowed:
				s.Errorf("packets say %t of %+v, and the check: %s", c.allowed, question, r.Body)
			}
		}
	}
	s.Logf("the check was certain of %d of %d calls", asked-uncertain, asked)
	if float64(uncertain) > maxUncertain*float64(asked) {
		s.Errorf("at most %.0f%% of the answers may be uncertain", 100*maxUncertain)
	}
}
