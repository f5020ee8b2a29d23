package postgres

import (
	"context"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// This file keeps the last uses. They are no part of the records: a write takes no lock and makes no revision or audit entry.

// AllUses returns every stored use.
func (s *Store) AllUses(ctx context.Context) (map[traffic.AccessKey]traffic.Use, error) {
	return usesFrom(query(ctx, s, s.bulk.ListUses))
}

// Uses returns those of some keys that are stored.
func (s *Store) Uses(ctx context.Context, keys []traffic.AccessKey) (map[traffic.AccessKey]traffic.Use, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return usesFrom(query(ctx, s, func(ctx context.Context) ([]db.AccessUse, error) { return s.q.GetUses(ctx, keyTexts(keys)) }))
}

func keyTexts(keys []traffic.AccessKey) []string {
	return convertAll(keys, func(key traffic.AccessKey) string { return string(key) })
}

func usesFrom(rows []db.AccessUse, err error) (map[traffic.AccessKey]traffic.Use, error) {
	orZero := func(t *time.Time) time.Time {
		if t == nil {
			return time.Time{}
		}
		return t.UTC()
	}
	uses := make(map[traffic.AccessKey]traffic.Use, len(rows))
	for _, row := range rows {
		uses[traffic.AccessKey(row.Key)] = traffic.Use{
			LastUsed: orZero(row.LastUsedAt), Closed: traffic.ClosedPeriod{From: orZero(row.ClosedFrom), Until: orZero(row.ClosedUntil)},
		}
	}
	return uses, err
}

// AdvanceUses stores the times that are later than the stored ones.
func (s *Store) AdvanceUses(ctx context.Context, used map[traffic.AccessKey]time.Time) error {
	var rows db.AdvanceUsesParams
	for key, at := range used {
		rows.Keys = append(rows.Keys, string(key))
		rows.Times = append(rows.Times, at)
	}
	return s.writeUses(ctx, len(used), func(ctx context.Context) error { return s.bulk.AdvanceUses(ctx, rows) })
}

// SetClosedPeriods replaces those of some keys.
func (s *Store) SetClosedPeriods(ctx context.Context, periods map[traffic.AccessKey]traffic.ClosedPeriod) error {
	var rows db.SetClosedPeriodsParams
	for key, period := range periods {
		rows.Keys = append(rows.Keys, string(key))
		rows.Starts = append(rows.Starts, period.From)
		rows.Ends = append(rows.Ends, period.Until)
	}
	return s.writeUses(ctx, len(periods), func(ctx context.Context) error { return s.bulk.SetClosedPeriods(ctx, rows) })
}

// DeleteUses forgets some keys.
func (s *Store) DeleteUses(ctx context.Context, keys []traffic.AccessKey) error {
	return s.writeUses(ctx, len(keys), func(ctx context.Context) error { return s.bulk.DeleteUses(ctx, keyTexts(keys)) })
}

// UseCursor returns the cursor of the live flows up to which the uses are stored.
func (s *Store) UseCursor(ctx context.Context) (int64, error) { return query(ctx, s, s.q.GetUseCursor) }

// SetUseCursor stores it.
func (s *Store) SetUseCursor(ctx context.Context, cursor int64) error {
	return s.writeUses(ctx, 1, func(ctx context.Context) error { return s.q.SetUseCursor(ctx, cursor) })
}

func (s *Store) writeUses(ctx context.Context, rows int, write func(context.Context) error) error {
	if rows == 0 {
		return nil
	}
	if err := s.Outdated(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	return s.classify(write(ctx))
}
