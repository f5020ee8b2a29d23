package app

import (
	"cmp"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file decides whether a later change stands in the way of a revert.

// checkLater names the newest change in the way, which is the one to revert first.
func checkLater(log postgres.RevisionLog) error {
	var newest postgres.LaterChange
	var record records.Record
	implied := impliedChanges(log)
	for _, c := range log.Changes {
		if implied[c.Key] {
			continue
		}
		for _, later := range standing(log, c.Later) {
			if later.Revision > newest.Revision {
				newest, record = later, cmp.Or(c.After, c.Before)
			}
		}
	}
	if record == nil {
		return nil
	}
	if newest.Reverts == log.Revision {
		return problem.New(problem.CodeChangedSince, "revision {revision} has been reverted already: in revision {later_revision}, {actor} undid its change to {record:600}",
			log.Revision, newest.Revision, newest.Actor, records.InWords(record)).With("entry", newest.Entry)
	}
	return problem.New(problem.CodeChangedSince,
		"revision {revision} cannot be reverted: in revision {later_revision}, {actor} also changed {record:600}. Revert that one first, or make the change by hand",
		log.Revision, newest.Revision, newest.Actor, records.InWords(record)).With("entry", newest.Entry)
}

// standing returns the later changes of one record that are still in effect. A change and its revert cancel each
// other, and reverting that revert brings the change back. Bulkhead's own bookkeeping does not count.
func standing(log postgres.RevisionLog, later []postgres.LaterChange) (inEffect []postgres.LaterChange) {
	origin := map[int64]int64{log.Revision: cmp.Or(log.Reverts, log.Revision)}
	for _, c := range later {
		if c.Actor == postgres.SystemActor || onlyPins(c.Change) {
			continue
		}
		origin[c.Revision] = cmp.Or(origin[c.Reverts], c.Reverts, c.Revision)
		undone := slices.IndexFunc(inEffect, func(earlier postgres.LaterChange) bool { return origin[earlier.Revision] == origin[c.Revision] })
		if undone < 0 {
			inEffect = append(inEffect, c)
		} else {
			inEffect = slices.Delete(inEffect, undone, undone+1)
		}
	}
	return inEffect
}

// impliedChanges returns the keys of what a revision changed only so that its other records could refer to it: a team's
// entries for matched namespaces, and the services that its exceptions registered. Later records may share those.
func impliedChanges(log postgres.RevisionLog) map[records.Key]bool {
	ends := map[records.Key]bool{}
	for _, c := range log.Changes {
		for _, version := range []records.Record{c.Before, c.After} {
			if e, is := version.(*records.Exception); is {
				for _, service := range servicesOf(e) {
					ends[service.Key()] = true
				}
			}
		}
	}
	implied := map[records.Key]bool{}
	for _, c := range log.Changes {
		// A revert of the exception removes such a service again, which is as little of a decision.
		registered := c.Before == nil && isBare(c.After) || log.Reverts != 0 && c.After == nil && isBare(c.Before)
		if onlyPins(c.Change) || registered && ends[c.Key] {
			implied[c.Key] = true
		}
	}
	return implied
}

// servicesOf returns the services at an exception's ends, with only their names.
func servicesOf(e *records.Exception) (services []*records.Service) {
	if e.Source.Service != "" {
		services = append(services, &records.Service{Team: e.Source.Team, Namespace: e.Source.Namespace, Name: e.Source.Service})
	}
	if e.Target.Service != "" {
		services = append(services, &records.Service{Team: e.Target.Team, Namespace: e.Target.Namespace, Name: e.Target.Service})
	}
	return services
}

// onlyPins reports whether a change is to a team, and only to its entries for matched namespaces.
func onlyPins(c records.Change) bool {
	was, _ := c.Before.(*records.Team)
	is, _ := c.After.(*records.Team)
	return was != nil && is != nil && records.Same(withoutPins(was), withoutPins(is))
}

func withoutPins(t *records.Team) *records.Team {
	t = new(*t)
	t.Namespaces = slices.DeleteFunc(append([]records.Namespace{}, t.Namespaces...), func(n records.Namespace) bool { return n.Origin == records.Matched })
	return t
}

// stillNeeded says that a later record would be lost with something that the revert removes.
// It becomes a refusal once the audit log has said who made that record.
type stillNeeded struct {
	by records.Record
	// removed is in words.
	removed string
}

func (n *stillNeeded) Error() string { return records.InWords(n.by) + " depends on " + n.removed }

func (n *stillNeeded) refusal(revision int64, later postgres.LaterChange) error {
	return problem.New(problem.CodeChangedSince,
		"revision {revision} cannot be reverted: in revision {later_revision}, {actor} added or changed {record:600}, which would be lost with {name:600}. Revert or delete that first",
		revision, later.Revision, cmp.Or(later.Actor, "someone"), records.InWords(n.by), n.removed).With("entry", later.Entry)
}
