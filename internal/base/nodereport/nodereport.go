// Package nodereport is what a node agent sends to the server. Agents and servers of different
// releases meet during an upgrade, so fields are only added. It knows addresses, and no pods.
package nodereport

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Path is the route that takes a Report and answers with a Receipt.
const Path = "/agent/v1/reports"

// The limits of one report.
const (
	MaxBytes       = 1 << 20
	MaxConnections = 2_000
	MaxSpans       = 1_000
	// MaxAge is how long an agent keeps what it cannot send. The server ignores older spans.
	MaxAge = time.Hour
	// MaxCount keeps sums of counts far from overflowing.
	MaxCount = 1 << 32
)

// Report is what one node saw. Its times are by the server's clock, which the agent learns from each Receipt.
type Report struct {
	Node string `json:"node"`
	// Watched are the times whose connections are all in this report or an earlier one, but for the losses.
	Watched     []Span       `json:"watched,omitempty"`
	Connections []Connection `json:"connections,omitempty"`
	// Overruns are when the kernel lost events, and Dropped when the agent had no room.
	Overruns []Loss `json:"overruns,omitempty"`
	Dropped  []Loss `json:"dropped,omitempty"`
}

// Receipt answers a Report.
type Receipt struct {
	Now time.Time `json:"now"`
}

// Span is a period.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Loss is a period in which connections are missing. Count is 0 if their number is not known.
type Loss struct {
	Span
	Count int64 `json:"count,omitempty"`
	// Between is set if they all had the same two addresses.
	Between Pair `json:"between,omitzero"`
}

// Pair is the addresses at the ends of some connections.
type Pair struct {
	Source netip.Addr `json:"source"`
	Target netip.Addr `json:"target"`
}

// Ends is what connections are joined by.
type Ends struct {
	// Protocol is TCP, UDP or SCTP.
	Protocol string     `json:"protocol"`
	Source   netip.Addr `json:"source"`
	// Masquerade is the address that the node put in place of Source, if it did.
	Masquerade netip.Addr `json:"masquerade,omitzero"`
	// Target is where the packets went, after a Service's address was translated.
	Target netip.AddrPort `json:"target"`
	// FromHost and ToHost say that an address is on one of the node's own interfaces.
	FromHost bool `json:"from_host,omitempty"`
	ToHost   bool `json:"to_host,omitempty"`
}

// Connection stands for Count connections with the same ends. For new ones, the span is from the first to
// the last. For those that were found open, it is from their last packet to when they were found.
type Connection struct {
	Ends
	Span
	Count int64 `json:"count"`
	// Unanswered is for UDP only: a stream without an answer is never reported.
	Unanswered bool `json:"unanswered,omitempty"`
	// Opened says that the source was seen to begin the connection.
	Opened bool `json:"opened,omitempty"`
}

// Validate returns the first thing that no agent would send.
func (r *Report) Validate() error {
	switch {
	case len(validation.IsDNS1123Subdomain(r.Node)) > 0:
		return errors.New("node: give the name of a node")
	case len(r.Connections) > MaxConnections:
		return fmt.Errorf("connections: the limit is %d in one report", MaxConnections)
	case len(r.Watched)+len(r.Overruns)+len(r.Dropped) > MaxSpans:
		return fmt.Errorf("watched, overruns and dropped: the limit is %d in one report", MaxSpans)
	}
	for i, s := range r.Watched {
		if err := s.validate(0); err != nil {
			return fmt.Errorf("watched[%d]: %w", i, err)
		}
	}
	for _, l := range slices.Concat(r.Overruns, r.Dropped) {
		if err := l.validate(l.Count); err != nil {
			return fmt.Errorf("overruns or dropped: %w", err)
		}
	}
	for i, c := range r.Connections {
		if err := c.check(); err != nil {
			return fmt.Errorf("connections[%d]: %w", i, err)
		}
	}
	return nil
}

func (s Span) validate(count int64) error {
	switch {
	case s.From.Unix() <= 0 || s.To.Before(s.From):
		return errors.New("give the times from and to, in that order")
	case count < 0 || count > MaxCount:
		return errors.New("the count is out of range")
	}
	return nil
}

func (c Connection) check() error {
	plain := func(a netip.Addr) bool { return a.IsValid() && !a.Is4In6() && a.Zone() == "" }
	switch {
	case c.Protocol != "TCP" && c.Protocol != "UDP" && c.Protocol != "SCTP":
		return errors.New("the protocol must be TCP, UDP or SCTP")
	case !plain(c.Source) || !plain(c.Target.Addr()) || c.Masquerade.IsValid() && !plain(c.Masquerade):
		return errors.New("give the source and the target as plain IPv4 or IPv6 addresses")
	case c.Target.Port() == 0:
		return errors.New("the target needs a port from 1 to 65535")
	case c.Unanswered && c.Protocol != "UDP":
		return errors.New("only UDP can be unanswered")
	}
	return c.validate(c.Count)
}
