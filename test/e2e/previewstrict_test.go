package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestAcceptingAStrictPreviewAndThenSwitchingRefusesNoKnownCaller(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$pay", `{"namespaces": ["$pay", "$jobs"]}`).Want(200)
	const query = "?team=$pay&admit_platform=false&admit_own_team=false"
	blind := preview(b, query)
	require.True(t, blind.Incomplete)
	require.Contains(t, strings.Join(blind.Warnings, " "), "no traffic has been observed from the platform, or between the team's namespaces")
	consoleOf(b).ok("preview --team $pay --admit-platform=false", "It is unknown what would be blocked")

	b.CreateNamespace("$watch", nil)
	b.CreateService("$watch", "prometheus", nil, harness.Port(9090, 9090))
	// The Prometheus of this test is in no platform of another.
	b.Patch("/network/settings", `{"platform_namespaces": ["$watch", "$ingress"]}`).Want(200)
	_, err := b.Kube.CoreV1().Pods(b.N("$pay")).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: "worker", Labels: map[string]string{"app": "worker"},
			Annotations: map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": "9187"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	b.Sweep()
	importFlows(b, hubble("$ingress/nginx $pay/ledger 9080", "$jobs/nightly $pay/ledger 9080"))

	p := preview(b, query)
	require.False(t, p.Incomplete, p.Warnings)
	require.Len(t, accept(b, p).Exceptions, 3)
	require.Zero(t, preview(b, query).TotalBlocked)
	b.Patch("/teams/$pay", `{"admit_platform": false, "admit_own_team": false}`).Want(200)
	expect(b, "allow $ingress/nginx $pay/ledger 9080", "allow $jobs/nightly $pay/ledger 9080", "allow $watch/prometheus $pay/worker 9187",
		"deny $ingress/other $pay/ledger 9080", "deny $jobs/other $pay/ledger 9080", "allow $pay/worker $pay/ledger 9080")

	importFlows(b, hubble("$pay/worker $pay/ledger 9080"))
	require.Zero(t, preview(b, "?team=$pay").TotalBlocked)
	require.Len(t, accept(b, preview(b, "?team=$pay&strict=ledger")).Exceptions, 1)
	b.Patch("/teams/$pay/services/ledger", `{"strict": true}`).Want(200)
	expect(b, "allow $pay/worker $pay/ledger 9080", "allow $jobs/nightly $pay/ledger 9080", "deny $pay/other $pay/ledger 9080")

	require.Contains(t, b.Get("/network/preview?admit_platform=false").Want(422).Body, "name the team")
	b.Get("/network/preview?team=$pay&strict=legder").Want(404)
}

func TestTheImpactFollowsARuleAcrossTeams(t *testing.T) {
	b := scene(t)
	e := except(b, `"source": {"kind": "teams", "teams": "tier=web"}, "target": {"team": "$pay"}, "ports": [{"port": 9000, "end_port": 9100}]`)
	suspending := planOf(b.Client, "POST", "/network/exceptions/"+e.ID+"/suspend", `{}`).DryRun

	const label = `{"labels": {"tier": "web"}}`
	opened := item(b, planOf(b.Client, "PATCH", "/teams/$shop", label).DryRun.Impact.Opens, "$shop -> $pay 9000")
	require.EqualValues(t, 9100, opened.EndPort)
	written := harness.As[api.Team](b.Patch("/teams/$shop", label).Want(200))
	b.Post("/network/exceptions/"+e.ID+"/suspend?expect="+suspending.Digest, `{}`).Want(412)

	undoing := planOf(b.Client, "POST", "/revisions/"+encoded(written.Revision)+"/revert", "").DryRun.Impact
	require.Contains(t, item(b, undoing.Breaks, "$shop -> $pay 9000").Reason, "no longer be among teams with tier=web")

	created := planOf(b.Client, "POST", "/teams", `{"name": "$new", "labels": {"tier": "web"}}`).DryRun.Impact
	require.Contains(t, strings.Join(created.Notes, " "), "from teams with tier=web")
}
