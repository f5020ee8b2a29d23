package check

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

const formsAdvice = "write team/service, namespace/pod, a Service's DNS name or an address"

// Name is the source or target of a check, resolved as far as possible without reading pods.
type Name struct {
	// Field is "source" or "target".
	Field string
	// Team and Namespace are set if the text names them, whether or not the rest is found.
	Team, Namespace string
	// Service is what was named, unless there is a pod called Pod.
	Service *view.Service
	Pod     string
	// Labels, if set, name the pods of the Namespace that have them, as records.ParsePods spells them.
	Labels  string
	Address netip.Addr
	// Domain is the name of a host outside. Only a target has one, or is the APIServer.
	Domain    string
	APIServer bool
	// Missing is the error to return if no such pod is found, and there is neither service nor address.
	Missing error
}

// Lookup parses a source or target as people write it.
func (w *World) Lookup(field, text string) Name {
	if rest, found := strings.CutPrefix(strings.TrimSpace(text), "namespace:"); found && field == "source" {
		return w.lookupLabelled(field, rest)
	}
	text = strings.ToLower(strings.TrimSpace(text))
	n := Name{Field: field, Missing: problem.Field(field, "{value:quote} is not understood: {advice}", text, adviceFor(field, text))}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil && address.Zone() == "" {
		n.Address = address.Unmap()
		n.Service = w.serviceWhere(func(s *facts.Service) bool { return slices.Contains(s.ClusterIPs, n.Address) })
	} else if field == "target" && w.lookupOutside(&n, text) {
		return n
	} else if _, err := netip.ParsePrefix(text); err == nil {
		n.Missing = problem.Field(field, "{value} is a range: give one address in it", text)
	} else if first, second, ok := strings.Cut(text, "/"); ok {
		w.lookupPair(&n, strings.TrimSpace(first), strings.TrimSpace(second))
	} else {
		w.lookupHost(&n, text)
	}
	if n.Service != nil {
		n.Namespace = n.Service.Namespace
	}
	if n.Team == "" || n.Service != nil {
		n.Team = w.TeamOf(n.Namespace)
	}
	return n
}

// lookupLabelled reads NAMESPACE/LABELS, as an exception's source has it.
func (w *World) lookupLabelled(field, text string) Name {
	n := Name{Field: field}
	namespace, given, _ := strings.Cut(text, "/")
	namespace, n.Missing = syntax.ParseName(field, namespace)
	if n.Missing != nil {
		return n
	}
	n.Namespace, n.Team = namespace, w.TeamOf(namespace)
	labels, err := records.ParsePods(field, given)
	switch {
	case given == "":
		n.Missing = problem.Field(field, "say which pods of namespace {value} call: write namespace:{value}/app=NAME, or {value}/POD", namespace)
	case err != nil:
		n.Missing = err
	default:
		n.Labels = labels
		n.Missing = problem.In(problem.CodeUnknownEndpoint, field, "namespace {namespace} has no running pod with {name}", namespace, labels)
	}
	return n
}

func (w *World) lookupPair(n *Name, first, second string) {
	if _, err := syntax.ParseName("", first); err != nil || !facts.IsObjectName(second) {
		return
	}
	var found []string
	if team := w.Records.Team(first); team != nil {
		n.Team = first
		found = slices.DeleteFunc(w.Namespaces(team), func(namespace string) bool { return w.service(namespace, second) == nil })
	}
	if len(found) == 1 {
		n.Service = w.service(found[0], second)
		return
	}
	if len(found) > 1 {
		n.Missing = problem.In(problem.CodeAmbiguousService, n.Field, "team {team} has a service {service} in several namespaces ({namespaces}): write {service}.{namespace}.svc", first, second, found, found[0])
		return
	}
	if w.Facts.Namespaces.Get("", first) != nil {
		n.Namespace = first
		n.Pod = second
		n.Service = w.service(first, second)
	}
	switch {
	case n.Team != "":
		n.Missing = problem.In(problem.CodeUnknownEndpoint, n.Field, "team {team} has no service {name}, and no running pod in namespace {team} has that name or belongs to a workload of that name", first, second)
	case n.Namespace != "":
		n.Missing = problem.In(problem.CodeUnknownEndpoint, n.Field, "namespace {namespace} has no pod or Service {name}, and no running pod belongs to a workload of that name", first, second)
	default:
		n.Missing = problem.In(problem.CodeUnknownEndpoint, n.Field, "there is no team or namespace {name}", first)
	}
}

func (w *World) lookupHost(n *Name, host string) {
	h, ok := facts.ParseHost(host)
	if !ok {
		return
	}
	n.Namespace = h.Namespace
	if h.Pod == "" {
		n.Missing = problem.In(problem.CodeUnknownEndpoint, n.Field, "namespace {namespace} has no Service {name}: {advice}", h.Namespace, h.Service, adviceFor(n.Field, host))
		n.Service = w.service(h.Namespace, h.Service)
	} else {
		n.Pod = h.Pod
		n.Missing = problem.In(problem.CodeUnknownEndpoint, n.Field, "namespace {namespace} has no pod {name}: {advice}", h.Namespace, h.Pod, adviceFor(n.Field, host))
	}
}

// service returns nil if there is neither a record nor a Kubernetes Service.
func (w *World) service(namespace, name string) *view.Service {
	if s := w.Service(namespace, name); s.Record != nil || s.Live != nil {
		return &s
	}
	return nil
}

func (w *World) serviceWhere(keep func(*facts.Service) bool) *view.Service {
	if live := w.Facts.Services.Find(keep); live != nil {
		return w.service(live.Namespace, live.Name)
	}
	return nil
}

// Pods reads the pods that a query selects.
type Pods func(context.Context, facts.PodQuery) ([]*facts.Pod, error)

// Endpoint is the source or target of a check, with its pods.
type Endpoint struct {
	Name
	// Pods is empty for a node, a host outside, and a service that has none running.
	Pods []*facts.Pod
	// Workload is set if the name is that of a Deployment or the like, which has no Service of that name. For Labels it is those.
	Workload string
	// Exposed says that the target is dialled at a node port or an external address.
	Exposed bool
	// NodePort is the one that was dialled, or 0.
	NodePort int32
	// Alias is the ExternalName Service that leads to Service, or nil.
	Alias *view.Service
}

// Find reads the pods of a name. It may run concurrently with another Find. For a target,
// dialled is the port; Find replaces a node port there with its Service's own port.
func (w *World) Find(ctx context.Context, n Name, dialled *records.Port, pods Pods) (p Endpoint, err error) {
	p.Name = n
	if n.Labels != "" {
		p.Pods, err = pods(ctx, facts.PodQuery{Namespace: n.Namespace, Labels: records.Source{Pods: n.Labels}.PodLabels()})
		if err != nil || len(p.Pods) > 0 {
			p.Workload = n.Labels
			return p, err
		}
	}
	if n.Pod != "" {
		p.Pods, err = pods(ctx, facts.PodQuery{Namespace: n.Namespace, Name: n.Pod})
		if err != nil || len(p.Pods) > 0 {
			p.Service = nil
			return p, err
		}
	}
	p.Pod = ""
	if n.Pod != "" && n.Service == nil {
		all, err := pods(ctx, facts.PodQuery{Namespace: n.Namespace})
		p.Pods = slices.DeleteFunc(all, func(pod *facts.Pod) bool { return pod.Workload != n.Pod })
		if err != nil || len(p.Pods) > 0 {
			p.Workload = n.Pod
			return p, err
		}
	}
	if p.Service == nil && n.Address.IsValid() && dialled != nil {
		w.findExposed(&p, dialled)
	}
	switch {
	case n.Domain != "":
		return p, nil
	case n.APIServer, isAPIService(n):
		err = w.findAPIServer(&p)
		return p, err
	case p.Service != nil:
		return p, w.findService(ctx, &p, pods)
	case !n.Address.IsValid():
		return p, n.Missing
	}
	if w.AddressEnd(n.Address).Node == "" {
		p.Pods, err = w.podAt(ctx, n.Address, pods)
		if len(p.Pods) > 0 {
			p.Namespace = p.Pods[0].Namespace
			p.Pod = p.Pods[0].Name
			p.Team = w.TeamOf(p.Namespace)
		}
	}
	return p, err
}

func (w *World) findService(ctx context.Context, p *Endpoint, pods Pods) (err error) {
	if live := p.Service.Live; live != nil && p.Service.Problem != "" && p.Field == "target" {
		if h, ok := facts.ParseHost(live.ExternalName); ok && w.service(h.Namespace, h.Service) != nil {
			p.Alias = p.Service
			p.Service = w.service(h.Namespace, h.Service)
		}
	}
	p.Namespace = p.Service.Namespace
	p.Team = w.TeamOf(p.Namespace)
	if p.Service.Problem != "" {
		return problem.Field(p.Field, "{reason}: name one of its pods, or an address", p.Service.Problem)
	}
	p.Pods, err = pods(ctx, facts.PodQuery{Namespace: p.Namespace, Labels: p.Service.Selector})
	return err
}

// findExposed finds the Service that an external address or a node port leads to.
func (w *World) findExposed(target *Endpoint, dialled *records.Port) {
	onNode := w.AddressEnd(target.Address).Node != ""
	target.Service = w.serviceWhere(func(s *facts.Service) bool {
		return slices.ContainsFunc(s.Ports, func(p corev1.ServicePort) bool {
			if string(p.Protocol) != dialled.Protocol {
				return false
			}
			if onNode && p.NodePort == dialled.Port {
				target.NodePort = p.NodePort
				dialled.Port = p.Port
				return true
			}
			return p.Port == dialled.Port && slices.Contains(s.ExternalIPs, target.Address)
		})
	})
	target.Exposed = target.Service != nil
}

// podAt finds the pod with an address. The API server can select only by a pod's first address.
func (w *World) podAt(ctx context.Context, address netip.Addr, pods Pods) ([]*facts.Pod, error) {
	query := facts.PodQuery{Address: address}
	if node := w.nodeOfRange(address); node != nil {
		query.Node = node.Name
	}
	if kubernetes := w.Facts.Services.Get(corev1.NamespaceDefault, "kubernetes"); kubernetes != nil && len(kubernetes.ClusterIPs) > 0 {
		query.Secondary = kubernetes.ClusterIPs[0].Is4() != address.Is4()
	}
	found, err := pods(ctx, query)
	found = slices.DeleteFunc(found, func(p *facts.Pod) bool { return p.HostNetwork })
	return found[:min(1, len(found))], err
}
