package authz

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// An exception has two teams, so this file says which row of the table applies, and in which of them.

// requestable reports whether an exception is of a shape that a team can ask for.
func requestable(source records.Source, target records.Target) bool {
	return (source.Kind == records.FromTeam || source.Kind == records.FromService) && (target.Service != "" || target.Outside())
}

// MayRequest is for making or editing an exception between two ends.
func (c Caller) MayRequest(source records.Source, target records.Target) error {
	if !requestable(source, target) {
		return c.Need(MakeAnyException, NoTeam)
	}
	return c.NeedFor("source.team", RequestException, source.Team)
}

// MayEdit is MayRequest for an exception that exists.
func (c Caller) MayEdit(e *records.Exception) error { return c.MayRequest(e.Source, e.Target) }

// MayDelete allows those who could have requested the exception, and the admins of its target.
func (c Caller) MayDelete(e *records.Exception) error {
	if requestable(e.Source, e.Target) && c.Can(DeleteIncomingException, e.Target.Team) {
		return nil
	}
	return c.MayEdit(e)
}

// MayApprove never allows those who sent the request. A system admin needs nobody's approval,
// so their edit of a request sends nothing.
func (c Caller) MayApprove(e *records.Exception) error {
	if err := c.mayDecide(e); err != nil {
		return err
	}
	if e.AwaitsDecision() && slices.Contains(e.RequestedBy, c.Name) {
		return problem.New(problem.CodeSelfApproval, "nobody approves their own request: ask another admin")
	}
	return nil
}

// MayDecline includes those who could have made the request, so that they can withdraw it.
func (c Caller) MayDecline(e *records.Exception) error {
	if c.MayEdit(e) == nil {
		return nil
	}
	return c.mayDecide(e)
}

// Withdraws reports whether a caller who may decline does so for the requesting team.
func (c Caller) Withdraws(e *records.Exception) bool {
	return slices.Contains(e.RequestedBy, c.Name) || c.mayDecide(e) != nil
}

func (c Caller) mayDecide(e *records.Exception) error {
	if e.Target.Outside() || c.isRestricted(e.Source.Team) {
		return c.Need(DecideEgressRequest, NoTeam)
	}
	if c.teamAdminsApprove && requestable(e.Source, e.Target) {
		return c.Need(DecideIncomingRequest, e.Target.Team)
	}
	return c.Need(DecideAnyRequest, NoTeam)
}

// isRestricted is true whatever the team's switch says, since an approval outlasts that.
func (c Caller) isRestricted(team string) bool {
	if c.snapshot == nil {
		return false
	}
	t := c.snapshot.Team(team)
	return t != nil && t.Egress == records.EgressRestricted
}
