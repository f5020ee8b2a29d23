package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/records"
)

func (v View) ruleGuards(g *records.Guardrails, team string) (guards []guard) {
	for rule := range v.Records.RulesOf(team, "") {
		if mode := rule.Mode.CappedBy(g.TeamRules.Mode); mode != records.Off && len(rule.Unlisted(g.TeamRules.AllowedResources)) == 0 {
			guards = append(guards, guard{v.RulePolicy(rule), mode})
		}
	}
	return guards
}

// RulePolicy returns the admission policy of a rule, whose expression has been compiled on
// its own and so cannot close the bracket around it.
func (v View) RulePolicy(rule *records.Rule) *admissionv1.ValidatingAdmissionPolicy {
	namespaces, owner := metav1.LabelSelector{MatchLabels: map[string]string{TeamLabel: rule.Team}}, "team "+rule.Team
	if rule.Team == "" {
		namespaces, owner = hasTeamLabel(), "the cluster's admins"
		namespaces.MatchExpressions = append(namespaces.MatchExpressions, metav1.LabelSelectorRequirement{Key: TeamLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{""}})
	}
	p := v.newAdmissionPolicy(KindRule, ruleStem(rule), namespaces)
	for _, name := range rule.Resources {
		resource, group, subresource := records.SplitResource(name)
		match := writesTo(group, checkedVersion(group), strings.TrimSuffix(resource+"/"+subresource, "/"))
		p.Spec.MatchConstraints.ResourceRules = append(p.Spec.MatchConstraints.ResourceRules, match)
		if p.Spec.MatchConditions == nil && slices.Contains([]string{"networkpolicies", "rolebindings", "events"}, resource) {
			p.Spec.MatchConditions = []admissionv1.MatchCondition{{Name: "not-bulkhead", Expression: "request.userInfo.username != " + literal(v.Facts.Admission().Username)}}
		}
	}
	// What is being deleted has to lose its finalizers. That is asked first, since nothing follows an expression that costs too much.
	p.Spec.Variables = []admissionv1.Variable{variable("going", "has(namespaceObject.metadata.deletionTimestamp) || oldObject != null && has(dyn(oldObject).metadata.deletionTimestamp)")}
	p.Spec.Validations = []admissionv1.Validation{{
		Expression: "variables.going || (\n" + rule.Expression + "\n)",
		Message:    withContact(v.Records.Guardrails(), fmt.Sprintf("%s (rule %s of %s, in Bulkhead).", strings.TrimSuffix(cmp.Or(rule.Message, "This is not allowed"), "."), rule.Name, owner)),
		Reason:     new(metav1.StatusReasonForbidden),
	}}
	return p
}

func ruleStem(rule *records.Rule) string {
	if rule.Team == "" {
		return "bulkhead-all-teams." + rule.Name
	}
	return rulePrefix + rule.Team + "." + rule.Name
}

// checkedVersion names a version where one is known to be served, since the API server
// checks no types for "*". Writes in other versions are converted to it.
func checkedVersion(group string) string {
	switch group {
	case "", "apps", "batch", "policy", "networking.k8s.io", "rbac.authorization.k8s.io", "discovery.k8s.io", "coordination.k8s.io":
		return "v1"
	case "autoscaling":
		return "v2"
	}
	return "*"
}

var inputLine = regexp.MustCompile(`<input>:\d+`)

// RulePositions counts the lines in a message of the API server's from the rule's first, which is its policy's second.
func RulePositions(message string) string {
	return inputLine.ReplaceAllStringFunc(message, func(position string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(position, "<input>:"))
		return fmt.Sprint("<input>:", line-1)
	})
}

// TypeWarnings returns what the cluster's type check says of a rule as it stands.
func (v View) TypeWarnings(rule *records.Rule) (warnings []string) {
	live := v.Facts.AdmissionPolicies.Get("", v.admissionName(ruleStem(rule)))
	if live == nil || live.Status.TypeChecking == nil || live.Status.ObservedGeneration != live.Generation || !InOrder(live, v.RulePolicy(rule)) {
		return nil
	}
	for _, w := range live.Status.TypeChecking.ExpressionWarnings {
		warnings = append(warnings, RulePositions(strings.TrimSpace(w.Warning)))
	}
	return warnings
}
