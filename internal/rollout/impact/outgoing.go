package impact

import (
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file compares the calls that leave the teams: those that exceptions declare, and those that could be made.

var (
	theInternet  = End{Kind: Group, Name: "the internet"}
	theAPIServer = End{Kind: Group, Name: traffic.APIServer}
)

// callee is a target outside the teams, and the pods or hosts that stand for it.
type callee struct {
	End
	ends []reach.End
}

// addOutsideExceptions leaves those to a namespace to addExceptions, since they can change at either end.
func (c *Comparison) addOutsideExceptions(namespace string) {
	for _, w := range []*check.World{c.before, c.after} {
		for _, e := range exceptionsFrom(w, namespace) {
			if e.Target.Outside() && e.Target.Kind != records.ToNamespace {
				c.addOutsideException(w, e, namespace)
			}
		}
	}
}

// addOutsideException compares what an exception declares for one namespace of its source, or with "" for all. A dormant
// one counts: it says what the team needs, and a restriction would cut that off.
func (c *Comparison) addOutsideException(w *check.World, e *records.Exception, namespace string) {
	s := e.Source
	if e.State != records.Approved || e.Expired(w.Now) || e.Suspension != nil || s.Kind == records.FromService && w.Service(s.Namespace, s.Service).Problem != "" {
		return
	}
	item := Item{Kind: Exception, Exception: e.ID, Evidence: []string{describe(e)}}
	callers := c.exceptionCallers(w, s, view.Service{})
	if s.Kind == records.FromTeams && namespace != "" {
		callers = []caller{c.namespaceCaller(namespace)} // It is one of them, and there may be thousands.
	}
	for _, from := range callers {
		if namespace != "" && from.Namespace != namespace || !c.mayChange(from.Namespace, e.Target.Namespace) {
			continue
		}
		sources, to, ports := from.ends(), c.calleeOf(e.Target, from.Namespace), e.Ports
		item.Source, item.Target = from.End, to.End
		if e.Target.Kind == records.ToAPIServer {
			ports, _ = netpol.APIServerPorts(w.View)
		} else if len(ports) == 0 {
			item.Port = everyPort
			c.record(item, c.compare(onEach(sources, to.ends, slices.SortedFunc(maps.Keys(c.exitsOf(from.Namespace).ports), records.Port.Compare)...)))
		}
		for _, port := range ports {
			item.Port = port
			c.record(item, c.compare(between(sources, to.ends, port.Protocol, onPorts(c.portsIn(port, from.Namespace, e.Target.Namespace)...))))
		}
	}
}

func (c *Comparison) calleeOf(t records.Target, source string) callee {
	switch t.Kind {
	case records.ToCIDR:
		within, _ := netip.ParsePrefix(t.CIDR) // An invalid range has no address.
		return callee{End{Kind: Address, Address: t.CIDR}, c.hostsIn(source, nil, within)}
	case records.ToDomain:
		// No rule names this label, so only a wildcard that is at least as wide covers it.
		name := strings.Replace(t.Domain, "*", "any name", 1)
		return callee{End{Kind: Domain, Name: t.Domain}, []reach.End{check.DomainEnd(name)}}
	case records.ToInternet:
		return callee{theInternet, c.hostsIn(source, c.onInternet, everywhere...)}
	case records.ToAPIServer:
		return callee{theAPIServer, c.apiServerHosts()}
	case records.ToNamespace:
		return callee{End{Kind: Namespace, Namespace: t.Namespace}, c.everyPod(t.Namespace)}
	case records.ToTeams:
	}
	return callee{}
}

// onEach yields the paths from each source to each target, on each port.
func onEach(sources, targets []reach.End, ports ...records.Port) iter.Seq[reach.Connection] {
	return func(yield func(reach.Connection) bool) {
		for _, port := range ports {
			for connection := range between(sources, targets, port.Protocol, onPorts(port.Port)) {
				if !yield(connection) {
					return
				}
			}
		}
	}
}

// beyondExceptions reports whether more differs on the way out of a namespace than the policies of exceptions, which have items of their own.
func (c *Comparison) beyondExceptions(namespace string) bool {
	d := c.differences[namespace]
	if d.relabelled || d.out.switched || c.FromCluster {
		return true
	}
	isOther := func(p *reach.Policy) bool { return p.Labels[naming.KindLabel] != naming.KindException }
	return slices.ContainsFunc(d.out.removed.Plain, isOther) || slices.ContainsFunc(d.out.added.Plain, isOther)
}

// addPossibleTargets compares all that a namespace's pods could call outside their team.
func (c *Comparison) addPossibleTargets(namespace string) {
	if !c.beyondExceptions(namespace) {
		return
	}
	item := Item{Kind: Possible, Evidence: []string{"it could be called, although nothing shows that it is"}}
	item.Source = End{Kind: Namespace, Namespace: namespace}
	sources, unseen := c.everyPod(namespace), c.unseenCallers(namespace)
	unobserved := false
	add := func(to callee, shown, port records.Port) {
		item.Target, item.Port = to.End, shown
		all := c.compare(onEach(sources, to.ends, port))
		c.recordPossible(item, all, true)
		if all.broken != nil && len(unseen) > 0 {
			t := c.compare(onEach(unseen, to.ends, port))
			t.opened = nil
			t.kept = all.kept + len(sources) - len(unseen)
			c.recordPossible(item, t, false)
			unobserved = unobserved || t.broken != nil
		}
	}
	unnamed := records.Port{Port: unnamedPort, Protocol: "TCP"}
	add(callee{End{Kind: Group, Name: "the platform"}, []reach.End{imaginedPod(map[string]string{})}}, everyPort, unnamed)
	add(callee{End{Kind: Group, Name: "what other teams leave open"}, []reach.End{strangerPod()}}, everyPort, unnamed)
	for _, to := range c.possibleHosts(namespace) {
		add(to, everyPort, unnamed)
	}
	ports, _ := netpol.APIServerPorts(c.after.View)
	for _, port := range ports {
		add(callee{theAPIServer, c.apiServerHosts()}, port, port)
	}
	if unobserved && c.Sees(namespace) {
		c.result.Unobserved = append(c.result.Unobserved, namespace)
	}
}

// possibleHosts divides all addresses. Each blocked range is a target of its own, and no part of the others.
func (c *Comparison) possibleHosts(namespace string) []callee {
	unblocked := func(public bool) []reach.End {
		return c.hostsIn(namespace, func(address netip.Addr) bool {
			_, blocked := rangeWith(c.blockedRanges(), address)
			return !blocked && netpol.Public(address) == public && (!public || c.onInternet(address))
		}, everywhere...)
	}
	hosts := []callee{
		{theInternet, unblocked(true)},
		{End{Kind: Group, Name: "private networks"}, unblocked(false)},
		{End{Kind: Group, Name: "the nodes"}, c.anyNode()},
	}
	for _, r := range c.blockedRanges() {
		hosts = append(hosts, callee{End{Kind: Address, Address: r.String()}, c.hostsIn(namespace, nil, r)})
	}
	return hosts
}

// unseenCallers returns the pods of a namespace whose calls the traffic does not show.
func (c *Comparison) unseenCallers(namespace string) (unseen []reach.End) {
	if !c.seenLeaving[c.ownerOf(namespace)] {
		return c.everyPod(namespace) // What is stored may have been captured for the targets of its calls.
	}
	seen, running := slices.Collect(maps.Values(c.calling[namespace])), len(c.Pods(namespace))
	for i, pod := range c.everyPod(namespace) {
		// Of a pod that only stands for a selector, not all labels are known.
		is := func(labels map[string]string) bool {
			return maps.Equal(labels, pod.Labels) || i >= running && reach.HasLabels(labels, pod.Labels)
		}
		if !slices.ContainsFunc(seen, is) {
			unseen = append(unseen, pod)
		}
	}
	return unseen
}

// ownerOf names a namespace's team before the change, or the namespace itself if it has none.
func (c *Comparison) ownerOf(namespace string) string {
	if team := c.before.TeamOf(namespace); team != "" {
		return team
	}
	return "namespace " + namespace
}
