package preview

import (
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// This file previews flows one at a time, for the list of connections. It keeps none of them.

// WouldBlock returns the row that Blocked would have for a flow. It returns nil if there is none,
// and for a team that is isolated, or restricted, already.
func (p *Preview) WouldBlock(f traffic.Flow, r resolve.Resolved) *Row {
	subject := p.subject(f)
	if place := p.isolated.Place(subject.Namespace); subject.Kind != traffic.Pods || place.Team == nil || p.inForce(place) {
		return nil
	}
	if row := p.evaluate(f, r); row != nil && row.Policy == "" {
		return row
	}
	return nil
}

// InDoubt reports whether the row is listed only because it is not known to pass. Unresolvable says why.
func (r *Row) InDoubt() bool { return r.needs == nil }

// SuggestAlone sets a row's Suggestion or Unresolvable, as if it were the only one. The suggestion keeps its selectors, whoever reads it.
func (p *Preview) SuggestAlone(row *Row) error {
	p.suggester = p.isolated.Suggester(p.Pods)
	if err := p.narrowNeeds(row); err != nil {
		return err
	}
	p.suggest([]*Row{row})
	return nil
}

// NotInForce returns an exception that would allow a row, and is only requested or is suspended, or nil.
func (p *Preview) NotInForce(row *Row) *records.Exception {
	for _, n := range row.needs {
		if e := p.notInForce(n.Connection); e != nil {
			return e
		}
	}
	return nil
}
