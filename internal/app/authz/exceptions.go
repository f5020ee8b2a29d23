package authz

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// An exception has two teams, so this file says which row of the table applies, and in which of them.

// Requestable reports whether an exception is of a shape that a team can ask for.
func Requestable(source records.Source, target records.Target) bool {
	return (source.Kind == records.FromTeam || source.Kind == records.FromService) && (target.Service != "" || target.Outside())
}

// MayRequest is for making or editing an exception between two ends.
func (c Caller) MayRequest(source records.Source, target records.Target) error {
	if !Requestable(source, target) {
		return c.Need(MakeAnyException, NoTeam)
	}
	if !c.teamAdminsApprove && !c.Can(RequestException, source.Team) && c.Can(OfferAccess, target.Team) {
		return problem.In(problem.CodeRoleRequired, "source.team", "this needs the role {role} in team {team:quote}: ask them to request it. "+
			"A team's admins offer access themselves only if team_admins_approve is on", records.Editor, source.Team)
	}
	return c.NeedFor("source.team", RequestException, source.Team)
}

// Offers reports whether the caller makes an exception between two ends for the target's team. A system admin needs no offer.
// Whoever may ask for another team makes a request, so that nobody approves their own.
func (c Caller) Offers(source records.Source, target records.Target) bool {
	asks := source.Team != target.Team && c.Can(RequestException, source.Team)
	return !c.Admin && !asks && c.teamAdminsApprove && Requestable(source, target) && !target.Outside() && c.Can(OfferAccess, target.Team)
}

// editsAsTarget leaves out what another team has asked for: the target's admins decide on that, and do not reword it.
func (c Caller) editsAsTarget(e *records.Exception) bool {
	return (e.Offered || e.Source.Team == e.Target.Team) && c.Offers(e.Source, e.Target)
}

// MayEdit allows those who could have requested the exception, or offered it if it is an offer.
func (c Caller) MayEdit(e *records.Exception) error {
	if c.editsAsTarget(e) {
		return nil
	}
	return c.MayRequest(e.Source, e.Target)
}

// NeedsApproval reports whether the caller's making or editing an exception is only a request.
func (c Caller) NeedsApproval(e *records.Exception) bool {
	return !c.Can(SkipApproval, NoTeam) && (!c.editsAsTarget(e) || c.mayDecide(e) != nil)
}

// MayDelete allows those who could have requested the exception, and the admins of its target.
func (c Caller) MayDelete(e *records.Exception) error {
	if Requestable(e.Source, e.Target) && c.Can(DeleteIncomingException, e.Target.Team) {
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
	if c.MayRequest(e.Source, e.Target) == nil || c.sentByTarget(e) {
		return nil
	}
	return c.mayDecide(e)
}

// sentByTarget reports whether what waits is an offer, or an edit of one, that the caller may take back for the target's team.
func (c Caller) sentByTarget(e *records.Exception) bool {
	return e.Offered && c.Can(OfferAccess, e.Target.Team) && (e.State != records.Approved || slices.Contains(e.RequestedBy, c.Name))
}

// Withdraws reports whether a caller who may decline does so for the team that asked. A source team that turns an offer down declines it.
func (c Caller) Withdraws(e *records.Exception) bool {
	turnsDown := e.Offered && e.State != records.Approved && !c.sentByTarget(e)
	return slices.Contains(e.RequestedBy, c.Name) || c.mayDecide(e) != nil && !turnsDown
}

func (c Caller) mayDecide(e *records.Exception) error {
	if e.Target.Outside() || c.isRestricted(e.Source.Team) {
		return c.Need(DecideEgressRequest, NoTeam)
	}
	if c.teamAdminsApprove && Requestable(e.Source, e.Target) {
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
