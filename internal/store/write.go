package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/problem"
	"github.com/bulkhead-dev/bulkhead/internal/records"
)

// The timeout frees the head row if this process freezes while holding it.
const beginWrite = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'"

// Write runs edit on the newest records and stores what it changed, an audit row for
// each record and the next revision in one transaction. A dry run rolls that back.
// If nothing changed, After is Before. Errors of edit are returned as they are.
func (s *Store) Write(ctx context.Context, actor string, dryRun bool, edit func(*records.Draft) error) (Update, error) {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	if err := s.writing.Acquire(ctx, 1); err != nil {
		return Update{}, s.explain(err)
	}
	defer s.writing.Release(1)

	tx, err := query(ctx, s, func(ctx context.Context) (pgx.Tx, error) {
		return s.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: beginWrite})
	})
	if err != nil {
		return Update{}, err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	q := db.New(tx)
	base, err := s.lock(ctx, q)
	if err != nil {
		return Update{}, s.explain(err)
	}

	draft := base.Draft(rand.Text(), time.Now())
	if err := edit(draft); err != nil {
		return Update{}, err
	}
	u := Update{Before: base, After: draft.Snapshot, Changes: draft.Changes()}
	if len(u.Changes) == 0 {
		return Update{Before: base, After: base}, nil
	}
	if err := persist(ctx, q, u, actor, draft.Now); err != nil || dryRun {
		return u, s.explain(err)
	}

	// A caller who hangs up must not leave us unsure of the outcome.
	commit, cancelCommit := context.WithTimeout(context.WithoutCancel(ctx), bulkTimeout)
	defer cancelCommit()
	if err := tx.Commit(commit); err != nil {
		return Update{}, fmt.Errorf("%w (%w)", problem.New(problem.Unavailable,
			"PostgreSQL went away during the commit, so the change may or may not be stored: read it back before trying again"), err)
	}
	s.publish(u)
	return u, nil
}

// lock takes the head row and returns the records as of that head.
func (s *Store) lock(ctx context.Context, q *db.Queries) (*records.Snapshot, error) {
	head, err := q.LockHead(ctx)
	if err != nil {
		return nil, err
	}
	for {
		base := s.Last()
		if base.Head == records.Head(head) {
			return base, nil
		}
		u, err := read(ctx, q, base, false)
		if err != nil {
			return nil, err
		}
		s.publish(u)
	}
}

func persist(ctx context.Context, q *db.Queries, u Update, actor string, now time.Time) error {
	order := kindsInOrder()
	byKind := slices.Clone(u.Changes)
	slices.SortStableFunc(byKind, func(a, b records.Change) int {
		return slices.Index(order, a.Key.Kind) - slices.Index(order, b.Key.Kind)
	})
	for _, c := range slices.Backward(byKind) {
		if err := remove(ctx, q, c); err != nil {
			return fmt.Errorf("remove %s: %w", c.Key, err)
		}
	}
	for _, c := range byKind {
		if err := put(ctx, q, c); err != nil {
			return fmt.Errorf("store %s: %w", c.Key, err)
		}
	}
	keys := make([]string, len(u.Changes))
	for i, c := range u.Changes {
		keys[i] = c.Key.String()
		if err := q.InsertAudit(ctx, auditRow(c, u.After.Revision, actor, now)); err != nil {
			return fmt.Errorf("audit %s: %w", c.Key, err)
		}
	}
	return q.Advance(ctx, db.AdvanceParams{Revision: u.After.Revision, Token: u.After.Token, Changed: keys})
}

// remove deletes the rows that a change does away with.
func remove(ctx context.Context, q *db.Queries, c records.Change) error {
	if after, stays := c.After.(*records.Team); stays && c.Before != nil {
		for _, n := range c.Before.(*records.Team).Namespaces {
			if _, kept := after.Namespace(n.Name); !kept {
				if err := q.DeleteTeamNamespace(ctx, n.Name); err != nil {
					return err
				}
			}
		}
	}
	if c.After != nil {
		return nil
	}
	switch r := c.Before.(type) {
	case *records.Team:
		return q.DeleteTeam(ctx, r.Name)
	case *records.Retired:
		return q.DeleteRetired(ctx, r.Name)
	case *records.Service:
		return q.DeleteService(ctx, db.DeleteServiceParams{Namespace: r.Namespace, Name: r.Name})
	case *records.Exception:
		return q.DeleteException(ctx, r.ID)
	}
	return fmt.Errorf("a %s cannot be removed", c.Key.Kind)
}

func put(ctx context.Context, q *db.Queries, c records.Change) error {
	switch r := c.After.(type) {
	case nil:
		return nil
	case *records.Install:
		return q.PutInstall(ctx, db.PutInstallParams{
			Inherited: orEmpty(r.Inherited), ResumedToken: r.ResumedToken, Revision: r.Revision, UpdatedAt: r.UpdatedAt,
		})
	case *records.Settings:
		return q.PutSettings(ctx, db.PutSettingsParams{
			IsolationEnabled: r.IsolationEnabled, NodePorts: string(r.NodePorts), PlatformNamespaces: r.PlatformNamespaces,
			Revision: r.Revision, UpdatedAt: r.UpdatedAt,
		})
	case *records.Team:
		before, _ := c.Before.(*records.Team)
		return putTeam(ctx, q, before, r)
	case *records.Retired:
		return q.PutRetired(ctx, db.PutRetiredParams{
			Name: r.Name, Uid: r.UID, FormerTeam: r.FormerTeam, Origin: string(r.Origin), Disposition: string(r.Disposition),
			Isolation: string(r.Isolation), NodePorts: string(r.NodePorts),
			Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		})
	case *records.Service:
		return q.PutService(ctx, db.PutServiceParams{
			Namespace: r.Namespace, Name: r.Name, Team: r.Team, Selector: toJSON(r.Selector), Ports: toJSON(r.Ports),
			Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		})
	case *records.Exception:
		return q.PutException(ctx, db.PutExceptionParams{
			ID: r.ID, SourceKind: string(r.Source.Kind), SourceTeam: orNull(r.Source.Team), SourceNamespace: orNull(r.Source.Namespace),
			SourceService: orNull(r.Source.Service), SourceCidr: orNull(r.Source.CIDR),
			TargetTeam: r.Target.Team, TargetNamespace: orNull(r.Target.Namespace), TargetService: orNull(r.Target.Service),
			Ports: toJSON(r.Ports), Reason: r.Reason, ExpiresAt: r.ExpiresAt, CreatedBy: r.CreatedBy,
			Revision: r.Revision, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		})
	}
	return fmt.Errorf("a %s cannot be stored", c.Key.Kind)
}

func putTeam(ctx context.Context, q *db.Queries, before, t *records.Team) error {
	err := q.PutTeam(ctx, db.PutTeamParams{
		Name: t.Name, DisplayName: t.DisplayName, NamespacePatterns: orEmpty(t.Patterns),
		Isolation: string(t.Isolation), NodePorts: string(t.NodePorts),
		Revision: t.Revision, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	})
	if before == nil {
		before = &records.Team{}
	}
	for _, n := range t.Namespaces {
		if err != nil {
			break
		}
		if old, listed := before.Namespace(n.Name); !listed {
			err = q.InsertTeamNamespace(ctx, db.InsertTeamNamespaceParams{Name: n.Name, Team: t.Name, Origin: string(n.Origin), Uid: n.UID})
		} else if old != n {
			err = q.UpdateTeamNamespace(ctx, db.UpdateTeamNamespaceParams{Name: n.Name, Origin: string(n.Origin), Uid: n.UID})
		}
	}
	return err
}
