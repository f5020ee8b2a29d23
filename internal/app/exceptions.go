package app

import (
	"context"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// CreateException stores an exception: approved if a system admin makes it or the target's admin offers it, else as a request.
func (c Commands) CreateException(ctx context.Context, who auth.Principal, o Options, in api.NewException) (Result[api.Exception], error) {
	return c.writeException(ctx, who, o, func(ch *change) (*records.Exception, error) { return ch.createException(in) })
}

func (ch *change) createException(in api.NewException) (*records.Exception, error) {
	// Before any lookup, so that a refusal says nothing about other teams.
	source := records.Source{Kind: records.SourceKind(in.Source.Kind), Team: strings.TrimSpace(in.Source.Team)}
	target := records.Target{Team: strings.TrimSpace(in.Target.Team), Service: in.Target.Service, Kind: outsideKind(in.Target)}
	offered := ch.Caller.Offers(source, target)
	if err := ch.Caller.MayRequest(source, target); err != nil && !offered {
		return nil, err
	}
	e, err := ch.parseException(in)
	if err != nil {
		return nil, err
	}
	e.Offered = offered
	ch.defaultExpiry(e, in)
	if err := ch.checkOfferRoom(e); err != nil {
		return nil, err
	}
	ch.warnSelectors(e)
	ch.warnOverlapsSuspended(e)
	if !ch.Caller.NeedsApproval(e) {
		return e, ch.putException("", e)
	}
	if offered {
		ch.warn("team %s is restricted, so this waits for a system admin's approval", e.Source.Team)
	}
	e.State = records.Requested
	return e, ch.request(e, e.Terms)
}

// UpdateException changes the given fields. A member's change is a request.
func (c Commands) UpdateException(ctx context.Context, who auth.Principal, o Options, id string, in api.ExceptionPatch) (Result[api.Exception], error) {
	return c.writeException(ctx, who, o, func(ch *change) (*records.Exception, error) { return ch.updateException(id, in) })
}

func (ch *change) updateException(id string, in api.ExceptionPatch) (*records.Exception, error) {
	e, err := ch.exception(id, ch.Caller.MayEdit)
	if err != nil {
		return nil, err
	}
	if err := ch.moveEnds(e, &in); err != nil {
		return nil, err
	}
	needsApproval := ch.Caller.NeedsApproval(e)
	base := e.Terms
	if e.Pending != nil && needsApproval {
		base = *e.Pending
	}
	terms, err := ch.parseTerms(base, e.Target, in)
	if err != nil {
		return nil, err
	}
	if in.Labels.IsSpecified() {
		e.Labels, err = records.ParseLabels("labels", wire.Value(in.Labels))
		if err != nil {
			return nil, err
		}
		if ch.onlyRelabels(e, terms.Equal(base), in) {
			return e, ch.putException("", e)
		}
	}
	ch.warnSuspended(e)
	if needsApproval {
		return e, ch.request(e, terms)
	}
	ch.setTerms(e, terms)
	ch.warnOverlapsSuspended(e)
	return e, ch.putException("", e)
}

// onlyRelabels reports whether a patch with labels asks for nothing else. A declined request is sent again by any of its terms, changed or not.
func (ch *change) onlyRelabels(e *records.Exception, sameTerms bool, in api.ExceptionPatch) bool {
	resent := e.State == records.Declined && (in.Ports.IsSpecified() || in.Reason.IsSpecified() || in.ExpiresAt.IsSpecified())
	return sameTerms && !resent && e.SameGrant(ch.Records.Exception(e.ID))
}

// setTerms is an edit of a stored exception that needs no approval. e is a copy, which has its new ends already.
func (ch *change) setTerms(e *records.Exception, terms records.Terms) {
	stored := ch.draft.Base().Exception(e.ID)
	e.Terms = terms
	switch {
	case e.State != records.Declined && e.SameGrant(stored):
	case e.State != records.Approved:
		ch.warn("it is a request, and opens nothing until it is approved")
		e.Rewrite(terms, ch.Caller.Name, ch.draft.Now)
	default:
		if e.Pending != nil {
			ch.warn("this supersedes the edit that %s asked for (%s), which can no longer be approved", problem.Few(e.Authors()), askedFor(stored))
		}
		// The request is noted as it was asked, before the ends moved.
		e.LastRequest = stored.Request()
		e.Overrule(ch.Caller.Name, ch.draft.Now)
	}
}

// askedFor says how an edit that waits differs from the exception.
func askedFor(e *records.Exception) string {
	var parts []string
	if !slices.Equal(e.Pending.Ports, e.Ports) {
		parts = append(parts, "on "+e.Pending.PortsInWords())
	}
	if !e.Pending.SameExpiry(e.Terms) {
		parts = append(parts, "another expiry")
	}
	if e.Pending.Reason != e.Reason {
		parts = append(parts, "the reason "+problem.Quote(e.Pending.Reason))
	}
	return strings.Join(parts, "; ")
}

// moveEnds applies a new source or target, and has the ports checked against a new target.
func (ch *change) moveEnds(e *records.Exception, in *api.ExceptionPatch) (err error) {
	source, target := e.Source, e.Target
	// A client may send back the ends as it read them.
	if in.Source == wire.Source(source) {
		in.Source = api.Source{}
	}
	if sameTarget(in.Target, target) {
		in.Target = api.Target{}
	}
	if in.Source != (api.Source{}) || in.Target != (api.Target{}) {
		if err := ch.Caller.Need(authz.MoveException, authz.NoTeam); err != nil {
			return err
		}
	}
	if in.Source != (api.Source{}) {
		source, err = ch.parseSource(in.Source, ch.endService)
		if err != nil {
			return err
		}
	}
	if in.Target != (api.Target{}) {
		target, err = ch.parseTarget(in.Target, ch.endService)
		if err != nil {
			return err
		}
	}
	if source == e.Source && target == e.Target {
		return nil
	}
	if target != e.Target && !in.Ports.IsSpecified() {
		in.Ports.Set(wire.Ports(e.Ports))
	}
	e.Offered = e.Offered && target.Team == e.Target.Team && source.Team == e.Source.Team
	e.Source, e.Target = source, target
	ch.warnSelectors(e)
	return ch.checkEnds(e, in.InsideTeam)
}

// DeleteException removes an exception or a request.
func (c Commands) DeleteException(ctx context.Context, who auth.Principal, o Options, id string) (Result[api.Outcome], error) {
	return deleted(c.write(ctx, who, o, func(ch *change) error {
		e, err := ch.exception(id, ch.Caller.MayDelete)
		if err == nil {
			ch.draft.Remove(e)
		}
		return err
	}))
}

// exception returns a copy of an exception that the caller can see, if may lets them change it.
func (ch *change) exception(id string, may func(*records.Exception) error) (*records.Exception, error) {
	e, err := ch.VisibleException(id)
	if err != nil {
		return nil, err
	}
	if err := may(e); err != nil {
		return nil, err
	}
	e = new(*e)
	return e, ch.match(e.Revision)
}

func (ch *change) putException(action string, e *records.Exception) error {
	if err := ch.checkUnique(e); err != nil {
		return err
	}
	ch.draft.PutAs(action, e)
	ch.subject = e
	return nil
}

// writeException runs an edit, and shows the exception that it returns.
func (c Commands) writeException(ctx context.Context, who auth.Principal, o Options, edit func(*change) (*records.Exception, error)) (Result[api.Exception], error) {
	result, err := exceptionResult(writeRecord(ctx, c, who, o, edit))
	if err != nil {
		return result, err
	}
	shown := []api.Exception{result.Value}
	// The change may be stored, so the reply must not fail.
	if c.AddLastUses(ctx, shown) != nil {
		shown[0].Warnings = append(shown[0].Warnings, "its last use could not be read, so last_used_at is null in this reply")
	}
	result.Value = shown[0]
	return result, nil
}

func exceptionResult(e *records.Exception, out outcome, err error) (Result[api.Exception], error) {
	if err != nil {
		return Result[api.Exception]{}, err
	}
	shown := out.ShowException(e)
	shown.Warnings = append(shown.Warnings, out.Warnings...)
	shown.DryRun = out.DryRun
	if shown.Status == api.ExceptionStatusDormant {
		shown.Warnings = append(shown.Warnings, "it opens nothing for now: "+shown.StatusReason)
	}
	shown.Warnings = append(shown.Warnings, effectWarnings(out.Scope, e)...)
	return Result[api.Exception]{shown, out.late}, nil
}
