package faults

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// blocked selects the sessions of the install's database that wait for a lock.
const blocked = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"

// holdLocks runs SQL in a transaction that stays open, to stop Bulkhead at a chosen statement.
func holdLocks(in *harness.Install, sql string) (rollBack func()) {
	in.T.Helper()
	conn, err := pgx.Connect(in.T.Context(), in.DatabaseURL)
	require.NoError(in.T, err)
	rollBack = func() { _ = conn.Close(context.Background()) }
	in.T.Cleanup(rollBack)
	_, err = conn.Exec(in.T.Context(), "BEGIN; "+sql)
	require.NoError(in.T, err)
	return rollBack
}

func awaitBlocked(in *harness.Install) {
	in.T.Helper()
	harness.Eventually(in.T, "a statement waits for the lock", func() bool { return in.Query("SELECT count(*) "+blocked) != "0" })
}
