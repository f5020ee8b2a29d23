package client

import (
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func callersCommand() *cobra.Command {
	return readCommand(&cobra.Command{
		Use: "callers TEAM/SERVICE", Short: "List who can reach a service, and what lets them in", SuggestFor: []string{"who", "who-can"},
		Long: "List every way into a service's pods, with the pods' own ports. Every policy counts, whoever wrote it.\n" +
			"A caller's own egress policies may still stop it: `bulkhead check` tests both ends of one connection.",
		Example: "  bulkhead callers payments/ledger",
	}, func(s *session, args []string) error {
		ref, err := s.service(args[0])
		if err != nil {
			return err
		}
		answer, err := read[api.Callers](s.GetCallers(s.ctx, ref.Team, ref.Service, &api.GetCallersParams{Namespace: optional(ref.Namespace)}))
		if err != nil {
			return err
		}
		return terminal.Print(s.cmd, answer, func(w io.Writer) { printCallers(w, answer) })
	})
}

func printCallers(w io.Writer, answer api.Callers) {
	if len(answer.Callers) > 0 {
		terminal.Table(w, []string{"WHO", "POD PORTS", "WHY"}, each(answer.Callers, func(c api.Caller) []string {
			return []string{c.Who, cmp.Or(notation.Ports(c.Ports), "all"), c.Why}
		}))
	} else if answer.Certain {
		terminal.Linef(w, "Nobody reaches it.")
	}
	var lines []string
	add := func(prefix string, texts []string) {
		for _, text := range texts {
			if !slices.Contains(lines, prefix+text) {
				lines = append(lines, prefix+text)
			}
		}
	}
	add("Note: ", answer.Notes)
	for _, c := range answer.Callers {
		add("Note: for "+c.Who+", ", c.Notes)
		add("Uncertain: for "+c.Who+", ", c.Uncertain)
	}
	add("Uncertain: ", answer.Uncertain)
	add("Still gets through: ", answer.StillPasses)
	for _, line := range lines {
		terminal.Linef(w, "%s", line)
	}
}
