package query

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

const (
	otherPoliciesUnread = "the cluster-wide and plugin-specific policies could not be read just now"
	verifyFailed        = "the last `bulkhead verify` failed, so packets may not follow the policies"
	podsUnlisted        = "an exception names a port, and the pods that may declare it could not be listed just now"
)

// caveat adds something that is worth knowing, and does not change what the policies do.
func (x *explanation) caveat(format string, args ...any) {
	x.answer.Caveats = appendOnce(x.answer.Caveats, format, args...)
}

// uncertain adds a reason why packets may disagree. It is a caveat too, for the clients that read only those.
func (x *explanation) uncertain(format string, args ...any) {
	x.answer.Certain = false
	x.answer.Uncertain = appendOnce(x.answer.Uncertain, format, args...)
	x.caveat(format, args...)
}

// seesPoliciesIn is asked about "" for the cluster-wide policies, whose names may be those of other teams.
func (s Scope) seesPoliciesIn(namespace string) bool {
	return s.Caller.SeesEverything() || namespace != "" && s.SeesNamespace(namespace)
}

// caveats says where real packets may differ from the answer.
func (x *explanation) caveats() {
	for _, why := range x.world.WhyUncertain(x.Doubt(), x.seesPoliciesIn) {
		x.uncertain("%s", why)
	}
	if x.Dialled.Protocol == "SCTP" {
		x.uncertain("this depends on the network plugin: not all enforce policies on SCTP, or carry it")
	}
	if x.othersErr != nil {
		x.uncertain(otherPoliciesUnread)
	}
	if x.namesUnresolved(x.Scope, x.Target.Namespace) {
		x.uncertain(podsUnlisted)
	}
	switch {
	case !slices.ContainsFunc(x.Paths, func(p check.Path) bool { return p.Ingress.Governed || p.Egress.Governed }):
	case x.verification.State == verify.Failed:
		x.uncertain(verifyFailed)
	case x.verificationErr != nil:
		x.caveat("the result of the last `bulkhead verify` could not be read")
	}
	x.egressCaveats()
	x.endpointCaveats(x.Source)
	x.endpointCaveats(x.Target)
	for _, path := range x.Paths {
		x.pathCaveats(path)
	}
}

func (x *explanation) pathCaveats(path check.Path) {
	from, to := path.Source, path.Target
	governed := path.Ingress.Governed || path.Egress.Governed
	if path.Hairpin && governed {
		x.uncertain("this depends on the network plugin: the Service can lead a pod back to itself, and not all apply policies to that")
	}
	if x.Target.NodePort != 0 && governed {
		x.uncertain("this depends on the network plugin: through a node port, policies may see the addresses before or after they are translated")
	}
	if from.Address.IsValid() && to.Address.IsValid() && from.Address.Is4() != to.Address.Is4() {
		x.uncertain("the two ends have no address family in common")
	}
	if path.Masqueraded {
		x.uncertain("the Service has externalTrafficPolicy: Cluster, so through its load balancer or node port the target sees a node's address and not the caller's")
	}
	for _, end := range []reach.End{from, to} {
		if governed && end.Kind == reach.Outside && x.world.InPodRange(end.Address) {
			x.uncertain("%s is in the pod range and no pod has it, so the plugin may take it for a node's or a pod's", end.Address)
		}
	}
	if mesh := x.world.MeshBetween(path.Connection); mesh != view.NoMesh && governed {
		x.caveat("both ends are in %s, so policies see port %d whichever is dialled: the port limit is the mesh's to enforce, and its own authorization is not evaluated", mesh, mesh.TunnelPort())
	}
}

func (x *explanation) endpointCaveats(p check.Endpoint) {
	switch {
	case len(p.Pods) > check.MaxPods && x.isMember(p):
		x.uncertain("%d of the %d pods of %s were evaluated, those with different labels first", check.MaxPods, len(p.Pods), nameOf(p))
	case len(p.Pods) > check.MaxPods:
		x.uncertain("only some of the %s's pods were evaluated", p.Field)
	case p.Service != nil && len(p.Pods) == 0 && x.isMember(p):
		x.caveat("%s has no pods, so it was evaluated as a pod with just the labels of its selector", p.Service)
	}
	switch {
	case !slices.ContainsFunc(p.Pods, func(pod *facts.Pod) bool { return pod.HostNetwork }):
	case !x.world.KnowsHostNetwork() && x.isMember(p):
		x.uncertain("this depends on the network plugin: the %s uses the host network, which most treat as its node and no policy selects", p.Field)
	case !x.world.KnowsHostNetwork():
		x.uncertain("this depends on how the network plugin treats the %s's pods", p.Field)
	case x.isMember(p):
		x.caveat("the %s uses the host network, so it counts as its node and no policy selects it", p.Field)
	}
}

// nameOf names an endpoint that has several pods.
func nameOf(p check.Endpoint) string {
	if p.Service != nil {
		return p.Service.String()
	}
	return p.Namespace + "/" + p.Workload
}
