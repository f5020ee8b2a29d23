package app

import (
	"cmp"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func (a *applier) channels() error {
	if a.rendering {
		return nil // They change nothing in the cluster.
	}
	for _, entry := range a.file.Channels {
		if err := a.within(entry.At, func() error { return a.channelEntry(entry) }); err != nil {
			return err
		}
	}
	for _, old := range dropped(a, a.base.Channels("")) {
		a.draft.Remove(old)
	}
	return nil
}

// channelEntry keeps the stored URL and secret, which no file holds.
func (a *applier) channelEntry(entry configfile.Channel) error {
	channel, err := a.parseChannel(entry.Name, records.ChannelKind(entry.Kind), entry.Team, entry.Events)
	if err != nil {
		return err
	}
	old := a.base.Channel(channel.Name)
	if old != nil && old.URL != "" && old.Kind != channel.Kind {
		return problem.Field("kind", "the stored channel's URL is for the kind {kind}: delete that channel first, or choose another name", old.Kind)
	}
	channel = channel.WithSecretsOf(old)
	if channel.URL == "" {
		a.warn("channel %s sends nothing until it has a URL, which no file holds: set it with `bulkhead channels update %[1]s --address-file FILE`", channel.Name)
	}
	a.warnChannelWidened(channel)
	return cmp.Or(a.list(entry.At, channel.Key()), a.keep(channel, &channel.AppliedBy))
}
