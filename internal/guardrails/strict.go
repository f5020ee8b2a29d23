package guardrails

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// protectStrictness adds to protectObjects, whose variables it uses. Only system admins make a team strict,
// so a tenant's policy must not admit whom that shuts out.
func protectStrictness(v view.View, g *records.Guardrails, spec *admissionv1.ValidatingAdmissionPolicySpec) {
	for _, limit := range []struct {
		name, whom string
		left       peers
		holds      func(view.Placement) bool
	}{
		{"blocksPlatform", "the platform", teamAlone, func(p view.Placement) bool { return !p.AdmitsPlatform() }},
		{"blocksOwnTeam", "its team's other namespaces", namespaceAndPlatform, func(p view.Placement) bool { return p.Team != nil && p.Team.BlocksOwnTeam }},
	} {
		variables, some := listedPlacements(v, limit.name, limit.name+"Differs", func(p view.Placement) bool { return limit.holds(p) && v.Isolated(p) })
		if !some {
			continue
		}
		peer, _ := provenPeer(v, limit.left)
		spec.Variables = slices.Concat(spec.Variables, variables)
		// The other validations refuse a rule of any other shape. A NetworkPolicy's spec is among ciliumRules too.
		spec.Validations = append(spec.Validations, denyUnless(g, `!(request.resource.resource in ["networkpolicies", "ciliumnetworkpolicies"]) ||
			!variables.`+limit.name+` || variables.ciliumRules[0] == variables.ciliumRules[1] ||
			variables.ciliumRules[0].all(s, !has(s.ingress) || s.ingress.all(r,
				(!has(r.from) || r.from.all(p, `+peer+`)) &&
				(!has(r.fromEndpoints) || r.fromEndpoints.all(p, `+provenEndpoints(v, limit.left)+`))))`,
			"This namespace is strict, so it admits "+limit.whom+" only through exceptions, and a policy cannot add that. "+askForAnException))
	}
}
