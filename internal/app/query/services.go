package query

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// ListServices returns a team's Kubernetes Services and service records, as one list.
func (q Queries) ListServices(ctx context.Context, who auth.Principal, name string, p Page) (list api.ServiceList, err error) {
	s, err := q.clusterScope(ctx, who)
	if err != nil {
		return list, err
	}
	team, err := s.Team(name, authz.ReadTeam)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[ServiceRef, api.Service]{
		key: ServiceRef.key,
		keep: func(r ServiceRef) bool {
			return p.matches(r.Name, r.Namespace) || serviceMatches(p, s.ShowService(team, r))
		},
		show: func(r ServiceRef) api.Service { return s.ShowService(team, r) },
	}.pageOf(p, s.serviceRefs(team))
	return list, err
}

func serviceMatches(p Page, service api.Service) bool {
	texts := []string{service.Problem}
	for key, value := range service.Selector {
		texts = append(texts, key+"="+value)
	}
	for _, port := range service.Ports {
		texts = append(texts, fmt.Sprintf("%d/%s", port.Port, port.Protocol))
		for _, number := range port.PodPorts {
			texts = append(texts, fmt.Sprint(number))
		}
		if port.NodePort != 0 {
			texts = append(texts, fmt.Sprint(port.NodePort))
		}
	}
	return p.matches(texts...) || p.spells(service.Type) || service.Strict && p.spells("strict") || service.QuarantineID != "" && p.spells("quarantined")
}

// ListServiceNames returns the names of a team's services, to a member of any team.
func (q Queries) ListServiceNames(ctx context.Context, who auth.Principal, name string, p Page) (list api.NameList, err error) {
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.Caller.Need(authz.ReadDirectory, authz.NoTeam)
	}
	if err != nil {
		return list, err
	}
	team, err := s.AnyTeam(name)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[ServiceRef, api.Name]{
		key:  ServiceRef.key,
		keep: func(r ServiceRef) bool { return p.matches(r.Name) },
		show: func(r ServiceRef) api.Name { return api.Name{Name: r.Name, Namespace: r.Namespace} },
	}.pageOf(p, s.serviceRefs(team))
	return list, err
}

// GetService returns one service, registered or not.
func (q Queries) GetService(ctx context.Context, who auth.Principal, path ServicePath) (api.Service, error) {
	s, team, ref, err := q.findService(ctx, who, path)
	if err != nil {
		return api.Service{}, err
	}
	return s.ShowService(team, ref), nil
}

// findService reads the team's Services live before it says that there is no such service.
func (q Queries) findService(ctx context.Context, who auth.Principal, path ServicePath) (s Scope, team *records.Team, ref ServiceRef, err error) {
	s, err = q.clusterScope(ctx, who)
	if err == nil {
		team, err = s.Team(path.Team, authz.ReadTeam)
	}
	if err != nil {
		return s, nil, ref, err
	}
	ref, err = s.FindService(path.Lookup(team))
	if problem.KindOf(err) == problem.NotFound && q.Refresh(ctx, nil, sets.New(s.Namespaces(team)...)) == nil {
		s.Facts = q.Cluster.Facts()
		ref, err = s.FindService(path.Lookup(team))
	}
	return s, team, ref, err
}

// ShowService joins a service's record with its Kubernetes Service.
func (s Scope) ShowService(team *records.Team, ref ServiceRef) api.Service {
	service := s.Service(ref.Namespace, ref.Name)
	shown := api.Service{
		Team: team.Name, Namespace: ref.Namespace, Name: ref.Name, Problem: service.Problem,
		Selector: service.Selector, Ports: []api.ServicePort{}, Exposure: api.ServiceExposureNone,
	}
	if shown.Selector == nil {
		shown.Selector = map[string]string{}
	}
	shown.Follows.Selector, shown.Follows.Ports = true, true
	if r := service.Record; r != nil {
		shown.Registered, shown.Revision, shown.AppliedBy = true, r.Revision, r.AppliedBy
		shown.Follows.Selector, shown.Follows.Ports = len(r.Selector) == 0, len(r.Ports) == 0
		shown.Strict = r.Strict
	}
	if shown.Strict {
		shown.StrictProblem = s.strictProblem(team, ref)
	}
	shown.QuarantineID = s.quarantineID(records.Target{Team: team.Name, Namespace: ref.Namespace, Service: ref.Name})
	if live := service.Live; live != nil {
		shown.Type = string(live.Type)
		if live.Exposed() {
			shown.Exposure = api.ServiceExposureClosed
			p := view.Placement{Team: team}
			if shown.QuarantineID == "" && (!s.Isolated(p) || s.NodePortsOpen(p) && len(service.Selector) > 0 && !s.hasOnlyStrictPods(service)) {
				shown.Exposure = api.ServiceExposureOpen
			}
		}
	}
	for _, p := range service.Ports {
		shown.Ports = append(shown.Ports, api.ServicePort{
			Port: p.Port.Port, Protocol: p.Protocol, Name: p.Name, NodePort: p.NodePort, PodPorts: wire.OrEmpty(p.PodPorts),
		})
	}
	return shown
}

// hasOnlyStrictPods reports whether a strict service, this one or another, has all of a service's pods.
func (s Scope) hasOnlyStrictPods(service view.Service) bool {
	for strict := range s.Records.StrictIn(service.Namespace) {
		selector := netpol.StrictSelector(s.View, strict.Namespace, strict.Name)
		if len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(labels.Set(service.Selector)) {
			return true
		}
	}
	return false
}

func (s Scope) strictProblem(team *records.Team, ref ServiceRef) string {
	if !s.Isolated(view.Placement{Team: team}) {
		return "team " + team.Name + " is not isolated, so it has no effect yet"
	}
	return netpol.StrictProblem(s.View, ref.Namespace, ref.Name)
}

func (s Scope) quarantineID(t records.Target) string {
	if q := s.Records.QuarantineOver(t); q != nil {
		return q.ID
	}
	return ""
}
