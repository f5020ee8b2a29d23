package app

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// editService changes the selector and ports by which a service's record overrides its Kubernetes Service.
func (ch *change) editService(team *records.Team, ref query.ServiceRef, in api.ServicePatch) error {
	old, err := ch.register(team, ref)
	if err != nil {
		return err
	}
	record, err := parseStated(old, in)
	if err != nil {
		return err
	}
	return ch.putService(record)
}

// parseStated applies the given fields to a copy of the record.
func parseStated(old *records.Service, in api.ServicePatch) (_ *records.Service, err error) {
	record := new(*old)
	if in.Strict != nil {
		record.Strict = *in.Strict
	}
	if in.Selector.IsSpecified() {
		record.Selector, err = records.ParseSelector("selector", wire.Value(in.Selector))
		if err != nil {
			return nil, err
		}
	}
	if in.Ports.IsSpecified() {
		var ports []records.ServicePort
		for _, p := range wire.Value(in.Ports) {
			ports = append(ports, records.ServicePort{Port: records.Port{Port: p.Port, Protocol: p.Protocol}, TargetPort: p.TargetPort})
		}
		record.Ports, err = records.ParseServicePorts("ports", ports)
		if err != nil {
			return nil, err
		}
	}
	return record, nil
}

// putService stores what a registered service now states.
func (ch *change) putService(record *records.Service) error {
	old := ch.Records.Service(record.Namespace, record.Name)
	if err := ch.pinPodPorts(record); err != nil {
		return err
	}
	ch.put(record)
	if err := ch.checkStrict(record); err != nil {
		return err
	}
	if !statesSame(old, record) {
		if err := ch.checkRedirect(record); err != nil {
			return err
		}
	}
	if why := ch.Service(record.Namespace, record.Name).Problem; why != "" && !record.Strict {
		ch.warn("%s, so this service selects no pods until that changes or the record states a selector", why)
	}
	return nil
}

// pinPodPorts stores the pod port behind each stated port that will not follow
// the Kubernetes Service. Guessing it later, when that Service has changed or gone,
// would open the pod port with the dialled number.
func (ch *change) pinPodPorts(record *records.Service) error {
	service := ch.Service(record.Namespace, record.Name)
	record.Ports = slices.Clone(record.Ports)
	for i, p := range record.Ports {
		declared, ok := ch.Declared(service, p.Port)
		switch states := len(record.Selector) > 0; {
		case p.TargetPort != 0, service.Live == nil:
		case !ok && !states:
			record.Ports[i].TargetPort = p.Port.Port
		case ok && states && len(declared.PodPorts) != 1:
			return problem.Field("ports", "the Kubernetes Service leads {port} to the pod port named {name:fullquote}: give its number as target_port", p.Port, declared.TargetName)
		case ok && states:
			record.Ports[i].TargetPort = declared.PodPorts[0]
		}
	}
	return nil
}

// checkRedirect guards a change that moves approved exceptions to other pods or ports.
func (ch *change) checkRedirect(record *records.Service) error {
	into := ch.Records.Into(records.Target{Team: record.Team, Namespace: record.Namespace, Service: record.Name})
	approved := slices.DeleteFunc(slices.AppendSeq(slices.Collect(into), ch.Records.FromService(record.Namespace, record.Name)),
		func(e *records.Exception) bool { return e.State != records.Approved })
	if len(approved) == 0 {
		return nil
	}
	if err := ch.Caller.Need(authz.RedirectService, record.Team); err != nil {
		return err
	}
	letsOut := func(e *records.Exception) bool {
		return !e.Expired(ch.Now) && slices.ContainsFunc(ch.CallingTeams(e.Source), func(t *records.Team) bool { return t.Egress == records.EgressRestricted })
	}
	if slices.ContainsFunc(approved, letsOut) {
		if err := ch.Caller.Need(authz.RedirectEgress, authz.NoTeam); err != nil {
			return err
		}
	}
	following := 0
	for _, e := range approved {
		was, is := netpol.Resolve(ch.before, e), netpol.Resolve(ch.View, e)
		switch {
		// Another team's ports are not for this one to know.
		case was.Status == netpol.Active && is.Reason != was.Reason && is.Reason != "" && (e.Target.Service == "" || ch.Caller.Sees(e.Target.Team)):
			ch.warn("the exception %s no longer opens all that it names: %s", e.InWords(), is.Reason)
		case was.Status == netpol.Active && is.Status == netpol.Dormant:
			ch.warn("the exception %s no longer opens anything", e.InWords())
		case is.Status == netpol.Active:
			following++
		}
	}
	if following > 0 {
		ch.warn("the active exceptions that use this service (%d) follow the change", following)
	}
	return nil
}
