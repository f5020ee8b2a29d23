package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// BenchmarkConfig times files whose teams each have a pattern, a service, a member and two
// exceptions. The manager is paused: the rollout has a benchmark of its own.
func BenchmarkConfig(b *testing.B) {
	for size := range strings.SplitSeq(*sizes, ",") {
		n, err := strconv.Atoi(size)
		require.NoError(b, err)
		b.Run(size, func(b *testing.B) {
			r := newScene(b, n).Serve()
			r.EditNamespace("$home", func(n *corev1.Namespace) { n.Annotations = map[string]string{"bulkhead.dev/paused": "true"} })
			harness.Eventually(b, "it holds", func() bool { return r.Metric("bulkhead_held") == 1 })
			var teams, exceptions strings.Builder
			for i := range n {
				fmt.Fprintf(&teams, "- {name: $%d, namespace_patterns: [$%[1]d-pr-*], services: [{name: api, selector: {app: api}, ports: [80]}], members: [{kind: group, name: g%[1]d, role: admin}]}\n", i)
				for _, from := range []int{(i + 1) % n, (i + 2) % n} {
					fmt.Fprintf(&exceptions, "- {source: {kind: team, team: $%d}, target: {team: $%d, service: api}, ports: [80]}\n", from, i)
				}
			}
			const head = "version: 1\nsource: git\nsettings: {platform_namespaces: [kube-system]}\n"
			file := head + "teams:\n" + teams.String() + "exceptions:\n" + exceptions.String()
			timed := func(name, method, path, body string) harness.Reply {
				began := time.Now()
				reply := r.Do(method, path, body).Want(200)
				b.ReportMetric(time.Since(began).Seconds(), name+"-s")
				return reply
			}
			timed("dry-run", "POST", "/config/apply?dry_run=true", file)
			require.Len(b, harness.As[api.Applied](timed("apply", "POST", "/config/apply", file)).Changes, 5*n+1)
			require.Empty(b, harness.As[api.Applied](timed("again", "POST", "/config/apply", file)).Changes)
			timed("export", "GET", "/config", "")
			require.Len(b, harness.As[api.Rendered](timed("render", "POST", "/config/render", file)).Items, 3*n)
			require.Len(b, harness.As[api.Applied](timed("prune", "POST", "/config/apply?prune=true", head)).Changes, 5*n)
		})
	}
}
