package app

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file says whose a record is. A config source owns the records that it made or took over, and
// deletes no others, neither by prune nor by cascade.

// owns reports whether a stored record is the source's own. The hand-made records that were exported with
// the file count from the start, so that prune deletes one that was dropped before the first apply.
func (a *applier) owns(r records.Record) bool {
	if owner := records.AppliedBy(r); owner != "" {
		return owner == a.source
	}
	return a.exportedHere && a.file.TakeOver != "" && a.file.Origin.Held(r)
}

// takes reports whether the source becomes the owner of a record in the file that has this owner now.
func (a *applier) takes(owner string) bool {
	return a.file.TakeOver == configfile.TakeAll || a.file.TakeOver == configfile.TakeUnowned && owner == ""
}

// keep puts a record of the file, and sets its owner, which is a field of it.
func (a *applier) keep(r records.Record, owner *string) error {
	old := a.base.Get(r.Key())
	*owner = records.AppliedBy(old)
	switch {
	case old == nil, *owner == a.source:
		*owner = a.source
	case *owner == "" && isBare(old):
		if !isBare(r) {
			*owner = a.source
		}
	case a.takes(*owner):
		*owner = a.source
		a.taken = append(a.taken, kindAndName(old))
	case a.source == "": // It is an edit by hand like any other.
	case *owner != "" && configfile.Show(old) != configfile.Show(r):
		return problem.New(problem.CodeOwnedElsewhere, "{record} is applied by source {source:quote}, and the two files would undo each other: change it there, or add `take_over: true` to this file",
			kindAndName(old), *owner)
	case a.file.TakeOver == configfile.TakeUnowned: // The file says that it leaves other sources' records to them.
	default:
		a.borrowed = append(a.borrowed, kindAndName(old))
	}
	a.draft.Put(r)
	a.listed = append(a.listed, r)
	return nil
}

// isBare reports whether a record states nothing, and exists only for others to refer to.
func isBare(r records.Record) bool {
	service, ok := r.(*records.Service)
	return ok && service.Bare()
}

// dropped returns, if the apply prunes, the records that the source owns and the file lacks.
func dropped[R records.Record](a *applier, all iter.Seq[R]) (gone []R) {
	for r := range all {
		switch {
		case !a.owns(r) || a.lines[r.Key()] > 0:
		case a.prune:
			gone = append(gone, r)
			if records.AppliedBy(r) == "" {
				a.prunedUnowned = append(a.prunedUnowned, kindAndName(r))
			}
		default:
			a.prunable = append(a.prunable, kindAndName(r))
		}
	}
	return gone
}

// checkCascades refuses to take away, with a team, a namespace or a service, what is not the source's own.
func (a *applier) checkCascades() error {
	var lost []string
	for _, c := range a.draft.Changes() {
		if c.After == nil && !a.owns(c.Before) && matters(c.Before, a.before.Forgotten) {
			lost = append(lost, fmt.Sprintf("%s (%s)", kindAndName(c.Before), ownedBy(records.AppliedBy(c.Before))))
		}
	}
	if len(lost) == 0 {
		return nil
	}
	slices.Sort(lost)
	return problem.New(problem.CodeWouldDeleteOthers, "the file drops a team, namespace or service, and that would delete records that are not its own: {records:few}. Delete them first, or keep what they refer to",
		lost)
}

// matters is false for a record whose removal loses nothing that anyone still has.
// forgotten reports whether a matched namespace has been deleted or replaced.
func matters(r records.Record, forgotten func(namespace string) bool) bool {
	switch r := r.(type) {
	case *records.Service:
		return !r.Bare() && !forgotten(r.Namespace)
	case *records.Bundle:
		return !forgotten(r.Namespace)
	case *records.Exception:
		return !forgotten(r.Source.Namespace) && (r.Target.Outside() || !forgotten(r.Target.Namespace))
	case *records.Retired, *records.Acknowledgement:
		return false
	case *records.Install, *records.Settings, *records.Guardrails, *records.Team, *records.Member, *records.Rule, *records.Approval, *records.Quarantine, *records.Channel:
	}
	return true
}

func (a *applier) warnOwners() {
	if len(a.taken) > 0 {
		a.warn("source %s takes over these records, which its prune deletes once the file drops them: %s", problem.Quote(a.source), problem.Few(a.taken))
	}
	if len(a.prunedUnowned) > 0 {
		a.warn("prune deletes these records, which were made by hand, since they were exported with this file and it no longer lists them: %s", problem.Few(a.prunedUnowned))
	}
	if len(a.borrowed) > 0 {
		a.warn("these records were not made by source %s, so its prune never deletes them, unless the file says `take_over: unowned` (or `true`, for those of another source): %s", problem.Quote(a.source), problem.Few(a.borrowed))
	}
}

// warnApplied says when a change is to a record that another config source owns.
func (ch *change) warnApplied(changes []records.Change) {
	sources := sets.New[string]()
	for _, c := range changes {
		owner := records.AppliedBy(c.Before)
		taken := c.After != nil && records.AppliedBy(c.After) != owner
		if owner != "" && owner != ch.source && !taken && !sources.Has(owner) && asInFile(c.Before) != asInFile(c.After) {
			sources.Insert(owner)
			if switches := onlySwitches(c); switches != "" {
				ch.warn("team %s is %s: the next apply undoes this only if that file states the team's %s", c.Key.ID, ownedBy(owner), switches)
			} else {
				ch.warn("this changes a record that is %s: the next apply undoes whatever that file says otherwise, so change the file too", ownedBy(owner))
			}
		}
	}
}

// asInFile leaves out a suspension, which no apply undoes.
func asInFile(r records.Record) string {
	if e, ok := r.(*records.Exception); ok {
		resumed := new(*e)
		resumed.Suspension = nil
		r = resumed
	}
	return configfile.Show(r)
}

// onlySwitches names what changes of those fields of a team that a file leaves alone unless it states them.
// It returns "" if anything else changes that a file says of the team.
func onlySwitches(c records.Change) string {
	was, _ := c.Before.(*records.Team)
	is, _ := c.After.(*records.Team)
	if was == nil || is == nil {
		return ""
	}
	switched := new(*was)
	switched.Isolation, switched.Egress, switched.Labels = is.Isolation, is.Egress, is.Labels
	switched.BlocksPlatform, switched.BlocksOwnTeam = is.BlocksPlatform, is.BlocksOwnTeam
	if configfile.Show(switched) != configfile.Show(is) {
		return ""
	}
	var names []string
	note := func(name string, same bool) {
		if !same {
			names = append(names, name)
		}
	}
	note("isolation", was.Isolation == is.Isolation)
	note("egress", was.Egress.OrOpen() == is.Egress.OrOpen())
	note("admit_platform", was.BlocksPlatform == is.BlocksPlatform)
	note("admit_own_team", was.BlocksOwnTeam == is.BlocksOwnTeam)
	note("labels", maps.Equal(was.Labels, is.Labels))
	return strings.Join(names, " or ")
}
