package netpol

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

type (
	policy = networkingv1.NetworkPolicy
	rule   = networkingv1.NetworkPolicyIngressRule
)

// wantedPolicies returns the policies of a namespace, fully defaulted and with isolation
// first, or none if it is not isolated: any policy isolates the pods it selects.
func wantedPolicies(v view.View, p view.Placement) []*policy {
	if !v.Isolated(p) {
		return nil
	}
	return slices.Concat(IsolationPolicies(v, p), probePolicies(v, p), strictPolicies(v, p), exceptionPolicies(v, p), nodePortPolicies(v, p))
}

// IsolationPolicies returns those that isolate a namespace, and admit its own team and the platform.
func IsolationPolicies(v view.View, p view.Placement) []*networkingv1.NetworkPolicy {
	return leaveOut(closedTo(v, p, nil), isolationPolicy(v, p))
}

// Planned returns the NetworkPolicies that a namespace holds once it is in sync, anyone's.
func Planned(v view.View, p view.Placement) []*networkingv1.NetworkPolicy {
	return slices.Concat(wantedPolicies(v, p), othersOfType[*policy](v, p), v.Foreign(p))
}

// othersOfType returns those of a namespace's wanted objects for egress and for quarantines that have one Go type.
func othersOfType[P kinds.Object](v view.View, p view.Placement) (policies []P) {
	for _, o := range slices.Concat(wantedEgress(v, p), wantedBlocking(v, p), wantedQuarantine(v, p)) {
		if typed, is := o.(P); is && o.GetNamespace() != "" {
			policies = append(policies, typed)
		}
	}
	return policies
}

func newPolicy(v view.View, p view.Placement, kind, name string, selector map[string]string, rules ...rule) *policy {
	return &policy{ObjectMeta: metav1.ObjectMeta{Namespace: p.Name, Name: name, Labels: v.Labels(kind)}, Spec: ingress.spec(metav1.LabelSelector{MatchLabels: selector}, rules...)}
}

// ownNamespaces is never empty: the API server rejects an empty list, and the namespace would stay open.
func ownNamespaces(v view.View, p view.Placement) []string {
	if p.Team != nil && !p.Team.BlocksOwnTeam {
		if names := v.Namespaces(p.Team); len(names) > 0 {
			return names
		}
	}
	return []string{p.Name}
}

func isolationPolicy(v view.View, p view.Placement) *policy {
	peers := []networkingv1.NetworkPolicyPeer{namespacesPeer(ownNamespaces(v, p)...)}
	switch platform := v.Records.Settings().PlatformNamespaces; {
	case !p.AdmitsPlatform():
	case platform == nil:
		peers = append(peers, networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{
				// Some plugins match a purely negative selector against hosts too.
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists},
				{Key: naming.TeamLabel, Operator: metav1.LabelSelectorOpDoesNotExist},
			},
		}})
	case len(platform) > 0:
		peers = append(peers, namespacesPeer(platform...))
	}
	return newPolicy(v, p, naming.KindIsolation, naming.IsolationPolicy, nil, rule{From: peers})
}

// namespacesPeer selects by the name label, the only one that cannot be forged.
func namespacesPeer(names ...string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: names},
		},
	}}
}

// podsPeer is one peer with both selectors: as two peers they would allow either.
func podsPeer(namespace string, labels map[string]string) networkingv1.NetworkPolicyPeer {
	peer := namespacesPeer(namespace)
	peer.PodSelector = &metav1.LabelSelector{MatchLabels: labels}
	return peer
}

func policyPorts(ports []records.Port) []networkingv1.NetworkPolicyPort {
	out := make([]networkingv1.NetworkPolicyPort, len(ports))
	for i, p := range ports {
		out[i] = networkingv1.NetworkPolicyPort{Protocol: new(corev1.Protocol(p.Protocol)), Port: new(intstr.FromInt32(p.Port))}
		if p.EndPort != 0 {
			out[i].EndPort = new(p.EndPort)
		}
	}
	return out
}

// exceptionPolicies returns a separate policy for each exception. kube-router identifies a rule
// by its position. If the exceptions shared a policy, removing one would shift the rest, and for
// a moment the next rule's source would be allowed on the removed rule's ports.
func exceptionPolicies(v view.View, p view.Placement) []*policy {
	var policies []*policy
	for _, e := range v.ExceptionsInto(p) {
		if own := ExceptionPolicies(v, p, e); !v.Stale || holdsException(v, p, e) || holdsSome(v, kinds.Objects(own)) {
			policies = append(policies, own...)
		}
	}
	return policies
}

// holdsException reports whether a namespace has an exception's policy, under its name or the longer one of older releases.
func holdsException(v view.View, p view.Placement, e *records.Exception) bool {
	return holds(v, p, naming.KindException, exceptionSubject(e))
}

func holds(v view.View, p view.Placement, kind, subject string) bool {
	return v.Facts.Policies.Get(p.Name, naming.Object(kind, subject)) != nil || v.Facts.Policies.Get(p.Name, naming.Unshortened(kind, subject)) != nil
}

// holdsSome is for an exception that is split into policies of which none has its own name.
func holdsSome(v view.View, wanted []kinds.Object) bool {
	return slices.ContainsFunc(wanted, func(o kinds.Object) bool {
		return v.Facts.Policies.Get(o.GetNamespace(), o.GetName()) != nil || v.Facts.CiliumPolicies().Get(o.GetNamespace(), o.GetName()) != nil
	})
}

// ExceptionPolicies returns an exception's NetworkPolicies in a namespace of its target. The first is for its own ports, and the
// last may be for a mesh's tunnel. An active one may have only ExceptionCiliumPolicies, or no pod to open there.
func ExceptionPolicies(v view.View, p view.Placement, e *records.Exception) (policies []*networkingv1.NetworkPolicy) {
	r := Resolve(v, e)
	if r.kept != nil && (holdsException(v, p, e) || holdsSome(v, kinds.Objects(ingressPolicies(v, p, e, *r.kept)))) {
		r = *r.kept
	}
	return ingressPolicies(v, p, e, r)
}

func ingressPolicies(v view.View, p view.Placement, e *records.Exception, r Resolution) (policies []*policy) {
	if !r.plain || e.Target.Outside() {
		return nil
	}
	subject := exceptionSubject(e)
	if openings := openingsIn(v, p, e, r); len(openings) > 0 {
		for shard, peers := range r.admitted(v, e.Source) {
			for _, o := range openings {
				one := newPolicy(v, p, naming.KindException, o.ingressName(e, shard), nil, rule{From: peers, Ports: policyPorts(o.ports)})
				one.Spec.PodSelector, one.Annotations = o.pods, o.annotations(e, subject)
				policies = append(policies, one)
			}
		}
	}
	kept := withPeers(keptForNames(v, p, e, subject, &v.Facts.Policies), func(peers []networkingv1.NetworkPolicyPeer) ([]networkingv1.NetworkPolicyPeer, bool) {
		if e.Source.Kind != records.FromTeams {
			return r.peers, true
		}
		return stillNamed(v, peers, func(from view.Placement) bool { return v.CallsFrom(e.Source, from) })
	})
	return withKept(closedTo(v, p, e), policies, kept)
}

// exceptionSubject is what the names of an exception's policies are made from. It changes with
// the source, so that kube-router never sees a rule's source replaced in place.
func exceptionSubject(e *records.Exception) string {
	s := e.Source
	sum := sha256.Sum256([]byte(strings.Join([]string{e.ID, string(s.Kind), s.Team, s.Namespace, s.Service, s.CIDR + s.Teams + s.Pods}, " ")))
	return cmp.Or(e.Target.Service, "team") + "-" + hex.EncodeToString(sum[:6])
}

// nextExpiry returns when an exception that has policies in the namespace next expires, or zero.
func nextExpiry(v view.View, p view.Placement) time.Time {
	var next time.Time
	exceptions := v.ExceptionsInto(p)
	if v.Restricted(p) {
		exceptions = append(exceptions, v.ExceptionsFrom(p)...)
	}
	for _, e := range exceptions {
		if e.ExpiresAt != nil && !e.Expired(v.Now) && (next.IsZero() || e.ExpiresAt.Before(next)) {
			next = *e.ExpiresAt
		}
	}
	return next
}

func nodePortPolicies(v view.View, p view.Placement) (policies []*policy) {
	if !v.NodePortsOpen(p) {
		return nil
	}
	for _, live := range v.Facts.Services.In(p.Name) {
		policies = append(policies, NodePortPolicies(v, p, live)...)
	}
	return policies
}

// NodePortPolicies returns those that open a Service to everyone while its namespace is isolated, or none.
func NodePortPolicies(v view.View, p view.Placement, live *facts.Service) []*networkingv1.NetworkPolicy {
	if !live.Exposed() || !v.NodePortsOpen(p) {
		return nil
	}
	profile, selector := v.Plugin(), nodePortSelector(v, live)
	problem := checkSelector(profile, p.Name, live.Name, selector)
	if problem.why != "" && !(problem.mayStay(profile) && holds(v, p, naming.KindNodePort, live.Name)) {
		return nil
	}
	ports := view.PodPorts(v.LivePorts(live))
	if len(ports) == 0 || len(selector) == 0 {
		return nil
	}
	// No peers, on purpose: behind kube-proxy an outside caller can have any address.
	// Such a rule matches all of Cilium's entities too.
	open := newPolicy(v, p, naming.KindNodePort, naming.Object(naming.KindNodePort, live.Name), selector, rule{Ports: policyPorts(ports)})
	return leaveOut(closedTo(v, p, nil), open)
}
