package preview

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// maxRanges is the most address ranges suggested for one end and port. More than that
// means hosts on the internet, or a network that an admin can describe better.
const maxRanges = 32

type ends struct {
	source records.Source
	target records.Target
}

// suggest returns one exception for each pair of ends, with all the ports between them.
// It never widens an end to save an exception. It only omits an exception that a wider,
// necessary one covers, and joins addresses that fill a range exactly.
func (p *Preview) suggest(rows []*Row) []*check.Suggestion {
	joinAddresses(rows)
	type open struct {
		*Row
		*need
	}
	var needs []open
	for _, b := range rows {
		for i := range b.needs {
			if b.Unresolvable == "" {
				needs = append(needs, open{b, &b.needs[i]})
			}
		}
	}
	slices.SortStableFunc(needs, func(a, b open) int { return cmp.Compare(width(b.exception), width(a.exception)) })

	opens := p.suggester.Opens
	if p.Egress {
		opens = p.suggester.LetsOut
	}
	chosen := map[ends]*check.Suggestion{}
	evidence := map[*check.Suggestion][]string{}
	var suggestions []*check.Suggestion
	for _, n := range needs {
		own := ends{n.exception.Source, n.exception.Target}
		group := records.Source{Kind: records.FromNamespace, Namespace: n.Source.Namespace}
		team := records.Target{Team: own.target.Team}
		if own.source.Kind == records.FromAPIServer {
			// The nodes cover an API server that runs on one.
			group = records.Source{Kind: records.FromNodes}
		}
		var e *check.Suggestion
		for _, wider := range []ends{{group, team}, {own.source, team}, {group, own.target}, own} {
			if candidate := chosen[wider]; e == nil && candidate != nil && opens(candidate, n.Connection) {
				e = candidate
			}
		}
		if e == nil {
			e = chosen[own]
			if e == nil || len(e.Ports) == records.MaxPorts {
				e = &check.Suggestion{
					Exception:      &records.Exception{State: records.Approved, Source: own.source, Target: own.target},
					SourceSelector: n.exception.SourceSelector, TargetSelector: n.exception.TargetSelector,
				}
				chosen[own] = e
				suggestions = append(suggestions, e)
			}
			e.Ports = append(e.Ports, n.exception.Ports...)
		}
		if e.Source == own.source && e.Target == own.target {
			e.Notes = append(e.Notes, n.exception.Notes...)
		}
		n.Suggestion = e
		evidence[e] = append(evidence[e], n.Evidence)
	}
	for _, e := range suggestions {
		slices.SortFunc(e.Ports, records.Port.Compare)
		slices.Sort(e.Notes)
		e.Notes = slices.Compact(e.Notes)
		e.Reason = withNotes(reason(evidence[e]), e.Notes)
	}
	slices.SortStableFunc(suggestions, func(a, b *check.Suggestion) int {
		return cmp.Or(cmp.Compare(a.Target.Kind, b.Target.Kind), cmp.Compare(a.Target.Team, b.Target.Team))
	})
	return suggestions
}

// width counts the ends of an exception that are more than one service.
func width(e *check.Suggestion) (n int) {
	if e.Source.Kind == records.FromNamespace && e.Source.Pods == "" || e.Source.Kind == records.FromNodes {
		n++
	}
	if e.Target.WholeTeam() {
		n++
	}
	return n
}

// joinAddresses replaces single addresses by the ranges that they fill exactly.
func joinAddresses(rows []*Row) {
	type opening struct {
		// The end that is a range is left empty.
		ends
		port records.Port
	}
	each := func(visit func(row *Row, cidr *string, o opening)) {
		for _, b := range rows {
			for _, n := range b.needs {
				switch e := n.exception; {
				case b.Unresolvable != "":
				case e.Source.Kind == records.FromCIDR:
					visit(b, &e.Source.CIDR, opening{ends{target: e.Target}, e.Ports[0]})
				case e.Target.Kind == records.ToCIDR:
					visit(b, &e.Target.CIDR, opening{ends{source: e.Source}, e.Ports[0]})
				}
			}
		}
	}
	ranges := map[opening]map[netip.Prefix]bool{}
	each(func(_ *Row, cidr *string, o opening) {
		if ranges[o] == nil {
			ranges[o] = map[netip.Prefix]bool{}
		}
		ranges[o][netip.MustParsePrefix(*cidr)] = true
	})
	for _, set := range ranges {
		join(set)
	}
	each(func(b *Row, cidr *string, o opening) {
		if len(ranges[o]) > maxRanges {
			b.Unresolvable = fmt.Sprintf("more than %d separate addresses call this port: make one exception with their network, or any, as the source", maxRanges)
			if o.source.Kind != "" {
				b.Unresolvable = fmt.Sprintf("it calls more than %d separate addresses on this port: make an exception to their domains, their network or the internet", maxRanges)
			}
			return
		}
		address := netip.MustParsePrefix(*cidr).Addr()
		for r := range ranges[o] {
			if r.Contains(address) {
				*cidr = r.String()
			}
		}
	})
}

// join merges ranges for as long as two are the halves of a larger one.
func join(set map[netip.Prefix]bool) {
	var stack []netip.Prefix
	for _, r := range slices.SortedFunc(maps.Keys(set), netip.Prefix.Compare) {
		for len(stack) > 0 && r.Bits() > 0 {
			last := stack[len(stack)-1]
			whole := netip.PrefixFrom(r.Addr(), r.Bits()-1).Masked()
			if last.Bits() != r.Bits() || !whole.Contains(last.Addr()) {
				break
			}
			stack = stack[:len(stack)-1]
			r = whole
		}
		stack = append(stack, r)
	}
	clear(set)
	for _, r := range stack {
		set[r] = true
	}
}

// withNotes adds to a reason the notes that fit, so that the exception itself says where it is wider than its traffic.
func withNotes(reason string, notes []string) string {
	for _, note := range notes {
		if longer := reason + "; " + note; len(longer) <= records.MaxReason {
			reason = longer
		}
	}
	return reason
}
