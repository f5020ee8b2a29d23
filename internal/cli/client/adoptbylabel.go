package client

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// grouping is the teams that the values of a namespace label stand for.
type grouping struct {
	teams []api.NewTeam
	// notes say what becomes of each namespace.
	notes []string
}

// needLabel refuses a mistyped key, which would look like nothing to adopt.
func needLabel(key string, namespaces []api.Namespace) error {
	keys := labelKeys(namespaces)
	if slices.Contains(keys, key) {
		return nil
	}
	if len(keys) == 0 {
		return errors.New("--by-label: this server does not list the namespaces' labels: upgrade it, or use `bulkhead teams create --adopt`")
	}
	return fmt.Errorf("--by-label: no namespace has the label %s%s", problem.Quote(key), didYouMean("", key, keys))
}

func labelKeys(namespaces []api.Namespace) []string {
	all := map[string]string{}
	for _, n := range namespaces {
		maps.Copy(all, n.Labels)
	}
	return slices.Sorted(maps.Keys(all))
}

// groupByLabel never adds to one of the existing teams: whoever set the label would get access to that team.
func groupByLabel(key string, namespaces []api.Namespace, existing []string) (g grouping, _ error) {
	members, values := map[string][]string{}, map[string]string{}
	var unlabelled []string
	for _, n := range namespaces {
		value := n.Labels[key]
		if value == "" {
			unlabelled = append(unlabelled, n.Name)
			continue
		}
		name, err := syntax.ParseName("", strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(value)))
		if err != nil {
			return g, fmt.Errorf("namespace %s has %s=%s, which gives no team's name: change the label, or leave it out with --except", n.Name, key, value)
		}
		if other, taken := values[name]; taken && other != value {
			return g, fmt.Errorf("namespace %s has %s=%s and namespace %s has %[2]s=%[5]s, and both would be team %s: give them the same value if they belong together, or leave one out with --except",
				members[name][0], key, other, n.Name, value, name)
		}
		members[name], values[name] = append(members[name], n.Name), value
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		list := strings.Join(members[name], ",")
		if slices.Contains(existing, name) {
			g.notes = append(g.notes, fmt.Sprintf("Left out, since team %s exists: %s. If they belong in it, run `bulkhead teams update %[1]s --add-namespace %[3]s --adopt`",
				name, strings.Join(members[name], ", "), list))
			continue
		}
		g.teams = append(g.teams, api.NewTeam{Name: name, Namespaces: members[name], Adopt: true, Isolation: api.IsolationOff})
		g.notes = append(g.notes, "To adopt as team "+name+inBrackets(pick(values[name] == name, "", key+"="+values[name]))+": "+strings.Join(members[name], ", "))
	}
	if len(unlabelled) > 0 {
		g.notes = append(g.notes, "Left out, since they have no value for "+key+": "+strings.Join(unlabelled, ", "))
	}
	return g, nil
}
