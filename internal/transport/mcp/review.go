package mcp

import (
	"context"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
)

type reviewQuery struct {
	paged
	Team   string `json:"team,omitempty" jsonschema:"Only the access into and out of this team."`
	Unused bool   `json:"unused,omitempty" jsonschema:"Only what is known to have been unused for 30 days."`
}

func (s *server) addReviewTool() {
	addTool(s, "review_access", "Review access",
		"Lists all access into and out of the teams: exceptions, the platform, open node ports, teams that are not isolated, open egress, and other people's policies that admit more. "+
			"Each has its owner, reason, requester, approver and last use. Call it unused only if usage says so: a last_used_at of null may mean that nothing was watched, "+
			"and usage_reason gives the evidence.",
		func(ctx context.Context, who auth.Principal, in reviewQuery) (any, error) {
			return s.Queries.GetReview(ctx, who, in.page(), query.ReviewFilter{Team: in.Team, Unused: in.Unused})
		})
}
