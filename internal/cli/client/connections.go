package client

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// maxExplained is the most connections that are explained below the table.
const maxExplained = 10

func connectionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "connections", SuggestFor: []string{"traffic", "refused", "drops", "observe"}, Short: "List who called whom, and what was refused",
		Long: "List who called whom, and what was refused, the last seen first. It shows what the live feeds and imported files have seen.\n\n" +
			"The verdict is what happened. The reasons and the suggested exceptions tell of today's policies.",
		Example: "  bulkhead connections --team shop\n  bulkhead connections --verdict refused --since 15m --follow\n" +
			"  bulkhead connections --team payments --would-be-refused-by isolation",
	}
	var verdict api.ConnectionVerdict
	var shadow api.ListConnectionsParamsWouldBeRefusedBy
	team := teamFlag(cmd, "only those with an end in this team")
	choose(cmd, &verdict, "verdict", "allowed refused", "only those that were allowed, or refused")
	choose(cmd, &shadow, "would-be-refused-by", "isolation restriction any", "only allowed ones that a team's isolation or restriction would refuse once it is on")
	since := cmd.Flags().String("since", "", "only those last seen since this `time`: 15m, 7d, 2030-03-01 or 2030-03-01T09:00:00Z")
	most := cmd.Flags().Int("limit", 100, "the most connections to show, or to start --follow with; 0 is all")
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing connections as they are seen, the oldest first")
	return readCommand(cmd, func(s *session, _ []string) error {
		if *most < 0 {
			return errors.New("--limit cannot be negative: 0 shows all")
		}
		params := api.ListConnectionsParams{Team: optional(*team), Verdict: optional(verdict), WouldBeRefusedBy: optional(shadow), Since: optional(*since)}
		found, err := s.connections(params, *most)
		if err != nil {
			return err
		}
		if _, err := found.NextCursor.Get(); err == nil && !s.changed("limit") {
			s.note("There are older connections: --limit 0 shows all.")
		}
		if *follow {
			return s.followConnections(params, found)
		}
		s.warn(found.Warnings)
		return terminal.Print(s.cmd, found, func(w io.Writer) { s.printConnections(w, found) })
	})
}

// connections reads pages until it has n items, or with 0 to the end.
func (s *session) connections(params api.ListConnectionsParams, n int) (whole api.ConnectionList, _ error) {
	items := []api.Connection{}
	for {
		params.Limit = new(1000)
		switch {
		case n > 0:
			params.Limit = new(min(1000, n-len(items)))
		case params.Cursor == nil:
			params.Limit = nil // A larger page waits for its turn at the server, which a poll should not.
		}
		page, err := read[api.ConnectionList](s.ListConnections(s.ctx, &params))
		if err != nil {
			return whole, err
		}
		items = append(items, page.Items...)
		cursor, _ := page.NextCursor.Get()
		if cursor == "" || n > 0 && len(items) >= n {
			page.Items = items
			return page, nil
		}
		params.Cursor = &cursor
	}
}

func (s *session) printConnections(w io.Writer, found api.ConnectionList) {
	if len(found.Items) == 0 {
		s.note("No connections found.")
	} else {
		printTable(w, "LAST SEEN,VERDICT,SOURCE,TARGET,COUNT,NOTE?", each(found.Items, func(c api.Connection) []string {
			last := pick(c.LastSeenAt.IsNull(), "unknown", relativeOrNever(c.LastSeenAt))
			return []string{last, string(c.Verdict), strings.TrimSpace(notation.End(c.Source)), connectionTarget(c), fmt.Sprint(c.Count), connectionNote(c)}
		}))
	}
	explained := 0
	for _, c := range found.Items {
		if !s.explains(c) {
			continue
		}
		explained++
		if explained <= maxExplained {
			terminal.Linef(w, "")
			terminal.Linef(w, "%s", connectionInWords(c))
			s.printExplanation(w, c)
		}
	}
	if explained > maxExplained {
		terminal.Linef(w, "")
		terminal.Linef(w, "The first %d of %d are explained: -o yaml has all.", maxExplained, explained)
	}
	if found.Watched != nil && len(found.Items) > 0 {
		terminal.Linef(w, "")
	}
	printWatched(w, found.Watched)
}

// explains leaves out what would be refused unless that was asked for, since it is true of every call out of an open team.
func (s *session) explains(c api.Connection) bool {
	return c.Verdict == api.ConnectionVerdictRefused || c.Policies == api.ConnectionPoliciesRefuse || s.changed("would-be-refused-by")
}

func connectionTarget(c api.Connection) string {
	return targetWithPort(api.PreviewFlow{Target: c.Target, Port: c.Port, Protocol: c.Protocol})
}

func connectionInWords(c api.Connection) string {
	return fmt.Sprintf("%s: %s -> %s", c.Verdict, strings.TrimSpace(notation.End(c.Source)), connectionTarget(c))
}

func connectionNote(c api.Connection) string {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	refused := c.Verdict == api.ConnectionVerdictRefused
	note(refused && c.Policies == api.ConnectionPoliciesAllow, "today's policies allow it")
	note(!refused && c.Policies == api.ConnectionPoliciesRefuse, "today's policies refuse it")
	note(len(c.WouldBeRefusedBy) > 0, pick(len(c.Uncertain) > 0, "may", "would")+" be refused by "+strings.Join(c.WouldBeRefusedBy, " and "))
	note(c.NextStep == api.ConnectionNextStepWait, "a request waits")
	note(c.Imported, "from a file")
	return strings.Join(notes, "; ")
}

func (s *session) printExplanation(w io.Writer, c api.Connection) {
	for _, reason := range c.Reasons {
		terminal.Linef(w, "  %s", reason)
	}
	for _, doubt := range c.Uncertain {
		terminal.Linef(w, "  Uncertain: %s", doubt)
	}
	if c.Advice != "" {
		terminal.Linef(w, "  Next: %s", c.Advice)
	}
	if c.Suggestion != nil {
		terminal.Linef(w, "    %s", s.createCommand(*c.Suggestion))
	}
}
