package impact

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
)

// This file words the reasons that lie in the policies of a connection's source.

// blockedRangeOf returns the blocked range, in force at a path's source, that holds its target.
func blockedRangeOf(w *check.World, p *path) (netip.Prefix, bool) {
	if p.Target.Kind == reach.Pod || !w.BlocksRangesIn(w.Place(p.Source.Namespace)) {
		return netip.Prefix{}, false
	}
	return rangeWith(w.BlockedRanges(), p.Target.Address)
}

func (c *Comparison) whyHeldBack(item *Item, p *path) string {
	source := p.Source.Namespace
	was, is := p.before.Egress, p.after.Egress
	ours := func(policy reach.Ref) bool { return kindOf(c.after, policy) != "" }
	allowedBy, isolatedBy := was.AllowedBy(), is.IsolatedBy()
	if r, blocked := blockedRangeOf(c.after, p); blocked && (slices.ContainsFunc(isolatedBy, ours) || slices.ContainsFunc(is.DeniedBy(), ours)) {
		return fmt.Sprintf("the blocked range %s would apply to namespace %s", r, source)
	}
	switch {
	case slices.ContainsFunc(is.DeniedBy(), ours):
		return "its address would be in the blocked ranges"
	case denies(is):
		return c.foreign(item, c.after, is.DeniedBy()) + " would deny it"
	case len(isolatedBy) == 0:
		return "no policy would allow it, and the network plugin is set to block whatever none allows"
	case restricts(c.after.Policies(source)) && !restricts(c.before.Policies(source)):
		return fmt.Sprintf("namespace %s would be restricted, and %s", source, c.whyNotLetOut(item))
	case len(allowedBy) == 0, kindOf(c.before, allowedBy[0]) == naming.KindBlocked && slices.ContainsFunc(isolatedBy, ours):
		return "the policy that keeps its pods from the blocked ranges would not let it out"
	case kindOf(c.before, allowedBy[0]) == "":
		return fmt.Sprintf("egress %s would no longer match the labels of namespace %s", c.foreign(item, c.before, allowedBy), p.Target.Namespace)
	case !slices.ContainsFunc(isolatedBy, ours):
		return fmt.Sprintf("without Bulkhead's policies, only egress %s would select these pods, and nothing there lets it out", c.foreign(item, c.after, isolatedBy))
	case kindOf(c.before, allowedBy[0]) == naming.KindException:
		return c.whyExceptionEnds(exceptionOf(allowedBy[0]), p)
	case inOneTeam(c.before, p) && inOneTeam(c.after, p):
		return fmt.Sprintf("namespace %s is restricted, and would reach these pods of its own team only through an exception", source)
	case inOneTeam(c.before, p):
		return fmt.Sprintf("namespaces %s and %s would no longer be in one team, and %[1]s is restricted", source, p.Target.Namespace)
	}
	return "it would no longer be among the DNS servers that restricted teams reach: see the setting cluster_dns"
}

// whyNotLetOut completes the sentence about a namespace that becomes restricted.
func (c *Comparison) whyNotLetOut(item *Item) string {
	if item.Kind == DNS {
		if dns := c.after.DNS(); dns.Problem != "" {
			return dns.Problem
		}
		return "the DNS servers that it would reach do not include these: see the setting cluster_dns"
	}
	if e := c.after.Records.Exception(item.Exception); e != nil && e.Target.Outside() {
		if r := netpol.Resolve(c.after.View, e); r.Status == netpol.Dormant {
			return "its exception is dormant: " + r.Reason
		}
	}
	return "no exception lets it out"
}

func (c *Comparison) whyLetOut(item *Item, p *path) string {
	source := p.Source.Namespace
	was, allowedBy := p.before.Egress, p.after.Egress.AllowedBy()
	ours := func(policy reach.Ref) bool { return kindOf(c.before, policy) != "" }
	wasRestricted, isRestricted := restricts(c.before.Policies(source)), restricts(c.after.Policies(source))
	r, wasBlocked := blockedRangeOf(c.before, p)
	_, isBlocked := blockedRangeOf(c.after, p)
	switch {
	case wasBlocked && !isBlocked:
		return fmt.Sprintf("the blocked range %s would no longer apply to namespace %s", r, source)
	case wasBlocked, slices.ContainsFunc(was.DeniedBy(), ours):
		return fmt.Sprintf("no policy would keep namespace %s from the blocked ranges: `bulkhead findings` then says why", source)
	case denies(was):
		return c.foreign(item, c.before, was.DeniedBy()) + " would no longer deny it"
	case wasRestricted && !isRestricted:
		return fmt.Sprintf("namespace %s would no longer be restricted", source)
	case len(allowedBy) == 0:
		return fmt.Sprintf("no policy would limit what these pods of namespace %s reach", source)
	}
	switch kindOf(c.after, allowedBy[0]) {
	case naming.KindException:
		return c.whyExceptionStarts(exceptionOf(allowedBy[0]), p)
	case naming.KindBlocked:
		return "the policy that keeps its pods from the blocked ranges would let it out"
	case "":
		return fmt.Sprintf("egress %s would match the labels of namespace %s", c.foreign(item, c.after, allowedBy), p.Target.Namespace)
	}
	switch {
	case !wasRestricted:
		return fmt.Sprintf("a restricted team reaches itself and DNS, and policies only add up, so egress %s would no longer hold it back", c.foreign(item, c.before, was.IsolatedBy()))
	case inOneTeam(c.after, p) && inOneTeam(c.before, p):
		return fmt.Sprintf("namespace %s would be let out to these pods of its own team", source)
	case inOneTeam(c.after, p):
		return fmt.Sprintf("namespaces %s and %s would be in one team", source, p.Target.Namespace)
	}
	return "it would be among the DNS servers that restricted teams reach"
}

func inOneTeam(w *check.World, p *path) bool {
	team := w.TeamOf(p.Source.Namespace)
	return team != "" && team == w.TeamOf(p.Target.Namespace)
}
