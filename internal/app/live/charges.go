package live

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// charges looks up what connections count against, and remembers each namespace.
type charges struct {
	view  view.View
	ports map[string]sets.Set[records.Port]
}

func newCharges(v view.View) charges { return charges{v, map[string]sets.Set[records.Port]{}} }

func (c charges) of(connection traffic.Connection) traffic.Charge {
	return traffic.ChargeOf(connection, c.owner, c.serves)
}

// owner is the team, so that more namespaces bring no more room.
func (c charges) owner(namespace string) string {
	if team := c.view.Place(namespace).Team; team != nil {
		return "team " + team.Name
	}
	return namespace
}

func (c charges) serves(namespace string, port records.Port) bool {
	served, known := c.ports[namespace]
	if !known {
		served = sets.New[records.Port]()
		for _, service := range c.view.Facts.Services.In(namespace) {
			for _, p := range c.view.LivePorts(service) {
				for _, number := range p.PodPorts {
					served.Insert(records.Port{Port: number, Protocol: p.Protocol})
				}
			}
		}
		c.ports[namespace] = served
	}
	return served.Has(port)
}
