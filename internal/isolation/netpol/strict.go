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
	if selector := closingSelector(v, namespace, v.Service(namespace, name).Selector); len(selector) > 0 {
		return selector
	}
	if live := v.Facts.Policies.Get(namespace, naming.Object(naming.KindStrict, name)); live != nil {
		return live.Spec.PodSelector.MatchLabels
	}
	return nil
}

// closingSelector returns the labels by which a policy closes the pods of a selector. While the plugin may be Cilium, it
// keeps a whole selector that is in force, and starts none: a policy for all other pods would open these too.
func closingSelector(v view.View, namespace string, selector map[string]string) map[string]string {
	visible := visibleLabels(labelProfile(v), selector)
	if len(visible) == len(selector) || v.Plugin().Name == plugin.Cilium {
		return visible
	}
	for _, kind := range []string{naming.KindStrict, naming.KindQuarantine} {
		for _, live := range v.Facts.Policies.Prefixed(namespace, naming.Prefix+kind+"-") {
			if v.Ours(v.Place(namespace), live) && maps.Equal(live.Spec.PodSelector.MatchLabels, selector) {
				return selector
			}
		}
	}
	return visible
}

// labelProfile takes a plugin that may be Cilium for Cilium, which sees the fewest labels.
func labelProfile(v view.View) plugin.Profile {
	profile := v.Plugin()
	if v.MayBeCilium(profile) {
		profile.Name = plugin.Cilium
	}
	return profile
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
	why := checkSelector(labelProfile(v), namespace, name, s.Selector).why
	if why != "" && v.Plugin().Name != plugin.Cilium {
		why += ", and the plugin may be Cilium"
	}
	return why
}

// StrictProblem says where the policies of a strict service close other pods than its own, or none. It returns "" if they are exact.
func StrictProblem(v view.View, namespace, name string) string {
	why := WhyInexact(v, namespace, name)
	switch {
	case why == "":
		return WhyTooNarrow(v, v.Place(namespace))
	case len(closingSelector(v, namespace, v.Service(namespace, name).Selector)) > 0:
		return why + ", so every pod with its other labels is closed"
	case len(StrictSelector(v, namespace, name)) > 0:
		return why + ", so the pods that it selected before stay closed"
	}
	return why + ", so no pod is closed"
}
