package impact

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file compares the connections that the records and the Services declare.

// AddDeclared compares every connection that is not stored traffic. It returns early only if ctx ends.
func (c *Comparison) AddDeclared(ctx context.Context, callbacks []facts.Backend, routes []facts.Route) error {
	for _, b := range callbacks {
		c.addCallback(b)
	}
	c.addLookups(ctx)
	namespaces := c.reached()
	each(ctx, namespaces, c.addExceptions)
	each(ctx, c.Sources(), c.addOutsideExceptions)
	c.addRoutes(ctx, routes)
	each(ctx, namespaces, c.addServices)
	each(ctx, c.Targets(), c.addPossible)
	each(ctx, c.Sources(), c.addPossibleTargets)
	each(ctx, c.trustChanges(), c.addTrust)
	return ctx.Err()
}

func each(ctx context.Context, namespaces []string, add func(string)) {
	for _, namespace := range namespaces {
		if ctx.Err() == nil {
			add(namespace)
		}
	}
}

// reached returns the Targets, and the namespaces that the Sources are declared to call and may call differently.
func (c *Comparison) reached() []string {
	names := sets.New(c.Targets()...)
	for _, source := range c.Sources() {
		called := c.ownTeam(source)
		for _, w := range []*check.World{c.before, c.after} {
			for _, e := range exceptionsFrom(w, source) {
				if e.Target.WholeTeam() || e.Target.ManyTeams() {
					for _, place := range c.wholeTeams(w, e.Target) {
						called = append(called, place.Namespace)
					}
				} else if e.Target.Namespace != "" {
					called = append(called, e.Target.Namespace)
				}
			}
		}
		for _, target := range called {
			if !names.Has(target) && c.mayChange(source, target) {
				names.Insert(target)
			}
		}
	}
	return c.existing(sets.List(names))
}

// exceptionsFrom also takes a namespace that is in no team.
func exceptionsFrom(w *check.World, namespace string) []*records.Exception {
	if p := w.Place(namespace); p.Team != nil {
		return w.ExceptionsFrom(p)
	}
	return slices.Collect(w.Records.FromNamespace(namespace))
}

func (c *Comparison) existing(namespaces []string) []string {
	return slices.DeleteFunc(namespaces, func(name string) bool { return c.after.Facts.Namespaces.Get("", name) == nil })
}

// ownTeam returns the namespaces that are in a namespace's team in either world, itself included.
func (c *Comparison) ownTeam(namespace string) []string {
	names := []string{namespace}
	for _, w := range []*check.World{c.before, c.after} {
		if team := w.Place(namespace).Team; team != nil {
			names = append(names, w.Namespaces(team)...)
		}
	}
	slices.Sort(names)
	return c.existing(slices.Compact(names))
}

// caller is the source of a declared connection. Its ends are found only if they are needed, since that reads pods.
type caller struct {
	End
	ends func() []reach.End
}

func (c *Comparison) namespaceCaller(name string) caller {
	return caller{End{Kind: Namespace, Namespace: name}, func() []reach.End { return c.everyPod(name) }}
}

// addServices compares the calls that a namespace's Services are there for: from outside, and from their own team.
func (c *Comparison) addServices(namespace string) {
	team := c.ownTeam(namespace)
	for _, s := range c.services(namespace) {
		if s.Live != nil && (s.Live.Exposed() || len(s.Live.ExternalIPs) > 0) && c.mayChange("", namespace) {
			c.addExposed(s)
		}
		for _, source := range team {
			if len(s.Selector) > 0 && c.mayChange(source, namespace) {
				c.addCalls(Item{Kind: OwnService, Evidence: []string{"a Service of the same team"}}, c.namespaceCaller(source), s, c.record)
			}
		}
	}
}

// addCalls compares the calls to each port of a service, and hands them to list.
func (c *Comparison) addCalls(item Item, from caller, s view.Service, list func(Item, tally)) {
	item.Source = from.End
	item.Target = End{Kind: Service, Namespace: s.Namespace, Name: s.Name}
	item.dialled = true
	sources, targets := from.ends(), c.selected(s.Namespace, s.Selector)
	for _, port := range s.Ports {
		item.Port = port.Port
		ports, doubt := podPorts(port), ""
		if len(s.Selector) == 0 {
			doubt = "the Service has no selector, so it is not known whether it leads to pods in this namespace"
		} else if !slices.ContainsFunc(targets, func(pod reach.End) bool { return len(ports(pod)) > 0 }) {
			ports, doubt = onPorts(unnamedPort), fmt.Sprintf("it leads to the pod port named %q, which no pod has yet, and may be blocked once one does", port.TargetName)
		}
		t := c.compare(between(sources, targets, port.Protocol, ports))
		if doubt == "" {
			list(item, t)
		} else if t.broken != nil {
			c.doubt(item, doubt)
		}
	}
}

func (c *Comparison) addExposed(s view.Service) {
	evidence := fmt.Sprintf("a %s Service", s.Live.Type)
	if !s.Live.Exposed() {
		evidence = "a Service with an external address"
	}
	if balancer, direct := s.Live.OwnBalancer(); direct {
		c.addBalancer(Item{Kind: Exposed, Evidence: []string{evidence}}, balancer, s)
		return
	}
	from := caller{End{Kind: Group, Name: "callers outside the cluster"}, func() []reach.End {
		if s.Live.KeepsSource {
			return c.anyOutside(s)
		}
		// A caller that enters by another node than the pod's arrives with that node's address.
		return slices.Concat(c.anyOutside(s), c.anyNode())
	}}
	c.addCalls(Item{Kind: Exposed, Evidence: []string{evidence}}, from, s, c.record)
}
