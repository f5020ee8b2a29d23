package check

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file adds to the evaluator what only the cluster shows: its plugin, its meshes and its nodes.

// hostNetworkNamespace stands for the nodes in a namespace selector, on OpenShift.
const hostNetworkNamespace = "openshift-host-network"

func (w *World) evaluator() *reach.Evaluator {
	if w.reach == nil {
		w.reach = &reach.Evaluator{Plugin: w.Plugin(), AdminTier: w.Records.Settings().AdminTier, APIServer: w.apiServerHosts()}
		if live := w.Facts.Namespaces.Get("", hostNetworkNamespace); live != nil && w.reach.Plugin.Name == plugin.OVN {
			w.reach.NodesNamespace = live.Labels
		}
	}
	return w.reach
}

// OneCluster makes two worlds evaluate alike, since a change of the settings changes what Bulkhead believes and not what
// the plugin does. They follow the second's settings, unless those turn away from the plugin that was detected.
func OneCluster(before, after *World) {
	shared := *after.evaluator()
	if was := before.evaluator().Plugin; was.Name == was.Detected {
		shared = reach.Evaluator{Plugin: was, AdminTier: shared.AdminTier, APIServer: shared.APIServer, NodesNamespace: before.reach.NodesNamespace}
	}
	before.reach, after.reach = &shared, &shared
}

// apiServerHosts returns the API server's addresses, and all others of the nodes that have one of them.
func (w *World) apiServerHosts() map[netip.Addr]bool {
	own := w.APIServerAddresses()
	if len(own) == 0 {
		return nil
	}
	hosts := map[netip.Addr]bool{}
	for _, address := range own {
		hosts[address] = true
		if node := w.nodeAt(address); node != nil {
			for _, other := range node.Addresses {
				hosts[other] = true
			}
		}
	}
	return hosts
}

// Evaluate evaluates one connection at both ends.
func (w *World) Evaluate(c reach.Connection) reach.Verdict {
	return reach.Verdict{Egress: w.Egress(c), Ingress: w.Ingress(c)}
}

// Egress evaluates one connection at its source.
func (w *World) Egress(c reach.Connection) reach.Side {
	return w.EgressUnder(c, w.policiesAt(c.Source))
}

// EgressUnder is Egress as if the source had only these policies.
func (w *World) EgressUnder(c reach.Connection, policies reach.Policies) reach.Side {
	if to := c.Target; to.Kind == reach.Outside && to.Domain != "" && !to.Address.IsValid() {
		return w.egressToDomain(c, policies)
	}
	return w.throughMesh(c, func(c reach.Connection) reach.Side { return w.evaluator().Egress(c, policies) })
}

// Ingress evaluates one connection at its target.
func (w *World) Ingress(c reach.Connection) reach.Side {
	s := w.IngressUnder(c, w.policiesAt(c.Target))
	if c.Source.Kind == reach.Node && w.evaluator().Plugin.Cannot(plugin.NodeAddressKnown) && w.dependsOnNodeAddress(c, s) {
		s.Caveats |= reach.NodeAddress
	}
	if c.Source.Namespace != c.Target.Namespace && s.Governed && w.mayUseWaypoint(c) {
		s.Caveats |= reach.Waypoint
	}
	return s
}

// IngressUnder is Ingress as if the target had only these policies.
func (w *World) IngressUnder(c reach.Connection, policies reach.Policies) reach.Side {
	return w.throughMesh(c, func(c reach.Connection) reach.Side { return w.evaluator().Ingress(c, policies) })
}

// AllowsIngress reports whether the target's policies allow a connection, as far as that is known.
func (w *World) AllowsIngress(c reach.Connection) bool { return w.Ingress(c).Allowed() }

// AllowedBy reports whether one of some NetworkPolicies and CiliumNetworkPolicies allows a connection.
func (w *World) AllowedBy(c reach.Connection, objects ...kinds.Object) bool {
	return len(w.IngressUnder(c, PoliciesOf(objects)).AllowedBy()) > 0
}

// LetOutBy reports whether one of some policies of any kind lets a connection out of its source.
func (w *World) LetOutBy(c reach.Connection, objects ...kinds.Object) bool {
	return len(w.EgressUnder(c, PoliciesOf(objects)).AllowedBy()) > 0
}

// PoliciesOf reads objects of any kind of policy for the evaluator.
func PoliciesOf(objects []kinds.Object) (policies reach.Policies) {
	for _, o := range objects {
		switch p := o.(type) {
		case *reach.Policy:
			policies.Plain = append(policies.Plain, p)
		case *unstructured.Unstructured:
			policies.Others = append(policies.Others, otherpolicy.Parse(p)...)
		}
	}
	return policies
}

func (w *World) policiesAt(e reach.End) reach.Policies {
	if e.Kind != reach.Pod {
		return w.PoliciesFor("")
	}
	return w.PoliciesFor(e.Namespace)
}

// MeshBetween returns the mesh that carries a connection, if any.
func (w *World) MeshBetween(c reach.Connection) view.Mesh {
	if c.Protocol != "TCP" || c.Source.Kind != reach.Pod || c.Target.Kind != reach.Pod || c.Via != nil {
		return view.NoMesh
	}
	if mesh := w.meshOf(&c.Target); mesh != view.NoMesh && mesh == w.meshOf(&c.Source) {
		return mesh
	}
	return view.NoMesh
}

func (w *World) meshOf(pod *reach.End) view.Mesh {
	if pod.Partial && w.Mesh(pod.Namespace) == view.Linkerd {
		return view.Linkerd // It will get the proxy, and with it the label.
	}
	return w.MeshOf(pod.Namespace, pod.Labels)
}

// throughMesh evaluates a connection on the port on which it arrives.
func (w *World) throughMesh(c reach.Connection, evaluate func(reach.Connection) reach.Side) reach.Side {
	mesh := w.MeshBetween(c)
	if mesh == view.NoMesh {
		return evaluate(c)
	}
	tunnelled := c
	tunnelled.Port.Port = mesh.TunnelPort()
	s := evaluate(tunnelled)
	if mesh == view.Linkerd {
		// Older versions, and a setting of the newer, tunnel only the ports that are marked as opaque.
		direct := evaluate(c)
		s.Doubt = s.With(direct.Doubt)
		if direct.Allowed() != s.Allowed() {
			s.Caveats |= reach.LinkerdPort
		}
	}
	return s
}

// throughWaypoint reports whether a call to a service, or with "" to most of its namespace's, goes through a proxy of Istio's.
func (w *World) throughWaypoint(c reach.Connection, service string) bool {
	isProxy := c.Target.Labels["gateway.istio.io/managed"] != ""
	return w.MeshBetween(c) == view.IstioAmbient && !isProxy && w.Waypoint(c.Target.Namespace, service) != ""
}

// mayUseWaypoint is throughWaypoint where it is not known which Service was dialled.
func (w *World) mayUseWaypoint(c reach.Connection) bool {
	if w.MeshBetween(c) != view.IstioAmbient {
		return false
	}
	return w.throughWaypoint(c, "") || slices.ContainsFunc(w.Facts.Services.In(c.Target.Namespace), func(s *facts.Service) bool {
		return len(s.Selector) > 0 && reach.HasLabels(c.Target.Labels, s.Selector) && w.throughWaypoint(c, s.Name)
	})
}

// dependsOnNodeAddress reports whether a side would differ if its source, a node, called from another address.
func (w *World) dependsOnNodeAddress(c reach.Connection, s reach.Side) bool {
	if !s.Governed || s.Exempt || w.evaluator().Plugin.Cannot(plugin.RangesMatchNodes) {
		return false
	}
	if w.IsUnlisted(c.Source.Address) {
		return false
	}
	// The invalid address stands for any. It is not needed if one in the pod range shows what the node's tunnel has.
	others := []netip.Addr{{}}
	if node := w.nodeAt(c.Source.Address); node != nil && slices.ContainsFunc(node.Addresses, w.InPodRange) {
		others = slices.DeleteFunc(slices.Clone(node.Addresses), func(a netip.Addr) bool { return a.Is4() != c.Source.Address.Is4() })
	}
	if unlisted := w.unlistedOf(w.nodeAt(c.Source.Address)); len(unlisted) > 0 {
		others = slices.DeleteFunc(unlisted, func(a netip.Addr) bool { return a.IsValid() && a.Is4() != c.Source.Address.Is4() })
	}
	return slices.ContainsFunc(others, func(address netip.Addr) bool {
		c.Source.Address = address
		other := w.IngressUnder(c, w.policiesAt(c.Target))
		return other.Allowed() != s.Allowed() || other.Caveats&reach.UnknownAddress != 0
	})
}

// KnowsHostNetwork reports whether it is known how the plugin treats a pod on the host network: as its node.
func (w *World) KnowsHostNetwork() bool {
	profile := w.evaluator().Plugin
	return profile.Is(plugin.RangesMatchNodes) != plugin.Unknown && profile.Unsure == ""
}

// nodeAt returns the node that has an address, or nil.
func (w *World) nodeAt(address netip.Addr) *facts.Node {
	if w.nodes == nil {
		w.nodes = map[netip.Addr]*facts.Node{}
		for _, node := range slices.Backward(w.Facts.Nodes.In("")) {
			for _, own := range node.Addresses {
				w.nodes[own] = node
			}
		}
	}
	return w.nodes[address]
}

// WhyUncertain puts a doubt into clauses. It names only the policies in namespaces that the reader
// sees, and asks about "" for the cluster-wide ones. A nil function sees all.
func (w *World) WhyUncertain(d reach.Doubt, sees func(namespace string) bool) (why []string) {
	profile := w.evaluator().Plugin
	if d.Caveats&reach.NotEnforced != 0 {
		why = append(why, "the network plugin may not block it, because "+profile.Fact(plugin.Enforces).Note)
	}
	if d.Caveats&reach.UnsurePlugin != 0 {
		why = append(why, "this depends on the network plugin, of which Bulkhead is unsure because "+profile.Unsure)
	}
	for _, text := range (d.Caveats & reach.OfPlugin).Texts() {
		why = append(why, "this depends on the network plugin: "+text)
	}
	why = append(why, (d.Caveats &^ reach.OfPlugin).Texts()...)
	for _, cause := range d.Causes {
		text := cause.String() + " " + cause.Why
		switch {
		case cause.Name == "":
			text = cause.Why
		case sees == nil || sees(cause.Namespace):
		case cause.Namespace == "":
			text = "a cluster-wide policy (" + cause.Kind + ") " + cause.Why
		default:
			text = "a policy at the other end (" + cause.Kind + ") is not evaluated in full: a system admin's check names it"
		}
		if !slices.Contains(why, text) {
			why = append(why, text)
		}
	}
	return why
}
