package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// This file explains an observed connection, and says what the caller can do about it.

// applyDelay is how long after its last change an exception may not have reached the network plugin.
const applyDelay = 5 * time.Second

// nextStep is the part of an item that says what to do.
type nextStep struct {
	step       api.ConnectionNextStep
	advice     string
	suggestion *api.NewException
	exception  string
}

func noStep(advice string) nextStep {
	return nextStep{step: api.ConnectionNextStepNone, advice: advice}
}

// RefusalViewer returns a function that shows a refused flow as the list of connections does, without its reasons,
// and reports whether the scope's caller may see it. Use it for a short time, and from one goroutine.
func (b *Backend) RefusalViewer(ctx context.Context, s Scope) func(traffic.LiveFlow) (api.Connection, bool) {
	observer := b.newObserver(ctx, s)
	return func(f traffic.LiveFlow) (api.Connection, bool) {
		if !s.SeesNamespace(f.Source.Namespace) && !s.SeesNamespace(f.Target.Namespace) {
			return api.Connection{}, false
		}
		o := observer.observe(postgres.ObservedFlow{LiveFlow: f})
		return s.showSeen(&connectionItem{observation: o, count: f.Count, firstSeen: f.FirstSeen, lastSeen: f.LastSeen, live: true}), !observer.hides(o)
	}
}

// showSeen leaves out all that takes an explanation.
func (s Scope) showSeen(item *connectionItem) api.Connection {
	o, flow := item.observation, s.showFlow(item.Flow)
	shown := api.Connection{
		ID: o.id, Source: flow.Source, Target: flow.Target, Port: flow.Port, Protocol: flow.Protocol, Verdict: api.ConnectionVerdictAllowed,
		Count: item.count, LastSeenAt: timeOrNull(item.lastSeen), Imported: !item.live, Policies: o.policies, RefusedBy: string(o.refusedBy),
	}
	if !item.firstSeen.IsZero() {
		shown.FirstSeenAt.Set(item.firstSeen)
	}
	if o.Denied {
		shown.Verdict = api.ConnectionVerdictRefused
	}
	return shown
}

func (b *observer) show(ctx context.Context, item *connectionItem) api.Connection {
	o, shown := item.observation, b.showSeen(item)
	if o.passes() {
		return shown
	}
	var next nextStep
	if len(o.result.Paths) > 0 && (o.Denied || o.refusedBy != "") {
		x := b.explainIn(ctx, b.live, o.result, o)
		shown.Reasons, shown.Uncertain, next = x.answer.Reasons, x.answer.Uncertain, b.stepAfter(x, o)
	}
	if !o.Denied && o.refusedBy != "" {
		shown.Reasons = slices.Insert(shown.Reasons, 0, "it was seen to pass, and today's policies refuse it: they have changed since, the network plugin does not enforce them, or its drop was not reported")
	}
	for _, s := range o.shadows {
		shown.WouldBeRefusedBy = append(shown.WouldBeRefusedBy, s.by)
		shown.Reasons = append(shown.Reasons, s.inWords())
		if s.row.InDoubt() {
			shown.Uncertain = appendOnce(shown.Uncertain, "%s", s.row.Unresolvable)
		} else if next.step == "" {
			next = b.stepBefore(ctx, s, o)
		}
	}
	if doubt := o.resolved.DoubtFor(o.Flow, b.sees); doubt != "" {
		shown.Uncertain = appendOnce(shown.Uncertain, "%s", doubt)
		next = noStep("no exception is suggested for a connection that is not certain")
	}
	if b.PodsStale && b.Pods.Listed() {
		shown.Uncertain = append(shown.Uncertain, "the pods could not be listed just now, so their labels may be out of date")
	}
	switch {
	case next.step != "":
	case o.Denied:
		shown.Reasons = []string{"no NetworkPolicy applies between these ends, so a deny rule of another kind of policy, or the network plugin itself, refused it"}
		next = noStep("no exception would let it pass")
	default:
		next = noStep("no exception is suggested, since it is not certain that one is needed")
	}
	if next.suggestion != nil && b.Records.Settings().RequireReason {
		// That it was observed does not say why it is needed.
		next.suggestion.Reason = ""
		next.advice += "; the settings require a reason, so add one"
	}
	shown.NextStep, shown.Advice, shown.Suggestion, shown.Exception = next.step, next.advice, next.suggestion, next.exception
	return shown
}

func (b *observer) explainIn(ctx context.Context, w *check.World, result check.Result, o *observation) *explanation {
	ev := evaluation{Result: result, reading: reading{world: w, planned: w != b.live}, all: result.All(), some: result.Some()}
	ev.verification, ev.verificationErr = b.backend.recentVerification(ctx)
	s, flow := b.Scope, o.Flow
	s.View, flow.Doubt = w.View, o.resolved.Doubt
	return s.explainFlow(ev, &flow, b.pods)
}

func (s shadow) inWords() string {
	outcome := "would be refused"
	if s.row.InDoubt() {
		outcome = "may be refused"
	}
	if s.by == byIsolation {
		return fmt.Sprintf("it %s once team %s is isolated", outcome, s.team)
	}
	return fmt.Sprintf("it %s once the egress of team %s is restricted", outcome, s.team)
}

// stepAfter follows from the check's explanation.
func (b *observer) stepAfter(x *explanation, o *observation) nextStep {
	switch {
	case x.all:
		return b.allowedByNow(x, o)
	case slices.ContainsFunc(x.Paths, func(p check.Path) bool { return x.world.Quarantined(p.Connection) }):
		return noStep("no exception would let it pass during the quarantine")
	case !x.openable:
		return noStep("no exception would let it pass: the reasons say what refuses it")
	case x.existing != nil:
		return b.stepWith(x.existing)
	case x.suggested != nil:
		x.answer.Suggestion.Reason = "observed traffic"
		if o.Denied {
			x.answer.Suggestion.Reason += ", which was refused"
		}
		return b.stepToSend(x.suggested, x.answer.Suggestion)
	case b.Caller.SeesEverything():
		return noStep("no exception can be suggested: the reasons say why")
	}
	return b.askForSuggestion(o)
}

func (b *observer) askForSuggestion(o *observation) nextStep {
	if team := o.result.Source.Team; team != "" && !b.Caller.Sees(team) {
		return nextStep{step: api.ConnectionNextStepAsk, advice: fmt.Sprintf("team %s can request an exception, or a system admin can make one", team)}
	}
	return nextStep{step: api.ConnectionNextStepAsk, advice: "no exception that a member may request fits it: ask a system admin, who sees whether another would"}
}

// allowedByNow is for a refusal that today's policies do not explain.
func (b *observer) allowedByNow(x *explanation, o *observation) nextStep {
	if o.policies != api.ConnectionPoliciesAllow {
		return noStep("today's policies probably allow it, but that is not certain, so no exception is suggested")
	}
	for _, p := range x.answer.Policies {
		if e := b.Records.Exception(p.Exception); e != nil && p.Allows && !o.LastSeen.IsZero() && e.UpdatedAt.After(o.LastSeen.Add(-applyDelay)) {
			return nextStep{step: api.ConnectionNextStepNone, exception: e.ID, advice: fmt.Sprintf("it is allowed by now, through exception %s", e.ID)}
		}
	}
	return noStep("today's policies allow it: either they or the pods have changed since, or the network plugin refused it for a cause that Bulkhead does not see")
}

// stepBefore is the step to take before a team is isolated or restricted.
func (b *observer) stepBefore(ctx context.Context, s shadow, o *observation) nextStep {
	if !b.Caller.Sees(s.team) {
		// The preview is that team's. The check knows what to keep from a caller's members.
		return b.stepAfter(b.explainIn(ctx, b.isolated, resultIn(b.isolated, o), o), o)
	}
	if e := s.preview.NotInForce(s.row); e != nil && b.seesException(e) {
		return b.stepWith(e)
	}
	if s.preview.SuggestAlone(s.row) != nil {
		return noStep("no exception is suggested, since the pods could not be read")
	}
	switch e := s.row.Suggestion; {
	case e == nil:
		return noStep(s.row.Unresolvable)
	case e.SourceSelector != nil && !b.SeesNamespace(e.Source.Namespace), e.TargetSelector != nil && !b.SeesNamespace(e.Target.Namespace):
		return b.askForSuggestion(o) // A selector is its own team's to know.
	default:
		body := wire.SuggestionWith(e.Exception, e.SourceSelector, e.TargetSelector)
		body.InsideTeam = b.InsideTeam(e.Exception)
		return b.stepToSend(e, body)
	}
}

// stepWith is for an exception that would allow the connection, and does not.
func (b *observer) stepWith(e *records.Exception) nextStep {
	next := nextStep{step: api.ConnectionNextStepNone, exception: e.ID}
	switch status := b.ShowStoredException(e).Status; {
	case e.AwaitsDecision():
		next.step, next.advice = api.ConnectionNextStepWait, "waits for approval"
	case status == api.ExceptionStatusActive:
		next.advice = "the cluster does not hold its policy yet"
	default:
		next.advice = "is " + string(status)
	}
	next.advice = fmt.Sprintf("exception %s would allow it, and %s", e.ID, next.advice)
	return next
}

// stepToSend follows the rules by which an exception is created.
func (s Scope) stepToSend(e *check.Suggestion, body *api.NewException) nextStep {
	c, sent := s.Caller, *e.Exception
	sent.Offered = c.Offers(e.Source, e.Target)
	ask := func(format string, args ...any) nextStep {
		return nextStep{step: api.ConnectionNextStepAsk, suggestion: body, advice: fmt.Sprintf(format, args...)}
	}
	switch {
	case (e.TargetSelector != nil || !authz.Requestable(e.Source, e.Target)) && !c.Can(authz.MakeAnyException, authz.NoTeam):
		return ask("only a system admin can make the suggested exception")
	case c.MayRequest(e.Source, e.Target) != nil && !sent.Offered, e.SourceSelector != nil && !c.Can(authz.EditService, e.Source.Team):
		return ask("an editor of team %s can request the suggested exception", e.Source.Team)
	case c.NeedWriter() != nil:
		return ask("this token is read-only: send the suggested exception with one that may write")
	case c.NeedsApproval(&sent):
		return nextStep{step: api.ConnectionNextStepRequest, suggestion: body, advice: "to allow it, request the suggested exception, which then waits for approval"}
	}
	return nextStep{step: api.ConnectionNextStepCreate, suggestion: body, advice: "to allow it, create the suggested exception, which needs no approval"}
}
