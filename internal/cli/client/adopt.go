package client

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
)

func teamsAdopt() *cobra.Command {
	cmd := &cobra.Command{
		Use: "adopt [NAMESPACE...]", Short: "Make each of these namespaces a team of its own, or group them by a label, with isolation off",
		Long: "Make each of these namespaces a team of its own name, with isolation off.\n\n" +
			"An adopted namespace is no longer trusted as platform, so leave out those that must reach every team,\n" +
			"such as ingress and monitoring. --all also leaves out kube-*, openshift-* and other namespaces of the\n" +
			"cluster itself, Bulkhead's own, retired ones and those listed as platform in the settings.\n" +
			"\nWith --by-label, the namespaces that --all would take are grouped into one team for each value of that label.\n" +
			"The team's name is the value in lower case, with - for _ and for a dot. Namespaces without a value, and\n" +
			"those whose team exists already, are named and left out.",
		Example: "  bulkhead teams adopt --all --except ingress-nginx,monitoring,'cert-*'\n  bulkhead teams adopt shop payments\n" +
			"  bulkhead teams adopt --by-label example.com/owner --dry-run",
	}
	everyone := cmd.Flags().Bool("all", false, "every namespace that is in no team")
	key := cmd.Flags().String("by-label", "", "group the namespaces that are in no team by the value of this label `key`")
	except := cmd.Flags().StringSlice("except", nil, "with --all or --by-label, names or patterns to leave out")
	completeFlag(cmd, "except", "NAMESPACE")
	completeFlag(cmd, "by-label", "NAMESPACE-LABEL")
	return writeCommand(cmd, func(s *session, args []string) error {
		bulk := *everyone || *key != ""
		if bulk == (len(args) > 0) || *except != nil && !bulk {
			return errors.New("give either the namespaces, or --all or --by-label KEY, with or without --except A,B")
		}
		namespaces, err := s.namespaces(api.ListNamespacesParams{})
		if err != nil {
			return err
		}
		var teams []api.NewTeam
		if bulk {
			teams, err = s.adoptAll(namespaces.Items, *except, strings.TrimSpace(*key))
		} else {
			var chosen []api.Namespace
			chosen, err = s.findNamespaces(namespaces.Items, args)
			teams = each(chosen, teamOfItsOwn)
		}
		if err != nil {
			return err
		}
		if len(teams) == 0 {
			s.note("There is no namespace to adopt.")
		}
		question := pick(*key == "", "Adopt "+count(len(teams), "namespace")+"?", "Adopt these namespaces as "+count(len(teams), "team")+"?")
		adopt := change[api.Team]{prompt: askIf(bulk, question).orOnSideEffects(), requests: each(teams, s.createTeam)}
		return adopt.writeAll(s, func(_ int, t api.Team) string {
			return "team " + t.Name + " adopted, with isolation " + s.isolationOf(t)
		})
	})
}

func teamOfItsOwn(n api.Namespace) api.NewTeam {
	team := api.NewTeam{Name: n.Name, Adopt: true}
	// The server keeps a retired namespace isolated if it was.
	if n.State != api.NamespaceStateRetired {
		team.Isolation = api.IsolationOff
	}
	return team
}

// adoptAll returns the teams for --all or, with a key, for --by-label. It prints which namespaces it takes and which it leaves out.
func (s *session) adoptAll(namespaces []api.Namespace, except []string, key string) ([]api.NewTeam, error) {
	chosen, left, err := s.adoptable(namespaces, except)
	if err != nil {
		return nil, err
	}
	existing, err := s.teamNames()
	if err != nil {
		return nil, err
	}
	var g grouping
	if key == "" {
		g, err = groupAlone(chosen, existing)
	} else {
		g, err = groupByLabel(key, chosen, existing)
		err = cmp.Or(needLabel(key, namespaces), err)
	}
	if err != nil {
		return nil, err
	}
	for _, note := range g.notes {
		s.note("%s", note)
	}
	s.note("Left out: %s", strings.Join(left, ", "))
	return g.teams, nil
}

func groupAlone(namespaces []api.Namespace, existing []string) (g grouping, _ error) {
	for _, n := range namespaces {
		if slices.Contains(existing, n.Name) {
			return g, fmt.Errorf("there is a team %s, and namespace %[1]s is not in it: add it with `bulkhead teams update %[1]s --add-namespace %[1]s --adopt`, or leave it out with --except", n.Name)
		}
	}
	if len(namespaces) > 0 {
		g = grouping{each(namespaces, teamOfItsOwn), []string{"To adopt: " + join(namespaces, namespaceName)}}
	}
	return g, nil
}

// findNamespaces finds the named namespaces. It refuses one that does not exist, since the server would create it.
func (s *session) findNamespaces(namespaces []api.Namespace, names []string) (chosen []api.Namespace, _ error) {
	existing := each(namespaces, namespaceName)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch i := slices.Index(existing, name); {
		case i < 0:
			return nil, fmt.Errorf("there is no namespace %q: `bulkhead namespaces` lists them%s", name, didYouMean("", name, existing))
		case namespaces[i].State == api.NamespaceStateTeam:
			s.note("Namespace %s is in team %s already.", name, namespaces[i].Team)
		default:
			chosen = append(chosen, namespaces[i])
		}
	}
	return chosen, nil
}

// adoptable divides the namespaces that are in no team into those that may be adopted in bulk, and the rest.
func (s *session) adoptable(namespaces []api.Namespace, except []string) (chosen []api.Namespace, left []string, _ error) {
	settings, err := read[api.Settings](s.GetSettings(s.ctx))
	if err != nil {
		return nil, nil, err
	}
	excluded, _ := settings.PlatformNamespaces.Get()
	existing := each(namespaces, namespaceName)
	for _, pattern := range except {
		matched := slices.DeleteFunc(slices.Clone(existing), func(name string) bool {
			matches, _ := path.Match(strings.TrimSpace(pattern), name)
			return !matches
		})
		// Otherwise a typo would adopt the namespace that was meant to be left out.
		if len(matched) == 0 {
			return nil, nil, fmt.Errorf("--except: no namespace matches %q: `bulkhead namespaces` lists them%s", pattern, didYouMean("", pattern, existing))
		}
		excluded = append(excluded, matched...)
	}
	for _, n := range namespaces {
		switch {
		case n.State == api.NamespaceStateTeam:
		case n.Reserved || n.System || n.State == api.NamespaceStateRetired || n.Phase != api.PhaseActive || slices.Contains(excluded, n.Name):
			left = append(left, n.Name)
		default:
			chosen = append(chosen, n)
		}
	}
	return chosen, left, nil
}
