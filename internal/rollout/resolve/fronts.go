package resolve

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
)

// Fronts holds the Services that select pods, by each address and name that leads to them.
type Fronts map[string][]*facts.Service

// FrontsOf reads every Service of the cluster.
func FrontsOf(f *facts.Facts) Fronts {
	found := Fronts{}
	f.Services.Find(func(s *facts.Service) bool {
		if len(s.Selector) == 0 {
			return false
		}
		names := append(slices.Clip(s.Hostnames), facts.ServiceHost(s.Namespace, s.Name))
		for _, address := range slices.Concat(s.ExternalIPs, s.ClusterIPs) {
			names = append(names, address.String())
		}
		for _, name := range names {
			found[name] = append(found[name], s)
		}
		return false
	})
	return found
}

// Controllers returns the Services that have an address in a route's status. Their pods are taken to serve it.
func (f Fronts) Controllers(r facts.Route) (controllers []*facts.Service) {
	for _, address := range r.Addresses {
		for _, s := range f[address] {
			if !slices.Contains(controllers, s) {
				controllers = append(controllers, s)
			}
		}
	}
	return controllers
}
