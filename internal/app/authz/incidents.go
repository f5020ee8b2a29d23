package authz

import "github.com/bulkhead-dev/bulkhead/internal/model/records"

// MayLift allows whoever started a quarantine, for as long as they could start it again.
func (c Caller) MayLift(q *records.Quarantine) error {
	if q.StartedBy != c.Name {
		return c.Need(LiftAnyQuarantine, NoTeam)
	}
	return c.Need(QuarantineTeam, q.Team)
}

// MaySuspend allows those who could delete the exception.
func (c Caller) MaySuspend(e *records.Exception) error { return c.MayDelete(e) }

// MayResume allows whoever suspended an exception, for as long as they could suspend it again.
func (c Caller) MayResume(e *records.Exception) error {
	if e.Suspension != nil && e.Suspension.By != c.Name {
		return c.Need(ResumeAnyException, NoTeam)
	}
	return c.MaySuspend(e)
}

// CanSuspend is MaySuspend for showing: the exception is approved and not suspended, and the token may write.
func (c Caller) CanSuspend(e *records.Exception) bool {
	return e.State == records.Approved && e.Suspension == nil && !c.ReadOnly && c.MaySuspend(e) == nil
}

// CanResume is MayResume for showing: the exception is suspended, and the token may write.
func (c Caller) CanResume(e *records.Exception) bool {
	return e.Suspension != nil && !c.ReadOnly && c.MayResume(e) == nil
}
