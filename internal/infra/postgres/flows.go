package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// flowBatch is how many flows go to or from PostgreSQL at once.
const flowBatch = 2_000

// FlowCounts says how many distinct connections are stored.
type FlowCounts struct {
	Observed int64
	Inferred int64
	Live     int64
}

// ReplaceInferredFlows stores the result of a scan, which must be distinct flows.
func (s *Store) ReplaceInferredFlows(ctx context.Context, actor string, dryRun bool, inferred []traffic.Flow) error {
	return s.audited(ctx, "flows", actor, dryRun, func(ctx context.Context, q *db.Queries, audit *db.InsertAuditParams) error {
		if err := q.DeleteInferredFlows(ctx); err != nil {
			return err
		}
		_, err := addFlows(ctx, q, inferred, "")
		audit.Action = "scan"
		audit.Object = "workloads"
		audit.After = toJSON(document.Scan{Connections: len(inferred)})
		return err
	})
}

// addFlows returns how many were not stored before. Flows without the id of an import are inferred.
func addFlows(ctx context.Context, q *db.Queries, list []traffic.Flow, importID string) (int, error) {
	before, err := q.CountFlows(ctx)
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(list, flowBatch) {
		rows := db.AddFlowsParams{Import: importID}
		for _, f := range batch {
			connection, id := f.Encode()
			var lastSeen string
			if year := f.LastSeen.UTC().Year(); year > 1 && year <= 9999 {
				lastSeen = f.LastSeen.UTC().Format(time.RFC3339Nano)
			}
			rows.Ids = append(rows.Ids, id[:])
			rows.Connections = append(rows.Connections, string(connection))
			rows.Counts = append(rows.Counts, f.Count)
			rows.LastSeen = append(rows.LastSeen, lastSeen)
		}
		if err := q.AddFlows(ctx, rows); err != nil {
			return 0, err
		}
	}
	if len(list) >= flowBatch {
		if err := q.AnalyzeFlows(ctx); err != nil {
			return 0, err
		}
	}
	after, err := q.CountFlows(ctx)
	total := after.Observed + after.Inferred
	if total > traffic.MaxConnections {
		return 0, problem.New(problem.CodeTooLarge, "this would bring the stored connections to {count}, over the limit of {limit}: remove an import, or capture fewer namespaces", total, traffic.MaxConnections)
	}
	return int(total - before.Observed - before.Inferred), err
}

// DeleteFlows deletes all stored traffic.
func (s *Store) DeleteFlows(ctx context.Context, actor string, dryRun bool) error {
	return s.audited(ctx, "flows", actor, dryRun, func(ctx context.Context, q *db.Queries, audit *db.InsertAuditParams) error {
		counts, err := q.CountFlows(ctx)
		if err != nil {
			return err
		}
		live, err := deleteLiveFlows(ctx, q)
		if err != nil {
			return err
		}
		if counts.Observed+counts.Inferred+live > 0 {
			audit.Action = "delete"
			audit.Object = "all"
			audit.Before = toJSON(document.FlowCounts{Observed: counts.Observed, Inferred: counts.Inferred, Live: live})
		}
		return q.DeleteFlows(ctx)
	})
}

// FlowSummary returns the counts, and the latest imports.
func (s *Store) FlowSummary(ctx context.Context) (FlowCounts, []Import, error) {
	counts, err := query(ctx, s, s.bulk.CountFlows)
	if err != nil {
		return FlowCounts{}, nil, err
	}
	live, err := query(ctx, s, s.bulk.CountLiveFlows)
	if err != nil {
		return FlowCounts{}, nil, err
	}
	unlinked, err := query(ctx, s, s.bulk.CountUnlinkedImports)
	if err != nil {
		return FlowCounts{}, nil, err
	}
	rows, err := query(ctx, s, s.bulk.ListFlowImports)
	imports := make([]Import, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		imports[i], err = importFrom(rows[i], unlinked)
	}
	return FlowCounts{Observed: counts.Observed, Inferred: counts.Inferred, Live: live}, imports, err
}
