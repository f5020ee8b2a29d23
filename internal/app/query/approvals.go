package query

import (
	"cmp"
	"context"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/imageref"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// ListApprovals returns those that hold in the caller's teams, or in one of them.
func (q Queries) ListApprovals(ctx context.Context, who auth.Principal, p Page, team string) (list api.ApprovalList, err error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return list, err
	}
	approver := s.Caller.Can(authz.ListAllApprovals, authz.NoTeam)
	switch {
	case team != "" && approver:
		_, err = s.AnyTeam(team)
	case team != "":
		_, err = s.Team(team, authz.ReadTeam)
	case !approver:
		err = s.Caller.Need(authz.ReadSharedRecords, authz.NoTeam)
	}
	if err != nil {
		return list, err
	}
	asStored := Page{Search: storedImage(p.Search)}
	list.Items, list.NextCursor, err = listing[*records.Approval, api.Approval]{
		from: s.Records.Approvals,
		key:  func(a *records.Approval) string { return a.Key().ID },
		keep: func(a *records.Approval) bool {
			return (a.Team == "" || a.Team == cmp.Or(team, a.Team) && (approver || s.Caller.Sees(a.Team))) &&
				(p.matches(a.Image, a.Note, cmp.Or(a.Team, "all teams"), a.CreatedBy, a.AppliedBy) || asStored.matches(a.Image))
		},
		show: ShowApproval,
	}.page(p)
	return list, err
}

// storedImage rewrites an image as approvals have it: in full, and without its tag. The digest may be cut short.
func storedImage(search string) string {
	name, digest, pinned := strings.Cut(strings.TrimSpace(search), "@")
	ref, err := imageref.Parse(name)
	if err != nil || !pinned {
		return search
	}
	return ref.Repository + "@" + digest
}

// ShowApproval returns an approval as the API has it.
func ShowApproval(a *records.Approval) api.Approval {
	return api.Approval{
		ID: a.ID(), Image: a.Image, Team: a.Team, Note: a.Note, CreatedBy: a.CreatedBy, AppliedBy: a.AppliedBy,
		Revision: a.Revision, CreatedAt: a.CreatedAt, UpdatedAt: a.UpdatedAt,
	}
}
