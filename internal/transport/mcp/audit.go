package mcp

import (
	"context"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

type auditQuery struct {
	limited
	Cursor  string        `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	Team    string        `json:"team,omitempty" jsonschema:"Only changes that touch this team."`
	Kind    api.AuditKind `json:"kind,omitempty" jsonschema:"Only changes to this kind of record, such as team, service, member, exception, quarantine, settings or token."`
	Actor   string        `json:"actor,omitempty" jsonschema:"Only changes by this user, with or without a token."`
	Since   string        `json:"since,omitempty" jsonschema:"Only changes at or after this RFC 3339 time, or from the start of this date in UTC."`
	Until   string        `json:"until,omitempty" jsonschema:"Only changes before this RFC 3339 time, or up to the end of this date in UTC."`
	Records bool          `json:"records,omitempty" jsonschema:"Also give each record before and after. Without it, both are null."`
}

func (s *server) addAuditTool() {
	addTool(s, "list_audit", "List the audit log",
		"Lists who changed what and when, newest first, each with a summary. Use it to find the change after which a connection stopped working. "+
			"Members see the changes that touch their teams. Retention has deleted the entries from before pruned_before, if that is there.",
		s.listAudit)
}

func (s *server) listAudit(ctx context.Context, who auth.Principal, in auditQuery) (any, error) {
	if in.Kind != "" && !in.Kind.Valid() {
		return nil, problem.Field("kind", "{value:quote} is not a kind of record: use one such as team, service, member, exception, quarantine, settings or token", string(in.Kind))
	}
	// An entry holds its record twice.
	ctx, release, err := s.Queries.Heavy(ctx, who, query.Medium)
	if err != nil {
		return nil, err
	}
	defer release()
	list, err := s.Queries.ListAudit(ctx, who, query.Page{Limit: in.limit(), Cursor: in.Cursor},
		query.AuditFilter{Team: in.Team, Kind: in.Kind, Actor: in.Actor, Since: in.Since, Until: in.Until})
	if !in.Records {
		none := nullable.NewNullNullable[map[string]any]()
		for i := range list.Items {
			list.Items[i].Before, list.Items[i].After = none, none
		}
	}
	return list, err
}
