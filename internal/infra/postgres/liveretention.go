package postgres

import (
	"context"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
)

const (
	// watchLogRetention is how long it stays known when traffic was watched. The last use of an exception is judged by that.
	watchLogRetention = 400 * 24 * time.Hour
	// maxLosses is the most rows of lost flows. Older ones go, and their time then counts as not watched.
	maxLosses = 100_000
	// livePruneBatch is the most buckets or flows that one transaction deletes.
	livePruneBatch = 5_000
)

// PruneLive deletes the days of live traffic that are older than keep, and returns how many connections were not seen since.
func (s *Store) PruneLive(ctx context.Context, keep time.Duration) (flows int64, _ error) {
	now := time.Now()
	cut := now.Add(-keep).Truncate(liveBucket)
	err := s.transactLive(ctx, func(ctx context.Context, q *db.Queries) error {
		if err := q.JoinLiveLosses(ctx, now.Add(-time.Hour)); err != nil {
			return err
		}
		before := now.Add(-max(keep, watchLogRetention))
		excess, err := q.LiveLossAt(ctx, maxLosses)
		if err != nil {
			return err
		}
		if len(excess) > 0 && excess[0].After(before) {
			before = excess[0]
		}
		if err := q.PruneWatchLog(ctx, before); err != nil {
			return err
		}
		return q.SetLiveKeptSince(ctx, cut)
	})
	for more := true; more && err == nil; {
		err = s.transactLive(ctx, func(ctx context.Context, q *db.Queries) error {
			changed, err := q.PruneLiveBuckets(ctx, db.PruneLiveBucketsParams{Before: cut, RowLimit: livePruneBatch})
			if err != nil {
				return err
			}
			gone, err := q.PruneLiveFlows(ctx, livePruneBatch)
			flows += gone
			more = changed+gone > 0
			return err
		})
	}
	return flows, err
}

// deleteLiveFlows forgets the connections. It stays known when traffic was watched.
func deleteLiveFlows(ctx context.Context, q *db.Queries) (int64, error) {
	if err := q.LockKind(ctx, kindLive); err != nil {
		return 0, err
	}
	count, err := q.CountLiveFlows(ctx)
	if err != nil || count == 0 {
		return 0, err
	}
	if err := q.SetLiveKeptSince(ctx, time.Now()); err != nil {
		return 0, err
	}
	return count, q.DeleteLiveFlows(ctx)
}
