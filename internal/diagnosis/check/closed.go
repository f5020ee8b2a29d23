package check

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says which records close a pod. It goes by the records, whether or not the cluster holds their policies.

// QuarantineOf returns a quarantine that covers a pod, or nil. That of its whole team comes first.
// No policy applies to a pod on the host network, although it may be covered.
func (w *World) QuarantineOf(pod reach.End) (found *records.Quarantine) {
	if pod.Namespace == "" || w.Records.Count(records.KindQuarantine) == 0 {
		return nil
	}
	covers := func(selector map[string]string) bool { return reach.HasLabels(pod.Labels, selector) }
	for q := range w.Records.QuarantinesOf(w.TeamOf(pod.Namespace)) {
		if q.WholeTeam() {
			return q
		}
		if found == nil && q.Namespace == pod.Namespace && slices.ContainsFunc(netpol.QuarantineSelectors(w.View, q), covers) {
			found = q
		}
	}
	return found
}

// Quarantined reports whether a quarantine closes either end of a connection.
func (w *World) Quarantined(c reach.Connection) bool {
	closed := func(end reach.End) bool { return end.Kind == reach.Pod && w.QuarantineOf(end) != nil }
	return closed(c.Source) || closed(c.Target)
}

// StrictServicesOf returns the strict services that close a pod while its team is isolated.
func (w *World) StrictServicesOf(pod reach.End) (services []view.Service) {
	if pod.Kind != reach.Pod {
		return nil
	}
	for s := range w.Records.StrictIn(pod.Namespace) {
		selector := netpol.StrictSelector(w.View, s.Namespace, s.Name)
		if len(selector) > 0 && reach.HasLabels(pod.Labels, selector) {
			services = append(services, w.Service(s.Namespace, s.Name))
		}
	}
	return services
}
