package app

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// SuspendException switches an approved exception off until it is resumed.
func (c Commands) SuspendException(ctx context.Context, who auth.Principal, o Options, id string, in api.NewSuspension) (Result[api.Exception], error) {
	return c.writeException(ctx, who, o, func(ch *change) (*records.Exception, error) { return ch.suspend(id, in) })
}

func (ch *change) suspend(id string, in api.NewSuspension) (*records.Exception, error) {
	e, err := ch.exception(id, ch.Caller.MaySuspend)
	if err != nil {
		return nil, err
	}
	reason, err := records.ParseText("reason", in.Reason, records.MaxReason)
	if err != nil {
		return nil, err
	}
	switch old := e.Suspension; {
	case e.State != records.Approved:
		return nil, problem.New(problem.CodeWrongState, "exception {id} is {state}, so it opens nothing: only an approved one can be suspended", id, e.State)
	case old == nil:
	case old.By == ch.Caller.Name || !ch.Caller.Can(authz.ResumeAnyException, authz.NoTeam):
		return nil, problem.New(problem.CodeWrongState, "exception {id} is {state} already", id, api.ExceptionStatusSuspended)
	default:
		ch.warn("you have taken over the suspension by %s, so only a system admin can resume it", old.By)
	}
	e.Suspension = &records.Suspension{By: ch.Caller.Name, At: ch.draft.Now, Reason: reason}
	ch.draft.PutAs("suspend", e)
	ch.subject = e
	return e, nil
}

// ResumeException ends a suspension. The exception needs no new approval.
func (c Commands) ResumeException(ctx context.Context, who auth.Principal, o Options, id string) (Result[api.Exception], error) {
	return c.writeException(ctx, who, o, func(ch *change) (*records.Exception, error) { return ch.resume(id) })
}

func (ch *change) resume(id string) (*records.Exception, error) {
	e, err := ch.exception(id, ch.Caller.MayResume)
	if err != nil {
		return nil, err
	}
	if e.Suspension == nil {
		return nil, problem.New(problem.CodeWrongState, "exception {id} is {state}, and not suspended", id, e.State)
	}
	e.Suspension = nil
	if e.Expired(ch.Now) {
		ch.warn("it has expired, so it opens nothing")
	}
	ch.draft.PutAs("resume", e)
	ch.subject = e
	return e, nil
}
