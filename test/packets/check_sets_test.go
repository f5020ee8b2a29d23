package packets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/bulkhead-dev/bulkhead/api"
)

// policySet is what is put on a stage: Bulkhead's policies, by way of its API, and other people's.
type policySet struct {
	*stage
	random
	number      int
	switches    []api.TeamPatch
	exceptions  []api.NewException
	foreign     []*networkingv1.NetworkPolicy
	others      []otherPolicy
	strict      []backedService
	quarantines []api.NewQuarantine

	// undo removes what put has added.
	undo []func() error
}

func (st *stage) policySet(d random, number int) *policySet {
	p := &policySet{stage: st, random: d, number: number}
	for range st.teams {
		p.switches = append(p.switches, api.TeamPatch{
			Isolation: pick(d, api.IsolationOn, api.IsolationOn, api.IsolationOff),
			NodePorts: pick(d, api.TeamNodePortsInherit, api.TeamNodePortsOpen, api.TeamNodePortsClosed),
		})
	}
	p.exceptions = several(d, 0, 3, p.exception)
	p.others = p.otherPolicies()
	p.foreign = several(d, 2, max(2, 7-len(p.others)), p.policy)
	for i, policy := range p.foreign {
		policy.Name = fmt.Sprintf("set-%d-%d", number, i)
	}
	p.restrictSome()
	p.spanTeams()
	p.closeSome()
	return p
}

// restrictSome restricts one team in four, and gives it exceptions to targets outside the teams.
func (p *policySet) restrictSome() {
	for i, team := range p.teams {
		p.switches[i].Egress = api.EgressOpen
		if !p.oneIn(4) {
			continue
		}
		p.switches[i].Egress = api.EgressRestricted
		p.exceptions = append(p.exceptions, several(p.random, 1, 3, func() api.NewException {
			return api.NewException{
				Source: pick(p.random, fromTeam(team), api.Source{Kind: api.SourceKindService, Team: team, Service: "web"}),
				Target: pick(p.random, toRange(p.block(16).String()), toInternet, toNamespace(p.namespaces[len(p.namespaces)-1])),
				Ports:  pick(p.random, nil, both(int32(pick(p.random, answered...)))),
			}
		})...)
	}
}

func (p *policySet) exception() api.NewException {
	ofTeams := slices.DeleteFunc(slices.Clone(p.services), func(v backedService) bool { return p.teamOf[v.Namespace] == "" })
	to := pick(p.random, ofTeams...)
	from := pick(p.random, slices.DeleteFunc(ofTeams, func(v backedService) bool { return p.teamOf[v.Namespace] == p.teamOf[to.Namespace] })...)
	e := api.NewException{Target: api.Target{Team: p.teamOf[to.Namespace]}, Source: pick(p.random,
		api.Source{Kind: api.SourceKindService, Team: p.teamOf[from.Namespace], Service: from.Name},
		api.Source{Kind: api.SourceKindNamespace, Namespace: from.Namespace},
		fromTeam(p.teamOf[from.Namespace]),
		api.Source{Kind: api.SourceKindCidr, Cidr: p.block(16).String()},
		api.Source{Kind: api.SourceKindNodes},
		api.Source{Kind: api.SourceKindAny},
	)}
	e.Ports = both(int32(pick(p.random, answered...)))
	if !p.oneIn(3) {
		e.Target.Service = to.Name
		e.Ports = pick(p.random, nil, both(80), both(90))
	}
	if e.Ports != nil && p.oneIn(2) {
		e.Ports = []api.Port{pick(p.random, e.Ports...)}
	}
	return e
}

func (p *policySet) policy() *networkingv1.NetworkPolicy {
	const in, out = networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress
	policy := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: pick(p.random, p.namespaces...)}}
	spec := &policy.Spec
	// The types are chosen apart from the rules: a type without rules denies all, rules
	// without their type count for nothing, and the API server fills in missing types.
	spec.PodSelector = *p.selector(podLabels)
	spec.PolicyTypes = pick(p.random, [][]networkingv1.PolicyType{nil, {in}, {in}, {out}, {out}, {in, out}}...)
	spec.Ingress = several(p.random, 0, 3, func() networkingv1.NetworkPolicyIngressRule {
		return networkingv1.NetworkPolicyIngressRule{From: several(p.random, 0, 3, p.peer), Ports: several(p.random, 0, 2, p.port)}
	})
	spec.Egress = several(p.random, 0, 3, func() networkingv1.NetworkPolicyEgressRule {
		return networkingv1.NetworkPolicyEgressRule{To: several(p.random, 0, 3, p.peer), Ports: several(p.random, 0, 2, p.port)}
	})
	return policy
}

func (p *policySet) selector(values map[string][]string) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for range pick(p.random, 0, 1, 1, 1, 2) {
		key := pick(p.random, slices.Sorted(maps.Keys(values))...)
		value := func() string { return pick(p.random, values[key]...) }
		r := metav1.LabelSelectorRequirement{Key: key, Operator: pick(p.random, "",
			metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)}
		switch r.Operator {
		case "":
			selector.MatchLabels[key] = value()
			continue
		case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
			r.Values = several(p.random, 1, 2, value)
		}
		selector.MatchExpressions = append(selector.MatchExpressions, r)
	}
	return selector
}

func (p *policySet) namespaceSelector() *metav1.LabelSelector {
	namespaces := maps.Clone(namespaceLabels)
	namespaces[corev1.LabelMetadataName] = p.namespaces
	namespaces["bulkhead.dev/team"] = p.teams
	return p.selector(namespaces)
}

func (p *policySet) peer() networkingv1.NetworkPolicyPeer {
	switch p.IntN(4) {
	case 0:
		return networkingv1.NetworkPolicyPeer{PodSelector: p.selector(podLabels)}
	case 1:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: p.namespaceSelector()}
	case 2:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: p.namespaceSelector(), PodSelector: p.selector(podLabels)}
	}
	return networkingv1.NetworkPolicyPeer{IPBlock: p.ipBlock()}
}

func (p *policySet) ipBlock() *networkingv1.IPBlock {
	whole := p.block(0)
	block := &networkingv1.IPBlock{CIDR: whole.String()}
	for range 3 {
		if hole := p.block(16); hole.Bits() > whole.Bits() && whole.Overlaps(hole) {
			block.Except = append(block.Except, hole.String())
		}
	}
	return block
}

// block returns a range around someone's address.
func (p *policySet) block(fewestBits int) netip.Prefix {
	node := pick(p.random, cluster.Nodes[:]...)
	address := pick(p.random, pick(p.random, p.pods...).Address, pick(p.random, cluster.Outside[:]...).Address, pick(p.random, node.Address, node.TunnelAddress()))
	return netip.PrefixFrom(address, max(fewestBits, pick(p.random, 0, 0, 16, 24, 26, 32, 32))).Masked()
}

func (p *policySet) port() (port networkingv1.NetworkPolicyPort) {
	protocol := pick(p.random, protocols...)
	if protocol != corev1.ProtocolTCP || p.oneIn(2) {
		port.Protocol = &protocol
	}
	switch p.IntN(6) {
	case 0: // every port of the protocol
	case 1:
		admin := "admin-" + strings.ToLower(string(protocol))
		port.Port = new(intstr.FromString(pick(p.random, admin, admin, admin, "admin-tcp", "metrics", "metrics", "unknown")))
	case 2:
		// Each end lies on an answering port, or just misses one.
		bounds := pick(p.random, [][2]int32{{1, 80}, {80, 8079}, {81, 8080}, {8080, 9090}, {8081, 65535}, {9090, 9090}}...)
		port.Port, port.EndPort = new(intstr.FromInt32(bounds[0])), &bounds[1]
	default:
		// 90 is only a Service's port, and so opens nothing.
		port.Port = new(intstr.FromInt32(pick[int32](p.random, 80, 90, 8080, 8080, 9090)))
	}
	return port
}

// put does not wait for the cluster.
func (p *policySet) put(ctx context.Context) error {
	for i, patch := range p.switches {
		if err := succeeded(bulkhead.API.UpdateTeamWithResponse(ctx, p.teams[i], nil, patch)); err != nil {
			return err
		}
	}
	for _, e := range p.exceptions {
		r, err := bulkhead.API.CreateExceptionWithResponse(ctx, nil, e)
		if err == nil && r.StatusCode() == http.StatusConflict {
			continue // The same one was drawn twice.
		}
		if err := succeeded(r, err); err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { return succeeded(bulkhead.API.DeleteExceptionWithResponse(ctx, r.JSON201.ID, nil)) })
	}
	for _, policy := range p.foreign {
		policies := cluster.Kube.NetworkingV1().NetworkPolicies(policy.Namespace)
		if _, err := policies.Create(ctx, policy, metav1.CreateOptions{}); err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { return policies.Delete(ctx, policy.Name, metav1.DeleteOptions{}) })
	}
	for _, policy := range p.others {
		remove, err := policy.create(ctx)
		if err != nil {
			return err
		}
		p.undo = append(p.undo, remove)
	}
	return p.putClosed(ctx)
}

func (p *policySet) remove() (err error) {
	for _, undo := range p.undo {
		err = errors.Join(err, undo())
	}
	p.undo = nil
	return err
}

// describe returns what a failure's reader needs of some namespaces.
func (p *policySet) describe(ctx context.Context, namespaces ...string) string {
	var text strings.Builder
	for _, name := range namespaces {
		namespace, err := cluster.Kube.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		policies, listErr := cluster.Kube.NetworkingV1().NetworkPolicies(name).List(ctx, metav1.ListOptions{})
		if err := errors.Join(err, listErr); err != nil {
			return err.Error()
		}
		fmt.Fprintln(&text, "namespace", name, namespace.Labels)
		for _, pod := range p.pods {
			if pod.Spec.Namespace == name {
				fmt.Fprintln(&text, "  pod", pod.Spec.Name, pod.Address, pod.Spec.Labels, pod.Spec.Declare)
			}
		}
		for _, policy := range policies.Items {
			spec, _ := json.Marshal(policy.Spec)
			fmt.Fprintf(&text, "  policy %s %s\n", policy.Name, spec)
		}
	}
	for _, policy := range p.others {
		if policy.namespace == "" || slices.Contains(namespaces, policy.namespace) {
			spec, _ := json.Marshal(policy.spec)
			fmt.Fprintf(&text, "%s %s/%s %s\n", policy.kind.Name, policy.namespace, policy.name, spec)
		}
	}
	for _, e := range p.exceptions {
		fmt.Fprintf(&text, "exception %+v -> %+v %v\n", e.Source, e.Target, e.Ports)
	}
	return text.String()
}
