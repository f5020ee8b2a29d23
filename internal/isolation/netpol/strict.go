package netpol

import (
	"maps"

	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// A strict service has a policy that selects its pods and allows nothing. That blocks nothing new. It remembers
// the selector, so that the pods stay closed while their Service is being replaced, or once their namespace is retired.

type strictService struct {
	policyName string
	selector   map[string]string
}

func strictServices(v view.View, p view.Placement) (services []strictService) {
	if p.Retired != nil {
		for _, live := range v.Facts.Policies.Prefixed(p.Name, naming.Prefix+naming.KindStrict+"-") {
			if v.Ours(p, live) && len(live.Spec.PodSelector.MatchLabels) > 0 {
				services = append(services, strictService{live.Name, live.Spec.PodSelector.MatchLabels})
			}
		}
		return services
	}
	for s := range v.Records.StrictIn(p.Name) {
		if selector := StrictSelector(v, s.Namespace, s.Name); len(selector) > 0 {
			services = append(services, strictService{naming.Object(naming.KindStrict, s.Name), selector})
		}
	}
	return services
}

// StrictSelector returns the labels of the pods that a strict service closes, or nil.
func StrictSelector(v view.View, namespace, name string) map[string]string {
	if selector := visibleLabels(v.Plugin(), v.Service(namespace, name).Selector); len(selector) > 0 {
		return selector
	}
	if live := v.Facts.Policies.Get(namespace, naming.Object(naming.KindStrict, name)); live != nil {
		return live.Spec.PodSelector.MatchLabels
	}
	return nil
}

// visibleLabels leaves out those that a policy cannot select by. The rest match more pods, which is safe for closing them.
func visibleLabels(profile plugin.Profile, labels map[string]string) map[string]string {
	if profile.Name != plugin.Cilium {
		return labels
	}
	visible := maps.Clone(labels)
	maps.DeleteFunc(visible, func(key, _ string) bool { return setByCilium(key) || profile.IgnoresLabel(key) })
	return visible
}

func strictPolicies(v view.View, p view.Placement) (policies []*policy) {
	for _, s := range strictServices(v, p) {
		policies = append(policies, newPolicy(v, p, naming.KindStrict, s.policyName, s.selector))
	}
	return policies
}

// WhyInexact says why policies cannot close exactly the pods of a service, or returns "".
func WhyInexact(v view.View, namespace, name string) string {
	s := v.Service(namespace, name)
	if s.Problem != "" {
		return s.Problem
	}
	return checkSelector(v.Plugin(), namespace, name, s.Selector).why
}

// StrictProblem says where the policies of a strict service close other pods than its own, or none. It returns "" if they are exact.
func StrictProblem(v view.View, namespace, name string) string {
	why := WhyInexact(v, namespace, name)
	switch {
	case why == "":
		return WhyTooNarrow(v, v.Place(namespace))
	case len(visibleLabels(v.Plugin(), v.Service(namespace, name).Selector)) > 0:
		return why + ", so every pod with its other labels is closed"
	case len(StrictSelector(v, namespace, name)) > 0:
		return why + ", so the pods that it selected before stay closed"
	}
	return why + ", so no pod is closed"
}
