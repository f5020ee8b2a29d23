package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// FlowFilter selects the flows that any of its lists selects. With all of them nil, it selects every flow.
type FlowFilter struct {
	// Into holds namespaces of targets, and From those of sources.
	Into, From []string
	// IntoNoneOf, unless it is nil, selects the imported and inferred flows to pods of any other namespace.
	IntoNoneOf []string
	// FromNoneOf is the same for sources.
	FromNoneOf []string
	// SkipsLive, unless it is nil, leaves out flows that only a feed has reported.
	SkipsLive func(traffic.Connection) bool
}

// flowsAhead bounds the memory of flows that have been read and not yet visited.
const flowsAhead = 20_000

// EachFlow visits the selected flows of one moment, in no fixed order: imported, inferred and live. A connection that
// a file and a feed both have comes once. The flows share their labels, which visit must not change.
func (s *Store) EachFlow(ctx context.Context, filter FlowFilter, visit func(traffic.Flow) error) error {
	where := "true"
	var args []any
	if filter.Into != nil || filter.From != nil || filter.IntoNoneOf != nil || filter.FromNoneOf != nil {
		into, err := s.flowTargets(ctx, filter)
		if err != nil || len(into)+len(filter.From) == 0 && filter.FromNoneOf == nil {
			return err
		}
		where = "target_namespace = ANY($1) OR source_namespace = ANY($2)"
		args = append(args, orEmpty(into), orEmpty(filter.From))
		if filter.FromNoneOf != nil {
			where += " OR source_namespace <> '' AND source_namespace <> ALL($3)"
			args = append(args, filter.FromNoneOf)
		}
	}
	// Files are typed by people, so a namespace that does not exist may be meant for one that does. A feed's is just gone.
	liveWhere := "true"
	if args != nil {
		liveWhere = fmt.Sprintf("target_namespace = ANY($%d) OR source_namespace = ANY($2)", len(args)+1)
		args = append(args, orEmpty(filter.Into))
	}
	statement := `SELECT coalesce(f.connection, l.connection), coalesce(f.count, 0) + coalesce(l.count, 0), greatest(f.last_seen, l.last_seen),
			CASE WHEN f.id IS NULL THEN l.first_seen END
		FROM (SELECT * FROM flows WHERE ` + where + `) f FULL JOIN (SELECT * FROM live_flows WHERE ` + liveWhere + `) l USING (id)`
	return s.scanFlows(ctx, statement, args, func(f traffic.LiveFlow) error {
		if filter.SkipsLive != nil && !f.FirstSeen.IsZero() && filter.SkipsLive(f.Connection) {
			return nil
		}
		return visit(f.Flow)
	})
}

// scanFlows runs a statement that selects a connection, its count, and when it was last and first seen.
// Fetching runs ahead by flowsAhead, so only a slow visit of more than that holds a database connection.
func (s *Store) scanFlows(ctx context.Context, statement string, args []any, visit func(traffic.LiveFlow) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan []traffic.LiveFlow, flowsAhead/flowBatch)
	var fetchErr, visitErr error
	go func() {
		defer close(batches)
		fetchErr = s.fetchFlows(ctx, statement, args, batches)
	}()
	for batch := range batches {
		for i := 0; i < len(batch) && visitErr == nil; i++ {
			visitErr = visit(batch[i])
		}
		if visitErr != nil {
			cancel()
		}
	}
	if visitErr != nil {
		return visitErr
	}
	return fetchErr
}

// fetchFlows has its own SQL, since sqlc's code would collect every row before it returns one.
func (s *Store) fetchFlows(ctx context.Context, statement string, args []any, batches chan<- []traffic.LiveFlow) error {
	leave, err := s.scanning.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, flowTimeout)
	defer cancel()
	rows, err := s.scanning.pool.Query(ctx, statement, args...)
	if err != nil {
		return s.classify(err)
	}
	defer rows.Close()
	var (
		decoder             traffic.Decoder
		batch               []traffic.LiveFlow
		text                pgtype.DriverBytes
		count               int64
		lastSeen, firstSeen pgtype.Timestamptz
	)
	for rows.Next() {
		if err := rows.Scan(&text, &count, &lastSeen, &firstSeen); err != nil {
			return s.classify(err)
		}
		connection, err := decoder.Connection(text)
		if err != nil {
			return fmt.Errorf("read the flow %s: %w", text, err)
		}
		batch = append(batch, traffic.LiveFlow{Flow: traffic.Flow{Connection: connection, Count: count, LastSeen: lastSeen.Time.UTC()}, FirstSeen: firstSeen.Time.UTC()})
		if len(batch) == flowBatch {
			batches <- batch
			batch = make([]traffic.LiveFlow, 0, flowBatch)
		}
	}
	batches <- batch
	return s.classify(rows.Err())
}

// flowTargets turns IntoNoneOf into names, which the index can find, and adds those of Into.
func (s *Store) flowTargets(ctx context.Context, filter FlowFilter) ([]string, error) {
	if filter.IntoNoneOf == nil {
		return filter.Into, nil
	}
	stored, err := query(ctx, s, s.bulk.ListFlowTargets)
	return append(slices.DeleteFunc(stored, sets.New(filter.IntoNoneOf...).Has), filter.Into...), err
}
