package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file chooses the service at each end of a suggestion, or proposes a new one.

// suggestedEnd is one end of a suggestion. With neither a service nor a problem, it is the whole namespace or team.
type suggestedEnd struct {
	service string
	// selector is set if the service is new, and port for a target.
	selector map[string]string
	port     records.Port
	notes    []string
	// problem says why nothing is suggested.
	problem string
}

// source returns what stands for a caller.
func (s *Suggester) source(pod reach.End, hint string) (end suggestedEnd, err error) {
	services := s.selecting(pod, hint)
	lasts := func(service view.Service) bool { return selectorLifetime(service.Selector, pod.Labels) == lasting }
	best := slices.IndexFunc(services, lasts)
	if best >= 0 && services[best].Name == hint {
		return suggestedEnd{service: hint}, nil
	}
	pods, err := s.pods(pod.Namespace)
	if err != nil {
		return end, err
	}
	workload := workloadOf(pod, hint, pods)
	own := ownSelector(s.visible(pod.Labels), workload, pods)
	lost := s.lostLabel(pod, workload, pods, func(view.Service) bool { return true })
	if lost != "" {
		end.notes = []string{widerSource}
	}
	switch {
	case best >= 0 && (own == nil || len(workloadsOf(own, pods)) >= len(workloadsOf(services[best].Selector, pods))):
		end.service = services[best].Name
	case own != nil:
		end.service, end.selector = s.propose(pod.Namespace, baseName(pod, workload, own, pods), own, nil), own
	case len(services) > 0:
		end.service = services[0].Name
	case lost != "":
		end.problem = onlyIgnored("caller's", lost)
	}
	return end, nil
}

// narrowNamespace narrows a source in no team to the caller's pods, if they have labels that last.
func (s *Suggester) narrowNamespace(e *Suggestion, pod reach.End, hint string) error {
	var selector map[string]string
	if services := s.selecting(pod, hint); len(services) > 0 && services[0].Name == hint && selectorLifetime(services[0].Selector, pod.Labels) == lasting {
		selector = services[0].Selector
	} else if len(pod.Labels) > 0 {
		pods, err := s.pods(pod.Namespace)
		if err != nil {
			return err
		}
		selector = ownSelector(s.visible(pod.Labels), workloadOf(pod, hint, pods), pods)
	}
	narrowed, err := records.ParsePods("", labels.Set(selector).String())
	if err == nil {
		e.Source.Pods = narrowed
	}
	return nil
}

// portTo returns the position of the service's port that leads to a pod's, or -1.
func portTo(service view.Service, podPort records.Port) int {
	return slices.IndexFunc(service.Ports, func(p view.ServicePort) bool {
		return p.Protocol == podPort.Protocol && slices.Contains(p.PodPorts, podPort.Port)
	})
}

// strictTarget chooses among the strict services of a pod, since no exception to anything else opens it.
func (s *Suggester) strictTarget(c reach.Connection, hint string, services []view.Service) (end suggestedEnd) {
	end.problem = fmt.Sprintf("only an exception to the strict service %s opens its pods, and none of its ports leads to pod port %s: give it one that does", services[0], c.Port)
	for _, service := range services {
		if i := portTo(service, c.Port); i >= 0 && (end.service == "" || service.Name == hint) {
			end = suggestedEnd{service: service.Name, port: service.Ports[i].Port}
		}
	}
	mesh := tunnelOf(c)
	if tunnelled, found := tunnelledService(services); found && end.service == "" && mesh != view.NoMesh && s.world.opensTunnel(c, mesh) {
		tunnelled.notes = []string{tunnelNote(mesh)}
		return tunnelled
	}
	return end
}

// target returns what leads to a connection's pod and port.
func (s *Suggester) target(c reach.Connection, hint string) (end suggestedEnd, err error) {
	if strict := s.world.StrictServicesOf(c.Target); len(strict) > 0 {
		return s.strictTarget(c, hint, strict), nil
	}
	services := s.selecting(c.Target, hint)
	leadsThere := func(service view.Service) bool { return portTo(service, c.Port) >= 0 }
	if i := slices.IndexFunc(services, leadsThere); i >= 0 {
		end = suggestedEnd{service: services[i].Name, port: services[i].Ports[portTo(services[i], c.Port)].Port}
		// It is wider only if the connection is known by another service, which could not be used.
		if asked := s.plugin.IgnoredLabels(s.world.Service(c.Target.Namespace, hint).Selector); len(asked) > 0 {
			end.notes = []string{widerTarget(asked[0], services[i].Selector)}
		}
		return end, nil
	}
	end.port = c.Port
	mesh := tunnelOf(c)
	if mesh != view.NoMesh && s.world.opensTunnel(c, mesh) {
		if tunnelled, found := tunnelledService(services); found {
			tunnelled.notes = []string{tunnelNote(mesh)}
			return tunnelled, nil
		}
		end.port = declaredPort(c.Target, c.Port)
	}
	pods, err := s.pods(c.Target.Namespace)
	if err != nil {
		return end, err
	}
	workload := workloadOf(c.Target, hint, pods)
	own := ownSelector(s.visible(c.Target.Labels), workload, pods)
	lost := s.lostLabel(c.Target, workload, pods, func(service view.Service) bool { return mesh != view.NoMesh || leadsThere(service) })
	switch {
	case own != nil:
		end.service, end.selector = s.propose(c.Target.Namespace, baseName(c.Target, workload, own, pods), own, &end.port), own
		if lost != "" {
			end.notes = append(end.notes, widerTarget(lost, own))
		}
		if mesh != view.NoMesh && (s.world.opensTunnel(c, mesh) || s.world.MeshOf(c.Target.Namespace, c.Target.Labels) == mesh) {
			end.notes = append(end.notes, tunnelNote(mesh))
		}
	case lost != "":
		end.problem = onlyIgnored("target's", lost)
	case mesh != view.NoMesh:
		end.problem = fmt.Sprintf("port %d is the tunnel of %s, which for a whole team would open every port, and the target's pods have no lasting label: give them one, such as app", c.Port.Port, mesh)
	}
	return end, nil
}

func (s *Suggester) servicesIn(namespace string) []view.Service {
	if _, known := s.services[namespace]; !known {
		s.services[namespace] = s.world.ServicesIn(namespace)
	}
	return s.services[namespace]
}

// selecting returns the services that select a pod by labels that the plugin sees, and will select the next revision's:
// the preferred one, then the longest lasting, then the most specific.
func (s *Suggester) selecting(pod reach.End, preferred string) (services []view.Service) {
	for _, service := range s.servicesIn(pod.Namespace) {
		if service.Problem == "" && reach.HasLabels(pod.Labels, service.Selector) && selectorLifetime(service.Selector, pod.Labels) != perRevision &&
			len(s.plugin.IgnoredLabels(service.Selector)) == 0 {
			services = append(services, service)
		}
	}
	rank := func(service view.Service) int {
		if service.Name == preferred {
			return -1
		}
		return int(selectorLifetime(service.Selector, pod.Labels))
	}
	slices.SortFunc(services, func(a, b view.Service) int {
		return cmp.Or(rank(a)-rank(b), len(b.Selector)-len(a.Selector), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return services
}

// workloadOf returns the workload of the live pods that have just the end's labels, or else the hint.
func workloadOf(end reach.End, hint string, pods []*facts.Pod) string {
	var found []string
	for _, pod := range pods {
		if len(end.Labels) > 0 && maps.Equal(pod.Labels, end.Labels) {
			found = append(found, pod.Workload)
		}
	}
	if found == nil || slices.Contains(found, hint) {
		return hint
	}
	return slices.Min(found)
}

// baseName is the workload's name, unless the selector stands for more than that workload or outlives it.
func baseName(end reach.End, workload string, selector map[string]string, pods []*facts.Pod) string {
	another := func(name string) bool { return name != workload }
	if workload == "" || facts.NamesRevision(workload, end.Labels) || slices.ContainsFunc(workloadsOf(selector, pods), another) {
		for _, key := range identityLabels() {
			if selector[key] != "" {
				return selector[key]
			}
		}
	}
	return cmp.Or(workload, "pods")
}

// propose names a new service. A target gets one for each port, so that suggestions can be
// accepted in any order without changing a service that an earlier one registered.
func (s *Suggester) propose(namespace, base string, selector map[string]string, port *records.Port) string {
	base = strings.NewReplacer(".", "-", "_", "-").Replace(strings.ToLower(base))
	var suffix string
	var ports []records.ServicePort
	if port != nil {
		suffix = strings.TrimSuffix(fmt.Sprintf("-%d-%s", port.Port, strings.ToLower(port.Protocol)), "-tcp")
		ports = []records.ServicePort{{Port: *port}}
	}
	for attempt := 0; ; attempt++ {
		ending := suffix
		switch {
		case attempt == 1:
			ending = "-pods" + suffix
		case attempt > 1:
			ending = fmt.Sprint("-pods", attempt, suffix)
		}
		name := strings.TrimRight(base[:min(len(base), validation.DNS1123LabelMaxLength-len(ending))], "-") + ending
		proposed := s.proposed[facts.Key(namespace, name)]
		switch {
		case proposed != nil && maps.Equal(proposed.Selector, selector) && slices.Equal(proposed.Ports, ports):
			return name
		case proposed == nil && s.world.service(namespace, name) == nil:
			record := &records.Service{Team: s.world.TeamOf(namespace), Namespace: namespace, Name: name, Selector: selector, Ports: ports}
			s.proposed[facts.Key(namespace, name)] = record
			s.draft.Put(record)
			return name
		}
	}
}
