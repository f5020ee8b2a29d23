package query

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const maxInstances = 100

// FindingFilter selects findings. The zero value lists each of them.
type FindingFilter struct {
	Team     string
	Severity api.Severity
	// Acknowledged is nil for both those that are and those that are not.
	Acknowledged *bool
	// Grouped lists identical findings once. It applies after the filters and the search.
	Grouped bool
}

// ListFindings returns what needs attention in the caller's teams, the most severe first.
func (q Queries) ListFindings(ctx context.Context, who auth.Principal, p Page, filter FindingFilter) (list api.FindingList, err error) {
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.Caller.Need(authz.Diagnose, authz.NoTeam)
	}
	if err == nil && filter.Team != "" {
		_, err = s.Team(filter.Team, authz.ReadTeam)
	}
	if err != nil {
		return list, err
	}
	found, warnings, err := q.Findings(ctx, s, filter.Team)
	if err != nil {
		return list, err
	}
	list.Warnings = warnings
	list.Items, list.NextCursor, err = s.pageOfFindings(found, p, filter)
	return list, err
}

// compareFindings puts the most severe first. It agrees with the order of the cursors.
func compareFindings(a, b *findings.Finding) int {
	return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Object, b.Object))
}

// listedFinding is a finding as one caller sees it.
type listedFinding struct {
	*findings.Finding
	acknowledgement *records.Acknowledgement
}

func groupKey(group []listedFinding) string {
	return fmt.Sprintf("%d %s %s %s", group[0].Severity, group[0].Code, group[0].Namespace, group[0].Object)
}

// pageOfFindings takes them in order.
func (s Scope) pageOfFindings(found []*findings.Finding, p Page, filter FindingFilter) ([]api.Finding, nullable.Nullable[string], error) {
	var listed []listedFinding
	for _, f := range found {
		if !filter.Grouped && p.Cursor == "" && len(listed) > p.limit() {
			break
		}
		l := s.listFinding(f)
		if filter.passes(l) && l.matches(p) {
			listed = append(listed, l)
		}
	}
	groups := groupFindings(listed, filter.Grouped)
	return listing[[]listedFinding, api.Finding]{
		from: func(after string) iter.Seq[[]listedFinding] {
			return slices.Values(groups[sort.Search(len(groups), func(i int) bool { return groupKey(groups[i]) > after }):])
		},
		key:  groupKey,
		show: func(group []listedFinding) api.Finding { return s.showFindings(group, filter.Grouped) },
	}.page(p)
}

func (s Scope) listFinding(f *findings.Finding) listedFinding {
	if f.ForSource != "" && s.Caller.Sees(s.SourceTeam(f.Exception.Source)) {
		f = new(*f)
		f.Message = f.ForSource
	}
	// The reason can be about the target, and one that is not in one team is not the caller's either.
	if f.Code == findings.DormantException && (!s.Caller.Sees(f.Team) || f.Exception.Target.Team == "" && !s.Caller.SeesEverything()) {
		f = new(*f)
		f.Message = fmt.Sprintf("It does not open all that it names (%s). Change or delete it.", s.ShowException(f.Exception).StatusReason)
	}
	return listedFinding{f, s.Acknowledged(*f)}
}

func (filter FindingFilter) passes(f listedFinding) bool {
	return (filter.Severity == "" || string(filter.Severity) == f.Severity.String()) &&
		(filter.Acknowledged == nil || *filter.Acknowledged == (f.acknowledgement != nil))
}

func (f listedFinding) matches(p Page) bool {
	if p.matches(string(f.Code), f.Team, f.Namespace, f.Message) || p.spells(f.Severity.String()) {
		return true
	}
	if a := f.acknowledgement; a != nil && p.matches(a.Reason, a.AcknowledgedBy) {
		return true
	}
	if e := f.Exception; e != nil {
		// An exception is shown by its ends. A few digits, such as a port, must not find its id.
		return p.matches("exception from "+e.Source.InWords()+" to "+e.Target.InWords()) || p.spells(e.ID, f.Object)
	}
	return p.matches(f.Object)
}

// groupFindings keeps the order. A finding with a suggestion stays alone, since each has its own.
func groupFindings(listed []listedFinding, grouped bool) (groups [][]listedFinding) {
	type sameness struct {
		code                     findings.Code
		severity                 findings.Severity
		wording, acknowledgement string
	}
	position := map[sameness]int{}
	for at, f := range listed {
		if !grouped || f.Suggestion != nil {
			groups = append(groups, listed[at:at+1])
			continue
		}
		same := sameness{code: f.Code, severity: f.Severity, wording: f.Wording()}
		if a := f.acknowledgement; a != nil {
			same.acknowledgement = fmt.Sprintf("%q %q %s", a.Reason, a.AcknowledgedBy, a.Severity)
			if a.ExpiresAt != nil {
				same.acknowledgement += a.ExpiresAt.UTC().String()
			}
		}
		i, seen := position[same]
		if !seen {
			i = len(groups)
			position[same] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

// ShowFinding returns one finding as the list has it.
func (s Scope) ShowFinding(f *findings.Finding) api.Finding {
	return s.showFindings([]listedFinding{s.listFinding(f)}, false)
}

// showFindings shows identical findings as the first of them.
func (s Scope) showFindings(group []listedFinding, withInstances bool) api.Finding {
	first := group[0]
	shown := api.Finding{
		Code: string(first.Code), Severity: api.Severity(first.Severity.String()), Team: first.Team, Namespace: first.Namespace, Object: first.Object,
		Message: first.Message, Suggestion: wire.Suggestion(first.Suggestion),
		CanAcknowledge: !slices.ContainsFunc(group, func(f listedFinding) bool { return !s.CanAcknowledge(*f.Finding) }),
	}
	if first.acknowledgement != nil {
		shown.Acknowledgement = new(s.ShowAcknowledgement(first.acknowledgement))
	}
	if !withInstances {
		return shown
	}
	if slices.ContainsFunc(group, func(f listedFinding) bool { return f.Team != first.Team }) {
		shown.Team = ""
	}
	var namespaces []string
	for _, f := range group[:min(len(group), maxInstances)] {
		instance := api.FindingInstance{Team: f.Team, Namespace: f.Namespace, Object: f.Object}
		if f.acknowledgement != nil {
			instance.AcknowledgementID = f.acknowledgement.ID()
		}
		shown.Instances = append(shown.Instances, instance)
		namespaces = append(namespaces, f.Namespace)
	}
	shown.Message, shown.TotalInstances = first.About(namespaces), len(group)
	return shown
}
