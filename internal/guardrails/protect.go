package guardrails

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is the guardrail that protects isolation: a few policies, however many teams there are.

const askForAnException = "To let another team or an outside host in, ask for an exception in Bulkhead's page, or with: bulkhead exceptions create SOURCE TEAM/SERVICE:PORT."

// maxSiblingText bounds the list of teams' namespaces, so that the policy can always be stored.
const maxSiblingText = 400_000

func isolationGuards(v view.View, g *records.Guardrails) []guard {
	mode := g.ProtectIsolation.Mode
	if mode == records.Off {
		return nil
	}
	guards := []guard{{protectObjects(v, g), mode}, {protectLabels(v, g), mode}}
	if closed, some := placements(v, "closed", func(p view.Placement) bool { return v.Isolated(p) && !v.NodePortsOpen(p) }); some {
		guards = append(guards, guard{warnOfNodePorts(v, g, closed), records.Warn})
	}
	if v.Webhook != nil && v.Webhook.Bundles {
		guards = append(guards, guard{protectCopies(v, g), mode})
	}
	if guardsRanges(v) {
		guards = append(guards, guard{protectRanges(v, g), mode})
	}
	if hasQuarantines(v) {
		guards = append(guards, guard{protectQuarantines(v, g), mode})
	}
	if (usesEgress(v) || hasQuarantines(v)) && v.Records.Settings().AdminTier {
		guards = append(guards, guard{protectAdminTier(v, g), mode})
	}
	return guards
}

// placements returns the variable "team", and those of listedPlacements.
func placements(v view.View, name string, holds func(view.Placement) bool) (variables []admissionv1.Variable, some bool) {
	variables, some = listedPlacements(v, name, "unusual", holds)
	return slices.Insert(variables, 0, variable("team", "namespaceObject.metadata.labels[%s]", literal(naming.TeamLabel))), some
}

// listedPlacements returns CEL variables. The last is called name, and says whether holds is true of the
// request's namespace. Only the teams that differ from the majority are in the list, so that a new
// team like the others does not change the policy. It also reports whether holds can be true at all.
func listedPlacements(v view.View, name, list string, holds func(view.Placement) bool) (variables []admissionv1.Variable, some bool) {
	keys := map[bool][]string{}
	for t := range v.Records.Teams("") {
		is := holds(view.Placement{Team: t})
		keys[is] = append(keys[is], t.Name)
	}
	for r := range v.Records.AllRetired() {
		is := holds(view.Placement{Retired: r})
		keys[is] = append(keys[is], "/"+r.Name)
	}
	usual := len(keys[true]) > len(keys[false]) ||
		len(keys[true]) == len(keys[false]) && holds(view.Placement{Team: &records.Team{Isolation: records.IsolationOn, NodePorts: records.NodePortsInherit}})
	return append(pagedList(list, keys[!usual]), variable(name, `%t != variables.%s.exists(page,
		page.contains(";" + (variables.team == "" ? "/" + request.namespace : string(variables.team)) + ";"))`, usual, list),
	), usual || len(keys[true]) > 0
}

// siblings returns variables that end in "siblings": the named namespaces of the request's team, between commas.
func siblings(v view.View) []admissionv1.Variable {
	var entries []string
	var length int
	for t := range v.Records.Teams("") {
		if names := t.Named(); len(names)+len(t.Patterns) > 1 && length < maxSiblingText {
			entries = append(entries, t.Name+":,"+strings.Join(names, ",")+",")
			length += len(entries[len(entries)-1])
		}
	}
	return append(pagedList("teams", entries), variable("siblings",
		`variables.teams.map(page, page.split(";" + variables.team + ":")).filter(parts, size(parts) > 1).map(parts, parts[1].split(";", 2)[0]).join("")`))
}

// peers says whose pods a tenant's policy may name.
type peers int

const (
	teamAndPlatform peers = iota
	teamAlone
	namespaceAndPlatform
)

// unlabelled reports whether they include every namespace without the team label.
func (who peers) unlabelled(v view.View) bool {
	return who != teamAlone && v.Records.Settings().PlatformNamespaces == nil
}

// pinned returns an expression that is true of a label which only the peers' namespaces
// can have. isTeam and isName say whether its key is that of the team, or of the name.
func pinned(v view.View, who peers, isTeam, isName, value string) string {
	platform := `VALUE == ` + literal(v.Home) + ` || VALUE.startsWith("kube-")`
	if who == teamAlone {
		platform = "false"
	} else if v.Records.Settings().PlatformNamespaces != nil {
		platform = "VALUE in variables.platform"
	}
	if who == namespaceAndPlatform {
		return strings.ReplaceAll(`(`+isName+` && (VALUE == request.namespace || `+platform+`))`, "VALUE", value)
	}
	return strings.ReplaceAll(`(`+isTeam+` && VALUE != "" && VALUE == variables.team ||
		`+isName+` && (VALUE == request.namespace || `+platform+` || variables.siblings.contains("," + VALUE + ",")))`, "VALUE", value)
}

// provenPeer returns an expression that is true of a peer p that can allow only those peers, whatever namespaces come to exist.
func provenPeer(v view.View, who peers) (expression, advice string) {
	// Some plugins match a purely negative selector against hosts too.
	unlabelled := `|| e.key == TEAM && e.operator == "DoesNotExist" &&
		(has(SELECTOR.matchLabels) || SELECTOR.matchExpressions.exists(o, o.operator in ["In", "Exists"]))`
	advice = "For a platform namespace, select its name and add the expression {key: " + naming.TeamLabel + ", operator: DoesNotExist}."
	if !who.unlabelled(v) {
		unlabelled, advice = "", "Select a platform namespace by that name label too."
	}
	of := func(key, value string) string { return pinned(v, who, key+" == TEAM", key+" == NAME", value) }
	expression = `!has(p.ipBlock) && (!has(SELECTOR) ||
		has(SELECTOR.matchLabels) && SELECTOR.matchLabels.exists(k, ` + of("k", "SELECTOR.matchLabels[k]") + `) ||
		has(SELECTOR.matchExpressions) && SELECTOR.matchExpressions.exists(e, e.operator == "In" && e.values.all(v, ` + of("e.key", "v") + `) ` + unlabelled + `))`
	expression = strings.NewReplacer("SELECTOR", "p.namespaceSelector", "TEAM", literal(naming.TeamLabel), "NAME", literal(corev1.LabelMetadataName)).Replace(expression)
	return expression + " && " + staysPinned(v), advice
}

// staysPinned is true of a peer p whose podSelector does not undo its namespaceSelector.
func staysPinned(v view.View) string {
	// Cilium merges the matchLabels of both selectors, and such a key of the pods' replaces the one that pins the namespace.
	pinStays := "(!has(p.podSelector.matchLabels) || p.podSelector.matchLabels.all(k, !k.startsWith(" + literal(ciliumNamespaceLabels) + ")))"
	return "(!has(p.podSelector) || " + pinStays + " && " + inThisCluster(v, "p.podSelector") + ")"
}

func protectObjects(v view.View, g *records.Guardrails) *admissionPolicy {
	cilium := facts.CiliumPolicyKind()
	kept := []admissionv1.NamedRuleWithOperations{
		WritesTo(networkingv1.GroupName, "v1", "networkpolicies"), WritesTo(cilium.Group, cilium.Version, "ciliumnetworkpolicies"), WritesTo(rbacv1.GroupName, "v1", "rolebindings"),
	}
	for i := range kept {
		kept[i].Operations = append(kept[i].Operations, admissionv1.Delete)
	}
	p := newAdmissionPolicy(v, naming.KindGuardrail, "bulkhead-protect-isolation", hasTeamLabel(), append(kept, WritesTo("", "v1", "services"))...)

	p.Spec.MatchConditions = othersWrites(v) // Evaluating Bulkhead's own would slow every rollout.

	ownKinds := "exception|node-port|mesh|bridge|members"
	if usesEgress(v) {
		ownKinds += "|" + naming.KindEgress + "|" + naming.KindBlocked
	}
	isolated, _ := placements(v, "isolated", v.Isolated)
	p.Spec.Variables = slices.Concat(isolated, siblings(v), []admissionv1.Variable{
		variable("platform", "%s", literals(v.Records.Settings().PlatformNamespaces)),
		// Untyped, since each validation is about only some of the kinds.
		variable("after", "dyn(object)"), variable("before", "dyn(oldObject)"),
		variable("ours", `[variables.after, variables.before].exists(o, o != null && (o.metadata.name.matches(%s) || has(o.metadata.labels) &&
			o.metadata.labels.exists(k, k in %s || k == %s && o.metadata.labels[k] == %s)))`,
			literal("^("+naming.IsolationPolicy+"|bulkhead-("+ownKinds+")-.*-[0-9a-f]{8})$"),
			literals([]string{naming.InstallLabel, naming.KindLabel}), literal(naming.ManagedByLabel), literal(naming.ManagedBy)),
	}, ciliumVariables(), exemptVariables(v, g, nil))
	peer, advice := provenPeer(v, teamAndPlatform)
	p.Spec.Validations = []admissionv1.Validation{
		denyUnless(g, `request.resource.resource == "services" || !variables.ours || request.operation == "DELETE" && has(namespaceObject.metadata.deletionTimestamp)`,
			"This name or label is Bulkhead's, and only Bulkhead writes such objects. Members and exceptions are changed in Bulkhead. "+askForAnException),
		// Cilium applies ingress rules whatever policyTypes says.
		denyUnless(g, `request.resource.resource != "networkpolicies" || request.operation == "DELETE" || !variables.isolated ||
			!has(variables.after.spec.ingress) ||
			variables.before != null && variables.before.spec == variables.after.spec ||
			variables.after.spec.ingress.all(r, has(r.from) && size(r.from) > 0 && r.from.all(p, `+peer+`))`,
			"This namespace is isolated, so a NetworkPolicy may admit only its own team and the platform. Each ingress rule needs from, with no ipBlock, no other cluster and no namespace label in a podSelector, and each namespaceSelector must name the team by "+
				naming.TeamLabel+" or its namespaces by "+corev1.LabelMetadataName+". "+advice+" "+askForAnException),
		denyUnless(g, `request.resource.resource != "services" || !has(variables.after.spec.externalIPs) || !variables.isolated ||
			variables.before != null && has(variables.before.spec.externalIPs) && variables.after.spec.externalIPs.all(a, a in variables.before.spec.externalIPs)`,
			"This namespace is isolated, so a Service cannot set spec.externalIPs, which would take over other teams' traffic to those addresses. Use a LoadBalancer Service, or ask a Bulkhead admin. "+askForAnException),
		ciliumValidation(v, g),
	}
	protectRestriction(v, g, &p.Spec)
	protectStrictness(v, g, &p.Spec)
	return p
}

// openShiftLabelSyncer sets Pod Security labels from the security context constraints that cluster admins have granted.
const openShiftLabelSyncer = "system:serviceaccount:openshift-infra:podsecurity-admission-label-syncer-controller"

// protectLabels selects by the object and not by the namespace, which would miss the removal of the label.
func protectLabels(v view.View, g *records.Guardrails) *admissionPolicy {
	rule := WritesTo("", "v1", "namespaces", "namespaces/status", "namespaces/finalize")
	rule.Scope = new(admissionv1.ClusterScope)
	p := newAdmissionPolicy(v, naming.KindGuardrail, "bulkhead-protect-labels", metav1.LabelSelector{}, rule)
	p.Spec.MatchConstraints.ObjectSelector = new(hasTeamLabel())
	p.Spec.Variables = append(exemptVariables(v, g, nil),
		variable("labels", `[dyn(object), dyn(oldObject)].map(o, o != null && has(o.metadata.labels) ? o.metadata.labels : {})`),
		// Denied, it would retry for ever. Whoever may create namespaces can have its name, but not its right on all of them.
		variable("labelSyncer", `request.userInfo.username == %s && !variables.neverExempt &&
			authorizer.group("").resource("namespaces").check("patch").allowed()`, literal(openShiftLabelSyncer)))
	// A new namespace may carry the label without a value: that only keeps it out of the platform.
	p.Spec.Validations = []admissionv1.Validation{denyUnless(g, `request.operation == "CREATE" && variables.labels[0][`+literal(naming.TeamLabel)+`] == "" ||
		variables.labels.all(labels, labels.all(k, !(k in `+literals([]string{naming.TeamLabel, naming.InstallLabel, naming.SyncPodSecurityLabel})+` ||
			k.startsWith("pod-security.kubernetes.io/") && !variables.labelSyncer) ||
			variables.labels.all(other, k in other && other[k] == labels[k])))`,
		"A team's namespace gets its team and Pod Security labels from Bulkhead and the cluster's admins, so ask one of them. "+askForAnException)}
	return p
}

// protectCopies selects by the object too, so that other Secrets and ConfigMaps cost nothing.
func protectCopies(v view.View, g *records.Guardrails) *admissionPolicy {
	rule := WritesTo("", "v1", "secrets", "configmaps")
	rule.Operations = append(rule.Operations, admissionv1.Delete)
	p := newAdmissionPolicy(v, naming.KindGuardrail, "bulkhead-protect-bundles", hasTeamLabel(), rule)
	p.Spec.MatchConstraints.ObjectSelector.MatchLabels = map[string]string{naming.KindLabel: naming.KindBundle}
	p.Spec.Variables = exemptVariables(v, g, nil)
	p.Spec.Validations = []admissionv1.Validation{denyUnless(g, `request.operation == "DELETE" && has(namespaceObject.metadata.deletionTimestamp)`,
		"This is Bulkhead's copy of a cluster bundle's source, and only Bulkhead writes it. Ask a Bulkhead admin to change the bundle.")}
	return p
}

func warnOfNodePorts(v view.View, g *records.Guardrails, closed []admissionv1.Variable) *admissionPolicy {
	p := newAdmissionPolicy(v, naming.KindGuardrail, "bulkhead-node-ports", hasTeamLabel(), WritesTo("", "v1", "services"))
	p.Spec.Variables = closed
	p.Spec.Validations = []admissionv1.Validation{{
		Expression: `!(object.spec.type in ["NodePort", "LoadBalancer"]) || !variables.closed || oldObject != null && oldObject.spec == object.spec`,
		Message:    WithContact(g, "Node ports are closed for this team, so this Service admits callers from outside only by exception. "+askForAnException),
	}}
	return p
}
