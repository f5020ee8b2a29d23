package query

import (
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file explains quarantines, strict teams and strict services. Another team's member learns only that an end is quarantined.

func quarantineInWords(q *records.Quarantine) string {
	return fmt.Sprintf("%s is under quarantine %s (%s), which overrides every exception", q.Subject().InWords(), q.ID, problem.Quote(q.Reason))
}

func (s Scope) strictInWords(service view.Service) string {
	if !s.Isolated(s.Place(service.Namespace)) {
		return fmt.Sprintf("%s is strict only while its team is isolated", service)
	}
	return fmt.Sprintf("%s is strict, so Bulkhead admits nothing to its pods but the exceptions whose target is that service", service)
}

// quarantines names those at the ends of a path, whether or not they block it.
func (x *explanation) quarantines(path check.Path) {
	x.quarantine(x.Source, path.Source, path.Egress)
	x.quarantine(x.Target, path.Target, path.Ingress)
}

func (x *explanation) quarantine(endpoint check.Endpoint, end reach.End, side reach.Side) {
	q := x.world.QuarantineOf(end)
	switch {
	case q == nil:
		return
	case !x.isMember(endpoint):
		if !side.Allowed() {
			x.reason("the %s is quarantined, which overrides every exception", endpoint.Field)
		}
		return
	}
	if !slices.Contains(x.answer.Quarantines, q.ID) {
		x.answer.Quarantines = append(x.answer.Quarantines, q.ID)
		x.reason("%s", quarantineInWords(q))
		for _, gap := range netpol.QuarantineGaps(x.View, q) {
			x.caveat("what still gets through the quarantine: %s", gap)
		}
		if !x.planned && !netpol.QuarantineApplied(x.View, q) {
			x.reason("the cluster does not hold all of that quarantine's policies yet: the sync status says why")
		}
	}
	if x.all {
		x.reason("this connection gets through the quarantine")
	}
}

// blockedByQuarantine lists the policies of a quarantine that block one side, and reports whether there are any.
func (x *explanation) blockedByQuarantine(direction api.DecidingPolicyDirection, endpoint check.Endpoint, end reach.End, side reach.Side) (blocked bool) {
	if side.Allowed() {
		return false
	}
	for _, p := range slices.Concat(side.DeniedBy(), side.IsolatedBy()) {
		if naming.IsQuarantine(p.Name) && x.world.IsOurs(p) {
			x.list(direction, endpoint, p, actionOf(side, p))
			blocked = true
		}
	}
	if blocked && x.world.QuarantineOf(end) == nil {
		x.reason("the cluster still holds the policies of a quarantine of the %s that has ended: the sync status says why", endpoint.Field)
	}
	return blocked
}

// isolatedBy says what the policy that isolates the target admits.
func (x *explanation) isolatedBy(policy string, pod reach.End, where string) {
	const noException = "no exception allows this source on this port"
	place, strict := x.Place(pod.Namespace), x.world.StrictServicesOf(pod)
	switch {
	case !x.isMember(x.Target):
		x.reason("%s is isolated by policy %s, and %s", where, policy, noException)
	case len(strict) > 0 && x.Isolated(place):
		x.reason("%s, and none of those allows this source on this port", x.strictInWords(strict[0]))
	case place.AdmitsPlatform():
		x.reason("%s is isolated by policy %s: it allows %s and the platform, and %s", where, policy, ownInWords(place), noException)
	default:
		x.reason("%s is isolated by policy %s: it allows only %s and not the platform, and %s", where, policy, ownInWords(place), noException)
	}
	if why := netpol.WhyTooNarrow(x.View, place); why != "" && len(strict) == 0 && x.isMember(x.Target) {
		x.reason("%s", why)
	}
}

// ownInWords says whom an isolated namespace admits, and a restricted one reaches, without an exception.
func ownInWords(place view.Placement) string {
	if place.Team == nil || place.Team.BlocksOwnTeam {
		return "its own namespace"
	}
	return "its own team"
}
