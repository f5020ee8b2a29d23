package preview

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// This file turns what the cluster declares into flows. Plain isolation admits the platform, so only the strict namespaces need that.

// AddDeclared takes the calls of the API server, of ingress controllers and of Prometheus into the StrictNamespaces.
// It leaves out those whose caller is not known.
func (p *Preview) AddDeclared(callbacks []facts.Backend, routes []facts.Route) error {
	namespaces := p.StrictNamespaces()
	outside := func(b facts.Backend) bool { _, found := slices.BinarySearch(namespaces, b.Namespace); return !found }
	var flows []traffic.Flow
	if p.live.APIServerKnownOnNodes() || p.live.Plugin().Can(plugin.Entities) {
		for _, b := range slices.DeleteFunc(slices.Clone(callbacks), outside) {
			flows = append(flows, p.toBackend(b, "TCP", traffic.End{Kind: traffic.Node, Name: traffic.APIServer})...)
		}
	}
	routed, err := p.routed(slices.DeleteFunc(slices.Clone(routes), func(r facts.Route) bool { return outside(r.Backend) }))
	if err != nil {
		return err
	}
	scraped, err := p.scraped(namespaces)
	if err != nil {
		return err
	}
	added := map[string]bool{}
	for _, f := range slices.Concat(flows, routed, scraped) {
		// An Ingress names one backend for many paths.
		if text, _ := f.Encode(); !added[string(text)] {
			added[string(text)] = true
			if err := p.add(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Preview) toBackend(b facts.Backend, protocol string, sources ...traffic.End) []traffic.Flow {
	s := p.live.Service(b.Namespace, b.Service)
	port, found := s.Port(records.Port{Port: b.Port, Protocol: protocol})
	if b.PortName != "" {
		port, found = s.PortNamed(b.PortName)
	}
	if !found || s.Live == nil || s.Live.ExternalName != "" {
		return nil // It leads to no pod, whatever the policies say.
	}
	target := traffic.End{Kind: traffic.Pods, Namespace: s.Namespace, Name: s.Name}
	return from(sources, traffic.Connection{Target: target, Service: s.Name, Port: port.Port, Dialled: true, Evidence: b.Object})
}

func from(sources []traffic.End, c traffic.Connection) (flows []traffic.Flow) {
	c.Opened = c.Port.Port >= traffic.FirstClientPort
	for _, source := range sources {
		c.Source = source
		flows = append(flows, traffic.Flow{Connection: c, Count: 1})
	}
	return flows
}

func (p *Preview) routed(routes []facts.Route) (flows []traffic.Flow, _ error) {
	if len(routes) == 0 {
		return nil, nil
	}
	fronts := resolve.FrontsOf(p.live.Facts)
	for _, r := range routes {
		balancer, direct := r.Balancer(p.live.Facts.Services.Get(r.Namespace, r.Service))
		switch {
		case r.MayBeRefused:
			// Anyone can write a route to another's Service, and that is no reason to open it.
		case direct && balancer.Cilium:
			flows = append(flows, p.toBackend(r.Backend, r.Protocol, traffic.End{Kind: traffic.Address, Name: traffic.CiliumIngress})...)
		case !direct:
			sources, err := p.behind(fronts.Controllers(r))
			if err != nil {
				return nil, err
			}
			flows = append(flows, p.toBackend(r.Backend, r.Protocol, sources...)...)
		}
	}
	return flows, nil
}

// behind returns an end for each workload that the Services select, or for a selector that has none.
func (p *Preview) behind(services []*facts.Service) (ends []traffic.End, _ error) {
	for _, s := range services {
		pods, err := p.Pods(s.Namespace)
		if err != nil {
			return nil, err
		}
		before := len(ends)
		for _, pod := range pods {
			if reach.HasLabels(pod.Labels, s.Selector) {
				ends = append(ends, workloadEnd(pod))
			}
		}
		if len(ends) == before {
			ends = append(ends, traffic.End{Kind: traffic.Pods, Namespace: s.Namespace, Name: s.Name, Labels: s.Selector})
		}
	}
	return ends, nil
}

func workloadEnd(pod *facts.Pod) traffic.End {
	return traffic.End{Kind: traffic.Pods, Namespace: pod.Namespace, Name: pod.Workload, Labels: pod.Labels}
}

func (p *Preview) scraped(namespaces []string) (flows []traffic.Flow, _ error) {
	var targets []traffic.Connection
	for _, namespace := range namespaces {
		pods, err := p.Pods(namespace)
		if err != nil {
			return nil, err
		}
		targets = slices.Concat(targets, p.scrapedPods(pods), p.scrapedServices(namespace))
	}
	if len(targets) == 0 {
		return nil, nil
	}
	scrapers, err := p.behind(p.scrapers())
	p.result.UnknownScraper = len(scrapers) == 0
	for _, c := range targets {
		flows = append(flows, from(scrapers, c)...)
	}
	return flows, err
}

func (p *Preview) scrapedPods(pods []*facts.Pod) (targets []traffic.Connection) {
	for _, pod := range pods {
		if pod.Scrape == nil || pod.HostNetwork || !p.closedToPlatform(pod.Namespace, pod.Labels) {
			continue
		}
		var declared []records.Port
		for _, port := range pod.Ports {
			declared = append(declared, records.Port{Port: port.ContainerPort, Protocol: string(cmp.Or(port.Protocol, corev1.ProtocolTCP))})
		}
		targets = appendScraped(targets, traffic.Connection{Target: workloadEnd(pod)}, pod.WorkloadKind+"/"+pod.Workload, pod.Scrape, declared)
	}
	return targets
}

func (p *Preview) scrapedServices(namespace string) (targets []traffic.Connection) {
	for _, s := range p.live.Facts.Services.In(namespace) {
		if s.Scrape != nil && len(s.Selector) > 0 && p.closedToPlatform(namespace, s.Selector) {
			c := traffic.Connection{Target: traffic.End{Kind: traffic.Pods, Namespace: namespace, Name: s.Name}, Service: s.Name}
			targets = appendScraped(targets, c, "Service/"+s.Name, s.Scrape, view.PodPorts(p.live.LivePorts(s)))
		}
	}
	return targets
}

func appendScraped(targets []traffic.Connection, c traffic.Connection, object string, scrape *facts.Scrape, podPorts []records.Port) []traffic.Connection {
	if scrape.Port != 0 {
		podPorts = []records.Port{{Port: scrape.Port, Protocol: "TCP"}}
	}
	c.Evidence = "the annotation " + facts.ScrapeAnnotation + " of " + object
	for _, port := range podPorts {
		if port.Protocol == "TCP" {
			c.Port = port
			targets = append(targets, c)
		}
	}
	return targets
}

// scrapers returns the platform's Services whose selectors name Prometheus or a like agent, as their charts do.
func (p *Preview) scrapers() (services []*facts.Service) {
	p.live.Facts.Services.Find(func(s *facts.Service) bool {
		name := cmp.Or(s.Selector["app.kubernetes.io/name"], s.Selector["app"])
		component := cmp.Or(s.Selector["app.kubernetes.io/component"], s.Selector["component"], name)
		// One chart gives its exporters the same name, and another component.
		if slices.Contains([]string{"prometheus", "prometheus-agent", "vmagent"}, name) &&
			slices.Contains([]string{name, "server", "monitoring"}, component) && p.live.Trusted(p.live.Place(s.Namespace)) {
			services = append(services, s)
		}
		return false
	})
	return services
}
