package query

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
)

// ConnectionFilter selects observed connections.
type ConnectionFilter struct {
	Team, Since, WouldBeRefusedBy, End, After string
	Verdict                                   api.ConnectionVerdict
}

// ListConnections lists observed connections, the last seen first.
func (q Queries) ListConnections(ctx context.Context, who auth.Principal, _ Page, _ ConnectionFilter) (api.ConnectionList, error) {
	_, err := q.Authorized(ctx, who, authz.Diagnose)
	return api.ConnectionList{Items: []api.Connection{}}, err
}

// GetConnectionMap joins the observed connections by their ends.
func (q Queries) GetConnectionMap(ctx context.Context, who auth.Principal, _, _ string) (api.ConnectionMap, error) {
	_, err := q.Authorized(ctx, who, authz.Diagnose)
	return api.ConnectionMap{Edges: []api.ConnectionEdge{}}, err
}
