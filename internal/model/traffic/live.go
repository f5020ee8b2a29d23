package traffic

import "time"

// Feed names a source of live traffic.
type Feed string

// The feeds.
const (
	HubbleFeed    Feed = "hubble"
	WhiskerFeed   Feed = "whisker"
	ConntrackFeed Feed = "conntrack"
)

// SeesRefusals reports whether a feed tells of connections that a policy refused.
func (f Feed) SeesRefusals() bool { return f != ConntrackFeed }

// Batch is what a feed reports of a short time.
type Batch struct {
	Feed Feed
	// Flows all have a LastSeen.
	Flows []Flow
	// Watched are the times whose flows are all in this batch or an earlier one, but for the Gaps.
	// Any other time counts as not watched, so a feed that is down reports nothing.
	Watched []Span
	Gaps    []Gap
}

// Span is a time on one node. An empty Node is every node.
type Span struct {
	Node     string
	From, To time.Time
}

// GapCause says why traffic may be missing. The values are stored, and are the API's.
type GapCause string

// The causes.
const (
	// NotWatched means that no node was watched: Bulkhead or the feed was down.
	NotWatched GapCause = "not-watched"
	// NodeAbsent means that other nodes were watched, and this one was not.
	NodeAbsent GapCause = "node-absent"
	// EventsLost means that the kernel or the feed lost events.
	EventsLost GapCause = "events-lost"
	// Unreadable means that the feed sent flows that could not be read, or whose pods were not known.
	Unreadable GapCause = "unreadable"
	// OverLimit means that Bulkhead dropped flows, since it had no room for them.
	OverLimit GapCause = "over-limit"
	// RefusalsOverLimit is OverLimit for refused flows. What was allowed is still known in full.
	RefusalsOverLimit GapCause = "refusals-over-limit"
)

// Gap is a time in which traffic may be missing.
type Gap struct {
	Span
	Cause GapCause
	// SourceNamespace and TargetNamespace are those of the flows that are missing. If both are empty, any flow may be.
	SourceNamespace, TargetNamespace string
	// Lost counts the missing flows, as far as that is known.
	Lost int64
}

// LiveFlow is a stored connection of a feed. Its Count covers the retention.
type LiveFlow struct {
	Flow
	FirstSeen time.Time
}
