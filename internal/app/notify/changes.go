package notify

import (
	"fmt"
	"net/url"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// eventsOf returns the events that a write causes. It reads only the difference, so no route can forget one.
func eventsOf(changes []records.Change, now time.Time) (events []event) {
	for _, c := range changes {
		switch after := c.After.(type) {
		case *records.Exception:
			before, _ := c.Before.(*records.Exception)
			if kind := requestStep(before, after, c.Reverts != 0); kind != "" {
				events = append(events, exceptionEvent(newEventID(), kind, now, after, nil))
			}
		case *records.Quarantine:
			if c.Before == nil {
				events = append(events, quarantineEvent(now, after))
			}
		}
	}
	return events
}

// requestStep returns "" for a change that neither asks for something nor decides on it. Before may be nil.
func requestStep(before, after *records.Exception, reverted bool) records.EventType {
	waited := before != nil && before.AwaitsDecision()
	switch {
	case after.AwaitsDecision() && waited && before.IfApproved().SameGrant(after.IfApproved()):
		return ""
	case after.AwaitsDecision():
		return records.EventExceptionRequested
	// A revert brings back the outcome of an earlier request, and decides nothing.
	case !waited || reverted || after.LastRequest == nil:
		return ""
	case after.LastRequest.Outcome == records.OutcomeApproved:
		return records.EventExceptionApproved
	case after.LastRequest.Outcome == records.OutcomeDeclined:
		return records.EventExceptionDeclined
	}
	return ""
}

// eventException leaves out a last use that was not read, as during a write, since null would say that none was seen.
type eventException struct {
	api.Exception
	LastUsedAt nullable.Nullable[time.Time] `json:"last_used_at,omitempty"`
}

func exceptionEvent(id string, kind records.EventType, at time.Time, e *records.Exception, lastUse nullable.Nullable[time.Time]) event {
	return event{id, kind, at, func(s query.Scope) *content {
		if _, hidden := s.VisibleException(e.ID); hidden != nil {
			return nil
		}
		return &content{
			summary: exceptionSummary(s, kind, e), path: "/requests?exception=" + url.QueryEscape(e.ID),
			data: map[string]any{"exception": eventException{s.ShowException(e), lastUse}},
		}
	}}
}

func exceptionSummary(s query.Scope, kind records.EventType, e *records.Exception) string {
	if kind == records.EventExceptionExpiring {
		return fmt.Sprintf("The exception %s expires at %s. Extend it if it is still needed.", e.InWords(), inWords(*e.ExpiresAt))
	}
	if kind == records.EventExceptionExpired {
		return fmt.Sprintf("The exception %s expired at %s. Extend it if it is still needed, or delete it.", e.InWords(), inWords(*e.ExpiresAt))
	}
	r := e.Request()
	asked := new(*e)
	asked.Terms = r.Terms
	what := "an exception " + asked.InWords()
	if r.Edit {
		what = "a change to the exception " + asked.InWords()
	}
	if r.ExpiresAt != nil {
		what += ", until " + inWords(*r.ExpiresAt)
	}
	switch {
	case kind == records.EventExceptionRequested && len(e.Authors()) == 0:
		return fmt.Sprintf("A request for %s waits for approval.%s", what, quoted("Reason", r.Reason))
	case kind == records.EventExceptionRequested:
		return fmt.Sprintf("%s asked for %s. It waits for approval.%s", problem.Few(e.Authors()), what, quoted("Reason", r.Reason))
	case kind == records.EventExceptionDeclined:
		return fmt.Sprintf("%s declined the request for %s.%s", r.DecidedBy, what, quoted("Note", r.Note))
	}
	return fmt.Sprintf("%s approved the request for %s.%s%s", r.DecidedBy, what, heldNote(s), quoted("Note", r.Note))
}

func quarantineEvent(at time.Time, q *records.Quarantine) event {
	return event{newEventID(), records.EventQuarantineStarted, at, func(s query.Scope) *content {
		if !s.Caller.Sees(q.Team) {
			return nil
		}
		return &content{
			summary: fmt.Sprintf("%s quarantined %s, to cut it off in both directions until the quarantine is lifted.%s%s",
				q.StartedBy, q.Subject().InWords(), heldNote(s), quoted("Reason", q.Reason)),
			path: "/teams/" + url.PathEscape(q.Team), data: map[string]any{"quarantine": s.ShowQuarantine(q)},
		}
	}}
}

func heldNote(s query.Scope) string {
	if !s.OnHold {
		return ""
	}
	return " Bulkhead was on hold, so this takes effect only when the hold ends."
}
