package flows

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// hubbleEvent is a flow, in its envelope or bare, or an event of another kind.
type hubbleEvent struct {
	hubbleFlow
	Flow       *hubbleFlow `json:"flow"`
	LostEvents *struct{}   `json:"lost_events"`
	NodeStatus *struct{}   `json:"node_status"`
}

type hubbleFlow struct {
	Time       time.Time `json:"time"`
	Verdict    string    `json:"verdict"`
	DropReason int       `json:"drop_reason"`
	DropText   any       `json:"drop_reason_desc"`
	IP         struct {
		Source      string `json:"source"`
		Destination string `json:"destination"`
	} `json:"IP"`
	L4 *hubbleLayer4 `json:"l4"`
	L7 struct {
		Type string `json:"type"`
	} `json:"l7"`
	Source      json.RawMessage `json:"source"`
	Destination json.RawMessage `json:"destination"`
	Service     struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"destination_service"`
	// Names are those that the source has looked up, and that led to the destination's address.
	Names   []string `json:"destination_names"`
	IsReply *bool    `json:"is_reply"`
	Reply   *bool    `json:"reply"`
	Node    string   `json:"node_name"`
	Point   string   `json:"trace_observation_point"`
	// Tunnel is set on a packet that is still wrapped. Its addresses are then the inner ones.
	Tunnel *struct{} `json:"tunnel"`
}

type hubbleLayer4 struct{ TCP, UDP, SCTP *hubblePorts }

type hubblePorts struct {
	SourcePort int32                   `json:"source_port"`
	Port       int32                   `json:"destination_port"`
	Flags      struct{ SYN, ACK bool } `json:"flags"`
}

// opens reports whether a packet is the first of a TCP connection.
func (p *hubblePorts) opens() bool { return p.Flags.SYN && !p.Flags.ACK }

func (a *aggregator) readHubble(event *hubbleEvent) error {
	flow := cmp.Or(event.Flow, &event.hubbleFlow)
	isFlow := event.Flow != nil || flow.Verdict != "" || flow.L4 != nil
	if isFlow || event.LostEvents != nil || event.NodeStatus != nil {
		a.file.Format = cmp.Or(a.file.Format, traffic.Hubble)
	}
	if event.LostEvents != nil {
		a.warn("Hubble lost events during the capture, so rare connections may be missing: capture again with a narrower filter")
	}
	if !isFlow {
		return a.skip(skipEvent)
	}
	return a.readHubbleFlow(flow)
}

func (a *aggregator) readHubbleFlow(flow *hubbleFlow) error {
	l, ports, cause := flow.link()
	if cause != "" {
		return a.skip(cause)
	}
	source, err := a.endpoint(flow.Source)
	if err != nil {
		return err
	}
	target, err := a.endpoint(flow.Destination)
	if err != nil {
		return err
	}
	d := &a.directions
	p := packet{way{d.peer(&source.End, flow.IP.Source), d.peer(&target.End, flow.IP.Destination), l.port.Protocol, l.port.Port}, ports.SourcePort}
	at := microseconds(flow.Time)
	is := d.judge(p, ports.opens() || strings.EqualFold(flow.L7.Type, "REQUEST"), moment{at, a.line + a.item})
	if is == answer {
		return a.skip(skipReply)
	}
	if flow.Tunnel != nil && (source.Kind == traffic.Node || source.Kind == traffic.OwnNode) {
		// The identity is that of the node which wrapped it, whoever sent it. It has a line of its own once it is unwrapped.
		return a.skip(skipTunnel)
	}
	if err := a.noteClusters(&l, source.cluster, target.cluster, flow.Node); err != nil {
		return err
	}
	switch service := flow.Service; {
	case target.Kind == traffic.Pods && service.Namespace == target.Namespace:
		l.service = service.Name
	case target.Kind != traffic.Pods && service.Name != "" && service.Namespace != "":
		// It was seen on its way to the Service's address, before a pod was chosen.
		target = &endpoint{End: traffic.End{Kind: traffic.Pods, Namespace: strings.Clone(service.Namespace), Name: strings.Clone(service.Name)}}
		l.service = service.Name
		l.dialled = true
	case target.Kind != traffic.Pods && source.Kind != traffic.Pods:
		return a.skip(skipNoPod)
	}
	switch {
	case source.Kind == traffic.OwnNode && (strings.EqualFold(flow.Point, "TO_OVERLAY") || strings.EqualFold(flow.Point, "TO_NETWORK")):
		// The host is the node that saw the packet, and the packet is leaving it.
		source = &endpoint{End: traffic.End{Kind: traffic.Node}}
	case source.Kind == traffic.Address && source.Name != traffic.CiliumIngress:
		address, ok := parseAddress(flow.IP.Source)
		if !ok {
			return a.skip(skipNoSource)
		}
		source = &endpoint{End: traffic.End{Kind: traffic.Address, Name: source.Name, Address: address}}
	}
	l.source, err = source.indexIn(a)
	if err != nil {
		return err
	}
	if target.Kind != traffic.Pods {
		l.midstream = flow.L4.TCP != nil && !ports.opens()
		return a.addOutbound(l, a.outsideTargets(l, target.End, flow), p, is, at)
	}
	l.target, err = target.indexIn(a)
	if err != nil {
		return err
	}
	return a.addPacket(l, p, is, at)
}

// link returns the flow's connection without its ends, or the reason to skip the flow.
func (f *hubbleFlow) link() (l link, ports *hubblePorts, skip string) {
	switch strings.ToUpper(f.Verdict) {
	case "TRACED", "TRANSLATED":
		return l, ports, skipSocket
	case "ERROR":
		return l, ports, skipDrop
	case "DROPPED":
		l.denied = true
	}
	switch {
	case f.L4 == nil:
		return l, ports, skipProtocol
	case f.L4.TCP != nil:
		ports = f.L4.TCP
		l.port.Protocol = "TCP"
	case f.L4.UDP != nil:
		ports = f.L4.UDP
		l.port.Protocol = "UDP"
	case f.L4.SCTP != nil:
		ports = f.L4.SCTP
		l.port.Protocol = "SCTP"
	default:
		return l, ports, skipProtocol
	}
	l.port.Port = ports.Port
	switch reply := cmp.Or(f.IsReply, f.Reply); {
	case reply != nil && *reply && !ports.opens(), reply != nil && ports.Flags.SYN && ports.Flags.ACK, strings.EqualFold(f.L7.Type, "RESPONSE"):
		return l, ports, skipReply
	case reply == nil && f.L7.Type == "" && f.L4.TCP != nil && !ports.opens():
		return l, ports, skipUnsure
	case l.denied && !f.droppedByPolicy():
		return l, ports, skipDrop
	case ports.Port == 0:
		return l, ports, skipNoPort
	}
	return l, ports, ""
}

// droppedByPolicy tells a blocked connection from a lost packet, and from one request
// that a proxy refused on a connection that was allowed.
func (f *hubbleFlow) droppedByPolicy() bool {
	const policyDenied, policyDeny = 133, 181
	if text, ok := f.DropText.(string); ok {
		return strings.HasPrefix(strings.ToUpper(text), "POLICY_DEN")
	}
	return f.DropReason == policyDenied || f.DropReason == policyDeny || f.DropReason == 0 && f.L7.Type == ""
}
