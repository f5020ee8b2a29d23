package notation

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// AllTeams is the word for the selector that matches every team. A team can have that name too.
const AllTeams = "all-teams"

// ParseTeams checks a selector of teams. The server decides how it is spelled.
func ParseTeams(s string) (string, error) {
	s = strings.TrimSpace(s)
	if s == "*" {
		return s, nil
	}
	parsed, err := labels.Parse(s)
	if err != nil || parsed.Empty() || strings.ContainsAny(s, ":\x00") {
		return "", fmt.Errorf("%s is not a selector of teams: write labels such as tier=web, tier!=web or 'tier in (web,api)', or * for every team", problem.Quote(s))
	}
	return s, nil
}

// Teams writes the teams that a selector matches.
func Teams(selector string) string {
	if selector == "*" {
		return AllTeams
	}
	return "teams:" + selector
}

// parsePods checks the labels that narrow a namespace.
func parsePods(s string) (string, error) {
	set, err := labels.ConvertSelectorToLabelsMap(s)
	if err != nil || len(set) != strings.Count(s, ",")+1 {
		return "", fmt.Errorf("%s is not a list of pod labels: write each key once, as in namespace:monitoring/app=prometheus. Ports go on the target", problem.Quote(s))
	}
	return set.String(), nil
}
