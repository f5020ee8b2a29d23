package postgres

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
)

// MaxTokensPerOwner is the most API tokens that one user can have.
const MaxTokensPerOwner = 100

// Token is an API token without its secret. Tokens change nothing in the cluster, so
// they are audited but make no revision, and are never served from memory.
type Token struct {
	ID         string
	Name       string
	Owner      string
	ReadOnly   bool
	Auditor    bool
	CreatedBy  string
	CreatedAt  time.Time
	ExpiresAt  time.Time
	LastUsedAt *time.Time

	// The rest is about the owner's single sign-on, and only Tokens sets it.
	Suspended                     bool
	ConfirmedAt                   time.Time
	GroupsProblem, RecheckProblem string
}

// suspendedBy reports whether the owner's suspension covers the token. One that an admin
// has made for them since is meant to work.
func (t Token) suspendedBy(since *time.Time) bool {
	return since != nil && (t.CreatedBy == t.Owner || !t.CreatedAt.After(*since))
}

func (t Token) document() document.Token {
	return document.Token{ID: t.ID, Name: t.Name, Owner: t.Owner, ReadOnly: t.ReadOnly, Auditor: t.Auditor, CreatedBy: t.CreatedBy, ExpiresAt: t.ExpiresAt}
}

func tokenFrom(r db.ApiToken) Token {
	return Token{
		ID: r.ID, Name: r.Name, Owner: r.Owner, ReadOnly: r.ReadOnly, Auditor: r.Auditor, CreatedBy: r.CreatedBy,
		CreatedAt: r.CreatedAt.UTC(), ExpiresAt: r.ExpiresAt.UTC(), LastUsedAt: utc(r.LastUsedAt),
	}
}

// Tokens returns a page of an owner's tokens, or with no owner of everyone's.
func (s *Store) Tokens(ctx context.Context, owner, after string, limit int32) ([]Token, error) {
	rows, err := query(ctx, s, func(ctx context.Context) ([]db.ListTokensRow, error) {
		return s.q.ListTokens(ctx, db.ListTokensParams{Owner: owner, After: after, RowLimit: limit})
	})
	tokens := make([]Token, len(rows))
	for i, r := range rows {
		t := tokenFrom(r.ApiToken)
		t.Suspended, t.ConfirmedAt = t.suspendedBy(r.SuspendedAt), timeOrZero(r.SignedInAt)
		t.GroupsProblem, t.RecheckProblem = text(r.GroupsProblem), text(r.RecheckProblem)
		tokens[i] = t
	}
	return tokens, err
}

// CreateToken stores a token and its audit row.
func (s *Store) CreateToken(ctx context.Context, actor string, dryRun bool, t Token, hash []byte) error {
	return s.audited(ctx, "token", actor, dryRun, func(ctx context.Context, q *db.Queries, audit *db.InsertAuditParams) error {
		own, err := q.ListTokens(ctx, db.ListTokensParams{Owner: t.Owner, RowLimit: MaxTokensPerOwner})
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(own, func(o db.ListTokensRow) bool { return o.ApiToken.Name == t.Name }):
			return problem.In(problem.CodeDuplicate, "name", "{owner} already has a token named {name:quote}: revoke it, or choose another name", t.Owner, t.Name).With("kind", "token")
		case len(own) >= MaxTokensPerOwner:
			return problem.New(problem.CodeLimitExceeded, "{name} has reached the limit of {limit} tokens: revoke one", t.Owner, MaxTokensPerOwner)
		}
		audit.Action = "create"
		audit.Object = t.ID
		audit.After = toJSON(t.document())
		return q.InsertToken(ctx, db.InsertTokenParams{
			ID: t.ID, Hash: hash, Name: t.Name, Owner: t.Owner, ReadOnly: t.ReadOnly, Auditor: t.Auditor,
			CreatedBy: t.CreatedBy, CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt,
		})
	})
}

// PutLoginCode stores a user's approval of a login, in place of their last one.
func (s *Store) PutLoginCode(ctx context.Context, user string, hash []byte, challenge string, expiresAt time.Time) error {
	return exec(ctx, s, func(ctx context.Context) error {
		return s.q.PutLoginCode(ctx, db.PutLoginCodeParams{Hash: hash, Challenge: challenge, UserName: user, ExpiresAt: expiresAt})
	})
}

// TakeLoginCode uses a code up and returns who approved it, or "" if there is none for this challenge.
func (s *Store) TakeLoginCode(ctx context.Context, hash []byte, challenge string) (string, error) {
	return query(ctx, s, func(ctx context.Context) (string, error) {
		user, err := s.q.TakeLoginCode(ctx, db.TakeLoginCodeParams{Hash: hash, Challenge: challenge})
		return user, ignoreNoRows(err)
	})
}

// DeleteToken revokes one of an owner's tokens, or with no owner anyone's.
func (s *Store) DeleteToken(ctx context.Context, actor string, dryRun bool, owner, id string) error {
	return s.audited(ctx, "token", actor, dryRun, func(ctx context.Context, q *db.Queries, audit *db.InsertAuditParams) error {
		row, err := q.DeleteToken(ctx, db.DeleteTokenParams{ID: id, Owner: owner})
		if errors.Is(err, pgx.ErrNoRows) {
			return problem.New(problem.CodeUnknownToken, "there is no token {id:quote}", id)
		}
		audit.Action = "delete"
		audit.Object = id
		audit.Before = toJSON(tokenFrom(row).document())
		return err
	})
}

// SetAdminTokenHash stores the hash if there is none, or with replace in any case,
// and reports whether that changed anything.
func (s *Store) SetAdminTokenHash(ctx context.Context, actor string, hash []byte, replace bool) (changed bool, err error) {
	err = s.audited(ctx, "token", actor, false, func(ctx context.Context, q *db.Queries, audit *db.InsertAuditParams) error {
		old, err := q.AdminTokenHash(ctx)
		changed = err == nil && (old == nil || replace && !slices.Equal(old, hash))
		if !changed {
			return err
		}
		if old != nil {
			audit.Action = "update"
			audit.Object = "admin"
		}
		return q.SetAdminTokenHash(ctx, hash)
	})
	return changed, err
}
