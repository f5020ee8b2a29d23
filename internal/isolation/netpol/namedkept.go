package netpol

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file keeps the policies for named ports in force while the pods are not known, as just after a start.

// namesMark changes with an exception's ends and with its port names.
func namesMark(e *records.Exception, subject string) string {
	return naming.Checksum(fmt.Append(nil, subject, e.Source, e.Target, e.NamedPodPorts()))
}

// keptForNames returns copies of the live policies that were made for an exception's names as they are now, or nil once the pods are known.
func keptForNames[T any, P interface {
	*T
	kinds.Object
}](v view.View, p view.Placement, e *records.Exception, subject string, table *facts.Table[T]) (kept []P) {
	if v.Pods.Listed() || e.NamedPodPorts() == nil {
		return nil
	}
	mark := namesMark(e, subject)
	for _, held := range table.Prefixed(p.Name, naming.Prefix) {
		if live := P(held); v.Ours(p, live) && live.GetAnnotations()[naming.NamedPortsAnnotation] == mark {
			one := live.DeepCopyObject().(P)
			one.SetUID("")
			one.SetResourceVersion("")
			one.SetFinalizers(nil)
			one.SetOwnerReferences(nil)
			kept = append(kept, one)
		}
	}
	return kept
}

// withKept narrows both lists to the pods that are not closed. A kept policy replaces the wanted one of its name, which has only what Services declare.
func withKept[P kinds.Object](c closed, wanted, kept []P) []P {
	wanted = leaveOut(c, wanted...)
	for _, one := range leaveOut(c, kept...) {
		wanted = append(slices.DeleteFunc(wanted, func(want P) bool { return want.GetName() == one.GetName() }), one)
	}
	return wanted
}

// withPeers gives each kept policy the peers that current makes of its own, and drops those that have none left.
func withPeers(kept []*policy, current func([]networkingv1.NetworkPolicyPeer) ([]networkingv1.NetworkPolicyPeer, bool)) []*policy {
	return slices.DeleteFunc(kept, func(one *policy) bool {
		rules := meaning(one).Spec.Ingress
		if len(rules) != 1 {
			return true
		}
		peers, some := current(rules[0].From)
		one.Spec = directionOf(one).spec(one.Spec.PodSelector, rule{From: peers, Ports: rules[0].Ports})
		return !some
	})
}

// stillNamed returns the peers without the namespaces that have left an exception's end or been quarantined, and whether any is left.
func stillNamed(v view.View, peers []networkingv1.NetworkPolicyPeer, atEnd func(view.Placement) bool) (left []networkingv1.NetworkPolicyPeer, some bool) {
	for _, peer := range peers {
		names := slices.DeleteFunc(namedBy(&networkingv1.NetworkPolicyPeer{NamespaceSelector: peer.NamespaceSelector}), func(name string) bool {
			p := v.Place(name)
			return !atEnd(p) || v.Records.Quarantined(p.Team.Name)
		})
		if len(names) > 0 {
			peer.NamespaceSelector = namespacesPeer(names...).NamespaceSelector
			left = append(left, peer)
		}
	}
	return left, len(left) > 0
}
