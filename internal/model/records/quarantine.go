package records

import "iter"

// Quarantine cuts a team, or one of its services, off in both directions. It overrides every other record.
type Quarantine struct {
	ID   string
	Team string
	// Namespace, Service and Selector are empty for a whole team.
	Namespace, Service string
	// Selector is the service's when the quarantine began. It holds even if the service is changed or deleted.
	Selector  map[string]string
	Reason    string
	StartedBy string
	Meta
}

// Key implements Record.
func (q *Quarantine) Key() Key { return Key{KindQuarantine, q.ID} }

func (q *Quarantine) links() []link { return []link{{byTeamOfQuarantine, q.Team}} }

func (q *Quarantine) teams(*Snapshot) []string { return []string{q.Team} }
func (*Quarantine) configSource() string       { return "" }
func (*Quarantine) removeDependents(*Draft)    {}

// WholeTeam reports whether it covers every pod of the team.
func (q *Quarantine) WholeTeam() bool { return q.Service == "" }

// Subject returns what is quarantined.
func (q *Quarantine) Subject() Target {
	return Target{Team: q.Team, Namespace: q.Namespace, Service: q.Service}
}

// Quarantine returns the quarantine with that id, or nil.
func (s *Snapshot) Quarantine(id string) *Quarantine { return get[*Quarantine](s, KindQuarantine, id) }

// Quarantines yields the quarantines whose id sorts after the given one, oldest first.
func (s *Snapshot) Quarantines(after string) iter.Seq[*Quarantine] {
	return scan[*Quarantine](s.table(KindQuarantine), "", after)
}

// QuarantinesOf yields those of a team and of its services.
func (s *Snapshot) QuarantinesOf(team string) iter.Seq[*Quarantine] {
	return linked[*Quarantine](s, link{byTeamOfQuarantine, team}, "")
}

// QuarantineOver returns the quarantine that covers all of a team or a service, or nil. That of a whole team comes first.
func (s *Snapshot) QuarantineOver(t Target) (found *Quarantine) {
	if s.index[byTeamOfQuarantine].Len() == 0 {
		return nil
	}
	for q := range s.QuarantinesOf(t.Team) {
		if q.WholeTeam() {
			return q
		}
		if q.Subject() == t {
			found = q
		}
	}
	return found
}

// Quarantined reports whether all of a team is.
func (s *Snapshot) Quarantined(team string) bool { return s.QuarantineOver(Target{Team: team}) != nil }
