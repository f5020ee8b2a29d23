package records

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"time"
)

// Draft is the next snapshot while it is being made. Reads see its own changes.
// Collect an iterator into a slice before changing the records that it yields.
type Draft struct {
	*Snapshot
	// Now is the time of the change, at the precision that PostgreSQL stores.
	Now time.Time

	base    *Snapshot
	touched []Key
	actions map[Key]string
	// cause says why records are being removed in a cascade, and causes holds that for each of them.
	cause  string
	causes map[Key]string
	// reverts is the revision that the draft undoes, or 0.
	reverts int64
}

// Change is one record before and after. One of the two may be nil.
type Change struct {
	Key           Key
	Before, After Record
	// Action is set where create, update or delete would not say what was done.
	Action string
	// Cause is set for a record that went, or changed, with something else. It completes "since ...".
	Cause string
	// Reverts is the revision that the change undoes, or 0.
	Reverts int64
}

// Draft starts the revision that follows s.
func (s *Snapshot) Draft(token string, now time.Time) *Draft {
	return &Draft{
		Snapshot: s.fork(Head{Revision: s.Revision + 1, Token: token}),
		Now:      now.UTC().Truncate(time.Microsecond),
		base:     s,
		actions:  map[Key]string{},
		causes:   map[Key]string{},
	}
}

// Base returns the snapshot that the draft started from.
func (d *Draft) Base() *Snapshot { return d.base }

// Put stores r, which must be a fresh value or a copy, and sets its Meta. A record
// with the same content as the stored one is no change.
func (d *Draft) Put(r Record) {
	if e, isException := r.(*Exception); isException {
		e.settleSignoff(d.base.Exception(e.ID), d.Now)
	}
	if c, isChannel := r.(*Channel); isChannel {
		c.noteSecrets(d.base.Channel(c.Name), d.Revision)
	}
	old := d.Get(r.Key())
	if old != nil && sameContent(old, r) {
		*r.meta() = *old.meta()
		return
	}
	*r.meta() = Meta{Revision: d.Revision, CreatedAt: d.Now, UpdatedAt: d.Now}
	if stored := d.base.Get(r.Key()); stored != nil {
		r.meta().CreatedAt = stored.meta().CreatedAt
		// What is changed and changed back, or removed and put again, is no change either.
		if stored != old && sameContent(stored, r) {
			*r.meta() = *stored.meta()
			r = stored
		}
	}
	d.touch(r.Key(), r)
}

func (d *Draft) touch(k Key, r Record) {
	d.set(k, r)
	d.touched = append(d.touched, k)
	if d.cause == "" {
		delete(d.causes, k)
	} else {
		d.causes[k] = d.cause
	}
}

// because runs a cascade. The outermost cause is the one that is kept.
func (d *Draft) because(cause string, cascade func()) {
	outer := d.cause
	d.cause = cmp.Or(outer, cause)
	cascade()
	d.cause = outer
}

// PutAs is Put for a change that the audit log should call by another name.
func (d *Draft) PutAs(action string, r Record) {
	d.Put(r)
	d.actions[r.Key()] = action
}

func sameContent(a, b Record) bool {
	x, errA := json.Marshal(a.Document())
	y, errB := json.Marshal(b.Document())
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

// Remove deletes a record and everything that depends on it.
func (d *Draft) Remove(r Record) {
	cause := InWords(r) + " was deleted"
	if retired, ok := r.(*Retired); ok {
		cause = "namespace " + retired.Name + " is no longer retired"
	}
	d.because(cause, func() { r.removeDependents(d) })
	d.touch(r.Key(), nil)
}

// RemoveAs is Remove for a change that the audit log should call by another name.
func (d *Draft) RemoveAs(action string, r Record) {
	d.Remove(r)
	d.actions[r.Key()] = action
}

// ClearNamespace removes the services, bundles and acknowledgements of a namespace that leaves its
// team, and the exceptions to and from it.
func (d *Draft) ClearNamespace(namespace string) {
	d.because("namespace "+namespace+" is no longer in its team", func() {
		removeAll(d, scan[*Service](d.table(KindService), namespace+"/", ""))
		removeAll(d, d.FromNamespace(namespace))
		removeAll(d, d.BundlesIn(namespace))
		removeAll(d, d.acknowledgementsIn(namespace))
	})
}

func removeAll[R Record](d *Draft, all iter.Seq[R]) {
	for _, r := range slices.Collect(all) {
		d.Remove(r)
	}
}

// Changes lists what differs from the base, in the order in which it was last touched.
func (d *Draft) Changes() []Change {
	keys := slices.Clone(d.touched)
	slices.Reverse(keys)
	changes := Diff(d.base, d.Snapshot, keys)
	slices.Reverse(changes)
	for i, c := range changes {
		changes[i].Action = cmp.Or(d.actions[c.Key], impliedAction(c))
		changes[i].Cause = d.causes[c.Key]
		changes[i].Reverts = d.reverts
	}
	return changes
}

// impliedAction names the changes that several edits can make, so that each is logged alike. It may return "".
func impliedAction(c Change) string {
	switch after := c.After.(type) {
	case nil:
		if c.Key.Kind == KindRetired {
			return "end" // Only the record goes, so "delete" would be read as the namespace's deletion.
		}
	case *Retired:
		if after.Disposition != Keep {
			return string(after.Disposition)
		}
	case *Exception:
		before, _ := c.Before.(*Exception)
		if before != nil && before.Pending != nil && after.LastRequest != nil && after.LastRequest.Outcome == OutcomeSuperseded {
			return "supersede"
		}
	}
	return ""
}

// Diff returns the change to each of the keys, once.
func Diff(before, after *Snapshot, keys []Key) []Change {
	var changes []Change
	seen := make(map[Key]bool, len(keys))
	for _, k := range keys {
		c := Change{Key: k, Before: before.Get(k), After: after.Get(k)}
		if !seen[k] && c.Before != c.After {
			changes = append(changes, c)
		}
		seen[k] = true
	}
	return changes
}
