package traffic

import (
	"cmp"
	"slices"
	"time"
)

// ReportDelay is how long a node may be silent before it counts as absent.
const ReportDelay = 30 * time.Second

// coveredShare is how much of a period must be watched in full to say that something did not happen in it.
// Every new node starts with a short gap, so a cluster that scales never reaches the whole.
const coveredShare = 0.99

// WatchLog is what is stored of the feeds' work.
type WatchLog struct {
	// First is when a feed first watched, or zero if none has.
	First time.Time
	Spans []FeedSpan
	// Nodes say when each node was in the cluster.
	Nodes []Span
	// Losses are the gaps that were reported. The others follow from Spans and Nodes.
	Losses []Gap
}

// Coverage says how long and how completely traffic was watched. The zero value says that it never was.
type Coverage struct {
	// Feeds are those that watched in the period.
	Feeds []Feed
	// Since is the later of the time asked for and the first report. Until is now, less the time that reports take.
	Since, Until time.Time
	// Live says that some node is watched now.
	Live bool
	// Watched is the part of the period in which every node was watched, and no allowed flow was lost.
	Watched time.Duration
	// Gaps come newest first.
	Gaps []Gap

	now time.Time
}

// Ever reports whether a feed has ever reported.
func (c Coverage) Ever() bool { return !c.Since.IsZero() }

// Complete reports whether the period was watched with no gap.
func (c Coverage) Complete() bool { return len(c.Feeds) > 0 && len(c.Gaps) == 0 }

// SeesRefusals reports whether one of the feeds tells of refused connections.
func (c Coverage) SeesRefusals() bool { return slices.ContainsFunc(c.Feeds, Feed.SeesRefusals) }

// Covers reports whether nearly all the time from since to now was watched in full. Since must be the time that was asked for.
func (c Coverage) Covers(since time.Time) bool {
	return c.Watched > 0 && c.Watched.Seconds() >= coveredShare*c.now.Sub(since).Seconds()
}

// OfRefusals leaves out the feeds that see no refusals, if another has reported. Their watching says nothing of those.
func (l WatchLog) OfRefusals() WatchLog {
	seeing := slices.DeleteFunc(slices.Clone(l.Spans), func(s FeedSpan) bool { return !s.Feed.SeesRefusals() })
	if len(seeing) > 0 {
		l.Spans = seeing
	}
	return l
}

// Coverage measures the time from since to now. The log must hold all that reaches into it, or into the last ReportDelay.
func (l WatchLog) Coverage(since, now time.Time) Coverage {
	if l.First.IsZero() {
		return Coverage{}
	}
	c := Coverage{Since: Earlier(Later(since, l.First), now), Until: now, now: now}
	byNode := map[string][]Span{}
	var all []Span
	for _, s := range l.Spans {
		byNode[s.Node] = append(byNode[s.Node], s.Span)
		all = append(all, s.Span)
		if !slices.Contains(c.Feeds, s.Feed) {
			c.Feeds = append(c.Feeds, s.Feed)
		}
	}
	slices.Sort(c.Feeds)
	for _, spans := range byNode {
		last := slices.MaxFunc(spans, func(a, b Span) int { return a.To.Compare(b.To) }).To
		if now.Sub(last) < ReportDelay {
			c.Live = true
			c.Until = Later(c.Since, Earlier(c.Until, last))
		}
	}

	period := Span{From: c.Since, To: c.Until}
	unwatched := timeline(timelineOf(all).missing(period))
	c.addGaps(NotWatched, unwatched)
	for _, node := range l.Nodes {
		for _, absent := range timelineOf(byNode[node.Node], byNode[""]).missing(node.within(period)) {
			c.addGaps(NodeAbsent, unwatched.missing(absent))
		}
		if !node.To.Before(now) && period.To.Sub(period.From) < Resolution && c.Live && len(byNode[node.Node])+len(byNode[""]) == 0 {
			// The period is too short to hold a gap, and yet this node is not watched.
			c.addGaps(NodeAbsent, []Span{{node.Node, c.Since, c.Until}})
		}
	}
	for _, loss := range l.Losses {
		if !loss.To.Before(c.Since) {
			loss.To = Later(loss.To, loss.From.Add(Resolution))
			c.Gaps = append(c.Gaps, loss)
		}
	}
	slices.SortFunc(c.Gaps, func(a, b Gap) int {
		return cmp.Or(b.To.Compare(a.To), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Node, b.Node),
			cmp.Compare(a.SourceNamespace, b.SourceNamespace), cmp.Compare(a.TargetNamespace, b.TargetNamespace))
	})
	c.Watched = period.To.Sub(period.From) - c.blindIn(period).length()
	return c
}

func (c *Coverage) addGaps(cause GapCause, spans []Span) {
	for _, s := range spans {
		c.Gaps = append(c.Gaps, Gap{Span: s, Cause: cause})
	}
}

// blindIn returns the times in which an allowed flow may have been missed.
func (c Coverage) blindIn(period Span) timeline {
	var blind []Span
	for _, gap := range c.Gaps {
		if part := gap.within(period); gap.Cause != RefusalsOverLimit && part.To.After(part.From) {
			blind = append(blind, part)
		}
	}
	return timelineOf(blind)
}
