package records

import (
	"iter"
	"slices"
	"sync"

	"github.com/bulkhead-dev/bulkhead/internal/base/ordered"
)

// index is one way to find records other than by their id.
type index int

const (
	byNamespace index = iota
	byPinned
	byPattern
	byRelease
	byTeamOfService
	byTeamOfMember
	bySubject
	byEitherTeam
	byTargetTeam
	byTargetService
	byOutsideTarget
	byRestricted
	bySourceTeam
	bySourceNamespace
	bySourceNodes
	byApprovalID
	byBundleNamespace
	byAcknowledgementID
	byTeamOfAcknowledgement
	byAcknowledgedException
	bySourceTeams
	byTargetTeams
	byNamedPort
	byStrictNamespace
	byTeamOfQuarantine
	byTeamOfChannel
	indexCount
)

// link is a record's entry in an index. It is stored under the key, a space, and the record's id.
type link struct {
	index index
	key   string
}

// Head names one state of one database. The token is random, so a database that
// was restored and written again is never mistaken for the one it replaced.
type Head struct {
	Revision int64
	Token    string
}

// Snapshot is every record at one revision. It never changes.
type Snapshot struct {
	Head
	// Lineage is equal for snapshots that follow from one another in one database.
	Lineage string

	rows  [kindCount]table
	index [indexCount]table
	// selectors holds what team selectors match. Snapshots share it until a team changes.
	selectors *sync.Map
}

type table = ordered.Map[Record]

func (s *Snapshot) table(k Kind) *table {
	order := Kinds()
	i := slices.Index(order[:], k)
	if i < 0 {
		return &table{} // a kind of a newer release
	}
	return &s.rows[i]
}

// Next returns a copy of the snapshot at head, without the records under keys, and with
// those in found. The zero Snapshot is empty.
func (s *Snapshot) Next(head Head, keys []Key, found []Record) *Snapshot {
	next := s.fork(head)
	for _, k := range keys {
		next.set(k, nil)
	}
	for _, r := range found {
		next.set(r.Key(), r)
	}
	return next
}

func (s *Snapshot) fork(head Head) *Snapshot {
	next := &Snapshot{Head: head, Lineage: s.Lineage, selectors: s.selectors}
	for i := range s.rows {
		next.rows[i] = s.rows[i].Fork()
	}
	for i := range s.index {
		next.index[i] = s.index[i].Fork()
	}
	return next
}

func (s *Snapshot) set(k Key, r Record) {
	if k.Kind == KindTeam {
		s.selectors = &sync.Map{}
	}
	if old := s.Get(k); old != nil {
		for _, l := range old.links() {
			s.index[l.index].Delete(l.key + " " + k.ID)
		}
		s.table(k.Kind).Delete(k.ID)
	}
	if r != nil {
		for _, l := range r.links() {
			s.index[l.index].Set(l.key+" "+k.ID, r)
		}
		s.table(k.Kind).Set(k.ID, r)
	}
}

// Get returns the record under k, or nil.
func (s *Snapshot) Get(k Key) Record { return s.table(k.Kind).Get(k.ID) }

// Count returns the number of records of a kind.
func (s *Snapshot) Count(k Kind) int { return s.table(k).Len() }

func get[R Record](s *Snapshot, kind Kind, id string) R {
	r, _ := s.Get(Key{kind, id}).(R)
	return r
}

// scan yields the records under prefix whose remaining key sorts after the given one.
func scan[R Record](t *table, prefix, after string) iter.Seq[R] {
	if after != "" {
		after += "\x00"
	}
	return func(yield func(R) bool) {
		for _, r := range t.Scan(prefix, after) {
			if !yield(r.(R)) {
				return
			}
		}
	}
}

// linked yields the records that have the link, and whose id sorts after the given one.
func linked[R Record](s *Snapshot, l link, after string) iter.Seq[R] {
	return scan[R](&s.index[l.index], l.key+" ", after)
}
