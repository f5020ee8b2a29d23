package preview

import (
	"fmt"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file keeps a suggestion from undoing what someone has blocked on purpose, or has yet to decide.

// whyQuarantined returns "" unless an end of the connection is quarantined.
func (p *Preview) whyQuarantined(c reach.Connection) string {
	for _, end := range []reach.End{c.Target, c.Source} {
		switch q := p.isolated.QuarantineOf(end); {
		case q == nil:
		case p.hides(end.Namespace):
			return "no exception can be made for it now: a system admin's preview says why"
		default:
			return q.Subject().InWords() + " is quarantined, which overrides every exception: preview again once that is lifted"
		}
	}
	return ""
}

// notInForce returns an exception that would allow the connection, and is only requested or is suspended, or nil.
func (p *Preview) notInForce(c reach.Connection) *records.Exception {
	exceptions, allows := p.isolated.ExceptionsInto(p.isolated.Place(c.Target.Namespace)), p.isolated.Opens
	if p.Egress {
		exceptions, allows = p.isolated.ExceptionsFrom(p.isolated.Place(c.Source.Namespace)), p.isolated.LetsOut
	}
	for _, e := range exceptions {
		off := e.State == records.Requested || e.State == records.Approved && e.Suspension != nil
		if off && !e.Expired(p.isolated.Now) && allows(e, c) {
			return e
		}
	}
	return nil
}

// whyNotInForce returns "" if notInForce finds none.
func (p *Preview) whyNotInForce(c reach.Connection) string {
	switch e := p.notInForce(c); {
	case e == nil:
		return ""
	case e.State == records.Requested:
		return fmt.Sprintf("exception %s would allow it, and waits for approval: approve it", e.ID)
	default:
		return fmt.Sprintf("exception %s would allow it, and is suspended: resume it if the connection should pass", e.ID)
	}
}
