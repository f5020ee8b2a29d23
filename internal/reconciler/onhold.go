package reconciler

// OnHold reports whether writes were on hold when this replica last looked. Unlike Hold, it asks nobody.
func (m *Manager) OnHold() bool {
	s := m.state.Load()
	return s != nil && s.held != ""
}
