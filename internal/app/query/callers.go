package query

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
)

// GetCallers lists the ways into a service's pods.
func (q Queries) GetCallers(ctx context.Context, who auth.Principal, path ServicePath) (api.Callers, error) {
	service, err := q.GetService(ctx, who, path)
	return api.Callers{
		Team: service.Team, Namespace: service.Namespace, Service: service.Name,
		Callers: []api.Caller{}, Uncertain: []string{"the ways in are not evaluated"}, Notes: []string{},
	}, err
}
