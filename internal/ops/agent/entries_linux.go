package agent

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/ti-mo/conntrack"
	"golang.org/x/sys/unix"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

// This file says which of the kernel's entries show a connection that was allowed. The kernel makes an
// entry once the first packet has passed this node's rules, whatever another node then does with it.

// The kernel's states of TCP.
const (
	tcpSynReceived = 2
	tcpEstablished = 3
)

const (
	// maxJoined is the most distinct connections in one interval. One address may begin an eighth of them.
	maxJoined    = 50_000
	maxPerSource = maxJoined / 8
	// maxUnanswered is the most UDP ports between two addresses that have not answered. More is a scan.
	maxUnanswered = 128
	// maxScans is the most pairs of addresses whose losses are counted apart.
	maxScans = 50
)

type joinKey struct {
	nodereport.Ends
	// open keeps the entries of a dump apart from new ones, since their spans mean different things.
	open bool
}

// collector joins the connections of one interval.
type collector struct {
	// own has the addresses of the node's interfaces.
	own    map[netip.Addr]bool
	joined map[joinKey]nodereport.Connection
	// perSource and unanswered count what is in joined.
	perSource  map[netip.Addr]int
	unanswered map[nodereport.Pair]int
	// dropped has the losses of any other addresses under the zero pair.
	dropped map[nodereport.Pair]nodereport.Loss
	// expiries has the open entries of the last dump, by id.
	expiries map[uint32]expiry
}

type expiry struct{ at, lastPacket time.Time }

// ends returns false for what no network policy decides on.
func (c *collector) ends(f *conntrack.Flow) (nodereport.Ends, bool) {
	// A reply comes from the pod behind a Service, and goes to the address that replaced the source.
	e := nodereport.Ends{
		Protocol: protocolName(f.TupleOrig.Proto.Protocol), Source: f.TupleOrig.IP.SourceAddress.Unmap(),
		Target: netip.AddrPortFrom(f.TupleReply.IP.SourceAddress.Unmap(), f.TupleReply.Proto.SourcePort),
	}
	if replyTo := f.TupleReply.IP.DestinationAddress.Unmap(); replyTo != e.Source {
		e.Masquerade = replyTo
	}
	to := e.Target.Addr()
	e.FromHost, e.ToHost = c.own[e.Source] || e.Source.IsLoopback(), c.own[to] || to.IsLoopback()
	unicast := (e.FromHost || e.Source.IsGlobalUnicast()) && (e.ToHost || to.IsGlobalUnicast() || to.IsLinkLocalUnicast())
	return e, e.Protocol != "" && e.Target.Port() != 0 && unicast && (!e.FromHost || !e.ToHost)
}

func protocolName(number uint8) string {
	switch number {
	case unix.IPPROTO_TCP:
		return "TCP"
	case unix.IPPROTO_UDP:
		return "UDP"
	case unix.IPPROTO_SCTP:
		return "SCTP"
	}
	return ""
}

// event takes news of an entry. A stream counts once the target has agreed to it.
func (c *collector) event(e conntrack.Event, now time.Time) {
	f := e.Flow
	ends, wanted := c.ends(f)
	if !wanted {
		return
	}
	seen := nodereport.Connection{Ends: ends, Span: nodereport.Span{From: now, To: now}, Count: 1, Opened: true}
	switch answered := f.Status.SeenReply(); {
	case ends.Protocol == "TCP" && answered && f.ProtoInfo.TCP != nil && f.ProtoInfo.TCP.State == tcpSynReceived:
	case ends.Protocol == "SCTP" && f.Status.Assured():
	case ends.Protocol == "UDP" && e.Type == conntrack.EventNew:
		// It may be an answer that came after its entry had expired.
		seen.Unanswered, seen.Opened = true, false
	case ends.Protocol == "UDP" && answered:
		seen.Count = 0 // Its first packet was counted.
	default:
		return
	}
	c.add(joinKey{Ends: ends}, seen)
}

func (c *collector) add(key joinKey, seen nodereport.Connection) {
	old, known := c.joined[key]
	switch {
	case !known && !c.admit(seen):
		return
	case !known:
	case key.open:
		// A dead pod's entry must not hide that of the pod which has its address now.
		if old.From.After(seen.From) {
			seen.From = old.From
		}
	default:
		seen.From = old.From
	}
	if known {
		seen.Count += old.Count
		seen.Unanswered, seen.Opened = seen.Unanswered && old.Unanswered, seen.Opened || old.Opened
	}
	c.joined[key] = seen
}

// admit counts a new connection against the limits, or as lost.
func (c *collector) admit(seen nodereport.Connection) bool {
	pair := nodereport.Pair{Source: seen.Source, Target: seen.Target.Addr()}
	scan := seen.Unanswered && c.unanswered[pair] >= maxUnanswered
	if !scan && len(c.joined) < maxJoined && c.perSource[seen.Source] < maxPerSource {
		c.perSource[seen.Source]++
		if seen.Unanswered {
			c.unanswered[pair]++
		}
		return true
	}
	if _, counted := c.dropped[pair]; !scan || !counted && len(c.dropped) >= maxScans {
		pair = nodereport.Pair{}
	}
	loss := join(c.dropped[pair], nodereport.Loss{Span: nodereport.Span{From: seen.To, To: seen.To}, Count: 1})
	loss.Between = pair
	c.dropped[pair] = loss
	return false
}

// timeouts say how long the node keeps an entry after a packet. Short replaces long while TCP has data on
// its way, and until UDP has become a stream.
type timeouts struct{ long, short time.Duration }

// dump takes the whole table. The entry of a pod that was killed stays for days, so each comes with
// the time of its last packet, which follows from how long it has left.
func (c *collector) dump(table []conntrack.Flow, byProtocol map[string]timeouts, now time.Time) {
	before := c.expiries
	c.expiries = map[uint32]expiry{}
	for i := range table {
		f := &table[i]
		ends, wanted := c.ends(f)
		seen := nodereport.Connection{Ends: ends, Span: nodereport.Span{From: now, To: now}, Count: 1}
		switch {
		case !wanted:
			continue
		case ends.Protocol == "UDP":
			seen.Unanswered = !f.Status.SeenReply()
		case ends.Protocol == "SCTP" && f.Status.Assured():
		case f.Status.SeenReply() && f.ProtoInfo.TCP != nil && f.ProtoInfo.TCP.State == tcpEstablished:
		default:
			continue
		}
		e := byProtocol[ends.Protocol].expiry(time.Duration(f.Timeout)*time.Second, before[f.ID], now)
		c.expiries[f.ID], seen.From = e, e.lastPacket
		c.add(joinKey{Ends: ends, open: true}, seen)
	}
}

func (t timeouts) expiry(left time.Duration, before expiry, now time.Time) expiry {
	// The kernel counts in seconds, and a dump takes some.
	const slack = 10 * time.Second
	at := now.Add(left)
	switch {
	case at.Sub(before.at).Abs() < slack:
		// Otherwise an old entry would look active in its last minutes.
		return before
	case left <= t.short:
		return expiry{at, now.Add(left - t.short)}
	}
	return expiry{at, now.Add(min(left-t.long, 0))}
}

// flush returns the interval's connections, and starts the next.
func (c *collector) flush() (r nodereport.Report) {
	for _, seen := range c.joined {
		r.Connections = append(r.Connections, seen)
	}
	r.Dropped = slices.Collect(maps.Values(c.dropped))
	c.startInterval()
	return r
}

func newCollector() *collector {
	c := &collector{}
	c.startInterval()
	return c
}

func (c *collector) startInterval() {
	c.joined, c.dropped = map[joinKey]nodereport.Connection{}, map[nodereport.Pair]nodereport.Loss{}
	c.perSource, c.unanswered = map[netip.Addr]int{}, map[nodereport.Pair]int{}
}
