package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// GetCallers lists the ways into a service's pods, by the policies in the cluster now.
func (q Queries) GetCallers(ctx context.Context, who auth.Principal, path ServicePath) (api.Callers, error) {
	s, team, ref, err := q.findService(ctx, who, path)
	if err != nil {
		return api.Callers{}, err
	}
	service := s.Service(ref.Namespace, ref.Name)
	if service.Problem != "" {
		return api.Callers{
			Team: team.Name, Namespace: ref.Namespace, Service: ref.Name, Callers: []api.Caller{}, Notes: []string{},
			Uncertain: []string{"its pods are not known, because " + service.Problem},
		}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, q.WaitTimeout)
	defer cancel()
	c := &Checker{Scope: s, backend: q.Backend}
	target, err := c.world().Find(ctx, check.Name{Field: "target", Service: &service}, nil, q.Cluster.Pods)
	if err != nil {
		return api.Callers{}, Unreadable(err)
	}
	list, err := c.callersOf(ctx, target)
	if err != nil {
		return api.Callers{}, err
	}
	return list.show(), nil
}

// callerList puts a target's callers into words, for a member of its team.
type callerList struct {
	Scope
	reading
	check.Callers
}

func (c *Checker) callersOf(ctx context.Context, target check.Endpoint) (*callerList, error) {
	r, err := c.read(ctx, target.Namespace)
	if err != nil {
		return nil, err
	}
	return c.listCallers(r, target), nil
}

func (s Scope) listCallers(r reading, target check.Endpoint) *callerList {
	s.Facts = r.world.Facts
	return &callerList{Scope: s, reading: r, Callers: r.world.Callers(target)}
}

// subject returns the target as a quarantine names it.
func (l *callerList) subject() records.Target {
	subject := records.Target{Team: l.Target.Team, Namespace: l.Target.Namespace}
	if l.Target.Service != nil {
		subject.Service = l.Target.Service.Name
	}
	return subject
}

func (l *callerList) show() api.Callers {
	shown := api.Callers{
		Team: l.Target.Team, Namespace: l.Target.Namespace, Service: l.Target.Service.Name,
		Callers: l.showCallers(l.List), Uncertain: wire.OrEmpty(l.whyMore()), Notes: wire.OrEmpty(l.notes()),
	}
	shown.Certain = len(shown.Uncertain) == 0 && !slices.ContainsFunc(l.List, func(c *check.Caller) bool { return !c.Certain() })
	for _, pod := range l.Pods {
		if q := l.world.QuarantineOf(pod); q != nil && (shown.QuarantineID == "" || q == l.Records.QuarantineOver(l.subject())) {
			shown.QuarantineID = q.ID
		}
	}
	if q := l.Records.Quarantine(shown.QuarantineID); q != nil {
		shown.StillPasses = netpol.QuarantineGaps(l.View, q)
	}
	return shown
}

func (l *callerList) showCallers(callers []*check.Caller) []api.Caller {
	all := []api.Caller{}
	for _, c := range callers {
		shown := l.showCaller(c)
		// Those that a member may not tell apart.
		same := func(o api.Caller) bool {
			return o.Who == shown.Who && o.Why == shown.Why && slices.Equal(o.Ports, shown.Ports) && slices.Equal(o.Uncertain, shown.Uncertain)
		}
		if c.Grant != check.ByPolicy || len(shown.Policies) > 0 || !slices.ContainsFunc(all, same) {
			all = append(all, shown)
		}
	}
	return all
}

func (l *callerList) showCaller(c *check.Caller) api.Caller {
	shown := api.Caller{
		Who: c.Who, GrantedBy: api.CallerGrantedBy(c.Grant), Why: l.why(c), Ports: wire.Ports(c.Ports),
		Policies: []api.DecidingPolicy{}, Uncertain: l.world.WhyUncertain(c.Doubt, l.seesPoliciesIn),
	}
	for _, p := range c.Policies {
		if l.seesPoliciesIn(p.Namespace) {
			shown.Policies = append(shown.Policies, showPolicy(l.world, api.DecidingPolicyDirectionIngress, p, otherpolicy.Accept))
		} else if !c.Everyone() {
			shown.Who = "some callers" // They may be other teams, or be chosen by those teams' labels.
		}
	}
	if c.Exception != nil {
		shown.Exception = c.Exception.ID
	}
	if !c.Likely {
		shown.Who = "perhaps " + shown.Who
	}
	if c.SomePods {
		shown.Notes = append(shown.Notes, "this holds for only some of the pods, or on each for only some of the ports")
	}
	return shown
}

func (l *callerList) why(c *check.Caller) string {
	switch c.Grant {
	case check.NoPolicy:
		return l.whyOpen()
	case check.HostNetwork:
		return "no policy applies to pods on the host network"
	case check.NodePort:
		return "an open NodePort or LoadBalancer Service"
	case check.ByException:
		if c.Exception.Reason != "" {
			return fmt.Sprintf("exception %s (%s)", c.Exception.ID, problem.Quote(c.Exception.Reason))
		}
		return "exception " + c.Exception.ID
	case check.Platform:
		return "the team admits the platform"
	case check.OwnTeam:
		return "the team admits itself"
	case check.OwnNamespace:
		return "each namespace admits itself"
	case check.MeshProbes:
		return "the mesh passes them on from a fixed address"
	case check.OwnNode:
		return "a node, with its host-network pods, reaches the pods on it"
	case check.ByPolicy:
	}
	switch p := c.Policies[0]; {
	case !l.seesPoliciesIn(p.Namespace):
		return "a cluster-wide policy"
	case l.world.IsOurs(p):
		return p.String() + ", which Bulkhead has yet to change or remove"
	default:
		return p.String() + ", which is not Bulkhead's"
	}
}

func (l *callerList) whyOpen() string {
	place := l.Place(l.Target.Namespace)
	switch {
	case place.Team == nil:
		return "no policy isolates the pods"
	case l.Isolated(place), l.Records.QuarantineOver(l.subject()) != nil:
		return "the cluster does not hold the team's policies yet"
	case !l.Records.Settings().IsolationEnabled:
		return "isolation is off for the whole cluster"
	}
	return "team " + place.Team.Name + " is not isolated"
}

// whyMore says why there may be other callers than those in the list.
func (l *callerList) whyMore() (why []string) {
	why = l.world.WhyUncertain(l.More, l.seesPoliciesIn)
	if l.othersErr != nil {
		why = append(why, otherPoliciesUnread)
	}
	if l.verification.State == verify.Failed {
		why = append(why, verifyFailed)
	}
	if l.namesUnresolved(l.Scope, l.Target.Namespace) {
		why = append(why, podsUnlisted)
	}
	if l.Unevaluated {
		why = append(why, fmt.Sprintf("its pods differ in more than %d ways, and the rest were not evaluated", check.MaxPods))
	}
	if len(l.Masquerading) > 0 {
		why = append(why, "nodes get in, and so may everyone who dials a node port or a load balancer with externalTrafficPolicy: Cluster, "+
			"since the pods then see a node's address: "+problem.Few(l.Masquerading))
	}
	if s := l.Target.Service; s != nil && l.world.MeshOfPods(l.Pods) == view.IstioAmbient && l.Waypoint(s.Namespace, s.Name) != "" {
		why = append(why, "calls from the mesh go through a waypoint, whose own callers are not evaluated")
	}
	return why
}

func (l *callerList) notes() (notes []string) {
	place := l.Place(l.Target.Namespace)
	for _, pod := range l.Pods {
		if q := l.world.QuarantineOf(pod); q != nil {
			notes = appendOnce(notes, "%s", quarantineInWords(q))
		}
		for _, strict := range l.world.StrictServicesOf(pod) {
			notes = appendOnce(notes, "%s", l.strictInWords(strict))
		}
	}
	if len(l.Target.Pods) == 0 {
		notes = append(notes, "it has no pods, so it was evaluated as a pod with just the labels of its selector")
	}
	if mesh := l.world.MeshOfPods(l.Pods); mesh != view.NoMesh {
		notes = appendOnce(notes, "calls from %s arrive on port %d. A caller on that port reaches every TCP port, unless the mesh's own authorization, which is not evaluated, limits that", mesh, mesh.TunnelPort())
	}
	for _, p := range l.Denying {
		notes = appendOnce(notes, "%s has rules that deny, and may keep out some of these callers: a check tests one connection", l.nameOfPolicy(p))
	}
	if place.Team != nil && !l.applied(place.Team) {
		notes = append(notes, "the cluster is not known to hold all that the team's records call for: the sync status says why")
	}
	return notes
}

func (s Scope) nameOfPolicy(p reach.Ref) string {
	if s.seesPoliciesIn(p.Namespace) {
		return p.String()
	}
	return "a cluster-wide policy"
}
