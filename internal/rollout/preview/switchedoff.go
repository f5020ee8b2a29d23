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

// whyNotInForce returns "" unless one of the exceptions would allow the connection, and is only requested or is suspended.
func (p *Preview) whyNotInForce(exceptions []*records.Exception, c reach.Connection, allows func(*records.Exception, reach.Connection) bool) string {
	for _, e := range exceptions {
		switch {
		case e.Expired(p.isolated.Now):
		case e.State == records.Requested && allows(e, c):
			return fmt.Sprintf("exception %s would allow it, and waits for approval: approve it", e.ID)
		case e.State == records.Approved && e.Suspension != nil && allows(e, c):
			return fmt.Sprintf("exception %s would allow it, and is suspended: resume it if the connection should pass", e.ID)
		}
	}
	return ""
}
