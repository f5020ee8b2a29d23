package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// ObservedFlow is a connection that a feed or an imported file has. One that both have is two of them.
type ObservedFlow struct {
	traffic.LiveFlow
	ID []byte
	// Batch is the cursor of the write that last changed it, and 0 for a file's.
	Batch int64
}

// Position is a place in the order of ListObserved. The zero value is its start.
type Position struct {
	LastSeen time.Time
	ID       []byte
}

// Position returns the place just past the flow.
func (f ObservedFlow) Position() Position { return Position{f.LastSeen, f.ID} }

// ObservedFilter selects the flows that all of its fields select.
type ObservedFilter struct {
	// Namespaces, unless it is nil, selects the flows with an end in one of them.
	Namespaces []string
	Since      time.Time
	// Denied is nil for both kinds.
	Denied *bool
	// After, unless it is nil, is a cursor of LiveState. It selects what the feeds have reported since.
	After *int64
}

// observedTable has the expressions in which the feeds' table and the files' differ.
type observedTable struct{ from, lastSeen, firstSeen, batch, denied, port string }

var (
	liveTable = observedTable{"live_flows WHERE true", "last_seen", "first_seen", "batch", "denied", "port"}
	// A flow without a time sorts as Go's zero time does.
	fileTable = observedTable{
		"flows WHERE NOT inferred", "coalesce(last_seen, '0001-01-01 00:00:00+00')", "NULL::timestamptz", "0::bigint",
		`(connection @> '{"denied": true}')`, "(connection ->> 'port')::integer",
	}
)

func (t observedTable) selectWhere(conditions []string) string {
	return fmt.Sprintf("SELECT id, connection, count, %s AS seen, %s, %s FROM %s",
		t.lastSeen, t.firstSeen, t.batch, strings.Join(append([]string{t.from}, conditions...), " AND "))
}

// ListObserved returns up to limit flows past a position, the last seen first. Inferred ones are left out.
func (s *Store) ListObserved(ctx context.Context, filter ObservedFilter, from Position, limit int) ([]ObservedFlow, error) {
	const order = " ORDER BY seen DESC, id DESC LIMIT @limit"
	args := pgx.NamedArgs{"limit": limit, "namespaces": filter.Namespaces, "since": filter.Since, "after": filter.After, "seen": from.LastSeen, "id": from.ID}
	part := func(t observedTable) string {
		var conditions []string
		where := func(when bool, condition string) {
			if when {
				conditions = append(conditions, condition)
			}
		}
		where(filter.Namespaces != nil, "(source_namespace = ANY(@namespaces) OR target_namespace = ANY(@namespaces))")
		where(!filter.Since.IsZero(), "last_seen >= @since")
		where(filter.Denied != nil && *filter.Denied, t.denied)
		where(filter.Denied != nil && !*filter.Denied, "NOT "+t.denied)
		where(filter.After != nil, "batch > @after")
		where(from.ID != nil, fmt.Sprintf("%s <= @seen AND (%[1]s < @seen OR id < @id)", t.lastSeen))
		return t.selectWhere(conditions) + order
	}
	if filter.After != nil {
		return s.readObserved(ctx, part(liveTable), args)
	}
	return s.readObserved(ctx, "("+part(liveTable)+") UNION ALL ("+part(fileTable)+")"+order, args)
}

// Route is the namespaces and the port of a flow.
type Route struct {
	SourceNamespace, TargetNamespace string
	Port                             int32
}

// ListRefusals returns the denied flows on some routes that were last seen at a time or later.
func (s *Store) ListRefusals(ctx context.Context, routes []Route, since time.Time) ([]ObservedFlow, error) {
	if len(routes) == 0 {
		return nil, nil
	}
	sources, targets, ports := make([]string, len(routes)), make([]string, len(routes)), make([]int32, len(routes))
	for i, r := range routes {
		sources[i], targets[i], ports[i] = r.SourceNamespace, r.TargetNamespace, r.Port
	}
	part := func(t observedTable) string {
		return t.selectWhere([]string{
			t.lastSeen + " >= @since", t.denied,
			"(source_namespace, target_namespace, " + t.port + ") IN (SELECT * FROM unnest(@sources::text[], @targets::text[], @ports::integer[]))",
		})
	}
	return s.readObserved(ctx, part(liveTable)+" UNION ALL "+part(fileTable), pgx.NamedArgs{"since": since, "sources": sources, "targets": targets, "ports": ports})
}

// readObserved does not queue behind the scans of all flows, since these reads are short and someone polls.
func (s *Store) readObserved(ctx context.Context, statement string, args pgx.NamedArgs) ([]ObservedFlow, error) {
	return query(ctx, s, func(ctx context.Context) ([]ObservedFlow, error) {
		rows, err := s.pools.bulk.Query(ctx, statement, args)
		if err != nil {
			return nil, err
		}
		var decoder traffic.Decoder
		return pgx.CollectRows(rows, func(row pgx.CollectableRow) (f ObservedFlow, err error) {
			var text []byte
			var firstSeen pgtype.Timestamptz
			if err := row.Scan(&f.ID, &text, &f.Count, &f.LastSeen, &firstSeen, &f.Batch); err != nil {
				return f, err
			}
			f.LastSeen, f.FirstSeen = f.LastSeen.UTC(), firstSeen.Time.UTC()
			f.Connection, err = decoder.Connection(text)
			return f, err
		})
	})
}
