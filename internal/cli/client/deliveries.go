package client

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func channelsDeliveries() *cobra.Command {
	cmd := &cobra.Command{Use: "deliveries CHANNEL", Short: "List a channel's events and what became of them, newest first", Example: "  bulkhead channels deliveries approvers"}
	most := cmd.Flags().Int("limit", 50, "the most deliveries to show; 0 is all")
	return readCommand(cmd, func(s *session, args []string) error {
		if *most < 0 {
			return errors.New("--limit cannot be negative: 0 shows all")
		}
		deliveries, more, err := listFirst[api.Delivery](*most, func(limit *int, cursor *string) (*http.Response, error) {
			return s.ListDeliveries(s.ctx, args[0], &api.ListDeliveriesParams{Limit: limit, Cursor: cursor})
		})
		if err != nil {
			return err
		}
		if more && !s.changed("limit") {
			defer s.note("There are older deliveries: --limit 0 shows all.")
		}
		return table(s, deliveries, "deliveries", "TIME,TYPE,STATE,ATTEMPTS,ERROR,SUMMARY", func(d api.Delivery) []string {
			state := string(d.State)
			if d.NextAttemptAt != nil {
				state += " at " + timestamp(*d.NextAttemptAt)
			}
			return []string{timestamp(d.CreatedAt), d.Type, state, strconv.Itoa(d.Attempts), d.Error, truncate(d.Summary)}
		})
	})
}

func channelsTest() *cobra.Command {
	cmd := &cobra.Command{Use: "test CHANNEL", Short: "Send a test to a channel; the exit code is 2 if it is not delivered", Example: "  bulkhead channels test approvers"}
	return readCommand(cmd, func(s *session, args []string) error {
		d, err := read[api.Delivery](s.TestChannel(s.ctx, args[0]))
		if err != nil {
			return err
		}
		err = terminal.Print(s.cmd, d, func(w io.Writer) {
			switch d.State {
			case api.DeliveryStateDelivered:
				terminal.Linef(w, "Channel %s took the test, whose id is %s.", args[0], d.ID)
			case api.DeliveryStatePending:
				terminal.Linef(w, "The test is queued, and not sent yet: there may be no leader, or the receiver asked for a pause. `bulkhead channels deliveries %s` will show the outcome.", args[0])
			default:
				terminal.Linef(w, "The test was not delivered: %s.", d.Error)
			}
		})
		if err == nil && d.State != api.DeliveryStateDelivered {
			return terminal.Exit(terminal.No, "")
		}
		return err
	})
}
