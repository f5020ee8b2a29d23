package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/signin"
)

// AdminTokenHash returns the hash of the admin token, or nil if there is none yet.
func (s *Store) AdminTokenHash(ctx context.Context) ([]byte, error) {
	return query(ctx, s, s.q.AdminTokenHash)
}

// TokenCredential returns nil unless the hash is that of an unexpired API token.
func (s *Store) TokenCredential(ctx context.Context, hash []byte) (*signin.Credential, error) {
	return query(ctx, s, func(ctx context.Context) (*signin.Credential, error) {
		row, err := s.q.TokenByHash(ctx, hash)
		if err != nil {
			return nil, ignoreNoRows(err)
		}
		t := row.ApiToken
		if t.LastUsedAt == nil || time.Since(*t.LastUsedAt) > time.Minute {
			err = s.q.TouchToken(ctx, t.ID)
		}
		return &signin.Credential{
			User: t.Owner, Groups: row.Groups, ConfirmedAt: timeOrZero(row.SignedInAt), GroupsProblem: text(row.GroupsProblem),
			Suspended: tokenFrom(t).suspendedBy(row.SuspendedAt), TokenID: t.ID, TokenName: t.Name, ReadOnly: t.ReadOnly, Auditor: t.Auditor,
		}, err
	})
}

// SessionCredential returns nil unless the hash is that of a session that is still valid.
func (s *Store) SessionCredential(ctx context.Context, hash []byte) (*signin.Credential, error) {
	return query(ctx, s, func(ctx context.Context) (*signin.Credential, error) {
		row, err := s.q.SessionByHash(ctx, hash)
		if err != nil {
			return nil, ignoreNoRows(err)
		}
		token := Token{Owner: row.UserName, CreatedBy: text(row.CreatedBy), CreatedAt: timeOrZero(row.CreatedAt)}
		return &signin.Credential{
			User: row.UserName, Groups: row.Groups, ConfirmedAt: timeOrZero(row.SignedInAt), GroupsProblem: text(row.GroupsProblem),
			Suspended: row.TokenID != nil && token.suspendedBy(row.SuspendedAt),
			TokenID:   text(row.TokenID), TokenName: text(row.TokenName), ReadOnly: row.ReadOnly != nil && *row.ReadOnly,
			Auditor: row.Auditor != nil && *row.Auditor,
		}, nil
	})
}

func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

func ignoreNoRows(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}

// CreateSession stores a session, and drops those that have expired.
func (s *Store) CreateSession(ctx context.Context, session signin.Session) error {
	return exec(ctx, s, func(ctx context.Context) error {
		return s.q.InsertSession(ctx, db.InsertSessionParams{
			Hash: session.Hash, UserName: session.User, TokenID: orNull(session.TokenID),
			AdminTokenHash: session.AdminTokenHash, ExpiresAt: session.ExpiresAt,
		})
	})
}

// DeleteSession ends a session, if there is one.
func (s *Store) DeleteSession(ctx context.Context, hash []byte) error {
	return exec(ctx, s, func(ctx context.Context) error { return s.q.DeleteSession(ctx, hash) })
}
