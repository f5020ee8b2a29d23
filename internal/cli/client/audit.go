package client

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/oapi-codegen/nullable"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", SuggestFor: []string{"log", "logs", "history"}, Short: "List who changed what, newest first",
		Example: "  bulkhead audit --team shop\n  bulkhead audit --kind exception --limit 5 --diff\n" +
			"  bulkhead audit --actor ann@example.com --since 7d\n  bulkhead audit --since 2030-01-01 --until 2030-03-31 --limit 0 -o json",
	}
	var kind api.AuditKind
	team := teamFlag(cmd, "only changes that touch this team, which may be a deleted one")
	choose(cmd, &kind, "kind", "team retired_namespace service member exception settings install token flows guardrails rule module image_approval bundle acknowledgement quarantine", "only changes to this kind of record")
	actor := cmd.Flags().String("actor", "", "only changes by this user, with or without a token")
	since := cmd.Flags().String("since", "", "only changes from then on: 12h, 7d or 2w ago, the start of a date in UTC, or an RFC 3339 time")
	until := cmd.Flags().String("until", "", "only changes before then: 12h, 7d or 2w ago, the end of a date in UTC, or an RFC 3339 time")
	most := cmd.Flags().Int("limit", 100, "the most entries to show; 0 is all")
	diff := cmd.Flags().Bool("diff", false, "show each record before and after")
	return readCommand(cmd, func(s *session, _ []string) error {
		if *most < 0 {
			return errors.New("--limit cannot be negative: 0 shows all")
		}
		params := api.ListAuditParams{
			Team: optional(*team), Kind: optional(kind), Actor: optional(*actor), Since: optional(agoAsTime(*since)), Until: optional(agoAsTime(*until)),
		}
		entries, more, err := listFirst[api.AuditEntry](*most, func(limit *int, cursor *string) (*http.Response, error) {
			params.Limit, params.Cursor = limit, cursor
			return s.ListAudit(s.ctx, &params)
		})
		if err != nil {
			return err
		}
		if more && !s.changed("limit") {
			defer s.note("There are older entries: --limit 0 shows all.")
		}
		// With these filters the server warns, and only if the cut falls in the period.
		if !more && entries.PrunedBefore != nil && *actor+*since+*until == "" {
			defer s.note("Retention has deleted the entries from before %s.", timestamp(*entries.PrunedBefore))
		}
		row := func(e api.AuditEntry) []string {
			return []string{revisionOf(e), timestamp(e.At), e.Actor, e.Action, string(e.Kind), pick(uuid.Validate(e.Object) == nil, shortID(e.Object), e.Object), firstFew(e.Teams, len(e.Teams)), e.Summary}
		}
		if !*diff || len(entries.Items) == 0 {
			return table(s, entries, "entries", "REVISION,TIME,ACTOR,ACTION,KIND,OBJECT,TEAMS,SUMMARY", row)
		}
		s.warn(entries.Warnings)
		return terminal.Print(s.cmd, entries, func(w io.Writer) {
			for _, e := range entries.Items {
				terminal.Linef(w, "%s", strings.TrimSpace(strings.Join(append(row(e)[:6], e.Summary), "  ")))
				terminal.Diff(s.cmd, w, recordText(e.Before), recordText(e.After))
			}
		})
	})
}

// agoAsTime turns a span such as 7d into the time that long ago. The server reads every other form.
func agoAsTime(text string) string {
	if span, ok := syntax.ParseSpan(text); ok {
		return time.Now().UTC().Add(-span).Format(time.RFC3339)
	}
	return text
}

// revisionOf leaves out the number that an entry which changes no record only repeats: reverting it would undo another change.
func revisionOf(e api.AuditEntry) string {
	if slices.Contains([]api.AuditKind{api.AuditKindToken, api.AuditKindFlows, api.AuditKindModule}, e.Kind) || e.Action == "expire" {
		return "-"
	}
	return strconv.FormatInt(e.Revision, 10)
}

func recordText(record nullable.Nullable[map[string]any]) string {
	fields, absent := record.Get()
	if absent != nil {
		return ""
	}
	text, _ := yaml.Marshal(fields) // it came from JSON
	return string(text)
}
