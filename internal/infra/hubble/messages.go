package hubble

import (
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/bulkhead-dev/bulkhead/internal/base/protofield"
)

// This file has the few messages that are needed. The numbers are those of Cilium's api/v1/observer/observer.proto.

// stateConnected is NODE_CONNECTED. Every other state means that a node's flows do not arrive.
const stateConnected = 1

// Event is a GetFlowsResponse. At most one of Flow, Lost, Status and Err is set.
type Event struct {
	// Node is "cluster/node", or only the node in a cluster with the default name.
	Node string
	Time time.Time
	// Flow is still encoded, and is overwritten by the next event.
	Flow   []byte
	Lost   *Lost
	Status *NodeStatus
	// Err says why the message could not be read.
	Err error
}

// Lost counts the events that a node has lost. Older agents give no times.
type Lost struct {
	Count       int64
	First, Last time.Time
}

// NodeStatus is the relay's word on some nodes. It names those that are connected only at the start of a stream.
type NodeStatus struct {
	Nodes     []string
	Connected bool
}

// Node is the state of an agent.
type Node struct {
	// Name is empty where an agent was asked itself, since it does not tell.
	Name      string
	Connected bool
	Uptime    time.Duration
	// Seen counts its flows since it started.
	Seen uint64
}

func appendNumber(message []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), value)
}

// flowsRequest has no filter, since the reading of a flow needs those that went the other way, and
// no field mask, since an agent refuses one that names a field which is newer than it is.
func flowsRequest(since time.Time) []byte {
	const number, follow, sinceField = 1, 3, 7
	// Beside since, the number only shrinks the relay's sorting buffer, which otherwise holds back the last 100 flows.
	request := appendNumber(appendNumber(nil, number, 1), follow, 1)
	timestamp := appendNumber(appendNumber(nil, 1, uint64(since.Unix())), 2, uint64(since.Nanosecond()))
	return protowire.AppendBytes(protowire.AppendTag(request, sinceField, protowire.BytesType), timestamp)
}

func parseEvent(message []byte) (e Event) {
	var r protofield.Reader
	for number, field := range r.Fields(message) {
		switch number {
		case 1:
			e.Flow = field.Bytes
		case 2:
			e.Status = &NodeStatus{Connected: r.Get(field.Bytes, 1).Uint == stateConnected}
			for number, name := range r.Fields(field.Bytes) {
				if number == 2 {
					e.Status.Nodes = append(e.Status.Nodes, string(name.Bytes))
				}
			}
		case 3:
			e.Lost = &Lost{
				Count: int64(min(r.Get(field.Bytes, 2).Uint, math.MaxInt32)),
				First: r.Time(r.Get(field.Bytes, 4).Bytes), Last: r.Time(r.Get(field.Bytes, 5).Bytes),
			}
		case 1000:
			e.Node = string(field.Bytes)
		case 1001:
			e.Time = r.Time(field.Bytes)
		}
	}
	if r.Err != nil {
		return Event{Err: fmt.Errorf("the message is not one of Hubble's: %w", r.Err)}
	}
	return e
}

func parseNodes(message []byte) (nodes []Node, _ error) {
	var r protofield.Reader
	for number, node := range r.Fields(message) {
		if number == 1 {
			nodes = append(nodes, Node{
				Name: string(r.Get(node.Bytes, 1).Bytes), Connected: r.Get(node.Bytes, 4).Uint == stateConnected,
				Uptime: time.Duration(r.Get(node.Bytes, 6).Uint), Seen: r.Get(node.Bytes, 9).Uint,
			})
		}
	}
	return nodes, r.Err
}

func parseServerStatus(message []byte) ([]Node, error) {
	var r protofield.Reader
	node := Node{Connected: true, Seen: r.Get(message, 3).Uint, Uptime: time.Duration(r.Get(message, 4).Uint)}
	return []Node{node}, r.Err
}

// codec leaves messages encoded, and reuses the buffer that it is given.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(v.([]byte))}, nil
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	buffer := v.(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], data.Len())[:data.Len()]
	data.CopyTo(*buffer)
	return nil
}
