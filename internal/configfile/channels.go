package configfile

import "github.com/bulkhead-dev/bulkhead/internal/model/records"

// Channel is a notification channel, without its URL and its secret.
type Channel struct {
	At     `yaml:"-"`
	Name   string   `yaml:"name" is:"required"`
	Team   string   `yaml:"team,omitempty"`
	Events []string `yaml:"events,flow,omitempty"`
	// Kind is written last, so that an entry that was cut short is refused, and not widened to all teams.
	Kind string `yaml:"kind" is:"required" oneof:"webhook slack"`
}

func channelOf(c *records.Channel) Channel {
	return Channel{Name: c.Name, Team: c.Team, Events: records.ChannelDocument(c).Events, Kind: string(c.Kind)}
}
