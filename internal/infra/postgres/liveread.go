package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// LiveFilter selects the live flows that all of its fields select. The zero value selects every one.
type LiveFilter struct {
	// Namespaces, unless it is nil, selects the flows with an end in one of them.
	Namespaces []string
	// Since selects those that were last seen then or later.
	Since time.Time
	// After is a cursor. It selects the flows that have been stored, or seen again, since it was returned.
	After      int64
	OnlyDenied bool
}

// LiveState is where the live traffic stands.
type LiveState struct {
	// Cursor is that of the last write, and 0 before the first.
	Cursor int64
	// KeptSince is zero unless older flows have been deleted.
	KeptSince time.Time
}

// LiveState reads no flow.
func (s *Store) LiveState(ctx context.Context) (LiveState, error) {
	row, err := query(ctx, s, s.q.GetLiveState)
	state := LiveState{Cursor: row.Batch}
	if row.KeptSince != nil {
		state.KeptSince = row.KeptSince.UTC()
	}
	return state, err
}

// EachLiveFlow is EachFlow for the feeds' flows alone. A flow that is written meanwhile may be visited again after the cursor that it returns.
func (s *Store) EachLiveFlow(ctx context.Context, filter LiveFilter, visit func(traffic.LiveFlow) error) (cursor int64, _ error) {
	state, err := s.LiveState(ctx)
	if err != nil {
		return filter.After, err
	}
	if state.Cursor == filter.After {
		return state.Cursor, nil
	}
	if state.Cursor < filter.After {
		filter.After = 0 // The database has been restored.
	}
	statement := "SELECT connection, count, last_seen, first_seen FROM live_flows WHERE batch > $1 AND last_seen >= $2"
	args := []any{filter.After, filter.Since}
	if filter.OnlyDenied {
		statement += " AND denied"
	}
	if filter.Namespaces != nil {
		statement += " AND (source_namespace = ANY($3) OR target_namespace = ANY($3))"
		args = append(args, filter.Namespaces)
	}
	if err := s.scanFlows(ctx, statement, args, visit); err != nil {
		return filter.After, err
	}
	return state.Cursor, nil
}

// WatchLog returns what is needed for the coverage from since on. Of the losses in known namespaces it has
// only those of the given ones, or with nil all.
func (s *Store) WatchLog(ctx context.Context, since, now time.Time, namespaces []string) (traffic.WatchLog, error) {
	if recent := now.Add(-traffic.ReportDelay); recent.Before(since) {
		since = recent
	}
	return query(ctx, s, func(ctx context.Context) (log traffic.WatchLog, _ error) {
		first, err := s.q.FirstLiveSpan(ctx)
		if len(first) == 0 {
			return log, err
		}
		// One snapshot, so that no span is read without its losses.
		err = pgx.BeginTxFunc(ctx, s.pools.bulk, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			log, err = readWatchLog(ctx, db.New(tx), since, now, namespaces)
			return err
		})
		log.First = first[0].UTC()
		return log, err
	})
}

func readWatchLog(ctx context.Context, q *db.Queries, since, now time.Time, namespaces []string) (log traffic.WatchLog, _ error) {
	spans, err := q.ListLiveSpans(ctx, since)
	if err != nil {
		return log, err
	}
	for _, row := range spans {
		log.Spans = append(log.Spans, traffic.FeedSpan{Feed: traffic.Feed(row.Feed), Span: traffic.Span{Node: row.Node, From: row.StartedAt.UTC(), To: row.EndedAt.UTC()}})
	}
	nodes, err := q.ListLiveNodes(ctx, since)
	if err != nil {
		return log, err
	}
	for _, row := range nodes {
		life := traffic.Span{Node: row.Name, To: now}
		if row.JoinedAt != nil {
			life.From = row.JoinedAt.UTC()
		}
		if row.LeftAt != nil {
			life.To = row.LeftAt.UTC()
		}
		log.Nodes = append(log.Nodes, life)
	}
	losses, err := q.ListLiveLosses(ctx, db.ListLiveLossesParams{Since: since, Everywhere: namespaces == nil, Namespaces: orEmpty(namespaces)})
	for _, row := range losses {
		log.Losses = append(log.Losses, traffic.Gap{
			Span: traffic.Span{Node: row.Node, From: row.StartedAt.UTC(), To: row.EndedAt.UTC()}, Cause: traffic.GapCause(row.Cause),
			SourceNamespace: row.SourceNamespace, TargetNamespace: row.TargetNamespace, Lost: row.Lost,
		})
	}
	return log, err
}
