package client

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Print the records as a file: a full backup, or with --source the form to commit",
		Long: "Print the records as a file.\n\n" +
			"With --source it is the form to commit. That has no global switch, so applying it cannot undo an emergency\n" +
			"stop, and no setting that is at its default. Applying it takes its records over, so that --prune works.\n" +
			"Without --source it is a full backup.",
		Example: "  bulkhead export --source platform-repo > bulkhead.yaml\n  bulkhead export > backup.yaml",
	}
	source := cmd.Flags().String("source", "", "`name` of the place where the file will be kept, such as a repository")
	return readCommand(cmd, func(s *session, _ []string) error {
		file, err := body(s.export(*source))
		if err != nil {
			return err
		}
		if terminal.Format(s.cmd) == "json" {
			var tree any
			if err := yaml.Unmarshal(file, &tree); err != nil {
				return err
			}
			return terminal.Print(s.cmd, tree, nil)
		}
		return s.printFile(file)
	})
}

// printFile escapes the text only for a terminal. A file gets the server's exact bytes.
func (s *session) printFile(file []byte) error {
	if terminal.Is(s.cmd.OutOrStdout()) {
		file = []byte(terminal.Lines(strings.ReplaceAll(strings.TrimPrefix(string(file), "\uFEFF"), "\r\n", "\n")))
	}
	_, err := s.cmd.OutOrStdout().Write(file)
	return err
}

func (s *session) export(source string) (*http.Response, error) {
	if source == "" {
		return s.ExportConfig(s.ctx)
	}
	return s.ExportSource(s.ctx, &api.ExportSourceParams{Source: source})
}

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply", SuggestFor: []string{"diff", "plan", "import"}, Short: "Apply a file in one transaction, or show how it differs",
		Long: "Apply a file in one transaction. If one of its tests would fail, nothing changes.\n\n" +
			"With --dry-run, the exit code is 0 if nothing would change, 2 if something would, and 1 for an error.\n" +
			"With --fail-on-breaks as well, it is 2 only if a connection would break or the impact is incomplete.\n" +
			"It asks first, or needs --yes, if the file deletes a team, switches isolation or node ports, changes\n" +
			"the platform namespaces, the plugin, the guardrails, a team's labels or what is strict, or cuts a platform\n" +
			"namespace off. On a terminal it also asks if a connection may break.",
		Example: "  bulkhead apply -f bulkhead.yaml --prune --dry-run --fail-on-breaks\n  bulkhead apply -f bulkhead.yaml --prune --yes --expect DIGEST",
	}
	file := fileFlag(cmd)
	source := cmd.Flags().String("source", "", "name of the file's origin, such as a repository (default: the file's own source)")
	prune := cmd.Flags().Bool("prune", false, "delete the records that this source applied before and the file no longer holds")
	return writeCommand(cmd, func(s *session, _ []string) error {
		content, err := file(s)
		if err != nil {
			return err
		}
		s.form.wholeRecords = true
		apply := change[api.Applied]{
			prompt: prompt{question: "Apply this file?", required: func(plan *api.Plan) bool {
				return len(leavingPlatform(plan)) > 0 || slices.ContainsFunc(plan.Records, wideChange)
			}},
			requests: []request{func(o options) (*http.Response, error) {
				params := &api.ApplyConfigParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, Source: optional(*source), Prune: prune}
				return s.ApplyConfigWithBody(o.ctx, params, "application/octet-stream", bytes.NewReader(content))
			}},
			// The plan's list is capped, and this one is whole.
			amend: func(plan *api.Plan, applied []api.Applied) {
				plan.Records, plan.TotalRecords = applied[0].Changes, len(applied[0].Changes)
			},
			explain: func(w io.Writer, trial result[api.Applied]) { s.form.printStaying(w, trial.values[0]) },
		}
		out, err := apply.submit(s)
		if err != nil {
			return err
		}
		applied := out.values[0]
		return cmp.Or(out.finish(s, applied, func(w io.Writer) {
			switch {
			case s.dryRun:
				apply.printDryRun(s, w, out)
			case out.shown:
				s.printChanges(w, applied.Changes, false)
			default:
				s.printChanges(w, applied.Changes, true)
				s.form.printStaying(w, applied)
			}
			s.printApplied(w, applied)
		}), s.exitIfDiffers(s.dryRun && len(applied.Changes) > 0))
	})
}

// wideChange reports whether a change is one that the other commands ask to confirm.
func wideChange(c api.RecordChange) bool {
	if c.Kind == api.AuditKindGuardrails {
		return true
	}
	if c.Kind == api.AuditKindService {
		const strict = "\nstrict: true\n"
		return strings.Contains(c.Before, strict) != strings.Contains(c.After, strict)
	}
	if c.Kind != api.AuditKindTeam && c.Kind != api.AuditKindSettings || c.Action == api.RecordChangeActionCreate {
		return false
	}
	switches := func(text string) string {
		var record struct {
			Isolation any `json:"isolation"`
			Enabled   any `json:"isolation_enabled"`
			NodePorts any `json:"node_ports"`
			Platform  any `json:"platform_namespaces"`
			Plugin    any `json:"plugin"`
			Egress    any `json:"egress"`
			Blocked   any `json:"blocked_ranges"`
			DNS       any `json:"cluster_dns"`
			Labels    any `json:"labels"`
			Admits    any `json:"admit_platform"`
			AdmitsOwn any `json:"admit_own_team"`
		}
		if err := yaml.Unmarshal([]byte(text), &record); err != nil {
			return text
		}
		return fmt.Sprint(record)
	}
	return c.Action == api.RecordChangeActionDelete || switches(c.Before) != switches(c.After)
}

func (s *session) printChanges(w io.Writer, changes []api.RecordChange, diffs bool) {
	for _, c := range changes {
		terminal.Linef(w, "%s", strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Action, c.Kind, pick(c.Name == string(c.Kind), "", c.Name))))
		if diffs {
			terminal.Diff(s.cmd, w, c.Before, c.After)
		}
	}
}

// printStaying names the records that the file does not hold, and that still have their effect.
func (f form) printStaying(w io.Writer, a api.Applied) {
	if len(a.Prunable) > 0 {
		terminal.Linef(w, "No longer in the file, and kept without --prune: %s", firstFew(a.Prunable, len(a.Prunable)))
	}
	if a.TotalLeftInForce == 0 {
		return
	}
	terminal.Linef(w, "Not in the file, and left in force (%d):", a.TotalLeftInForce)
	shown := firstOf(a.LeftInForce, f.full)
	for _, r := range shown {
		terminal.Linef(w, "  %s %s: %s", r.Kind, r.Name, r.Message)
	}
	printRest(w, len(shown), len(a.LeftInForce), a.TotalLeftInForce)
}

func (s *session) printApplied(w io.Writer, a api.Applied) {
	n := map[api.RecordChangeAction]int{}
	for _, c := range a.Changes {
		n[c.Action]++
	}
	var uncertain int
	for _, test := range a.Tests {
		uncertain += min(len(test.Uncertain), 1)
	}
	var tests string
	if len(a.Tests) > 0 {
		tests = "; " + count(len(a.Tests), "test") + " passed" + pick(uncertain == 0, "", fmt.Sprintf(", %d of them uncertain", uncertain))
	}
	s.done(w, "%d created, %d updated, %d deleted, %d unchanged%s", n[api.RecordChangeActionCreate], n[api.RecordChangeActionUpdate],
		n[api.RecordChangeActionDelete], a.Unchanged, tests)
}
