package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// ExceptionFilter narrows a list of exceptions. Zero fields keep all.
type ExceptionFilter struct {
	Team, SourceTeam, TargetTeam string
	SourceKind                   api.SourceKind
	TargetKind                   api.TargetKind
	Status                       api.ExceptionStatus
	AwaitingApproval             bool
	// Outcomes and RequestedBy are about the latest request.
	Outcomes    []api.RequestOutcome
	RequestedBy string
	// Labels are each KEY=VALUE, or KEY for any value.
	Labels []string
}

// ListExceptions returns the exceptions that touch the caller's teams.
func (q Queries) ListExceptions(ctx context.Context, who auth.Principal, p Page, f ExceptionFilter) (list api.ExceptionList, err error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return list, err
	}
	status := s.statuses(&q.Manager.Dormancy)
	l := listing[*records.Exception, api.Exception]{
		from: s.Records.Exceptions, show: s.ShowStoredException,
		key: func(e *records.Exception) string { return e.ID },
		keep: func(e *records.Exception) bool {
			return (f.Status == "" || f.Status == api.ExceptionStatus(status(e))) && s.seesException(e) && s.passes(f, e) && s.searchException(p, e, status)
		},
	}
	if teams, few := s.teamsInQuestion(cmp.Or(f.Team, f.TargetTeam, f.SourceTeam)); few {
		list.Items, list.NextCursor, err = l.pageOf(p, s.ExceptionsOf(teams...))
	} else {
		list.Items, list.NextCursor, err = l.page(p)
	}
	if err != nil {
		return list, err
	}
	return list, q.AddLastUses(ctx, list.Items)
}

// teamsInQuestion returns the team that was asked for, or else a member's own. With false, it is all teams.
func (s Scope) teamsInQuestion(team string) (_ []string, few bool) {
	if team != "" {
		return []string{team}, true
	}
	return s.Caller.Teams(), !s.Caller.SeesEverything()
}

func (s Scope) passes(f ExceptionFilter, e *records.Exception) bool {
	switch {
	case f.AwaitingApproval && !e.AwaitsDecision(),
		!s.requestPasses(f, e),
		slices.ContainsFunc(f.Labels, func(label string) bool { return !hasLabel(e, label) }),
		f.TargetTeam != "" && !s.leadsInto(e, f.TargetTeam),
		f.SourceKind != "" && f.SourceKind != api.SourceKind(e.Source.Kind),
		f.TargetKind != "" && f.TargetKind != wire.TargetKind(e.Target),
		f.SourceTeam != "" && !s.comesFrom(e, f.SourceTeam),
		f.Team != "" && !s.leadsInto(e, f.Team) && !s.comesFrom(e, f.Team):
		return false
	}
	return true
}

func hasLabel(e *records.Exception, label string) bool {
	key, wanted, withValue := strings.Cut(label, "=")
	value, found := e.Labels[strings.TrimSpace(key)]
	return found && (!withValue || value == strings.TrimSpace(wanted))
}

func (s Scope) leadsInto(e *records.Exception, team string) bool {
	return e.Target.Team == team || s.KnownToSelect(e.Target.Teams, team)
}

func (s Scope) comesFrom(e *records.Exception, team string) bool {
	return s.SourceTeam(e.Source) == team || s.KnownToSelect(e.Source.Teams, team)
}

// statuses returns a function that gives an exception's status, and is cheap enough to ask of all of them.
func (s Scope) statuses(known *netpol.Dormancy) func(*records.Exception) netpol.Status {
	dormant := sync.OnceValue(func() sets.Set[string] { return known.In(s.View) })
	return func(e *records.Exception) netpol.Status {
		switch {
		case e.State != records.Approved || e.Expired(s.Now) || e.Suspension != nil:
			return netpol.Resolve(s.View, e).Status
		case dormant().Has(e.ID):
			return netpol.Dormant
		}
		return netpol.Active
	}
}

func (s Scope) requestPasses(f ExceptionFilter, e *records.Exception) bool {
	if len(f.Outcomes) == 0 && f.RequestedBy == "" {
		return true
	}
	r := s.visibleRequest(e)
	return r != nil && (len(f.Outcomes) == 0 || slices.Contains(f.Outcomes, api.RequestOutcome(r.Outcome))) &&
		(f.RequestedBy == "" || slices.Contains(e.Authors(), f.RequestedBy))
}

// visibleRequest returns the latest request, or nil. One from before the exception was moved to the caller's team is not theirs to see.
func (s Scope) visibleRequest(e *records.Exception) *records.Request {
	if r := e.Request(); r != nil && (r.Outcome == records.OutcomeWaiting || slices.ContainsFunc(r.Teams, s.Caller.Sees)) {
		return r
	}
	return nil
}

// GetException returns one exception that touches the caller's teams.
func (q Queries) GetException(ctx context.Context, who auth.Principal, id string) (api.Exception, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return api.Exception{}, err
	}
	e, err := s.VisibleException(id)
	if err != nil {
		return api.Exception{}, err
	}
	shown := []api.Exception{s.ShowStoredException(e)}
	err = q.AddLastUses(ctx, shown)
	return shown[0], err
}

// resolve is netpol.Resolve, but does not take a cluster that has not been read for an empty one.
func (s Scope) resolve(e *records.Exception) netpol.Resolution {
	r := netpol.Resolve(s.View, e)
	if r.Status == netpol.Dormant && !r.Quarantined && !s.FactsLoaded {
		r.Reason = "unknown, since the Kubernetes API has not answered since Bulkhead started"
	}
	return r
}

// ShowStoredException is ShowException, and also says where the cluster does not bear the status out.
func (s Scope) ShowStoredException(e *records.Exception) api.Exception {
	shown := s.ShowException(e)
	if e.State != records.Approved {
		return shown
	}
	var note string
	switch difference := netpol.Compare(s.View, e); {
	case !s.FactsLoaded && shown.Status == api.ExceptionStatusDormant && !shown.Quarantined:
		shown.InCluster = api.ExceptionInClusterUnknown // Its reason says so already.
		return shown
	case !s.FactsLoaded || s.FactsStale:
		shown.InCluster, note = api.ExceptionInClusterUnknown, "what it opens is unknown, because the cluster cannot be read"
	case netpol.WhyUnknown(s.View, e) != "":
		shown.InCluster, note = api.ExceptionInClusterUnknown, "what it opens is unknown, because a kind of policy that it needs cannot be read"
	case difference == netpol.StillOpen && shown.Status == api.ExceptionStatusActive:
		shown.InCluster, note = api.ExceptionInClusterStillOpen, "an earlier version of it is still in the cluster, and allows connections that this one does not"
	case difference == netpol.StillOpen && netpol.Resolve(s.View, e).KeepsPolicies():
		shown.InCluster = api.ExceptionInClusterStillOpen
		shown.StatusReason += "; a policy that it had before stays in the cluster meanwhile, and still allows connections"
		return shown
	case difference == netpol.StillOpen:
		shown.InCluster, note = api.ExceptionInClusterStillOpen, "its policy is still in the cluster, and still allows connections"
	case difference == netpol.NotApplied:
		shown.InCluster, note = api.ExceptionInClusterNotApplied, "the cluster does not hold all of it yet"
	default:
		return shown
	}
	shown.StatusReason = strings.TrimPrefix(shown.StatusReason+"; "+note+": the sync status says why", "; ")
	return shown
}

// ShowException also says what the caller can do with it. Pod ports are shown only to the target's team.
// Its last use is left to AddLastUses.
func (s Scope) ShowException(e *records.Exception) api.Exception {
	r := s.resolve(e)
	shown := api.Exception{
		ID: e.ID, Source: wire.Source(e.Source), Target: wire.Target(e.Target),
		Ports: wire.Ports(e.Ports), Reason: e.Reason, ExpiresAt: wire.TimeOrNull(e.ExpiresAt), LastUsedAt: wire.TimeOrNull(nil),
		Status: api.ExceptionStatus(r.Status), StatusReason: r.Reason,
		CreatedBy: e.CreatedBy, RequestedBy: e.Authors(), DecidedBy: e.DecidedBy, DecisionNote: e.DecisionNote, AppliedBy: e.AppliedBy,
		Revision: e.Revision, CreatedAt: e.CreatedAt, UpdatedAt: e.UpdatedAt, Warnings: netpol.Warnings(s.View, e),
		Labels: e.Labels, Offered: e.Offered, Quarantined: r.Quarantined, CanSuspend: s.Caller.CanSuspend(e), CanResume: s.Caller.CanResume(e),
	}
	if off := e.Suspension; off != nil {
		shown.Suspension = &api.Suspension{By: off.By, At: off.At, Reason: off.Reason}
	}
	if s.SeesTarget(e.Target) {
		shown.Warnings = append(shown.Warnings, netpol.NamedPortWarnings(s.View, e, s.Caller.Sees)...)
	}
	if r.Status == netpol.Active {
		idle := netpol.Idle(s.View, e)
		shown.Idle = idle != ""
		shown.StatusReason = cmp.Or(r.Reason, idle)
	}
	if e.Target.Outside() || e.Target.ManyTeams() || s.Caller.Sees(e.Target.Team) {
		shown.PodPorts = wire.Ports(r.PodPorts)
	} else if r.AboutPorts {
		shown.StatusReason = "not every port leads to a pod of the target: ask team " + e.Target.Team
	}
	if team := r.AboutLabelsOf; team != "" && !s.Caller.Sees(team) {
		shown.StatusReason = "a service at one end selects its pods by a label that the network plugin ignores: ask team " + team
	}
	if p := e.Pending; p != nil {
		shown.Pending = &api.PendingEdit{Ports: wire.Ports(p.Ports), Reason: p.Reason, ExpiresAt: wire.TimeOrNull(p.ExpiresAt)}
	}
	if e.Signoff != nil {
		shown.ApprovedBy, shown.ApprovedAt = e.Signoff.By, &e.Signoff.At
	}
	if request := s.visibleRequest(e); request != nil {
		shown.LastRequest = showRequest(request, e.Authors())
	}
	if !s.Caller.ReadOnly {
		shown.Can.Edit = s.Caller.MayEdit(e) == nil
		shown.Can.Delete = s.Caller.MayDelete(e) == nil
		shown.Can.Approve = e.AwaitsDecision() && s.Caller.MayApprove(e) == nil
		shown.Can.Decline = e.AwaitsDecision() && s.Caller.MayDecline(e) == nil
		shown.CanWithdraw = shown.Can.Decline && s.Caller.Withdraws(e)
	}
	return shown
}

func showRequest(r *records.Request, authors []string) *api.Request {
	shown := &api.Request{
		Kind: api.RequestKindNew, Outcome: api.RequestOutcome(r.Outcome),
		Source: wire.Source(r.Source), Target: wire.Target(r.Target),
		Ports: wire.Ports(r.Ports), Reason: r.Reason, ExpiresAt: wire.TimeOrNull(r.ExpiresAt),
		RequestedBy: wire.OrEmpty(authors), RequestedAt: r.RequestedAt, DecidedBy: r.DecidedBy, DecidedAt: r.DecidedAt, Note: r.Note,
	}
	if r.Edit {
		shown.Kind = api.RequestKindEdit
	}
	return shown
}

// VisibleException returns an exception that touches one of the caller's teams.
func (s Scope) VisibleException(id string) (*records.Exception, error) {
	e := s.Records.Exception(id)
	if e == nil || !s.seesException(e) {
		return nil, problem.New(problem.CodeUnknownException, "there is no exception {id:quote}", id)
	}
	return e, nil
}
