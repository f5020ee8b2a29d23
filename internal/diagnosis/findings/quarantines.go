package findings

import (
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// quarantine keeps one in sight for as long as it lasts.
func (f *finder) quarantine(q *records.Quarantine) {
	severity, state := Critical, ""
	switch openings := netpol.QuarantineOpenings(f.now, q); {
	case f.plugin.Cannot(plugin.Enforces):
		state = "That blocks nothing, because " + f.plugin.Fact(plugin.Enforces).Note + "."
	case !netpol.QuarantineApplied(f.now, q):
		state = "The cluster does not hold all of its policies yet. If this lasts, `bulkhead sync status` says why."
	case len(openings) > 0:
		state = "Policies that are not Bulkhead's can still let traffic through: " + list(openings) + ". Delete them."
	case f.FactsStale:
		severity, state = Warning, "It is unknown whether its policies are still in place, because Bulkhead cannot read the cluster."
	default:
		severity, state = Warning, "Lift it when the incident is over."
	}
	f.add(Quarantined, severity, q.Namespace, "Quarantine/"+q.ID, "%s has quarantined %s. %s For its reason and what still gets through, run `bulkhead quarantine get %s`",
		q.StartedBy, q.Subject().InWords(), state, q.ID).Team = q.Team
}

// isQuarantined reports whether a quarantine covers all of a service's pods.
func (f *finder) isQuarantined(namespace, service string) bool {
	return f.Records.Count(records.KindQuarantine) > 0 && f.QuarantineOf(f.PlaceholderPod(namespace, f.Service(namespace, service).Selector)) != nil
}
