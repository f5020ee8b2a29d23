package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// explanation puts an evaluation into words, without naming what the caller may not see.
type explanation struct {
	Scope
	evaluation
	// pods reads a namespace's pods, which only a suggestion needs.
	pods   func(namespace string) ([]*facts.Pod, error)
	answer api.Answer
	// flow is set if the connection was observed. Its ends are then known to both teams, as in the preview.
	flow *traffic.Flow
	// openable says that an exception is the way to mend the connection. Of those, existing is on its way, and suggested is new.
	openable  bool
	existing  *records.Exception
	suggested *check.Suggestion
}

func (s Scope) explain(ev evaluation, pods func(string) ([]*facts.Pod, error)) api.Answer {
	return s.explainFlow(ev, nil, pods).answer
}

func (s Scope) explainFlow(ev evaluation, flow *traffic.Flow, pods func(string) ([]*facts.Pod, error)) *explanation {
	s.Facts = ev.world.Facts
	x := &explanation{Scope: s, evaluation: ev, flow: flow, pods: pods, answer: api.Answer{
		Allowed: ev.all, Certain: true, Reasons: []string{}, Caveats: []string{}, Policies: []api.DecidingPolicy{},
		RefusedBy: refusedBy(ev.Paths), Source: s.showEndpoint(ev.world, ev.Source), Target: s.showEndpoint(ev.world, ev.Target),
	}}
	// If any path is blocked, the blocked ones decide the answer.
	deciding := slices.DeleteFunc(slices.Clone(ev.Paths), func(p check.Path) bool { return p.Allowed() != ev.all })
	x.overview(deciding)
	for _, path := range deciding {
		x.quarantines(path)
		// From a pod to a host outside, only the source has anything to say.
		leaves := path.Source.Kind == reach.Pod && path.Target.Kind != reach.Pod
		if ev.all && (!leaves || path.Target.Kind == reach.Node) || !path.Ingress.Allowed() {
			x.side(api.DecidingPolicyDirectionIngress, ev.Target, path.Target, path.Ingress)
		}
		matters := ev.all && (leaves || path.Egress.Isolated() || len(path.Egress.Decisions) > 0) || !path.Egress.Allowed()
		if matters && !x.inBlockedRange(path) {
			x.side(api.DecidingPolicyDirectionEgress, ev.Source, path.Source, path.Egress)
		}
	}
	guessed := flow != nil && flow.Doubt != ""
	if !guessed && !slices.ContainsFunc(deciding, func(p check.Path) bool { return ev.world.Quarantined(p.Connection) }) {
		x.fix()
	}
	x.caveats()
	return x
}

func appendOnce(list []string, format string, args ...any) []string {
	if text := fmt.Sprintf(format, args...); !slices.Contains(list, text) {
		return append(list, text)
	}
	return list
}

func (x *explanation) reason(format string, args ...any) {
	x.answer.Reasons = appendOnce(x.answer.Reasons, format, args...)
}

func (x *explanation) overview(deciding []check.Path) {
	service, ownTarget := x.Target.Service, x.isMember(x.Target)
	if alias := x.Target.Alias; alias != nil {
		x.reason("%s is an ExternalName Service that leads to %s", alias, service)
	}
	if x.Target.Domain != "" {
		x.reason("%s is taken for a host outside the cluster", x.Target.Domain)
	}
	if ownTarget && service != nil && service.Misdialled(x.Dialled) != "" {
		x.reason("%s", service.Misdialled(x.Dialled))
	}
	switch {
	case len(x.Paths) == 0 && x.NoLocalPod:
		x.reason("the Service has externalTrafficPolicy: Local and no pod on this node, so the node drops the connection whatever the policies say")
	case len(x.Paths) == 0 && x.Target.APIServer:
		own, dialled := netpol.APIServerPorts(x.world.View)
		x.reason("the API server has no port %s: its Service has %s, and it listens on %s",
			x.Dialled, records.Terms{Ports: dialled}.PortsInWords(), records.Terms{Ports: own}.PortsInWords())
	case len(x.Paths) == 0 && !ownTarget:
		x.reason("the target leads port %s to no pod: ask its team which port to dial", x.Dialled)
	case len(x.Paths) == 0:
		if port, ok := service.Port(x.Dialled); ok {
			x.reason("port %s of %s leads to the pod port named %q, which none of its pods has", x.Dialled, service, port.TargetName)
		} else {
			x.reason("%s has no port %s (its ports: %s), so the connection reaches no pod whatever the policies say", service, x.Dialled, service.PortList())
		}
	case x.some && !x.all && ownTarget && x.isMember(x.Source):
		x.reason("only some of it is blocked: %d of %d paths, such as from %s to %s", len(deciding), len(x.Paths), describe(deciding[0].Source), describe(deciding[0].Target))
	case x.some && !x.all:
		x.reason("it is blocked between some of the pods or addresses, and allowed between others")
	}
	for _, path := range deciding {
		if ownTarget && service != nil && path.Port != x.Dialled {
			x.reason("port %s of %s leads to pod port %d, which is the one that policies see", x.Dialled, service, path.Port.Port)
		}
		if x.Target.APIServer && path.Port != x.Dialled {
			x.reason("port %s of the API server's Service leads to its own port %d, which is the one that policies see", x.Dialled, path.Port.Port)
		}
		if path.Via != nil {
			x.reason("through a node port with externalTrafficPolicy: Cluster, a pod on another node sees the dialled node's address and not the caller's")
		}
	}
}

func describe(e reach.End) string {
	switch {
	case e.Name != "" && e.Address.IsValid():
		return fmt.Sprintf("%s/%s (%s)", e.Namespace, e.Name, e.Address)
	case e.Address.IsValid():
		return e.Address.String()
	case e.Domain != "":
		return e.Domain
	}
	return e.Namespace + "/" + cmp.Or(e.Name, "*")
}

func (x *explanation) side(direction api.DecidingPolicyDirection, endpoint check.Endpoint, end reach.End, side reach.Side) {
	if x.blockedByQuarantine(direction, endpoint, end, side) {
		return
	}
	where, place := "namespace "+end.Namespace, x.Place(end.Namespace)
	if !x.isMember(endpoint) && endpoint.Service == nil && endpoint.Address.IsValid() {
		where = "the " + endpoint.Field + "'s namespace"
	}
	for _, d := range side.Decisions {
		if d.Action != otherpolicy.Accept {
			x.overruling(direction, endpoint, d, where)
		}
	}
	switch {
	case len(side.DeniedBy()) > 0 && (side.Denied() || !side.Isolated()):
	case side.Exempt && x.world.Plugin().Name == plugin.Cilium:
		x.reason("a pod can be reached by itself and, unless a rule denies that, by its own node and by host-network pods on that node")
	case side.Exempt:
		x.reason("a pod can always be reached by itself, by its own node and by host-network pods on that node")
	case end.Kind != reach.Pod:
		x.reason("the target is not on the pod network, so no ingress policy applies to it")
	case side.Allowed() && len(side.AllowedBy()) > 0:
		for _, p := range side.AllowedBy() {
			x.allowing(direction, endpoint, p, where)
		}
	case !side.Allowed() && !side.Isolated():
		x.reason("the network plugin is set to block whatever no policy allows, and no %s policy in %s allows it", direction, where)
	case !side.Allowed() && direction == api.DecidingPolicyDirectionEgress:
		x.blockingEgress(side, where)
	case !side.Allowed():
		x.blockingIngress(end, side.IsolatedBy(), where)
	case direction == api.DecidingPolicyDirectionEgress && side.Isolated():
		x.reason("no egress policy in %s blocks it", where)
	case direction == api.DecidingPolicyDirectionEgress:
		x.unrestricted(where)
	case side.Governed:
		x.reason("no policy that Bulkhead evaluates keeps it from the target")
	case place.Team != nil && !x.Isolated(place) && x.isMember(endpoint):
		x.reason("team %s is not isolated, and no other policy limits who reaches the target", place.Team.Name)
		for _, strict := range x.world.StrictServicesOf(end) {
			x.reason("%s", x.strictInWords(strict))
		}
	default:
		x.reason("no policy in %s limits who reaches the target", where)
	}
}

func showPolicy(w *check.World, direction api.DecidingPolicyDirection, p reach.Ref, action otherpolicy.Action) api.DecidingPolicy {
	shown := api.DecidingPolicy{Direction: direction, Allows: action == otherpolicy.Accept, Namespace: p.Namespace, Name: p.Name, ObjectKind: p.Kind}
	if p.Kind != "" {
		shown.Action = string(action)
	}
	if w.IsOurs(p) {
		shown.Kind, shown.Exception = p.Object.GetLabels()[naming.KindLabel], p.Object.GetAnnotations()[naming.ExceptionAnnotation]
	}
	return shown
}

// mayName reports whether the caller may learn that an exception is about this connection. That a selector matches
// another team would tell them its labels.
func (x *explanation) mayName(e *records.Exception) bool {
	known := func(selector, team string) bool { return selector == "" || x.KnownToSelect(selector, team) }
	return x.seesException(e) && known(e.Source.Teams, x.Source.Team) && known(e.Target.Teams, x.Target.Team)
}

// list adds a policy to those that decide, if the caller may see it. It reports whether they may.
func (x *explanation) list(direction api.DecidingPolicyDirection, endpoint check.Endpoint, p reach.Ref, action otherpolicy.Action) (api.DecidingPolicy, bool) {
	shown := showPolicy(x.world, direction, p, action)
	e := x.Records.Exception(shown.Exception)
	named := endpoint.Service != nil || !endpoint.Address.IsValid()
	switch {
	case p.Namespace == "" && !x.seesPoliciesIn("") && shown.Kind == "":
		return shown, false
	case !x.isMember(endpoint) && direction == api.DecidingPolicyDirectionEgress:
		return shown, false
	case !x.isMember(endpoint) && !(named && shown.Kind == naming.KindIsolation) && (e == nil || !x.mayName(e)):
		return shown, false
	}
	if !slices.Contains(x.answer.Policies, shown) {
		x.answer.Policies = append(x.answer.Policies, shown)
	}
	return shown, true
}

// actionOf returns what a side's policy does to a connection, if it does more than select the pod.
func actionOf(side reach.Side, p reach.Ref) otherpolicy.Action {
	if slices.Contains(side.DeniedBy(), p) {
		return otherpolicy.Deny
	}
	return ""
}

// overruling explains a rule that denies the connection, or passes it on.
func (x *explanation) overruling(direction api.DecidingPolicyDirection, endpoint check.Endpoint, d reach.Decision, where string) {
	policy := d.String()
	switch _, seen := x.list(direction, endpoint, d.Ref, d.Action); {
	case seen:
	case d.Namespace == "":
		policy = "a cluster-wide policy"
	default:
		policy = "a policy in " + where
	}
	switch {
	case d.Action == otherpolicy.Pass:
		x.reason("an %s rule of %s passes it on to the next tier", direction, policy)
	case d.Tier == otherpolicy.Baseline:
		x.reason("an %s rule of %s denies it in the baseline tier, which counts where no other policy decides", direction, policy)
	default:
		x.reason("an %s rule of %s denies it, which no exception can overrule", direction, policy)
	}
}

func (x *explanation) allowing(direction api.DecidingPolicyDirection, endpoint check.Endpoint, p reach.Ref, where string) {
	shown, seen := x.list(direction, endpoint, p, otherpolicy.Accept)
	e := x.Records.Exception(shown.Exception)
	builtIn, oneTeam := shown.Kind == naming.KindIsolation || shown.Kind == naming.KindEgress, x.Source.Team != "" && x.Source.Team == x.Target.Team
	does := "allows it"
	if direction == api.DecidingPolicyDirectionEgress {
		does = "lets it out"
	}
	switch {
	case !seen && p.Namespace == "":
		x.reason("an %s rule of a cluster-wide policy allows it", direction)
	case !seen:
		x.reason("an %s policy in %s allows it", direction, where)
	case e != nil && e.Reason != "":
		x.reason("exception %s (%s) %s, through %s", e.ID, problem.Quote(e.Reason), does, p)
	case e != nil:
		x.reason("exception %s %s, through %s", e.ID, does, p)
	case builtIn && oneTeam && x.Records.Team(x.Source.Team).BlocksOwnTeam && x.Source.Namespace == x.Target.Namespace:
		x.reason("both ends are in namespace %s, which %s allows", x.Source.Namespace, p)
	case builtIn && oneTeam:
		x.reason("both ends are in team %s, which %s allows", x.Source.Team, p)
	case shown.Kind == naming.KindIsolation && x.Source.Namespace != "" && x.Trusted(x.Place(x.Source.Namespace)):
		x.reason("the source is in a platform namespace, which %s allows", p)
	case shown.Kind == naming.KindEgress && x.Source.Namespace != x.Target.Namespace:
		x.reason("the target is the cluster's DNS, which %s allows", p)
	case shown.Kind == naming.KindBlocked:
		x.reason("%s lets out everything but the blocked ranges", p)
	case shown.Kind == naming.KindNodePort:
		x.reason("%s opens this port of a NodePort or LoadBalancer Service to everyone, other teams included", p)
	case shown.Kind == naming.KindMesh, shown.Kind == naming.KindQuarantine:
		x.reason("%s allows this address, from which the mesh passes on the kubelet's probes", p)
	case shown.Kind != "":
		x.reason("%s allows it", p)
	case p.Kind != "":
		x.reason("an %s rule of %s, which is not Bulkhead's, allows it", direction, p)
	default:
		x.reason("%s %s, which is not Bulkhead's, allows it", direction, p)
	}
}

func (x *explanation) blockingIngress(pod reach.End, selecting []reach.Ref, where string) {
	var own []string
	isolation := slices.IndexFunc(selecting, func(p reach.Ref) bool { return p.Kind == "" && p.Name == naming.IsolationPolicy && x.world.IsOurs(p) })
	for i, p := range selecting {
		// Bulkhead's other policies are not why it is blocked, and there may be hundreds.
		if isolation >= 0 && i != isolation && x.world.IsOurs(p) {
			continue
		}
		switch _, seen := x.list(api.DecidingPolicyDirectionIngress, x.Target, p, ""); {
		case seen && i == isolation:
			x.isolatedBy(p.Name, pod, where)
		case seen:
			own = append(own, strings.TrimSpace(p.Kind+" "+p.Name))
		case isolation < 0 || i == isolation:
			x.reason("the ingress policies in %s do not allow it", where)
		}
	}
	if len(own) > 0 {
		x.reason("ingress policies in %s (%s) select the target and do not allow it", where, problem.Few(own))
	}
}

func (s Scope) showEndpoint(w *check.World, p check.Endpoint) api.End {
	shown := api.End{Kind: api.EndKindAddress, Team: p.Team, Namespace: p.Namespace}
	if p.Address.IsValid() {
		shown.Address = p.Address.String()
	}
	switch node := w.AddressEnd(p.Address).Node; {
	case p.Domain != "":
		shown.Kind, shown.Name = api.EndKindDomain, p.Domain
	case p.APIServer:
		shown.Kind, shown.Namespace, shown.Name = api.EndKindService, "default", "kubernetes"
	case p.Service != nil:
		shown.Kind, shown.Name = api.EndKindService, p.Service.Name
	case p.Workload != "":
		shown.Kind, shown.Name = api.EndKindWorkload, p.Workload
	case p.Pod != "" && p.Address.IsValid() && !s.isMember(p):
		shown.Kind, shown.Namespace = api.EndKindPod, ""
	case p.Pod != "":
		shown.Kind, shown.Name = api.EndKindPod, p.Pod
	case node != "" && s.Caller.SeesEverything():
		shown.Kind, shown.Name = api.EndKindNode, node
	case node != "":
		shown.Kind = api.EndKindNode
	}
	return shown
}
