package client

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/oapi-codegen/nullable"
	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func accessReviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "review", Aliases: []string{"access-review"}, Short: "List all access, with who asked, who approved and when it was last used",
		Long: "List all access, with who asked, who approved and when it was last used.\n\n" +
			"It lists exceptions, the platform, open node ports, teams that are not isolated, open egress, and other people's\n" +
			"policies that admit more. Access is unused only if no call was seen in 30 days that were watched.",
		Example: "  bulkhead review --team shop\n  bulkhead review --unused\n  bulkhead review --csv > access-review.csv",
	}
	team := teamFlag(cmd, "only the access into and out of this team")
	search := searchFlag(cmd)
	unused := cmd.Flags().Bool("unused", false, "only what is known to have been unused for 30 days")
	asCSV := cmd.Flags().Bool("csv", false, "print a CSV file with every column")
	return readCommand(cmd, func(s *session, _ []string) error {
		if *asCSV && s.changed("output") {
			return errors.New("--csv and --output are two formats: give one of them")
		}
		if err := s.needTeam(*team); err != nil {
			return err
		}
		params := api.GetReviewParams{Team: optional(*team), Q: optional(*search), Unused: unused}
		if *asCSV {
			params.Format = new(api.GetReviewParamsFormatCsv)
			file, err := body(s.GetReview(s.ctx, &params))
			if err != nil {
				return err
			}
			return s.printFile(file)
		}
		review, err := listAll[api.Access](func(limit *int, cursor *string) (*http.Response, error) {
			params.Limit = limit
			params.Cursor = cursor
			return s.GetReview(s.ctx, &params)
		})
		if err != nil {
			return err
		}
		s.warn(review.Warnings)
		return terminal.Print(s.cmd, review, func(w io.Writer) { s.printAccess(w, review, *unused) })
	})
}

func (s *session) printAccess(w io.Writer, review list[api.Access], onlyUnused bool) {
	if len(review.Items) == 0 {
		s.note("%s", pick(onlyUnused, "No access is known to be unused.", "No access found."))
	} else {
		printTable(w, "OWNER,KIND,ID?,SOURCE,TARGET,PORTS,STATUS,REQUESTED BY?,APPROVED BY?,EXPIRES?,LAST USED,USAGE,REASON", each(review.Items, func(a api.Access) []string {
			isException := a.Kind == api.AccessKindException
			return []string{
				cmp.Or(a.Owner, "(system admins)"), string(a.Kind), pick(isException, shortID(a.ID), ""), truncate(a.Source), truncate(a.Target), truncate(a.Ports),
				string(a.Status) + pick(a.StatusReason == "", "", "*"), strings.Join(a.RequestedBy, ", "), a.ApprovedBy, pick(isException, relativeOrNever(a.ExpiresAt), ""),
				lastUse(a.LastUsedAt), string(a.Usage), truncate(a.Reason),
			}
		}))
		if slices.ContainsFunc(review.Items, func(a api.Access) bool { return a.StatusReason != "" }) {
			s.note("* The column status_reason of --csv says more.")
		}
	}
	if review.Watched == nil {
		s.note("No live feed has reported, so a last use comes only from imported files, and nothing can be called unused.")
	} else {
		s.note("%s", review.Watched.Summary)
	}
}

// lastUse does not say "never", since traffic may not have been watched.
func lastUse(at nullable.Nullable[time.Time]) string {
	if t, err := at.Get(); err == nil {
		return relative(t)
	}
	return "not seen"
}
