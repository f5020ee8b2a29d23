package records

import (
	"iter"
	"net/url"
	"slices"
)

// ChannelKind says in which form a channel gets its events.
type ChannelKind string

// The kinds of channel.
const (
	ChannelWebhook ChannelKind = "webhook"
	ChannelSlack   ChannelKind = "slack"
)

// EventType names something that a channel can be told of.
type EventType string

// The types of event.
const (
	EventExceptionRequested EventType = "exception.requested"
	EventExceptionApproved  EventType = "exception.approved"
	EventExceptionDeclined  EventType = "exception.declined"
	EventExceptionExpiring  EventType = "exception.expiring"
	EventExceptionExpired   EventType = "exception.expired"
	EventQuarantineStarted  EventType = "quarantine.started"
	EventSyncHeld           EventType = "sync.held"
	EventFindingCritical    EventType = "finding.critical"
	EventConnectionRefused  EventType = "connection.refused"
)

// EventTypes lists every type that a channel can choose.
func EventTypes() []EventType {
	return []EventType{
		EventExceptionRequested, EventExceptionApproved, EventExceptionDeclined, EventExceptionExpiring, EventExceptionExpired,
		EventQuarantineStarted, EventSyncHeld, EventFindingCritical, EventConnectionRefused,
	}
}

// Channel is a receiver of notifications.
type Channel struct {
	Name string
	Kind ChannelKind
	// URL is empty for a channel that a config file or a revert made, since neither knows it. Nothing is sent to such a channel.
	URL Secret
	// Secret signs what a webhook is sent: "whsec_" and a key in base64. It is empty for Slack, and while there is no URL.
	Secret Secret
	// Events is in the order of EventTypes. Empty means every type, also those of later releases.
	Events []EventType
	// Team limits the channel to what that team may see. Empty means the whole cluster.
	Team      string
	AppliedBy string
	// Origin is the URL's scheme and host. URLRevision and SecretRevision say when each was last set, or are 0.
	// The three stand for the secrets in the audit log, and Draft.Put sets them.
	Origin                      string
	URLRevision, SecretRevision int64
	Meta
}

// Key implements Record.
func (c *Channel) Key() Key { return Key{KindChannel, c.Name} }

func (c *Channel) links() []link { return []link{{byTeamOfChannel, c.Team}} }

// A channel is the system admins' even when it is limited to a team, whose members do not see it in the audit log.
func (*Channel) teams(*Snapshot) []string { return nil }
func (c *Channel) configSource() string   { return c.AppliedBy }
func (*Channel) removeDependents(*Draft)  {}

// Wants reports whether the channel has a URL, and takes events of the type. It does not look at Team.
func (c *Channel) Wants(event EventType) bool {
	return c.URL != "" && (len(c.Events) == 0 || slices.Contains(c.Events, event))
}

// WithSecretsOf returns a copy that has the URL and the secret of another version, or with nil has neither.
func (c *Channel) WithSecretsOf(other *Channel) *Channel {
	if other == nil {
		other = &Channel{}
	}
	next := *c
	next.URL, next.Secret = other.URL, other.Secret
	next.Origin, next.URLRevision, next.SecretRevision = other.Origin, other.URLRevision, other.SecretRevision
	return &next
}

// noteSecrets makes the document change whenever a secret does. stored may be nil.
func (c *Channel) noteSecrets(stored *Channel, revision int64) {
	if stored == nil {
		stored = &Channel{}
	}
	c.Origin, c.URLRevision, c.SecretRevision = "", stored.URLRevision, stored.SecretRevision
	if u, err := url.Parse(c.URL.Reveal()); err == nil && u.Host != "" {
		c.Origin = u.Scheme + "://" + u.Host
	}
	if c.URL != stored.URL {
		c.URLRevision = revision
	}
	if c.Secret != stored.Secret {
		c.SecretRevision = revision
	}
}

// Channel returns the channel of that name, or nil.
func (s *Snapshot) Channel(name string) *Channel { return get[*Channel](s, KindChannel, name) }

// Channels yields the channels whose name sorts after the given one.
func (s *Snapshot) Channels(after string) iter.Seq[*Channel] {
	return scan[*Channel](s.table(KindChannel), "", after)
}

// ChannelsOf yields the channels that are limited to a team, or with "" those that are not limited.
func (s *Snapshot) ChannelsOf(team string) iter.Seq[*Channel] {
	return linked[*Channel](s, link{byTeamOfChannel, team}, "")
}
