package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// maxShownGaps is the most gaps that an answer lists.
const maxShownGaps = 50

// Coverage says how completely the traffic of some namespaces, or with nil of all, has been watched since a time.
// The flows of that time may have been deleted since.
func (b *Backend) Coverage(ctx context.Context, since time.Time, namespaces []string) (traffic.Coverage, error) {
	now := time.Now().UTC()
	log, err := b.Store.WatchLog(ctx, since, now, namespaces)
	if err != nil {
		return traffic.Coverage{}, err
	}
	return log.Coverage(since.UTC(), now), nil
}

// FlowCoverage is Coverage for an answer that is made of stored flows. It starts no earlier than they do.
func (b *Backend) FlowCoverage(ctx context.Context, since time.Time, namespaces []string) (traffic.Coverage, error) {
	since, err := b.flowsSince(ctx, since)
	if err != nil {
		return traffic.Coverage{}, err
	}
	return b.Coverage(ctx, since, namespaces)
}

// refusalCoverage is FlowCoverage for an answer that would list refusals.
func (b *Backend) refusalCoverage(ctx context.Context, since time.Time, namespaces []string) (traffic.Coverage, error) {
	since, err := b.flowsSince(ctx, since)
	if err != nil {
		return traffic.Coverage{}, err
	}
	now := time.Now().UTC()
	log, err := b.Store.WatchLog(ctx, since, now, namespaces)
	return log.OfRefusals().Coverage(since.UTC(), now), err
}

func (b *Backend) flowsSince(ctx context.Context, since time.Time) (time.Time, error) {
	state, err := b.Store.LiveState(ctx)
	if state.KeptSince.After(since) {
		since = state.KeptSince
	}
	return since, err
}

// ShowWatched returns nil if no feed has ever reported.
func (s Scope) ShowWatched(c traffic.Coverage) *api.Watched {
	if !c.Ever() {
		return nil
	}
	shown := &api.Watched{
		Summary: describeCoverage(c), Feeds: []string{}, Since: c.Since, Until: c.Until, Live: c.Live, Complete: c.Complete(), SeesRefusals: c.SeesRefusals(),
		WatchedSeconds: int64(c.Watched.Seconds()), Gaps: []api.WatchGap{}, TotalGaps: len(c.Gaps),
	}
	for _, feed := range c.Feeds {
		shown.Feeds = append(shown.Feeds, string(feed))
	}
	for _, gap := range c.Gaps[:min(len(c.Gaps), maxShownGaps)] {
		shown.Gaps = append(shown.Gaps, s.showGap(gap))
	}
	return shown
}

func (s Scope) showGap(gap traffic.Gap) api.WatchGap {
	if !s.Caller.SeesEverything() {
		gap.Node = ""
	}
	if !s.SeesNamespace(gap.SourceNamespace) {
		gap.SourceNamespace = ""
	}
	if !s.SeesNamespace(gap.TargetNamespace) {
		gap.TargetNamespace = ""
	}
	return api.WatchGap{
		From: gap.From, To: gap.To, Cause: string(gap.Cause), Message: describeGap(gap),
		Node: gap.Node, SourceNamespace: gap.SourceNamespace, TargetNamespace: gap.TargetNamespace, Lost: gap.Lost,
	}
}

func describeGap(gap traffic.Gap) string {
	named := func(before, name string) string {
		if name == "" {
			return ""
		}
		return before + name
	}
	which := named(" from ", gap.SourceNamespace) + named(" to ", gap.TargetNamespace) + named(" on node ", gap.Node)
	switch gap.Cause {
	case traffic.NotWatched:
		return "nothing was watched: Bulkhead or the feed was down"
	case traffic.NodeAbsent:
		if gap.Node == "" {
			return "a node was not watched"
		}
		return "node " + gap.Node + " was not watched"
	case traffic.EventsLost:
		return "the feed lost flows" + which
	case traffic.Unreadable:
		return "flows" + which + " could not be read, or their pods were not known"
	case traffic.OverLimit:
		return "flows" + which + " were dropped at Bulkhead's limits"
	case traffic.RefusalsOverLimit:
		return "refused flows" + which + " were dropped at Bulkhead's limits"
	}
	return string(gap.Cause)
}

func describeCoverage(c traffic.Coverage) string {
	period := c.Until.Sub(c.Since)
	if len(c.Feeds) == 0 {
		return fmt.Sprintf("Traffic has not been watched in the last %s: no feed has reported.", spanInWords(period))
	}
	titles := map[traffic.Feed]string{traffic.HubbleFeed: "Hubble", traffic.WhiskerFeed: "Whisker", traffic.ConntrackFeed: "the node agent"}
	var feeds []string
	for _, feed := range c.Feeds {
		feeds = append(feeds, titles[feed])
	}
	through := strings.Join(feeds, " and ")
	text := fmt.Sprintf("Traffic has been watched through %s for %s, with no gap.", through, spanInWords(period))
	if len(c.Gaps) > 0 {
		share := math.Floor(100 * c.Watched.Seconds() / max(period.Seconds(), 1))
		if c.Watched == period {
			share = 99
		}
		text = fmt.Sprintf("Traffic has been watched in full through %s for %.0f %% of the last %s, so connections may be missing: %s.",
			through, share, spanInWords(period), describeCauses(c.Gaps))
	}
	if !c.Live {
		text += " Nothing is watched now."
	}
	return text
}

func describeCauses(gaps []traffic.Gap) string {
	words := map[traffic.GapCause]string{
		traffic.NotWatched: "Bulkhead or the feed was down", traffic.NodeAbsent: "not every node was watched", traffic.EventsLost: "the feed lost flows",
		traffic.Unreadable: "some flows could not be read", traffic.OverLimit: "flows were dropped at the limits", traffic.RefusalsOverLimit: "refused flows were dropped at the limits",
	}
	var causes []string
	for _, gap := range gaps {
		if !slices.Contains(causes, words[gap.Cause]) {
			causes = append(causes, words[gap.Cause])
		}
	}
	return strings.Join(causes, "; ")
}

// spanInWords rounds down, so that it never claims more than was watched.
func spanInWords(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%d minutes", d/time.Minute)
	case d/time.Second == 1:
		return "1 second"
	}
	return fmt.Sprintf("%d seconds", d/time.Second)
}
