package guardrails

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file keeps tenants from widening a restricted team's egress. None of it is rendered for a cluster that uses no egress.

const askForAWayOut = "Its own team and DNS are allowed already. To reach anything else, ask for an exception in Bulkhead's page, or with: bulkhead exceptions create TEAM/SERVICE TARGET."

func usesEgress(v view.View) bool {
	return v.Records.HasRestricted() || len(v.Records.Settings().BlockedRanges) > 0
}

// protectRestriction adds to protectObjects, whose variables it uses. A tenant's rule may repeat what every
// restricted pod is allowed. It may not repeat an exception, which it would outlast.
func protectRestriction(v view.View, g *records.Guardrails, spec *admissionv1.ValidatingAdmissionPolicySpec) {
	if !v.Records.HasRestricted() {
		return
	}
	restricted, some := listedPlacements(v, "restricted", "unusualEgress", v.Restricted)
	if !some {
		return
	}
	spec.Variables = slices.Concat(spec.Variables, restricted, []admissionv1.Variable{dnsVariable(v)})
	ownPeer, _ := provenPeer(v, teamAlone)
	spec.Validations = append(spec.Validations,
		// Cilium applies egress rules whatever policyTypes says.
		denyUnless(g, `request.resource.resource != "networkpolicies" || request.operation == "DELETE" ||
			!has(variables.after.spec.egress) || !variables.restricted ||
			variables.before != null && variables.before.spec == variables.after.spec ||
			variables.after.spec.egress.all(r, has(r.to) && size(r.to) > 0 && r.to.all(p, `+ownPeer+` || `+dnsPeer(v)+`))`,
			"This namespace's egress is restricted, and policies only add up, so a NetworkPolicy may let pods reach only their own team and the cluster's DNS servers. "+
				"Remove its egress rules, or give each a to that names the team by "+naming.TeamLabel+" or its namespaces by "+corev1.LabelMetadataName+". "+askForAWayOut),
		// Cilium believes the answers that pass a DNS rule, so a team's own server could give an allowed domain any address.
		denyUnless(g, `request.resource.resource != "ciliumnetworkpolicies" || request.operation == "DELETE" || !variables.restricted ||
			variables.ciliumRules[0] == variables.ciliumRules[1] ||
			variables.ciliumRules[0].all(s, !has(s.egress) || s.egress.all(r, size(r) == 0 ||
				r.all(field, field in ["toEndpoints", "toPorts", "icmps", "authentication"]) &&
				has(r.toEndpoints) && size(r.toEndpoints) > 0 && r.toEndpoints.all(p, `+provenEndpoints(v, teamAlone, dnsEndpoints())+`) &&
				(!has(r.toPorts) || r.toPorts.all(t, !has(t.rules) || !has(t.rules.dns)) || r.toEndpoints.all(p, `+dnsEndpoints()+`))))`,
			"This namespace's egress is restricted, and policies only add up, so a CiliumNetworkPolicy may let pods reach only their own team and the cluster's DNS servers. "+
				"Remove its egress rules, or give each toEndpoints within the team and no other target, such as a domain, an entity or a range. "+
				"Only the cluster's DNS servers may have a DNS rule. To narrow what pods reach, use egressDeny. "+askForAWayOut))
}

// dnsVariable lists the DNS servers. Each has ports, and either a namespace and labels or a range.
func dnsVariable(v view.View) admissionv1.Variable {
	var entries []string
	add := func(ports []records.Port, fields string) {
		var texts []string
		for _, p := range ports {
			texts = append(texts, fmt.Sprintf("%d/%s", p.Port, p.Protocol))
		}
		entries = append(entries, `{"ports": dyn(`+literals(texts)+"), "+fields+"}")
	}
	dns := v.DNS()
	for _, server := range dns.Servers {
		var labels []string
		for _, key := range slices.Sorted(maps.Keys(server.Selector)) {
			labels = append(labels, literal(key)+": "+literal(server.Selector[key]))
		}
		add(server.Ports, `"in": dyn(`+literal(server.Namespace)+`), "labels": dyn({`+strings.Join(labels, ", ")+"})")
	}
	for _, r := range dns.Ranges {
		if !slices.ContainsFunc(v.BlockedRanges(), r.Overlaps) {
			add(view.DNSPorts(), `"range": dyn(`+literal(r.String())+")")
		}
	}
	return variable("dns", "[%s]", strings.Join(entries, ", "))
}

// dnsPeer is true of a peer p of a rule r that allows only lookups at a DNS server.
func dnsPeer(v view.View) string {
	return `has(r.ports) && size(r.ports) > 0 && ` + staysPinned(v) + ` && variables.dns.exists(d,
		r.ports.all(o, has(o.port) && !has(o.endPort) && string(o.port) + "/" + string(o.protocol) in d.ports) &&
		("range" in d ? has(p.ipBlock) && p.ipBlock.cidr == d["range"] :
			p.?namespaceSelector.?matchLabels[?` + literal(corev1.LabelMetadataName) + `].orValue("") == d["in"] &&
			d.labels.all(k, p.?podSelector.?matchLabels[?k] == optional.of(d.labels[k]))))`
}

// dnsEndpoints is dnsPeer for a selector of toEndpoints.
func dnsEndpoints() string {
	// Cilium may keep only one of two spellings of a key.
	asks := func(key, value string) string {
		return "p.matchLabels.exists(k, " + bare("k") + " == " + key + ") && p.matchLabels.all(k, " + bare("k") + " != " + key + " || p.matchLabels[k] == " + value + ")"
	}
	return `has(p.matchLabels) && !has(r.icmps) && has(r.toPorts) && size(r.toPorts) > 0 && variables.dns.exists(d, "in" in d &&
		r.toPorts.all(t, has(t.ports) && size(t.ports) > 0 && t.ports.all(o, !has(o.endPort) &&
			string(o.port) + "/" + (has(o.protocol) && o.protocol != "ANY" ? string(o.protocol) : "UDP") in d.ports)) &&
		` + asks(literal(ciliumNamespace), `d["in"]`) + ` && d.labels.all(label, ` + asks("label", "d.labels[label]") + `))`
}

// protectAdminTier is a policy of its own, since a ClusterNetworkPolicy has no namespace to select it by.
func protectAdminTier(v view.View, g *records.Guardrails) *admissionPolicy {
	rule := WritesTo(facts.AdminTierGroup, "*", "clusternetworkpolicies")
	rule.Operations, rule.Scope = append(rule.Operations, admissionv1.Delete), new(admissionv1.ClusterScope)
	p := newAdmissionPolicy(v, naming.KindGuardrail, "bulkhead-protect-admin-tier", metav1.LabelSelector{}, rule)
	p.Spec.MatchConditions = othersWrites(v)
	p.Spec.Variables = append(exemptVariables(v, g, nil),
		variable("ours", `[dyn(object), dyn(oldObject)].exists(o, o != null &&
			(o.metadata.name.startsWith(%s) && o.metadata.name.endsWith(%s) || o.metadata.?labels[?%s].orValue("") == %s))`,
			literal(naming.Prefix), literal(naming.Admission("", v.Home)), literal(naming.InstallLabel), literal(v.Records.Install().ID)))
	p.Spec.Validations = []admissionv1.Validation{denyUnless(g, "!variables.ours",
		"This name or label is Bulkhead's, and only Bulkhead writes such ClusterNetworkPolicies. Exceptions to domains, the blocked ranges and quarantines are changed in Bulkhead.")}
	return p
}
