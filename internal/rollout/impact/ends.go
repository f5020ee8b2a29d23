package impact

import (
	"net/netip"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file finds the pods and addresses that stand for an end of a declared connection.

type endCache struct {
	namespaces       map[string][]reach.End
	nodes, apiServer []reach.End
	// nodeAddresses is nil until it is first needed.
	nodeAddresses map[netip.Addr]bool
	// exits holds, by namespace, what its egress rules tell apart.
	exits map[string]*exits
	// blocked is nil until it is first needed.
	blocked    []netip.Prefix
	teams      map[teamsKey][]caller
	portStarts map[side][]int32
}

// running returns one end for each workload of a namespace.
func (c *Comparison) running(namespace string) (ends []reach.End) {
	for _, pod := range c.Pods(namespace) {
		e := c.after.PodEnds(pod)[0]
		// It stands for its workload's other pods too, on any node.
		e.Name, e.Node = "", ""
		ends = append(ends, e)
	}
	return ends
}

// selected returns the workloads that a selector selects or, if there are none, a pod with just its labels.
func (c *Comparison) selected(namespace string, selector map[string]string) []reach.End {
	ends := slices.DeleteFunc(c.running(namespace), func(e reach.End) bool { return !reach.HasLabels(e.Labels, selector) })
	if len(ends) == 0 {
		return []reach.End{c.after.PlaceholderPod(namespace, selector)}
	}
	return ends
}

// everyPod returns a namespace's workloads, and a pod for each Service that has none. It is never empty.
func (c *Comparison) everyPod(namespace string) []reach.End {
	if ends, known := c.ends.namespaces[namespace]; known {
		return ends
	}
	ends := c.running(namespace)
	workloads := len(ends)
	for _, s := range c.services(namespace) {
		if len(s.Selector) > 0 && !slices.ContainsFunc(ends[:workloads], func(e reach.End) bool { return reach.HasLabels(e.Labels, s.Selector) }) {
			ends = append(ends, c.after.PlaceholderPod(namespace, s.Selector))
		}
	}
	if len(ends) == 0 {
		ends = []reach.End{c.after.PlaceholderPod(namespace, nil)}
	}
	if c.ends.namespaces == nil {
		c.ends.namespaces = map[string][]reach.End{}
	}
	c.ends.namespaces[namespace] = ends
	return ends
}

// services returns a namespace's services as packets see them: they follow the Kubernetes Service, whatever
// a record states. A record counts only where the Service selects nothing, and then in both worlds.
func (c *Comparison) services(namespace string) []view.Service {
	services := c.before.ServicesIn(namespace)
	for _, s := range c.after.ServicesIn(namespace) {
		if s.Record != c.before.Records.Service(namespace, s.Name) && (s.Live == nil || len(s.Live.Selector) == 0) {
			services = append(services, s)
		}
	}
	unrecorded := view.View{Records: &records.Snapshot{}, Facts: c.after.Facts}
	for i, s := range services {
		if s.Live != nil && s.Record != nil {
			services[i] = unrecorded.Service(namespace, s.Name)
			if services[i].Selector == nil {
				services[i].Selector = s.Selector
			}
		}
	}
	return services
}

// podPorts returns the ports of a pod that a service's port leads to.
func podPorts(port view.ServicePort) func(reach.End) []int32 {
	return func(pod reach.End) []int32 {
		if number := pod.PortNamed(port.TargetName, port.Protocol); port.TargetName != "" && number != 0 {
			return []int32{number}
		}
		return port.PodPorts
	}
}

func (c *Comparison) anyNode() []reach.End {
	if c.ends.nodes == nil {
		c.ends.nodes = append(c.after.AnyNode(), c.unlistedNodes()...)
	}
	return c.ends.nodes
}

// maxUnlisted bounds the addresses that stand for those which the nodes' status lacks. Each would need an exception of its own.
const maxUnlisted = 32

// unlistedNodes returns the nodes at those addresses, the first and the last ones if there are many.
func (c *Comparison) unlistedNodes() (ends []reach.End) {
	sources := c.after.UnlistedSources()
	for i, s := range sources {
		if i < maxUnlisted/2 || i >= len(sources)-maxUnlisted/2 {
			ends = append(ends, reach.End{Kind: reach.Node, Address: s.Address})
		}
	}
	return ends
}

func (c *Comparison) apiServer() []reach.End {
	if c.ends.apiServer == nil {
		c.ends.apiServer = c.after.APIServer()
	}
	return c.ends.apiServer
}

func ciliumIngress() []reach.End { return []reach.End{{Kind: reach.CiliumIngress}} }

var everywhere = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}

func (c *Comparison) isNode(address netip.Addr) bool {
	if c.ends.nodeAddresses == nil {
		c.ends.nodeAddresses = map[netip.Addr]bool{}
		for _, node := range c.after.Facts.Nodes.In("") {
			for _, address := range node.Addresses {
				c.ends.nodeAddresses[address] = true
			}
		}
	}
	return c.ends.nodeAddresses[address]
}

// outside returns one address for each part of a range that the namespace's policies can tell from the others.
// Such a part starts where the range starts, or where a block starts or ends.
func (c *Comparison) outside(within netip.Prefix, namespace string) (ends []reach.End) {
	starts := []netip.Addr{within.Masked().Addr()}
	for _, block := range slices.Concat(c.before.Ranges(namespace), c.after.Ranges(namespace)) {
		if !block.IsSingleIP() || !c.isNode(block.Addr()) {
			starts = append(starts, block.Masked().Addr(), facts.LastAddress(block).Next())
		}
	}
	slices.SortFunc(starts, netip.Addr.Compare)
	for _, address := range slices.Compact(starts) {
		for c.isNode(address) && within.Contains(address.Next()) {
			address = address.Next()
		}
		if within.Contains(address) {
			ends = append(ends, reach.End{Kind: reach.Outside, Address: address})
		}
	}
	return ends
}

// anyOutside returns addresses that stand for all callers outside the cluster, in the families that a service has.
func (c *Comparison) anyOutside(s view.Service) (ends []reach.End) {
	own := []netip.Addr{netip.IPv4Unspecified()}
	if s.Live != nil && len(s.Live.ClusterIPs) > 0 {
		own = s.Live.ClusterIPs
	}
	for _, family := range everywhere {
		if slices.ContainsFunc(own, family.Contains) {
			ends = append(ends, c.outside(family, s.Namespace)...)
		}
	}
	return ends
}
