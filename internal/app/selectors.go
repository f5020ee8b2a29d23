package app

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file has the limit and the warnings of exceptions with a team selector.

func (ch *change) checkSelectorRoom(e *records.Exception) error {
	if !e.AcrossTeams() {
		return nil
	}
	others := slices.DeleteFunc(ch.acrossTeams(), func(other *records.Exception) bool { return other.ID == e.ID })
	if len(others) >= records.MaxAcrossTeams {
		return problem.New(problem.CodeLimitExceeded, "the limit of {limit} exceptions with a team selector has been reached: delete expired ones, or give one several ports", records.MaxAcrossTeams)
	}
	return nil
}

// acrossTeams returns each exception with a team selector once.
func (ch *change) acrossTeams() []*records.Exception {
	all := slices.Collect(ch.Records.FromSelectors())
	for e := range ch.Records.IntoSelectors() {
		if e.Source.Kind != records.FromTeams {
			all = append(all, e)
		}
	}
	return all
}

// manyPairs is the number of pairs of teams from which one exception is worth a warning.
const manyPairs = 2_500

// warnSelectors is for new ends. A selector that matches no team needs none here: it makes the exception dormant, which the reply says.
func (ch *change) warnSelectors(e *records.Exception) {
	for _, selector := range slices.Compact([]string{e.Source.Teams, e.Target.Teams}) {
		for _, key := range ch.unusedKeys(selector) {
			ch.warn("no team has the label %s, which the selector %q names: it matches %d of %d teams", key, selector, len(ch.Records.Selected(selector)), ch.Records.Count(records.KindTeam))
		}
	}
	if e.Source.Kind != records.FromTeams || !e.Target.ManyTeams() {
		return
	}
	if sources, targets := len(ch.CallingTeams(e.Source)), len(ch.TargetTeams(e.Target)); sources*targets >= manyPairs {
		ch.warn("it lets %d teams reach %d teams. Each target namespace lists every source namespace, so each new source rewrites all those policies: narrow one end if you can", sources, targets)
	}
}

// unusedKeys returns the label keys of a selector that no team has. A mistyped one after != or ! matches every team.
func (ch *change) unusedKeys(selector string) []string {
	requirements, _ := labels.ParseToRequirements(selector) // There are none in the selector of all teams.
	var keys []string
	for _, r := range requirements {
		if r.Key() != naming.TeamLabel && !slices.Contains(keys, r.Key()) && len(ch.Records.Selected(r.Key())) == 0 {
			keys = append(keys, r.Key())
		}
	}
	return keys
}

// warnLabels names the exceptions that a team joins or leaves by its labels.
func (ch *change) warnLabels(team *records.Team) {
	old := ch.before.Records.Team(team.Name)
	if old != nil && maps.Equal(old.Labels, team.Labels) {
		return
	}
	var joined, left []string
	for _, e := range ch.acrossTeams() {
		for _, selector := range []string{e.Source.Teams, e.Target.Teams} {
			switch was, is := ch.Records.Selects(selector, old), ch.Records.Selects(selector, team); {
			case was == is, selector == records.AllTeams, e.Expired(ch.Now):
			case is:
				joined = append(joined, e.InWords())
			default:
				left = append(left, e.InWords())
			}
		}
	}
	if len(joined) > 0 {
		ch.warn("by its labels, team %s is now included in the exceptions %s", team.Name, problem.Few(slices.Compact(joined)))
	}
	if len(left) > 0 {
		ch.warn("by its labels, team %s is no longer included in the exceptions %s", team.Name, problem.Few(slices.Compact(left)))
	}
}
