package app

import (
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file compares a stored exception with those of a file, to find the one that an author meant to narrow.

// overlap is how an exception relates to another. A higher value is more likely to be a forgotten original.
type overlap int

const (
	apart overlap = iota
	overlapping
	sameEnds
	widerEnds
)

// extent is an exception with what comparing it needs, worked out once.
type extent struct {
	*records.Exception
	snapshot   *records.Snapshot
	sourceTeam string
	// sourcePods are the labels that narrow a namespace, or those of a service's pods.
	sourcePods labels.Set
	// addresses and reached are set for a range as the source, and as the target.
	addresses, reached netip.Prefix
	// podPorts is nil if some are not known.
	podPorts []records.Port
}

func extentOf(s query.Scope, e *records.Exception) *extent {
	x := &extent{Exception: e, snapshot: s.Records, sourceTeam: s.SourceTeam(e.Source), sourcePods: e.Source.PodLabels(), podPorts: podPortsOf(s, e)}
	if e.Source.Kind == records.FromService {
		x.sourcePods = s.Service(e.Source.Namespace, e.Source.Service).Selector
	}
	if e.Source.Kind == records.FromCIDR {
		x.addresses, _ = netip.ParsePrefix(e.Source.CIDR) // It was checked when it was stored.
	}
	if e.Target.Kind == records.ToCIDR {
		x.reached, _ = netip.ParsePrefix(e.Target.CIDR)
	}
	return x
}

func podPortsOf(s query.Scope, e *records.Exception) (ports []records.Port) {
	if e.Target.Service == "" {
		return e.Ports
	}
	service := s.Service(e.Target.Namespace, e.Target.Service)
	opened := service.Ports
	if len(e.Ports) > 0 {
		opened = nil
	}
	for _, p := range e.Ports {
		matching := service.Matching(p)
		if len(matching) == 0 {
			return nil
		}
		opened = append(opened, matching...)
	}
	for _, p := range opened {
		if len(p.PodPorts) == 0 {
			return nil
		}
		for _, number := range p.PodPorts {
			ports = append(ports, records.Port{Port: number, Protocol: p.Protocol})
		}
	}
	return ports
}

// against says how x relates to y. Between the same ends, ports play no part: other ports may be the edit itself.
func (x *extent) against(y *extent) overlap {
	switch {
	case x.Source == y.Source && x.Target == y.Target:
		return sameEnds
	case !x.maySharePorts(y), !x.meetsSource(y), !x.meetsTarget(y):
		return apart
	case x.holdsSource(y) && x.holdsTarget(y):
		return widerEnds
	}
	return overlapping
}

func (x *extent) maySharePorts(y *extent) bool {
	ours, theirs := x.podPorts, y.podPorts
	if x.Target == y.Target && (ours == nil || theirs == nil) {
		ours, theirs = x.Ports, y.Ports
	}
	return len(ours) == 0 || len(theirs) == 0 || slices.ContainsFunc(ours, func(p records.Port) bool {
		return slices.ContainsFunc(theirs, func(o records.Port) bool { return mayShare(p, o) })
	})
}

// mayShare takes it that a name can stand for any number, and that two names stand for different ones.
func mayShare(p, o records.Port) bool {
	switch {
	case p.Protocol != o.Protocol:
		return false
	case p.Named != "" || o.Named != "":
		return p.Named == o.Named || p.Named == "" || o.Named == ""
	}
	return p.Port <= max(o.Port, o.EndPort) && o.Port <= max(p.Port, p.EndPort)
}

// extents is a set of exceptions in which those near another are quick to find.
type extents struct {
	// byTeam holds them by their target's team, and then by their target. Those that lead outside the teams
	// are all under their source's team and the zero target.
	byTeam map[string]map[records.Target][]*extent
	// teamless holds those that have a selector in place of that team.
	teamless, all []*extent
}

// place returns the keys of byTeam.
func (x *extent) place() (team string, target records.Target) {
	if x.Target.Outside() {
		return x.sourceTeam, records.Target{}
	}
	return x.Target.Team, x.Target
}

func (all *extents) add(x *extent) {
	all.all = append(all.all, x)
	team, target := x.place()
	if team == "" {
		all.teamless = append(all.teamless, x)
		return
	}
	if all.byTeam == nil {
		all.byTeam = map[string]map[records.Target][]*extent{}
	}
	if all.byTeam[team] == nil {
		all.byTeam[team] = map[records.Target][]*extent{}
	}
	all.byTeam[team][target] = append(all.byTeam[team][target], x)
}

// near returns lists of the exceptions whose target may overlap that of x.
func (all *extents) near(x *extent) [][]*extent {
	team, target := x.place()
	switch byTarget := all.byTeam[team]; {
	case team == "":
		return [][]*extent{all.all}
	case x.Target.Outside():
		return [][]*extent{all.teamless, byTarget[target]}
	case target.WholeTeam():
		return slices.AppendSeq([][]*extent{all.teamless}, maps.Values(byTarget))
	default:
		return [][]*extent{all.teamless, byTarget[target], byTarget[records.Target{Team: team}]}
	}
}
