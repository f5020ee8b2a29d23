package facts

import (
	"slices"
	"strings"
)

// PerRevision reports whether a controller gives one of a pod's labels a new value for each revision, run or pod.
func PerRevision(key string, labels map[string]string) bool {
	return ControllerLabel(key) || NamesRevision(labels[key], labels) || key == "deployment" && labels["deploymentconfig"] != ""
}

// ControllerLabel is PerRevision for the labels whose key alone says so.
func ControllerLabel(key string) bool {
	switch key {
	case "pod-template-generation", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "job-name",
		"serving.knative.dev/configurationGeneration", "app.kubernetes.io/version", "helm.sh/chart", "chart",
		"topology.kubernetes.io/zone", "topology.kubernetes.io/region", "workflows.argoproj.io/workflow",
		"tekton.dev/taskRun", "tekton.dev/pipelineRun", "spark-app-selector", "spark-exec-id", "apps.kruise.io/cloneset-instance-id":
		return true
	}
	name := strings.ToLower(key[strings.LastIndexByte(key, '/')+1:])
	return strings.HasPrefix(key, "batch.kubernetes.io/") || strings.HasSuffix(key, "UID") ||
		slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' }), func(word string) bool {
			return word == "hash" || word == "revision" || word == "uid" || word == "checksum"
		})
}

// NamesRevision reports whether a text holds the name of the pod's revision, as Knative's label app does.
func NamesRevision(text string, labels map[string]string) bool {
	for _, key := range []string{"serving.knative.dev/revision", "pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"} {
		if revision := labels[key]; len(revision) >= 5 && strings.Contains(text, revision) {
			return true
		}
	}
	return false
}
