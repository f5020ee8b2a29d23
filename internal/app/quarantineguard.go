package app

import (
	"iter"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file keeps every other change from ending a quarantine, or from seeming to.

// keepsQuarantines refuses a change that takes pods out of any quarantine but the one with the id except.
func keepsQuarantines(before, after view.View, except string) error {
	for q := range before.Records.Quarantines("") {
		if q.ID == except {
			continue
		}
		if how := escape(before, after, q); how != "" {
			return problem.New(problem.CodeQuarantined, "{name} is quarantined, and this would {reason}: lift the quarantine first", quarantined(q), how).With("id", q.ID)
		}
	}
	return nil
}

// escape completes "this would ...", or returns "" if q covers afterwards all that it did.
func escape(before, after view.View, q *records.Quarantine) string {
	was, is := before.Records.Team(q.Team), after.Records.Team(q.Team)
	switch kept := after.Records.Quarantine(q.ID); {
	case is == nil:
		return "delete the team"
	case kept == nil:
		return "end that"
	case kept != q:
		return "change that"
	}
	covered := []string{q.Namespace}
	if q.WholeTeam() {
		// Whatever a pattern is seen to match, since the facts may be behind.
		for _, pattern := range was.Patterns {
			if !slices.Contains(is.Patterns, pattern) {
				return "take the pattern " + pattern + " out of the team"
			}
		}
		covered = before.Namespaces(was)
	}
	for _, namespace := range covered {
		if inTeam(before, namespace, q.Team) && !inTeam(after, namespace, q.Team) {
			return "take namespace " + namespace + " out of the team"
		}
	}
	return ""
}

// inTeam includes a namespace that a pattern matches and the facts do not show.
func inTeam(v view.View, namespace, team string) bool {
	owner := v.Records.Owner(namespace)
	return owner != nil && owner.Name == team && v.Place(namespace).Retired == nil
}

// quarantined names what a quarantine covers, such as "team shop" or "shop/web".
func quarantined(q *records.Quarantine) string { return q.Subject().InWords() }

func (ch *change) warnQuarantinesStay(all iter.Seq[*records.Quarantine]) {
	var names []string
	for q := range all {
		names = append(names, quarantined(q))
	}
	if len(names) > 0 {
		ch.warn("these stay quarantined until that is lifted: %s", problem.Few(names))
	}
}

// warnSwitchedInQuarantine is for a change that switches isolation, and so might be taken to open what is quarantined.
func (ch *change) warnSwitchedInQuarantine() {
	stops := ch.before.Records.Settings().IsolationEnabled && !ch.Records.Settings().IsolationEnabled
	ch.warnQuarantinesStay(func(yield func(*records.Quarantine) bool) {
		for q := range ch.Records.Quarantines("") {
			was := ch.before.Records.Team(q.Team)
			switched := was != nil && was.Isolation != ch.Records.Team(q.Team).Isolation
			if (stops || switched) && !yield(q) {
				return
			}
		}
	})
}
