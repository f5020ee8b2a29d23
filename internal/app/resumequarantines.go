package app

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

// warnLostQuarantines is for the end of a hold, after which the cluster follows a database that may be older than a quarantine.
func (ch *change) warnLostQuarantines() {
	if ch.FactsStale || !ch.FactsLoaded {
		ch.warn("Bulkhead could not read the cluster, so it is unknown whether resuming ends a quarantine that this database does not have")
	}
	if lost := lostQuarantines(ch.View); len(lost) > 0 {
		ch.warn("resuming ends the quarantine of pods in namespace %s, which this database does not have. To keep it, start it again before you resume", problem.Few(lost))
	}
}

// lostQuarantines returns the namespaces that have a quarantine's policy for which the records do not call.
func lostQuarantines(v view.View) (namespaces []string) {
	for _, namespace := range v.Facts.Namespaces.In("") {
		live := v.Facts.Policies.Prefixed(namespace.Name, naming.Prefix+naming.KindQuarantine)
		if len(live) == 0 {
			continue
		}
		p := v.Place(namespace.Name)
		if p.Team != nil && v.Records.Quarantined(p.Team.Name) {
			continue
		}
		wanted := reconciler.Policies(v, p.Name)
		if slices.ContainsFunc(kinds.Objects(live), func(o kinds.Object) bool {
			return v.Ours(p, o) && !slices.ContainsFunc(wanted, func(w kinds.Object) bool { return w.GetName() == o.GetName() })
		}) {
			namespaces = append(namespaces, p.Name)
		}
	}
	return namespaces
}
