// Package wire converts between records and the API's models, where that does not depend on who asks.
package wire

import (
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// OrEmpty turns nil into an empty list, which JSON does not write as null.
func OrEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// TimeOrNull turns nil into null.
func TimeOrNull(t *time.Time) nullable.Nullable[time.Time] {
	if t == nil {
		return nullable.NewNullNullable[time.Time]()
	}
	return nullable.NewNullableWithValue(*t)
}

// Value returns the zero value for null.
func Value[T any](n nullable.Nullable[T]) T {
	v, _ := n.Get()
	return v
}

// Source returns the source of an exception.
func Source(s records.Source) api.Source {
	return api.Source{Kind: api.SourceKind(s.Kind), Team: s.Team, Namespace: s.Namespace, Service: s.Service, Cidr: s.CIDR, Teams: s.Teams, Pods: s.Pods}
}

// Target returns the target of an exception.
func Target(t records.Target) api.Target {
	return api.Target{Team: t.Team, Namespace: t.Namespace, Service: t.Service, Kind: api.TargetKind(t.Kind), Cidr: t.CIDR, Domain: t.Domain, Teams: t.Teams}
}

// TargetKind also spells out the kinds that Target leaves out.
func TargetKind(t records.Target) api.TargetKind {
	switch {
	case t.Outside():
		return api.TargetKind(t.Kind)
	case t.ManyTeams():
		return api.TargetKindTeams
	case t.WholeTeam():
		return api.TargetKindTeam
	}
	return api.TargetKindService
}

// Ports returns ports, never as nil.
func Ports(ports []records.Port) []api.Port {
	shown := make([]api.Port, len(ports))
	for i, p := range ports {
		shown[i] = api.Port{Port: p.Port, Protocol: p.Protocol, EndPort: p.EndPort, Name: p.Named}
	}
	return shown
}

// RecordPorts is the reverse of Ports. It validates nothing.
func RecordPorts(given []api.Port) []records.Port {
	ports := make([]records.Port, len(given))
	for i, p := range given {
		ports[i] = records.Port{Port: p.Port, Protocol: p.Protocol, EndPort: p.EndPort, Named: p.Name}
	}
	return ports
}

// Suggestion returns an exception, which may be nil, as a request to create it.
func Suggestion(e *records.Exception) *api.NewException {
	if e == nil {
		return nil
	}
	return &api.NewException{Source: Source(e.Source), Target: Target(e.Target), Ports: Ports(e.Ports), Reason: e.Reason}
}

// SuggestionWith is Suggestion for an exception whose services may be yet to be registered.
func SuggestionWith(e *records.Exception, sourceSelector, targetSelector map[string]string) *api.NewException {
	shown := Suggestion(e)
	shown.SourceSelector = sourceSelector
	shown.TargetSelector = targetSelector
	return shown
}
