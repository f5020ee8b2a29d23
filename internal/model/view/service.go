package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Service is a service as it stands now: its record and the Kubernetes Service of
// that name, either of which may be missing, resolved to pods and ports.
type Service struct {
	Namespace, Name string
	Record          *records.Service
	Live            *facts.Service
	// Selector is empty exactly when Problem says why no pods can be selected.
	Selector map[string]string
	Problem  string
	// Ports are those that callers dial. For a headless Service they are the pods' own.
	Ports []ServicePort
	// mapped are the ports under the numbers that the Service or the record gives them.
	mapped []ServicePort
}

// ServicePort is a port that people dial, and where it leads.
type ServicePort struct {
	records.Port
	Name     string
	NodePort int32
	// TargetName is set when the Service names the pod's port. PodPorts is then
	// empty until some pod declares that name.
	TargetName string
	PodPorts   []int32
}

// Service resolves a service.
func (v View) Service(namespace, name string) Service {
	s := Service{
		Namespace: namespace, Name: name,
		Record: v.Records.Service(namespace, name), Live: v.Facts.Services.Get(namespace, name),
	}
	var stated records.Service
	if s.Record != nil {
		stated = *s.Record
	}
	switch {
	case s.Record != nil && v.Forgotten(namespace):
		s.Problem = fmt.Sprintf("namespace %s was deleted", namespace)
	case len(stated.Selector) > 0:
		s.Selector = stated.Selector
	case s.Live == nil:
		s.Problem = fmt.Sprintf("there is no Kubernetes Service %s", s)
	case s.Live.Type == corev1.ServiceTypeExternalName:
		s.Problem = fmt.Sprintf("%s is an ExternalName Service, which selects no pods", s)
	case len(s.Live.Selector) == 0:
		s.Problem = fmt.Sprintf("the Kubernetes Service %s has no selector", s)
	default:
		s.Selector = s.Live.Selector
	}

	declared := v.LivePorts(s.Live)
	if len(stated.Ports) == 0 {
		s.Ports = declared
	}
	for _, own := range stated.Ports {
		if own.TargetPort != 0 || len(stated.Selector) > 0 {
			s.Ports = append(s.Ports, ServicePort{Port: own.Port, PodPorts: []int32{cmp.Or(own.TargetPort, own.Port.Port)}})
		} else if live, ok := findPort(declared, own.Port); ok {
			// It follows the Service, so it goes when the Service's port does.
			s.Ports = append(s.Ports, live)
		}
	}
	s.mapped = s.Ports
	if s.Headless() {
		s.Ports = unmapped(s.mapped)
	}
	return s
}

// unmapped gives each port the number of its pod port. A port keeps its own number while its pod port
// is not known, or if that is the number of another port: stored exceptions mean that other port by it.
func unmapped(mapped []ServicePort) (ports []ServicePort) {
	add := func(p ServicePort) {
		if _, repeated := findPort(ports, p.Port); !repeated {
			ports = append(ports, p)
		}
	}
	for _, p := range mapped {
		if len(p.PodPorts) == 0 {
			add(p)
		}
		for _, number := range p.PodPorts {
			direct := p
			direct.Port.Port, direct.PodPorts = number, []int32{number}
			if other, taken := findPort(mapped, direct.Port); taken && !slices.Equal(other.PodPorts, direct.PodPorts) {
				direct = p
			}
			add(direct)
		}
	}
	return ports
}

// Headless reports whether callers dial the pods themselves, so that no port is mapped to another.
func (s Service) Headless() bool { return s.Live != nil && s.Live.Headless }

func (s Service) String() string { return s.Namespace + "/" + s.Name }

// Port returns the port that an exception, an Ingress or a webhook means by p. That is one of
// Ports or, for a headless Service, also a port under the Service's own number.
func (s Service) Port(p records.Port) (ServicePort, bool) {
	if port, ok := findPort(s.mapped, p); ok {
		return port, true
	}
	return findPort(s.Ports, p)
}

// Matching is Port for a port that may also be a range, or a name: the Service's own for the port, or else the pods'.
func (s Service) Matching(p records.Port) []ServicePort {
	if p.Single() {
		if port, found := s.Port(p); found {
			return []ServicePort{port}
		}
		return nil
	}
	if port, found := s.PortNamed(p.Named); found && port.Protocol == p.Protocol {
		return []ServicePort{port}
	}
	return slices.DeleteFunc(slices.Clone(s.Ports), func(port ServicePort) bool {
		return !p.Covers(port.Port) && p != records.Port{Named: port.TargetName, Protocol: port.Protocol}
	})
}

// PortNamed returns the port that has a name in the Kubernetes Service.
func (s Service) PortNamed(name string) (ServicePort, bool) {
	i := slices.IndexFunc(s.mapped, func(p ServicePort) bool { return p.Name == name })
	if i < 0 || name == "" {
		return ServicePort{}, false
	}
	return s.mapped[i], true
}

// Dialled returns the number under which Ports has a port that Port or PortNamed has returned.
// If a headless Service leads it to several pod ports, only its own number stands for all of them.
func (s Service) Dialled(port ServicePort) records.Port {
	i := slices.IndexFunc(s.Ports, func(p ServicePort) bool {
		return p.Protocol == port.Protocol && slices.Equal(p.PodPorts, port.PodPorts)
	})
	if !s.Headless() || i < 0 || len(port.PodPorts) == 0 {
		return port.Port
	}
	return s.Ports[i].Port
}

// Misdialled says why a caller who dials p does not reach the pod port that the Service has for it, or returns "".
func (s Service) Misdialled(p records.Port) string {
	port, ok := s.Port(p)
	if !ok || !s.Headless() || len(port.PodPorts) == 0 || slices.Contains(port.PodPorts, p.Port) {
		return ""
	}
	return fmt.Sprintf("%s is a headless Service, so nothing leads port %s to pod port %d: callers dial %[3]d themselves", s, p, port.PodPorts[0])
}

// Declared returns where the Kubernetes Service of a service leads a port, whatever its record states.
func (v View) Declared(s Service, p records.Port) (ServicePort, bool) {
	return findPort(v.LivePorts(s.Live), p)
}

// PortList names the service's ports, for messages.
func (s Service) PortList() string {
	if len(s.Ports) == 0 {
		return "none"
	}
	names := make([]string, len(s.Ports))
	for i, p := range s.Ports {
		names[i] = p.String()
	}
	return strings.Join(names, ", ")
}

func findPort(ports []ServicePort, p records.Port) (ServicePort, bool) {
	i := slices.IndexFunc(ports, func(sp ServicePort) bool { return sp.Port == p })
	if i < 0 {
		return ServicePort{}, false
	}
	return ports[i], true
}

// LivePorts returns the ports of a Service, which may be nil. It resolves named target ports to numbers:
// network plugins disagree on what a name in a policy means, and one takes an unknown name for every port.
func (v View) LivePorts(live *facts.Service) []ServicePort {
	if live == nil {
		return nil
	}
	ports := make([]ServicePort, len(live.Ports))
	for i, p := range live.Ports {
		ports[i] = ServicePort{Port: records.Port{Port: p.Port, Protocol: string(p.Protocol)}, Name: p.Name, NodePort: p.NodePort}
		switch {
		case p.TargetPort.Type == intstr.String:
			ports[i].TargetName, ports[i].PodPorts = p.TargetPort.StrVal, v.slicePorts(live, p)
		case p.TargetPort.IntVal != 0:
			ports[i].PodPorts = []int32{p.TargetPort.IntVal}
		default:
			ports[i].PodPorts = []int32{p.Port}
		}
	}
	return ports
}

func (v View) slicePorts(live *facts.Service, of corev1.ServicePort) []int32 {
	var numbers []int32
	for _, slice := range v.Facts.Slices.In(live.Namespace) {
		for _, p := range slice.Ports {
			if slice.Service == live.Name && p.Name == of.Name && p.Protocol == of.Protocol {
				numbers = append(numbers, p.Port)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// PodPorts returns the sorted pod ports behind service ports.
func PodPorts(ports []ServicePort) []records.Port {
	var all []records.Port
	for _, p := range ports {
		for _, number := range p.PodPorts {
			all = append(all, records.Port{Port: number, Protocol: p.Protocol})
		}
	}
	slices.SortFunc(all, records.Port.Compare)
	return slices.Compact(all)
}
