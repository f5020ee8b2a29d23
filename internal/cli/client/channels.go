package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func channelsCommand() *cobra.Command {
	return commandGroup("channels", "List and change where notifications are sent", []string{"channel"}, channelsList,
		channelsGet(), channelsCreate(), channelsUpdate(), channelsDelete(), channelsDeliveries(), channelsTest())
}

func (s *session) channels() (list[api.Channel], error) {
	return listAll[api.Channel](func(limit *int, cursor *string) (*http.Response, error) {
		return s.ListChannels(s.ctx, &api.ListChannelsParams{Limit: limit, Cursor: cursor})
	})
}

func channelOrigin(c api.Channel) string {
	return pick(c.NeedsURL, "nowhere: it needs a URL", c.Origin)
}

func channelsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the notification channels", Example: "  bulkhead channels"}
	return readCommand(cmd, func(s *session, _ []string) error {
		channels, err := s.channels()
		if err != nil {
			return err
		}
		return table(s, channels, "channels", "NAME,KIND,SENDS TO,TEAM,EVENTS", func(c api.Channel) []string {
			return []string{c.Name, string(c.Kind), channelOrigin(c), cmp.Or(c.Team, "(all)"), cmp.Or(strings.Join(c.Events, ", "), "(all)")}
		})
	})
}

func channelsGet() *cobra.Command {
	cmd := &cobra.Command{Use: "get CHANNEL", Aliases: []string{"describe"}, Short: "Show a channel", Example: "  bulkhead channels get approvers"}
	return readCommand(cmd, func(s *session, args []string) error {
		c, err := read[api.Channel](s.GetChannel(s.ctx, args[0]))
		if err != nil {
			return err
		}
		return s.describe(c, "Name", c.Name, "Kind", string(c.Kind), "Sends to", cmp.Or(c.URL, channelOrigin(c)),
			"Team", cmp.Or(c.Team, "(all)"), "Events", cmp.Or(strings.Join(c.Events, "\n"), "(all)"), "Applied by", c.AppliedBy)
	})
}

// addressFlags returns a function that reads the receiver's URL, or nil if none is given. The flag --url is taken: it names the server.
func addressFlags(cmd *cobra.Command) func(*session) (*string, error) {
	address := cmd.Flags().String("address", "", "the receiver's `URL`; other users of this machine can see it")
	name := cmd.Flags().String("address-file", "", "a `file` that holds the receiver's URL, or - for standard input")
	cmd.MarkFlagsMutuallyExclusive("address", "address-file")
	return func(s *session) (*string, error) {
		if *name == "" {
			return optional(*address), nil
		}
		if strings.Contains(*name, "://") {
			return nil, errors.New("--address-file takes a file's name: give a URL with --address")
		}
		file, _, err := s.open(*name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		content, err := io.ReadAll(io.LimitReader(file, 64<<10)) // The server refuses a far shorter one.
		url := strings.TrimSpace(string(content))
		if err == nil && url == "" {
			err = fmt.Errorf("%s is empty: it must hold the receiver's URL", fileLabel(*name))
		}
		return &url, err
	}
}

func eventsFlag(cmd *cobra.Command, usage string) func() []string {
	events := cmd.Flags().StringSlice("events", nil, usage)
	return func() []string {
		if len(*events) == 1 && (*events)[0] == "all" {
			return []string{}
		}
		return *events
	}
}

func channelsCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create CHANNEL", Aliases: []string{"add"}, Short: "Add a channel, and print nothing but a webhook's secret",
		Example: "  bulkhead channels create approvers --address https://hooks.example.com/bulkhead --events exception.requested > secret.txt\n" +
			"  bulkhead channels create shop-chat --kind slack --address-file slack-url.txt --team shop",
	}
	kind := api.ChannelKindWebhook
	cmd.Flags().Var(choice[api.ChannelKind]{&kind, []string{string(api.ChannelKindWebhook), string(api.ChannelKindSlack)}}, "kind", "signed JSON, or a message for Slack's incoming webhooks")
	address := addressFlags(cmd)
	events := eventsFlag(cmd, "the types of event to send, such as exception.requested (default: all)")
	team := teamFlag(cmd, "send only what this team may see")
	return writeCommand(cmd, func(s *session, args []string) error {
		url, err := address(s)
		if url == nil || err != nil {
			return cmp.Or(err, errors.New("give the receiver's URL, with --address or --address-file"))
		}
		channel := api.NewChannel{Name: args[0], Kind: kind, URL: *url, Events: events(), Team: *team}
		return s.writeChannel("created", func(o options) (*http.Response, error) {
			return s.CreateChannel(o.ctx, &api.CreateChannelParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, channel)
		})
	})
}

func channelsUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update CHANNEL", Aliases: []string{"set"}, Short: "Change a channel, and print nothing but a new secret",
		Example: "  bulkhead channels update approvers --events exception.requested,exception.expiring\n" +
			"  bulkhead channels update approvers --rotate-secret > secret.txt",
	}
	address := addressFlags(cmd)
	events := eventsFlag(cmd, "the whole new list of types of event, or all")
	team := teamFlag(cmd, "send only what this team may see")
	allTeams := cmd.Flags().Bool("all-teams", false, "end the limit to one team")
	cmd.MarkFlagsMutuallyExclusive("team", "all-teams")
	rotate := cmd.Flags().Bool("rotate-secret", false, "give a webhook a new secret; the old one is not used again")
	return writeCommand(cmd, func(s *session, args []string) error {
		if err := s.needChange("address", "address-file", "events", "team", "all-teams", "rotate-secret"); err != nil {
			return err
		}
		url, err := address(s)
		if err != nil {
			return err
		}
		patch := api.ChannelPatch{URL: url, Events: events(), RotateSecret: *rotate}
		if *allTeams {
			patch.Team.SetNull()
		} else if *team != "" {
			patch.Team.Set(*team)
		}
		return s.writeChannel("updated", func(o options) (*http.Response, error) {
			return s.UpdateChannel(o.ctx, args[0], &api.UpdateChannelParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect}, patch)
		})
	})
}

// writeChannel leaves a secret or nothing on standard output, since scripts save it as one.
func (s *session) writeChannel(verb string, r request) error {
	c := change[api.Channel]{requests: []request{r}}
	out, err := c.submit(s)
	if err != nil {
		return err
	}
	channel := out.values[0]
	s.done(s.cmd.ErrOrStderr(), "channel %s %s%s", channel.Name, verb, pick(channel.Secret == "", "", "; its secret is shown only this once"))
	c.printDryRun(s, s.cmd.ErrOrStderr(), out)
	return out.finish(s, channel, func(w io.Writer) {
		if channel.Secret != "" {
			terminal.Linef(w, "%s", channel.Secret)
		}
	})
}

func channelsDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete CHANNEL", Aliases: []string{"rm"}, Short: "Delete a channel; no revert brings its URL or secret back", Example: "  bulkhead channels delete approvers"}
	return writeCommand(cmd, func(s *session, args []string) error {
		return write(s, noPrompt, func(o options) (*http.Response, error) {
			return s.DeleteChannel(o.ctx, args[0], &api.DeleteChannelParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect})
		}, func(api.Outcome) string { return "channel " + args[0] + " deleted" })
	})
}
