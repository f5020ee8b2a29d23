package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	// An edit that took less than quickEdit is made again under the lock if another write came first.
	// A slower one never is, since the emergency stop would wait for it.
	quickEdit     = 250 * time.Millisecond
	writeAttempts = 5
)

// Writer says who writes, and how.
type Writer struct {
	Actor  string
	DryRun bool
	// Urgent goes ahead of the writes that wait in this process, and waits for no reader.
	Urgent bool
	// hasTurn says that the caller is already first among the ordinary writes.
	hasTurn bool
}

var errOvertaken = errors.New("another write came first")

// Write runs edit on the newest records and stores what it changed, an audit row for each record, the events that
// this causes and the next revision in one transaction. If nothing changed, After is Before. Errors of edit are returned as they are.
//
// Edit first runs with no lock, so a dry run, a refusal and a write that changes nothing delay nobody. It
// runs again if the records change before it is stored.
func (s *Store) Write(ctx context.Context, w Writer, edit func(*records.Draft) error) (Update, error) {
	u, err := s.attempt(ctx, w, edit)
	if !errors.Is(err, errOvertaken) {
		return u, err
	}
	// From here on only an urgent write, or one in another replica, can come first.
	leave, err := s.locks.ordinary.enter(ctx)
	if err != nil {
		return Update{}, err
	}
	defer leave()
	w.hasTurn = true
	for range writeAttempts - 1 {
		u, err = s.attempt(ctx, w, edit)
		if !errors.Is(err, errOvertaken) {
			return u, err
		}
	}
	return Update{}, busy(err)
}

func (s *Store) attempt(ctx context.Context, w Writer, edit func(*records.Draft) error) (Update, error) {
	d, err := s.firstDraft(ctx, w, edit)
	if err != nil || w.DryRun || len(d.Changes) == 0 {
		return d.Update, err
	}
	base, quick := d.Before, w.Urgent || d.took < quickEdit
	err = s.transact(ctx, s.locks.records(w.Urgent || w.hasTurn), func(ctx context.Context, q *db.Queries) (commit bool, err error) {
		newest, err := s.lockHead(ctx, q)
		switch {
		case err != nil:
			return false, s.classify(err)
		case newest != base && !quick:
			return false, errOvertaken
		case newest != base:
			d, err = draft(newest, edit)
			if err != nil || len(d.Changes) == 0 {
				return false, err
			}
		}
		if err := persist(ctx, q, d.Update, w.Actor, d.now); err != nil {
			return false, s.classify(err)
		}
		return true, s.classify(s.queueEvents(ctx, q, d.Update, d.now))
	}, func() { s.publish(d.Update) })
	return d.Update, err
}

// firstDraft edits the newest records. An urgent write first tries those in memory, since reading newer ones
// would wait for a sweep's reload. If that changes something, the write catches up under the lock.
func (s *Store) firstDraft(ctx context.Context, w Writer, edit func(*records.Draft) error) (drafted, error) {
	if w.Urgent && !w.DryRun {
		if d, err := draft(s.Last(), edit); err == nil && len(d.Changes) > 0 {
			return d, nil
		}
	}
	base, err := s.Records(ctx)
	if err != nil {
		return drafted{}, err
	}
	return draft(base, edit)
}

// drafted is an edit that has been made, and not stored.
type drafted struct {
	Update
	now  time.Time
	took time.Duration
}

func draft(base *records.Snapshot, edit func(*records.Draft) error) (drafted, error) {
	started := time.Now()
	d := base.Draft(rand.Text(), started)
	if err := edit(d); err != nil {
		return drafted{}, err
	}
	u := Update{Before: base, After: d.Snapshot, Changes: d.Changes()}
	if len(u.Changes) == 0 {
		u.After = base
	}
	return drafted{u, d.Now, time.Since(started)}, nil
}

// lockHead takes the head row and returns the records as of that head.
func (s *Store) lockHead(ctx context.Context, q *db.Queries) (*records.Snapshot, error) {
	row, err := q.LockHead(ctx)
	if err != nil {
		return nil, err
	}
	head := s.headOf(db.HeadRow(row))
	if err := s.Outdated(); err != nil {
		return nil, err
	}
	for {
		base := s.Last()
		if base.Head == head {
			return base, nil
		}
		u, err := s.read(ctx, q, base, false)
		if err != nil {
			return nil, err
		}
		s.publish(u)
	}
}
