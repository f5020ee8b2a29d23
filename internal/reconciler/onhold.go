package reconciler

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// OnHold reports whether writes were on hold when this replica last looked. Unlike Hold, it asks nobody.
func (m *Manager) OnHold() bool {
	s := m.state.Load()
	return s != nil && s.held != ""
}

// Leads reports whether this replica is the leader and has looked for a hold. Held is the reason for one, or "".
func (m *Manager) Leads() (leads bool, held string) {
	s, t := m.state.Load(), m.election.term.Load()
	if s == nil || t == nil || t.ctx.Err() != nil {
		return false, ""
	}
	return s.held != "" || s.term == t, s.held
}

// Trusts reports whether the database that a snapshot was read from is known to be the cluster's. It can be during a pause.
func (m *Manager) Trusts(ctx context.Context, snapshot *records.Snapshot) bool {
	if s := m.state.Load(); s != nil && s.term != nil && s.records.Lineage == snapshot.Lineage {
		return true
	}
	hold, compared, err := m.Hold(ctx)
	return err == nil && hold.Marker == nil && compared.Lineage == snapshot.Lineage
}
