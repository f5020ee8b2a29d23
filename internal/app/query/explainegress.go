package query

import (
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file explains what Bulkhead's own policies do at the source. That a team is restricted is for its members to know.

func refusedBy(paths []check.Path) api.AnswerRefusedBy {
	source := slices.ContainsFunc(paths, func(p check.Path) bool { return !p.Egress.Allowed() })
	target := slices.ContainsFunc(paths, func(p check.Path) bool { return !p.Ingress.Allowed() })
	switch {
	case source && target:
		return api.AnswerRefusedByBoth
	case source:
		return api.AnswerRefusedBySource
	case target:
		return api.AnswerRefusedByTarget
	}
	return ""
}

// inBlockedRange says so if that is why a path is refused, and reports whether it is.
func (x *explanation) inBlockedRange(path check.Path) bool {
	blocked := x.world.BlockedRangeOf(path.Connection)
	if !blocked.IsValid() || path.Egress.Allowed() || !x.isMember(x.Source) {
		return false
	}
	for _, p := range slices.Concat(path.Egress.DeniedBy(), path.Egress.IsolatedBy()) {
		if x.world.IsOurs(p) && (naming.IsBlocking(p.Name) || p.Name == naming.EgressPolicy()) {
			x.list(api.DecidingPolicyDirectionEgress, x.Source, p, actionOf(path.Egress, p))
		}
	}
	x.reason("the target is in the blocked range %s, which no team reaches and no exception opens: only a system admin can change the setting blocked_ranges", blocked)
	return true
}

// blockingEgress explains why none of the policies that select the source lets a connection out.
func (x *explanation) blockingEgress(side reach.Side, where string) {
	const direction = api.DecidingPolicyDirectionEgress
	if !x.isMember(x.Source) {
		x.reason("the egress policies in %s do not allow it", where)
		return
	}
	var own []string
	restricted := x.world.Restricts(side)
	for _, p := range side.IsolatedBy() {
		ours := x.world.IsOurs(p)
		if ours && restricted && p.Name != naming.EgressPolicy() {
			continue // Those of its exceptions are not why it is blocked, and there may be hundreds.
		}
		switch _, seen := x.list(direction, x.Source, p, ""); {
		case !seen:
			x.reason("a cluster-wide policy selects the source, and does not let it out")
		case ours && restricted:
			x.reason("%s is restricted by policy %s: it reaches DNS and %s, and no exception lets it out to this target on this port", where, p.Name, x.reachedUnasked(x.Place(p.Namespace)))
		case ours && naming.IsBlocking(p.Name):
			x.reason("%s keeps the source from the blocked ranges by allowing all other addresses, and does not match this target", p)
		default:
			own = append(own, strings.TrimSpace(p.Kind+" "+p.Name))
		}
	}
	switch {
	case len(own) > 0 && restricted:
		x.reason("other egress policies in %s (%s) select the source too, and do not let it out", where, problem.Few(own))
	case len(own) > 0:
		x.reason("egress policies in %s (%s) do not let it out: change one of them, since for a source that is not restricted, exceptions open only the target's side", where, problem.Few(own))
	}
}

// reachedUnasked says what a restricted namespace reaches without an exception.
func (x *explanation) reachedUnasked(place view.Placement) string {
	if x.Target.Namespace == place.Name || place.Team != nil && !place.Team.BlocksOwnTeam && x.Target.Team == place.Team.Name {
		return ownInWords(place) + ", apart from strict and quarantined services"
	}
	return ownInWords(place)
}

// unrestricted explains a source whose policies do not limit a connection.
func (x *explanation) unrestricted(where string) {
	place := x.Place(x.Source.Namespace)
	switch {
	case place.Team == nil || place.Egress() != records.EgressRestricted || !x.isMember(x.Source):
		x.reason("no egress policy in %s blocks it", where)
	case x.Restricted(place):
		x.reason("team %s is to be restricted, and the cluster does not hold its egress policy yet: the sync status says why", place.Team.Name)
	default:
		x.reason("team %s is restricted only while it is isolated, and no other policy limits what the source reaches", place.Team.Name)
	}
}

// admittedOnly names what lets a restricted source into its target, and not out of its own team.
func (x *explanation) admittedOnly(path check.Path) {
	for _, p := range path.Ingress.AllowedBy() {
		if !x.world.IsOurs(p) {
			continue
		}
		switch e := x.Records.Exception(p.Object.GetAnnotations()[naming.ExceptionAnnotation]); {
		case e != nil && x.seesException(e) && len(x.CallingTeams(e.Source)) == 0:
			x.reason("exception %s lets it into the target, but does not let a restricted team out: only one whose source is that team, or part of it, does", e.ID)
		case p.Object.GetLabels()[naming.KindLabel] == naming.KindNodePort && (x.isMember(x.Target) || x.Target.Exposed):
			x.reason("an open node port lets everyone into the target, but does not let a restricted team out")
		}
	}
}

// egressCaveats says what else may keep a source from its target, or should.
func (x *explanation) egressCaveats() {
	if !x.some || !x.isMember(x.Source) {
		return
	}
	for _, path := range x.Paths {
		if blocked := x.world.BlockedRangeOf(path.Connection); blocked.IsValid() && path.Allowed() {
			x.caveat("the target is in the blocked range %s, which does not hold for this source: the findings or the sync status say why", blocked)
		}
	}
	byName := !x.Target.Address.IsValid() && (x.Target.Domain != "" || x.Target.Service != nil)
	if !byName || !slices.ContainsFunc(x.Paths, func(p check.Path) bool { return x.world.Restricts(p.Egress) }) {
		return
	}
	const lookups = "the source is restricted, and may be unable to look up the target's name: %s"
	switch dns := x.world.DNS(); {
	case dns.Problem == "":
	case x.Target.Domain != "":
		x.uncertain(lookups, dns.Problem)
	default:
		x.caveat(lookups, dns.Problem)
	}
}
