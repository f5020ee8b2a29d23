package query

import (
	"cmp"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

// This file says what would open a connection that is blocked.

// gap is a connection, and the ends at which an exception would open it.
type gap struct {
	reach.Connection
	in, out bool
}

// fix names the exceptions that would allow a connection if they were in force, or else suggests one.
func (x *explanation) fix() {
	var g gap
	g.Connection, g.in = x.ToOpen()
	if place := x.Place(g.Target.Namespace); g.in && place.Team != nil && !x.Isolated(place) {
		g.in = false
		if x.isMember(x.Target) {
			x.reason("team %s is not isolated, so an exception would change nothing there: change the policies that block it", place.Team.Name)
		}
	}
	if path, found := x.toLetOut(); found {
		g = gap{path.Connection, g.in && !path.Ingress.Allowed() && x.Target.Team != "", true}
		if x.isMember(x.Source) {
			x.admittedOnly(path)
		}
	}
	x.openable = g.in || g.out
	if !x.openable || x.exceptionExists(g) {
		return
	}
	x.suggest(g)
	switch {
	case x.answer.Suggestion == nil:
	case !g.out && x.EgressBlocks():
		x.reason("the suggested exception alone will not be enough: the source's egress policies must allow the connection too")
	case !g.in && x.answer.RefusedBy == api.AnswerRefusedByBoth:
		x.reason("the suggested exception alone will not be enough: the target's ingress policies must allow the connection too")
	case g.out && x.isMember(x.Source) && !x.Caller.Can(authz.DecideEgressRequest, authz.NoTeam):
		x.reason("only a system admin approves an exception that lets a restricted team out")
	}
}

// toLetOut returns the first path that its source's restriction refuses, if an exception is the way to mend that.
func (x *explanation) toLetOut() (check.Path, bool) {
	i := slices.IndexFunc(x.Paths, func(p check.Path) bool {
		return !p.Egress.Allowed() && !p.Egress.Denied() && !p.Ingress.Denied() && x.world.Restricts(p.Egress) && !x.world.BlockedRangeOf(p.Connection).IsValid()
	})
	if i < 0 || x.Misdialled() {
		return check.Path{}, false
	}
	if place := x.Place(x.Source.Namespace); !x.Restricted(place) {
		if x.isMember(x.Source) {
			x.reason("the source is no longer restricted, and the cluster still holds that policy: the sync status says why")
		}
		return check.Path{}, false
	}
	return x.Paths[i], true
}

// exceptionExists reports whether one that would open the gap is on its way. It names each that comes close.
func (x *explanation) exceptionExists(g gap) bool {
	candidates := x.ExceptionsInto(x.Place(g.Target.Namespace))
	if g.out {
		candidates = x.ExceptionsFrom(x.Place(g.Source.Namespace))
	}
	for _, e := range candidates {
		if x.mayName(e) && x.wouldAllow(e, g) && e.State != records.Declined && !e.Expired(x.Now) {
			x.existing = cmp.Or(x.existing, e)
		}
	}
	return x.existing != nil
}

func (x *explanation) opens(e *records.Exception, g gap) bool {
	return (!g.in || x.world.Opens(e, g.Connection)) && (!g.out || x.world.LetsOut(e, g.Connection))
}

// wouldAllow also says why the exception does not.
func (x *explanation) wouldAllow(e *records.Exception, g gap) bool {
	shown := x.ShowStoredException(e)
	switch opens := x.opens(e, g); {
	case opens && shown.Status == api.ExceptionStatusActive:
		x.reason("exception %s allows it, and the cluster does not hold its policy yet: the sync status says why", e.ID)
	case opens && shown.Status == api.ExceptionStatusSuspended:
		x.reason("exception %s would allow it, and is suspended until someone resumes it", e.ID)
	case opens && shown.Status == api.ExceptionStatusRequested, e.Pending != nil && x.opens(e.IfApproved(), g):
		x.reason("exception %s would allow it, and waits for approval", e.ID)
	case opens:
		x.reason("exception %s would allow it, and is %s", e.ID, shown.Status)
	default:
		toService := x.Target.Service != nil && e.Target.Service == x.Target.Service.Name && e.Target.Namespace == x.Target.Namespace
		fromSource := x.CallsFrom(e.Source, x.Place(x.Source.Namespace)) || e.Source.Kind != records.FromTeams && x.SourceTeam(e.Source) == x.Source.Team
		if shown.Status == api.ExceptionStatusDormant && (toService && fromSource || x.world.MeantFor(e, g.Connection)) {
			x.reason("exception %s is dormant: %s", e.ID, shown.StatusReason)
		}
		if shown.Status == api.ExceptionStatusActive && x.missesByName(e, g) {
			x.reason("exception %s opens %s only where a pod or its Service declares that name, and does not open pod port %s here",
				e.ID, records.Terms{Ports: e.NamedPodPorts()}.PortsInWords(), g.Port)
		}
		return false
	}
	return true
}

// missesByName reports whether an exception with named ports would open a gap if it had that port's number.
func (x *explanation) missesByName(e *records.Exception, g gap) bool {
	numbered := *e
	numbered.Ports = []records.Port{g.Port}
	return e.NamedPodPorts() != nil && x.opens(&numbered, g)
}

// hidden reports whether a suggestion would tell a member which services stand behind another team's pod.
func (x *explanation) hidden(p check.Endpoint) bool {
	return x.flow == nil && !x.isMember(p) && p.Service == nil && p.Namespace != ""
}

func (x *explanation) suggest(g gap) {
	// Such a target is no team's to keep to itself.
	outside := g.out && x.Target.Team == ""
	if x.hidden(x.Source) || x.hidden(x.Target) && (!outside || x.Target.Address.IsValid()) || !g.in && !x.isMember(x.Source) {
		return
	}
	if x.flow != nil && g.out {
		if why := preview.WhyNoTarget(x.world, *x.flow, g.Connection); why != "" {
			x.reason("%s", why)
			return
		}
	}
	hint := check.Hint{Source: x.Source.Workload, Target: x.Target.Workload}
	if x.Source.Service != nil {
		hint.Source = x.Source.Service.Name
	}
	if x.Target.Service != nil {
		hint.Target = x.Target.Service.Name
	}
	suggester := x.world.Suggester(x.pods)
	narrowest := suggester.Narrowest
	if g.out {
		narrowest = suggester.NarrowestOut
	}
	e, why, err := narrowest(g.Connection, hint)
	seesTarget := outside || x.isMember(x.Target)
	switch {
	case err != nil:
		x.caveat("no exception is suggested, since the pods could not be read")
	case e == nil && x.flow != nil && x.Source.Namespace != "" && !x.isMember(x.Source):
		// The cause may be in the caller's labels.
	case e == nil && (g.out && g.Via != nil && x.isMember(x.Source) || seesTarget && (!g.out || x.isMember(x.Source))):
		x.reason("%s", why)
	case e != nil && e.Source.Pods != "" && !x.Caller.SeesEverything():
		x.reason("only a system admin admits a source that is in no team: their check suggests the exception")
	case e == nil, e.SourceSelector != nil && !x.isMember(x.Source), e.TargetSelector != nil && !x.Caller.SeesEverything():
		// A selector is its own team's to know, and only a system admin registers a target.
	case e.Target.Service != "" || seesTarget:
		x.suggested = e
		x.answer.Suggestion = wire.SuggestionWith(e.Exception, e.SourceSelector, e.TargetSelector)
		x.answer.Suggestion.InsideTeam = x.InsideTeam(e.Exception) && !x.Records.Team(e.Target.Team).BlocksOwnTeam && len(x.world.StrictServicesOf(g.Target)) == 0
		for _, note := range e.Notes {
			if !seesTarget {
				x.reason("the suggestion allows more than this connection") // The notes have the target's labels.
				break
			}
			x.reason("in the suggestion, %s", note)
		}
	}
}
