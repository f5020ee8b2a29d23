package reach

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ciliumRule is the part of Cilium's policy language that this package knows. Any other field is a panic.
type ciliumRule struct {
	EndpointSelector  metav1.LabelSelector
	EnableDefaultDeny struct{ Ingress, Egress *bool }
	// CiliumExit evaluates these.
	Egress, EgressDeny json.RawMessage
	Ingress            []struct {
		FromEntities []string
		ToPorts      []struct{ Ports []ciliumPort }
	}
	IngressDeny []struct {
		FromEntities  []string
		FromEndpoints []metav1.LabelSelector
	}
}

type ciliumPort struct {
	Port, Protocol string
	EndPort        int
}

func (p ciliumPort) opens(port string) bool {
	text, protocol, _ := strings.Cut(port, "/")
	number, _ := strconv.Atoi(text)
	first, _ := strconv.Atoi(p.Port)
	return first <= number && number <= max(first, p.EndPort) && slices.Contains([]string{"", "ANY", cmp.Or(protocol, "TCP")}, p.Protocol)
}

// CiliumDenies reports whether a CiliumNetworkPolicy denies a connection where it arrives. Its selectors of callers must name the namespace label.
func CiliumDenies(policy *unstructured.Unstructured, from, to End) bool {
	var rule ciliumRule
	decodeSpec(policy, &rule)
	if policy.GetNamespace() != to.Namespace || !selects(&rule.EndpointSelector, to.Labels) {
		return false
	}
	entities := from.Entities
	if from.Namespace == "" && len(entities) == 0 {
		entities = []string{"world"}
	}
	identity := map[string]string{"io.kubernetes.pod.namespace": from.Namespace, "io.cilium.k8s.policy.cluster": "default"}
	for _, deny := range rule.IngressDeny {
		for _, selector := range deny.FromEndpoints {
			for i, r := range selector.MatchExpressions {
				selector.MatchExpressions[i].Key = strings.TrimPrefix(r.Key, "k8s:")
			}
			if from.Namespace != "" && selects(&selector, identity) {
				return true
			}
		}
		if slices.ContainsFunc(deny.FromEntities, func(entity string) bool { return slices.Contains(entities, entity) }) {
			return true
		}
	}
	return false
}

// AllowedOnCilium is Allowed for a Cilium with its default options, and with its own policies too.
func AllowedOnCilium(policies []networkingv1.NetworkPolicy, own []unstructured.Unstructured, from, to End, port string) bool {
	from, to = from.OnCilium(), to.OnCilium()
	if slices.ContainsFunc(own, func(p unstructured.Unstructured) bool { return CiliumDenies(&p, from, to) }) {
		return false
	}
	closed := false
	for _, p := range own {
		isolates, allows := CiliumVerdict(&p, from, to, port)
		if allows {
			return true
		}
		closed = closed || isolates
	}
	if closed {
		// Then only a rule that allows it will do.
		policies = append(slices.Clone(policies), networkingv1.NetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: to.Namespace},
			Spec:       networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}},
		})
	}
	return Allowed(policies, from, to, port)
}

// OnCilium returns an end as Cilium's policies see it: nothing in the cluster has an address, and a pod has no label for its name.
func (e End) OnCilium() End {
	if e.Namespace != "" || len(e.Entities) > 0 {
		e.Address = ""
	}
	e.Labels = maps.Clone(e.Labels)
	delete(e.Labels, "statefulset.kubernetes.io/pod-name")
	return e
}

// CiliumVerdict says whether one CiliumNetworkPolicy closes the pod to by default, and whether it allows a connection.
func CiliumVerdict(policy *unstructured.Unstructured, from, to End, port string) (isolates, allows bool) {
	var rule ciliumRule
	decodeSpec(policy, &rule)
	if policy.GetNamespace() != to.Namespace || !selects(&rule.EndpointSelector, to.Labels) {
		return false, false
	}
	for _, ingress := range rule.Ingress {
		// A rule with ports alone allows every source, and an empty one allows nothing.
		source := len(ingress.FromEntities) == 0 && len(ingress.ToPorts) > 0 ||
			slices.ContainsFunc(ingress.FromEntities, func(entity string) bool { return entity == "all" || slices.Contains(from.Entities, entity) })
		open := len(ingress.ToPorts) == 0
		for _, entry := range ingress.ToPorts {
			open = open || len(entry.Ports) == 0
			for _, p := range entry.Ports {
				open = open || p.opens(port)
			}
		}
		allows = allows || source && open
	}
	return *cmp.Or(rule.EnableDefaultDeny.Ingress, new(len(rule.Ingress)+len(rule.IngressDeny) > 0)), allows
}
