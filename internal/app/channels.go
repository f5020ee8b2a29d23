package app

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// CreateChannel stores a notification channel. The reply has a webhook's secret.
func (c Commands) CreateChannel(ctx context.Context, who auth.Principal, o Options, in api.NewChannel) (Result[api.Channel], error) {
	return c.writeChannel(ctx, who, o, func(ch *change) (*records.Channel, error) {
		if err := ch.Caller.Need(authz.EditChannels, authz.NoTeam); err != nil {
			return nil, err
		}
		channel, err := ch.parseChannel(in.Name, records.ChannelKind(in.Kind), in.Team, in.Events)
		if err != nil {
			return nil, err
		}
		if ch.Records.Channel(channel.Name) != nil {
			return nil, problem.In(problem.CodeDuplicate, "name", "there is a {kind} {name} already: change that one, or choose another name", records.KindChannel, channel.Name)
		}
		return channel, ch.setChannelURL(channel, in.URL)
	})
}

// UpdateChannel changes the given fields. The reply has a webhook's secret if that is new.
func (c Commands) UpdateChannel(ctx context.Context, who auth.Principal, o Options, name string, in api.ChannelPatch) (Result[api.Channel], error) {
	return c.writeChannel(ctx, who, o, func(ch *change) (*records.Channel, error) {
		old, err := ch.editableChannel(name)
		if err != nil {
			return nil, err
		}
		channel := new(*old)
		return channel, ch.patchChannel(channel, in)
	})
}

// DeleteChannel removes a channel, with its URL and its secret.
func (c Commands) DeleteChannel(ctx context.Context, who auth.Principal, o Options, name string) (Result[api.Outcome], error) {
	return deleted(c.write(ctx, who, o, func(ch *change) error {
		channel, err := ch.editableChannel(name)
		if err == nil {
			ch.draft.Remove(channel)
		}
		return err
	}))
}

func (c Commands) writeChannel(ctx context.Context, who auth.Principal, o Options, edit func(*change) (*records.Channel, error)) (Result[api.Channel], error) {
	var newSecret bool
	channel, out, err := writeRecord(ctx, c, who, o, func(ch *change) (*records.Channel, error) {
		channel, err := edit(ch)
		if err != nil {
			return nil, err
		}
		old := ch.Records.Channel(channel.Name)
		newSecret = old == nil || old.Secret != channel.Secret
		ch.put(channel)
		ch.warnChannelWidened(channel)
		return channel, nil
	})
	if err != nil {
		return Result[api.Channel]{}, err
	}
	shown := out.ShowChannel(channel)
	shown.Warnings, shown.DryRun = out.Warnings, out.DryRun
	if o.DryRun {
		shown.URL = "" // Dry runs are pasted into reviews.
	} else if newSecret {
		shown.Secret = channel.Secret.Reveal()
	}
	return Result[api.Channel]{shown, out.late}, nil
}

func (ch *change) editableChannel(name string) (*records.Channel, error) {
	channel, err := ch.Channel(name, authz.EditChannels)
	if err != nil {
		return nil, err
	}
	return channel, ch.match(channel.Revision)
}

// parseChannel returns a channel that has no URL yet.
func (ch *change) parseChannel(name string, kind records.ChannelKind, team string, events []string) (_ *records.Channel, err error) {
	channel := &records.Channel{Kind: kind}
	channel.Name, err = syntax.ParseName("name", name)
	if err != nil {
		return nil, err
	}
	if ch.Records.Channel(channel.Name) == nil && ch.Records.Count(records.KindChannel) >= records.MaxChannels {
		return nil, problem.New(problem.CodeLimitExceeded, "the limit of {limit} channels has been reached: delete one", records.MaxChannels)
	}
	channel.Events, err = parseEvents(events)
	if err != nil || team == "" {
		return channel, err
	}
	return channel, ch.limitChannel(channel, team)
}

func (ch *change) patchChannel(channel *records.Channel, in api.ChannelPatch) (err error) {
	if in.Events != nil {
		channel.Events, err = parseEvents(in.Events)
		if err != nil {
			return err
		}
	}
	if in.Team.IsNull() {
		channel.Team = ""
	} else if in.Team.IsSpecified() {
		if err := ch.limitChannel(channel, wire.Value(in.Team)); err != nil {
			return err
		}
	}
	if in.URL != nil {
		if err := ch.setChannelURL(channel, *in.URL); err != nil {
			return err
		}
	}
	switch {
	case !in.RotateSecret:
	case channel.Kind != records.ChannelWebhook:
		return problem.Field("rotate_secret", "a Slack channel has no secret but its URL: make a new one in Slack, and set that")
	case channel.URL == "":
		return problem.Field("rotate_secret", "this channel has no URL, and so no secret: set its URL, which gives it one")
	default:
		channel.Secret = newWebhookSecret()
	}
	return nil
}

func (ch *change) limitChannel(channel *records.Channel, team string) error {
	channel.Team = strings.TrimSpace(team)
	if ch.Records.Team(channel.Team) == nil {
		return problem.In(problem.CodeUnknownTeam, "team", "there is no team {team:quote}", channel.Team)
	}
	return nil
}

// setChannelURL also gives a webhook its first secret.
func (ch *change) setChannelURL(channel *records.Channel, given string) (err error) {
	channel.URL, err = records.ParseChannelURL("url", given)
	if err != nil {
		return err
	}
	if strings.HasPrefix(strings.ToLower(channel.URL.Reveal()), "http:") {
		ch.warn("the URL is plain http, so anyone on the way can read it and the events: use https unless you trust that network")
	}
	if channel.Kind == records.ChannelWebhook && channel.Secret == "" {
		channel.Secret = newWebhookSecret()
	}
	return nil
}

func (ch *change) warnChannelWidened(channel *records.Channel) {
	if old := ch.draft.Base().Channel(channel.Name); old != nil && old.Team != "" && channel.Team == "" {
		ch.warn("channel %s is no longer limited to team %s, so its receiver learns of every team", channel.Name, old.Team)
	}
}

// newWebhookSecret has the form that Standard Webhooks gives a symmetric key.
func newWebhookSecret() records.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return records.Secret("whsec_" + base64.StdEncoding.EncodeToString(key))
}

func parseEvents(given []string) (events []records.EventType, _ error) {
	var known []string
	for _, event := range records.EventTypes() {
		known = append(known, string(event))
	}
	chosen, err := records.ParseList("events", given, len(known), func(field, s string) (string, error) {
		s = strings.TrimSpace(s)
		if slices.Contains(known, s) {
			return s, nil
		}
		return "", problem.Field(field, "{value:quote} is not a type of event: use one of {expected:300}", s, strings.Join(known, ", "))
	})
	for _, name := range known {
		if slices.Contains(chosen, name) {
			events = append(events, records.EventType(name))
		}
	}
	return events, err
}

// channelNotes says in a review what becomes of a channel's secrets, and shows neither.
func channelNotes(c records.Change) (before, after []string) {
	was, _ := c.Before.(*records.Channel)
	is, _ := c.After.(*records.Channel)
	address := func(channel *records.Channel, url string) string {
		if channel.URL == "" {
			return "no URL, so nothing is sent"
		}
		return fmt.Sprintf("%s at %s", url, channel.Origin)
	}
	if was != nil {
		before = []string{address(was, "a URL")}
	}
	switch {
	case is == nil:
	case was == nil:
		after = []string{address(is, "a URL")}
	case was.URL != is.URL:
		after = []string{address(is, "a new URL")}
	default:
		after = before
	}
	if was != nil && is != nil && is.Secret != "" && is.Secret != was.Secret {
		after = append(slices.Clone(after), "a new secret")
	}
	return before, after
}

// newChannelURL returns the URL that a change sets, or "". Two URLs of one host look alike in a review, so a digest covers it.
func newChannelURL(c records.Change) string {
	was, _ := c.Before.(*records.Channel)
	if is, ok := c.After.(*records.Channel); ok && (was == nil || was.URL != is.URL) {
		return is.URL.Reveal()
	}
	return ""
}
