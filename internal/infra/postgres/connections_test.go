package postgres

import (
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestEveryKindOfWorkHasAConnection(t *testing.T) {
	for total, want := range map[int32][5]int32{1: {1, 2, 1, 1, 1}, 6: {1, 2, 1, 1, 1}, 7: {1, 2, 1, 2, 1}, defaultConnections: {1, 2, 1, 4, 4}, 44: {1, 2, 1, 20, 20}} {
		write, follow, queue, lookup, bulk := poolSizes(total)
		if got := [5]int32{write, follow, queue, lookup, bulk}; got != want {
			t.Errorf("%d: got %v, want %v", total, got, want)
		}
	}
}

func TestAStartWaitsForWhatCanPass(t *testing.T) {
	pooler := func(message string) error { return &pgconn.PgError{Code: "08P01", Message: message} }
	for err, refusal := range map[error]bool{
		errors.New("connection refused"):                        false,
		&pgconn.PgError{Code: "57P03"}:                          false,
		&pgconn.PgError{Code: "53300"}:                          false,
		&pgconn.PgError{Code: "28P01"}:                          true,
		&pgconn.PgError{Code: "3D000"}:                          true,
		pooler("pgbouncer cannot connect to server"):            false,
		pooler("no more connections allowed (max_client_conn)"): false,
		pooler("SASL authentication failed"):                    true,
		pooler("no such database: bulkhead"):                    true,
	} {
		if got := isRefusal(fmt.Errorf("connect: %w", err)); got != refusal {
			t.Errorf("%v: refusal is %t", err, got)
		}
	}
}
