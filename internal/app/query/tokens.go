package query

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
)

// Me describes the caller.
func (q Queries) Me(ctx context.Context, who auth.Principal) (api.Me, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return api.Me{}, err
	}
	me := api.Me{
		Name: who.Name, Admin: who.Admin, Auditor: who.Auditor, ReadOnly: who.ReadOnly, CanCreateTokens: s.Caller.MayCreateToken() == nil,
		Groups: wire.OrEmpty(who.Groups), Teams: []api.Membership{}, ApprovesImages: s.Caller.IsImageApprover(),
	}
	if who.GroupsProblem != "" {
		me.Warnings = []string{who.GroupsWarning()}
	}
	for _, team := range s.Caller.Teams() {
		me.Teams = append(me.Teams, api.Membership{Team: team, Role: api.Role(s.Caller.Role(team))})
	}
	return me, nil
}

// ListTokens returns the caller's API tokens, or to a system admin or an auditor all.
func (q Queries) ListTokens(ctx context.Context, who auth.Principal, p Page) (list api.TokenList, err error) {
	after, err := p.after()
	if err != nil {
		return list, err
	}
	tokens, err := q.Store.Tokens(ctx, authz.Caller{Principal: who}.TokenOwner(authz.ListOthersTokens), after, int32(p.limit())+1)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = listing[postgres.Token, api.Token]{
		from: func(string) iter.Seq[postgres.Token] { return slices.Values(tokens) },
		key:  func(t postgres.Token) string { return t.ID },
		show: ShowToken,
	}.page(p)
	return list, err
}

// ShowToken returns a token without its secret.
func ShowToken(t postgres.Token) api.Token {
	return api.Token{
		ID: t.ID, Name: t.Name, Owner: t.Owner, ReadOnly: t.ReadOnly, Auditor: t.Auditor, CreatedBy: t.CreatedBy,
		CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt, Expired: !t.ExpiresAt.After(time.Now()), LastUsedAt: wire.TimeOrNull(t.LastUsedAt),
		Suspended: t.Suspended, Warnings: tokenWarnings(t),
	}
}

func tokenWarnings(t postgres.Token) []string {
	switch {
	case !t.ExpiresAt.After(time.Now()):
		return nil
	case t.Suspended:
		return []string{fmt.Sprintf("it is suspended until %s signs in again, since the identity provider no longer confirms them", t.Owner)}
	case t.GroupsProblem != "":
		return []string{fmt.Sprintf("it has none of the groups of %s, because %s", t.Owner, t.GroupsProblem)}
	case t.RecheckProblem != "":
		return []string{fmt.Sprintf("whether %s has left, or changed groups, since %s is unknown, because %s",
			t.Owner, t.ConfirmedAt.Format("2006-01-02 15:04 MST"), t.RecheckProblem)}
	}
	return nil
}
