// Package netpol renders isolation and restricted egress as plain NetworkPolicies, which every network plugin understands, and as
// Cilium's or the admin tier's policies for what only those can say. It orders the writes so that a change leaves no gap. It is pure.
package netpol

import (
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Renderer renders the policies of a namespace in both directions, and the admin tier's for all teams.
type Renderer struct{}

// Render implements plan.Renderer.
func (Renderer) Render(v view.View, key plan.Key) plan.Output {
	if key == plan.AdminTier() {
		return renderAdminTier(v)
	}
	if key.Scope != plan.ScopeNamespace {
		return plan.Output{}
	}
	p := v.Place(key.Name)
	wanted := append(kinds.Objects(wantedPolicies(v, p)), kinds.Objects(wantedCilium(v, p))...)
	out, blocking, quarantine := wantedEgress(v, p), wantedBlocking(v, p), quarantineOf(v, p)
	steps := bothDirections(v, p, policySteps(v, p, wanted, quarantine), egressSteps(v, p, out, blocking, quarantine))
	return plan.Output{Wanted: slices.Concat(wanted, out, blocking, quarantine.wanted), Steps: quarantine.around(v, p, steps), Expiry: nextExpiry(v, p)}
}
