package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file compares other people's ingress policies with Bulkhead's over the callers that isolation admits
// by default. Policies only add up, so whichever is stricter loses.

// ownPolicy is the ingress half of a NetworkPolicy or a CiliumNetworkPolicy that is not Bulkhead's.
type ownPolicy struct {
	object   string
	pods     *metav1.LabelSelector
	isolates bool
	// allows says that it has a rule that allows anything, from pods or not.
	allows bool
	peers  []podPeer
}

// podPeer is pods that a rule allows. Nil for namespaces is the policy's own.
type podPeer struct {
	namespaces *metav1.LabelSelector
	// whole says that it allows all their pods, on every port.
	whole bool
}

func selectsAll(s *metav1.LabelSelector) bool {
	return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0
}

func (f *finder) ownPolicies(p view.Placement) (all []ownPolicy) {
	for _, live := range f.Foreign(p) {
		if policy := reach.AsRead(f.plugin.Name, live); reach.Applies(&f.plugin, policy, networkingv1.PolicyTypeIngress) == plugin.Yes {
			all = append(all, ownPlain(policy))
		}
	}
	evaluator := reach.Evaluator{Plugin: f.plugin}
	for _, policy := range f.PoliciesFor(p.Name).Others {
		if policy.Namespace != "" && policy.Group == facts.CiliumGroup && len(policy.Subjects) > 0 && !f.IsOurs(policy.Ref) && evaluator.MayEnforce(policy) {
			all = append(all, f.ownCilium(policy))
		}
	}
	return all
}

func ownPlain(policy *reach.Policy) ownPolicy {
	own := ownPolicy{object: "NetworkPolicy/" + policy.Name, pods: &policy.Spec.PodSelector, isolates: true, allows: len(policy.Spec.Ingress) > 0}
	for _, rule := range policy.Spec.Ingress {
		if len(rule.From) == 0 {
			own.peers = append(own.peers, podPeer{&metav1.LabelSelector{}, len(rule.Ports) == 0})
		}
		for _, peer := range rule.From {
			if peer.IPBlock == nil {
				own.peers = append(own.peers, podPeer{peer.NamespaceSelector, len(rule.Ports) == 0 && selectsAll(peer.PodSelector)})
			}
		}
	}
	return own
}

func (f *finder) ownCilium(policy *otherpolicy.Policy) ownPolicy {
	own := ownPolicy{object: objectOf(policy.Ref), pods: &metav1.LabelSelector{}, isolates: policy.Ingress.Isolates}
	if subject := policy.Subjects[0]; subject.Pods != nil {
		peer, _ := f.ciliumPods(&subject)
		own.pods = cmp.Or(peer.PodSelector, own.pods)
	}
	for _, rule := range policy.Ingress.Rules {
		if rule.Action != otherpolicy.Accept || len(rule.Ports) == 0 {
			continue
		}
		own.allows = true
		allPorts := slices.Contains(rule.Ports, everyPort)
		for _, peer := range rule.Peers {
			if peer.Entity == otherpolicy.All || peer.Entity == "cluster" {
				own.peers = append(own.peers, podPeer{&metav1.LabelSelector{}, allPorts})
			} else if peer.Selector != nil {
				if pods, other := f.ciliumPods(peer.Selector); other == "" {
					own.peers = append(own.peers, podPeer{pods.NamespaceSelector, allPorts && selectsAll(pods.PodSelector)})
				}
			}
		}
	}
	return own
}

// admitsFrom reports whether a peer of a policy in home has pods of a namespace.
func (f *finder) admitsFrom(peer podPeer, home, namespace string) bool {
	if peer.namespaces == nil {
		return namespace == home
	}
	return reach.Selects(peer.namespaces, f.PlaceholderPod(namespace, nil).NamespaceLabels)
}

// platformNamespaces returns those that exist.
func platformNamespaces(v view.View) (names []string) {
	for _, live := range v.Facts.Namespaces.In("") {
		if v.Trusted(v.Place(live.Name)) {
			names = append(names, live.Name)
		}
	}
	return names
}

func (f *finder) siblings(p view.Placement) []string {
	return slices.DeleteFunc(f.Namespaces(p.Team), func(name string) bool { return name == p.Name })
}

// comparePolicies reports each object once, although a CiliumNetworkPolicy can hold several policies.
func (f *finder) comparePolicies(p view.Placement) {
	policies := f.ownPolicies(p)
	var widened, opening []string
	for _, policy := range policies {
		if !slices.Contains(widened, policy.object) && f.widenedPolicy(p, policy, policies) {
			widened = append(widened, policy.object)
		}
		if !slices.Contains(opening, policy.object) && f.opensStrict(p, policy) {
			opening = append(opening, policy.object)
		}
	}
}

// widenedPolicy reports a policy whose pods admit more because their team is isolated.
func (f *finder) widenedPolicy(p view.Placement, policy ownPolicy, all []ownPolicy) bool {
	if !policy.isolates || !f.now.Isolated(p) {
		return false
	}
	var peers []podPeer
	for _, other := range all {
		if selectsAll(other.pods) || other.pods.String() == policy.pods.String() {
			peers = append(peers, only(other.peers, func(peer podPeer) bool { return peer.whole })...)
		}
	}
	refused := func(namespace string) bool {
		return !slices.ContainsFunc(peers, func(peer podPeer) bool { return f.admitsFrom(peer, p.Name, namespace) })
	}
	var added, flags []string
	if p.AdmitsPlatform() && slices.ContainsFunc(f.platform(), refused) {
		added, flags = append(added, "the platform"), append(flags, "--admit-platform=false")
	}
	if !p.Team.BlocksOwnTeam && slices.ContainsFunc(f.siblings(p), refused) {
		added, flags = append(added, "the team's other namespaces"), append(flags, "--admit-own-team=false")
	}
	// No setting parts all the pods of one namespace, so for a policy on all of them that is only mentioned.
	within := refused(p.Name)
	if within && !selectsAll(policy.pods) {
		added, flags = append(added, "every pod of this namespace"), nil
	}
	if added == nil {
		return false
	}
	lenient, closed := f.lenientServices(p, policy.pods)
	if closed {
		return false
	}
	advice := widenedAdvice(p, flags, lenient)
	if within && selectsAll(policy.pods) {
		advice = "Pods of this namespace reach each other in any case, except those of a strict service. " + advice
	}
	f.add(WidenedPolicy, Warning, p.Name, policy.object,
		"It is stricter than isolation, and policies only add up: Bulkhead also admits %s to %s, on every port. %s", strings.Join(added, " and "), podsInWords(policy.pods), advice)
	return true
}

func widenedAdvice(p view.Placement, flags, services []string) string {
	const first = "To keep its limits, give the callers that are needed exceptions, and then "
	switch {
	case flags != nil:
		return fmt.Sprintf(first+"run `bulkhead teams update %s %s`", p.Team.Name, strings.Join(flags, " "))
	case len(services) == 1:
		return fmt.Sprintf(first+"run `bulkhead services update %s/%s/%s --strict`", p.Team.Name, p.Name, services[0])
	case len(services) > 1:
		return first + "make these services strict: " + list(services) + "."
	}
	return first + "register those pods as a service, and make it strict."
}

// lenientServices returns the services whose pods a selector picks, and that are not strict. Closed says that strict services have all the pods.
func (f *finder) lenientServices(p view.Placement, pods *metav1.LabelSelector) (names []string, closed bool) {
	if selectsAll(pods) {
		return nil, false
	}
	if f.isStrict(p.Name, pods.MatchLabels) {
		return nil, true
	}
	for _, s := range f.ServicesIn(p.Name) {
		switch {
		case len(s.Selector) == 0 || !reach.Selects(pods, s.Selector):
		case f.isStrict(p.Name, s.Selector):
			closed = true
		default:
			names = append(names, s.Name)
		}
	}
	return names, closed && names == nil
}

// opensStrict reports a policy that admits what a strict team or service shuts out. Other teams have the finding OpenPolicy.
func (f *finder) opensStrict(p view.Placement, policy ownPolicy) bool {
	admitted := func(namespace string) bool {
		return slices.ContainsFunc(policy.peers, func(peer podPeer) bool { return f.admitsFrom(peer, p.Name, namespace) })
	}
	var effects []string
	severity := Warning
	if !p.AdmitsPlatform() && slices.ContainsFunc(f.platform(), admitted) {
		effects, severity = append(effects, "lets platform namespaces in, although the team does not admit the platform"), f.urgency(p.Name)
	}
	if p.Team.BlocksOwnTeam && slices.ContainsFunc(f.siblings(p), admitted) {
		effects, severity = append(effects, "lets the team's other namespaces in, although the team does not admit them"), f.urgency(p.Name)
	}
	for s := range f.Records.StrictIn(p.Name) {
		switch labels := netpol.StrictSelector(f.View, s.Namespace, s.Name); {
		case !policy.allows || len(labels) == 0 || !maySelect(policy.pods, labels):
		case reach.Selects(policy.pods, labels):
			effects, severity = append(effects, "lets callers into the strict service "+s.Name), f.urgency(p.Name)
		default:
			effects = append(effects, fmt.Sprintf("lets callers into the strict service %s, if that has any of %s", s.Name, podsInWords(policy.pods)))
		}
	}
	if effects != nil {
		f.add(StrictOpened, severity, p.Name, policy.object,
			"It is not Bulkhead's, and it %s. Policies only add up. Delete or narrow it, and make exceptions for the callers that it needs.", strings.Join(effects, "; and "))
	}
	return effects != nil
}

// maySelect reports whether a selector matches some pod that has these labels, and any others.
func maySelect(s *metav1.LabelSelector, labels map[string]string) bool {
	for key, value := range s.MatchLabels {
		if has, known := labels[key]; known && has != value {
			return false
		}
	}
	known := only(s.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		_, has := labels[r.Key]
		return has
	})
	return reach.Selects(&metav1.LabelSelector{MatchExpressions: known}, labels)
}

func podsInWords(s *metav1.LabelSelector) string {
	if selectsAll(s) {
		return "every pod"
	}
	return "the pods with " + metav1.FormatLabelSelector(s)
}
