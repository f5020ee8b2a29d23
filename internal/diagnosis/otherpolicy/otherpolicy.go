// Package otherpolicy reads the kinds of policy beside NetworkPolicy into one form: Cilium's, the admin tier's, and,
// only as far as whom they may select, those of Calico, Antrea and AWS. It knows nothing of any connection or plugin.
package otherpolicy

import (
	"encoding/json"
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
)

// Ref names a policy of any kind.
type Ref struct {
	// Kind is empty for a NetworkPolicy. It includes the group where the kind alone would be ambiguous.
	Kind string
	// Namespace is empty for a cluster-wide policy.
	Namespace, Name string
	Object          metav1.Object
}

// String returns the kind, or "policy", and the name.
func (r Ref) String() string {
	kind := r.Kind
	if kind == "" {
		kind = "policy"
	}
	if r.Namespace == "" {
		return kind + " " + r.Name
	}
	return kind + " " + r.Namespace + "/" + r.Name
}

// Tier says when a policy is consulted.
type Tier int

// The tiers, in the order in which they decide.
const (
	// UnknownTier is that of a kind that is not evaluated. It may overrule all others.
	UnknownTier Tier = iota
	Admin
	// Normal is the tier of NetworkPolicies. Within it, a Deny beats an Accept.
	Normal
	Baseline
)

// Action is what a rule does to the connections that it matches.
type Action string

// The actions.
const (
	Accept Action = "Accept"
	Deny   Action = "Deny"
	// Pass skips the rest of the tier.
	Pass Action = "Pass"
)

// Policy is the part of an object that applies to one set of pods.
type Policy struct {
	Ref
	Group    string
	Tier     Tier
	Priority int32
	// Subjects select pods, in the policy's namespace if it has one. Any of them is enough.
	Subjects []Selector
	// Nodes says that it may apply to the nodes themselves, which is not evaluated.
	Nodes           bool
	Ingress, Egress Direction
	// SelectsNodes says that a rule picks nodes by their labels. Cilium rejects such a policy unless an option is on.
	SelectsNodes bool
}

// Direction is what a policy says of the connections into its pods, or of those out of them.
type Direction struct {
	Rules []Rule
	// Lookups are the names that Cilium's DNS proxy sees the pods look up. It learns the addresses of no others.
	Lookups []Domain
	// Isolates says that what no rule accepts is blocked.
	Isolates bool
	// Opaque, if set, says why the rules are not all there is. It follows the policy's name in a sentence.
	Opaque string
}

// Applies reports whether the policy says anything of this direction.
func (d *Direction) Applies() bool { return len(d.Rules) > 0 || d.Isolates || d.Opaque != "" }

// Rule matches a connection if any of its peers does, on any of its ports.
type Rule struct {
	Action Action
	Peers  []Peer
	Ports  []Port
	// Lookups says that Cilium learns domains' addresses from its peers' answers.
	Lookups bool
	// Opaque, if set, names a further condition that is not evaluated.
	Opaque string
}

// Selector selects pods. A nil part selects all.
type Selector struct{ Namespaces, Pods *metav1.LabelSelector }

// Peer is the other end of a rule. Just one of Selector, Entity, Domain and Range is set.
type Peer struct {
	Selector *Selector
	Entity   Entity
	Domain   Domain
	Range    netip.Prefix
	Except   []netip.Prefix
	// Opaque, if set, says that only some of these are meant, and names what decides which.
	Opaque string
}

// Entity is a class of ends, by Cilium's name.
type Entity string

// The entities that are needed outside Cilium's kinds too.
const (
	All        Entity = "all"
	World      Entity = "world"
	Host       Entity = "host"
	RemoteNode Entity = "remote-node"
	APIServer  Entity = "kube-apiserver"
	Ingress    Entity = "ingress"
)

// Port is a range of ports, or a port's name. An empty Protocol stands for all.
type Port struct {
	Protocol    string
	First, Last int32
	Name        string
	// Opaque is as in Rule.
	Opaque string
}

// everyPort begins below any real port, so that it also holds a number that stands for the ports which no rule names.
func everyPort(protocol string) Port { return Port{Protocol: protocol, First: -1, Last: 65535} }

const unknownField = "has a field that Bulkhead does not know"

// Parse reads an object of one of facts.PolicyKinds. What it does not understand is marked as opaque.
func Parse(o *unstructured.Unstructured) []*Policy {
	kind := o.GroupVersionKind()
	base := Policy{Ref: Ref{Kind: kind.Kind, Namespace: o.GetNamespace(), Name: o.GetName(), Object: o}, Group: kind.Group}
	switch kind.Group {
	case facts.CiliumGroup:
		return parseCilium(base, o)
	case facts.AdminTierGroup:
		return []*Policy{parseAdmin(base, o)}
	}
	base.Kind = kind.GroupKind().String()
	return []*Policy{parseVendor(base, o)}
}

// Unread stands for the policies of a kind that the cluster defines, and that Bulkhead cannot list.
func Unread(kind facts.PolicyKind) *Policy {
	p := &Policy{Ref: Ref{Kind: kind.Kind}, Group: kind.Group}
	return p.opaqueForAll("the cluster may have " + kind.String() + ", which Bulkhead cannot read and does not evaluate")
}

// decode reports whether the value fits the type at all, and whether the type has all of its fields.
func decode(value, into any) (fits, complete bool) {
	text, err := json.Marshal(value)
	if err != nil {
		return false, false
	}
	unknown, err := strictjson.UnmarshalStrict(text, into)
	return err == nil, err == nil && len(unknown) == 0
}

// opaque marks both directions as not fully understood.
func (p *Policy) opaque(why string) *Policy {
	p.Ingress.Opaque = why
	p.Egress.Opaque = why
	return p
}

// opaqueForAll is opaque for a policy of which not even the subject is known.
func (p *Policy) opaqueForAll(why string) *Policy {
	p.Subjects = []Selector{{}}
	return p.opaque(why)
}
