package client

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
)

func exceptionsSuspend() *cobra.Command {
	cmd := &cobra.Command{
		Use: "suspend ID", Short: "Switch an exception off until it is resumed, and keep its approval",
		Example: "  bulkhead exceptions suspend 5f3a9c1e --reason 'floods the ledger'",
	}
	reason := cmd.Flags().String("reason", "", "why, for both teams")
	return writeCommand(cmd, func(s *session, args []string) error {
		e, err := s.exception(args[0])
		if err != nil {
			return err
		}
		// No If-Match: an edit by the other team must not get in the way.
		suspend := func(o options) (*http.Response, error) {
			return s.SuspendException(o.ctx, e.ID, &api.SuspendExceptionParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, api.NewSuspension{Reason: *reason})
		}
		return write(s, askIfBreaks("Suspend this exception?"), suspend, func(after api.Exception) string {
			return fmt.Sprintf("exception %s, %s, is %s", shortID(after.ID), formatEnds(after), statusOf(after))
		})
	})
}

func exceptionsResume() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use: "resume ID", Short: "Put a suspended exception in force again", Example: "  bulkhead exceptions resume 5f3a9c1e",
	}, func(s *session, args []string) error {
		e, err := s.exception(args[0])
		if err != nil {
			return err
		}
		resume := func(o options) (*http.Response, error) {
			return s.ResumeException(o.ctx, e.ID, &api.ResumeExceptionParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect, IfMatch: o.ifMatch(e.Revision)})
		}
		return write(s, askIfBreaks("Resume this exception?"), resume, exceptionSummary("resumed"))
	})
}
