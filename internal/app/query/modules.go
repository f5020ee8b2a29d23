package query

import (
	"context"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// DownloadModule returns a module to the members of a team whose rule uses it.
func (q Queries) DownloadModule(ctx context.Context, who auth.Principal, digest string) ([]byte, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return nil, err
	}
	allowed := s.Caller.SeesEverything()
	for _, team := range s.Caller.Teams() {
		allowed = allowed || s.UsesModule(team, digest)
	}
	if !allowed {
		return nil, problem.New(problem.CodeForbidden, "only a system admin, an auditor, or a member of a team whose rule uses it, can download a module")
	}
	return q.Store.Module(ctx, digest)
}

// UsesModule reports whether one of a team's rules runs the module.
func (s Scope) UsesModule(team, digest string) bool {
	return slices.ContainsFunc(slices.Collect(s.Records.RulesOf(team, "")), func(r *records.Rule) bool { return r.Module == digest })
}
