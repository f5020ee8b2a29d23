package app

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// parseTerms applies the given fields to terms. It checks only those, so that an
// expired or dormant exception can still be edited.
func (ch *change) parseTerms(terms records.Terms, target records.Target, in api.ExceptionPatch) (records.Terms, error) {
	var err error
	if in.Ports.IsSpecified() {
		ports := wire.RecordPorts(wire.Value(in.Ports))
		if i := slices.IndexFunc(ports, func(p records.Port) bool { return p.Port == 0 && p.Named == "" }); i >= 0 {
			return terms, problem.In(problem.CodeRequired, fmt.Sprintf("ports[%d].port", i), "a number is required, unless the port has a name")
		}
		terms.Ports, err = records.ParsePorts("ports", ports)
		if err != nil {
			return terms, err
		}
		if err := ch.checkPorts(target, ports); err != nil {
			return terms, err
		}
	}
	if in.Reason.IsSpecified() {
		terms.Reason, err = records.ParseText("reason", wire.Value(in.Reason), records.MaxReason)
		if err != nil {
			return terms, err
		}
	}
	terms.ExpiresAt, err = ch.parseExpiry(terms.ExpiresAt, in.ExpiresAt)
	return terms, err
}

// checkPorts takes valid ports in the order of the request, to name the one at fault.
func (ch *change) checkPorts(target records.Target, ports []records.Port) error {
	switch {
	case target.Kind == records.ToAPIServer:
		return ch.checkAPIServerPorts(ports)
	case target.Outside():
		return checkUnnamed(ports)
	case target.ManyTeams() && len(ports) == 0:
		return problem.In(problem.CodeRequired, "ports", "several teams as the target need explicit pod ports: list their numbers or names")
	case target.Service == "":
		if len(ports) == 0 {
			return problem.In(problem.CodeRequired, "ports", "a whole team as the target needs explicit pod ports: list them, or name a service")
		}
		return nil
	}
	ch.services.Insert(target.Namespace)
	service := ch.Service(target.Namespace, target.Service)
	if service.Problem != "" && len(service.Ports) == 0 {
		return nil // Its ports are unknown while the Kubernetes Service is missing.
	}
	if len(service.Ports) == 0 {
		return problem.In(problem.CodeNeedsPorts, "ports", "service {namespace}/{service} declares no ports", target.Namespace, target.Service).
			With("team", target.Team)
	}
	for i, given := range ports {
		port, _ := records.ParsePort("", given)
		if len(service.Matching(port)) > 0 {
			if why := service.Misdialled(port); why != "" && ch.Caller.Sees(target.Team) {
				ch.warn("%s, and that is the port which this exception opens", why)
			}
			continue
		}
		field := fmt.Sprintf("ports[%d]", i)
		if !ch.Caller.Sees(target.Team) {
			return problem.In(problem.CodeUnknownPort, field, "service {namespace}/{service} has no port {port}: ask team {team} which port to dial",
				target.Namespace, target.Service, port, target.Team)
		}
		if port.Named != "" {
			return problem.In(problem.CodeUnknownPort, field, "service {namespace}/{service} has no port named {port} (its names: {ports})",
				target.Namespace, target.Service, port, portNames(service))
		}
		if service.Headless() {
			return problem.In(problem.CodeUnknownPort, field, "service {namespace}/{service} has no port {port} (its ports: {ports}): it is headless, so give the pod's port",
				target.Namespace, target.Service, port, service.PortList())
		}
		return problem.In(problem.CodeUnknownPort, field, "service {namespace}/{service} has no port {port} (its ports: {ports}): give the port that callers dial, not the pod's",
			target.Namespace, target.Service, port, service.PortList())
	}
	return nil
}

func portNames(service view.Service) string {
	var names []string
	for _, p := range service.Ports {
		if name := cmp.Or(p.Name, p.TargetName); name != "" {
			names = append(names, name+"/"+p.Protocol)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// checkUnnamed is for a target outside the teams, where no pods are read.
func checkUnnamed(ports []records.Port) error {
	for i, p := range ports {
		if p.Named != "" {
			return problem.Field(fmt.Sprintf("ports[%d].name", i), "names are looked up only in the teams' pods: give a number or a range for a target outside the teams")
		}
	}
	return nil
}

// checkUnique refuses a second exception for the same thing. One that has expired or
// was declined is only history.
func (ch *change) checkUnique(e *records.Exception) error {
	current := func(e *records.Exception) bool { return e.State != records.Declined && !e.Expired(ch.Now) }
	for other := range ch.likelyDuplicates(e) {
		switch {
		case !current(e) || !current(other) || !e.Duplicates(other):
		case other.Suspension != nil:
			return problem.New(problem.CodeDuplicate, "exception {id} already has this source, target and ports, and is suspended: have that one resumed instead", other.ID).With("kind", "exception")
		default:
			return problem.New(problem.CodeDuplicate, "exception {id} already has this source, target and ports: change that one instead", other.ID).With("kind", "exception")
		}
	}
	return nil
}

// likelyDuplicates yields the exceptions that share one end with e.
func (ch *change) likelyDuplicates(e *records.Exception) iter.Seq[*records.Exception] {
	if e.Target.Outside() {
		return ch.fromSource(e.Source) // Every team may have the same target.
	}
	return ch.Records.Into(e.Target)
}
