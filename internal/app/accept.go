package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// AcceptSuggestions creates exceptions in one transaction. The caller sends them back,
// so that nothing is opened that they have not seen.
func (c Commands) AcceptSuggestions(ctx context.Context, who auth.Principal, o Options, suggestions []api.NewException) (Result[api.Accepted], error) {
	var made []*records.Exception
	out, err := c.write(ctx, who, o, func(ch *change) error {
		if err := ch.Caller.Need(authz.AcceptSuggestions, authz.NoTeam); err != nil {
			return err
		}
		made = nil
		for i, in := range suggestions {
			blame := func(err error) error {
				if p, ok := errors.AsType[*problem.Error](err); ok {
					return p.WithField(strings.TrimSuffix(fmt.Sprintf("suggestions[%d].%s", i, p.Field), "."))
				}
				return err
			}
			e, err := ch.accept(in)
			if err != nil {
				return blame(err)
			}
			if e != nil {
				ch.blame[e.ID] = blame
				made = append(made, e)
			}
		}
		return nil
	})
	if err != nil {
		return Result[api.Accepted]{}, err
	}
	shown := api.Accepted{Exceptions: []api.Exception{}, Existing: len(suggestions) - len(made), Warnings: out.Warnings, DryRun: out.DryRun}
	for _, e := range made {
		shown.Exceptions = append(shown.Exceptions, out.ShowException(e))
	}
	return Result[api.Accepted]{shown, out.late}, nil
}

// accept returns nil if the exception is there already.
func (ch *change) accept(in api.NewException) (e *records.Exception, err error) {
	e, err = ch.parseException(in)
	if err != nil {
		return nil, err
	}
	for other := range ch.Records.Into(e.Target) {
		if other.State == records.Approved && !other.Expired(ch.Now) && e.Duplicates(other) {
			ch.subject = other
			if other.Suspension != nil {
				ch.warn("the exception %s is there already, and stays suspended", other.InWords())
			}
			return nil, nil
		}
	}
	ch.defaultExpiry(e, in)
	return e, ch.putException("", e)
}
