package render

import "github.com/bulkhead-dev/bulkhead/internal/records"

// Untidy reports whether the cluster has made the records about a namespace out of date.
func (v View) Untidy(name string) bool {
	return v.Forgotten(name) || v.retirementOver(name) || v.unrecorded(name) != nil
}

// Tidy brings the records about a namespace up to date. The view must be of the draft.
func (v View) Tidy(d *records.Draft, name string) {
	if v.Forgotten(name) {
		team := d.Owner(name)
		d.Vacate(team.Name, name)
		d.Put(team.Without(name))
	}
	if v.retirementOver(name) {
		d.Remove(d.Retired(name))
	}
	if r := v.unrecorded(name); r != nil {
		d.Put(r)
	}
}

func (v View) retirementOver(name string) bool {
	stored := v.Records.Retired(name)
	if stored == nil {
		return false
	}
	p := v.Place(name)
	return p.Retired != stored || p.Released() && !p.Terminating() && len(v.Plan(name).Steps) == 0
}

// unrecorded returns an orphan's retirement. Stored, it outlasts a deleted policy.
func (v View) unrecorded(name string) *records.Retired {
	if p := v.Place(name); v.Records.Retired(name) == nil && !p.Terminating() {
		return p.Retired
	}
	return nil
}
