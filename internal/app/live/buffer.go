package live

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const (
	// maxFresh is the most connections that wait and are not known to be stored, and maxFreshBytes the size of their text.
	maxFresh      = 40_000
	maxFreshBytes = 32 << 20
	// While fewer than busy connections wait, the stored ones keep their text too, in case their rows have been deleted.
	busy     = 5_000
	maxSpans = 100_000
)

// class says how soon a connection is written.
type class int

const (
	// refused connections are awaited by whoever looks at the page.
	refused class = iota
	// fresh ones are allowed, and not known to be stored.
	fresh
	// repeated ones only have a new count and time. Under load they wait longer, and nothing is lost by that.
	repeated
	classes
)

// perWrite is the most of each class in one write.
var perWrite = [classes]int{refused: 1_000, fresh: 2_000, repeated: 500}

type entry struct {
	traffic.Sighting
	// arrival is the number of the batch that brought it.
	arrival int64
	// charged says that it counts against the quota.
	charged bool
}

type waitingSpan struct {
	traffic.FeedSpan
	arrival int64
}

// buffer joins the sightings of each connection until they are written. It is not safe for concurrent use.
type buffer struct {
	entries map[[sha256.Size]byte]*entry
	// queues has each share's entries in order of arrival. Shares take turns.
	queues  [classes]map[int64][]*entry
	quota   *traffic.Quota
	bytes   int
	spans   []waitingSpan
	losses  traffic.Gaps
	arrival int64
	// stored and storedBefore are two generations of the connections that were written.
	stored, storedBefore sets.Set[uint64]
}

func newBuffer() *buffer {
	b := &buffer{entries: map[[sha256.Size]byte]*entry{}, quota: traffic.NewQuota(maxFresh), losses: traffic.Gaps{}, stored: sets.New[uint64]()}
	for c := range b.queues {
		b.queues[c] = map[int64][]*entry{}
	}
	return b
}

func (b *buffer) empty() bool { return len(b.entries)+len(b.spans)+len(b.losses) == 0 }

// backlog reports whether more waits that should not wait for the next regular write.
func (b *buffer) backlog() bool { return len(b.queues[refused])+len(b.queues[fresh]) > 0 }

func shortID(s *traffic.Sighting) uint64 { return binary.BigEndian.Uint64(s.ID[:]) }

// add returns false if there is no room. Charge is called only for a connection that does not wait already.
func (b *buffer) add(s traffic.Sighting, charge func() traffic.Charge) bool {
	if e := b.entries[s.ID]; e != nil {
		e.Count += s.Count
		if s.First.Before(e.First) {
			e.First = s.First
		}
		if s.Last.After(e.Last) {
			e.Last = s.Last
		}
		return true
	}
	s.Charge = charge()
	known := b.stored.Has(shortID(&s)) || b.storedBefore.Has(shortID(&s))
	if !known && (b.bytes+len(s.Text) > maxFreshBytes || !b.quota.Take(s.Charge)) {
		b.losses.Add(s.Dropped())
		return false
	}
	e := &entry{Sighting: s, arrival: b.arrival, charged: !known}
	c := repeated
	if !known {
		c = fresh
		b.bytes += len(e.Text)
	} else if len(b.entries) >= busy {
		e.Text = nil
	}
	if e.Denied {
		c = refused
	}
	b.entries[e.ID] = e
	b.queues[c][e.Share] = append(b.queues[c][e.Share], e)
	return true
}

// addSpan ends a batch's part. A span that finds no room counts as not watched.
func (b *buffer) addSpan(s traffic.FeedSpan) {
	if len(b.spans) < maxSpans {
		b.spans = append(b.spans, waitingSpan{s, b.arrival})
	}
}

// take removes what the next write holds. A span waits for the new connections that came with it or before it:
// otherwise a crash would leave that time watched, and their flows missing.
func (b *buffer) take() (w postgres.LiveWrite) {
	for c, queues := range b.queues {
		for room := perWrite[c]; room > 0 && len(queues) > 0; {
			for share, queue := range queues {
				w.Sightings = append(w.Sightings, b.remove(queue[0]))
				queue[0] = nil
				queues[share] = queue[1:]
				if len(queue) == 1 {
					delete(queues, share)
				}
				room--
				if room == 0 {
					break
				}
			}
		}
	}
	oldest := int64(math.MaxInt64)
	for _, queues := range b.queues[:repeated] {
		for _, queue := range queues {
			oldest = min(oldest, queue[0].arrival)
		}
	}
	b.spans = slices.DeleteFunc(b.spans, func(s waitingSpan) bool {
		if s.arrival < oldest {
			w.Spans = append(w.Spans, s.FeedSpan)
		}
		return s.arrival < oldest
	})
	w.Losses = slices.Collect(maps.Values(b.losses))
	clear(b.losses)
	return w
}

func (b *buffer) remove(e *entry) *traffic.Sighting {
	delete(b.entries, e.ID)
	if e.charged {
		b.quota.Release(e.Charge)
		b.bytes -= len(e.Text)
	}
	return &e.Sighting
}

// written notes which connections are stored now.
func (b *buffer) written(w postgres.LiveWrite, dropped []*traffic.Sighting) {
	if len(b.stored) >= traffic.MaxConnections {
		b.stored, b.storedBefore = sets.New[uint64](), b.stored
	}
	for _, s := range w.Sightings {
		b.stored.Insert(shortID(s))
	}
	for _, s := range dropped {
		b.stored.Delete(shortID(s))
		b.storedBefore.Delete(shortID(s))
		if s.Text == nil {
			// Its row has been deleted, and so probably have the others.
			clear(b.stored)
			clear(b.storedBefore)
		}
	}
}
