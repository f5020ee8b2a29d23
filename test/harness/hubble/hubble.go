// Package hubble is a stand-in for Hubble Relay, which tests feed with flows. It shares no code with
// Bulkhead's client. The packet lab holds that client to the real thing.
package hubble

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The states of a node.
const (
	connected   = 1
	unavailable = 2
	failed      = 4
)

// capacity is how many events are kept, for all nodes together. A client that falls further behind is told of the loss.
const capacity = 1 << 16

type event struct {
	at   time.Time
	node string
	body message
}

// Server is safe for concurrent use.
type Server struct {
	// Address is the value for --hubble-address.
	Address string

	grpc  *grpc.Server
	nodes []string

	mu sync.Mutex
	// ring holds the events from oldest up to next. Changed is closed when one is added.
	ring         []event
	oldest, next int
	changed      chan struct{}
	seen         map[string]uint64
	absent       map[string]bool
	down         bool
	streams      int
}

// Start serves on a free port of the loopback. Without names, there is one node: node-1.
func Start(nodes []string, options ...grpc.ServerOption) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		nodes = []string{"node-1"}
	}
	s := &Server{
		Address: listener.Addr().String(), nodes: nodes,
		ring: make([]event, capacity), changed: make(chan struct{}), seen: map[string]uint64{}, absent: map[string]bool{},
	}
	s.grpc = grpc.NewServer(append(options, grpc.ForceServerCodec(codec{}), grpc.UnknownServiceHandler(s.serve))...)
	go func() { _ = s.grpc.Serve(listener) }()
	return s, nil
}

// Stop ends the server for good.
func (s *Server) Stop() { s.grpc.Stop() }

// change edits the server, and wakes the streams.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) add(e event) {
	s.ring[s.next%capacity] = e
	s.next++
	s.oldest = max(s.oldest, s.next-capacity)
}

// Send reports flows, and never waits. A client that connects later gets those that are as new as it asks for.
func (s *Server) Send(flows ...Flow) {
	s.change(func() {
		for _, f := range flows {
			f.Node = cmp.Or(f.Node, s.nodes[0])
			if f.Time.IsZero() {
				f.Time = time.Now()
			}
			s.seen[f.Node]++
			s.add(event{f.Time, f.Node, f.encode(uint64(32768 + s.next%28000))})
		}
	})
}

// Lose reports that a node has lost events.
func (s *Server) Lose(node string, count int) {
	s.change(func() { s.add(lost(node, count)) })
}

func lost(node string, count int) event {
	now := time.Now()
	return event{now, node, response(3, message{}.number(1, 3).number(2, uint64(count)), node, now)}
}

// SetAbsent makes a node unreachable, or brings it back. Like the real relay, the stream does not announce its return.
func (s *Server) SetAbsent(node string, absent bool) {
	s.change(func() {
		s.absent[node] = absent
		if absent {
			s.add(event{body: nodeStatus(failed, node)})
		}
	})
}

func nodeStatus(state uint64, node string) message {
	return response(2, message{}.number(1, state).text(2, node), "relay", time.Now())
}

// SetDown ends the streams and refuses all calls, or stops doing so. Flows that are sent meanwhile are kept.
func (s *Server) SetDown(down bool) { s.change(func() { s.down = down }) }

// Forget empties the buffer, as newer flows would.
func (s *Server) Forget() { s.change(func() { s.oldest = s.next }) }

// Streams returns how many clients follow the flows.
func (s *Server) Streams() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streams
}

var errDown = status.Error(codes.Unavailable, "the stand-in is down")

func (s *Server) serve(_ any, stream grpc.ServerStream) error {
	var request message
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	switch method, _ := grpc.MethodFromServerStream(stream); method {
	case "/observer.Observer/GetFlows":
		since, _ := fieldOf(request, 7)
		_, seconds := fieldOf(since, 1)
		_, nanos := fieldOf(since, 2)
		return s.follow(stream, time.Unix(int64(seconds), int64(nanos)))
	case "/observer.Observer/GetNodes":
		nodes, err := s.listNodes()
		if err != nil {
			return err
		}
		return stream.SendMsg(nodes)
	}
	return status.Error(codes.Unimplemented, "the stand-in lacks this method")
}

func (s *Server) state(node string) uint64 {
	if s.absent[node] {
		return unavailable
	}
	return connected
}

func (s *Server) listNodes() (nodes message, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errDown
	}
	for _, node := range s.nodes {
		nodes = nodes.nested(1, message{}.text(1, node).number(4, s.state(node)).number(6, uint64(24*time.Hour)).number(9, s.seen[node]))
	}
	return nodes, nil
}

func (s *Server) follow(stream grpc.ServerStream, since time.Time) error {
	var due []event
	s.mu.Lock()
	s.streams++
	for _, node := range s.nodes {
		due = append(due, event{body: nodeStatus(s.state(node), node)})
	}
	next := s.oldest
	due = append(due, slices.DeleteFunc(s.read(&next), func(e event) bool { return e.at.Before(since) })...)
	s.mu.Unlock()
	defer s.change(func() { s.streams-- })
	for {
		s.mu.Lock()
		due = append(due, s.read(&next)...)
		changed, down := s.changed, s.down
		s.mu.Unlock()
		if down {
			return errDown
		}
		for _, e := range due {
			if err := stream.SendMsg(e.body); err != nil {
				return err
			}
		}
		due = due[:0]
		select {
		case <-changed:
		case <-stream.Context().Done():
			return nil
		}
	}
}

// read returns the events from next on, and moves it past them.
func (s *Server) read(next *int) (events []event) {
	if *next < s.oldest {
		events = append(events, lost(s.nodes[0], s.oldest-*next))
		*next = s.oldest
	}
	for ; *next < s.next; *next++ {
		if e := s.ring[*next%capacity]; !s.absent[e.node] {
			events = append(events, e)
		}
	}
	return events
}

// codec passes messages through as they are.
type codec struct{}

func (codec) Name() string                  { return "proto" }
func (codec) Marshal(v any) ([]byte, error) { return v.(message), nil }

func (codec) Unmarshal(data []byte, v any) error {
	*v.(*message) = slices.Clone(data)
	return nil
}
