package records

import (
	"cmp"
	"slices"
	"strings"
)

// Isolation says whether a team has its own isolation switched on.
type Isolation string

// The values of Isolation.
const (
	IsolationOn  Isolation = "on"
	IsolationOff Isolation = "off"
)

// Egress says what a team's pods may reach. The zero value means EgressOpen.
type Egress string

// The values of Egress.
const (
	EgressOpen Egress = "open"
	// EgressRestricted leaves cluster DNS, the team itself, and the targets of its exceptions.
	EgressRestricted Egress = "restricted"
)

// OrOpen spells out the zero value.
func (e Egress) OrOpen() Egress { return cmp.Or(e, EgressOpen) }

// Origin says how a namespace came to its team.
type Origin string

// The origins.
const (
	Created Origin = "created"
	Adopted Origin = "adopted"
	Matched Origin = "matched"
)

// Team owns namespaces.
type Team struct {
	Name        string
	DisplayName string
	Isolation   Isolation
	NodePorts   NodePorts
	Egress      Egress
	// Labels are what team selectors match. They are not put on its namespaces.
	Labels map[string]string
	// BlocksPlatform and BlocksOwnTeam are admit_platform and admit_own_team, negated so that the zero value is the default.
	BlocksPlatform, BlocksOwnTeam bool
	// Namespaces is sorted by name. A matched namespace belongs to the team through
	// Patterns alone, and is listed here only once another record refers to it.
	Namespaces []Namespace
	Patterns   []string
	AppliedBy  string
	Meta
}

// Namespace is one of a team's namespaces.
type Namespace struct {
	Name   string
	Origin Origin
	// UID is set for a matched namespace: a later one of the same name inherits nothing.
	UID string
}

// Key implements Record.
func (t *Team) Key() Key { return Key{KindTeam, t.Name} }

func (t *Team) links() []link {
	links := make([]link, 0, len(t.Namespaces)+len(t.Patterns))
	for _, n := range t.Namespaces {
		links = append(links, link{byNamespace, n.Name})
		if n.Origin == Matched {
			links = append(links, link{byPinned, n.Name})
		}
	}
	for _, p := range t.Patterns {
		links = append(links, link{byPattern, p})
	}
	if t.Egress == EgressRestricted {
		links = append(links, link{byRestricted, string(KindTeam)})
	}
	return links
}

func (t *Team) teams(*Snapshot) []string { return []string{t.Name} }
func (t *Team) configSource() string     { return t.AppliedBy }

func (t *Team) removeDependents(d *Draft) {
	for _, n := range t.Namespaces {
		d.ClearNamespace(n.Name)
	}
	removeAll(d, d.Touching(t.Name, ""))
	removeAll(d, d.MembersOf(t.Name, ""))
	removeAll(d, d.RulesOf(t.Name, ""))
	removeAll(d, d.ApprovalsOf(t.Name))
	removeAll(d, d.BundlesOf(t.Name, ""))
	removeAll(d, d.AcknowledgementsOf(t.Name))
	removeAll(d, d.QuarantinesOf(t.Name))
	removeAll(d, d.ChannelsOf(t.Name))
	d.revokeGrants(t.Name)
}

// Namespace returns the listed namespace of that name.
func (t *Team) Namespace(name string) (Namespace, bool) {
	i, ok := slices.BinarySearchFunc(t.Namespaces, name, func(n Namespace, name string) int {
		return strings.Compare(n.Name, name)
	})
	if !ok {
		return Namespace{}, false
	}
	return t.Namespaces[i], true
}

// Named returns the created and adopted namespaces.
func (t *Team) Named() []string {
	names := make([]string, 0, len(t.Namespaces))
	for _, n := range t.Namespaces {
		if n.Origin != Matched {
			names = append(names, n.Name)
		}
	}
	return names
}

// Matches reports whether one of the team's patterns claims the namespace.
func (t *Team) Matches(namespace string) bool {
	return slices.ContainsFunc(t.Patterns, func(p string) bool { return PatternMatches(p, namespace) })
}

// With returns a copy of the team that lists n.
func (t *Team) With(n Namespace) *Team {
	next := t.Without(n.Name)
	next.Namespaces = append(next.Namespaces, n)
	slices.SortFunc(next.Namespaces, func(a, b Namespace) int { return strings.Compare(a.Name, b.Name) })
	return next
}

// Without returns a copy of the team that does not list the namespace.
func (t *Team) Without(namespace string) *Team {
	next := *t
	next.Namespaces = make([]Namespace, 0, len(t.Namespaces)+1)
	for _, n := range t.Namespaces {
		if n.Name != namespace {
			next.Namespaces = append(next.Namespaces, n)
		}
	}
	return &next
}

// Disposition says what becomes of a namespace that has left its team.
type Disposition string

// Keep leaves it retired; the other two end the retirement.
const (
	Keep    Disposition = "keep"
	Release Disposition = "release"
	Delete  Disposition = "delete"
)

// Retired is a namespace that has left its team. The record applies only to the namespace with this UID.
type Retired struct {
	Name           string
	UID            string
	FormerTeam     string
	Origin         Origin
	Isolation      Isolation
	NodePorts      NodePorts
	Egress         Egress
	BlocksPlatform bool
	Disposition    Disposition
	Meta
}

// Key implements Record.
func (r *Retired) Key() Key { return Key{KindRetired, r.Name} }

func (r *Retired) links() []link {
	if r.Disposition == Release {
		return []link{{index: byRelease}}
	}
	if r.Egress == EgressRestricted {
		return []link{{byRestricted, string(KindRetired)}}
	}
	return nil
}

// A later team that has taken the name is not the former team.
func (r *Retired) teams(s *Snapshot) []string {
	if team := s.Team(r.FormerTeam); team != nil && team.CreatedAt.After(r.CreatedAt) {
		return nil
	}
	return teamOrNone(r.FormerTeam)
}

func (*Retired) configSource() string { return "" }

// What was acknowledged of a retired namespace ends with its retirement. A team's acknowledgements
// are of a later namespace of that name.
func (r *Retired) removeDependents(d *Draft) {
	for _, a := range slices.Collect(d.acknowledgementsIn(r.Name)) {
		if a.Team == "" {
			d.Remove(a)
		}
	}
}
