package flows

import (
	"github.com/bulkhead-dev/bulkhead/internal/base/protofield"
)

// This file reads Hubble's protobuf into the types that its JSON is read into. The numbers are those of Cilium's api/v1/flow/flow.proto.

// The names of the values that the reading tells apart.
var (
	verdicts = map[uint64]string{2: "DROPPED", 3: "ERROR", 6: "TRACED", 7: "TRANSLATED"}
	points   = map[uint64]string{4: "TO_OVERLAY", 11: "TO_NETWORK"}
	l7Types  = map[uint64]string{1: "REQUEST", 2: "RESPONSE", 3: "SAMPLE"}
)

// fromProto reads a Flow. Its Source and Destination stay encoded, and point into the message.
func (f *hubbleFlow) fromProto(message []byte) error {
	var r protofield.Reader
	for number, field := range r.Fields(message) {
		switch number {
		case 1:
			f.Time = r.Time(field.Bytes)
		case 2:
			f.Verdict = verdicts[field.Uint]
		case 3, 25:
			f.DropReason = int(field.Uint)
		case 5:
			f.IP.Source, f.IP.Destination = string(r.Get(field.Bytes, 1).Bytes), string(r.Get(field.Bytes, 2).Bytes)
		case 6:
			f.L4 = layer4FromProto(&r, field.Bytes)
		case 8:
			f.Source = field.Bytes
		case 9:
			f.Destination = field.Bytes
		case 11:
			f.Node = string(field.Bytes)
		case 14:
			f.Names = append(f.Names, string(field.Bytes))
		case 15:
			f.L7.Type = l7Types[r.Get(field.Bytes, 1).Uint]
		case 16:
			f.Reply = new(field.Uint != 0)
		case 21:
			f.Service.Name, f.Service.Namespace = string(r.Get(field.Bytes, 1).Bytes), string(r.Get(field.Bytes, 2).Bytes)
		case 24:
			f.Point = points[field.Uint]
		case 26:
			f.IsReply = new(r.Get(field.Bytes, 1).Uint != 0)
		case 39:
			f.Tunnel = &struct{}{}
		}
	}
	return r.Err
}

func layer4FromProto(r *protofield.Reader, message []byte) *hubbleLayer4 {
	l4 := &hubbleLayer4{}
	for number, field := range r.Fields(message) {
		switch number {
		case 1:
			l4.TCP = portsFromProto(r, field.Bytes)
			flags := r.Get(field.Bytes, 3).Bytes
			l4.TCP.Flags.SYN, l4.TCP.Flags.ACK = r.Get(flags, 2).Uint != 0, r.Get(flags, 5).Uint != 0
		case 2:
			l4.UDP = portsFromProto(r, field.Bytes)
		case 5:
			l4.SCTP = portsFromProto(r, field.Bytes)
		}
	}
	return l4
}

func portsFromProto(r *protofield.Reader, message []byte) *hubblePorts {
	return &hubblePorts{SourcePort: int32(r.Get(message, 1).Uint), Port: int32(r.Get(message, 2).Uint)}
}

func endpointFromProto(message []byte) (e hubbleEndpoint, _ error) {
	var r protofield.Reader
	for number, field := range r.Fields(message) {
		switch number {
		case 3:
			e.Namespace = string(field.Bytes)
		case 4:
			e.Labels = append(e.Labels, string(field.Bytes))
		case 5:
			e.Pod = string(field.Bytes)
		case 6:
			e.Workloads = append(e.Workloads, struct{ Name, Kind string }{string(r.Get(field.Bytes, 1).Bytes), string(r.Get(field.Bytes, 2).Bytes)})
		case 7:
			e.Cluster = string(field.Bytes)
		}
	}
	return e, r.Err
}
