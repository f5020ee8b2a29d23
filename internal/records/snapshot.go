package records

import (
	"iter"
	"maps"

	"github.com/bulkhead-dev/bulkhead/internal/ordered"
)

// The indexes. An entry is a link, a space, and the id of the record it leads to.
const (
	linkOwner         = "o:"
	linkPattern       = "p:"
	linkReleased      = "r:"
	linkTeamServices  = "s:"
	linkTeamMembers   = "m:"
	linkSubject       = "u:"
	linkTouches       = "t:"
	linkIntoTeam      = "it:"
	linkIntoNamespace = "in:"
	linkFromTeam      = "ft:"
	linkFromNamespace = "fn:"
	linkFromNodes     = "fo:"
)

// Head names one state of one database. The token is random, so a database that
// was restored and written again never passes for the one it replaced.
type Head struct {
	Revision int64
	Token    string
}

// Snapshot is every record at one revision. It never changes.
type Snapshot struct {
	Head
	// Lineage is equal for snapshots that follow from one another in one database.
	Lineage string

	rows   ordered.Map[Record]
	index  ordered.Map[Record]
	counts map[Kind]int
}

// Next returns a snapshot at head in which the keys hold the given records, or
// nothing if there is none. The zero Snapshot is empty.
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
	next := &Snapshot{Head: head, Lineage: s.Lineage, rows: s.rows.Fork(), index: s.index.Fork(), counts: map[Kind]int{}}
	maps.Copy(next.counts, s.counts)
	return next
}

func (s *Snapshot) set(k Key, r Record) {
	if old := s.Get(k); old != nil {
		for _, link := range old.links() {
			s.index.Delete(link + " " + k.ID)
		}
		s.rows.Delete(k.String())
		s.counts[k.Kind]--
	}
	if r != nil {
		for _, link := range r.links() {
			s.index.Set(link+" "+k.ID, r)
		}
		s.rows.Set(k.String(), r)
		s.counts[k.Kind]++
	}
}

// Get returns the record under k, or nil.
func (s *Snapshot) Get(k Key) Record { return s.rows.Get(k.String()) }

// Count returns the number of records of a kind.
func (s *Snapshot) Count(k Kind) int { return s.counts[k] }

func get[R Record](s *Snapshot, kind Kind, id string) R {
	r, _ := s.Get(Key{kind, id}).(R)
	return r
}

// scan yields the records under prefix whose remaining key sorts after the given one.
func scan[R Record](m *ordered.Map[Record], prefix, after string) iter.Seq[R] {
	if after != "" {
		after += "\x00"
	}
	return func(yield func(R) bool) {
		for _, r := range m.Scan(prefix, after) {
			if !yield(r.(R)) {
				return
			}
		}
	}
}

// Install returns the install's identity.
func (s *Snapshot) Install() *Install { return get[*Install](s, KindInstall, "") }

// Settings returns the cluster-wide settings.
func (s *Snapshot) Settings() *Settings { return get[*Settings](s, KindSettings, "") }

// Team returns the team of that name, or nil.
func (s *Snapshot) Team(name string) *Team { return get[*Team](s, KindTeam, name) }

// Teams yields the teams whose name sorts after the given one.
func (s *Snapshot) Teams(after string) iter.Seq[*Team] {
	return scan[*Team](&s.rows, Key{Kind: KindTeam}.String(), after)
}

// Owner returns the team that lists the namespace or has a pattern for it, or nil.
func (s *Snapshot) Owner(namespace string) *Team {
	for t := range scan[*Team](&s.index, linkOwner+namespace+" ", "") {
		return t
	}
	for i := 0; i <= len(namespace); i++ {
		for t := range scan[*Team](&s.index, linkPattern+namespace[:i]+"*", "") {
			if t.Matches(namespace) {
				return t
			}
		}
	}
	return nil
}

// Retired returns the record of a retired namespace, or nil.
func (s *Snapshot) Retired(name string) *Retired { return get[*Retired](s, KindRetired, name) }

// AllRetired yields the retired namespaces whose name sorts after the given one.
func (s *Snapshot) AllRetired(after string) iter.Seq[*Retired] {
	return scan[*Retired](&s.rows, Key{Kind: KindRetired}.String(), after)
}

// Released yields the namespaces that are on their way to the platform.
func (s *Snapshot) Released() iter.Seq[*Retired] {
	return scan[*Retired](&s.index, linkReleased, "")
}

// Service returns the record of a service, or nil.
func (s *Snapshot) Service(namespace, name string) *Service {
	return get[*Service](s, KindService, namespace+"/"+name)
}

// ServicesOf yields a team's service records.
func (s *Snapshot) ServicesOf(team string) iter.Seq[*Service] {
	return scan[*Service](&s.index, linkTeamServices+team+" ", "")
}

// Member returns the member with that id, or nil.
func (s *Snapshot) Member(id string) *Member { return get[*Member](s, KindMember, id) }

// MembersOf yields a team's members whose id sorts after the given one, oldest first.
func (s *Snapshot) MembersOf(team, after string) iter.Seq[*Member] {
	return scan[*Member](&s.index, linkTeamMembers+team+" ", after)
}

// Memberships yields a user's or group's entry in each of its teams.
func (s *Snapshot) Memberships(kind MemberKind, name string) iter.Seq[*Member] {
	return scan[*Member](&s.index, subjectLink(kind, name)+" ", "")
}

// Exception returns the exception with that id, or nil.
func (s *Snapshot) Exception(id string) *Exception { return get[*Exception](s, KindException, id) }

// Exceptions yields the exceptions whose id sorts after the given one, oldest first.
func (s *Snapshot) Exceptions(after string) iter.Seq[*Exception] {
	return scan[*Exception](&s.rows, Key{Kind: KindException}.String(), after)
}

// Touching is Exceptions for those that name the team at either end.
func (s *Snapshot) Touching(team, after string) iter.Seq[*Exception] {
	return scan[*Exception](&s.index, linkTouches+team+" ", after)
}

// Into yields the exceptions with exactly this target.
func (s *Snapshot) Into(t Target) iter.Seq[*Exception] { return s.linked(targetLink(t) + " ") }

// IntoServicesIn yields the exceptions whose target is a service in the namespace.
func (s *Snapshot) IntoServicesIn(namespace string) iter.Seq[*Exception] {
	return s.linked(linkIntoNamespace + namespace + "/")
}

// FromTeam yields the exceptions whose source is the whole team.
func (s *Snapshot) FromTeam(team string) iter.Seq[*Exception] {
	return s.linked(linkFromTeam + team + " ")
}

// FromNamespace yields the exceptions whose source is the namespace or a service in it.
func (s *Snapshot) FromNamespace(namespace string) iter.Seq[*Exception] {
	return s.linked(linkFromNamespace + namespace + "/")
}

// FromService yields the exceptions whose source is the service.
func (s *Snapshot) FromService(namespace, name string) iter.Seq[*Exception] {
	return s.linked(linkFromNamespace + namespace + "/" + name + " ")
}

// FromNodes yields the exceptions whose source is the nodes.
func (s *Snapshot) FromNodes() iter.Seq[*Exception] { return s.linked(linkFromNodes) }

func (s *Snapshot) linked(prefix string) iter.Seq[*Exception] {
	return scan[*Exception](&s.index, prefix, "")
}
