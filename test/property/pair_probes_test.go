package property

import (
	"fmt"
	"math/big"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/test/reach"
)

// pairProber is prober for connections that need both of their ends, under one enforcer.
type pairProber struct {
	probes   []pairProbe
	verdicts map[string]pairVerdict
}

type pairProbe struct {
	from, to     reach.End
	domain, port string
}

// pairVerdict has a set of probes for each thing that a policy can do.
type pairVerdict [5]big.Int

const (
	closesEgress = iota
	allowsEgress
	denies
	closesIngress
	allowsIngress
)

func newPairProbers() map[string]*pairProber {
	return map[string]*pairProber{plainOnly: newPairProber(plainOnly), onCilium: newPairProber(onCilium), adminTier: newPairProber(adminTier)}
}

func newPairProber(enforcer string) *pairProber {
	pod := func(namespace, team string, labels map[string]string) reach.End {
		end := reach.End{Namespace: namespace, NamespaceLabels: map[string]string{"kubernetes.io/metadata.name": namespace}, Labels: labels, Address: "10.244.0.9"}
		if team != "" {
			end.NamespaceLabels["bulkhead.dev/team"] = team
		}
		return end
	}
	var callers []reach.End
	for _, name := range pairNamespaces {
		callers = append(callers, pod(name, "either", selectors[0]), pod(name, "either", selectors[1]))
	}
	called := slices.Concat(callers, []reach.End{
		pod("ingress", "", nil), pod("kube-system", "", map[string]string{"k8s-app": "kube-dns"}),
		{Address: "192.0.2.1"}, {Address: "192.0.2.200"}, {Address: "198.51.100.1"}, {Address: "10.9.0.1"}, {Address: "2001:db8::1"},
		{Address: "10.0.0.1", Entities: []string{"remote-node", "kube-apiserver"}},
	})
	callers = append(callers, pod("ingress", "", selectors[0]), pod("ingress", "", selectors[1]))
	domains := map[string]string{"192.0.2.1": "a.example.com", "192.0.2.200": "b.c.example.com"}
	p := &pairProber{verdicts: map[string]pairVerdict{}}
	for _, from := range callers {
		for _, to := range called {
			for _, port := range []string{"8080", "9090", "6443", "53/UDP"} {
				c := pairProbe{from, to, domains[to.Address], port}
				if enforcer == onCilium {
					c.from, c.to = from.OnCilium(), to.OnCilium()
				}
				p.probes = append(p.probes, c)
			}
		}
	}
	return p
}

// under knows of no CiliumNetworkPolicy that allows ingress, since no exception of these tests needs one.
func (c pairProbe) under(o kinds.Object) (does [5]bool) {
	if custom, isCustom := o.(*unstructured.Unstructured); isCustom {
		evaluate, deniesEntry := reach.CiliumExit, reach.CiliumDenies
		if o.GetNamespace() == "" {
			evaluate, deniesEntry = reach.ClusterExit, reach.ClusterDenies
		}
		exit := evaluate(custom, c.from, c.to, c.domain, c.port)
		return [5]bool{closesEgress: exit.Closes, allowsEgress: exit.Allows, denies: exit.Denies || deniesEntry(custom, c.from, c.to)}
	}
	policy := []networkingv1.NetworkPolicy{*o.(*networkingv1.NetworkPolicy)}
	closed := slices.Clone(policy)
	closed[0].Spec.Ingress, closed[0].Spec.Egress = nil, nil
	does[closesEgress] = !reach.Leaves(closed, c.from, c.to, c.port)
	does[allowsEgress] = does[closesEgress] && reach.Leaves(policy, c.from, c.to, c.port)
	does[closesIngress] = !reach.Allowed(closed, c.from, c.to, c.port)
	does[allowsIngress] = does[closesIngress] && reach.Allowed(policy, c.from, c.to, c.port)
	return does
}

func (p *pairProber) evaluate(o kinds.Object) pairVerdict {
	key := o.GetNamespace() + specOf(o)
	v, known := p.verdicts[key]
	if known {
		return v
	}
	for i, c := range p.probes {
		for effect, does := range c.under(o) {
			if does {
				v[effect].SetBit(&v[effect], i, 1)
			}
		}
	}
	p.verdicts[key] = v
	return v
}

func pairPolicies(f *facts.Facts) []kinds.Object {
	policies := kinds.Objects(f.ClusterPolicies().In(""))
	for _, name := range pairNamespaces {
		policies = slices.Concat(policies, kinds.Objects(f.Policies.In(name)), kinds.Objects(f.CiliumPolicies().In(name)))
	}
	return policies
}

func (p *pairProber) blocked(f *facts.Facts) *big.Int {
	var sum pairVerdict
	for _, policy := range pairPolicies(f) {
		v := p.evaluate(policy)
		for effect := range v {
			sum[effect].Or(&sum[effect], &v[effect])
		}
	}
	blocked := new(big.Int).AndNot(&sum[closesEgress], &sum[allowsEgress])
	blocked.Or(blocked, &sum[denies])
	return blocked.Or(blocked, new(big.Int).AndNot(&sum[closesIngress], &sum[allowsIngress]))
}

// example describes one connection of a set, or is "" for the empty set.
func (p *pairProber) example(set *big.Int) string {
	if set.Sign() == 0 {
		return ""
	}
	c := p.probes[set.TrailingZeroBits()]
	return fmt.Sprintf("%s %v to %s %v %s %s on port %s", c.from.Namespace, c.from.Labels, c.to.Namespace, c.to.Labels, c.to.Address, c.domain, c.port)
}
