package plan

import (
	"cmp"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says which plans depend on what pods a namespace has. Those are few: named ports, strict services and quarantines.

// dependingOnPod takes a change without a pod for a new list of them all.
func (o Observed) dependingOnPod(v view.View) []Key {
	if !v.Records.HasNamedPorts() {
		return nil
	}
	before, _ := o.Before.(*facts.PackedPod)
	after, _ := o.After.(*facts.PackedPod)
	if before == nil && after == nil {
		return ends(v, v.Records.WithNamedPorts())
	}
	if before.Like(after) {
		return nil
	}
	p := v.Place(cmp.Or(after, before).Namespace())
	// Only the first pod of a workload to come, and the last to go, change what is declared.
	if p.Team == nil || (before == nil || v.Pods.CountLike(p.Name, before) > 0) && (after == nil || v.Pods.CountLike(p.Name, after) > 1) {
		return nil
	}
	return dependingOnNames(v, p)
}

// dependingOnNames returns the keys that depend on the port names that are declared in a namespace.
func dependingOnNames(v view.View, p view.Placement) (keys []Key) {
	for e := range v.Records.WithNamedPorts() {
		if v.LeadsInto(e.Target, p) {
			keys = slices.Concat(keys, []Key{Namespace(p.Name)}, Namespaces(v.RestrictedCallers(e.Source)))
		}
	}
	return keys
}

// dependingOnSelector returns the restricted namespaces that leave a service's pods out, if it is strict or quarantined.
func dependingOnSelector(v view.View, namespace, name string) []Key {
	record := v.Records.Service(namespace, name)
	if !v.Records.HasRestricted() || (record == nil || !record.Strict) && v.Records.Count(records.KindQuarantine) == 0 {
		return nil
	}
	p := v.Place(namespace)
	if p.Team == nil || (record == nil || !record.Strict) && v.Records.QuarantineOver(records.Target{Team: p.Team.Name, Namespace: namespace, Service: name}) == nil {
		return nil
	}
	return callersInto(v, p)
}

// dependingOnClosed returns what depends on a team only while it is quarantined, or has a strict service.
func dependingOnClosed(v view.View, t *records.Team) (keys []Key) {
	if v.Records.Quarantined(t.Name) {
		for _, name := range v.Namespaces(t) {
			keys = append(keys, targets(v, v.Records.FromNamespace(name))...)
		}
	}
	for s := range v.Records.ServicesOf(t.Name) {
		if s.Strict {
			keys = append(keys, callers(v, v.Records.IntoServicesIn(s.Namespace))...)
		}
	}
	return keys
}

// callersInto returns the restricted namespaces whose policies name pods of a team's namespace.
func callersInto(v view.View, p view.Placement) []Key {
	own := v.RestrictedCallers(records.Source{Kind: records.FromTeam, Team: p.Team.Name})
	return append(callers(v, slices.Values(v.ExceptionsInto(p))), Namespaces(own)...)
}

// Quarantined returns the namespaces that hold a quarantine's own policies.
func Quarantined(v view.View, q *records.Quarantine) []Key { return target(v, q.Subject()) }

// dependingOnQuarantine includes the other ends of the team's exceptions, which close too.
func dependingOnQuarantine(v view.View, q *records.Quarantine) []Key {
	keys := Quarantined(v, q)
	team := v.Records.Team(q.Team)
	if team == nil {
		return keys
	}
	for _, e := range v.ExceptionsOf(q.Team) {
		if slices.ContainsFunc(v.Namespaces(team), func(name string) bool { return v.CallsFrom(e.Source, view.Placement{Name: name, Team: team}) }) {
			keys = append(keys, target(v, e.Target)...)
		}
	}
	for _, p := range v.TargetPlaces(q.Subject()) {
		keys = append(keys, callersInto(v, p)...)
	}
	return append(keys, Namespaces(v.RestrictedCallers(records.Source{Kind: records.FromTeam, Team: q.Team}))...)
}
