package traffic

import (
	"cmp"
	"slices"
	"time"
)

// Resolution is the shortest pause between two spans that counts as a gap, and the least that a loss counts for.
const Resolution = time.Second

// timeline is spans in order, of which none touches another. Their nodes mean nothing.
type timeline []Span

func timelineOf(spans ...[]Span) (joined timeline) {
	all := slices.Concat(spans...)
	slices.SortFunc(all, func(a, b Span) int { return a.From.Compare(b.From) })
	for _, s := range all {
		last := len(joined) - 1
		if last < 0 || s.From.Sub(joined[last].To) >= Resolution {
			joined = append(joined, Span{From: s.From, To: s.To})
		} else {
			joined[last].To = Later(joined[last].To, s.To)
		}
	}
	return joined
}

// missing returns the parts of a span that the timeline lacks.
func (t timeline) missing(s Span) (parts []Span) {
	first, _ := slices.BinarySearchFunc(t, s.From, func(has Span, from time.Time) int { return has.To.Compare(from) })
	for _, has := range t[first:] {
		if !has.From.Before(s.To) {
			break
		}
		if has.From.Sub(s.From) >= Resolution {
			parts = append(parts, Span{s.Node, s.From, has.From})
		}
		s.From = has.To
	}
	if s.To.Sub(s.From) >= Resolution {
		parts = append(parts, s)
	}
	return parts
}

func (t timeline) length() (sum time.Duration) {
	for _, s := range t {
		sum += s.To.Sub(s.From)
	}
	return sum
}

func (s Span) within(window Span) Span {
	return Span{s.Node, Later(s.From, window.From), Earlier(s.To, window.To)}
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// FeedSpan is a time that a feed watched.
type FeedSpan struct {
	Feed Feed
	Span
}

// JoinSpans returns one span for those of a feed and a node that touch each other.
func JoinSpans(spans []FeedSpan) (joined []FeedSpan) {
	spans = slices.Clone(spans)
	slices.SortFunc(spans, func(a, b FeedSpan) int {
		return cmp.Or(cmp.Compare(a.Feed, b.Feed), cmp.Compare(a.Node, b.Node), a.From.Compare(b.From))
	})
	for _, s := range spans {
		last := len(joined) - 1
		if last < 0 || joined[last].Feed != s.Feed || joined[last].Node != s.Node || s.From.Sub(joined[last].To) >= Resolution {
			joined = append(joined, s)
		} else {
			joined[last].To = Later(joined[last].To, s.To)
		}
	}
	return joined
}

// GapBucket is the time within which the losses of one kind are stored as one gap.
const GapBucket = 10 * time.Minute

// maxGapKinds bounds a Gaps.
const maxGapKinds = 5_000

// Gaps joins losses of the same kind and bucket. Each key is a gap without an end or a count.
type Gaps map[Gap]Gap

// Add counts a loss. If there are too many kinds, it forgets where that was, and so takes any flow to be missing.
func (g Gaps) Add(gap Gap) {
	key := gap
	key.From, key.To, key.Lost = gap.From.UTC().Truncate(GapBucket), time.Time{}, 0
	if _, known := g[key]; !known && len(g) >= maxGapKinds {
		key = Gap{Cause: gap.Cause}
		gap.Node, gap.SourceNamespace, gap.TargetNamespace = "", "", ""
	}
	if old, known := g[key]; known {
		gap.From, gap.To, gap.Lost = Earlier(gap.From, old.From), Later(gap.To, old.To), gap.Lost+old.Lost
	}
	g[key] = gap
}
