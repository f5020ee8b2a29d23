package guardrails

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/ops/permissions"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const (
	restricted = "egress is restricted"
	blocked    = "No team may reach Bulkhead's blocked ranges"
	letOut     = "metadata: {name: out}, spec: {podSelector: {}, egress: [{}]}"
)

// reaching returns a policy with an egress rule behind a harmless one.
func reaching(rule string) string {
	return "metadata: {name: own}, spec: {podSelector: {}, egress: [{to: [{podSelector: {}}]}, {" + rule + "}]}"
}

// ciliumReaching is reaching for each place that a rule of Cilium's can be in.
func ciliumReaching(rule string) (forms []string) {
	for _, form := range ciliumForms("{" + rule + "}") {
		forms = append(forms, strings.NewReplacer("ingress:", "egress:", "fromEndpoints", "toEndpoints").Replace(form))
	}
	return forms
}

func inPay(request string) string { return strings.Replace(request, "$shop", "$pay", 1) }

// define serves a kind for the rest of the test, and lets the tenant write it.
func (s *scene) define(d harness.Definition) {
	s.T.Helper()
	definition := "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + d.Resource + "." + d.Group
	require.NoError(s.T, s.Define(s.T.Context(), d))
	s.T.Cleanup(func() {
		s.root.may("DELETE "+definition, "")
		harness.Eventually(s.T, "the definition is gone", func() bool { return s.root.try("GET "+definition, "").err != nil })
	})
	s.grant(d.Resource, "{kind: User, name: $tenant}", "{apiGroups: ["+d.Group+"], resources: ["+d.Resource+"], verbs: ['*']}")
}

func (s *scene) requireTypesCheck(name string) {
	s.T.Helper()
	harness.Eventually(s.T, "the type check of "+name, func() bool {
		p, err := s.Kube.AdmissionregistrationV1().ValidatingAdmissionPolicies().Get(s.T.Context(), s.N(name), metav1.GetOptions{})
		return err == nil && p.Status.ObservedGeneration == p.Generation
	})
	require.NotContains(s.T, s.root.may("GET "+admission+"/"+name, ""), "expressionWarnings")
}

// restrictedScene has shop restricted, with its DNS servers in $ingress and at one address.
func restrictedScene(t *testing.T) *scene {
	s := newScene(t)
	s.root.may("POST /api/v1/namespaces/$ingress/services", "metadata: {name: dns}, spec: {selector: {app: dns}, ports: [{port: 53, protocol: UDP, targetPort: 5353}]}")
	s.Sweep()
	s.Patch("/network/settings", `{"cluster_dns": ["$ingress/dns", "192.0.2.53"]}`).Want(200)
	s.Patch("/teams/$shop", `{"egress": "restricted"}`).Want(200)
	s.settle()
	return s
}

func TestATenantCannotWidenRestrictedEgress(t *testing.T) {
	s := restrictedScene(t)
	tenant, create := s.tenant, "POST "+policies+dryRun
	const (
		server = "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ingress}}, podSelector: {matchLabels: {app: dns}}}"
		lookup = ", ports: [{port: 5353, protocol: UDP}]"
	)
	for _, rule := range []string{
		"to: [{podSelector: {matchLabels: {app: a}}}], ports: [{port: 80}]", "to: [" + named("$shop") + ", " + named("$shop-db") + "]",
		"to: [{namespaceSelector: {matchLabels: {bulkhead.dev/team: $shop}}}]",
		"to: [" + server + "]" + lookup, "to: [{ipBlock: {cidr: 192.0.2.53/32}}], ports: [{port: 53}]",
	} {
		tenant.may(create, reaching(rule))
	}
	for _, rule := range []string{
		"", "to: []", "ports: [{port: 53, protocol: UDP}]", "to: [{ipBlock: {cidr: 203.0.113.0/24}}]", "to: [{namespaceSelector: {}}]",
		"to: [" + named("$pay") + "]", "to: [" + named("$shop") + ", " + named("kube-system") + "]", "to: [" + named("$home") + "]",
		"to: [" + where("{key: a, operator: Exists}, {key: bulkhead.dev/team, operator: DoesNotExist}") + "]",
		"to: [{podSelector: {matchLabels: {io.cilium.k8s.policy.cluster: other}}}]",
		"to: [" + server + "]", "to: [" + server + "], ports: [{port: 5353}]", "to: [" + server + "], ports: [{protocol: UDP}]",
		"to: [" + server + "], ports: [{port: 5353, endPort: 6000, protocol: UDP}]", "to: [" + server + "], ports: [{port: dns, protocol: UDP}]",
		"to: [" + named("$ingress") + "]" + lookup, "to: [{namespaceSelector: {}, podSelector: {matchLabels: {app: dns}}}]" + lookup,
		"to: [" + strings.Replace(server, "app: dns", "app: dns, io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name: $pay", 1) + "]" + lookup,
		"to: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 53}]", "to: [{ipBlock: {cidr: 192.0.2.53/32}}], ports: [{port: 80}]",
	} {
		tenant.mayNot(create, reaching(rule), restricted, howToAsk)
	}
	tenant.mayNot(create, "metadata: {name: own}, spec: {podSelector: {}, policyTypes: [Ingress], egress: [{}]}", restricted)
	tenant.may(create, "metadata: {name: own}, spec: {podSelector: {}, policyTypes: [Ingress, Egress]}")
	tenant.may(create, admitting(named("kube-system")))
	tenant.may(inPay(create), letOut)

	ours := policies + "/" + naming.EgressPolicy()
	tenant.mayNot("DELETE "+ours, "", "only Bulkhead writes")
	tenant.mayNot("PATCH "+ours, "spec: {podSelector: {matchLabels: {a: b}}}", "only Bulkhead writes")
	for _, name := range []string{naming.EgressPolicy(), naming.Object(naming.KindBlocked, "deny")} {
		tenant.mayNot(inPay(create), "metadata: {name: "+name+"}, spec: {podSelector: {}}", "only Bulkhead writes")
	}

	// What was there before can be relabelled and removed, and not moved to other pods.
	s.root.may("POST "+policies, letOut)
	tenant.may("PATCH "+policies+"/out", "metadata: {labels: {a: b}}")
	tenant.mayNot("PATCH "+policies+"/out", "spec: {podSelector: {matchLabels: {a: b}}}", restricted)
	tenant.may("DELETE "+policies+"/out", "")
	s.requireTypesCheck("bulkhead-protect-isolation.$home")

	// The guardrail follows the DNS Service.
	s.root.may("PATCH /api/v1/namespaces/$ingress/services/dns", "spec: {selector: {app: other}}")
	harness.Eventually(t, "the old servers are denied", func() bool { return tenant.try(create, reaching("to: ["+server+"]"+lookup)).err != nil })

	// Most are restricted now, a retired namespace included.
	s.Post("/teams", `{"name": "$more", "egress": "restricted"}`).Want(201)
	s.Patch("/teams/$shop", `{"namespaces": ["$shop-db"]}`).Want(200)
	s.Proxy.Writes()
	s.Post("/teams", `{"name": "$most", "egress": "restricted"}`).Want(201)
	require.NotContains(t, strings.Join(s.Proxy.Writes(), " "), "admission", "a team like the others changes no guardrail")
	s.settle()
	tenant.mayNot(create, reaching("to: ["+named("$shop-db")+"]"), restricted)
	tenant.may(inPay(create), letOut)

	s.Patch("/teams/$shop", `{"isolation": "off"}`).Want(200)
	s.settle()
	tenant.may(strings.Replace(create, "$shop", "$shop-db", 1), letOut)
}

func TestATenantCannotWidenRestrictedEgressWithCiliumsPolicies(t *testing.T) {
	s := restrictedScene(t)
	s.define(harness.CiliumPolicies)
	tenant, create := s.tenant, "POST "+ciliumPolicies+dryRun
	harness.Eventually(t, "the guardrail acts", func() bool { return tenant.try(create, ciliumReaching("toEntities: [all]")[0]).err != nil })
	const (
		namespace = "io.kubernetes.pod.namespace"
		server    = "'k8s:" + namespace + "': $ingress, 'k8s:app': dns"
		lookup    = ", toPorts: [{ports: [{port: '5353', protocol: ANY}], rules: {dns: [{matchPattern: '*'}]}}]"
	)
	to := func(labels string) string { return "toEndpoints: [{matchLabels: {" + labels + "}}]" }
	for _, rule := range []string{
		"", to("app: a") + ", toPorts: [{ports: [{port: '80'}], rules: {http: [{method: GET}]}}]", to(namespace + ": $shop-db"),
		to("io.cilium.k8s.namespace.labels.bulkhead.dev/team: $shop"), to(server) + lookup,
	} {
		for _, policy := range ciliumReaching(rule) {
			tenant.may(create, policy)
		}
	}
	for _, rule := range []string{
		"toPorts: [{ports: [{port: '443'}]}]", "toEntities: [world]", "toEndpoints: [{}], toEntities: [host]", "toCIDR: [203.0.113.0/24]",
		"toCIDRSet: [{cidr: 203.0.113.0/24}]", "toFQDNs: [{matchName: example.com}]", "toServices: [{k8sService: {serviceName: a}}]", "toNodes: [{}]",
		to("'reserved:world': ''"), to(namespace + ": $pay"), to(namespace + ": kube-system"), to("io.cilium.k8s.policy.cluster: other"),
		to(server), to(server) + ", toPorts: [{ports: [{port: '80'}]}]", to(server) + ", toPorts: [{}]", to(namespace+": $ingress") + lookup,
		to(server+", "+namespace+": $pay") + lookup, to("app: my-own-dns") + lookup,
	} {
		for _, policy := range ciliumReaching(rule) {
			tenant.mayNot(create, policy, restricted, howToAsk)
		}
	}
	tenant.may(create, ciliumPolicy("name: own", "spec: {endpointSelector: {}, egressDeny: [{toEntities: [world]}]}"))
	tenant.may(inPay(create), ciliumReaching("toEntities: [all]")[0])

	s.root.may("POST "+ciliumPolicies, ciliumReaching("toEntities: [all]")[0])
	tenant.may("PATCH "+ciliumPolicies+"/own", "metadata: {labels: {a: b}}")
	tenant.may("DELETE "+ciliumPolicies+"/own", "")
}

func TestATenantCannotReopenABlockedRange(t *testing.T) {
	s := newScene(t)
	s.define(harness.CiliumPolicies)
	s.Patch("/network/settings", `{"plugin": "kube-router", "blocked_ranges": ["192.0.2.128/25", "2001:db8:1::/48"]}`).Want(200)
	s.Patch("/teams/$pay", `{"isolation": "off"}`).Want(200)
	s.Sweep()
	s.settle()
	tenant, create, createCilium := s.tenant, "POST "+policies+dryRun, "POST "+ciliumPolicies+dryRun
	block := func(fields string) string { return reaching("to: [{ipBlock: {" + fields + "}}]") }
	for _, policy := range []string{
		block("cidr: 192.0.2.0/25"), block("cidr: 0.0.0.0/0, except: [192.0.2.128/25]"), block("cidr: 0.0.0.0/0, except: [10.0.0.0/8, 192.0.0.0/8]"),
		block("cidr: '::/0', except: ['2001:db8::/32']"), reaching("to: [{namespaceSelector: {}}]"), admitting(named("$shop")),
		"metadata: {name: own}, spec: {podSelector: {}, policyTypes: [Egress]}",
	} {
		tenant.may(create, policy)
	}
	for policy, reopened := range map[string]string{
		letOut: "192.0.2.128/25, 2001:db8:1::/48", reaching("ports: [{port: 53, protocol: UDP}]"): "192.0.2.128/25, 2001:db8:1::/48",
		block("cidr: 0.0.0.0/0"): "192.0.2.128/25", block("cidr: 192.0.2.200/32"): "192.0.2.128/25",
		block("cidr: 0.0.0.0/0, except: [192.0.2.128/26]"): "192.0.2.128/25", block("cidr: '::/0'"): "2001:db8:1::/48",
	} {
		tenant.mayNot(create, policy, "reach "+reopened+". "+blocked)
	}
	tenant.mayNot(inPay(create), letOut, blocked)
	tenant.may(strings.Replace(create, "$shop", "$ingress", 1), letOut)

	harness.Eventually(t, "the guardrail acts", func() bool { return tenant.try(createCilium, ciliumReaching("toEntities: [all]")[0]).err != nil })
	for _, rule := range []string{"", "toEntities: [cluster]", "toCIDR: [203.0.113.0/24]", "toCIDRSet: [{cidr: 0.0.0.0/0, except: [192.0.2.0/24]}]"} {
		tenant.may(createCilium, ciliumReaching(rule)[1])
	}
	for _, rule := range []string{
		"toPorts: [{ports: [{port: '80'}]}]", "toEntities: [world]", "toCIDR: [192.0.2.200]", "toCIDR: [0.0.0.0/0]", "toCIDRSet: [{cidr: 0.0.0.0/0}]",
		"toCIDRSet: [{cidrGroupRef: a}]", "toFQDNs: [{matchName: example.com}]", "toEndpoints: [{matchLabels: {'reserved:world': ''}}]",
	} {
		for _, policy := range ciliumReaching(rule) {
			tenant.mayNot(createCilium, policy, blocked)
		}
	}
	tenant.mayNot(inPay("DELETE "+policies), "", "only Bulkhead writes")
	s.root.may("POST "+policies, letOut)
	tenant.may("PATCH "+policies+"/out", "metadata: {labels: {a: b}}")
	tenant.may("DELETE "+policies+"/out", "")
	s.requireTypesCheck("bulkhead-protect-ranges.$home")

	// The longest list of ranges stays within the API server's cost limit.
	var ranges, hosts []string
	for i := range 100 {
		ranges = append(ranges, fmt.Sprintf(`"192.0.2.%d/32"`, i))
		hosts = append(hosts, fmt.Sprintf("{ipBlock: {cidr: 203.0.113.%d/32}}", i))
	}
	s.Patch("/network/settings", `{"blocked_ranges": [`+strings.Join(ranges, ", ")+`]}`).Want(200)
	s.settle()
	tenant.may(create, reaching("to: ["+strings.Join(hosts, ", ")+", {ipBlock: {cidr: 0.0.0.0/0, except: ["+strings.Join(ranges, ", ")+"]}}]"))

	// Nothing that a tenant allows gets past a real deny.
	s.Patch("/network/settings", `{"plugin": "cilium"}`).Want(200)
	s.settle()
	tenant.may(create, letOut)
	tenant.may(createCilium, ciliumReaching("toEntities: [all]")[0])
	tenant.mayNot("DELETE "+ciliumPolicies+"/"+naming.Object(naming.KindBlocked, "deny"), "", "only Bulkhead writes")
}

func TestBulkheadsClusterNetworkPoliciesAreGuarded(t *testing.T) {
	const all = "/apis/policy.networking.k8s.io/v1alpha2/clusternetworkpolicies"
	in := lab.Install(t)
	in.Features = []permissions.Feature{permissions.AdminTier}
	s := sceneOf(in.Serve())
	s.Patch("/network/settings", `{"plugin": "calico", "admin_tier": true, "blocked_ranges": ["192.0.2.128/25"]}`).Want(200)
	s.Sweep()
	s.settle()
	s.tenant.mayNot("POST "+policies+dryRun, letOut, blocked)

	s.define(harness.Definition{
		GroupVersionResource: schema.GroupVersionResource{Group: "policy.networking.k8s.io", Version: "v1alpha2", Resource: "clusternetworkpolicies"}, Kind: "ClusterNetworkPolicy",
	})
	ours := all + "/bulkhead-blocked-ranges.$home"
	harness.Eventually(t, "the admin tier takes over", func() bool {
		s.Sweep() // Discovery shows a new kind a moment after it is served.
		return s.root.try("GET "+ours, "").err == nil && s.root.try("GET "+admission+"/bulkhead-protect-ranges.$home", "").err != nil
	})
	s.settle()
	s.tenant.may("POST "+policies+dryRun, letOut)

	policy := func(name string) string {
		return "apiVersion: policy.networking.k8s.io/v1alpha2, kind: ClusterNetworkPolicy, metadata: {name: " + name + "}"
	}
	taken := policy("bulkhead-egress.$shop.domain-0.$home")
	harness.Eventually(t, "the guardrail acts", func() bool { return s.tenant.try("POST "+all+dryRun, taken).err != nil })
	s.tenant.mayNot("POST "+all+dryRun, taken, "only Bulkhead writes")
	s.tenant.mayNot("DELETE "+ours, "", "only Bulkhead writes")
	s.tenant.mayNot("PATCH "+ours, "spec: {priority: 1000}, metadata: {labels: null}", "only Bulkhead writes")
	s.tenant.may("POST "+all+dryRun, policy("mine"))
	s.root.may("DELETE "+ours+dryRun, "")

	s.Patch("/network/settings", `{"blocked_ranges": []}`).Want(200)
	require.Contains(t, s.Post("/network/quarantines", `{"team": "$shop", "reason": "a leak"}`).Want(201).Body, `"deny_by":"ClusterNetworkPolicy"`)
	s.settle()
	s.tenant.mayNot("DELETE "+all+"/bulkhead-quarantine.$shop.team.$home", "", "only Bulkhead writes")
}
