package otherpolicy

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// This file follows Cilium 1.20 with its default options.

type ciliumSpec struct {
	EndpointSelector  *metav1.LabelSelector `json:"endpointSelector"`
	NodeSelector      *metav1.LabelSelector `json:"nodeSelector"`
	Ingress           []ciliumRule          `json:"ingress"`
	IngressDeny       []ciliumRule          `json:"ingressDeny"`
	Egress            []ciliumRule          `json:"egress"`
	EgressDeny        []ciliumRule          `json:"egressDeny"`
	EnableDefaultDeny struct {
		Ingress *bool `json:"ingress"`
		Egress  *bool `json:"egress"`
	} `json:"enableDefaultDeny"`
	Labels      any `json:"labels"`
	Description any `json:"description"`
	Log         any `json:"log"`
}

// ciliumRule has the fields of both directions. The API server admits only those of one.
type ciliumRule struct {
	FromEndpoints []metav1.LabelSelector `json:"fromEndpoints"`
	ToEndpoints   []metav1.LabelSelector `json:"toEndpoints"`
	FromEntities  []Entity               `json:"fromEntities"`
	ToEntities    []Entity               `json:"toEntities"`
	FromCIDR      []string               `json:"fromCIDR"`
	ToCIDR        []string               `json:"toCIDR"`
	FromCIDRSet   []ciliumRange          `json:"fromCIDRSet"`
	ToCIDRSet     []ciliumRange          `json:"toCIDRSet"`
	FromNodes     []any                  `json:"fromNodes"`
	ToNodes       []any                  `json:"toNodes"`
	FromGroups    []any                  `json:"fromGroups"`
	ToGroups      []any                  `json:"toGroups"`
	ToServices    []any                  `json:"toServices"`
	ToFQDNs       []ciliumName           `json:"toFQDNs"`

	ToPorts        []ciliumPorts `json:"toPorts"`
	ICMPs          []any         `json:"icmps"`
	Authentication *struct {
		Mode string `json:"mode"`
	} `json:"authentication"`
}

type ciliumRange struct {
	CIDR              string   `json:"cidr"`
	Except            []string `json:"except"`
	CIDRGroupRef      string   `json:"cidrGroupRef"`
	CIDRGroupSelector any      `json:"cidrGroupSelector"`
}

type ciliumPorts struct {
	Ports []struct {
		Port     string `json:"port"`
		EndPort  int32  `json:"endPort"`
		Protocol string `json:"protocol"`
	} `json:"ports"`
	Rules          map[string][]any `json:"rules"`
	TerminatingTLS any              `json:"terminatingTLS"`
	OriginatingTLS any              `json:"originatingTLS"`
	ServerNames    []string         `json:"serverNames"`
	Listener       any              `json:"listener"`
}

// What a rule can depend on that is not evaluated. Each follows a policy's name in a sentence.
const (
	byNodeLabels = "selects nodes by their labels"
	byDomain     = "names domains"
	byGroup      = "names a group of addresses"
	byService    = "names Services"
	byRequest    = "has layer 7 rules for this port"
	byIdentity   = "requires authentication"
)

const maxCiliumPorts = 40

// ciliumParser reads one object. Cilium takes all of its specs or none.
type ciliumParser struct {
	namespace              string
	rejected, selectsNodes bool
}

func (c *ciliumParser) rejectIf(invalid bool) { c.rejected = c.rejected || invalid }

func parseCilium(base Policy, o *unstructured.Unstructured) (policies []*Policy) {
	base.Tier = Normal
	specs, _ := o.Object["specs"].([]any)
	if spec := o.Object["spec"]; spec != nil {
		specs = append([]any{spec}, specs...)
	}
	c := ciliumParser{namespace: base.Namespace, rejected: len(specs) == 0}
	for _, spec := range specs {
		policies = append(policies, c.spec(base, spec))
	}
	switch {
	case c.rejected && o.GetGeneration() > 1:
		return []*Policy{base.opaqueForAll("is not valid, so Cilium may still enforce an earlier version of it")}
	case c.rejected:
		return nil
	}
	for _, p := range policies {
		p.SelectsNodes = c.selectsNodes
	}
	return policies
}

func (c *ciliumParser) spec(p Policy, value any) *Policy {
	var spec ciliumSpec
	fits, complete := decode(value, &spec)
	if !fits {
		return p.opaqueForAll(unknownField)
	}
	if spec.EndpointSelector != nil {
		p.Subjects = []Selector{{Pods: c.subject(spec.EndpointSelector)}}
	}
	p.Nodes = spec.NodeSelector != nil
	// The rules for a field that is not known are not known either.
	wasRejected := c.rejected
	c.rejectIf(p.Nodes == (p.Subjects != nil) || p.Nodes && c.namespace != "")
	c.rejectIf(len(spec.Ingress)+len(spec.IngressDeny)+len(spec.Egress)+len(spec.EgressDeny) == 0)
	p.Ingress = c.direction(spec.Ingress, spec.IngressDeny, spec.EnableDefaultDeny.Ingress, true)
	p.Egress = c.direction(spec.Egress, spec.EgressDeny, spec.EnableDefaultDeny.Egress, false)
	if complete {
		return &p
	}
	c.rejected = wasRejected
	if p.Subjects == nil && !p.Nodes {
		return p.opaqueForAll(unknownField)
	}
	return p.opaque(unknownField)
}

func (c *ciliumParser) direction(allow, deny []ciliumRule, defaultDeny *bool, ingress bool) Direction {
	d := Direction{Isolates: len(allow)+len(deny) > 0 && ptr.Deref(defaultDeny, true)}
	for i, r := range slices.Concat(allow, deny) {
		rule := Rule{Action: Accept, Peers: c.peers(r), Ports: c.ports(r, ingress)}
		if i >= len(allow) {
			rule.Action = Deny
		}
		if r.Authentication != nil && r.Authentication.Mode != "disabled" {
			rule.Opaque = byIdentity
		}
		for _, ports := range r.ToPorts {
			d.Lookups = append(d.Lookups, ports.lookups()...)
			rule.Lookups = rule.Lookups || len(ports.lookups()) > 0
		}
		d.Rules = append(d.Rules, rule)
	}
	return d
}

// either returns the list of the direction that the rule is for.
func either[T any](from, to []T) []T {
	if from != nil {
		return from
	}
	return to
}

func givenEmpty[T any](list []T) bool { return list != nil && len(list) == 0 }

func (c *ciliumParser) peers(r ciliumRule) (peers []Peer) {
	endpoints, entities, nodes := either(r.FromEndpoints, r.ToEndpoints), either(r.FromEntities, r.ToEntities), either(r.FromNodes, r.ToNodes)
	cidrs, sets, groups := either(r.FromCIDR, r.ToCIDR), either(r.FromCIDRSet, r.ToCIDRSet), either(r.FromGroups, r.ToGroups)
	sorts := 0
	for _, n := range []int{len(endpoints), len(entities), len(nodes), len(cidrs), len(sets), len(groups), len(r.ToServices), len(r.ToFQDNs)} {
		sorts += min(n, 1)
	}
	c.rejectIf(sorts > 1)
	for i := range endpoints {
		peers = append(peers, Peer{Selector: &Selector{Pods: c.peer(&endpoints[i])}})
	}
	for _, entity := range entities {
		c.rejectIf(!slices.Contains(ciliumEntities, entity))
		peers = append(peers, Peer{Entity: entity})
	}
	for _, cidr := range cidrs {
		if address, err := netip.ParseAddr(cidr); err == nil {
			cidr = netip.PrefixFrom(address, address.BitLen()).String()
		}
		peers = append(peers, Peer{Range: c.prefix(cidr)})
	}
	for _, set := range sets {
		peers = append(peers, c.rangePeers(set)...)
	}
	for _, name := range r.ToFQDNs {
		for _, domain := range name.domains() {
			peers = append(peers, Peer{Domain: domain})
		}
	}
	switch {
	case givenEmpty(endpoints), givenEmpty(entities), givenEmpty(nodes), givenEmpty(cidrs), givenEmpty(sets):
		return nil
	case len(nodes) > 0:
		c.selectsNodes = true
		return []Peer{{Entity: RemoteNode, Opaque: byNodeLabels}}
	case len(groups) > 0:
		return someAddresses(byGroup)
	case len(r.ToServices) > 0:
		return []Peer{{Entity: All, Opaque: byService}}
	case sorts == 0 && len(r.ToPorts) > 0:
		return []Peer{{Entity: All}} // A rule with neither peers nor ports matches nothing.
	}
	return peers
}

var ciliumEntities = []Entity{
	All, World, "world-ipv4", "world-ipv6", "cluster", "cluster-mesh", Host, RemoteNode, APIServer, Ingress, "init", "health", "unmanaged", "none",
}

// someAddresses returns peers that may match whatever a range can.
func someAddresses(opaque string) []Peer {
	return []Peer{{Range: netip.MustParsePrefix("0.0.0.0/0"), Opaque: opaque}, {Range: netip.MustParsePrefix("::/0"), Opaque: opaque}}
}

func (c *ciliumParser) prefix(text string) netip.Prefix {
	prefix, err := netip.ParsePrefix(text)
	c.rejectIf(err != nil)
	return prefix
}

func (c *ciliumParser) rangePeers(set ciliumRange) []Peer {
	if set.CIDRGroupRef != "" || set.CIDRGroupSelector != nil {
		c.rejectIf(set.CIDR != "" || set.CIDRGroupRef != "" && set.CIDRGroupSelector != nil)
		return someAddresses(byGroup)
	}
	peer := Peer{Range: c.prefix(set.CIDR)}
	for _, text := range set.Except {
		except := c.prefix(text)
		c.rejectIf(except.Bits() < peer.Range.Bits() || !peer.Range.Contains(except.Addr()))
		peer.Except = append(peer.Except, except)
	}
	return []Peer{peer}
}

func (c *ciliumParser) ports(r ciliumRule, ingress bool) (ports []Port) {
	c.rejectIf(len(r.ICMPs) > 0 && len(r.ToPorts) > 0)
	if len(r.ICMPs)+len(r.ToPorts) == 0 {
		return []Port{everyPort("")}
	}
	for _, list := range r.ToPorts {
		requests := 0
		for _, rules := range list.Rules {
			requests += len(rules)
		}
		dns := len(list.Rules["dns"]) > 0
		c.rejectIf(len(list.Ports) > maxCiliumPorts || ingress && (dns || list.Listener != nil) || dns && len(list.Ports) == 0)
		c.rejectIf(requests > 0 && (list.Listener != nil || len(list.ServerNames) > 0 && list.TerminatingTLS == nil) || dns && list.Rules["http"] != nil)
		limitsRequests := requests > 0 && !slices.Contains(list.lookups(), EveryDomain)
		for _, p := range list.Ports {
			port := c.port(p.Port, p.EndPort, strings.ToUpper(cmp.Or(p.Protocol, "ANY")))
			c.rejectIf(requests > 0 && (p.Port == "0" || !dns && port.Protocol != "TCP" || dns && port.Last > port.First))
			if limitsRequests || list.TerminatingTLS != nil || list.OriginatingTLS != nil || list.Listener != nil || len(list.ServerNames) > 0 {
				port.Opaque = byRequest
			}
			ports = append(ports, port)
		}
	}
	return ports
}

func (c *ciliumParser) port(text string, end int32, protocol string) Port {
	if protocol == "ANY" {
		protocol = ""
	}
	if name := strings.ToLower(text); len(validation.IsValidPortName(name)) == 0 {
		return Port{Protocol: protocol, Name: name}
	}
	number, err := strconv.ParseUint(text, 0, 16)
	c.rejectIf(err != nil || number != 0 && !slices.Contains([]string{"", "TCP", "UDP", "SCTP"}, protocol))
	if number == 0 && end == 0 {
		return everyPort(protocol)
	}
	return Port{Protocol: protocol, First: int32(number), Last: max(int32(number), end)}
}
