package netpol

import (
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Warnings says where an exception may not do what it seems to, on this cluster's network plugin and meshes.
func Warnings(v view.View, e *records.Exception) []string {
	return slices.Concat(OutsideWarnings(v, e), RangeWarnings(v, e), APIServerWarnings(v, e), PortLimitWarnings(v, e),
		portRangeWarnings(v, e), unsureWarnings(v, e), MeshWarnings(v, e))
}

func portRangeWarnings(v view.View, e *records.Exception) []string {
	isRange := func(p records.Port) bool { return p.EndPort != 0 }
	if e.Target.Service != "" || !slices.ContainsFunc(e.Ports, isRange) || v.Plugin().Can(plugin.PortRanges) {
		return nil
	}
	return []string{"it is not known whether this network plugin enforces a range of ports. One that does not opens only the first port"}
}

// unsureWarnings is about an exception that would need more, or be dormant, if the plugin turned out to be Cilium.
func unsureWarnings(v view.View, e *records.Exception) []string {
	profile := v.Plugin()
	if !v.MayBeCilium(profile) {
		return nil
	}
	r, cilium := Resolve(v, e.IfApproved()), plugin.Profile{Name: plugin.Cilium}
	var why string
	switch {
	case r.Status != Active:
		return nil
	case entitiesOf(e.Source.Kind) != nil:
		why = "this source needs a CiliumNetworkPolicy, which Bulkhead does not create"
	case e.Target.Kind == records.ToAPIServer:
		why = "this target needs a CiliumNetworkPolicy, which Bulkhead does not create"
	case len(cilium.IgnoredLabels(r.selector))+len(cilium.IgnoredLabels(r.sourceSelector())) > 0:
		why = "it allows nothing, since a service at one end selects its pods by a label that Cilium ignores"
	default:
		return nil
	}
	return []string{"the network plugin is not certain, because " + profile.Unsure + ". If it is Cilium, " + why + ". To settle that, name the plugin in the settings"}
}

// RangeWarnings says what the addresses of a cidr source match.
func RangeWarnings(v view.View, e *records.Exception) (warnings []string) {
	if e.Source.Kind != records.FromCIDR {
		return nil
	}
	cidr, err := netip.ParsePrefix(e.Source.CIDR)
	if err != nil {
		return nil
	}
	nodes, pods := overlapOf(v, cidr)
	profile := v.Plugin()
	switch {
	case nodes && profile.Cannot(plugin.RangesMatchNodes):
		warnings = append(warnings, fmt.Sprintf("%s holds node addresses, and on %s a range allows no node: for those, use the source nodes", cidr, profile.Name))
	case nodes:
		warnings = append(warnings, fmt.Sprintf("%s holds node addresses: traffic that a node forwards can arrive from them, whoever sent it", cidr))
	}
	switch {
	case pods && profile.Cannot(plugin.RangesMatchPods):
		warnings = append(warnings, fmt.Sprintf("%s overlaps the pod range, and on %s a range allows no pod: for those, name their team, namespace or service", cidr, profile.Name))
	case pods && profile.Can(plugin.RangesMatchPods):
		warnings = append(warnings, fmt.Sprintf("%s overlaps the pod range, so on %s it allows pods of any team", cidr, profile.Name))
	case pods:
		warnings = append(warnings, fmt.Sprintf("%s overlaps the pod range: depending on the network plugin, it allows pods of any team or no pod at all", cidr))
	}
	if live := v.Facts.Services.Get(e.Target.Namespace, e.Target.Service); live != nil && live.Exposed() && !live.KeepsSource {
		warnings = append(warnings, fmt.Sprintf("%s/%s has externalTrafficPolicy: Cluster, so its pods see a node's address and not the caller's: set it to Local", live.Namespace, live.Name))
	}
	return warnings
}

// APIServerWarnings says where the API server's calls may not arrive as its source expects, and what else may.
func APIServerWarnings(v view.View, e *records.Exception) []string {
	if e.Source.Kind != records.FromAPIServer {
		return nil
	}
	profile := v.Plugin()
	switch {
	case !v.APIServerOnNodes():
		return []string{"the API server is not on this cluster's nodes, so its calls may arrive through a tunnel, as on AKS and GKE, or from another address than those of default/kubernetes. " +
			"If they are blocked, allow the tunnel's agents: their namespace, or the source nodes if they use the host's network"}
	case profile.Can(plugin.Entities):
		return nil
	case profile.Can(plugin.RangesMatchNodes) && !profile.Cannot(plugin.NodeAddressKnown):
		return []string{"it allows the addresses of the API server's nodes, and so whatever else runs on their network or is forwarded by them"}
	}
	return []string{"it allows the addresses of the API server's nodes, and so whatever else runs on their network or is forwarded by them. " +
		"If the network plugin gives their calls another address, list that in the Node annotation bulkhead.dev/tunnel-addresses"}
}

// PortLimitWarnings is about the AWS VPC CNI. That keeps one list of ports for each source of a pod, so it counts the other exceptions between them too.
func PortLimitWarnings(v view.View, e *records.Exception) []string {
	if e.Target.Outside() || !v.Plugin().Cannot(plugin.AnyNumberOfPorts) {
		return nil
	}
	ports := sets.New(Resolve(v, e.IfApproved()).PodPorts...)
	if len(ports) == 0 {
		return nil
	}
	add := func(others iter.Seq[*records.Exception]) {
		for other := range others {
			wholeTeam := other.Source.Kind == records.FromTeam && other.Source.Team == e.Source.Team
			if other.ID != e.ID && (other.Source == e.Source || wholeTeam) {
				ports.Insert(Resolve(v, other).PodPorts...)
			}
		}
	}
	add(v.Records.Into(e.Target))
	if e.Target.Service != "" {
		add(v.Records.Into(records.Target{Team: e.Target.Team}))
	}
	if len(ports) <= plugin.MaxPortsOnAWS {
		return nil
	}
	return []string{fmt.Sprintf("the AWS VPC CNI can allow one source only %d ports of a pod. This source is given more, so some may stay blocked", plugin.MaxPortsOnAWS)}
}
