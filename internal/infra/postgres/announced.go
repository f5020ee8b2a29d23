package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file remembers what the leader has announced, in the transaction that queues the messages.

// kindEvents is the lock of the events that no write causes.
const kindEvents = "events"

func (s *Store) announcing(ctx context.Context, change func(context.Context, *db.Queries, records.Head) error) error {
	return s.transact(ctx, s.locks.others[kindEvents], func(ctx context.Context, q *db.Queries) (bool, error) {
		head, err := s.lockKind(ctx, q, kindEvents)
		if err == nil {
			err = change(ctx, q, head)
		}
		return true, s.classify(err)
	}, func() {})
}

// News is what an announcement stores.
type News struct {
	Messages []Message
	// Expired get an audit entry each. They are of the snapshot Records.
	Expired []*records.Exception
	Records *records.Snapshot
}

// AnnounceOnce marks keys as announced, and stores the news of those that were not marked yet.
func (s *Store) AnnounceOnce(ctx context.Context, event records.EventType, keys []string, newsOf func(fresh []string) News) error {
	return s.announcing(ctx, func(ctx context.Context, q *db.Queries, head records.Head) error {
		fresh, err := q.MarkAnnounced(ctx, db.MarkAnnouncedParams{Type: string(event), Keys: keys})
		if err != nil || len(fresh) == 0 {
			return err
		}
		news := newsOf(fresh)
		if _, err := enqueue(ctx, q, news.Messages); err != nil || len(news.Expired) == 0 {
			return err
		}
		return q.Batch(ctx, func(q *db.Queries) error {
			for _, e := range news.Expired {
				unchanged := Update{Before: news.Records, After: news.Records}
				row := auditRow(unchanged, records.Change{Key: e.Key(), Before: e, After: e, Action: "expire"}, SystemActor, time.Now())
				row.Revision = head.Revision
				if err := q.InsertAudit(ctx, row); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// Announced returns the keys that are marked.
func (s *Store) Announced(ctx context.Context, event records.EventType) ([]string, error) {
	return query(ctx, s, func(ctx context.Context) ([]string, error) { return s.bulk.ListAnnounced(ctx, string(event)) })
}

// ForgetAnnounced removes every mark of a type but the kept ones, so that the others are news when they come back.
func (s *Store) ForgetAnnounced(ctx context.Context, event records.EventType, kept []string) error {
	return s.announcing(ctx, func(ctx context.Context, q *db.Queries, _ records.Head) error {
		return q.ForgetAnnounced(ctx, db.ForgetAnnouncedParams{Type: string(event), Kept: orEmpty(kept)})
	})
}

// RefusalProgress returns what PutRefusalProgress last stored. Before that, version is 0.
func (s *Store) RefusalProgress(ctx context.Context) (version int64, state []byte, err error) {
	rows, err := query(ctx, s, s.bulk.GetRefusalProgress)
	if len(rows) == 0 {
		return 0, nil, err
	}
	return rows[0].Version, rows[0].State, err
}

// PutRefusalProgress stores a state with its messages, unless the stored version is not the one before it.
func (s *Store) PutRefusalProgress(ctx context.Context, version int64, state []byte, messages []Message) error {
	return s.announcing(ctx, func(ctx context.Context, q *db.Queries, _ records.Head) error {
		stored, err := q.PutRefusalProgress(ctx, db.PutRefusalProgressParams{Version: version, State: state})
		if err != nil {
			return err
		}
		if stored == 0 {
			return errors.New("another replica has announced these refusals")
		}
		_, err = enqueue(ctx, q, messages)
		return err
	})
}
