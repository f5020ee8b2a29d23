package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

// AgentToken is the node agents' token of every install.
const AgentToken = "the-token-of-the-node-agents-in-the-tests"

// AgentFlag returns the flag that lets node agents report to a replica. An agent takes the same one.
func (in *Install) AgentFlag() string {
	in.T.Helper()
	file := filepath.Join(in.T.TempDir(), "token")
	require.NoError(in.T, os.WriteFile(file, []byte(AgentToken), 0o600))
	return "--agent-token-file=" + file
}

// RunningPod makes a pod with the label app=NAME on a node, and returns its address, which no other pod has.
// The node need not exist.
func (in *Install) RunningPod(namespace, name, node string) netip.Addr {
	in.T.Helper()
	n := in.podAddresses.Add(1)
	address := netip.MustParseAddr(fmt.Sprintf("2001:db8:a::%x", n))
	pods := in.Kube.CoreV1().Pods(in.N(namespace))
	pod, err := pods.Create(in.T.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: in.N(node), TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{{Name: "main", Image: "example.com/app"}}},
	}, metav1.CreateOptions{})
	require.NoError(in.T, err)
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: address.String(), PodIPs: []corev1.PodIP{{IP: address.String()}}}
	_, err = pods.UpdateStatus(in.T.Context(), pod, metav1.UpdateOptions{})
	require.NoError(in.T, err)
	return address
}

// Call is one answered TCP connection, just now.
func Call(from, to netip.Addr, port uint16) nodereport.Connection {
	now := time.Now()
	return nodereport.Connection{
		Ends: nodereport.Ends{Protocol: "TCP", Source: from, Target: netip.AddrPortFrom(to, port)},
		Span: nodereport.Span{From: now, To: now}, Count: 1, Opened: true,
	}
}

// ReportCalls reports connections as a node's agent would, and the last minute as watched there.
// They are stored about three seconds later.
func (r *Replica) ReportCalls(node string, calls ...nodereport.Connection) {
	r.T.Helper()
	now := time.Now()
	r.Report(nodereport.Report{Node: node, Connections: calls, Watched: []nodereport.Span{{From: now.Add(-time.Minute), To: now}}})
}

// Report sends a report until the replica takes it. The replica needs AgentFlag.
func (r *Replica) Report(report nodereport.Report) {
	r.T.Helper()
	body, err := json.Marshal(report)
	require.NoError(r.T, err)
	var reply Reply
	Eventually(r.T, "the replica takes a report", func() bool {
		reply = r.WithToken(AgentToken).Raw(http.MethodPost, nodereport.Path, string(body))
		return reply.Status != http.StatusServiceUnavailable
	})
	reply.Want(http.StatusOK)
}
