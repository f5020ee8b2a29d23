package app

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// reverter drafts the undoing of a revision whose records have no later change in effect. It first puts every record
// back with no cascade, since one revision can move a namespace between two teams, and then checks the whole result.
type reverter struct {
	*change
	log  postgres.RevisionLog
	base *records.Snapshot
	// logged holds the revision's changes.
	logged map[records.Key]postgres.LoggedChange
	// retiredNow holds the namespaces that the revert retires, and that were not retired before the revision.
	retiredNow  sets.Set[string]
	notRestored []string
}

func newReverter(ch *change, log postgres.RevisionLog) *reverter {
	r := &reverter{change: ch, log: log, base: ch.draft.Base(), logged: map[records.Key]postgres.LoggedChange{}, retiredNow: sets.New[string]()}
	for _, c := range log.Changes {
		r.logged[c.Key] = c
	}
	return r
}

func (r *reverter) run() error {
	r.draft.Reverting(r.log.Revision)
	r.putBack()
	for _, step := range []func() error{r.placeNamespaces, r.checkPlatform, r.checkDependents, r.checkRestored} {
		if err := step(); err != nil {
			return err
		}
	}
	changes := r.draft.Changes()
	if len(changes) == 0 {
		return r.refuse("%s", strings.Join(append([]string{"nothing of it is left to undo."}, r.notRestored...), " "))
	}
	r.warnOfEffects(changes)
	r.noteOperations()
	r.notRestored = capped(r.notRestored, "There are %d more.")
	r.warnings = capped(r.warnings, "there are %d more warnings")
	return nil
}

func (r *reverter) putBack() {
	implied := impliedChanges(r.log)
	for _, c := range r.log.Changes {
		current := r.base.Get(c.Key)
		switch {
		case c.Key.Kind == records.KindInstall:
			r.leaveOut("The end of a hold stays: this database is still the truth about the cluster.")
		case c.Key.Kind == records.KindQuarantine && c.After != nil:
			if current != nil {
				r.leaveOut("The %s stays: only lifting it ends it.", records.InWords(current))
			}
		case implied[c.Key] && current != nil:
			// Later records may use it. See dropUnusedServices.
		case c.Before == nil:
			r.draft.Drop(c.Key)
		case c.After != nil && current == nil && c.Key.Kind != records.KindRetired:
			r.leaveOut("The %s has gone since, with its namespace.", records.InWords(c.Before))
		case c.Key.Kind == records.KindChannel:
			r.draft.Restore(r.earlierChannel(c), c.CreatedAt)
		default:
			r.draft.Restore(r.takenOver(earlierVersion(c, current), current), r.createdAt(c))
		}
	}
	r.dropUnusedServices(implied)
}

func (r *reverter) dropUnusedServices(implied map[records.Key]bool) {
	for _, c := range r.log.Changes {
		service := r.Records.Get(c.Key)
		if implied[c.Key] && c.Before == nil && isBare(service) && len(r.Records.Dependents(service)) == 0 {
			r.draft.Drop(c.Key)
		}
	}
}

// earlierVersion returns the record before a change. An earlier release logged no approver, so the present one is kept if the terms are the same.
func earlierVersion(c postgres.LoggedChange, current records.Record) records.Record {
	was, _ := c.Before.(*records.Exception)
	is, _ := current.(*records.Exception)
	if was == nil || is == nil || was.Signoff != nil || c.After == nil || c.After.(*records.Exception).Signoff != nil || was.State != is.State || !was.SameGrant(is) {
		return c.Before
	}
	was = new(*was)
	was.Signoff = is.Signoff
	return was
}

// takenOver names the caller in a quarantine or a suspension that comes back, or whoever ended it could do so again.
func (r *reverter) takenOver(version, current records.Record) records.Record {
	if q, is := version.(*records.Quarantine); is {
		q = new(*q)
		q.StartedBy = r.Caller.Name
		return q
	}
	e, _ := version.(*records.Exception)
	stored, _ := current.(*records.Exception)
	if e == nil || e.Suspension == nil || stored == nil || stored.Suspension != nil {
		return version
	}
	e = new(*e)
	e.Suspension = &records.Suspension{By: r.Caller.Name, At: r.draft.Now, Reason: e.Suspension.Reason}
	return e
}

// createdAt is zero for a team whose name another team has had since. Its members would see that one's history.
func (r *reverter) createdAt(c postgres.LoggedChange) time.Time {
	if c.Key.Kind == records.KindTeam && slices.ContainsFunc(c.Later, func(l postgres.LaterChange) bool { return l.Before == nil && l.Reverts == 0 }) {
		return time.Time{}
	}
	return c.CreatedAt
}

// checkDependents refuses to take a later record away with one that the revision created.
func (r *reverter) checkDependents() error {
	for _, c := range r.draft.Changes() {
		if c.After != nil {
			continue
		}
		removed := c.Before
		switch gone := removed.(type) {
		case *records.Retired:
			r.draft.Remove(gone) // What was acknowledged of a retirement ends with it.
			continue
		case *records.Team:
			removed = &records.Team{Name: gone.Name} // Its namespaces may be another team's by now, and placeNamespaces has seen to them.
		}
		if err := r.clear(r.Records.Dependents(removed), records.InWords(c.Before)); err != nil {
			return err
		}
	}
	return nil
}

// clear deletes dependents if they are only services that state nothing.
func (r *reverter) clear(dependents []records.Record, removed string) error {
	var newest records.Record
	for _, dependent := range dependents {
		if isBare(dependent) {
			r.draft.Drop(dependent.Key())
		} else if newest == nil || records.RevisionOf(dependent) > records.RevisionOf(newest) {
			newest = dependent
		}
	}
	switch {
	case newest == nil:
		return nil
	case newest.Key().Kind == records.KindQuarantine:
		return r.refuse("that would end the %s: lift it first", records.InWords(newest))
	case records.RevisionOf(newest) == r.draft.Revision:
		return r.refuse("%s needs %s, which the revert removes", records.InWords(newest), removed)
	}
	return &stillNeeded{newest, removed}
}

func (r *reverter) warnOfEffects(changes []records.Change) {
	for _, c := range changes {
		switch restored := c.After.(type) {
		case *records.Team:
			r.warnTeam(restored)
		case *records.Channel:
			r.warnChannelWidened(restored)
		case *records.Settings:
			r.warnEgressSettings(r.base.Settings())
		case *records.Exception:
			if restored.Expired(r.Now) {
				r.warn("the %s has expired, so it opens nothing", records.InWords(restored))
			}
			r.warnEndsChanged(restored)
		}
	}
	r.warnings = append(r.warnings, r.strictWarnings()...)
}

// warnEndsChanged is about a service that someone has changed while the exception did not use it, which needs fewer rights.
func (r *reverter) warnEndsChanged(e *records.Exception) {
	if stored := r.base.Exception(e.ID); stored != nil && stored.Source == e.Source && stored.Target == e.Target {
		return
	}
	for _, end := range servicesOf(e) {
		if service := r.Records.Service(end.Namespace, end.Name); service.Revision > r.log.Revision && service.Revision < r.draft.Revision && !service.Bare() {
			r.warn("%s was changed since, in revision %d, so the %s may now open other pods or ports than were approved", records.InWords(service), service.Revision, records.InWords(e))
		}
	}
}

// noteOperations is for someone who took the number from such an entry.
func (r *reverter) noteOperations() {
	kinds := sets.New[string]()
	for _, e := range r.log.Operations {
		kinds.Insert(e.Kind)
	}
	if kinds.Len() > 0 {
		r.leaveOut("The audit log's entries of the kind %s with this number are not part of the revision, and are not undone.", strings.Join(sets.List(kinds), " and "))
	}
}

func (r *reverter) leaveOut(format string, args ...any) {
	r.notRestored = append(r.notRestored, fmt.Sprintf(format, args...))
}

func (r *reverter) refuse(format string, args ...any) error {
	return notRevertible(r.log.Revision, format, args...)
}

func capped(sentences []string, rest string) []string {
	if more := len(sentences) - maxApplyWarnings; more > 0 {
		return append(sentences[:maxApplyWarnings], fmt.Sprintf(rest, more))
	}
	return sentences
}
