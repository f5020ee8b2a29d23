package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// flowTimeout leaves time to replace or to evaluate the largest import on a busy server.
const flowTimeout = 2 * time.Minute

// The idle timeout frees the locks if this process freezes while holding them. The lock timeout outlasts
// it, and ends before bulkTimeout, so that waiting for another replica is not taken for an outage.
const beginWrite = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL lock_timeout = '15s'"

// queue is the semaphores that a write takes, in order. Writers wait here and not in
// PostgreSQL, where each would hold a connection.
type queue struct {
	locks []*semaphore.Weighted
	pool  *pgxpool.Pool
	// timeout bounds the wait, and then the work.
	timeout time.Duration
}

func newQueue(pool *pgxpool.Pool, width int64, timeout time.Duration) queue {
	return queue{[]*semaphore.Weighted{semaphore.NewWeighted(width)}, pool, timeout}
}

// locks has a queue for each kind of data, so that an import or an upload delays no change to the records.
type locks struct {
	// Only the write that has ordinary waits for writing. So an urgent one waits for one write at most.
	ordinary, writing queue
	others            map[string]queue
}

// kindHistory is the lock of retention.
const kindHistory = "history"

func newLocks(p pools) locks {
	return locks{
		ordinary: newQueue(p.write, 1, bulkTimeout), writing: newQueue(p.write, 1, bulkTimeout),
		others: map[string]queue{
			"flows": newQueue(p.bulk, 1, flowTimeout), "module": newQueue(p.bulk, 1, bulkTimeout), kindHistory: newQueue(p.bulk, 1, bulkTimeout),
			kindEvents: newQueue(p.bulk, 1, bulkTimeout),
			kindLive:   newQueue(p.live, 1, bulkTimeout),
			// Revoking a token must not wait for readers.
			"token": newQueue(p.lookup, 1, bulkTimeout),
		},
	}
}

func (l locks) records(urgent bool) queue {
	if urgent {
		return l.writing
	}
	return queue{slices.Concat(l.ordinary.locks, l.writing.locks), l.writing.pool, bulkTimeout}
}

// enter waits for the caller's turn, and returns the function that ends it.
func (q queue) enter(ctx context.Context) (leave func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, q.timeout)
	defer cancel()
	held := 0
	leave = func() {
		for _, lock := range slices.Backward(q.locks[:held]) {
			lock.Release(1)
		}
	}
	for ; held < len(q.locks); held++ {
		if err := q.locks[held].Acquire(ctx, 1); err != nil {
			leave()
			return nil, busy(err)
		}
	}
	return leave, nil
}

// transact runs change in a transaction, and calls committed before the queue's next writer starts.
func (s *Store) transact(ctx context.Context, turn queue, change func(context.Context, *db.Queries) (commit bool, err error), committed func()) error {
	s.waiting.Add(1)
	leave, err := turn.enter(ctx)
	s.waiting.Add(-1)
	if err != nil {
		return err
	}
	defer leave()

	ctx, cancel := context.WithTimeout(ctx, turn.timeout)
	defer cancel()
	tx, err := query(ctx, s, func(ctx context.Context) (pgx.Tx, error) {
		return turn.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: beginWrite})
	})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	if commit, err := change(ctx, db.New(tx)); err != nil || !commit {
		return err
	}

	// The commit goes on if the caller disconnects, or its outcome would be unknown.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), bulkTimeout)
	defer cancel()
	if err := tx.Commit(ctx); err != nil {
		return fmt.Errorf("%w (%w)", problem.New(problem.CodeOutcomeUnknown,
			"PostgreSQL became unavailable during the commit, so the change may or may not be stored: read it back before trying again"), err)
	}
	committed()
	return nil
}
