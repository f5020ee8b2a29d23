package records

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
)

// A team selector is AllTeams, or a label selector as kubectl takes it. It also sees each team's name, as the label naming.TeamLabel.

// AllTeams is the selector that matches every team.
const AllTeams = "*"

// ParseTeamSelector checks a team selector, and returns it in one spelling.
func ParseTeamSelector(field, s string) (string, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == AllTeams:
		return s, nil
	case s == "":
		return "", problem.In(problem.CodeRequired, field, "a selector is required: use * for every team, or labels such as tier=web")
	case len(s) > MaxTeamSelector:
		return "", problem.In(problem.CodeLimitExceeded, field, "{count} characters are more than the limit of {limit}", len(s), MaxTeamSelector)
	}
	requirements, err := labels.ParseToRequirements(s)
	if err != nil {
		return "", problem.Field(field, "{value:quote} is not a selector: use * for every team, or labels such as tier=web, tier!=web or tier in (web,api)", s)
	}
	texts := make([]string, len(requirements))
	for i, r := range requirements {
		texts[i] = r.String()
		if r.Operator() == selection.DoubleEquals {
			texts[i] = strings.Replace(texts[i], "==", "=", 1)
		}
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ","), nil
}

// ParseTeamLabels checks a team's labels. None is nil.
func ParseTeamLabels(field string, given map[string]string) (map[string]string, error) {
	if len(given) == 0 {
		return nil, nil
	}
	parsed, err := ParseSelector(field, given)
	if _, reserved := parsed[naming.TeamLabel]; reserved {
		return nil, problem.In(problem.CodeReserved, field, "{value:quote} cannot be set: selectors see the team's name under it", naming.TeamLabel)
	}
	return parsed, err
}

// ParsePods checks the labels that narrow a namespace to some of its pods, and returns them in one spelling.
func ParsePods(field, s string) (string, error) {
	given := map[string]string{}
	for pair := range strings.SplitSeq(s, ",") {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return "", problem.Field(field, "{value:quote} is not a list of pod labels: write it as app=prometheus or app=nginx,tier=edge", s)
		}
		if _, repeated := given[key]; repeated {
			return "", problem.In(problem.CodeListedTwice, field, "{value:fullquote} is listed twice", key)
		}
		given[key] = value
	}
	parsed, err := ParseSelector(field, given)
	return labels.Set(parsed).String(), err
}

// TeamsInWords describes a team selector, such as "all teams" or "teams with tier=web".
func TeamsInWords(selector string) string {
	if selector == AllTeams {
		return "all teams"
	}
	return "teams with " + selector
}

// parsedSelector is a selector, and the teams that it matches.
type parsedSelector struct {
	labels.Selector
	once  sync.Once
	teams []*Team
}

func (s *Snapshot) parsed(selector string) *parsedSelector {
	if s.selectors != nil {
		if known, found := s.selectors.Load(selector); found {
			return known.(*parsedSelector)
		}
	}
	parsed, err := labels.Parse(selector)
	switch {
	case selector == AllTeams:
		parsed = labels.Everything()
	case err != nil || parsed.Empty():
		parsed = labels.Nothing()
	}
	p := &parsedSelector{Selector: parsed}
	// The selectors of searches must not fill the memory.
	if s.selectors != nil && s.usesSelector(selector) {
		s.selectors.Store(selector, p)
	}
	return p
}

func (s *Snapshot) usesSelector(selector string) bool {
	for range linked[*Exception](s, link{bySourceTeams, selectorKey(selector)}, "") {
		return true
	}
	for range s.Into(Target{Teams: selector}) {
		return true
	}
	return false
}

// selectorKey has no space, which ends a link's key.
func selectorKey(selector string) string { return strings.ReplaceAll(selector, " ", "\t") }

// Selects reports whether a team selector matches a team, which may be nil. The empty selector matches none.
func (s *Snapshot) Selects(selector string, t *Team) bool {
	return t != nil && selector != "" && (selector == AllTeams || s.parsed(selector).Matches(t.selectable()))
}

func (t *Team) selectable() labels.Set {
	return labels.Merge(t.Labels, labels.Set{naming.TeamLabel: t.Name})
}

// Selected returns the teams that a selector matches, sorted by name. Do not modify the result.
func (s *Snapshot) Selected(selector string) []*Team {
	p := s.parsed(selector)
	p.once.Do(func() {
		for t := range s.Teams("") {
			if selector == AllTeams || p.Matches(t.selectable()) {
				p.teams = append(p.teams, t)
			}
		}
	})
	return slices.Clip(p.teams)
}
