package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestAnAgentsReportBecomesTrafficBetweenPods(t *testing.T) {
	t.Parallel()
	in := lab.Install(t)
	b := populate(in.Serve(in.AgentFlag()))
	checkout, ledger := b.RunningPod("$shop", "checkout", "one"), b.RunningPod("$pay", "ledger", "two")
	b.ReportCalls("one", harness.Call(checkout, ledger, 9080))
	b.ReportCalls("two", harness.Call(checkout, ledger, 9080))
	var summary api.FlowSummary
	harness.Eventually(t, "the reports are stored", func() bool {
		summary = harness.As[api.FlowSummary](b.Get("/network/flows").Want(200))
		return summary.Watched != nil
	})
	require.EqualValues(t, 1, summary.Live, "both nodes saw the same connection")
	require.Contains(t, b.Get("/network/preview?team=$pay").Want(200).Body, "checkout")

	agent := b.WithToken(harness.AgentToken)
	agent.Get("/teams").Refused(401)
	b.Raw("POST", nodereport.Path, `{"node": "one"}`).Refused(401, "--agent-token-file")
	agent.Raw("POST", nodereport.Path, `{"node": "one", "connections": [{"protocol": "ICMP"}]}`).Refused(422, "connections[0]", "protocol")
	agent.Raw("POST", nodereport.Path, `{"node": 1}`).Refused(400, "not a report")
	agent.Raw("POST", nodereport.Path, strings.Repeat(" ", nodereport.MaxBytes+1)).Refused(413)

	off := in.Start(harness.Options{})
	off.WithToken(harness.AgentToken).Raw("POST", nodereport.Path, `{"node": "one"}`).Refused(404, "--agent-token-file")
}
