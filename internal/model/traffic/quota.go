package traffic

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file divides the room for live connections. Nothing is evicted. Each owner may use only a fraction
// of the room that is still free, so whoever floods is stopped while there is room left for all others.

// MaxPortsPerPair is the most ports that are kept between two ends, beside those of the target's Services.
const MaxPortsPerPair = 64

// A share may grow while it is smaller than the free room. For a caller, and in a minor share, that is divided by these.
const (
	callerDivisor = 8
	minorDivisor  = 8
)

// Charge names what a connection counts against. The keys are stored.
type Charge struct {
	// Share stands for a team's allowed calls, for its refused ones, or for those that come to it from outside.
	Share int64
	// Caller stands for one workload within a share.
	Caller int64
	// Pair stands for both ends. It is 0 on a port of a Service, so that a scan cannot take that port's place.
	Pair int64
	Port int32
	// Minor shares, which a team does not control, get less room.
	Minor bool
}

// ChargeOf takes the owner of a namespace, such as its team, and whether one of its Services leads to a port.
func ChargeOf(c Connection, owner func(namespace string) string, serves func(namespace string, port records.Port) bool) Charge {
	payer, inbound := c.Source, c.Source.Kind != Pods
	if inbound {
		payer = c.Target
	}
	served := c.Target.Kind == Pods && (c.Service != "" || serves(c.Target.Namespace, c.Port))
	charge := Charge{Share: key(owner(payer.Namespace), c.Denied, inbound, c.Source.Kind == Address), Port: c.Port.Port, Minor: c.Denied || c.Source.Kind == Address}
	charge.Caller = key(charge.Share, payer.Namespace, payer.Name, served)
	if !served {
		charge.Pair = key(charge.Caller, c.Source.Address, c.Target.Namespace, c.Target.Name, c.Target.Address)
	}
	return charge
}

func key(parts ...any) int64 {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// Quota counts connections against a capacity.
type Quota struct {
	free int
	// used has both shares and callers.
	used  map[int64]int
	ports map[int64]map[int32]int
}

// NewQuota takes the room that is free.
func NewQuota(free int) *Quota {
	return &Quota{free: free, used: map[int64]int{}, ports: map[int64]map[int32]int{}}
}

// AddUsed counts connections that a share or a caller has already.
func (q *Quota) AddUsed(key int64, connections int) { q.used[key] += connections }

// AddPort says that a pair has a connection on a port already.
func (q *Quota) AddPort(pair int64, port int32) {
	if q.ports[pair] == nil {
		q.ports[pair] = map[int32]int{}
	}
	q.ports[pair][port]++
}

// Take counts a new connection, or returns false if there is no room for it.
func (q *Quota) Take(c Charge) bool {
	needs := max(q.used[c.Share], q.used[c.Caller]*callerDivisor)
	if c.Minor {
		needs *= minorDivisor
	}
	ports := q.ports[c.Pair]
	if needs >= q.free || len(ports) >= MaxPortsPerPair && ports[c.Port] == 0 {
		return false
	}
	q.free--
	q.used[c.Share]++
	q.used[c.Caller]++
	if c.Pair != 0 {
		q.AddPort(c.Pair, c.Port)
	}
	return true
}

// Release is the inverse of a Take that succeeded.
func (q *Quota) Release(c Charge) {
	q.free++
	decrement(q.used, c.Share)
	decrement(q.used, c.Caller)
	decrement(q.ports[c.Pair], c.Port)
	if len(q.ports[c.Pair]) == 0 {
		delete(q.ports, c.Pair)
	}
}

func decrement[K comparable](counts map[K]int, key K) {
	if counts[key] > 1 {
		counts[key]--
	} else {
		delete(counts, key)
	}
}

// Sighting is a live connection on its way into the store.
type Sighting struct {
	ID [sha256.Size]byte
	// Text is from Connection.Encode. It may be nil for a connection that is believed to be stored.
	Text []byte
	Charge
	SourceNamespace, TargetNamespace string
	Denied                           bool
	Count                            int64
	First, Last                      time.Time
}

// Dropped returns the gap that the sighting leaves if it is not stored.
func (s *Sighting) Dropped() Gap {
	gap := Gap{Span: Span{From: s.First, To: s.Last}, Cause: OverLimit, SourceNamespace: s.SourceNamespace, TargetNamespace: s.TargetNamespace, Lost: s.Count}
	if s.Denied {
		gap.Cause = RefusalsOverLimit
	}
	return gap
}
