package node

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// workload answers on two ports with its name. Its Service has only the first.
const workload = `
apiVersion: v1
kind: Pod
metadata: {namespace: %[1]s, name: %[2]s, labels: {app: %[2]s}}
spec:
  nodeName: %[3]s
  containers: [{name: main, image: %[4]q, args: [verify, listen, %[2]s, ":9080", ":9090"]}]
---
apiVersion: v1
kind: Service
metadata: {namespace: %[1]s, name: %[2]s, labels: {app: %[2]s}}
spec: {selector: {app: %[2]s}, ports: [{port: 80, targetPort: 9080}]}`

func (r *release) addTeams(t *testing.T) {
	// The pattern must not claim the namespaces of bulkhead verify.
	r.call(t, "POST", "/teams", `{"name": "shop", "namespace_patterns": ["*-verify-*"]}`)
	r.call(t, "POST", "/teams", `{"name": "payments"}`)
	r.awaitSync(t)
	image := run(t, "kubectl -n %s get deployment bulkhead -o jsonpath={..image}", home)
	places := []string{"payments ledger node-1", "payments billing node-2", "shop checkout node-2", "shop catalog node-1", "default ingress node-2"}
	for _, place := range places {
		f := strings.Fields(place)
		run(t, "kubectl -n %s wait --for create --timeout 1m serviceaccount/default", f[0])
		apply(t, workload, f[0], f[1], f[2], image)
	}
	r.call(t, "POST", "/network/exceptions", `{"source": {"kind": "service", "team": "shop", "service": "checkout"},
		"target": {"team": "payments", "service": "ledger"}, "ports": [{"port": 80}]}`)
	r.awaitSync(t)

	run(t, "kubectl wait pods -A -l app --for condition=Ready --timeout 3m")
	pods, err := cluster.Kube.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "app"})
	require.NoError(t, err)
	r.pods = map[string]*lab.Host{}
	for _, pod := range pods.Items {
		r.pods[pod.Name], err = cluster.Enter(&pod)
		require.NoError(t, err)
	}
	// No node enforces yet, which is the control for each connection that is blocked later.
	await(t, func() error { return r.probe(false) })
}

func (r *release) enforce(t *testing.T) {
	require.NoError(t, cluster.StartEnforcer(t.Context(), cluster.Nodes[1]))
	r.expect(t, true)
}

// expect probes once the nodes enforce what the API server holds.
func (r *release) expect(t *testing.T, isolated bool) {
	t.Helper()
	require.NoError(t, cluster.Settle(t.Context()))
	require.NoError(t, r.probe(isolated))
}

// probe tries each connection once. Every port that blocks one pod also answers another.
func (r *release) probe(isolated bool) (wrong error) {
	for _, c := range []struct {
		from, to string
		port     uint16
		allowed  bool
	}{
		{"billing", "ledger", 9080, true},
		{"billing", "ledger", 9090, true},
		{"ledger", "billing", 9080, true},
		{"ingress", "ledger", 9080, true},
		{"ingress", "checkout", 9080, true},
		{"checkout", "ledger", 9080, true},
		{"checkout", "ledger", 9090, false},
		{"checkout", "billing", 9080, false},
		{"catalog", "ledger", 9080, false},
		{"ledger", "checkout", 9080, false},
	} {
		want := c.to
		if isolated && !c.allowed {
			want = ""
		}
		if got, err := r.pods[c.from].Probe(corev1.ProtocolTCP, netip.AddrPortFrom(r.pods[c.to].Address, c.port)); err != nil || got != want {
			wrong = errors.Join(wrong, err, fmt.Errorf("%s to %s:%d: answered by %q, not %q", c.from, c.to, c.port, got, want))
		}
	}
	return wrong
}
