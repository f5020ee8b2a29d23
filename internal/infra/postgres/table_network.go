package postgres

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func readServices(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return readRows(ctx, ids, q.AllServices, q.SomeServices, serviceFrom)
}

func serviceFrom(r db.Service) (records.Record, error) {
	stored := document.Service{Team: r.Team, Namespace: r.Namespace, Name: r.Name, Strict: r.Strict, AppliedBy: r.AppliedBy}
	err := errors.Join(json.Unmarshal(r.Selector, &stored.Selector), json.Unmarshal(r.Ports, &stored.Ports))
	s := records.ServiceFrom(stored)
	s.Meta = meta(r.Revision, r.CreatedAt, r.UpdatedAt)
	return s, err
}

func putService(ctx context.Context, q *db.Queries, r *records.Service) error {
	stored := records.ServiceDocument(r)
	return q.PutService(ctx, db.PutServiceParams{
		Namespace: r.Namespace, Name: r.Name, Team: r.Team, Selector: toJSON(stored.Selector), Ports: toJSON(stored.Ports), AppliedBy: r.AppliedBy,
		Strict: r.Strict, Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	})
}

func deleteService(ctx context.Context, q *db.Queries, r *records.Service) error {
	return q.DeleteService(ctx, db.DeleteServiceParams{Namespace: r.Namespace, Name: r.Name})
}

// manyTeams is the stored kind of a target that is a team selector.
const manyTeams = "teams"

func readExceptions(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return readRows(ctx, ids, q.AllExceptions, q.SomeExceptions, exceptionFrom)
}

func exceptionFrom(r db.NetworkException) (records.Record, error) {
	stored := document.Exception{
		ID: r.ID,
		Source: document.Source{
			Kind: r.SourceKind, Team: text(r.SourceTeam), Namespace: text(r.SourceNamespace),
			Service: text(r.SourceService), CIDR: text(r.SourceCidr), Teams: text(r.SourceTeams), Pods: text(r.SourcePods),
		},
		Target:    document.Target{Team: text(r.TargetTeam), Namespace: text(r.TargetNamespace), Service: text(r.TargetService)},
		Terms:     document.Terms{Reason: r.Reason, ExpiresAt: utc(r.ExpiresAt)},
		CreatedBy: r.CreatedBy, Offered: r.Offered, State: r.State, RequestedBy: r.RequestedBy,
		DecidedBy: r.DecidedBy, DecisionNote: r.DecisionNote, AppliedBy: r.AppliedBy,
	}
	var history document.History
	err := errors.Join(json.Unmarshal(r.Ports, &stored.Ports), json.Unmarshal(r.Pending, &stored.Pending), json.Unmarshal(r.History, &history),
		json.Unmarshal(r.Labels, &stored.Labels), json.Unmarshal(r.Suspension, &stored.Suspension))
	// Otherwise a replica of an earlier release has changed the row, and left its history behind.
	if history.Revision == r.Revision {
		stored.Signoff, stored.LastRequest = history.Signoff, history.LastRequest
	}
	e := records.ExceptionFrom(stored)
	if text(r.TargetKind) == manyTeams {
		e.Target = records.Target{Teams: text(r.TargetValue)}
	} else if r.TargetKind != nil {
		e.Target = records.OutsideTarget(records.TargetKind(*r.TargetKind), text(r.TargetValue))
	}
	e.Meta = meta(r.Revision, r.CreatedAt, r.UpdatedAt)
	return e, err
}

func putException(ctx context.Context, q *db.Queries, r *records.Exception) error {
	stored := records.ExceptionDocument(r)
	var inTeam records.Target
	if !r.Target.Outside() {
		inTeam = r.Target
	}
	kind, value := string(r.Target.Kind), r.Target.Value()
	if r.Target.ManyTeams() {
		kind, value = manyTeams, r.Target.Teams
	}
	return q.PutException(ctx, db.PutExceptionParams{
		ID: r.ID, SourceKind: string(r.Source.Kind), SourceTeam: orNull(r.Source.Team), SourceNamespace: orNull(r.Source.Namespace),
		SourceService: orNull(r.Source.Service), SourceCidr: orNull(r.Source.CIDR), SourceTeams: orNull(r.Source.Teams), SourcePods: orNull(r.Source.Pods),
		TargetTeam: orNull(inTeam.Team), TargetNamespace: orNull(inTeam.Namespace), TargetService: orNull(inTeam.Service),
		TargetKind: orNull(kind), TargetValue: orNull(value), Labels: toJSON(stored.Labels), Suspension: toJSON(stored.Suspension),
		Ports: toJSON(stored.Ports), Reason: r.Reason, ExpiresAt: r.ExpiresAt, CreatedBy: r.CreatedBy, Offered: r.Offered,
		State: string(r.State), Pending: toJSON(stored.Pending), RequestedBy: orEmpty(r.RequestedBy),
		DecidedBy: r.DecidedBy, DecisionNote: r.DecisionNote, AppliedBy: r.AppliedBy,
		History:  toJSON(document.History{Revision: r.Revision, Signoff: stored.Signoff, LastRequest: stored.LastRequest}),
		Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	})
}

func deleteException(ctx context.Context, q *db.Queries, r *records.Exception) error {
	return q.DeleteException(ctx, r.ID)
}

func readQuarantines(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return readRows(ctx, ids, q.AllQuarantines, q.SomeQuarantines, func(r db.Quarantine) (records.Record, error) {
		stored := &records.Quarantine{
			ID: r.ID, Team: r.Team, Namespace: r.Namespace, Service: r.Service, Reason: r.Reason, StartedBy: r.StartedBy,
			Meta: meta(r.Revision, r.CreatedAt, r.UpdatedAt),
		}
		return stored, json.Unmarshal(r.Selector, &stored.Selector)
	})
}

func putQuarantine(ctx context.Context, q *db.Queries, r *records.Quarantine) error {
	return q.PutQuarantine(ctx, db.PutQuarantineParams{
		ID: r.ID, Team: r.Team, Namespace: r.Namespace, Service: r.Service, Selector: toJSON(r.Selector), Reason: r.Reason, StartedBy: r.StartedBy,
		Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	})
}

func deleteQuarantine(ctx context.Context, q *db.Queries, r *records.Quarantine) error {
	return q.DeleteQuarantine(ctx, r.ID)
}
