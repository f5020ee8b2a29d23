package client

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
)

func teamsCommand() *cobra.Command {
	return commandGroup("teams", "List and change teams, their namespaces and their members", []string{"team"}, teamsList,
		teamsGet(), teamsCreate(), teamsAdopt(), teamsUpdate(), teamsDelete(), membersCommand(), teamsPolicies())
}

func (s *session) teams(search string) (list[api.Team], error) {
	return s.listTeams(api.ListTeamsParams{Q: optional(search)})
}

func (s *session) listTeams(params api.ListTeamsParams) (list[api.Team], error) {
	return listAll[api.Team](func(limit *int, cursor *string) (*http.Response, error) {
		params.Limit, params.Cursor = limit, cursor
		return s.ListTeams(s.ctx, &params)
	})
}

func teamName(t api.Team) string { return t.Name }

func searchFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("search", "q", "", "only those that contain this text")
}

func teamsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List teams", Example: "  bulkhead teams\n  bulkhead teams -l tier=web"}
	search := searchFlag(cmd)
	selector := cmd.Flags().StringP("selector", "l", "", "only those whose labels match, as for teams:SELECTOR in an exception")
	return readCommand(cmd, func(s *session, _ []string) error {
		teams, err := s.listTeams(api.ListTeamsParams{Q: optional(*search), Selector: optional(*selector)})
		if err != nil {
			return err
		}
		return table(s, teams, "teams", "NAME,ISOLATION,EGRESS,NAMESPACES,DISPLAY NAME,STRICT?,LABELS?", func(t api.Team) []string {
			namespaces := slices.Concat(t.Namespaces, t.NamespacePatterns)
			return []string{t.Name, s.isolationOf(t), s.egressOf(t), firstFew(namespaces, len(namespaces)), truncate(t.DisplayName), strictness(t), truncate(formatLabels(t.Labels, ","))}
		})
	})
}

func teamsGet() *cobra.Command {
	cmd := &cobra.Command{Use: "get TEAM", Aliases: []string{"describe"}, Short: "Show a team", Example: "  bulkhead teams get shop"}
	return readCommand(cmd, func(s *session, args []string) error {
		t, err := read[api.Team](s.GetTeam(s.ctx, args[0]))
		if err != nil {
			return err
		}
		namespaces := join(t.NamespaceDetails, func(n api.TeamNamespace) string {
			return fmt.Sprintf("%s (%s%s)", n.Name, n.Origin, pick(n.Phase == api.PhaseActive, "", ", "+string(n.Phase)))
		})
		return s.describe(t, "Name", t.Name, "Display name", t.DisplayName, "Labels", formatLabels(t.Labels, "\n"), "Quarantine", quarantineLines(t),
			"Isolation", s.isolationOf(t), "Strict", strictness(t), "Egress", s.egressOf(t), "Node ports", string(t.NodePorts)+pick(whollyQuarantined(t), " (quarantined)", ""),
			"Namespaces", namespaces, "Patterns", strings.Join(t.NamespacePatterns, ", "), "Applied by", t.AppliedBy, "Created", timestamp(t.CreatedAt))
	})
}

const (
	nodePortsUsage = "whether NodePort and LoadBalancer Services are open to everyone"
	egressUsage    = "what its pods reach while it is isolated; restricted leaves DNS, the team itself and the targets of its exceptions"
)

// admitFlags adds the flags of a strict team, and returns a function that reads them. What is not given is nil.
func admitFlags(cmd *cobra.Command) func() (platform, ownTeam *bool) {
	platform := optionalBool(cmd, "admit-platform", "with =false, the platform's namespaces reach the isolated team only through exceptions")
	ownTeam := optionalBool(cmd, "admit-own-team", "with =false, each namespace of the isolated team admits only itself and its exceptions")
	return func() (*bool, *bool) { return platform(), ownTeam() }
}

func teamsCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create a team and its namespaces",
		Example: "  bulkhead teams create shop --pattern 'shop-pr-*'\n  bulkhead teams create data --namespace etl,warehouse --adopt",
	}
	var team api.NewTeam
	cmd.Flags().StringVar(&team.DisplayName, "display-name", "", "name to show to people")
	cmd.Flags().StringSliceVar(&team.Namespaces, "namespace", nil, "its namespaces (default: one of the team's name)")
	cmd.Flags().StringSliceVar(&team.NamespacePatterns, "pattern", nil, "namespaces that match, such as 'shop-pr-*', join as soon as they exist")
	cmd.Flags().BoolVar(&team.Adopt, "adopt", false, "take over namespaces that exist")
	choose(cmd, &team.Isolation, "isolation", "on off", "(default: on, or off if it adopts or matches a namespace that was not isolated)")
	choose(cmd, &team.NodePorts, "node-ports", "inherit open closed", nodePortsUsage)
	choose(cmd, &team.Egress, "egress", "open restricted", egressUsage)
	labelEdits := labelFlag(cmd, "a label as `KEY=VALUE`, which the team selectors of exceptions match; repeat it for more")
	admits := admitFlags(cmd)
	completeFlag(cmd, "namespace", "NAMESPACE")
	return writeCommand(cmd, func(s *session, args []string) (err error) {
		team.Labels, err = editLabels(nil, *labelEdits)
		if err != nil {
			return err
		}
		team.Name = args[0]
		team.AdmitPlatform, team.AdmitOwnTeam = admits()
		team.OffIfRunning = team.NamespacePatterns != nil
		p := askIf(team.Adopt && (team.Isolation == api.IsolationOn || team.Egress == api.EgressRestricted), "Create team "+team.Name+"?")
		if team.Adopt || team.NamespacePatterns != nil {
			p = p.orOnSideEffects()
		}
		return write(s, p, s.createTeam(team), func(t api.Team) string {
			return "team " + t.Name + " created, with isolation " + s.isolationOf(t) + pick(t.Egress == api.EgressRestricted, " and egress "+s.egressOf(t), "") +
				pick(strictness(t) == "", "", "; it is strict "+strictness(t))
		})
	})
}

func (s *session) createTeam(team api.NewTeam) request {
	return func(o options) (*http.Response, error) {
		return s.CreateTeam(o.ctx, &api.CreateTeamParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, team)
	}
}

const leavingUsage = "what becomes of namespaces that leave: kept as they are and untrusted, released, or deleted if Bulkhead made them"

func teamsUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update TEAM", Aliases: []string{"set"}, Short: "Change a team's namespaces, display name, labels, egress, node ports or whom it admits",
		Example: "  bulkhead teams update shop --add-namespace shop-jobs\n  bulkhead teams update shop --remove-namespace shop-old --leaving delete\n" +
			"  bulkhead teams update payments --egress restricted\n  bulkhead teams update shop --label tier=web --label legacy-\n" +
			"  bulkhead teams update payments --admit-platform=false",
	}
	var patch api.TeamPatch
	flags := cmd.Flags()
	leaving := api.DispositionKeep
	displayName := flags.String("display-name", "", "name to show to people")
	add := flags.StringSlice("add-namespace", nil, "namespaces to add")
	remove := flags.StringSlice("remove-namespace", nil, "namespaces to take out")
	addPatterns := flags.StringSlice("add-pattern", nil, "patterns to add")
	removePatterns := flags.StringSlice("remove-pattern", nil, "patterns to take out")
	flags.BoolVar(&patch.Adopt, "adopt", false, "take over added namespaces that exist")
	choose(cmd, &leaving, "leaving", "keep release delete", leavingUsage)
	choose(cmd, &patch.NodePorts, "node-ports", "inherit open closed", nodePortsUsage)
	choose(cmd, &patch.Egress, "egress", "open restricted", egressUsage)
	labelEdits := labelFlag(cmd, "a label to set as `KEY=VALUE`, or to remove as KEY-; repeat it for more")
	admits := admitFlags(cmd)
	completeFlag(cmd, "add-namespace", "NAMESPACE")
	return writeCommand(cmd, func(s *session, args []string) error {
		if err := s.needChange("display-name", "add-namespace", "remove-namespace", "add-pattern", "remove-pattern", "node-ports", "egress", "label", "admit-platform", "admit-own-team"); err != nil {
			return err
		}
		patch.AdmitPlatform, patch.AdmitOwnTeam = admits()
		var team api.Team
		prepare := func() error {
			var errs [4]error
			team, errs[0] = read[api.Team](s.GetTeam(s.ctx, args[0]))
			patch.Namespaces, errs[1] = edited("namespace", team.Namespaces, *add, *remove)
			patch.NamespacePatterns, errs[2] = edited("pattern", team.NamespacePatterns, *addPatterns, *removePatterns)
			if s.changed("label") {
				var after map[string]string
				after, errs[3] = editLabels(team.Labels, *labelEdits)
				patch.Labels.Set(after)
			}
			return cmp.Or(errs[:]...)
		}
		if err := prepare(); err != nil {
			return err
		}
		if s.changed("display-name") {
			patch.DisplayName.Set(*displayName)
		}
		update := func(o options) (*http.Response, error) {
			return s.UpdateTeam(o.ctx, team.Name, &api.UpdateTeamParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, IfMatch: o.ifMatch(team.Revision), Namespaces: &leaving}, patch)
		}
		wide := s.changed("remove-namespace", "remove-pattern", "node-ports", "label", "admit-platform", "admit-own-team") || patch.Adopt && team.Isolated || cmp.Or(patch.Egress, team.Egress) != team.Egress
		p := askIf(wide, "Change team "+team.Name+"?").orOnSideEffects()
		p.reread = prepare
		c := change[api.Team]{prompt: p, requests: []request{update}}
		c.explain = func(w io.Writer, trial result[api.Team]) {
			for _, flags := range previewsFor(team, patch) {
				advisePreview(w, trial.plan.Impact, " --team "+team.Name+flags)
			}
		}
		return c.write(s, func(t api.Team) string { return s.teamUpdated(t, patch) })
	})
}

func (s *session) teamUpdated(t api.Team, patch api.TeamPatch) string {
	var now []string
	if patch.Egress != "" {
		now = append(now, "its egress is "+s.egressOf(t))
	}
	if patch.AdmitPlatform != nil || patch.AdmitOwnTeam != nil {
		now = append(now, pick(strictness(t) == "", "it is not strict", "it is strict "+strictness(t))+s.unapplied(t))
	}
	if patch.Labels.IsSpecified() {
		now = append(now, pick(len(t.Labels) == 0, "it has no labels", "its labels are "+formatLabels(t.Labels, ",")))
	}
	return "team " + t.Name + " updated" + pick(len(now) == 0, "", ": "+strings.Join(now, "; "))
}

// previewsFor returns, for each way in which a patch tightens a team, the flags of the preview that suggests exceptions for it.
func previewsFor(t api.Team, patch api.TeamPatch) (all []string) {
	if patch.Egress == api.EgressRestricted && t.Egress != api.EgressRestricted {
		all = append(all, " --egress")
	}
	strict := pick(t.AdmitPlatform && patch.AdmitPlatform != nil && !*patch.AdmitPlatform, " --admit-platform=false", "") +
		pick(t.AdmitOwnTeam && patch.AdmitOwnTeam != nil && !*patch.AdmitOwnTeam, " --admit-own-team=false", "")
	if strict != "" {
		all = append(all, strict)
	}
	return all
}

// edited returns a list after additions and removals, or nil if there are none.
func edited(thing string, current, add, remove []string) ([]string, error) {
	if add == nil && remove == nil {
		return nil, nil
	}
	for _, name := range remove {
		if !slices.Contains(current, name) {
			return nil, fmt.Errorf("the team lists no %s %q (it lists: %s)", thing, name, pick(len(current) == 0, "none", firstFew(current, len(current))))
		}
	}
	after := append(append([]string{}, current...), add...)
	slices.Sort(after)
	return slices.DeleteFunc(slices.Compact(after), func(name string) bool { return slices.Contains(remove, name) }), nil
}

func teamsDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete TEAM", Aliases: []string{"rm"}, Short: "Delete a team, with its members and its exceptions in both directions",
		Example: "  bulkhead teams delete shop\n  bulkhead teams delete shop --leaving delete --yes",
	}
	leaving := api.DispositionKeep
	choose(cmd, &leaving, "leaving", "keep release delete", leavingUsage)
	return writeCommand(cmd, func(s *session, args []string) error {
		remove := func(o options) (*http.Response, error) {
			return s.DeleteTeam(o.ctx, args[0], &api.DeleteTeamParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, Namespaces: &leaving})
		}
		consequence := map[api.Disposition]string{
			api.DispositionKeep:    "retire its namespaces, whose workloads stay",
			api.DispositionRelease: "release its namespaces, which Bulkhead then no longer isolates",
			api.DispositionDelete:  "the namespaces that Bulkhead made for it, with EVERYTHING in them",
		}[leaving]
		return write(s, ask(fmt.Sprintf("Delete team %s, and %s?", args[0], consequence)), remove, func(api.Outcome) string { return "team " + args[0] + " deleted" })
	})
}
