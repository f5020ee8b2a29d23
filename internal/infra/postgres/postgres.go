// Package postgres keeps the records in PostgreSQL and mirrors them in memory. It knows
// no rule of the product beyond the schema's constraints, and nothing of the cluster.
package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// A stalled connection gives no error, so every call has a deadline.
const (
	queryTimeout = 3 * time.Second
	bulkTimeout  = 20 * time.Second
)

// Store is safe for concurrent use.
type Store struct {
	pools pools
	// q runs on the lookup pool, and bulk on the bulk pool.
	q, bulk *db.Queries
	log     *slog.Logger
	// answered is when PostgreSQL last answered a short statement.
	answered atomic.Pointer[time.Time]

	locks   locks
	loading *semaphore.Weighted
	// scanning keeps reads of the traffic from taking every connection.
	scanning queue
	// waiting counts the writes that wait for their turn.
	waiting atomic.Int64
	// schema is the version that the database was last seen to have, and latest the one that this release needs.
	schema atomic.Int32
	latest int32
	// unread is a kind that the snapshots leave out, or "".
	unread records.Kind

	current  atomic.Pointer[records.Snapshot]
	mu       sync.Mutex // orders calls of onUpdate
	onUpdate func(Update)
	// eventsOf may be nil.
	eventsOf func(Update, time.Time) []Message
}

// Update is a move from one snapshot to the next.
type Update struct {
	Before, After *records.Snapshot
	Changes       []records.Change
	// Reloaded says that everything was read again, and Changes is unknown.
	Reloaded bool
}

// Open connects to a migrated database and loads its records.
func Open(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	return open(ctx, url, log, "")
}

// OpenWithoutChannels is Open for a reader that must not hold the channels' secrets, and whose role may lack their table.
func OpenWithoutChannels(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	return open(ctx, url, log, records.KindChannel)
}

func open(ctx context.Context, url string, log *slog.Logger, unread records.Kind) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	pools, err := openPools(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Store{
		pools: pools, q: db.New(pools.lookup), bulk: db.New(pools.bulk), log: log, latest: int32(LatestSchema()), unread: unread,
		locks: newLocks(pools), loading: semaphore.NewWeighted(1), scanning: newQueue(pools.bulk, 2, bulkTimeout),
	}
	s.current.Store(&records.Snapshot{})
	if err := s.load(ctx, false); err != nil {
		s.Close()
		return nil, fmt.Errorf("load the records: %w", err)
	}
	return s, nil
}

// Close ends all connections.
func (s *Store) Close() { s.pools.each((*pgxpool.Pool).Close) }

// Last returns the newest snapshot that this process has seen.
func (s *Store) Last() *records.Snapshot { return s.current.Load() }

// Subscribe sets the function that receives every Update, in order, and returns the
// snapshot that the first one starts from. The function must not block.
func (s *Store) Subscribe(f func(Update)) *records.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onUpdate = f
	return s.Last()
}

// publish makes u.After current, unless the current snapshot has already moved past u.Before.
func (s *Store) publish(u Update) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Last().Head != u.Before.Head {
		return false
	}
	s.current.Store(u.After)
	if s.onUpdate != nil {
		s.onUpdate(u)
	}
	return true
}

// Records returns a snapshot with every change that was committed before the call.
func (s *Store) Records(ctx context.Context) (*records.Snapshot, error) {
	head, err := query(ctx, s, s.q.Head)
	if err != nil {
		return nil, err
	}
	return s.snapshotAt(ctx, s.headOf(head))
}

// headOf notes the schema's version, which is read with every head. So it is known before any record of a newer release is.
func (s *Store) headOf(row db.HeadRow) records.Head {
	s.schema.Store(row.SchemaVersion)
	return records.Head{Revision: row.Revision, Token: row.Token}
}

// Outdated returns a problem if a newer release has migrated the database. This one would then erase the
// fields that it does not know, and delete the objects that they stand for. It may only read.
func (s *Store) Outdated() error {
	if s.schema.Load() <= s.latest {
		return nil
	}
	return problem.New(problem.CodeNewerSchema, "a newer release has migrated the database, so this replica no longer writes: try again when the upgrade has replaced it")
}

// WaitingWrites returns how many writes wait for their turn in this process.
func (s *Store) WaitingWrites() int { return int(s.waiting.Load()) }

// snapshotAt returns a snapshot that is at least as new as head.
func (s *Store) snapshotAt(ctx context.Context, head records.Head) (*records.Snapshot, error) {
	if last := s.Last(); last.Head == head {
		return last, nil
	}
	if err := s.load(ctx, false); err != nil {
		return nil, s.classify(err)
	}
	return s.Last(), nil
}

// Reload reads every record again, and so finds edits that were made in SQL.
func (s *Store) Reload(ctx context.Context) error { return s.classify(s.load(ctx, true)) }

func (s *Store) load(ctx context.Context, everything bool) error {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	if err := s.loading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.loading.Release(1)
	// It reads again if a write has published a newer snapshot in the meantime.
	for published := false; !published; everything = false {
		err := pgx.BeginTxFunc(ctx, s.pools.follow, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			// Taken before the transaction's first read, so that it is never the newer of the two.
			base := s.Last()
			u, err := s.read(ctx, db.New(tx), base, everything)
			published = err == nil && (u.After == base || s.publish(u))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Descends reports whether the database holds both heads in its history. Retention does not change the answer.
func (s *Store) Descends(ctx context.Context, a, b records.Head) (bool, error) {
	return query(ctx, s, func(ctx context.Context) (bool, error) {
		known, err := s.q.HasRevision(ctx, db.HasRevisionParams{Revision: a.Revision, Token: a.Token})
		if !known {
			return false, err
		}
		return s.q.HasRevision(ctx, db.HasRevisionParams{Revision: b.Revision, Token: b.Token})
	})
}

// query runs one short statement.
func query[T any](ctx context.Context, s *Store, run func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	v, err := run(ctx)
	if err == nil {
		s.answered.Store(new(time.Now()))
	}
	return v, s.classify(err)
}

// exec is query for a statement without a result.
func exec(ctx context.Context, s *Store, run func(context.Context) error) error {
	_, err := query(ctx, s, func(ctx context.Context) (struct{}, error) { return struct{}{}, run(ctx) })
	return err
}
