package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file reads one revision back from the audit log, to undo it.

// RevisionLog is what the audit log has of one revision.
type RevisionLog struct {
	Revision int64
	At       time.Time
	Actor    string
	// Reverts is the revision that this one undid, or 0.
	Reverts int64
	Changes []LoggedChange
	// Operations are the entries that repeat its number and are about no record, such as those of tokens.
	Operations []AuditEntry
}

// LoggedChange is one change of a revision. Its records have no Meta.
type LoggedChange struct {
	records.Change
	// Teams are those of the audit entry.
	Teams []string
	// CreatedAt is when a record that was deleted had been made. It is zero if that is not known.
	CreatedAt time.Time
	// Later lists what has happened to the record since, oldest first.
	Later []LaterChange
}

// LaterChange is a later change of the same record. Before and After are read only for a team.
type LaterChange struct {
	records.Change
	Revision int64
	Actor    string
	// Entry is the id of its audit entry.
	Entry int64
}

// RevisionSize returns how many records a revision changed. Kept is false if retention has deleted it, or it never was.
func (s *Store) RevisionSize(ctx context.Context, revision int64) (size int, kept bool, err error) {
	sizes, err := query(ctx, s, func(ctx context.Context) ([]int32, error) { return s.q.RevisionSize(ctx, revision) })
	if len(sizes) == 0 {
		return 0, false, err
	}
	return int(sizes[0]), true, err
}

// LastChange returns who last changed a record, and in which entry. Both are zero if the audit log no longer says.
func (s *Store) LastChange(ctx context.Context, r records.Record) (LaterChange, error) {
	last := LaterChange{Revision: records.RevisionOf(r)}
	params := db.AuditOfRecordParams{Revision: last.Revision, Kind: string(r.Key().Kind), Object: r.Key().ID}
	rows, err := query(ctx, s, func(ctx context.Context) ([]db.AuditOfRecordRow, error) { return s.q.AuditOfRecord(ctx, params) })
	if len(rows) > 0 {
		last.Entry, last.Actor = rows[0].ID, rows[0].Actor
	}
	return last, err
}

// ReadRevision returns the entries of a revision that retention has left.
func (s *Store) ReadRevision(ctx context.Context, revision int64) (RevisionLog, error) {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	// Retention deletes the oldest first, so if the revision's own entries are all there afterwards, so were these.
	later, err := s.changesSince(ctx, revision)
	if err != nil {
		return RevisionLog{}, err
	}
	rows, err := s.bulk.AuditOfRevision(ctx, revision)
	if err != nil {
		return RevisionLog{}, s.classify(err)
	}
	log := RevisionLog{Revision: revision}
	for _, row := range rows {
		if !records.Kind(row.Kind).Known() {
			log.Operations = append(log.Operations, auditEntry(row))
			continue
		}
		change, err := changeFrom(row.Kind, row.Object, row.Before, row.After)
		if err != nil {
			return RevisionLog{}, err
		}
		logged := LoggedChange{Change: change, Teams: row.Teams, Later: later[change.Key]}
		if row.RecordCreatedAt != nil {
			logged.CreatedAt = row.RecordCreatedAt.UTC()
		}
		log.At, log.Actor, log.Reverts = row.At.UTC(), row.Actor, row.Reverts
		log.Changes = append(log.Changes, logged)
	}
	return log, s.findTeamCreations(ctx, log)
}

func (s *Store) changesSince(ctx context.Context, revision int64) (map[records.Key][]LaterChange, error) {
	rows, err := s.bulk.AuditSince(ctx, revision)
	if err != nil {
		return nil, s.classify(err)
	}
	later := map[records.Key][]LaterChange{}
	for _, row := range rows {
		change, err := changeFrom(row.Kind, row.Object, row.Before, row.After)
		if err != nil {
			return nil, err
		}
		change.Reverts = row.Reverts
		later[change.Key] = append(later[change.Key], LaterChange{change, row.Revision, row.Actor, row.ID})
	}
	return later, nil
}

// findTeamCreations completes the entries of earlier releases. A team's members see its history from that time on.
func (s *Store) findTeamCreations(ctx context.Context, log RevisionLog) error {
	params := db.TeamsCreatedBeforeParams{Revision: log.Revision}
	deleted := map[string]*LoggedChange{}
	for i, c := range log.Changes {
		if c.Key.Kind == records.KindTeam && c.After == nil && c.CreatedAt.IsZero() {
			params.Teams = append(params.Teams, c.Key.ID)
			deleted[c.Key.ID] = &log.Changes[i]
		}
	}
	if len(deleted) == 0 {
		return nil
	}
	rows, err := s.bulk.TeamsCreatedBefore(ctx, params)
	for _, row := range rows {
		deleted[row.Object].CreatedAt = row.At.UTC()
	}
	return s.classify(err)
}

func changeFrom(kind, object string, before, after []byte) (c records.Change, err error) {
	c.Key = records.Key{Kind: records.Kind(kind), ID: object}
	c.Before, err = records.FromDocument(c.Key.Kind, before)
	if err == nil {
		c.After, err = records.FromDocument(c.Key.Kind, after)
	}
	if err != nil {
		return c, fmt.Errorf("read the audit entry of %s: %w", c.Key, err)
	}
	return c, nil
}
