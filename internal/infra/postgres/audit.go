package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// SystemActor is the audit log's name for Bulkhead itself.
const SystemActor = "system:bulkhead"

// AuditEntry is one change to one record.
type AuditEntry struct {
	ID, Revision                int64
	At                          time.Time
	Actor, Action, Kind, Object string
	Teams                       []string
	Before, After               json.RawMessage
	// Cause is that of records.Change.
	Cause string
	// Reverts is the revision that the change undid, or 0.
	Reverts int64
}

// AuditQuery selects a page of the audit log.
type AuditQuery struct {
	// Teams limits it to entries about one of these teams. Nil is no limit.
	Teams []string
	// FormerTeams also covers deleted teams that had those names.
	FormerTeams bool
	Kind        string
	// Before is the id that the page starts below, or 0 for the newest.
	Before int64
	// ID selects one entry, unless it is 0.
	ID    int64
	Limit int32
}

// Audit returns entries, newest first.
func (s *Store) Audit(ctx context.Context, aq AuditQuery) ([]AuditEntry, error) {
	highest := int64(math.MaxInt64)
	if aq.ID != 0 {
		highest = aq.ID
	} else if aq.Before != 0 {
		highest = aq.Before - 1
	}
	rows, err := query(ctx, s, func(ctx context.Context) ([]db.AuditLog, error) {
		if aq.Teams == nil {
			return s.bulk.ListAudit(ctx, db.ListAuditParams{LowestID: aq.ID, HighestID: highest, Kind: aq.Kind, RowLimit: aq.Limit})
		}
		return s.bulk.ListTeamAudit(ctx, db.ListTeamAuditParams{Teams: aq.Teams, FormerTeams: aq.FormerTeams, LowestID: aq.ID, HighestID: highest, Kind: aq.Kind, RowLimit: aq.Limit})
	})
	return auditEntries(rows), err
}

// AuditSearch narrows an AuditQuery by time and actor.
type AuditSearch struct {
	// Actor is a user with all their tokens, one token as the log names it, or "".
	Actor string
	// Since is included and Until is not. Either may be zero.
	Since, Until time.Time
	// BeforeAt is the time of the entry AuditQuery.Before.
	BeforeAt time.Time
}

// SearchAudit is Audit in the order of the entries' times, which follows their ids only as far as the replicas' clocks agree.
func (s *Store) SearchAudit(ctx context.Context, aq AuditQuery, search AuditSearch) ([]AuditEntry, error) {
	params := db.SearchAuditParams{
		Since: search.Since, BeforeAt: search.Until, Kind: aq.Kind, RowLimit: aq.Limit,
		AllTeams: aq.Teams == nil, Teams: aq.Teams, FormerTeams: aq.FormerTeams,
	}
	if search.Until.IsZero() {
		params.BeforeAt = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	if aq.Before != 0 && search.BeforeAt.Before(params.BeforeAt) {
		params.BeforeAt, params.BeforeID = search.BeforeAt, aq.Before
	}
	user, _, namesToken := strings.Cut(search.Actor, " (token ")
	params.UserName = user
	if namesToken {
		params.Actor = search.Actor
	}
	rows, err := query(ctx, s, func(ctx context.Context) ([]db.AuditLog, error) { return s.bulk.SearchAudit(ctx, params) })
	return auditEntries(rows), err
}

func auditEntries(rows []db.AuditLog) []AuditEntry {
	entries := make([]AuditEntry, len(rows))
	for i, r := range rows {
		entries[i] = auditEntry(r)
	}
	return entries
}

func auditEntry(r db.AuditLog) AuditEntry {
	return AuditEntry{
		ID: r.ID, Revision: r.Revision, At: r.At.UTC(), Actor: r.Actor, Action: r.Action, Kind: r.Kind,
		Object: r.Object, Teams: r.Teams, Before: r.Before, After: r.After, Cause: r.Cause, Reverts: r.Reverts,
	}
}

func auditRow(u Update, c records.Change, actor string, now time.Time) db.InsertAuditParams {
	row := db.InsertAuditParams{Revision: u.After.Revision, At: now, Actor: actor, Action: "update", Kind: string(c.Key.Kind), Object: c.Key.ID, Cause: c.Cause, Reverts: c.Reverts}
	if c.Before == nil {
		row.Action = "create"
	} else {
		row.Before = toJSON(c.Before.Document())
	}
	if c.After == nil {
		row.Action = "delete"
		row.RecordCreatedAt = new(records.CreatedAt(c.Before))
	} else {
		row.After = toJSON(c.After.Document())
	}
	row.Action = cmp.Or(c.Action, row.Action)
	teams := append(u.Before.TeamsOf(c.Before), u.After.TeamsOf(c.After)...)
	slices.Sort(teams)
	row.Teams = orEmpty(slices.Compact(teams))
	return row
}

// audited runs a change to data that is not a record, and so creates no revision. It stores the
// audit row if change gives it an action. Changes of one kind run one at a time, on all replicas.
func (s *Store) audited(ctx context.Context, kind, actor string, dryRun bool, change func(context.Context, *db.Queries, *db.InsertAuditParams) error) error {
	return s.transact(ctx, s.locks.others[kind], func(ctx context.Context, q *db.Queries) (bool, error) {
		head, err := s.lockKind(ctx, q, kind)
		if err != nil {
			return false, s.classify(err)
		}
		audit := db.InsertAuditParams{Revision: head.Revision, At: time.Now(), Actor: actor, Kind: kind, Teams: []string{}}
		err = change(ctx, q, &audit)
		if err == nil && audit.Action != "" {
			err = q.InsertAudit(ctx, audit)
		}
		return !dryRun, s.classify(err)
	}, func() {})
}

// lockKind waits for other replicas' changes of one kind, and fails if this release may no longer write.
func (s *Store) lockKind(ctx context.Context, q *db.Queries, kind string) (records.Head, error) {
	if err := q.LockKind(ctx, kind); err != nil {
		return records.Head{}, err
	}
	row, err := q.Head(ctx)
	if err != nil {
		return records.Head{}, err
	}
	head := s.headOf(row)
	return head, s.Outdated()
}
