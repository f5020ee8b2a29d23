package query

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file counts the exceptions that have a team selector: once each, and not once for each pair of teams.

type selectorEnds struct {
	sourceTeams, sourceTeam, targetTeams, targetTeam string
	sourceKind                                       api.SourceKind
	targetKind                                       api.TargetKind
}

func (e selectorEnds) compare(o selectorEnds) int {
	return cmp.Or(cmp.Compare(e.sourceTeams, o.sourceTeams), cmp.Compare(e.sourceTeam, o.sourceTeam), cmp.Compare(e.sourceKind, o.sourceKind),
		cmp.Compare(e.targetTeams, o.targetTeams), cmp.Compare(e.targetTeam, o.targetTeam), cmp.Compare(e.targetKind, o.targetKind))
}

// selectorCells counts those between some teams. A selector counts even if it matches none of them.
func (s Scope) selectorCells(teams []string, count *tally) (sorted []api.MatrixSelectorCell) {
	shown, cells := sets.New(teams...).Insert(""), map[selectorEnds]*api.MatrixSelectorCell{}
	across := slices.DeleteFunc(slices.Collect(s.Records.IntoSelectors()), func(e *records.Exception) bool { return e.Source.Kind == records.FromTeams })
	for _, e := range slices.AppendSeq(across, s.Records.FromSelectors()) {
		key := selectorEnds{
			sourceTeams: e.Source.Teams, sourceTeam: s.SourceTeam(e.Source),
			targetTeams: e.Target.Teams, targetTeam: e.Target.Team, targetKind: api.TargetKind(e.Target.Kind),
		}
		if !s.seesException(e) || !shown.HasAll(key.sourceTeam, key.targetTeam) {
			continue
		}
		if key.sourceTeams+key.sourceTeam == "" {
			key.sourceKind = api.SourceKind(e.Source.Kind)
		}
		if cells[key] == nil {
			cells[key] = &api.MatrixSelectorCell{
				SourceTeams: key.sourceTeams, SourceTeam: key.sourceTeam, SourceKind: key.sourceKind, SourceMatches: s.matching(key.sourceTeams, teams),
				TargetTeams: key.targetTeams, TargetTeam: key.targetTeam, TargetKind: key.targetKind, TargetMatches: s.matching(key.targetTeams, teams),
			}
		}
		count.add(e, &cells[key].Active, &cells[key].Requested, &cells[key].Inactive)
	}
	for _, key := range slices.SortedFunc(maps.Keys(cells), selectorEnds.compare) {
		sorted = append(sorted, *cells[key])
	}
	return sorted
}

// matching returns those of some teams that a selector is known to match, and that are not known to be quarantined.
func (s Scope) matching(selector string, teams []string) (names []string) {
	for _, name := range teams {
		quarantined := s.Caller.Sees(name) && s.Records.Quarantined(name)
		if s.KnownToSelect(selector, name) && !quarantined {
			names = append(names, name)
		}
	}
	return names
}
