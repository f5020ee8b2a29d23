package impact

import (
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file words the reasons that lie in a quarantine or a strict service. They come first, since they override the other records.

// whyClosed returns "" unless a path changes because pods that the caller sees are closed in only one of the worlds.
func (c *Comparison) whyClosed(p *path) string {
	losing := p.before.Allowed()
	closed, open, blocked, allowed := c.before, c.after, p.before, p.after
	if losing {
		closed, open, blocked, allowed = c.after, c.before, p.after, p.before
	}
	// starts returns the policy of a kind that blocks at one end, and that the other world lacks there.
	starts := func(kind, namespace string, blocked, allowed reach.Side) (reach.Ref, bool) {
		policy, found := decidingOfKind(closed, blocked, kind)
		_, both := decidingOfKind(open, allowed, kind)
		return policy, found && !both && !blocked.Allowed() && !p.deleted && c.Sees(namespace)
	}
	if policy, found := starts(naming.KindQuarantine, p.Target.Namespace, blocked.Ingress, allowed.Ingress); found {
		return quarantineReason(closed, policy, losing)
	}
	if policy, found := starts(naming.KindQuarantine, p.Source.Namespace, blocked.Egress, allowed.Egress); found {
		return quarantineReason(closed, policy, losing)
	}
	if _, found := starts(naming.KindStrict, p.Target.Namespace, blocked.Ingress, allowed.Ingress); !found {
		return ""
	}
	for s := range closed.Records.StrictIn(p.Target.Namespace) {
		selector, other := netpol.StrictSelector(closed.View, s.Namespace, s.Name), open.Records.Service(s.Namespace, s.Name)
		switch {
		case len(selector) == 0 || !reach.HasLabels(p.Target.Labels, selector):
		case losing:
			return fmt.Sprintf("these would be pods of the strict service %s/%s, and no exception to that service allows it", s.Namespace, s.Name)
		case isolates(open.Policies(s.Namespace)) && (other == nil || !other.Strict):
			return fmt.Sprintf("service %s/%s would no longer be strict", s.Namespace, s.Name)
		case isolates(open.Policies(s.Namespace)):
			return fmt.Sprintf("these would no longer be pods of the strict service %s/%s", s.Namespace, s.Name)
		}
	}
	return ""
}

func decidingOfKind(w *check.World, s reach.Side, kind string) (reach.Ref, bool) {
	for _, policy := range slices.Concat(s.DeniedBy(), s.IsolatedBy()) {
		if kindOf(w, policy) == kind {
			return policy, true
		}
	}
	return reach.Ref{}, false
}

func quarantineReason(w *check.World, policy reach.Ref, losing bool) string {
	q := w.Records.Quarantine(policy.Object.GetAnnotations()[naming.QuarantineAnnotation])
	switch {
	case q == nil:
		return "the policies of a quarantine that the records lack would be deleted"
	case losing:
		return "the quarantine of " + q.Subject().InWords() + " would block it"
	}
	return "the quarantine of " + q.Subject().InWords() + " would no longer block it"
}

// whichTeam names the team at one end of a path that an exception's selector matches in only one of the worlds, or returns "".
func (c *Comparison) whichTeam(e *records.Exception, p *path) string {
	for _, end := range [][2]string{{e.Source.Teams, p.Source.Namespace}, {e.Target.Teams, p.Target.Namespace}} {
		selector, namespace := end[0], end[1]
		if selector == "" || namespace == "" || !c.Sees(namespace) {
			continue
		}
		was, is := c.before.Records.Selects(selector, c.before.Place(namespace).Team), c.after.Records.Selects(selector, c.after.Place(namespace).Team)
		switch {
		case is && !was:
			return fmt.Sprintf(": namespace %s would be among %s", namespace, records.TeamsInWords(selector))
		case was && !is:
			return fmt.Sprintf(": namespace %s would no longer be among %s", namespace, records.TeamsInWords(selector))
		}
	}
	return ""
}
