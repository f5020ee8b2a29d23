package hubble

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Flow is the first packet of a connection.
type Flow struct {
	// From and To are "namespace/workload", an address outside the cluster, "host" or "remote-node".
	From, To string
	// The labels default to app=workload.
	FromLabels, ToLabels map[string]string
	// Port is the pod's. Protocol is TCP, the default, or UDP.
	Port     int
	Protocol string
	// Service is the one that was dialled, and Domain the name that was looked up.
	Service, Domain string
	Refused         bool
	// Node defaults to the server's first, and Time to now.
	Node string
	Time time.Time
}

// message is a protobuf message. The fields' numbers are those of Cilium's api/v1.
type message []byte

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) nested(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) time(field protowire.Number, at time.Time) message {
	return m.nested(field, make(message, 0, 16).number(1, uint64(at.Unix())).number(2, uint64(at.Nanosecond())))
}

// response is a GetFlowsResponse.
func response(field protowire.Number, event message, node string, at time.Time) message {
	return make(message, 0, len(event)+len(node)+32).nested(field, event).text(1000, node).time(1001, at)
}

// encode also writes fields that Bulkhead does not read, so that a flow is about as large as a real one.
func (f Flow) encode(sourcePort uint64) message {
	m := make(message, 0, 1024).time(1, f.Time).text(34, "77aef6da-efd9-4c7d-b9bb-4896b3ddef22")
	if f.Refused {
		m = m.number(2, 2).number(3, 133).number(25, 133)
	} else {
		m = m.number(2, 1).number(24, 101).nested(26, nil)
	}
	m = m.nested(4, message{}.text(1, "6a:9e:fb:ef:0a:26").text(2, "a2:ef:e9:c8:2b:6e"))
	m = m.nested(5, message{}.text(1, addressOf(f.From, "10.244.0.1")).text(2, addressOf(f.To, "10.244.0.2")).number(3, 1))
	ports := message{}.number(1, sourcePort).number(2, uint64(f.Port))
	if strings.EqualFold(f.Protocol, "UDP") {
		m = m.nested(6, message{}.nested(2, ports))
	} else {
		m = m.nested(6, message{}.nested(1, ports.nested(3, message{}.number(2, 1))))
	}
	m = m.nested(8, endpoint(f.From, f.FromLabels)).nested(9, endpoint(f.To, f.ToLabels)).number(10, 1).text(11, f.Node)
	if f.Domain != "" {
		m = m.text(14, f.Domain)
	}
	if f.Service != "" {
		namespace, _, _ := strings.Cut(f.To, "/")
		m = m.nested(21, message{}.text(1, f.Service).text(2, namespace))
	}
	return response(1, m.text(100000, "TCP Flags: SYN"), f.Node, f.Time)
}

func addressOf(end, otherwise string) string {
	if strings.Contains(end, "/") {
		return otherwise
	}
	if _, err := netip.ParseAddr(end); err != nil {
		return otherwise
	}
	return end
}

func endpoint(end string, labels map[string]string) message {
	namespace, workload, isPod := strings.Cut(end, "/")
	switch {
	case end == "host", end == "remote-node":
		return message{}.text(4, "reserved:"+end)
	case !isPod:
		return message{}.text(4, "reserved:world")
	}
	m := make(message, 0, 384).text(3, namespace)
	if labels == nil {
		m = m.text(4, "k8s:app="+workload)
	} else {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			m = m.text(4, "k8s:"+key+"="+labels[key])
		}
	}
	return m.text(4, "k8s:io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name="+namespace).
		text(4, "k8s:io.cilium.k8s.policy.serviceaccount=default").text(4, "k8s:io.kubernetes.pod.namespace="+namespace).
		text(5, cmp.Or(workload, "pod")+"-6655946b9f-6xcpf").nested(6, message{}.text(1, workload).text(2, "Deployment"))
}

// fieldOf returns a field's bytes, or for a number its value.
func fieldOf(m message, wanted protowire.Number) (nested message, number uint64) {
	for len(m) > 0 {
		field, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if value := m[protowire.SizeTag(field):size]; field == wanted && kind == protowire.BytesType {
			nested, _ = protowire.ConsumeBytes(value)
		} else if field == wanted {
			number, _ = protowire.ConsumeVarint(value)
		}
		m = m[size:]
	}
	return nested, number
}
