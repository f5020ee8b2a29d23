package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/internal/access/rbac"
	"github.com/bulkhead-dev/bulkhead/internal/ops/permissions"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const (
	trial      = "--set=postgresql.enabled=true"
	everything = "--values=test/deploy/testdata/everything.yaml"
	monitoring = "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true,prometheusRule.labels.release=metrics"
)

func helm(t *testing.T, args ...string) *exec.Cmd {
	path, err := harness.Helm(t.Context())
	require.NoError(t, err)
	return command(t, path, args...)
}

func template(t *testing.T, args ...string) *exec.Cmd {
	return helm(t, append([]string{"template", "bulkhead", harness.Chart(), "--namespace=home"}, args...)...)
}

// objects returns those of one kind, by name. A field that the type lacks is an error.
func objects[T any](t *testing.T, manifests, kind string) map[string]T {
	t.Helper()
	found := map[string]T{}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var meta metav1.PartialObjectMetadata
		require.NoError(t, yaml.Unmarshal([]byte(document), &meta))
		if meta.Kind == kind {
			var object T
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), &object))
			found[meta.Name] = object
		}
	}
	return found
}

func TestTheChartGrantsExactlyTheTable(t *testing.T) {
	t.Parallel()
	for values, features := range map[string][]permissions.Feature{
		trial:                                 {permissions.Core, permissions.Guardrails, permissions.RoleBindings},
		trial + ",roleBindings.enabled=false": {permissions.Core, permissions.Guardrails},
		trial + ",guardrails.enabled=false":   {permissions.Core, permissions.RoleBindings},
		everything:                            {permissions.Core, permissions.Guardrails, permissions.RoleBindings, permissions.ConfigMapScan, permissions.AdminTier, permissions.Webhook, permissions.Bundles, permissions.WebhookAccount},
		trial + ",admission.enabled=true,admission.bundles=false": {permissions.Core, permissions.Guardrails, permissions.RoleBindings, permissions.Webhook, permissions.WebhookAccount},
	} {
		want, got := map[string][]rbacv1.PolicyRule{}, map[string][]rbacv1.PolicyRule{}
		for _, p := range permissions.Needed(features...) {
			name := map[bool]string{true: "home/bulkhead", false: "/bulkhead"}[p.Home]
			if p.Feature == permissions.WebhookAccount {
				name += "-admission"
			}
			want[name] = append(want[name], p.Rule)
		}
		if slices.Contains(features, permissions.RoleBindings) {
			for _, role := range rbac.ClusterRoles() {
				want["/"+role.Name] = role.Rules
			}
		}
		manifests := output(t, template(t, values))
		for _, kind := range []string{"Role", "ClusterRole"} {
			for name, role := range objects[rbacv1.Role](t, manifests, kind) {
				got[role.Namespace+"/"+name] = role.Rules
			}
			bindings := objects[rbacv1.RoleBinding](t, manifests, kind+"Binding")
			accounts := objects[any](t, manifests, "ServiceAccount")
			require.Len(t, bindings, len(accounts))
			for name := range accounts {
				require.Equal(t, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}, bindings[name].RoleRef)
				require.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "home", Name: name}}, bindings[name].Subjects)
			}
		}
		require.Equal(t, want, got, values)

		if values == trial {
			everywhere, home, err := harness.ChartRules()
			require.NoError(t, err)
			require.Equal(t, got["/bulkhead"], everywhere, "what the other suites run under")
			require.Equal(t, got["home/bulkhead"], home, "what the other suites run under")
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"postgresql.enabled=false":                        "Choose a database",
		"database.existingSecret=db":                      "keep one",
		"ingress.enabled=true":                            "ingress.host",
		"ingress.host=https://example.com":                "host",
		"httpRoute.enabled=true":                          "httpRoute.parentRefs",
		"oidc.adminGroups={ops}":                          "oidc.issuer",
		"oidc.issuer=https://a,oidc.clientID=b":           "publicURL",
		"publicURL=https://example.com/path":              "publicURL",
		"service.type=LoadBalancer":                       "plain HTTP",
		"roleBindings.groupPrefix=system:":                "reserved",
		"prometheusRule.enabled=true":                     "serviceMonitor.enabled",
		"admission.enabled=true,guardrails.enabled=false": "guardrails.enabled",
		"admission.port=8080":                             "metrics",
		"admission.port=443":                              "port",
		"assignedIDs=yes":                                 "assignedIDs",
		"replicaCount=3":                                  "replicaCount",
		"networkPolicy.enable=false":                      "enable",
		"image.repository=example.com/b:v1":               "image.tag",
		"audit.retention=3months":                         "retention",
		"flows.retention=0d":                              "retention",
		"hubble.address=http://relay:80":                  "address",
		"hubble.tls.enabled=true":                         "hubble.address",
		"whisker.caSecret=ca":                             "https://",
		"agent.enabled=true,networkPolicy.from[0].x=y":    "agent.from",
		"logLevel=loud":                                   "logLevel",
	} {
		require.Contains(t, refusal(t, template(t, trial, "--set="+values)), want, values)
	}
}

func TestValuesReachTheServerAsWritten(t *testing.T) {
	t.Parallel()
	output(t, helm(t, "lint", "--strict", harness.Chart(), everything, monitoring))
	manifests := output(t, template(t, everything, monitoring, "--set=httpRoute.enabled=true,httpRoute.host=b.example.com,httpRoute.parentRefs[0].name=edge"))
	requireKnown(t, manifests)
	require.Contains(t, objects[any](t, manifests, "HTTPRoute"), "bulkhead")
	container := objects[appsv1.Deployment](t, manifests, "Deployment")["bulkhead"].Spec.Template.Spec.Containers[0]
	require.Equal(t, []string{"serve", "--oidc-auditor-group=audit", "--oidc-admin-group=cn=platform,ou=groups", `--oidc-admin-group=the "ops": team`, "--workers=4"}, container.Args)
	env := map[string]string{}
	for _, v := range container.Env {
		require.NotContains(t, env, v.Name)
		env[v.Name] = v.Value
	}
	require.Subset(t, env, map[string]string{
		"BULKHEAD_LOG_LEVEL": "debug", "BULKHEAD_PUBLIC_URL": "https://bulkhead.example.com", "BULKHEAD_OIDC_CLIENT_ID": "1234567890123",
		"BULKHEAD_TRUSTED_PROXIES": "10.42.0.0/16,fd00::/8", "BULKHEAD_SYNC_SCHEDULE": "*/5 * * * *", "BULKHEAD_MANAGE_TEAM_ROLES": "false",
		"BULKHEAD_OIDC_RECHECK_INTERVAL": "5m", "BULKHEAD_RATE_LIMIT": "0", "BULKHEAD_AUDIT_RETENTION": "90d",
	})
}

func TestTheServerHasOneWritableTmp(t *testing.T) {
	t.Parallel()
	for values, volume := range map[string]string{
		trial: "bulkhead-tmp",
		trial + ",extraVolumes[0].name=own,extraVolumeMounts[0].name=own,extraVolumeMounts[0].mountPath=/tmp": "own",
	} {
		pod := objects[appsv1.Deployment](t, output(t, template(t, values)), "Deployment")["bulkhead"].Spec.Template.Spec
		require.Equal(t, []corev1.VolumeMount{{Name: volume, MountPath: "/tmp"}}, pod.Containers[0].VolumeMounts)
		require.Len(t, pod.Volumes, 1)
	}
}

func TestUnderArgoCDNoSecretIsGenerated(t *testing.T) {
	t.Parallel()
	const asArgo = "--api-versions=apps/v1/Deployment"
	require.Contains(t, refusal(t, template(t, asArgo, trial)), "set adminToken.existingSecret and postgresql.existingSecret")
	for _, values := range []string{everything, trial + ",adminToken.existingSecret=a,postgresql.existingSecret=b"} {
		manifests := output(t, template(t, asArgo, values))
		require.Empty(t, objects[any](t, manifests, "Secret"))
		require.Equal(t, manifests, output(t, template(t, asArgo, values)))
	}
}

func TestAlertsFireOnRealMetricsAndOnlyWhenDue(t *testing.T) {
	t.Parallel()
	rule := objects[map[string]any](t, output(t, template(t, trial, monitoring)), "PrometheusRule")["bulkhead"]
	rules, err := yaml.Marshal(rule["spec"])
	require.NoError(t, err)
	in := lab.Install(t)
	server := in.Serve("--hubble-address", in.Hubble().Address)
	harness.Eventually(t, "the feed is up", func() bool { return server.Metric("bulkhead_feed_up") == 1 })
	metrics := server.Raw("GET", "/metrics", "").Want(200).Body + webhookMetrics(in)
	for _, name := range regexp.MustCompile(`bulkhead_\w+`).FindAllString(string(rules), -1) {
		require.Contains(t, metrics, "# TYPE "+name+" ")
	}

	cases, err := os.ReadFile("testdata/alerts.yaml")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cases.yaml"), regexp.MustCompile(`@(\w)`).ReplaceAll(cases, []byte(`job="bulkhead",namespace="home",pod="$1"`)), 0o600))
	output(t, command(t, "promtool", "test", "rules", filepath.Join(dir, "cases.yaml")))
}
