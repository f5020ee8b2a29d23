package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
)

// This file says which of a pod's labels its successors will have too.

// lifetime says how long a label keeps its value. A greater one ends sooner.
type lifetime int

const (
	lasting lifetime = iota
	// perRelease: by convention it changes with a release or a failover.
	perRelease
	// perRevision: a controller gives it a new value for each revision, run or pod.
	perRevision
)

// lifetimeOf judges one of a pod's labels.
func lifetimeOf(key string, labels map[string]string) lifetime {
	value := labels[key]
	switch {
	case facts.PerRevision(key, labels):
		return perRevision
	case slices.Contains([]string{"version", "track", "color", "colour", "slot", "commit", "build", "sha", "tag"}, key[strings.LastIndexAny(key, "/-_.")+1:]),
		slices.Contains([]string{"canary", "stable", "preview", "blue", "green"}, value) && !identifies(key),
		slices.Contains([]string{"primary", "master", "leader", "replica", "standby", "active"}, value) && strings.HasSuffix(strings.ToLower(key), "role"):
		return perRelease
	}
	return lasting
}

// selectorLifetime is that of the selector's first label to change on a pod that it selects.
func selectorLifetime(selector, labels map[string]string) (l lifetime) {
	for key := range selector {
		l = max(l, lifetimeOf(key, labels))
	}
	return l
}

// identityLabels are those that name a workload by convention, the best name first.
func identityLabels() []string {
	return []string{
		"serving.knative.dev/service", "serving.knative.dev/configuration", "app.kubernetes.io/name", "app", "k8s-app", "name", "run", "deploymentconfig",
		"app.kubernetes.io/instance", "app.kubernetes.io/component", "component",
	}
}

func identifies(key string) bool { return slices.Contains(identityLabels(), key) }

// ownSelector returns lasting labels that select a pod's workload, or nil if it has none. It takes the labels that name
// the workload, and others only to leave out the pods of its neighbours: each further label is one more that a release may change.
func ownSelector(labels map[string]string, workload string, pods []*facts.Pod) map[string]string {
	var own, others []*facts.Pod
	for _, pod := range pods {
		if pod.Workload == workload {
			own = append(own, pod)
		} else {
			others = append(others, pod)
		}
	}
	selector := map[string]string{}
	var spare []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value := labels[key]
		// A number in a label of unknown meaning is likely a build's or a commit's.
		numbered := len(value) > 2 && value != workload && strings.ContainsAny(value, "0123456789")
		switch {
		case lifetimeOf(key, labels) != lasting:
		case identifies(key):
			selector[key] = value
		case !numbered && !slices.ContainsFunc(own, func(pod *facts.Pod) bool { return pod.Labels[key] != value }):
			spare = append(spare, key)
		}
	}
	named := len(selector) > 0
	for _, key := range spare {
		leavesOut := func(pod *facts.Pod) bool {
			return reach.HasLabels(pod.Labels, selector) && pod.Labels[key] != labels[key]
		}
		if !named || slices.ContainsFunc(others, leavesOut) {
			selector[key] = labels[key]
		}
	}
	if len(selector) == 0 {
		return nil
	}
	return selector
}

// workloadsOf returns the sorted workloads of which a selector selects a pod.
func workloadsOf(selector map[string]string, pods []*facts.Pod) (names []string) {
	for _, pod := range pods {
		if reach.HasLabels(pod.Labels, selector) {
			names = append(names, pod.Workload)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
