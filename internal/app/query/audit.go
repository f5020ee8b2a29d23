package query

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// ListAudit returns the changes that touch the caller's teams, newest first.
func (q Queries) ListAudit(ctx context.Context, who auth.Principal, p Page, f AuditFilter) (list api.AuditList, err error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return list, err
	}
	filter := s.auditQuery()
	filter.Kind, filter.Limit = string(f.Kind), int32(p.limit())+1
	if f.Team != "" {
		filter.Teams = []string{f.Team}
		if !s.Caller.SeesEverything() {
			_, err = s.Team(f.Team, authz.ReadTeam)
		}
	}
	if err != nil {
		return list, err
	}
	search, err := f.search()
	if err != nil {
		return list, err
	}
	searches := search != postgres.AuditSearch{}
	filter.Before, search.BeforeAt, err = parseAuditCursor(p, searches)
	if err != nil {
		return list, err
	}
	var entries []postgres.AuditEntry
	if searches {
		entries, err = q.Store.SearchAudit(ctx, filter, search)
	} else {
		entries, err = q.Store.Audit(ctx, filter)
	}
	if err != nil {
		return list, err
	}
	list.PrunedBefore, err = q.Store.AuditPrunedBefore(ctx)
	if err != nil {
		return list, err
	}
	if cut := list.PrunedBefore; searches && cut != nil && search.Since.Before(*cut) {
		list.Warnings = []string{"retention has deleted the entries from before " + cut.Format(time.RFC3339) + ", so those of the period that was asked for may be incomplete"}
	}
	list.Items, list.NextCursor, err = listing[postgres.AuditEntry, api.AuditEntry]{
		from: func(string) iter.Seq[postgres.AuditEntry] { return slices.Values(entries) },
		key:  func(e postgres.AuditEntry) string { return auditCursor(e, searches) },
		show: s.showAuditEntry,
	}.page(p)
	return list, err
}

// GetAuditEntry returns one of the entries that ListAudit shows to the caller.
func (q Queries) GetAuditEntry(ctx context.Context, who auth.Principal, id string) (api.AuditEntry, error) {
	s, err := q.Scope(ctx, who)
	if err != nil {
		return api.AuditEntry{}, err
	}
	missing := problem.New(problem.CodeUnknownAuditEntry, "the audit log has no entry {id:quote}", id)
	filter := s.auditQuery()
	filter.Limit = 1
	filter.ID, err = strconv.ParseInt(id, 10, 64)
	if err != nil || filter.ID <= 0 {
		return api.AuditEntry{}, missing
	}
	entries, err := q.Store.Audit(ctx, filter)
	if err != nil || len(entries) == 0 {
		return api.AuditEntry{}, cmp.Or(err, error(missing))
	}
	return s.showAuditEntry(entries[0]), nil
}

// auditQuery selects all that the caller may see. A team that takes a deleted team's name does not get its history.
func (s Scope) auditQuery() postgres.AuditQuery {
	if s.Caller.SeesEverything() {
		return postgres.AuditQuery{FormerTeams: true}
	}
	return postgres.AuditQuery{Teams: wire.OrEmpty(s.Caller.Teams())}
}

func (s Scope) showAuditEntry(e postgres.AuditEntry) api.AuditEntry {
	revertible := isRevertible(e)
	if e.Kind == string(records.KindException) {
		if e.Before != nil && e.After != nil {
			e.Before, e.After = s.ifSeen(e.Before), s.ifSeen(e.After)
			e.Teams = slices.DeleteFunc(e.Teams, func(team string) bool { return !s.Caller.Sees(team) })
		}
		e.Before, e.After = s.withoutHiddenRequest(e.Before), s.withoutHiddenRequest(e.After)
	}
	return api.AuditEntry{
		ID: e.ID, Revision: e.Revision, At: e.At, Actor: e.Actor, Action: e.Action, Kind: api.AuditKind(e.Kind), Summary: auditSummary(e),
		Object: e.Object, Teams: e.Teams, Before: objectOrNull(e.Before), After: objectOrNull(e.After), Revertible: revertible, Reverts: e.Reverts,
	}
}

// isRevertible goes by the entry alone. Only a dry run shows whether later changes stand in the way.
func isRevertible(e postgres.AuditEntry) bool {
	kind := records.Kind(e.Kind)
	return kind.Known() && e.Actor != postgres.SystemActor && kind != records.KindInstall && (kind != records.KindQuarantine || e.After == nil)
}

// ifSeen hides a version of an exception from before or after it touched the caller's teams.
func (s Scope) ifSeen(version json.RawMessage) json.RawMessage {
	var e document.Exception
	if json.Unmarshal(version, &e) == nil && s.seesException(records.ExceptionFrom(e)) {
		return version
	}
	return nil
}

func (s Scope) withoutHiddenRequest(version json.RawMessage) json.RawMessage {
	e := decode[document.Exception](version)
	if e.LastRequest == nil || s.visibleRequest(records.ExceptionFrom(e)) != nil {
		return version
	}
	e.LastRequest = nil
	version, _ = json.Marshal(e) // Documents always marshal.
	return version
}

func objectOrNull(raw json.RawMessage) nullable.Nullable[map[string]any] {
	var object map[string]any
	if json.Unmarshal(raw, &object) != nil {
		return nullable.NewNullNullable[map[string]any]()
	}
	return nullable.NewNullableWithValue(object)
}
