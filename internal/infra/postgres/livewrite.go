package postgres

import (
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// kindLive is the lock of live traffic. Replicas write it in turn, so batches are committed in the order of their numbers.
const kindLive = "live"

// liveBucket is the time that one bucket counts.
const liveBucket = 24 * time.Hour

// LiveWrite is what one transaction adds to the live traffic.
type LiveWrite struct {
	// Sightings are distinct.
	Sightings []*traffic.Sighting
	Spans     []traffic.FeedSpan
	Losses    []traffic.Gap
	// Nodes, unless it is nil, names all that the cluster has now.
	Nodes []string
}

// WriteLive stores live traffic, and returns the sightings that it has recorded as lost for lack of room.
// It takes no lock that a change to the records needs, and makes no audit entry.
func (s *Store) WriteLive(ctx context.Context, w LiveWrite) (dropped []*traffic.Sighting, err error) {
	err = s.transactLive(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		dropped, err = writeSightings(ctx, q, w.Sightings)
		if err != nil {
			return err
		}
		losses := slices.Clone(w.Losses)
		for _, d := range dropped {
			losses = append(losses, d.Dropped())
		}
		if err := writeLosses(ctx, q, losses); err != nil {
			return err
		}
		return writeSpans(ctx, q, w.Spans, w.Nodes)
	})
	return dropped, err
}

func (s *Store) transactLive(ctx context.Context, change func(context.Context, *db.Queries) error) error {
	return s.transact(ctx, s.locks.others[kindLive], func(ctx context.Context, q *db.Queries) (bool, error) {
		_, err := s.lockKind(ctx, q, kindLive)
		if err == nil {
			err = change(ctx, q)
		}
		return true, s.classify(err)
	}, func() {})
}

func writeSightings(ctx context.Context, q *db.Queries, all []*traffic.Sighting) (dropped []*traffic.Sighting, _ error) {
	if len(all) == 0 {
		return nil, nil
	}
	batch, err := q.NextLiveBatch(ctx)
	if err != nil {
		return nil, err
	}
	stored, fresh, err := updateSightings(ctx, q, batch, all)
	if err != nil {
		return nil, err
	}
	if len(fresh) > 0 {
		quota, err := readQuota(ctx, q, fresh)
		if err != nil {
			return nil, err
		}
		var admitted []*traffic.Sighting
		for _, f := range fresh {
			if f.Text != nil && quota.Take(f.Charge) {
				admitted = append(admitted, f)
			} else {
				dropped = append(dropped, f)
			}
		}
		if err := insertSightings(ctx, q, batch, admitted); err != nil {
			return nil, err
		}
		stored = append(stored, admitted...)
	}
	var buckets db.AddToLiveBucketsParams
	for _, f := range stored {
		buckets.Days = append(buckets.Days, f.Last.Truncate(liveBucket))
		buckets.Ids = append(buckets.Ids, f.ID[:])
		buckets.Counts = append(buckets.Counts, f.Count)
	}
	return dropped, q.AddToLiveBuckets(ctx, buckets)
}

func updateSightings(ctx context.Context, q *db.Queries, batch int64, all []*traffic.Sighting) (stored, fresh []*traffic.Sighting, _ error) {
	rows := db.UpdateLiveFlowsParams{Batch: batch}
	for _, f := range all {
		rows.Ids = append(rows.Ids, f.ID[:])
		rows.Counts = append(rows.Counts, f.Count)
		rows.LastSeen = append(rows.LastSeen, f.Last)
	}
	ids, err := q.UpdateLiveFlows(ctx, rows)
	found := sets.New[[sha256.Size]byte]()
	for _, id := range ids {
		found.Insert([sha256.Size]byte(id))
	}
	for _, f := range all {
		if found.Has(f.ID) {
			stored = append(stored, f)
		} else {
			fresh = append(fresh, f)
		}
	}
	return stored, fresh, err
}

// readQuota counts what the owners of some new connections have already.
func readQuota(ctx context.Context, q *db.Queries, fresh []*traffic.Sighting) (*traffic.Quota, error) {
	total, err := q.CountLiveFlows(ctx)
	if err != nil {
		return nil, err
	}
	var charges db.ListLivePortsParams
	for _, f := range fresh {
		if f.Pair != 0 {
			charges.Shares = append(charges.Shares, f.Share)
			charges.Callers = append(charges.Callers, f.Caller)
			charges.Pairs = append(charges.Pairs, f.Pair)
		}
	}
	ports, err := q.ListLivePorts(ctx, charges)
	if err != nil {
		return nil, err
	}
	quota := traffic.NewQuota(traffic.MaxConnections - int(total))
	for _, row := range ports {
		quota.AddPort(row.Pair, row.Port)
	}
	shares := sets.New[int64]()
	for _, f := range fresh {
		shares.Insert(f.Share)
	}
	callers, err := q.CountLiveCallers(ctx, shares.UnsortedList())
	for _, row := range callers {
		quota.AddUsed(row.Share, int(row.Count))
		quota.AddUsed(row.Caller, int(row.Count))
	}
	return quota, err
}

func insertSightings(ctx context.Context, q *db.Queries, batch int64, fresh []*traffic.Sighting) error {
	rows := db.InsertLiveFlowsParams{Batch: batch}
	for _, f := range fresh {
		rows.Ids = append(rows.Ids, f.ID[:])
		rows.Connections = append(rows.Connections, string(f.Text))
		rows.SourceNamespaces = append(rows.SourceNamespaces, f.SourceNamespace)
		rows.TargetNamespaces = append(rows.TargetNamespaces, f.TargetNamespace)
		rows.Denied = append(rows.Denied, f.Denied)
		rows.Shares = append(rows.Shares, f.Share)
		rows.Callers = append(rows.Callers, f.Caller)
		rows.Pairs = append(rows.Pairs, f.Pair)
		rows.Ports = append(rows.Ports, f.Port)
		rows.Counts = append(rows.Counts, f.Count)
		rows.FirstSeen = append(rows.FirstSeen, f.First)
		rows.LastSeen = append(rows.LastSeen, f.Last)
	}
	return q.InsertLiveFlows(ctx, rows)
}

func writeLosses(ctx context.Context, q *db.Queries, losses []traffic.Gap) error {
	if len(losses) == 0 {
		return nil
	}
	var rows db.AddLiveLossesParams
	for _, l := range losses {
		rows.Buckets = append(rows.Buckets, l.From.Truncate(traffic.GapBucket))
		rows.Causes = append(rows.Causes, string(l.Cause))
		rows.Nodes = append(rows.Nodes, l.Node)
		rows.SourceNamespaces = append(rows.SourceNamespaces, l.SourceNamespace)
		rows.TargetNamespaces = append(rows.TargetNamespaces, l.TargetNamespace)
		rows.Starts = append(rows.Starts, l.From)
		rows.Ends = append(rows.Ends, l.To)
		rows.Lost = append(rows.Lost, l.Lost)
	}
	return q.AddLiveLosses(ctx, rows)
}

// writeSpans writes the nodes first, since a new one's start is taken from the spans that were stored before.
func writeSpans(ctx context.Context, q *db.Queries, spans []traffic.FeedSpan, nodes []string) error {
	if nodes != nil {
		if err := q.SetLiveNodes(ctx, db.SetLiveNodesParams{Names: nodes, Now: time.Now()}); err != nil {
			return err
		}
	}
	if len(spans) == 0 {
		return nil
	}
	var rows db.InsertLiveSpansParams
	for _, s := range traffic.JoinSpans(spans) {
		rows.Feeds = append(rows.Feeds, string(s.Feed))
		rows.Nodes = append(rows.Nodes, s.Node)
		rows.Starts = append(rows.Starts, s.From)
		rows.Ends = append(rows.Ends, s.To)
	}
	err := q.ExtendLiveSpans(ctx, db.ExtendLiveSpansParams{
		Feeds: rows.Feeds, Nodes: rows.Nodes, Starts: rows.Starts, Ends: rows.Ends, ResolutionSeconds: traffic.Resolution.Seconds(),
	})
	if err != nil {
		return err
	}
	return q.InsertLiveSpans(ctx, rows)
}
