package postgres

import (
	"context"
	"crypto/rand"
	"reflect"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// read returns the update from base to what q sees, which must not change meanwhile. It reads
// only what changed, unless base is not in this database's history.
func (s *Store) read(ctx context.Context, q *db.Queries, base *records.Snapshot, everything bool) (Update, error) {
	row, err := q.Head(ctx)
	if err != nil {
		return Update{}, err
	}
	head := s.headOf(row)
	if head == base.Head && !everything {
		return Update{Before: base, After: base}, nil
	}
	var log []db.Revision
	if base.Revision > 0 {
		log, err = q.RevisionsFrom(ctx, base.Revision)
		if err != nil {
			return Update{}, err
		}
	}
	continues := len(log) > 0 && log[0].Token == base.Token
	if everything || !continues {
		found, err := s.readAll(ctx, q)
		if err != nil {
			return Update{}, err
		}
		if head == base.Head && holdsExactly(base, found) {
			// As at nearly every sweep. A second snapshot would take as much memory again.
			return Update{Before: base, After: base}, nil
		}
		// Not the head's token: a restore may bring back the very head that an earlier lineage began with.
		empty := &records.Snapshot{Lineage: rand.Text()}
		if continues {
			empty.Lineage = base.Lineage
		}
		return Update{Before: base, After: empty.Next(head, nil, found), Reloaded: true}, nil
	}

	var keys []records.Key
	ids := map[records.Kind][]string{}
	for _, r := range log[1:] {
		for _, changed := range r.Changed {
			kind, id, _ := strings.Cut(changed, ":")
			keys = append(keys, records.Key{Kind: records.Kind(kind), ID: id})
			ids[records.Kind(kind)] = append(ids[records.Kind(kind)], id)
		}
	}
	var found []records.Record
	for kind, changed := range ids {
		some, err := s.readKind(ctx, q, kind, changed)
		if err != nil {
			return Update{}, err
		}
		found = append(found, some...)
	}
	after := base.Next(head, keys, found)
	return Update{Before: base, After: after, Changes: records.Diff(base, after, keys)}, nil
}

func holdsExactly(s *records.Snapshot, found []records.Record) bool {
	count := 0
	for _, kind := range records.Kinds() {
		count += s.Count(kind)
	}
	return count == len(found) && !slices.ContainsFunc(found, func(r records.Record) bool { return !reflect.DeepEqual(r, s.Get(r.Key())) })
}

func (s *Store) readAll(ctx context.Context, q *db.Queries) ([]records.Record, error) {
	var found []records.Record
	for _, kind := range records.Kinds() {
		some, err := s.readKind(ctx, q, kind, nil)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

func (s *Store) readKind(ctx context.Context, q *db.Queries, kind records.Kind, ids []string) ([]records.Record, error) {
	if kind == s.unread {
		return nil, nil
	}
	return tableOf(kind).read(ctx, q, ids)
}
