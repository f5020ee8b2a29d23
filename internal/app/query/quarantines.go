package query

import (
	"context"
	"iter"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// ListQuarantines returns those of one team or, if that is "", of all the caller's teams.
func (q Queries) ListQuarantines(ctx context.Context, who auth.Principal, p Page, team string) (list api.QuarantineList, err error) {
	s, err := q.Scope(ctx, who)
	if err == nil && team != "" {
		_, err = s.Team(team, authz.ReadTeam)
	}
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[*records.Quarantine, api.Quarantine]{
		from: s.Records.Quarantines, show: s.ShowQuarantine,
		key: func(r *records.Quarantine) string { return r.ID },
		keep: func(r *records.Quarantine) bool {
			return s.Caller.Sees(r.Team) && (team == "" || r.Team == team) && p.matches(r.Team, r.Namespace, r.Service, r.Reason, r.StartedBy)
		},
	}.page(p)
	return list, err
}

// GetQuarantine returns a quarantine in one of the caller's teams.
func (q Queries) GetQuarantine(ctx context.Context, who auth.Principal, id string) (api.Quarantine, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return api.Quarantine{}, err
	}
	found, err := s.VisibleQuarantine(id)
	if err != nil {
		return api.Quarantine{}, err
	}
	return s.ShowQuarantine(found), nil
}

// VisibleQuarantine treats another team's quarantine as one that does not exist.
func (s Scope) VisibleQuarantine(id string) (*records.Quarantine, error) {
	q := s.Records.Quarantine(id)
	if q == nil || !s.Caller.Sees(q.Team) {
		return nil, problem.New(problem.CodeUnknownQuarantine, "there is no quarantine {id:quote}", id)
	}
	return q, nil
}

// ShowQuarantines returns what ShowQuarantine does for each, or nil for none.
func (s Scope) ShowQuarantines(all iter.Seq[*records.Quarantine]) (shown []api.Quarantine) {
	for q := range all {
		shown = append(shown, s.ShowQuarantine(q))
	}
	return shown
}

// ShowQuarantine returns a quarantine as the API has it.
func (s Scope) ShowQuarantine(q *records.Quarantine) api.Quarantine {
	shown := api.Quarantine{
		ID: q.ID, Team: q.Team, Namespace: q.Namespace, Service: q.Service, Selector: q.Selector, Reason: q.Reason, StartedBy: q.StartedBy,
		StillPasses: netpol.QuarantineGaps(s.View, q), CanLift: !s.Caller.ReadOnly && s.Caller.MayLift(q) == nil,
		Revision: q.Revision, CreatedAt: q.CreatedAt,
	}
	if denying := s.Denying(); denying.Works() {
		shown.DenyBy = string(denying.By)
	}
	why := s.whyQuarantinesUnknown()
	shown.Applied = why == "" && netpol.QuarantineApplied(s.View, q)
	if why != "" {
		shown.Warnings = []string{"it is unknown whether the cluster holds this quarantine, because " + why}
	}
	return shown
}

// whyQuarantinesUnknown says why the facts cannot vouch for a quarantine, or returns "".
func (s Scope) whyQuarantinesUnknown() string {
	switch {
	case !s.FactsLoaded:
		return "Bulkhead has not read the cluster yet"
	case s.OnHold:
		return "writes to the cluster are on hold: `bulkhead sync status` says why"
	}
	// A policy of Bulkhead's that it cannot see may still allow something.
	var parts []facts.Part
	denying := s.Denying()
	if denying.By == view.CiliumBackend {
		parts = append(parts, facts.CiliumPolicies)
	}
	if kind, found := s.Facts.ClusterPolicyKind(); found && denying.By == view.ClusterBackend {
		parts = append(parts, kind.Part)
	}
	return s.WhyUnknown(parts...)
}
