package check

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
)

// peerInWords leaves nothing out, so that different peers never read the same.
func peerInWords(peer otherpolicy.Peer) string {
	var words string
	switch {
	case peer.Selector != nil:
		words = namespacesInWords(peer.Selector.Namespaces)
		if pods := selectorInWords(peer.Selector.Pods); pods != "" {
			words = "pods with " + pods + " in " + words
		}
	case peer.Range.IsValid():
		words = peer.Range.String()
		if len(peer.Except) > 0 {
			words += " except " + rangesInWords(peer.Except)
		}
	default:
		words = cmp.Or(map[otherpolicy.Entity]string{
			otherpolicy.All: "everyone", otherpolicy.World: "hosts outside the cluster", otherpolicy.Host: "each pod's own node",
			otherpolicy.RemoteNode: "the nodes", otherpolicy.APIServer: "the API server", otherpolicy.Ingress: "Cilium's Ingress",
			"cluster": "every pod and node", "": "callers that are not known",
		}[peer.Entity], "Cilium's entity "+string(peer.Entity))
	}
	if peer.Opaque != "" {
		return "some of " + words
	}
	return words
}

func rangesInWords(ranges []netip.Prefix) string {
	texts := make([]string, len(ranges))
	for i, r := range ranges {
		texts[i] = r.String()
	}
	return strings.Join(texts, ", ")
}

func namespacesInWords(selector *metav1.LabelSelector) string {
	names, terms := reach.NamesOf(selector), selectorInWords(selector)
	switch {
	case terms == "":
		return "every namespace"
	case names == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) > 1:
		return "namespaces with " + terms
	case len(names) == 1:
		return "namespace " + names[0]
	}
	return "namespaces " + strings.Join(names, ", ")
}

// selectorInWords does not validate, since Cilium's keys are not all valid in Kubernetes.
func selectorInWords(selector *metav1.LabelSelector) string {
	if selector == nil {
		return ""
	}
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		terms = append(terms, key+"="+selector.MatchLabels[key])
	}
	for _, r := range selector.MatchExpressions {
		switch {
		case r.Operator == metav1.LabelSelectorOpExists:
			terms = append(terms, r.Key)
		case r.Operator == metav1.LabelSelectorOpDoesNotExist:
			terms = append(terms, "!"+r.Key)
		case r.Operator == metav1.LabelSelectorOpIn && len(r.Values) == 1:
			terms = append(terms, r.Key+"="+r.Values[0])
		default:
			terms = append(terms, fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), strings.Join(r.Values, ",")))
		}
	}
	slices.Sort(terms)
	return strings.Join(terms, ",")
}
