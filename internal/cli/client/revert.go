package client

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func revertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "revert REVISION", SuggestFor: []string{"undo", "rollback"}, Short: "Undo one revision of the audit log",
		Long: "Put the records that one revision changed back as they were, in a new revision. It is refused if a later change\n" +
			"touched the same records. It never deletes a namespace, revives a token or ends a quarantine.",
		Example: "  bulkhead audit --team shop\n  bulkhead revert 42 --dry-run\n  bulkhead revert 42",
	}
	return writeCommand(cmd, func(s *session, args []string) error {
		revision, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil || revision < 1 {
			return fmt.Errorf("%q is not a revision: give a number from the first column of `bulkhead audit`", args[0])
		}
		revert := change[api.Reverted]{
			prompt: ask(fmt.Sprintf("Revert revision %d?", revision)),
			requests: []request{func(o options) (*http.Response, error) {
				return s.RevertRevision(o.ctx, revision, &api.RevertRevisionParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect})
			}},
			explain: func(w io.Writer, trial result[api.Reverted]) { printNotRestored(w, trial.values[0]) },
		}
		out, err := revert.submit(s)
		if err != nil {
			return err
		}
		reverted := out.values[0]
		return out.finish(s, reverted, func(w io.Writer) {
			if s.dryRun {
				s.done(w, "revision %d reverted", revision)
				revert.printDryRun(s, w, out)
				return
			}
			s.done(w, "revision %d reverted, in revision %d", revision, reverted.Revision)
			if !out.shown {
				printReverted(w, reverted)
			}
		})
	})
}

// printReverted is for someone who has not seen a review.
func printReverted(w io.Writer, reverted api.Reverted) {
	const most = 20
	for _, c := range reverted.Changes[:min(len(reverted.Changes), most)] {
		terminal.Linef(w, "  %s %s", c.Action, c.Description)
	}
	if more := len(reverted.Changes) - most; more > 0 {
		terminal.Linef(w, "  and %d more", more)
	}
	printNotRestored(w, reverted)
}

func printNotRestored(w io.Writer, reverted api.Reverted) {
	if len(reverted.NotRestored) > 0 {
		terminal.Linef(w, "Not restored:")
	}
	for _, sentence := range reverted.NotRestored {
		terminal.Linef(w, "  %s", sentence)
	}
}
