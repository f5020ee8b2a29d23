package deploy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const withAgent = trial + ",agent.enabled=true"

func TestTheAgentHasNetAdminItsTokenAndNothingElse(t *testing.T) {
	t.Parallel()
	off := output(t, template(t, trial))
	require.NotContains(t, strings.ToLower(off), "agent")

	in := lab.Install(t)
	in.CreateNamespace(in.Home, nil)
	in.CreateNamespace("$baseline", map[string]string{"pod-security.kubernetes.io/enforce": "baseline"})
	manifests := output(t, template(t, withAgent, "--namespace="+in.Home, "--set=tls.existingSecret=tls,agent.serverName=b.example.com",
		`--set-json=networkPolicy.from=[{"podSelector": {}}]`, `--set-json=agent.from=[{"ipBlock": {"cidr": "192.0.2.0/24"}}]`))
	apply := command(t, lab.Plane.Kubectl(), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
	apply.Stdin = strings.NewReader(manifests)
	output(t, apply)
	requireKnown(t, manifests)

	pod := objects[appsv1.DaemonSet](t, manifests, "DaemonSet")["bulkhead-agent"].Spec.Template.Spec
	_, err := in.Kube.CoreV1().Pods(in.N("$baseline")).Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Spec: pod}, metav1.CreateOptions{})
	require.ErrorContains(t, err, "PodSecurity", "the manual says that it needs privileged")
	require.Equal(t, &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"NET_ADMIN"}},
	}, pod.Containers[0].SecurityContext)
	require.False(t, *pod.AutomountServiceAccountToken)
	require.Equal(t, corev1.DNSClusterFirstWithHostNet, pod.DNSPolicy)
	require.Len(t, pod.Volumes, 2)
	require.Contains(t, objects[corev1.Secret](t, manifests, "Secret")[pod.Volumes[0].Secret.SecretName].Data, "token")
	require.Contains(t, objects[appsv1.Deployment](t, manifests, "Deployment")["bulkhead"].Spec.Template.Spec.Volumes, pod.Volumes[0])
	require.Equal(t, []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}}, pod.Volumes[1].Secret.Items)

	args := pod.Containers[0].Args
	require.Subset(t, args, []string{"--server=https://bulkhead." + in.Home + ".svc:443", "--server-name=b.example.com"})
	// With --help, it only refuses flags that it does not have.
	output(t, command(t, lab.Binary, append(args, "--help")...))
	rules := objects[networkingv1.NetworkPolicy](t, manifests, "NetworkPolicy")["bulkhead"].Spec.Ingress
	require.Equal(t, "192.0.2.0/24", rules[1].From[0].IPBlock.CIDR)
}

func TestTheFeedsValuesReachTheServer(t *testing.T) {
	t.Parallel()
	manifests := output(t, template(t, trial, "--set=flows.retention=7d,hubble.address=relay.example.com:443,hubble.tls.existingSecret=hubble",
		"--set=hubble.tls.serverName=relay.hubble-relay.cilium.io,whisker.url=https://whisker.example.com,whisker.caSecret=whisker"))
	requireKnown(t, manifests)
	container := objects[appsv1.Deployment](t, manifests, "Deployment")["bulkhead"].Spec.Template.Spec.Containers[0]
	require.Subset(t, container.Env, []corev1.EnvVar{
		{Name: "BULKHEAD_FLOW_RETENTION", Value: "7d"}, {Name: "BULKHEAD_HUBBLE_ADDRESS", Value: "relay.example.com:443"},
		{Name: "BULKHEAD_HUBBLE_SERVER_NAME", Value: "relay.hubble-relay.cilium.io"}, {Name: "BULKHEAD_HUBBLE_KEY_FILE", Value: "/etc/bulkhead/hubble/tls.key"},
		{Name: "BULKHEAD_WHISKER_URL", Value: "https://whisker.example.com"}, {Name: "BULKHEAD_WHISKER_CA_FILE", Value: "/etc/bulkhead/whisker/ca.crt"},
	})
	require.Subset(t, container.VolumeMounts, []corev1.VolumeMount{
		{Name: "hubble-tls", MountPath: "/etc/bulkhead/hubble", ReadOnly: true}, {Name: "whisker-ca", MountPath: "/etc/bulkhead/whisker", ReadOnly: true},
	})
}
