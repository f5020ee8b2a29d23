package property

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
	"github.com/bulkhead-dev/bulkhead/test/reach"
)

// This file lists every known connection, as docs/impact.md defines them, and asks the oracle about each.
// It takes none of the engine's short cuts.

const strangers = "anyone outside the team"

// observation is the cluster and the records at one moment.
type observation struct {
	policies []networkingv1.NetworkPolicy
	labels   map[string]map[string]string
	enabled  bool
	// dns is the setting cluster_dns.
	dns []string
	// teams holds each team's namespaces.
	teams      map[string][]string
	exceptions []api.Exception
	selectors  map[string]map[string]string
	teamLabels map[string]map[string]string
	// quarantines holds their ids.
	quarantines []string
}

func (s *site) observe() *observation {
	settings := harness.As[api.Settings](s.b.Get("/network/settings"))
	o := &observation{
		policies: s.b.Policies(""), labels: map[string]map[string]string{}, teams: map[string][]string{}, selectors: map[string]map[string]string{},
		teamLabels: map[string]map[string]string{},
		enabled:    settings.IsolationEnabled,
		exceptions: harness.As[api.ExceptionList](s.b.Get("/network/exceptions")).Items,
	}
	o.dns, _ = settings.ClusterDNS.Get() // It is an error if it is null.
	list, err := s.b.Kube.CoreV1().Namespaces().List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, n := range list.Items {
		o.labels[n.Name] = n.Labels
	}
	for _, team := range harness.As[api.TeamList](s.b.Get("/teams")).Items {
		o.teams[team.Name], o.teamLabels[team.Name] = []string{}, team.Labels
		for _, q := range team.Quarantines {
			o.quarantines = append(o.quarantines, q.ID)
		}
		for _, n := range team.NamespaceDetails {
			o.teams[team.Name] = append(o.teams[team.Name], n.Name)
		}
		for _, service := range harness.As[api.ServiceList](s.b.Get("/teams/" + team.Name + "/services")).Items {
			o.selectors[service.Namespace+"/"+service.Name] = service.Selector
		}
	}
	return o
}

func (o *observation) teamOf(namespace string) string {
	for team, names := range o.teams {
		if slices.Contains(names, namespace) {
			return team
		}
	}
	return "none"
}

func (o *observation) allows(from, to reach.End, port string) bool {
	if from.NamespaceLabels == nil {
		from.NamespaceLabels = o.labels[from.Namespace]
	}
	to.NamespaceLabels = o.labels[to.Namespace]
	return reach.Allowed(o.policies, from, to, port) && reach.Leaves(o.policies, from, to, port)
}

// selected returns the pods that a selector selects, or else a pod with just its labels.
func (s *site) selected(namespace string, selector map[string]string) (ends []reach.End) {
	for _, set := range s.pods[namespace] {
		if labels.SelectorFromSet(selector).Matches(labels.Set(set)) {
			ends = append(ends, reach.End{Namespace: namespace, Labels: set})
		}
	}
	if ends == nil {
		return []reach.End{{Namespace: namespace, Labels: selector}}
	}
	return ends
}

// behind returns the pods that a Kubernetes Service leads to, or the host with an address.
func (s *site) behind(service string) []reach.End {
	namespace, app, isService := strings.Cut(service, "/")
	if !isService {
		return addresses(service)
	}
	return s.selected(namespace, map[string]string{"app": app})
}

// named is behind for a name in a CSV file, which means a team's service with the selector that its record states.
func (s *site) named(o *observation, service string) []reach.End {
	if selector := o.selectors[service]; selector != nil {
		namespace, _, _ := strings.Cut(service, "/")
		return s.selected(namespace, selector)
	}
	return s.behind(service)
}

func (s *site) everyPod(namespace string) []reach.End {
	return slices.Concat(s.behind(namespace+"/a"), s.behind(namespace+"/b"))
}

func addresses(list ...string) (ends []reach.End) {
	for _, address := range list {
		ends = append(ends, reach.End{Address: address})
	}
	return ends
}

func hostsIn(cidr string) []reach.End {
	outside := func(address string) bool { return !netip.MustParsePrefix(cidr).Contains(netip.MustParseAddr(address)) }
	return addresses(slices.DeleteFunc(slices.Clone(hosts), outside)...)
}

func strangerEnds() []reach.End {
	return append(addresses(hosts...), reach.End{Namespace: "other", NamespaceLabels: map[string]string{"kubernetes.io/metadata.name": "other", "bulkhead.dev/team": "other"}})
}

// connection is a known connection: its name, and the pods and addresses that it stands for.
type connection struct {
	from, to         string
	sources, targets []reach.End
	// dialled is the port in its name, and ports are those of the targets that this stands for.
	dialled string
	ports   []string
}

func (s *site) toService(from string, sources []reach.End, service string) connection {
	ports := portsOf(service)
	return connection{from, service, sources, s.behind(service), fmt.Sprint(ports[0]), []string{fmt.Sprint(ports[1])}}
}

func (s *site) expected(before, after *observation) (breaks, opens []string) {
	broken, opened := map[string]bool{}, map[string]bool{}
	compare := func(c connection, mayBreak bool) {
		name := fmt.Sprintf("%s -> %s %s", c.from, c.to, c.dialled)
		for _, from := range c.sources {
			for _, to := range c.targets {
				for _, port := range c.ports {
					was, is := before.allows(from, to, port), after.allows(from, to, port)
					if was && !is && mayBreak {
						broken[name] = true
					} else if is && !was {
						opened[name] = true
					}
				}
			}
		}
	}
	for _, call := range s.calls {
		c := s.toService(call[0], s.named(before, call[0]), call[1])
		c.targets = s.named(before, call[1])
		compare(c, true)
	}
	for _, route := range s.routes {
		compare(s.toService(route[0], s.behind(route[0]), route[1]), true)
	}
	for _, backend := range s.callbacks {
		// If some range may call it, that may be the control plane's, so the effect is unknown.
		c := s.toService("the API server", addresses(nodeAddress...), backend)
		compare(c, slices.ContainsFunc(c.targets, func(to reach.End) bool {
			cutOff := before.allows(c.sources[0], to, c.ports[0]) && !after.allows(c.sources[0], to, c.ports[0])
			return cutOff && !slices.ContainsFunc(addresses(hosts...), func(from reach.End) bool { return after.allows(from, to, c.ports[0]) })
		}))
	}
	for service, keepsSource := range s.exposed {
		sources := addresses(hosts...)
		if !keepsSource {
			sources = append(sources, addresses(nodeAddress...)...)
		}
		compare(s.toService("callers outside the cluster", sources, service), true)
	}
	for _, name := range siteNamespaces {
		namespace := s.b.N(name)
		for _, c := range s.lookups(namespace, slices.Concat(before.dns, after.dns)) {
			compare(c, true)
		}
		for _, app := range apps {
			// Nothing shows that strangers call, so what they lose is unknown, and no break.
			compare(s.toService(strangers, strangerEnds(), namespace+"/"+app), false)
			for _, sibling := range slices.Concat([]string{namespace}, before.teams[before.teamOf(namespace)], after.teams[after.teamOf(namespace)]) {
				compare(s.toService(sibling, s.everyPod(sibling), namespace+"/"+app), true)
			}
		}
	}
	for _, o := range []*observation{before, after} {
		for _, e := range o.exceptions {
			for _, c := range s.allowedBy(o, e) {
				compare(c, true)
			}
		}
	}
	return append([]string{}, slices.Sorted(maps.Keys(broken))...), append([]string{}, slices.Sorted(maps.Keys(opened))...)
}

// allowedBy returns the connections that an exception names.
func (s *site) allowedBy(o *observation, e api.Exception) (connections []connection) {
	if e.Target.Team+e.Target.Teams == "" {
		return s.letOutBy(o, e)
	}
	if e.Status != api.ExceptionStatusActive {
		return nil
	}
	for from, sources := range s.callersOf(o, e.Source) {
		if service := e.Target.Namespace + "/" + e.Target.Service; e.Target.Service != "" {
			c := s.toService(from, sources, service)
			c.targets = s.selected(e.Target.Namespace, o.selectors[service])
			connections = append(connections, c)
			continue
		}
		for _, namespace := range s.namespacesOf(o, e.Target.Team, e.Target.Teams) {
			connections = append(connections, s.toEveryPod(from, sources, namespace, e.Ports[0])...)
		}
	}
	return connections
}

func (s *site) callersOf(o *observation, source api.Source) map[string][]reach.End {
	switch service := source.Namespace + "/" + source.Service; source.Kind {
	case api.SourceKindAny:
		return map[string][]reach.End{strangers: strangerEnds()}
	case api.SourceKindNodes:
		return map[string][]reach.End{"nodes": addresses(nodeAddress...)}
	case api.SourceKindCidr:
		return map[string][]reach.End{source.Cidr: hostsIn(source.Cidr)}
	case api.SourceKindService:
		return map[string][]reach.End{service: s.selected(source.Namespace, o.selectors[service])}
	case api.SourceKindNamespace:
		if key, value, narrowed := strings.Cut(source.Pods, "="); narrowed {
			return map[string][]reach.End{source.Namespace + source.Pods: s.selected(source.Namespace, map[string]string{key: value})}
		}
		return map[string][]reach.End{source.Namespace: s.everyPod(source.Namespace)}
	}
	callers := map[string][]reach.End{}
	for _, namespace := range s.namespacesOf(o, source.Team, source.Teams) {
		callers[namespace] = s.everyPod(namespace)
	}
	return callers
}
