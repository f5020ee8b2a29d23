package flows

import (
	"hash/maphash"
	"net/netip"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// This file tells calls from answers by a packet's ports, and by the packets that went the other
// way. Hubble's is_reply is missing at some observation points, and wrong once a node has forgotten a connection.

const (
	// firstUnprivileged is the lowest port that a client is given.
	firstUnprivileged = 1024
	// maxRemembered bounds each of the tables in directions. A packet that finds no room is left in doubt.
	maxRemembered = 100_000

	doubtTravelsBack = "it travels back between the ports of an earlier packet, so it may be an answer: if it is a call, list it in a CSV file"
)

// way is a direction between two ends, and the port at which it arrives. The ends
// are hashes of their names, since their labels differ between observation points.
type way struct {
	from, to uint64
	protocol string
	port     int32
}

// packet is a way with the port that it left from, which is 0 if the file has none.
type packet struct {
	way
	sourcePort int32
}

func (p packet) back() packet {
	return packet{way{p.to, p.from, p.protocol, p.sourcePort}, p.port}
}

func (p packet) fromClientPort() bool {
	return p.sourcePort >= traffic.FirstClientPort && p.port < traffic.FirstClientPort
}

// moment orders packets by time, and then by their place in the file.
type moment struct{ at, line int64 }

func (m moment) before(o moment) bool { return m.at < o.at || m.at == o.at && m.line < o.line }

type heldPacket struct {
	link
	packet packet
}

type heldOccurrences struct {
	occurrences
	firstLine int64
}

type directions struct {
	seed maphash.Seed
	// calls holds the ways that are known to be calls, with true where a handshake or a request shows it.
	calls memory[way, bool]
	// first and held are for the packets that only the whole file can explain.
	first memory[packet, moment]
	held  map[heldPacket]heldOccurrences
}

func newDirections() directions {
	return directions{seed: maphash.MakeSeed(), calls: newMemory[way, bool](), first: newMemory[packet, moment](), held: map[heldPacket]heldOccurrences{}}
}

// peer identifies an end in both directions.
func (d *directions) peer(e *traffic.End, address string) uint64 {
	switch e.Kind {
	case traffic.Pods:
		return maphash.Comparable(d.seed, [2]string{e.Namespace, e.Name})
	case traffic.Address:
		parsed, _ := parseAddress(address)
		return maphash.Comparable[netip.Addr](d.seed, parsed)
	case traffic.Node, traffic.OwnNode:
	}
	return 0
}

type direction int

const (
	unsure direction = iota
	presumedCall
	provenCall
	answer
)

// judge says what a packet is, as far as the file so far tells, and remembers it. Opens says that it begins a connection or a request.
func (d *directions) judge(p packet, opens bool, now moment) direction {
	if opens {
		d.rememberCall(p.way, true)
		return provenCall
	}
	if known := d.known(p); known != unsure {
		return known
	}
	if p.sourcePort == 0 {
		return presumedCall
	}
	if p.sourcePort < firstUnprivileged && p.port >= traffic.FirstClientPort {
		return answer
	}
	_, wentBack := d.first.get(p.back())
	if p.fromClientPort() && !wentBack || p.sourcePort >= firstUnprivileged && p.port < firstUnprivileged {
		d.rememberCall(p.way, false)
		return presumedCall
	}
	if first, seen := d.first.get(p); !seen || now.before(first) {
		d.first.set(p, now)
	}
	return unsure
}

func (d *directions) rememberCall(w way, proven bool) {
	if was, seen := d.calls.get(w); !seen || proven && !was {
		d.calls.set(w, proven)
	}
}

// known matches a packet with the calls that were seen. With calls both ways, its ports must settle it.
func (d *directions) known(p packet) direction {
	proven, forth := d.calls.get(p.way)
	provenBack, back := d.calls.get(p.back().way)
	switch {
	case forth && back && proven == provenBack:
		return unsure
	case proven:
		return provenCall
	case back:
		return answer
	case forth:
		return presumedCall
	}
	return unsure
}

// addPacket adds a packet that is no answer for certain, or holds it until the file ends.
func (a *aggregator) addPacket(l link, p packet, is direction, at int64) error {
	key := heldPacket{l, p}
	seen, held := a.directions.held[key]
	if is != unsure || !held && len(a.directions.held) == maxRemembered {
		return a.add(l.going(is), occurrences{1, at})
	}
	if err := a.check(&key.link); err != nil {
		return err
	}
	if !held {
		seen.firstLine = a.line
	}
	seen.occurrences = seen.plus(occurrences{1, at})
	a.directions.held[key] = seen
	return nil
}

// going notes on a link what the resolver must know of its direction. From FirstClientPort
// up it takes a flow for a possible answer, and below that for a call.
func (l link) going(is direction) link {
	l.opened = is == provenCall && l.port.Port >= traffic.FirstClientPort
	l.maybeAnswer = is == unsure && l.port.Port < traffic.FirstClientPort
	return l
}

// settleHeld decides on the packets that were held.
func (a *aggregator) settleHeld() error {
	d := &a.directions
	for key, seen := range d.held {
		l, p := key.link, key.packet
		is := d.known(p)
		first, remembered := d.first.get(p)
		firstBack, wentBack := d.first.get(p.back())
		switch {
		case is == answer:
			a.skipLines(skipReply, seen.count, seen.firstLine)
			continue
		case is != unsure:
		case p.fromClientPort():
			// A capture may begin between a call and its answer, so the ports count for as much as the order.
		case wentBack && (!remembered || firstBack.before(first)):
			l.doubt = doubtTravelsBack
		case !wentBack && remembered && p.sourcePort >= p.port:
			is = presumedCall
		}
		if err := a.add(l.going(is), seen.occurrences); err != nil {
			return err
		}
	}
	clear(d.held)
	return nil
}
