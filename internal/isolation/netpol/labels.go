package netpol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file is about selectors on labels that the network plugin ignores. A policy with such a selector
// matches no pod, and without that label it would match pods that nobody has approved. So none is written.

// unusable is why no policy can select the pods of a service. The zero value is no problem.
type unusable struct {
	why string
	// widens says that a policy would match more than the service's pods, and so may never stay.
	widens bool
}

// mayStay reports whether a policy that is in force stays, since the plugin may see the labels after all.
func (u unusable) mayStay(profile plugin.Profile) bool { return profile.Unsure != "" && !u.widens }

func checkSelector(profile plugin.Profile, namespace, service string, selector map[string]string) unusable {
	if profile.Name != plugin.Cilium {
		return unusable{}
	}
	describe := func(keys []string, clause string) string {
		subject := namespace + "/" + service
		if service == "" {
			subject = "the source in namespace " + namespace
		}
		return fmt.Sprintf("%s selects its pods by %s, which %s", subject, strings.Join(keys, " and "), clause)
	}
	// With these, whoever edits a Service could turn its exception into one for a whole namespace, or for another cluster.
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(selector)), func(key string) bool { return !setByCilium(key) })
	if len(own) > 0 {
		return unusable{why: describe(own, "Cilium sets itself, whatever a pod's labels say"), widens: true}
	}
	if keys := profile.IgnoredLabels(selector); len(keys) > 0 {
		return unusable{why: describe(keys, "Cilium's policies cannot see")}
	}
	return unusable{}
}

func setByCilium(key string) bool {
	return strings.HasPrefix(key, "io.cilium.k8s") || key == ciliumNamespaceLabel
}

// sourceSelector returns the pod selector of a source that has one, or nil.
func (r Resolution) sourceSelector() map[string]string {
	if len(r.peers) == 0 || r.peers[0].PodSelector == nil {
		return nil
	}
	return r.peers[0].PodSelector.MatchLabels
}

// checkLabels returns an active resolution as it is, unless the plugin ignores a label at either end.
func checkLabels(v view.View, e *records.Exception, r Resolution) Resolution {
	const advice = ". Give the pods a label of your own, and select by that in the Kubernetes Service or in the service's stated selector"
	profile := v.Plugin()
	source := checkSelector(profile, e.Source.Namespace, e.Source.Service, r.sourceSelector())
	target := checkSelector(profile, e.Target.Namespace, e.Target.Service, r.selector)
	dormant := Resolution{Status: Dormant}
	switch {
	case source.why != "":
		dormant.Reason, dormant.AboutLabelsOf = "source: "+source.why+advice, e.Source.Team
	case target.why != "":
		dormant.Reason, dormant.AboutLabelsOf = "target: "+target.why+advice, e.Target.Team
	case len(r.peers) > 0 && r.peers[0].NamespaceSelector != nil && view.IgnoresNamespaceLabel(profile, corev1.LabelMetadataName):
		dormant.Reason = "source: Cilium's option labels drops the namespace label " + corev1.LabelMetadataName + ", by which a policy names a namespace"
	default:
		return r
	}
	if source.mayStay(profile) && target.mayStay(profile) {
		dormant.kept = cmp.Or(r.kept, new(r))
	}
	return dormant
}

// NodePortProblem says why no policy can open the pods of an exposed Service, and what to do instead, or returns "".
func NodePortProblem(v view.View, live *facts.Service) string {
	why := checkSelector(v.Plugin(), live.Namespace, live.Name, nodePortSelector(v, live)).why
	if why == "" {
		return ""
	}
	return why + ". Select them by a label of your own, or add an exception from any source to a service whose stated selector does"
}

func nodePortSelector(v view.View, live *facts.Service) map[string]string {
	if len(live.Selector) > 0 {
		return live.Selector
	}
	return v.Service(live.Namespace, live.Name).Selector
}
