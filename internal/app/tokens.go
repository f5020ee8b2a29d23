package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	day              = 24 * time.Hour
	defaultTokenLife = 90 * day
	maxTokenLife     = 366 * day
	maxTokenName     = 100
)

// CreateToken makes an API token, which can do what its owner can at the time of each request.
func (c Commands) CreateToken(ctx context.Context, who auth.Principal, o Options, in api.NewToken) (shown api.Token, err error) {
	caller := authz.Caller{Principal: who}
	if err := caller.MayCreateToken(); err != nil {
		return shown, err
	}
	now := time.Now().UTC().Truncate(time.Microsecond)
	token := postgres.Token{ID: newID(), Owner: who.Name, ReadOnly: in.ReadOnly, Auditor: in.Auditor, CreatedBy: who.Name, CreatedAt: now, ExpiresAt: now.Add(defaultTokenLife)}
	if in.Owner != "" && strings.TrimSpace(in.Owner) != who.Name {
		if err := caller.NeedFor("owner", authz.ManageOthersTokens, authz.NoTeam); err != nil {
			return shown, err
		}
		token.Owner, err = records.ParseSubject("owner", in.Owner)
		if err != nil {
			return shown, err
		}
	}
	if token.Auditor {
		if err := caller.NeedFor("auditor", authz.CreateAuditorToken, authz.NoTeam); err != nil {
			return shown, err
		}
		// It would carry the admin's name and their roles in teams, and could revoke their tokens.
		if token.Owner == who.Name {
			return shown, problem.In(problem.CodeRequired, "owner", "an auditor's token acts as the auditor, and not as you: give their name")
		}
	}
	token.Name, err = records.ParseLine("name", in.Name, maxTokenName)
	if err != nil {
		return shown, err
	}
	if at, err := in.ExpiresAt.Get(); err == nil {
		expiry, err := records.ParseExpiry("expires_at", at, now)
		if err != nil {
			return shown, err
		}
		token.ExpiresAt = *expiry
		if expiry.Sub(now) > maxTokenLife {
			return shown, problem.In(problem.CodeLimitExceeded, "expires_at", "a token lasts at most {limit} days: give an earlier time", int(maxTokenLife/day))
		}
	}
	plan, err := o.recordlessPlan()
	if err != nil {
		return shown, err
	}
	var warnings []string
	if token.Owner != who.Name {
		warnings, err = c.checkOwner(ctx, token)
		if err != nil {
			return shown, err
		}
	}
	secret := auth.NewSecret()
	if err := c.Store.CreateToken(ctx, who.Actor(), o.DryRun, token, auth.Hash(secret)); err != nil {
		return shown, err
	}
	shown = query.ShowToken(token)
	shown.Warnings, shown.DryRun = warnings, plan
	if !o.DryRun {
		shown.Secret = secret
	}
	return shown, nil
}

// checkOwner warns of a name that is probably mistyped. It is no error, since a pipeline's token may come before its role.
// It also warns if an auditor's token could change something.
func (c Commands) checkOwner(ctx context.Context, token postgres.Token) (warnings []string, err error) {
	owner := token.Owner
	s, err := c.Scope(ctx, auth.Principal{Name: owner})
	if err != nil {
		return nil, err
	}
	known, err := c.Store.HasSignedIn(ctx, owner)
	known = known || len(s.Caller.Teams()) > 0 || s.Caller.IsImageApprover()
	switch {
	case err != nil:
		return nil, err
	case token.Auditor && known && !token.ReadOnly:
		return []string{fmt.Sprintf("the token can also change what the roles of %s in teams, or as an image approver, allow: make it read-only to rule that out", owner)}, nil
	case token.Auditor, known:
		return nil, nil
	}
	return []string{fmt.Sprintf("user %s is in no team and has never signed in, so the token has no rights for now: check the spelling and the letter case, or add them to a team",
		problem.Quote(owner))}, nil
}

// DeleteToken revokes an API token.
func (c Commands) DeleteToken(ctx context.Context, who auth.Principal, o Options, id string) (Result[api.Outcome], error) {
	caller := authz.Caller{Principal: who}
	if err := caller.NeedWriter(); err != nil {
		return Result[api.Outcome]{}, err
	}
	plan, err := o.recordlessPlan()
	if err != nil {
		return Result[api.Outcome]{}, err
	}
	return deleted(outcome{Outcome: api.Outcome{DryRun: plan}}, c.Store.DeleteToken(ctx, who.Actor(), o.DryRun, caller.TokenOwner(authz.ManageOthersTokens), id))
}
