package query

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/usage"
)

// ReviewFilter narrows the access review. The zero value keeps all.
type ReviewFilter struct {
	Team   string
	Unused bool
}

// GetWholeReview is GetReview without paging.
func (q Queries) GetWholeReview(ctx context.Context, who auth.Principal, search string, f ReviewFilter) (api.AccessReview, error) {
	return q.GetReview(ctx, who, Page{Limit: math.MaxInt, Search: search}, f)
}

// GetReview lists the ways into and out of the caller's teams, by their owners.
func (q Queries) GetReview(ctx context.Context, who auth.Principal, p Page, f ReviewFilter) (list api.AccessReview, err error) {
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.Caller.Need(authz.Diagnose, authz.NoTeam)
	}
	if err == nil && f.Team != "" {
		_, err = s.Team(f.Team, authz.ReadTeam)
	}
	if err != nil {
		return list, err
	}
	ctx, release, err := q.Heavy(ctx, who, Medium)
	if err != nil {
		return list, err
	}
	defer release()
	if q.findOtherPolicies(ctx) != nil {
		list.Warnings = append(list.Warnings, "some access may be missing: it is not known which other kinds of policy the cluster has")
	}
	s.Facts = q.Cluster.Facts()
	log, err := q.usageLog(ctx, s)
	if err != nil {
		return list, err
	}
	evidence, err := q.usageEvidence(ctx, s, log)
	if err != nil {
		return list, err
	}
	r := newReview(s, evidence, f)
	coverage, err := q.Coverage(ctx, s.Now.Add(-usage.Period), r.namespaces())
	if err != nil {
		return list, err
	}
	list.Watched, list.Warnings = s.ShowWatched(coverage), append(list.Warnings, s.reviewWarnings()...)
	list.Items, list.NextCursor, err = listing[api.Access, api.Access]{
		from: r.after, key: accessKey, show: func(a api.Access) api.Access { return a },
		keep: func(a api.Access) bool { return (!f.Unused || a.Usage == api.AccessUsageUnused) && accessMatches(p, a) },
	}.page(p)
	return list, err
}

func (s Scope) reviewWarnings() (warnings []string) {
	if s.FactsStale {
		warnings = append(warnings, "the cluster cannot be read, so this is how it was last seen")
	}
	if s.OnHold {
		warnings = append(warnings, "writes to the cluster are on hold, so it may differ from this list, and live traffic does not move the last uses: the sync status says why")
	}
	for _, sentence := range check.Live(s.View).UnreadPolicies() {
		warnings = append(warnings, "some access may be missing: "+strings.ToLower(sentence[:1])+strings.TrimSuffix(sentence[1:], "."))
	}
	return warnings
}

func accessMatches(p Page, a api.Access) bool {
	return p.matches(a.Owner, a.Source, a.Target, a.Ports, a.Reason, a.ApprovedBy, a.AppliedBy) || p.matches(a.RequestedBy...) ||
		p.spells(a.ID, string(a.Kind), string(a.Status), string(a.Usage))
}

// accessKey puts an owner's widest access first.
func accessKey(a api.Access) string {
	order := []api.AccessKind{
		api.AccessKindNotIsolated, api.AccessKindOpenEgress, api.AccessKindOtherPolicy, api.AccessKindPlatform, api.AccessKindNodePort, api.AccessKindException,
	}
	return a.Owner + " " + string(rune('0'+slices.Index(order, a.Kind))) + a.ID
}

// review makes the items one owner at a time, so that a page costs no more than the teams on it.
type review struct {
	Scope
	ReviewFilter
	evidence *usage.Evidence
	// teams are those in question, and exceptions holds theirs by owner. An owner may be another team, or "".
	teams      map[string]*records.Team
	exceptions map[string][]*records.Exception
}

func newReview(s Scope, evidence *usage.Evidence, f ReviewFilter) *review {
	r := &review{Scope: s, ReviewFilter: f, evidence: evidence, teams: map[string]*records.Team{}, exceptions: map[string][]*records.Exception{}}
	names, few := s.teamsInQuestion(f.Team)
	for t := range s.Records.Teams("") {
		if !few || slices.Contains(names, t.Name) {
			r.teams[t.Name], r.exceptions[t.Name] = t, nil
		}
	}
	for _, e := range s.exceptionsInQuestion(f.Team) {
		if s.seesException(e) {
			owner, _ := findings.PlaceOf(s.View, e)
			r.exceptions[owner] = append(r.exceptions[owner], e)
		}
	}
	return r
}

// namespaces returns those of the teams in question, or nil for all.
func (r *review) namespaces() []string {
	if _, few := r.teamsInQuestion(r.ReviewFilter.Team); !few {
		return nil
	}
	namespaces := []string{}
	for _, t := range r.teams {
		namespaces = append(namespaces, r.Namespaces(t)...)
	}
	return namespaces
}

func (r *review) after(key string) iter.Seq[api.Access] {
	first, _, _ := strings.Cut(key, " ")
	return func(yield func(api.Access) bool) {
		for _, owner := range slices.Sorted(maps.Keys(r.exceptions)) {
			if owner < first {
				continue
			}
			for _, a := range r.ownedBy(owner) {
				if accessKey(a) > key && !yield(a) {
					return
				}
			}
		}
	}
}

func (r *review) ownedBy(owner string) (items []api.Access) {
	if t := r.teams[owner]; t != nil {
		items = r.openings(t)
		if !r.Unused {
			items = slices.Concat(items, r.missingLimits(t), r.foreignPolicies(t))
		}
	}
	for _, e := range r.exceptions[owner] {
		if a, listed := r.exception(e, owner); listed {
			items = append(items, a)
		}
	}
	slices.SortFunc(items, func(a, b api.Access) int { return cmp.Compare(accessKey(a), accessKey(b)) })
	return items
}
