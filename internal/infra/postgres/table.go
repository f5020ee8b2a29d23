package postgres

import (
	"context"
	"fmt"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// table is the SQL for one kind of record.
type table interface {
	// read returns the records with the given ids, or with nil ids all of them.
	read(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error)
	// remove deletes the rows that a change drops, if there are any.
	remove(ctx context.Context, q *db.Queries, c records.Change) error
	// put inserts or updates the rows that a change keeps, if there are any.
	put(ctx context.Context, q *db.Queries, c records.Change) error
}

// tableOf is the one place where the store lists the kinds.
func tableOf(kind records.Kind) table {
	switch kind {
	case records.KindInstall:
		return rowTable[*records.Install]{readInstall, putInstall, refuseDelete[*records.Install]}
	case records.KindSettings:
		return rowTable[*records.Settings]{readSettings, putSettings, refuseDelete[*records.Settings]}
	case records.KindGuardrails:
		return rowTable[*records.Guardrails]{readGuardrails, putGuardrails, refuseDelete[*records.Guardrails]}
	case records.KindTeam:
		return teamTable{}
	case records.KindRetired:
		return rowTable[*records.Retired]{readRetired, putRetired, deleteRetired}
	case records.KindMember:
		return rowTable[*records.Member]{readMembers, putMember, deleteMember}
	case records.KindRule:
		return rowTable[*records.Rule]{readRules, putRule, deleteRule}
	case records.KindApproval:
		return rowTable[*records.Approval]{readApprovals, putApproval, deleteApproval}
	case records.KindBundle:
		return rowTable[*records.Bundle]{readBundles, putBundle, deleteBundle}
	case records.KindService:
		return rowTable[*records.Service]{readServices, putService, deleteService}
	case records.KindException:
		return rowTable[*records.Exception]{readExceptions, putException, deleteException}
	case records.KindAcknowledgement:
		return rowTable[*records.Acknowledgement]{readAcknowledgements, putAcknowledgement, deleteAcknowledgement}
	case records.KindChannel:
		return rowTable[*records.Channel]{readChannels, putChannel, deleteChannel}
	case records.KindQuarantine:
		return rowTable[*records.Quarantine]{readQuarantines, putQuarantine, deleteQuarantine}
	}
	return unknownTable{}
}

// rowTable is the table of a kind that has one row for each record.
type rowTable[R records.Record] struct {
	readRows  func(context.Context, *db.Queries, []string) ([]records.Record, error)
	putRow    func(context.Context, *db.Queries, R) error
	deleteRow func(context.Context, *db.Queries, R) error
}

func (t rowTable[R]) read(ctx context.Context, q *db.Queries, ids []string) ([]records.Record, error) {
	return t.readRows(ctx, q, ids)
}

func (t rowTable[R]) remove(ctx context.Context, q *db.Queries, c records.Change) error {
	if c.After != nil {
		return nil
	}
	return t.deleteRow(ctx, q, c.Before.(R))
}

func (t rowTable[R]) put(ctx context.Context, q *db.Queries, c records.Change) error {
	if c.After == nil {
		return nil
	}
	return t.putRow(ctx, q, c.After.(R))
}

// refuseDelete is for a kind that always has exactly one record.
func refuseDelete[R records.Record](_ context.Context, _ *db.Queries, r R) error {
	return fmt.Errorf("a %s cannot be removed", r.Key().Kind)
}

// unknownTable is for a kind that a newer release wrote during a rolling upgrade. Reads skip it.
type unknownTable struct{}

func (unknownTable) read(context.Context, *db.Queries, []string) ([]records.Record, error) {
	return nil, nil
}

func (unknownTable) remove(_ context.Context, _ *db.Queries, c records.Change) error {
	return fmt.Errorf("a %s cannot be removed", c.Key.Kind)
}

func (unknownTable) put(_ context.Context, _ *db.Queries, c records.Change) error {
	return fmt.Errorf("a %s cannot be stored", c.Key.Kind)
}

type (
	allRows[T any]  = func(context.Context) ([]T, error)
	someRows[T any] = func(context.Context, []string) ([]T, error)
)

func fetch[T any](ctx context.Context, ids []string, all allRows[T], some someRows[T]) ([]T, error) {
	if ids == nil {
		return all(ctx)
	}
	return some(ctx, ids)
}

// readRows fetches rows and converts each. convert returns a record even with an error, for its key.
func readRows[T any](ctx context.Context, ids []string, all allRows[T], some someRows[T], convert func(T) (records.Record, error)) ([]records.Record, error) {
	rows, err := fetch(ctx, ids, all, some)
	if err != nil {
		return nil, err
	}
	found := make([]records.Record, len(rows))
	for i, row := range rows {
		found[i], err = convert(row)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", found[i].Key(), err)
		}
	}
	return found, nil
}
