package netpol

import (
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Status says whether an exception opens anything.
type Status string

// Only an active exception has a rule.
const (
	Active    Status = "active"
	Dormant   Status = "dormant"
	Expired   Status = "expired"
	Requested Status = "requested"
	Declined  Status = "declined"
	Suspended Status = "suspended"
)

// Resolution is what an exception resolves to in the cluster as it is.
type Resolution struct {
	Status Status
	// Reason says why it is dormant or, if it is active, which of its ports are left out.
	Reason string
	// AboutPorts says that Reason is about the target's ports.
	AboutPorts bool
	// AboutLabelsOf is the team whose selector Reason quotes, or "".
	AboutLabelsOf string
	// Quarantined says that it is dormant because of a quarantine at one end.
	Quarantined bool
	// PodPorts leaves out the names that are looked up in whole teams, whose numbers differ from pod to pod.
	PodPorts []records.Port
	// Entities are those that its CiliumNetworkPolicy names, if it has one.
	Entities []string

	selector map[string]string
	// plain says that it has a NetworkPolicy, which admits peers. For a team selector those are only its first namespace: see admitted.
	plain bool
	peers []networkingv1.NetworkPolicyPeer
	// For a target outside the teams, reaches are the rules of its NetworkPolicy, and domainBy is the kind of object for a domain.
	reaches  []rule
	domainBy view.Backend
	// kept is what it would resolve to if Bulkhead were sure of the plugin, and could write that plugin's
	// policies. Such policies are not created, but those that are in force stay.
	kept *Resolution
}

// Resolve fails closed. Kubernetes reads an empty selector, peer list or port list
// as "all", so whatever resolves to nothing makes the exception dormant.
func Resolve(v view.View, e *records.Exception) Resolution {
	switch {
	case e.State == records.Requested:
		return Resolution{Status: Requested}
	case e.State != records.Approved:
		return Resolution{Status: Declined}
	case e.Expired(v.Now):
		return Resolution{Status: Expired}
	case e.Suspension != nil:
		return Resolution{Status: Suspended}
	}
	if q := QuarantineOfSource(v, e.Source); q != nil {
		return Resolution{Status: Dormant, Reason: "source: " + q.Subject().InWords() + " is quarantined", Quarantined: true}
	}
	if q := v.Records.QuarantineOver(e.Target); q != nil {
		return Resolution{Status: Dormant, Reason: "target: " + q.Subject().InWords() + " is quarantined", Quarantined: true}
	}
	return resolveEnds(v, e)
}

func resolveEnds(v view.View, e *records.Exception) Resolution {
	peers, problem := sourcePeers(v, e.Source)
	switch {
	case e.Target.Outside() && problem != "":
		return Resolution{Status: Dormant, Reason: "source: " + problem}
	case e.Target.Outside():
		return resolveOutside(v, e, peers)
	}
	r := resolveTarget(v, e)
	r.peers, r.plain = peers, problem == ""
	if entitiesOf(e.Source.Kind) != nil {
		r, problem = admitEntities(v, r, e.Source.Kind, problem)
	}
	switch {
	case r.Status != Active && problem != "":
		return Resolution{Status: Dormant, Reason: "source: " + problem}
	case r.Status != Active:
		return Resolution{Status: Dormant, Reason: r.Reason, AboutPorts: r.AboutPorts}
	}
	checked := checkLabels(v, e, r)
	switch {
	case problem == "":
		return checked
	case checked.Status != Active && checked.kept == nil:
		return Resolution{Status: Dormant, Reason: "source: " + problem}
	}
	return Resolution{Status: Dormant, Reason: "source: " + problem, kept: r.kept}
}

// KeepsPolicies reports whether a dormant exception's policies, if it has any, are left in force.
func (r Resolution) KeepsPolicies() bool { return r.Status == Dormant && r.kept != nil }

func resolveTarget(v view.View, e *records.Exception) Resolution {
	r := Resolution{Status: Active}
	switch {
	case e.Target.ManyTeams() && len(v.Records.Selected(e.Target.Teams)) == 0:
		return Resolution{Status: Dormant, Reason: "target: " + noTeamMatches(e.Target.Teams)}
	case e.Target.Service == "" && len(e.Ports) == 0:
		r.Reason = "a whole team as the target needs explicit ports"
	case e.Target.Service == "":
		r.PodPorts, _ = records.SplitNamed(e.Ports)
		return r
	default:
		target := v.Service(e.Target.Namespace, e.Target.Service)
		if target.Problem != "" {
			return Resolution{Status: Dormant, Reason: "target: " + target.Problem}
		}
		r.selector = target.Selector
		r.PodPorts, r.Reason = resolvePorts(target, e.Ports)
		r.AboutPorts = r.Reason != ""
	}
	if len(r.PodPorts) == 0 {
		return Resolution{Status: Dormant, Reason: r.Reason, AboutPorts: true}
	}
	return r
}

// resolvePorts returns the pod ports behind the dialled ones (none means all), and what is missing.
func resolvePorts(s view.Service, dialled []records.Port) ([]records.Port, string) {
	var missing []string
	var ports []view.ServicePort
	for _, want := range dialled {
		if matching := s.Matching(want); len(matching) > 0 {
			ports = append(ports, matching...)
		} else {
			missing = append(missing, fmt.Sprintf("%s has no port %s (its ports: %s)", s, want, s.PortList()))
		}
	}
	if len(dialled) == 0 {
		ports = s.Ports
		if len(ports) == 0 {
			missing = append(missing, fmt.Sprintf("%s declares no ports", s))
		}
	}
	for _, p := range ports {
		if len(p.PodPorts) == 0 {
			missing = append(missing, fmt.Sprintf("port %s of %s leads to the pod port named %q, which no pod has yet", p, s, p.TargetName))
		}
	}
	return view.PodPorts(ports), strings.Join(missing, "; ")
}
