package app

import (
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file is about quarantines and suspensions, which no config file holds and no apply ends.

// checkQuarantines runs before checkCascades, whose advice is not for a quarantine.
func (a *applier) checkQuarantines() error { return keepsQuarantines(a.before, a.View, "") }

// stayingQuarantines names those of the teams that the file lists.
func (a *applier) stayingQuarantines() (all []api.StayingRecord) {
	for q := range a.Records.Quarantines("") {
		if a.lines[a.Records.Team(q.Team).Key()] > 0 {
			all = append(all, api.StayingRecord{Kind: api.AuditKindQuarantine, Name: nameOf(q), ID: q.ID,
				Message: fmt.Sprintf("It overrides the file, and no apply ends it. To lift it, run `bulkhead quarantine lift %s`.", q.ID)})
		}
	}
	return all
}

// suspensionWarnings names the file's exceptions that stay suspended, and those that allow again what a suspended one did.
// A file has no ids, so an entry with another source or target is a new exception.
func (a *applier) suspensionWarnings() (warnings []string) {
	suspended := extents{}
	var kept, bypassed []string
	for e := range a.base.Exceptions("") {
		if e.Suspension == nil || e.Expired(a.Now) {
			continue
		}
		suspended.add(extentOf(a.Scope, e))
		if line := a.lines[e.Key()]; line > 0 {
			kept = append(kept, fmt.Sprintf("%s (line %d)", nameOf(a.Records.Exception(e.ID)), line))
		}
	}
	if len(suspended.all) == 0 {
		return nil
	}
	for e := range a.Records.Exceptions("") {
		if old := a.base.Exception(e.ID); e.Suspension != nil || e.Expired(a.Now) || a.lines[e.Key()] == 0 || old != nil && e.SameGrant(old) {
			continue
		}
		if other := suspended.sharing(extentOf(a.Scope, e)); other != nil {
			bypassed = append(bypassed, fmt.Sprintf("line %d overlaps %s", a.lines[e.Key()], nameOf(other)))
		}
	}
	if len(bypassed) > 0 {
		warnings = append(warnings, "this may allow again what someone has suspended, since a suspension holds for one exception only: "+problem.Few(bypassed))
	}
	if len(kept) > 0 {
		warnings = append(warnings, "these exceptions of the file stay suspended, and open nothing until `bulkhead exceptions resume`: "+problem.Few(kept))
	}
	return warnings
}

// sharing returns an exception that may allow a connection which x does, or nil.
func (all *extents) sharing(x *extent) *records.Exception {
	for _, others := range all.near(x) {
		for _, y := range others {
			if x.against(y) != apart && x.maySharePorts(y) {
				return y.Exception
			}
		}
	}
	return nil
}

// warnOverlapsSuspended is the same warning for one exception that is made or edited by hand.
func (ch *change) warnOverlapsSuspended(e *records.Exception) {
	suspended := extents{}
	for other := range ch.likelyDuplicates(e) {
		if other.ID != e.ID && other.Suspension != nil && !other.Expired(ch.Now) {
			suspended.add(extentOf(ch.Scope, other))
		}
	}
	if len(suspended.all) == 0 || e.Suspension != nil {
		return
	}
	other := suspended.sharing(extentOf(ch.Scope, e))
	if other == nil {
		return
	}
	if _, err := ch.VisibleException(other.ID); err == nil {
		ch.warn("this may allow again what %s has suspended: the exception %s", other.Suspension.By, other.InWords())
	}
}

// withoutIncidents drops the quarantines and suspensions from a draft that is never stored. A file's tests are about
// what the file allows, which holds again when those end.
func withoutIncidents(d *records.Draft) {
	for _, q := range slices.Collect(d.Quarantines("")) {
		d.Remove(q)
	}
	for _, e := range slices.Collect(d.Exceptions("")) {
		if e.Suspension != nil {
			e = new(*e)
			e.Suspension = nil
			d.Put(e)
		}
	}
}
