package deploy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// The team roles are the lab's, so these installs go without.
const noRoles = "--set=roleBindings.enabled=false"

func TestTheAPIServerAcceptsEachVariantUnderRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	in.CreateNamespace(in.Home, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	// A pod is refused for its spec, where its Deployment only draws a warning.
	admit := func(spec corev1.PodSpec) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Spec: spec}
		_, err := in.Kube.CoreV1().Pods(in.Home).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	require.ErrorContains(t, admit(corev1.PodSpec{Containers: []corev1.Container{{Name: "lax", Image: "lax"}}}), "PodSecurity")

	for _, values := range []string{trial, trial + ",postgresql.persistence.enabled=false,networkPolicy.enabled=false,replicas=1", everything} {
		manifests := output(t, template(t, values, "--namespace="+in.Home))
		apply := command(t, lab.Plane.Kubectl(), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
		apply.Stdin = strings.NewReader(manifests)
		output(t, apply)
		for _, deployment := range objects[appsv1.Deployment](t, manifests, "Deployment") {
			require.NoError(t, admit(deployment.Spec.Template.Spec))
		}
		for _, set := range objects[appsv1.StatefulSet](t, manifests, "StatefulSet") {
			spec := set.Spec.Template.Spec
			for _, claim := range set.Spec.VolumeClaimTemplates {
				spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim.Name})
			}
			require.NoError(t, admit(spec))
		}
	}
}

func TestGeneratedSecretsNeverChange(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	namespace := "--namespace=" + in.Home
	secrets := func() string {
		return output(t, command(t, lab.Plane.Kubectl(), namespace, "get", "secret", "kept-bulkhead-admin-token", "kept-bulkhead-postgresql", "-o", "jsonpath={..data}"))
	}
	install := []string{"upgrade", "--install", "kept", harness.Chart(), namespace, "--create-namespace", trial, noRoles}
	notes := output(t, helm(t, install...))
	first := secrets()
	_, export, _ := strings.Cut(notes, "export BULKHEAD_TOKEN")
	export, _, _ = strings.Cut(export, "\n")
	require.Len(t, output(t, command(t, "sh", "-c", "token"+strings.Replace(export, "kubectl", "'"+lab.Plane.Kubectl()+"'", 1)+`; printf %s "$token"`)), 40)

	output(t, helm(t, append(install, "--set=replicas=3")...))
	require.Equal(t, first, secrets(), "after an upgrade")
	output(t, helm(t, "uninstall", "kept", namespace))
	output(t, helm(t, install...))
	require.Equal(t, first, secrets(), "after a new install")

	apply := command(t, lab.Plane.Kubectl(), "apply", "-f", "-")
	apply.Stdin = strings.NewReader(output(t, helm(t, "template", "kept", harness.Chart(), namespace, trial, noRoles)))
	require.Contains(t, refusal(t, apply), "immutable")
	require.Equal(t, first, secrets(), "after a render that cannot look them up")
}
