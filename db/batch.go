package db

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// batchSize bounds the memory that waiting statements take.
const batchSize = 1000

// Batch sends the statements that write executes, in order and many to a round trip, so a
// failure may be reported late. q must be a transaction's, and write must not read.
func (q *Queries) Batch(ctx context.Context, write func(*Queries) error) error {
	b := &batch{Tx: q.db.(pgx.Tx)}
	if err := write(New(b)); err != nil {
		return err
	}
	return b.send(ctx)
}

type batch struct {
	pgx.Tx
	waiting pgx.Batch
}

func (b *batch) Exec(ctx context.Context, sql string, args ...any) (_ pgconn.CommandTag, err error) {
	if b.waiting.Len() == batchSize {
		err = b.send(ctx)
	}
	b.waiting.Queue(sql, args...)
	return pgconn.CommandTag{}, err
}

func (b *batch) send(ctx context.Context) error {
	defer func() { b.waiting = pgx.Batch{} }()
	return b.SendBatch(ctx, &b.waiting).Close()
}
