package view

import (
	"net/netip"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Egress returns what the namespace's team, or its retirement, says of its egress.
func (p Placement) Egress() records.Egress {
	switch {
	case p.Team != nil:
		return p.Team.Egress.OrOpen()
	case p.Retired != nil:
		return p.Retired.Egress.OrOpen()
	}
	return records.EgressOpen
}

// Restricted reports whether the namespace's pods should reach only DNS, their own team and the targets of their exceptions.
func (v View) Restricted(p Placement) bool {
	return p.Egress() == records.EgressRestricted && v.Isolated(p)
}

// RestrictedNamespaces returns the namespaces that are restricted, or would be if they were isolated.
func (v View) RestrictedNamespaces() (names []string) {
	for r := range v.Records.Restricted() {
		if team, isTeam := r.(*records.Team); isTeam {
			names = append(names, v.Namespaces(team)...)
		} else {
			names = append(names, r.Key().ID)
		}
	}
	return names
}

// BlockedRanges returns the ranges in the settings, whether or not they are in force.
func (v View) BlockedRanges() (ranges []netip.Prefix) {
	for _, text := range v.Records.Settings().BlockedRanges {
		if r, err := netip.ParsePrefix(text); err == nil {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// BlocksRanges reports whether there are blocked ranges, and the emergency stop has not lifted them.
func (v View) BlocksRanges() bool {
	s := v.Records.Settings()
	return len(s.BlockedRanges) > 0 && (s.IsolationEnabled || v.AsIfIsolated)
}

// BlocksRangesIn is BlocksRanges for one namespace. A team's own switch does not lift them.
func (v View) BlocksRangesIn(p Placement) bool {
	return v.BlocksRanges() && p.Managed() && !p.Released()
}
