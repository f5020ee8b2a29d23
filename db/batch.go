package db

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// batchSize bounds the memory that waiting statements take.
const batchSize = 1000

// Batch sends the statements that write executes, in order and many to a round trip, so a
// failure may be reported late. q must be a transaction's, and write must not read.
func (q *Queries) Batch(ctx context.Context, write func(*Queries) error) error {
	b := &batch{Tx: q.Tx()}
	err := write(New(b))
	if err == nil {
		err = b.send(ctx)
	}
	return cmp.Or(err, b.deallocate(ctx))
}

// Tx returns the transaction that q runs in. q must be a transaction's.
func (q *Queries) Tx() pgx.Tx { return q.db.(pgx.Tx) }

type batch struct {
	pgx.Tx
	waiting  pgx.Batch
	prepared []string
}

func (b *batch) Exec(ctx context.Context, sql string, args ...any) (_ pgconn.CommandTag, err error) {
	if b.waiting.Len() == batchSize {
		err = b.send(ctx)
	}
	b.waiting.Queue(sql, args...)
	return pgconn.CommandTag{}, err
}

// send prepares the statements of a full batch, so that PostgreSQL does not plan each one again.
func (b *batch) send(ctx context.Context) error {
	defer func() { b.waiting = pgx.Batch{} }()
	for _, statement := range b.waiting.QueuedQueries {
		if b.waiting.Len() < batchSize || slices.Contains(b.prepared, statement.SQL) {
			continue
		}
		if _, err := b.Prepare(ctx, statement.SQL, statement.SQL); err != nil {
			return err
		}
		b.prepared = append(b.prepared, statement.SQL)
	}
	return b.SendBatch(ctx, &b.waiting).Close()
}

// deallocate runs inside the transaction, since a pooler gives the session to someone else after it.
// If it fails, closing the connection makes the pooler drop that session.
func (b *batch) deallocate(ctx context.Context) error {
	for _, sql := range b.prepared {
		if err := b.Conn().Deallocate(ctx, sql); err != nil {
			return errors.Join(err, b.Conn().Close(ctx))
		}
	}
	return nil
}
