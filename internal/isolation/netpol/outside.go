package netpol

import (
	"fmt"
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file resolves the exceptions whose target is outside the teams. They have only an egress half.

// resolveOutside takes the peers of the source, whose selector picks the calling pods.
func resolveOutside(v view.View, e *records.Exception, peers []networkingv1.NetworkPolicyPeer) Resolution {
	if _, named := records.SplitNamed(e.Ports); named != nil {
		return Resolution{Status: Dormant, Reason: "target: outside the teams a port has no name", AboutPorts: true}
	}
	if e.Source.Kind != records.FromTeams && v.CallingTeam(e.Source) == nil {
		return Resolution{Status: Dormant, Reason: "source: " + e.Source.InWords() + " is in no team, and only a team's egress is restricted"}
	}
	r := Resolution{Status: Active, PodPorts: e.Ports, peers: peers}
	var problem string
	switch e.Target.Kind {
	case records.ToCIDR:
		problem = r.reachRange(v, e.Target.CIDR)
	case records.ToInternet:
		r.reaches = blockRules(internetBlocks(v), e.Ports)
		if r.reaches == nil {
			problem = "every public address is in the blocked ranges"
		}
	case records.ToNamespace:
		problem = r.reachNamespace(v, e.Target.Namespace)
	case records.ToAPIServer:
		problem = r.reachAPIServer(v)
	case records.ToDomain:
		problem = r.reachDomain(v)
	case records.ToTeams:
	default:
		problem = fmt.Sprintf("the target kind %q is unknown to this release", e.Target.Kind)
	}
	checked := checkLabels(v, e, r)
	switch {
	case problem == "":
		return checked
	case checked.Status != Active && checked.kept == nil:
		r.kept = nil
	}
	return Resolution{Status: Dormant, Reason: "target: " + problem, kept: r.kept}
}

// Each of these completes a resolution, and returns why the exception is dormant, or "".

func (r *Resolution) reachRange(v view.View, cidr string) string {
	prefix, err := netip.ParsePrefix(cidr)
	if err != nil {
		return cidr + " is not a range"
	}
	r.reaches = blockRules(subtract([]netip.Prefix{prefix}, v.BlockedRanges()), r.PodPorts)
	if r.reaches == nil {
		return cidr + " is in the blocked ranges, which no team reaches"
	}
	return ""
}

func (r *Resolution) reachNamespace(v view.View, name string) string {
	switch p := v.Place(name); {
	case p.Team != nil:
		return fmt.Sprintf("namespace %s is now in team %s: make that team, or one of its services, the target", name, p.Team.Name)
	case p.Live == nil:
		return "there is no namespace " + name
	case p.Retired != nil && !p.Released():
		return fmt.Sprintf("namespace %s is retired: release it, or add it to a team", name)
	}
	r.reaches = []rule{{From: []networkingv1.NetworkPolicyPeer{namespacesPeer(name)}, Ports: policyPorts(r.PodPorts)}}
	return ""
}

// APIServerPorts returns the ports that the API server listens on, and those of its Service.
func APIServerPorts(v view.View) (own, dialled []records.Port) {
	for _, slice := range v.Facts.Slices.In(metav1.NamespaceDefault) {
		for _, p := range slice.Ports {
			if len(slice.Addresses) > 0 {
				own = append(own, records.Port{Port: p.Port, Protocol: string(p.Protocol)})
			}
		}
	}
	for _, p := range v.LivePorts(v.Facts.Services.Get(metav1.NamespaceDefault, "kubernetes")) {
		dialled = append(dialled, p.Port)
	}
	slices.SortFunc(own, records.Port.Compare)
	return slices.Compact(own), dialled
}

// reachAPIServer follows its endpoints, since plugins match a connection after the Service's address is translated.
func (r *Resolution) reachAPIServer(v view.View) string {
	own, dialled := APIServerPorts(v)
	addresses := hostRanges(v.APIServerAddresses())
	blocks := subtract(addresses, v.BlockedRanges())
	stated := slices.ContainsFunc(r.PodPorts, func(p records.Port) bool { return slices.Contains(own, p) || slices.Contains(dialled, p) })
	switch {
	case len(addresses) == 0 || len(own) == 0:
		return "the EndpointSlices of default/kubernetes have no address"
	case len(r.PodPorts) > 0 && !stated:
		return "the API server listens on " + records.Terms{Ports: own}.PortsInWords() + ": leave the ports out to follow it"
	case len(blocks) == 0:
		return "the API server's addresses are in the blocked ranges, which no team reaches"
	}
	r.PodPorts, r.reaches, r.plain = own, blockRules(blocks, own), true
	with, problem := admitEntities(v, *r, records.FromAPIServer, "")
	*r = with
	// The entity stands for all of its addresses.
	if len(blocks) < len(addresses) && (r.Entities != nil || r.kept != nil) {
		r.kept = nil
		return "some of the API server's addresses are in the blocked ranges, and on Cilium a policy can only name all of them"
	}
	return problem
}

func (r *Resolution) reachDomain(v view.View) string {
	domains := v.Domains()
	r.domainBy = domains.By
	if !domains.Works() {
		if domains.By != view.NoBackend {
			r.kept = new(*r)
		}
		return domains.Problem
	}
	if dns := v.DNS(); !dns.Found() {
		r.kept = new(*r)
		return "a domain is allowed once a pod has looked it up, and no DNS server is known: " + dns.Problem
	}
	return ""
}

// Idle says why an exception to a target outside the teams changes nothing for now, or returns "".
func Idle(v view.View, e *records.Exception) string {
	team := v.CallingTeam(e.Source)
	switch {
	case e.Target.Outside() && e.Source.Kind == records.FromTeams && v.RestrictedCallers(e.Source) == nil:
		return "it limits nothing yet: none of its teams is restricted"
	case !e.Target.Outside() || team == nil || v.Restricted(view.Placement{Team: team}):
		return ""
	case team.Egress != records.EgressRestricted:
		return "it limits nothing yet: the egress of team " + team.Name + " is not restricted"
	}
	return "it limits nothing yet: team " + team.Name + " is restricted only while it is isolated"
}
