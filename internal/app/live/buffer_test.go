package live

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// see adds connection n of a share. Each is from a caller of its own.
func see(b *buffer, share int64, n int, denied bool) {
	text := fmt.Append(nil, share, n, denied)
	s := traffic.Sighting{ID: sha256.Sum256(text), Text: text, SourceNamespace: fmt.Sprint(share), Denied: denied, Count: 1, First: time.Unix(1, 0), Last: time.Unix(1, 0)}
	b.add(s, func() traffic.Charge { return traffic.Charge{Share: share, Caller: -share<<32 - int64(n)} })
}

func TestOneTeamsFloodDoesNotDelayAnothersRefusal(t *testing.T) {
	b := newBuffer()
	for n := range 10_000 {
		see(b, 1, n, n%2 == 0)
	}
	see(b, 2, 0, true)
	if !slices.ContainsFunc(b.take().Sightings, func(s *traffic.Sighting) bool { return s.Share == 2 }) {
		t.Error("the refusal is not in the first write")
	}
}

func TestEveryFlowIsWrittenOrCountedAsLost(t *testing.T) {
	const flows = 2 * maxFresh
	b := newBuffer()
	for n := range flows {
		see(b, 1, n%(flows-100), false)
	}
	var written, lost int64
	for !b.empty() {
		w := b.take()
		for _, s := range w.Sightings {
			written += s.Count
		}
		for _, gap := range w.Losses {
			lost += gap.Lost
		}
	}
	if lost == 0 || written+lost != flows || b.bytes != 0 {
		t.Errorf("of %d flows, %d are written and %d lost; %d bytes are left", flows, written, lost, b.bytes)
	}
}

func TestATimeIsWatchedOnlyOnceItsNewConnectionsAreWritten(t *testing.T) {
	b := newBuffer()
	fill := func() {
		b.arrival++
		for n := range perWrite[fresh] + 1 {
			see(b, 1, n, false)
		}
		b.addSpan(traffic.FeedSpan{Feed: traffic.HubbleFeed})
	}
	fill()
	for i, want := range []int{0, 1} {
		w := b.take()
		b.written(w, nil)
		if len(w.Spans) != want {
			t.Errorf("write %d has %d spans", i, len(w.Spans))
		}
	}
	fill()
	if w := b.take(); len(w.Spans) != 1 || b.backlog() {
		t.Error("the span waits for connections that are stored already")
	}
}
