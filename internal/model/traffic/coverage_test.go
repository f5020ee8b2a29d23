package traffic

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func span(node string, from, to int) Span { return Span{node, at(from), at(to)} }

func TestCoverageNamesEveryTimeThatWasNotWatched(t *testing.T) {
	both := []Span{span("a", -1000, 1000), span("b", -1000, 1000)}
	for name, c := range map[string]struct {
		since        int
		spans, nodes []Span
		losses       []Gap
		gaps         []string
		watched      int
		down         bool
	}{
		"all nodes, all the time":     {spans: []Span{span("a", 0, 400), span("a", 400, 1000), span("b", 0, 1000)}, nodes: both, watched: 1000},
		"one span for every node":     {spans: []Span{span("", 0, 1000)}, nodes: both, watched: 1000},
		"reports are on their way":    {spans: []Span{span("a", 0, 995), span("b", 0, 980)}, nodes: both, watched: 980},
		"asked from before the first": {since: -500, spans: []Span{span("", 0, 1000)}, watched: 1000},
		"asked from after a gap":      {since: 600, spans: []Span{span("", 0, 100), span("", 500, 1000)}, watched: 400},
		"downtime":                    {spans: []Span{span("", 0, 100), span("", 500, 1000)}, nodes: both, gaps: []string{"not-watched  100-500"}, watched: 600},
		"the feed is down now":        {spans: []Span{span("", 0, 900)}, gaps: []string{"not-watched  900-1000"}, watched: 900, down: true},
		"a node never reports":        {spans: []Span{span("a", 0, 1000)}, nodes: both, gaps: []string{"node-absent b 0-1000"}},
		"a node stops":                {spans: []Span{span("a", 0, 1000), span("b", 0, 700)}, nodes: both, gaps: []string{"node-absent b 700-1000"}, watched: 700},
		"downtime is no node's fault": {
			spans: []Span{span("a", 0, 100), span("a", 500, 1000), span("b", 0, 100), span("b", 600, 1000)}, nodes: both,
			gaps: []string{"node-absent b 500-600", "not-watched  100-500"}, watched: 500,
		},
		"a node comes and goes": {
			spans: []Span{span("a", 0, 1000), span("b", 230, 600)}, nodes: []Span{both[0], span("b", 200, 600)}, gaps: []string{"node-absent b 200-230"}, watched: 970,
		},
		"a period too short for a gap": {since: 1000, spans: []Span{span("a", 0, 1000)}, nodes: both, gaps: []string{"node-absent b 1000-1000"}},
		"a loss at one moment": {
			spans: []Span{span("", 0, 1000)}, losses: []Gap{{Span: span("a", 50, 50), Cause: EventsLost}}, gaps: []string{"events-lost a 50-51"}, watched: 999,
		},
		"dropped refusals hide no allowed call": {
			spans: []Span{span("", 0, 1000)}, losses: []Gap{{Span: span("", 50, 90), Cause: RefusalsOverLimit}}, gaps: []string{"refusals-over-limit  50-90"}, watched: 1000,
		},
	} {
		log := WatchLog{First: start, Nodes: c.nodes, Losses: c.losses}
		for _, s := range c.spans {
			log.Spans = append(log.Spans, FeedSpan{HubbleFeed, s})
		}
		got := log.Coverage(at(c.since), at(1000))
		var gaps []string
		for _, g := range got.Gaps {
			gaps = append(gaps, fmt.Sprintf("%s %s %v-%v", g.Cause, g.Node, g.From.Sub(start).Seconds(), g.To.Sub(start).Seconds()))
		}
		if !slices.Equal(gaps, c.gaps) || got.Watched != time.Duration(c.watched)*time.Second || got.Live == c.down || got.Complete() != (c.gaps == nil) {
			t.Errorf("%s: gaps %q, watched for %s, live %t, complete %t", name, gaps, got.Watched, got.Live, got.Complete())
		}
	}
}

func TestOnlyAPeriodThatWasNearlyAllWatchedIsCovered(t *testing.T) {
	for from, want := range map[int]bool{0: true, 10: true, 11: false, 999: false} {
		log := WatchLog{First: at(from), Spans: []FeedSpan{{ConntrackFeed, span("", from, 1000)}}}
		if got := log.Coverage(start, at(1000)).Covers(start); got != want {
			t.Errorf("watched from second %d: covered is %t", from, got)
		}
	}
	if never := (WatchLog{}).Coverage(start, at(1000)); never.Ever() || never.Covers(start) || never.Complete() || never.SeesRefusals() {
		t.Errorf("without a feed: %+v", never)
	}
}

func TestTooManyKindsOfLossConcernEveryone(t *testing.T) {
	gaps := Gaps{}
	for i := range 2 * maxGapKinds {
		gaps.Add(Gap{Span: span("", 0, 1), Cause: OverLimit, SourceNamespace: fmt.Sprint("n", i), Lost: 1})
	}
	if rest := gaps[Gap{Cause: OverLimit}]; len(gaps) != maxGapKinds+1 || rest.Lost != maxGapKinds || rest.SourceNamespace != "" {
		t.Errorf("%d kinds, and the rest is %+v", len(gaps), rest)
	}
}

func TestTheNodeAgentDoesNotStandInForAFeedThatSeesRefusals(t *testing.T) {
	log := WatchLog{First: start, Spans: []FeedSpan{{ConntrackFeed, span("", 0, 1000)}, {WhiskerFeed, span("", 0, 100)}}}
	if all, refusals := log.Coverage(start, at(1000)), log.OfRefusals().Coverage(start, at(1000)); !all.Complete() || refusals.Complete() || refusals.Live {
		t.Errorf("all: %+v; refusals: %+v", all, refusals)
	}
}
