package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrBadURL replaces pgx's error, which quotes the URL and hides the password only where it can find it.
var ErrBadURL = errors.New("the database URL cannot be read: write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded")

const defaultConnections = 12

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, ErrBadURL
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 5 * time.Second
	}
	// Whatever the URL asks for, this is the one mode that works everywhere. Two others need the same session
	// for the next round trip, which a pooler does not give. The last two cannot tell JSON from bytes.
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	conn.StatementCacheCapacity, conn.DescriptionCacheCapacity = 0, 512
	return config, nil
}

// pools gives each kind of work its own connections, so that none can keep another waiting.
type pools struct {
	// write is for changes to the records, which are made one at a time.
	write *pgxpool.Pool
	// follow is for the poll and for loading the records: one connection each.
	follow *pgxpool.Pool
	// lookup is for statements that touch a few rows, such as those that every request needs.
	lookup *pgxpool.Pool
	// bulk is for what grows with the data: traffic, modules and the audit log.
	bulk *pgxpool.Pool
	// live writes the feeds' traffic. It has one connection, which is opened only if a feed reports.
	live *pgxpool.Pool
	// queue is for sending notifications. Only a leader with a channel opens it.
	queue *pgxpool.Pool
}

// poolSizes divides a replica's connections. Every pool gets what it needs to work, even if that exceeds the total.
func poolSizes(total int32) (write, follow, queue, lookup, bulk int32) {
	write, follow, queue = 1, 2, 1
	rest := max(total-write-follow-queue, 2)
	return write, follow, queue, rest - rest/2, rest / 2
}

func openPools(ctx context.Context, config *pgxpool.Config) (pools, error) {
	var failed error
	open := func(size int32) *pgxpool.Pool {
		own := config.Copy()
		own.MaxConns, own.MinConns, own.MinIdleConns = size, min(own.MinConns, size), min(own.MinIdleConns, size)
		pool, err := pgxpool.NewWithConfig(ctx, own)
		failed = errors.Join(failed, err)
		return pool
	}
	write, follow, queue, lookup, bulk := poolSizes(config.MaxConns)
	// A connection that stalls keeps its place in the pool for 15 s after it is given up, so writes have a spare place.
	p := pools{write: open(write + 1), follow: open(follow), lookup: open(lookup), bulk: open(bulk), live: open(1)}
	config = config.Copy()
	config.ConnConfig.Tracer = statementDeadline{}
	p.queue = open(queue)
	if failed != nil {
		p.each((*pgxpool.Pool).Close)
		return pools{}, fmt.Errorf("connect to PostgreSQL: %w", failed)
	}
	return p, nil
}

// statementDeadline gives a deadline to each of River's statements. Some have none, and a stalled connection gives no error.
type statementDeadline struct{}

func (statementDeadline) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	return context.WithValue(ctx, statementDeadline{}, cancel)
}

func (statementDeadline) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	ctx.Value(statementDeadline{}).(context.CancelFunc)()
}

// each calls f for all pools at once, since closing one can take as long as a stalled connection does.
func (p pools) each(f func(*pgxpool.Pool)) {
	var calls sync.WaitGroup
	for _, pool := range []*pgxpool.Pool{p.write, p.follow, p.lookup, p.bulk, p.live, p.queue} {
		if pool != nil {
			calls.Go(func() { f(pool) })
		}
	}
	calls.Wait()
}

// reset replaces every connection. After a failover the old primary may keep them, and new ones can reach the new primary.
func (p pools) reset() { p.each((*pgxpool.Pool).Reset) }

// isPooled reports whether a pooler stands between conn and PostgreSQL. A pooler greets its
// client with a process id of its own making, since no one process will serve it.
func isPooled(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var pid uint32
	err := conn.QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&pid)
	return pid != conn.PgConn().PID(), err
}
