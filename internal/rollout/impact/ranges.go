package impact

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file finds the ports that stand for a range of them.

// portsIn returns a number for each part of a port or range that the policies between two namespaces can tell from the others.
// The target is "" for one that is not pods.
func (c *Comparison) portsIn(p records.Port, source, target string) []int32 {
	numbers := []int32{p.Port}
	if p.EndPort == 0 {
		return numbers
	}
	starts := slices.Concat(c.portStarts(source, egress), c.portStarts(target, ingress))
	if target != "" {
		// Other people's policies may name a pod's port.
		for _, pod := range c.Pods(target) {
			for _, own := range pod.Ports {
				starts = append(starts, own.ContainerPort, own.ContainerPort+1)
			}
		}
	}
	for _, number := range starts {
		if p.Port < number && number <= p.EndPort {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

type side struct {
	namespace string
	direction
}

// portStarts returns the first number of each range of ports in a namespace's rules, and the first after it, in either world.
func (c *Comparison) portStarts(namespace string, d direction) []int32 {
	starts, known := c.ends.portStarts[side{namespace, d}]
	if known || namespace == "" {
		return starts
	}
	for _, port := range slices.Concat(d.portsOf(c.before.PoliciesFor(namespace)), d.portsOf(c.after.PoliciesFor(namespace))) {
		starts = append(starts, port.Port, max(port.Port, port.EndPort)+1)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	c.ends.portStarts[side{namespace, d}] = starts
	return starts
}

// portsOf returns the ports and ranges that the policies' rules name. One that is given by its name has the number 0.
func (d direction) portsOf(policies reach.Policies) (ports []records.Port) {
	add := func(named []networkingv1.NetworkPolicyPort) {
		for _, p := range named {
			if p.Port == nil || p.Protocol == nil {
				continue
			}
			port := records.Port{Port: p.Port.IntVal, Protocol: string(*p.Protocol)}
			if p.EndPort != nil {
				port.EndPort = *p.EndPort
			}
			ports = append(ports, port)
		}
	}
	for _, p := range policies.Plain {
		if d == ingress {
			for _, rule := range p.Spec.Ingress {
				add(rule.Ports)
			}
			continue
		}
		for _, rule := range p.Spec.Egress {
			add(rule.Ports)
		}
	}
	for _, p := range policies.Others {
		for _, rule := range d.of(p).Rules {
			for _, port := range rule.Ports {
				ports = append(ports, records.Port{Port: port.First, EndPort: port.Last, Protocol: port.Protocol})
			}
		}
	}
	return ports
}
