package guardrails

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

func hasQuarantines(v view.View) bool { return v.Records.Count(records.KindQuarantine) > 0 }

// protectQuarantines refuses a policy that allows anything where pods are quarantined. It takes a service's whole namespace,
// since pods can have the labels of two selectors. It is apart from protectObjects, which is large and slow to store.
func protectQuarantines(v view.View, g *records.Guardrails) *admissionPolicy {
	var places []string
	for q := range v.Records.Quarantines("") {
		if q.WholeTeam() {
			places = append(places, q.Team)
		} else {
			places = append(places, "/"+q.Namespace)
		}
	}
	slices.Sort(places)
	cilium := facts.CiliumPolicyKind()
	p := newAdmissionPolicy(v, naming.KindGuardrail, "bulkhead-protect-quarantines", hasTeamLabel(),
		WritesTo(networkingv1.GroupName, "v1", "networkpolicies"), WritesTo(cilium.Group, cilium.Version, "ciliumnetworkpolicies"))
	p.Spec.MatchConditions = othersWrites(v)
	p.Spec.Variables = slices.Concat(pagedList("places", slices.Compact(places)), []admissionv1.Variable{
		variable("quarantined", `variables.places.exists(page,
			page.contains(";" + namespaceObject.metadata.labels[%s] + ";") || page.contains(";/" + request.namespace + ";"))`, literal(naming.TeamLabel)),
		variable("after", "dyn(object)"), variable("before", "dyn(oldObject)"),
	}, ciliumVariables(), exemptVariables(v, g, nil))
	// A NetworkPolicy has its rules under the same keys as Cilium's.
	p.Spec.Validations = []admissionv1.Validation{denyUnless(g, `!variables.quarantined || variables.ciliumRules[0] == variables.ciliumRules[1] ||
		variables.ciliumRules[0].all(s, (!has(s.ingress) || size(s.ingress) == 0) && (!has(s.egress) || size(s.egress) == 0))`,
		"Pods in this namespace are quarantined, so a policy that allows anything cannot be added or changed until that is lifted. It can be deleted. See: bulkhead quarantine list.")}
	return p
}
