package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/usage"
)

// This file words the items of the access review.

const allPorts = "all"

// exception returns false for a declined request, which is no access.
func (r *review) exception(e *records.Exception, owner string) (api.Access, bool) {
	shown := r.ShowStoredException(e)
	a := api.Access{
		ID: e.ID, Kind: api.AccessKindException, Owner: owner, AppliedBy: e.AppliedBy, Source: e.Source.InWords(), Target: e.Target.InWords(), Ports: e.PortsInWords(),
		Status: shown.Status, StatusReason: shown.StatusReason, Reason: e.Reason, Labels: e.Labels, RequestedBy: r.requesters(e),
		ApprovedBy: shown.ApprovedBy, ApprovedAt: shown.ApprovedAt, CreatedAt: &e.CreatedAt, ExpiresAt: shown.ExpiresAt,
	}
	if e.Pending != nil {
		a.StatusReason = strings.TrimPrefix(a.StatusReason+"; an edit waits for approval, and is not shown here", "; ")
	}
	r.setUsage(&a, traffic.ExceptionKey(e.ID), r.evidence.OfException(e, a.Status == api.ExceptionStatusActive))
	return a, e.State != records.Declined
}

// requesters leaves out the authors of a request for other terms than the present ones.
func (s Scope) requesters(e *records.Exception) []string {
	request := s.visibleRequest(e)
	approved := request != nil && request.Outcome == records.OutcomeApproved && e.Signoff != nil && e.Signoff.OnRequest
	switch {
	case len(e.Authors()) > 0 && (approved || e.State == records.Requested):
		return e.Authors()
	case e.CreatedBy == "":
		return []string{}
	}
	return []string{e.CreatedBy}
}

func (r *review) setUsage(a *api.Access, key traffic.AccessKey, verdict usage.Verdict) {
	a.LastUsedAt, a.Usage, a.UsageReason = nullIfZero(r.evidence.LastUsed(key)), api.AccessUsage(verdict.State), verdict.Reason
}

// teamAccess starts an item that is no exception, and leads into the whole team.
func (r *review) teamAccess(t *records.Team, kind api.AccessKind) api.Access {
	a := api.Access{
		ID: string(kind) + "/" + t.Name, Kind: kind, Owner: t.Name, AppliedBy: t.AppliedBy, Source: "anyone", Target: "team " + t.Name, Ports: allPorts,
		Status: api.ExceptionStatusActive, RequestedBy: []string{}, ExpiresAt: wire.TimeOrNull(nil), LastUsedAt: wire.TimeOrNull(nil),
		Usage: api.AccessUsageUnknown, UsageReason: "No last use is kept for this kind of access.",
	}
	// Whether a quarantine overrules other people's policies depends on the plugin.
	if q := r.Records.QuarantineOver(records.Target{Team: t.Name}); q != nil && kind != api.AccessKindOtherPolicy {
		a.StatusReason = "team " + t.Name + " is quarantined, and the cluster does not hold that yet"
		if netpol.QuarantineApplied(r.View, q) {
			a.Status, a.StatusReason = api.ExceptionStatusDormant, "team "+t.Name+" is quarantined"
		}
	}
	return a
}

// openings returns a team's access for the platform, and its open node ports.
func (r *review) openings(t *records.Team) (items []api.Access) {
	add := func(a api.Access, key traffic.AccessKey, namespaces ...string) {
		a.ID = string(key)
		if a.StatusReason == "" && !r.Isolated(view.Placement{Team: t}) {
			a.StatusReason = "it is not needed yet: the team is not isolated"
		}
		r.setUsage(&a, key, r.evidence.OfOpening(key, a.Status == api.ExceptionStatusActive, namespaces))
		items = append(items, a)
	}
	if usage.AdmitsPlatform(r.View, t) {
		a := r.teamAccess(t, api.AccessKindPlatform)
		a.Source, a.Reason = "the platform (every namespace in no team)", "The team admits the platform, to all but its strict services."
		if listed := r.Records.Settings().PlatformNamespaces; listed != nil {
			a.Source = "the platform (" + strings.Join(listed, ", ") + ")"
		}
		add(a, traffic.PlatformKey(t.Name), r.Namespaces(t)...)
	}
	for service := range usage.OpenNodePorts(r.View, t) {
		a := r.teamAccess(t, api.AccessKindNodePort)
		a.Target, a.Ports = service.Namespace+"/"+service.Name, records.Terms{Ports: servicePorts(r.LivePorts(service))}.PortsInWords()
		a.Reason = fmt.Sprintf("It is a %s Service, and node ports are open for the team.", service.Type)
		add(a, traffic.NodePortKey(service.Namespace, service.Name), service.Namespace)
	}
	return items
}

func servicePorts(all []view.ServicePort) (ports []records.Port) {
	for _, p := range all {
		ports = append(ports, p.Port)
	}
	return ports
}

// missingLimits says where a team is not isolated or not restricted, by the records or in the cluster.
func (r *review) missingLimits(t *records.Team) (items []api.Access) {
	lacking := func(open func(view.View, string) bool) []string {
		return slices.DeleteFunc(r.Namespaces(t), func(name string) bool {
			p := r.Place(name)
			return p.Live == nil || p.Terminating() || !open(r.View, name)
		})
	}
	const unapplied = "The team should be %s, and the cluster lacks that policy in %s: the sync status says why."
	in, out := r.teamAccess(t, api.AccessKindNotIsolated), r.teamAccess(t, api.AccessKindOpenEgress)
	out.Source, out.Target = out.Target, "anything that admits it"
	switch open := lacking(netpol.Open); {
	case !r.Records.Settings().IsolationEnabled:
		in.Reason = "The team is not isolated: isolation is off for the whole cluster."
	case t.Isolation != records.IsolationOn:
		in.Reason = "The team is not isolated: its own switch is off."
	case len(open) > 0:
		in.Reason = fmt.Sprintf(unapplied, "isolated", problem.Few(open))
	}
	switch open := lacking(netpol.Unrestricted); {
	case t.Egress != records.EgressRestricted:
		out.Reason = "The team's egress is open."
	case !r.Isolated(view.Placement{Team: t}):
		out.Reason = "The team's egress is open: it is restricted only while the team is isolated."
	case len(open) > 0:
		out.Reason = fmt.Sprintf(unapplied, "restricted", problem.Few(open))
	}
	if r.BlocksRanges() {
		out.Target += ", but for the blocked ranges"
	}
	return slices.DeleteFunc([]api.Access{in, out}, func(a api.Access) bool { return a.Reason == "" })
}

func (r *review) foreignPolicies(t *records.Team) (items []api.Access) {
	for _, f := range findings.ForeignAccess(r.View, t) {
		a := r.teamAccess(t, api.AccessKindOtherPolicy)
		policy, place := f.Object, "namespace "+f.Namespace
		a.AppliedBy, a.Ports, a.Reason = "", "as in the policy", f.Message
		if f.Namespace == "" {
			place = a.Target
			if !r.Caller.SeesEverything() {
				policy, a.Reason = "a cluster-wide policy", "It is not Bulkhead's, and it admits more than Bulkhead does, or may. A system admin can see which it is."
			}
		}
		a.ID = strings.Join([]string{a.ID, f.Namespace, string(f.Code), policy}, "/")
		a.Source, a.Target = "whom "+policy+" admits", place
		if f.Code == findings.OpenEgress || f.Code == findings.RangeReopened {
			a.Source, a.Target = place, "what "+policy+" allows"
		}
		if !slices.ContainsFunc(items, func(o api.Access) bool { return o.ID == a.ID }) {
			items = append(items, a)
		}
	}
	return items
}
