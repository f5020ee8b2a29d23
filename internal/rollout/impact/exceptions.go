package impact

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file compares the connections that the exceptions into the teams declare.

// maxPairs is the most pairs of namespaces that are compared for the exceptions with a team selector at both ends.
// Those alone grow with the square of the teams.
const maxPairs = 10_000

func (c *Comparison) addExceptions(namespace string) {
	for _, w := range []*check.World{c.before, c.after} {
		for _, e := range w.ExceptionsInto(w.Place(namespace)) {
			if r := netpol.Resolve(w.View, e); r.Status == netpol.Active {
				c.addException(w, e, namespace)
			}
		}
		for e := range w.Records.Into(records.OutsideTarget(records.ToNamespace, namespace)) {
			c.addOutsideException(w, e, "")
		}
	}
}

// addException compares what an exception allows in the world in which it is active.
func (c *Comparison) addException(w *check.World, e *records.Exception, namespace string) {
	target := view.Service{Namespace: namespace}
	item := Item{Kind: Exception, Exception: e.ID, Evidence: []string{describe(e)}, targetsOwn: e.Target.ManyTeams()}
	item.Target = End{Kind: Namespace, Namespace: namespace}
	if e.Target.Service != "" {
		target = w.Service(namespace, e.Target.Service)
		target.Ports = opened(target, e)
		item.Target = End{Kind: Service, Namespace: namespace, Name: target.Name}
	}
	for _, from := range c.exceptionCallers(w, e.Source, target) {
		if !c.mayChange(from.Namespace, namespace) {
			continue
		}
		if e.Source.Kind == records.FromTeams && e.Target.ManyTeams() {
			if c.pairs == maxPairs {
				c.result.TooManyPairs = true
				return
			}
			c.pairs++
		}
		item.Source = from.End
		if e.Source.Kind == records.FromTeams && !c.Sees(from.Namespace) {
			// Which teams match would tell of their labels.
			item.Source = End{Kind: Group, Name: records.TeamsInWords(e.Source.Teams)}
		}
		if e.Target.Service == "" {
			c.addToEveryPod(w, e, item, from)
			continue
		}
		sources, targets := from.ends(), c.selected(namespace, target.Selector)
		for _, port := range target.Ports {
			item.Port = port.Port
			c.record(item, c.compare(between(sources, targets, port.Protocol, podPorts(port))))
		}
	}
}

// addToEveryPod compares the ports of an exception to whole teams. A name has an item for each number that it stands for.
func (c *Comparison) addToEveryPod(w *check.World, e *records.Exception, item Item, from caller) {
	namespace := item.Target.Namespace
	sources, targets := from.ends(), c.everyPod(namespace)
	add := func(ports []records.Port) {
		for _, port := range ports {
			item.Port = port
			c.record(item, c.compare(between(sources, targets, port.Protocol, onPorts(c.portsIn(port, from.Namespace, namespace)...))))
		}
	}
	numbered, named := records.SplitNamed(e.Ports)
	add(numbered)
	if len(named) > 0 {
		c.result.UnknownPods = c.result.UnknownPods || !w.Pods.Listed()
		item.targetsOwn = true
		declared, _ := netpol.NamedPortsIn(w.View, namespace, e)
		add(declared)
	}
}

// opened returns the ports of a service that an exception names.
func opened(s view.Service, e *records.Exception) (ports []view.ServicePort) {
	for _, p := range e.Ports {
		ports = append(ports, s.Matching(p)...)
	}
	if len(e.Ports) == 0 {
		return s.Ports
	}
	return ports
}

func describe(e *records.Exception) string {
	if e.Reason == "" {
		return "the exception " + e.InWords()
	}
	return fmt.Sprintf("the exception %s (%s)", e.InWords(), problem.Quote(e.Reason))
}

func (c *Comparison) exceptionCallers(w *check.World, s records.Source, target view.Service) (callers []caller) {
	switch s.Kind {
	case records.FromAny:
		return []caller{c.strangers(target)}
	case records.FromNodes:
		return []caller{{End{Kind: Node}, c.anyNode}}
	case records.FromAPIServer:
		return []caller{{End{Kind: Group, Name: traffic.APIServer}, c.apiServer}}
	case records.FromCiliumIngress:
		return []caller{{End{Kind: Group, Name: traffic.CiliumIngress}, ciliumIngress}}
	case records.FromCIDR:
		within, _ := netip.ParsePrefix(s.CIDR) // An invalid range has no address.
		return []caller{{End{Kind: Address, Address: s.CIDR}, func() []reach.End { return c.outside(within, target.Namespace) }}}
	case records.FromNamespace:
		if s.Pods == "" {
			return []caller{c.namespaceCaller(s.Namespace)}
		}
		return []caller{{End{Kind: Workload, Namespace: s.Namespace, Name: s.Pods}, func() []reach.End { return c.selected(s.Namespace, s.PodLabels()) }}}
	case records.FromService:
		return []caller{{End{Kind: Service, Namespace: s.Namespace, Name: s.Service}, func() []reach.End {
			return c.selected(s.Namespace, w.Service(s.Namespace, s.Service).Selector)
		}}}
	case records.FromTeam, records.FromTeams:
		return c.wholeTeams(w, records.Target{Team: s.Team, Teams: s.Teams})
	}
	return nil
}

type teamsKey struct {
	world *check.World
	records.Target
}

// wholeTeams returns a caller for each existing namespace of a team, or of those that a selector matches.
func (c *Comparison) wholeTeams(w *check.World, teams records.Target) []caller {
	callers, known := c.ends.teams[teamsKey{w, teams}]
	if !known {
		for _, team := range w.TargetTeams(teams) {
			for _, name := range c.existing(w.Namespaces(team)) {
				callers = append(callers, c.namespaceCaller(name))
			}
		}
		callers = slices.Clip(callers)
		c.ends.teams[teamsKey{w, teams}] = callers
	}
	return callers
}
