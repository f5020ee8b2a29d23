package usage

import (
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says when access was in force. A record forgets its suspensions, and never knows that it was dormant or deleted.

// forgetAfter is how long the last use of access that is gone stays stored.
const forgetAfter = 400 * 24 * time.Hour

func inForce(e *records.Exception, closed traffic.ClosedPeriod, at time.Time) bool {
	since := e.CreatedAt
	if r := e.LastRequest; r != nil && !r.Edit && r.DecidedAt != nil {
		since = *r.DecidedAt
	}
	if closed.Lasts() && !at.Before(e.UpdatedAt) {
		closed = traffic.ClosedPeriod{} // The record, and whether it has policies, say more about the present.
	}
	return e.State == records.Approved && !at.Before(since) && !e.Expired(at) && (e.Suspension == nil || at.Before(e.Suspension.At)) && !closed.Contains(at)
}

// OpenNodePorts yields the Services of a team that are open to everyone while it is isolated.
func OpenNodePorts(v view.View, t *records.Team) iter.Seq[*facts.Service] {
	v.AsIfIsolated = true
	return func(yield func(*facts.Service) bool) {
		for _, namespace := range v.Namespaces(t) {
			p := v.Place(namespace)
			for _, service := range v.Facts.Services.In(namespace) {
				if len(netpol.NodePortPolicies(v, p, service)) > 0 && !yield(service) {
					return
				}
			}
		}
	}
}

// AdmitsPlatform reports whether a team, while it is isolated, admits any platform namespace.
func AdmitsPlatform(v view.View, t *records.Team) bool {
	listed := v.Records.Settings().PlatformNamespaces
	return !t.BlocksPlatform && (listed == nil || len(listed) > 0)
}

// ChangedPeriods returns the closed periods that have begun or ended since the last check, and the keys to forget.
// Dormant holds the ids of the dormant exceptions.
func ChangedPeriods(v view.View, dormant sets.Set[string], stored map[traffic.AccessKey]traffic.Use, lastCheck time.Time) (map[traffic.AccessKey]traffic.ClosedPeriod, []traffic.AccessKey) {
	changed := map[traffic.AccessKey]traffic.ClosedPeriod{}
	present := make(sets.Set[traffic.AccessKey], len(stored))
	for e := range v.Records.Exceptions("") {
		key := traffic.ExceptionKey(e.ID)
		present.Insert(key)
		use, known := stored[key]
		switch from := closedSince(e, dormant.Has(e.ID), v.Now); {
		case !from.IsZero() && !use.Closed.Lasts():
			changed[key] = traffic.ClosedPeriod{From: from}
		case from.IsZero() && use.Closed.Lasts():
			changed[key] = traffic.ClosedPeriod{From: use.Closed.From, Until: latest(use.Closed.From, lastCheck, e.UpdatedAt)}
		case !known:
			changed[key] = traffic.ClosedPeriod{} // So that its deletion is noticed.
		}
	}
	open := func(key traffic.AccessKey) {
		present.Insert(key)
		if closed := stored[key].Closed; closed.Until.IsZero() {
			changed[key] = traffic.ClosedPeriod{From: closed.From, Until: v.Now}
		}
	}
	for t := range v.Records.Teams("") {
		if AdmitsPlatform(v, t) && !v.Records.Quarantined(t.Name) {
			open(traffic.PlatformKey(t.Name))
		}
		for service := range OpenNodePorts(v, t) {
			open(traffic.NodePortKey(service.Namespace, service.Name))
		}
	}
	var forget []traffic.AccessKey
	for key, use := range stored {
		switch {
		case present.Has(key):
		case !use.Closed.Lasts():
			changed[key] = traffic.ClosedPeriod{From: v.Now}
		case v.Now.Sub(use.Closed.From) > forgetAfter:
			forget = append(forget, key)
		}
	}
	return changed, forget
}

// closedSince returns zero for an exception that is in force.
func closedSince(e *records.Exception, dormant bool, now time.Time) time.Time {
	switch {
	case e.State != records.Approved:
		return e.CreatedAt
	case e.Suspension != nil:
		return e.Suspension.At
	case e.Expired(now):
		return *e.ExpiresAt
	case dormant:
		return now
	}
	return time.Time{}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
