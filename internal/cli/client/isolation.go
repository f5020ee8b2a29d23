package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func isolationCommand() *cobra.Command {
	return commandGroup("isolation", "Show and switch isolation, for some teams or for the whole cluster", nil, isolationStatus,
		isolationSwitch(api.IsolationOn), isolationSwitch(api.IsolationOff))
}

// namedTeams returns the teams of these names, or without names all.
func (s *session) namedTeams(names []string) ([]api.Team, error) {
	if len(names) == 0 {
		teams, err := s.teams("")
		return teams.Items, err
	}
	var teams []api.Team
	for i, name := range names {
		team, err := read[api.Team](s.GetTeam(s.ctx, name))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names[:i], name) {
			teams = append(teams, team)
		}
	}
	return teams, nil
}

func teamsWhere(teams []api.Team, keep func(api.Team) bool) []string {
	return each(slices.DeleteFunc(slices.Clone(teams), func(t api.Team) bool { return !keep(t) }), teamName)
}

func isolationStatus() *cobra.Command {
	cmd := &cobra.Command{Use: "status [TEAM...]", Short: "Show the global switch and each team's own", Example: "  bulkhead isolation"}
	return readCommand(cmd, func(s *session, args []string) error {
		settings, err := read[api.Settings](s.GetSettings(s.ctx))
		if err != nil {
			return err
		}
		teams, err := s.namedTeams(args)
		if err != nil {
			return err
		}
		if status, err := read[api.SyncStatus](s.GetSync(s.ctx)); err == nil && !status.InSync {
			defer terminal.Warn(s.cmd, "the cluster does not hold all of this yet: `bulkhead sync status` says why")
		}
		return terminal.Print(s.cmd, map[string]any{"isolation_enabled": settings.IsolationEnabled, "items": teams}, func(w io.Writer) {
			terminal.Linef(w, "The global switch is %s. Isolated: %d of %s.", pick(settings.IsolationEnabled, "on", "off"),
				len(teamsWhere(teams, func(t api.Team) bool { return t.Isolated && t.Applied })), count(len(teams), "team"))
			if closed := teamsWhere(teams, func(t api.Team) bool { return len(t.Quarantines) > 0 }); len(closed) > 0 {
				terminal.Linef(w, "Quarantined in whole or in part, whatever the switches say: %s.", firstFew(closed, len(closed)))
			}
			if len(teams) > 0 {
				terminal.Linef(w, "")
				printTable(w, "TEAM,SWITCH,ISOLATED,STRICT?,QUARANTINE?", each(teams, func(t api.Team) []string {
					return []string{t.Name, string(t.Isolation), pick(t.Applied, yesNo(t.Isolated), "not applied yet"), strictness(t), quarantineState(t)}
				}))
			}
		})
	})
}

func isolationSwitch(to api.Isolation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "on [TEAM...]", Short: "Isolate teams, after showing what would break",
		Example: "  bulkhead isolation on shop payments\n  bulkhead isolation on --all",
	}
	if to == api.IsolationOff {
		cmd.Use = "off [TEAM...]"
		cmd.Short = "Stop isolating teams; without a team, the emergency stop"
		cmd.Example = "  bulkhead isolation off shop\n  bulkhead isolation off --yes"
	}
	cmd.Long = cmd.Short + ".\n\nA team is isolated when its own switch and the global one are both on. Without a team or --all,\nthis sets the global one and leaves the teams' own as they are. No switch ends a quarantine."
	everyone := cmd.Flags().Bool("all", false, "set every team's own switch")
	return writeCommand(cmd, func(s *session, args []string) error {
		if *everyone && len(args) > 0 {
			return errors.New("give either teams or --all")
		}
		global := len(args) == 0 && !*everyone
		if global && to == api.IsolationOff {
			return s.emergencyStop()
		}
		settings, err := read[api.Settings](s.GetSettings(s.ctx))
		if err != nil {
			return err
		}
		teams, err := s.namedTeams(args)
		if err != nil {
			return err
		}
		if global {
			return s.switchGlobalOn(settings, teams)
		}
		return s.switchTeams(to, settings, teams)
	})
}

func (s *session) switchTeams(to api.Isolation, settings api.Settings, teams []api.Team) error {
	// A team whose switch is already set is written too, so that a repeated command waits for the cluster.
	requests := each(teams, func(t api.Team) request {
		return func(o options) (*http.Response, error) {
			return s.UpdateTeam(o.ctx, t.Name, &api.UpdateTeamParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, api.TeamPatch{Isolation: to})
		}
	})
	changing := teamsWhere(teams, func(t api.Team) bool { return t.Isolation != to })
	effective := len(changing) > 0 && settings.IsolationEnabled
	c := change[api.Team]{prompt: askIf(effective, fmt.Sprintf("Switch isolation %s for %s?", to, cmp.Or(firstFew(changing, len(changing)), "these teams"))), requests: requests}
	c.announce = effective
	c.urgent = effective && to == api.IsolationOff && len(teams) == 1
	if to == api.IsolationOn {
		c.explain = func(w io.Writer, trial result[api.Team]) {
			advisePreview(w, trial.plan.Impact, onlyTeam(changing))
			for _, name := range teamsWhere(teams, func(t api.Team) bool { return t.Isolation != to && t.Egress == api.EgressRestricted }) {
				advisePreview(w, trial.plan.Impact, " --team "+name+" --egress")
			}
		}
	}
	if to == api.IsolationOn && !settings.IsolationEnabled {
		defer terminal.Warn(s.cmd, "the global switch is off, so no team is isolated until `bulkhead isolation on`")
	}
	return c.writeAll(s, func(i int, t api.Team) string {
		return fmt.Sprintf("team %s: isolation %s %s%s", t.Name, pick(teams[i].Isolation == to, "was already", "is now"), to, s.unapplied(t)) + inBrackets(quarantineState(t))
	})
}

func (s *session) switchGlobalOn(settings api.Settings, teams []api.Team) error {
	isolating := teamsWhere(teams, func(t api.Team) bool { return t.Isolation == api.IsolationOn })
	c := change[api.Settings]{
		prompt:   askIf(!settings.IsolationEnabled, "Switch isolation on for the whole cluster, and isolate "+count(len(isolating), "team")+"?"),
		requests: []request{s.updateSettings(api.SettingsPatch{IsolationEnabled: new(true)})},
		explain: func(w io.Writer, trial result[api.Settings]) {
			advisePreview(w, trial.plan.Impact, onlyTeam(isolating))
		},
	}
	c.announce = !settings.IsolationEnabled
	if off := teamsWhere(teams, func(t api.Team) bool { return t.Isolation == api.IsolationOff }); len(off) > 0 {
		defer terminal.Warn(s.cmd, "these teams are not isolated until `bulkhead isolation on TEAM` or `--all`: "+firstFew(off, len(off)))
	}
	return c.write(s, func(api.Settings) string {
		return "the global switch " + pick(settings.IsolationEnabled, "was already", "is now") + " on"
	})
}

// advisePreview points to the suggestions, if stored traffic would break.
func advisePreview(w io.Writer, impact api.Impact, flags string) {
	if !slices.ContainsFunc(impact.Breaks, func(i api.ImpactItem) bool { return i.EvidenceKind == "observed" || i.EvidenceKind == "inferred" }) {
		return
	}
	terminal.Linef(w, "For exceptions that let the stored traffic pass, first run `bulkhead preview%s --accept`.", flags)
}

func onlyTeam(teams []string) string {
	if len(teams) != 1 {
		return ""
	}
	return " --team " + teams[0]
}

// emergencyStop reads nothing before it asks but its own dry run, and with --yes not even that.
func (s *session) emergencyStop() error {
	stop := change[api.Settings]{
		prompt:   prompt{question: "Switch isolation off for the whole cluster?", required: changesRecords, urgent: true},
		requests: []request{s.updateSettings(api.SettingsPatch{IsolationEnabled: new(false)})},
	}
	out, err := stop.submit(s)
	if err != nil {
		return err
	}
	settings := out.values[0]
	err = out.finish(s, settings, func(w io.Writer) {
		s.done(w, "the global switch %s off", pick(s.dryRun && !changesRecords(out.plan), "was already", "is now"))
		stop.printDryRun(s, w, out)
	})
	switch {
	case s.dryRun || out.shown:
	case settings.Impact != nil:
		s.form.printImpact(s.cmd.ErrOrStderr(), *settings.Impact)
	case !s.wait:
		s.note("The impact is unknown: with --wait=false it is not worked out.")
	}
	return err
}
