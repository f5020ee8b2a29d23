package records

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// This file is what a draft needs to undo a revision.

// Known reports whether k is a kind of record. The audit log has other kinds too, such as tokens.
func (k Kind) Known() bool {
	all := Kinds()
	return slices.Contains(all[:], k)
}

// CreatedAt returns when a record was made.
func CreatedAt(r Record) time.Time { return r.meta().CreatedAt }

// Same reports whether two records, which may be nil, have the same content.
func Same(a, b Record) bool {
	if a == nil || b == nil {
		return a == b
	}
	return sameContent(a, b)
}

// Reverting makes every later change of the draft name the revision that it undoes.
func (d *Draft) Reverting(revision int64) {
	d.reverts = revision
	d.cause = fmt.Sprintf("revision %d was reverted", revision)
}

// Restore stores a copy of an earlier version of a record. Unlike Put it leaves an exception's approver as that
// version has it. A record that had been deleted counts as made at createdAt, unless that is zero.
func (d *Draft) Restore(version Record, createdAt time.Time) {
	stored := d.base.Get(version.Key())
	if Same(stored, version) {
		d.touch(version.Key(), stored)
		return
	}
	copied := reflect.New(reflect.TypeOf(version).Elem())
	copied.Elem().Set(reflect.ValueOf(version).Elem())
	r := copied.Interface().(Record)
	*r.meta() = Meta{Revision: d.Revision, CreatedAt: d.Now, UpdatedAt: d.Now}
	if stored != nil {
		r.meta().CreatedAt = CreatedAt(stored)
		d.actions[r.Key()] = "update" // An earlier outcome of a request is not decided again.
	} else if !createdAt.IsZero() {
		r.meta().CreatedAt = createdAt
	}
	d.touch(r.Key(), r)
}

// Drop deletes a record and nothing else. The caller must see to its Dependents.
func (d *Draft) Drop(k Key) { d.touch(k, nil) }

// Dependents returns the records that would be deleted or changed with r, which need not be in the snapshot.
func (s *Snapshot) Dependents(r Record) []Record { return s.affectedBy(r.removeDependents) }

// NamespaceDependents returns the records that ClearNamespace would delete.
func (s *Snapshot) NamespaceDependents(namespace string) []Record {
	return s.affectedBy(func(d *Draft) { d.ClearNamespace(namespace) })
}

func (s *Snapshot) affectedBy(cascade func(*Draft)) []Record {
	scratch := s.Draft("", time.Time{})
	cascade(scratch)
	return convertAll(scratch.Changes(), func(c Change) Record { return c.Before })
}
