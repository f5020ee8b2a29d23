package store

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/db"
)

// AdminTokenHash returns the hash of the admin token, or nil if there is none yet.
func (s *Store) AdminTokenHash(ctx context.Context) ([]byte, error) {
	return query(ctx, s, s.q.AdminTokenHash)
}

// SetAdminTokenHash stores the hash if there is none, or with replace in any case,
// and reports whether that changed anything.
func (s *Store) SetAdminTokenHash(ctx context.Context, hash []byte, replace bool) (bool, error) {
	n, err := query(ctx, s, func(ctx context.Context) (int64, error) {
		return s.q.SetAdminTokenHash(ctx, db.SetAdminTokenHashParams{Hash: hash, Replace: replace})
	})
	return n > 0, err
}
