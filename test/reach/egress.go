package reach

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Exit is what one policy says of a connection that leaves a pod.
type Exit struct {
	// Closes says that the pod then reaches only what some policy allows.
	Closes, Allows bool
	// Denies beats all that allows.
	Denies bool
}

type ciliumExit struct {
	ToEntities  []string
	ToEndpoints []metav1.LabelSelector
	ToCIDR      []string
	ToFQDNs     []struct{ MatchName, MatchPattern string }
	ToPorts     []struct {
		Ports []ciliumPort
		// Rules limit the names that a pod may look up, and not where it connects.
		Rules json.RawMessage
	}
}

// CiliumExit evaluates a CiliumNetworkPolicy for egress. Domain is the name by which the pod looked up to, or "".
func CiliumExit(policy *unstructured.Unstructured, from, to End, domain, port string) Exit {
	var rule struct {
		EndpointSelector   metav1.LabelSelector
		EnableDefaultDeny  struct{ Egress *bool }
		Egress, EgressDeny []ciliumExit
		// CiliumDenies evaluates this.
		IngressDeny json.RawMessage
	}
	decodeSpec(policy, &rule)
	if policy.GetNamespace() != from.Namespace || !selects(&rule.EndpointSelector, from.Labels) {
		return Exit{}
	}
	matches := func(r ciliumExit) bool { return r.leadsTo(to, domain, from.Namespace) && r.opens(port) }
	return Exit{
		Closes: *cmp.Or(rule.EnableDefaultDeny.Egress, new(len(rule.Egress)+len(rule.EgressDeny) > 0)),
		Allows: slices.ContainsFunc(rule.Egress, matches), Denies: slices.ContainsFunc(rule.EgressDeny, matches),
	}
}

func (r ciliumExit) leadsTo(to End, domain, own string) bool {
	for _, name := range r.ToFQDNs {
		below, anyDepth := strings.CutPrefix(name.MatchPattern, "**")
		// With slashes for dots, a single star stays within its label.
		sameDepth, _ := path.Match(strings.ReplaceAll(name.MatchPattern, ".", "/"), strings.ReplaceAll(domain, ".", "/"))
		if domain != "" && (name.MatchName == domain || sameDepth || anyDepth && strings.HasSuffix(domain, below)) {
			return true
		}
	}
	for _, selector := range r.ToEndpoints {
		const namespaceLabel = "k8s:io.kubernetes.pod.namespace"
		namespace := cmp.Or(selector.MatchLabels[namespaceLabel], own)
		selector.MatchLabels = maps.Clone(selector.MatchLabels)
		delete(selector.MatchLabels, namespaceLabel)
		if to.Namespace == namespace && selects(&selector, to.Labels) {
			return true
		}
	}
	return inRanges(r.ToCIDR, to) || slices.ContainsFunc(r.ToEntities, func(entity string) bool { return entity == "all" || slices.Contains(to.Entities, entity) })
}

func (r ciliumExit) opens(port string) bool {
	for _, entry := range r.ToPorts {
		if slices.ContainsFunc(entry.Ports, func(p ciliumPort) bool { return p.opens(port) }) {
			return true
		}
	}
	return len(r.ToPorts) == 0
}

type clusterSpec struct {
	Tier     string
	Priority int
	Subject  struct {
		Namespaces *metav1.LabelSelector
		Pods       struct{ NamespaceSelector, PodSelector metav1.LabelSelector }
	}
	Ingress, Egress []struct {
		Action    string
		From, To  []clusterPeer
		Protocols []map[string]struct {
			DestinationPort struct {
				Number int
				Range  struct{ Start, End int }
			}
		}
	}
}

type clusterPeer struct {
	Networks, DomainNames []string
	Namespaces            *metav1.LabelSelector
}

func (p clusterPeer) matches(end End, domain string) bool {
	named := func(name string) bool {
		return name == domain || strings.HasPrefix(name, "*.") && strings.HasSuffix(domain, name[1:])
	}
	return inRanges(p.Networks, end) || slices.ContainsFunc(p.DomainNames, named) || p.Namespaces != nil && end.Namespace != "" && selects(p.Namespaces, end.NamespaceLabels)
}

func (s clusterSpec) selects(end End) bool {
	pods := s.Subject.Pods
	return end.Namespace != "" && selects(cmp.Or(s.Subject.Namespaces, &pods.NamespaceSelector), end.NamespaceLabels) && selects(&pods.PodSelector, end.Labels)
}

// ClusterDenies reports whether a ClusterNetworkPolicy denies every port of a connection where it arrives.
func ClusterDenies(policy *unstructured.Unstructured, from, to End) bool {
	var spec clusterSpec
	decodeSpec(policy, &spec)
	for _, rule := range spec.Ingress {
		if spec.selects(to) && slices.ContainsFunc(rule.From, func(p clusterPeer) bool { return p.matches(from, "") }) {
			return rule.Action == "Deny" && len(rule.Protocols) == 0
		}
	}
	return false
}

// ClusterExit evaluates a ClusterNetworkPolicy of the admin tier for egress. It leaves priorities out: a deny must be meant to come first.
func ClusterExit(policy *unstructured.Unstructured, from, to End, domain, port string) (exit Exit) {
	var spec clusterSpec
	decodeSpec(policy, &spec)
	if !spec.selects(from) {
		return Exit{}
	}
	text, protocol, _ := strings.Cut(port, "/")
	number, _ := strconv.Atoi(text)
	for _, rule := range spec.Egress {
		open := len(rule.Protocols) == 0
		for _, p := range rule.Protocols {
			allowed := p[strings.ToLower(cmp.Or(protocol, "TCP"))].DestinationPort
			open = open || allowed.Number == number || allowed.Range.Start <= number && number <= allowed.Range.End
		}
		if open && slices.ContainsFunc(rule.To, func(p clusterPeer) bool { return p.matches(to, domain) }) {
			return Exit{Allows: rule.Action == "Accept", Denies: rule.Action == "Deny"}
		}
	}
	return Exit{}
}

func inRanges(ranges []string, end End) bool {
	address, err := netip.ParseAddr(end.Address)
	return err == nil && slices.ContainsFunc(ranges, func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) })
}

// decodeSpec panics on a field that this package does not know.
func decodeSpec(policy *unstructured.Unstructured, into any) {
	if policy.Object["specs"] != nil {
		panic("specs is not evaluated")
	}
	text, _ := json.Marshal(policy.Object["spec"])
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		panic(err)
	}
}
