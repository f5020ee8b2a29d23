package flows

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const (
	// maxBatch is how many connections make a batch full. With maxStreamEndBytes, it keeps a stream far from a file's limits.
	maxBatch          = 5_000
	maxStreamEndBytes = 8 << 20
	// maxStreamRemembered is the size at which a stream ages a table, or starts it again.
	maxStreamRemembered = 25_000
	// agingInterval is how often the directions age in any case, since a port may get another use.
	agingInterval = 10 * time.Minute
)

// Stream reads a feed's flows as a file's are read, and yields them in batches. Between batches it remembers,
// in bounded memory, which way calls went and which addresses a caller has. It is not safe for concurrent use.
type Stream struct {
	feed traffic.Feed
	a    *aggregator
	// unreadable holds the batch's gaps by node.
	unreadable map[string]traffic.Gap
	aged       time.Time
}

// NewStream returns an empty stream.
func NewStream(feed traffic.Feed) *Stream {
	return &Stream{feed: feed, a: newStreamAggregator(), unreadable: map[string]traffic.Gap{}}
}

func newStreamAggregator() *aggregator {
	a := newAggregator()
	a.streaming, a.parseEndpoint = true, endpointFromProto
	return a
}

// ReadHubble reads a Flow in protobuf, which it does not keep. An error is only for the log: the flow is counted in a gap, and the stream goes on.
func (s *Stream) ReadHubble(message []byte, node string, now time.Time) error {
	var flow hubbleFlow
	if err := flow.fromProto(message); err != nil {
		return s.Unreadable(fmt.Errorf("the message is not a flow: %w", err), node, now)
	}
	s.a.line++
	return s.note(s.a.readHubbleFlow(&flow), node, now)
}

// ReadWhisker is ReadHubble for a flow in Whisker's JSON. It returns the time that the flow sums up, if it can be read.
func (s *Stream) ReadWhisker(text []byte, now time.Time) (traffic.Span, error) {
	var flow struct {
		whiskerFlow
		End time.Time `json:"end_time"`
	}
	if err := json.Unmarshal(text, &flow); err != nil {
		return traffic.Span{}, s.Unreadable(fmt.Errorf("the event is not a flow: %w", err), "", now)
	}
	return traffic.Span{From: flow.Start, To: flow.End}, s.note(s.a.readWhisker(&flow.whiskerFlow), "", now)
}

func (s *Stream) note(err error, node string, now time.Time) error {
	if s.a.skipped[skipNoSource] != nil {
		// An import lists these among the lines that it left out. A stream has only its gaps.
		delete(s.a.skipped, skipNoSource)
		err = errors.New("the flow's source is not known")
	}
	if err != nil {
		return s.Unreadable(err, node, now)
	}
	return nil
}

// Unreadable counts a flow that could not be read, and returns the reason that it is given.
func (s *Stream) Unreadable(reason error, node string, now time.Time) error {
	gap, known := s.unreadable[node]
	if !known {
		gap = traffic.Gap{Span: traffic.Span{Node: node, From: now}, Cause: traffic.Unreadable}
	}
	gap.To = now
	gap.Lost++
	s.unreadable[node] = gap
	return reason
}

// Full reports whether the batch must be taken before more is read.
func (s *Stream) Full() bool {
	return len(s.a.links)+len(s.a.directions.held) >= maxBatch || s.a.endBytes > maxStreamEndBytes
}

// Take returns what was read since the last call, in no order. Cluster is as for Read.
func (s *Stream) Take(cluster string, now time.Time) traffic.Batch {
	a := s.a
	a.clusters.own = cluster
	batch := traffic.Batch{Feed: s.feed}
	if err := a.settle(); err != nil {
		// Only a limit can be the cause, and the links are then neither whole nor settled.
		batch.Gaps = append(batch.Gaps, traffic.Gap{Span: traffic.Span{From: now, To: now}, Cause: traffic.OverLimit, Lost: int64(len(a.links) + len(a.directions.held))})
		clear(a.links)
		clear(a.directions.held)
	}
	batch.Flows = make([]traffic.Flow, 0, len(a.links))
	for l, seen := range a.links {
		if seen.last == 0 {
			seen.last = microseconds(now)
		}
		batch.Flows = append(batch.Flows, a.flow(l, seen))
	}
	for _, gap := range s.unreadable {
		batch.Gaps = append(batch.Gaps, gap)
	}
	clear(a.links)
	clear(s.unreadable)
	s.forget(now)
	return batch
}

// forget bounds what is remembered between batches.
func (s *Stream) forget(now time.Time) {
	a := s.a
	if d := &a.directions; now.Sub(s.aged) > agingInterval || max(len(d.calls.recent), len(d.first.recent)) > maxStreamRemembered {
		d.calls.age()
		d.first.age()
		s.aged = now
	}
	if a.endBytes > maxStreamEndBytes || max(a.outbound.kept, len(a.outbound.named)) > maxStreamRemembered ||
		max(len(a.clusters.names), len(a.clusters.observers)) > maxClusters {
		// All but the directions refers to the ends by their positions, and goes with them.
		s.a = newStreamAggregator()
		s.a.directions, s.a.line = a.directions, a.line
	}
}
