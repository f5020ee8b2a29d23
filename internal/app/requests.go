package app

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file takes a request from its making to its decision.

// request asks for terms. An approved exception keeps its own until the decision.
func (ch *change) request(e *records.Exception, terms records.Terms) error {
	stored := ch.Records.Exception(e.ID)
	wasOpen := stored != nil && stored.AwaitsDecision()
	inForce := e.State == records.Approved && terms.Equal(e.Terms)
	switch {
	case wasOpen && terms.Equal(stored.IfApproved().Terms):
		ch.warn("there is nothing to send: the request that waits has these terms already")
		return ch.putException("", e)
	case inForce && wasOpen:
		ch.warn("the exception has these terms already, so the edit by %s that waited is withdrawn", problem.Few(e.Authors()))
		e.Decide(records.OutcomeWithdrawn, ch.Caller.Name, "", ch.draft.Now)
		return ch.putException("withdraw", e)
	case inForce:
		ch.warn("there is nothing to send: the exception has these terms already")
		return ch.putException("", e)
	}
	// A source team that edits an offer before it is in force makes it their own request.
	takenOver := e.Offered && e.State != records.Approved && !ch.Caller.Offers(e.Source, e.Target)
	e.Offered = e.Offered && !takenOver
	if !wasOpen || takenOver {
		if err := ch.checkRequestRoom(e); err != nil {
			return err
		}
	}
	e.Ask(terms, ch.Caller.Name, ch.draft.Now)
	if err := ch.checkUnique(e.IfApproved()); err != nil {
		return err
	}
	return ch.putException("request", e)
}

func (ch *change) checkRequestRoom(e *records.Exception) error {
	team, open := askingTeam(e), 0
	if !ch.Caller.Can(authz.RequestException, team) {
		return nil // It is an edit of what the other team has put in force, which adds no record.
	}
	for other := range ch.Records.Touching(team, "") {
		if askingTeam(other) == team && other.State != records.Approved && other.ID != e.ID {
			open++
		}
	}
	if open >= records.MaxRequestsPerTeam {
		return problem.New(problem.CodeLimitExceeded, "team {team} has reached the limit of {limit} waiting or declined requests: delete some", team, records.MaxRequestsPerTeam)
	}
	return nil
}

// askingTeam returns the team against whose limit a request counts, so that no team uses up another's.
func askingTeam(e *records.Exception) string {
	if e.Offered {
		return e.Target.Team
	}
	return e.Source.Team
}

// checkOfferRoom keeps a team's admin, who needs nobody's approval, from using up the limit of all exceptions.
func (ch *change) checkOfferRoom(e *records.Exception) error {
	if !e.Offered {
		return nil
	}
	offers := 0
	for other := range ch.Records.Touching(e.Target.Team, "") {
		if other.Offered && other.Target.Team == e.Target.Team {
			offers++
		}
	}
	if offers >= records.MaxOffersPerTeam {
		return problem.New(problem.CodeLimitExceeded, "team {team} has reached the limit of {limit} offered exceptions: delete some, or ask a system admin for one from several teams",
			e.Target.Team, records.MaxOffersPerTeam)
	}
	return nil
}

// ApproveException puts a request, or a waiting edit, in force.
func (c Commands) ApproveException(ctx context.Context, who auth.Principal, o Options, id string, in api.Decision) (Result[api.Exception], error) {
	return c.writeException(ctx, who, o, func(ch *change) (*records.Exception, error) { return ch.approve(id, in) })
}

func (ch *change) approve(id string, in api.Decision) (*records.Exception, error) {
	e, note, err := ch.undecided(id, ch.Caller.MayApprove, in)
	if err != nil {
		return nil, err
	}
	e.Decide(records.OutcomeApproved, ch.Caller.Name, note, ch.draft.Now)
	if e.Expired(ch.Now) {
		return nil, problem.New(problem.CodeRequestExpired, "the requested expiry has passed: have the request edited, or decline it")
	}
	ch.warnSuspended(e)
	return e, ch.putException("approve", e)
}

// DeclineException refuses a request or a waiting edit. From the requesting team, that is a withdrawal.
func (c Commands) DeclineException(ctx context.Context, who auth.Principal, o Options, id string, in api.Decision) (Result[api.Exception], error) {
	return c.writeException(ctx, who, o, func(ch *change) (*records.Exception, error) { return ch.decline(id, in) })
}

func (ch *change) decline(id string, in api.Decision) (*records.Exception, error) {
	e, note, err := ch.undecided(id, ch.Caller.MayDecline, in)
	if err != nil {
		return nil, err
	}
	outcome, action := records.OutcomeDeclined, "decline"
	if ch.Caller.Withdraws(e) {
		outcome, action = records.OutcomeWithdrawn, "withdraw"
	}
	e.Decide(outcome, ch.Caller.Name, note, ch.draft.Now)
	return e, ch.putException(action, e)
}

// undecided returns a copy of an exception that waits for the caller's decision, and their note.
func (ch *change) undecided(id string, may func(*records.Exception) error, in api.Decision) (e *records.Exception, note string, err error) {
	e, err = ch.exception(id, may)
	switch {
	case err != nil:
		return nil, "", err
	case !ch.precondition.Stated:
		return nil, "", problem.New(problem.CodeRevisionRequired, "state the revision of the request as you read it, so that nobody can change it under your decision")
	case !e.AwaitsDecision():
		return nil, "", problem.New(problem.CodeNotPending, "exception {id} is {state}, and nothing about it waits for a decision", id, e.State)
	}
	note, err = records.ParseText("note", in.Note, records.MaxReason)
	return e, note, err
}
