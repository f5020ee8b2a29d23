package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const csvHeader = "source_namespace,source,target_namespace,target,port,protocol\n"

// hubble takes rows of "SOURCE TARGET PORT [VERDICT [SECOND]]". An end is namespace/app or a reserved label.
func hubble(rows ...string) string {
	end := func(s string) string {
		namespace, app, isPod := strings.Cut(s, "/")
		if !isPod {
			return `{"labels": ["reserved:` + s + `"]}`
		}
		return fmt.Sprintf(`{"namespace": %q, "pod_name": "%s-5d8f7c9b6d-x2x4z", "labels": ["k8s:app=%[2]s"]}`, namespace, app)
	}
	var file strings.Builder
	for _, row := range rows {
		f := strings.Fields(row)
		f = append(f, []string{"FORWARDED", "1"}[len(f)-3:]...)
		fmt.Fprintf(&file, `{"flow": {"time": "2030-01-01T00:00:0%sZ", "verdict": %q, "drop_reason_desc": "POLICY_DENIED", "is_reply": false, `+
			`"IP": {"source": "198.51.100.1", "destination": "198.51.100.2"}, "l4": {"TCP": {"destination_port": %s}}, "source": %s, "destination": %s}}`+"\n",
			f[4], f[3], f[2], end(f[0]), end(f[1]))
	}
	return file.String()
}

func importFlows(b *harness.Replica, file string) api.FlowImport {
	b.T.Helper()
	return harness.As[api.FlowImport](b.Post("/network/flows", file).Want(200))
}

func preview(b *harness.Replica, query string) api.Preview {
	b.T.Helper()
	return harness.As[api.Preview](b.Get("/network/preview" + query).Want(200))
}

func suggested(b *harness.Replica, p api.Preview) (rows []string) {
	for _, s := range p.Suggestions {
		row := fmt.Sprint(s.Source.Kind, " ", s.Source.Namespace, "/", s.Source.Service, s.Source.Cidr, " ", s.Target.Team, "/", s.Target.Service)
		for _, port := range s.Ports {
			row += fmt.Sprint(" ", port.Port)
		}
		rows = append(rows, strings.ReplaceAll(row, b.Prefix, "$"))
	}
	return rows
}

func unisolated(t *testing.T) *harness.Replica {
	b := scene(t)
	b.Patch("/network/settings", `{"isolation_enabled": false}`).Want(200)
	b.Sweep()
	return b
}

func TestAcceptingThePreviewLeavesNothingBlockedButTheUnresolvable(t *testing.T) {
	b := unisolated(t)
	ownNodes(b)
	addNode(b, "$node", "10.76.0.1", "10.77.0.0/24")
	b.CreateService("$third", "api", nil, harness.Port(80, 8080))
	b.CreateService("$third", "front", func(s *corev1.ServiceSpec) { s.Type = corev1.ServiceTypeNodePort }, harness.Port(443, 8443))
	b.Sweep()
	importFlows(b, hubble(
		"$shop/checkout $pay/ledger 9080", "$shop/checkout $pay/ledger 9080", "$shop/checkout $pay/ledger 9090",
		"$shop/job $third/api 8080", "$shop/checkout $third/api 8080", // the job has no service, so its namespace covers both
		"$third/api $pay/worker 7000", "remote-node $shop/checkout 8080",
		"host $pay/ledger 9080", "$ingress/nginx $pay/ledger 9080", "$pay/worker $pay/ledger 9080", "$shop/checkout $ingress/nginx 80", "world $third/front 8443",
		"$third/api $shop/checkout 8080 DROPPED",
		"$pay/ledger $shop/checkout 8080 FORWARDED 1", "$pay/ledger $shop/checkout 8080 DROPPED 2",
	))
	importFlows(b, csvHeader+"$third,api,$pay,ledger,80,tcp\n"+
		",192.168.1.4,$pay,ledger,80,\n,192.168.1.5,$pay,ledger,80,\n,192.168.1.6,$pay,ledger,80,\n"+
		"$shop,checkout,$pay,legder,80,\n$shop,checkout,$pay,ledger,81,\n,10.77.0.9,$pay,ledger,80,\n")

	p := preview(b, "")
	require.ElementsMatch(t, []string{
		"service $shop/checkout $pay/ledger 80 9090", "namespace $shop/ $third/api 80", "service $third/api $pay/ 7000", "nodes / $shop/checkout 80",
		"service $third/api $pay/ledger 80", "cidr /192.168.1.4/31 $pay/ledger 80", "cidr /192.168.1.6/32 $pay/ledger 80",
	}, suggested(b, p))
	require.Equal(t, []int{14, 4}, []int{p.TotalBlocked, p.TotalUnresolvable})
	for _, words := range []string{"no service or workload", "has no port 81", "pod range", "last seen to be dropped"} {
		require.Contains(t, encoded(p.Blocked[:4]), words)
	}
	for _, f := range p.Blocked[4:] {
		require.Equal(t, f.Target.Team, p.Suggestions[*f.Suggestion].Target.Team)
	}
	require.Equal(t, []string{"namespace $shop/ $third/api 80"}, suggested(b, preview(b, "?team=$third")))
	b.Get("/network/preview?team=nope").Refused(404, "nope")

	all := `{"suggestions": ` + encoded(p.Suggestions) + `}`
	b.Post("/network/preview/accept", strings.Replace(all, "7000", "70000", 1)).Refused(422, "suggestions[")
	b.Post("/network/preview/accept", strings.Replace(all, "9090", "9091", 1)).Refused(422, "suggestions[", "has no port 9091")
	require.Empty(t, exceptions(b.Client, ""))
	require.Len(t, harness.As[api.Accepted](b.Post("/network/preview/accept", all).Want(200)).Exceptions, 7)
	require.Equal(t, 7, harness.As[api.Accepted](b.Post("/network/preview/accept", all).Want(200)).Existing)
	p = preview(b, "")
	require.Equal(t, []int{4, 4, 0}, []int{p.TotalBlocked, p.TotalUnresolvable, len(p.Suggestions)})

	b.Patch("/network/settings", `{"isolation_enabled": true}`).Want(200)
	expect(b, "allow $shop/checkout $pay/ledger 9080", "allow $shop/job $third/api 8080", "allow $third/api $pay/worker 7000", "allow 192.168.1.5 $pay/ledger 9080",
		"deny $shop/job $pay/ledger 9080", "deny 192.168.1.7 $pay/ledger 9080", "deny $third/api $shop/checkout 8080", "deny $pay/ledger $shop/checkout 8080")
}

func TestThePreviewNeverOverrulesATeamAndSaysWhereIsolationWould(t *testing.T) {
	b := unisolated(t)
	ownPolicy(b, "$pay", "strict", "podSelector: {matchLabels: {app: ledger}}, ingress: [{from: [{podSelector: {matchLabels: {app: api}}}]}]")
	user(b, "e", "$pay", "editor").Post("/network/exceptions", `{"source": {"kind": "team", "team": "$pay"}, "target": {"team": "$shop", "service": "checkout"}}`).Want(201)
	b.Sweep()
	importFlows(b, hubble("$pay/api $pay/ledger 9080", "$pay/cron $pay/ledger 9080 DROPPED", "$shop/checkout $pay/ledger 9080", "$pay/api $shop/checkout 8080"))
	p := preview(b, "")
	require.Len(t, p.NewlyAllowed, 1)
	require.Equal(t, "cron", p.NewlyAllowed[0].Source.Name)
	require.Len(t, p.WidenedPolicies, 1)
	require.Equal(t, "strict", p.WidenedPolicies[0].Name)
	require.Empty(t, p.Suggestions)
	require.Contains(t, p.Blocked[0].Unresolvable, "strict")
	require.Contains(t, p.Blocked[1].Unresolvable, "waits for approval")
}

func TestAFileIsStoredOnceOrNotAtAll(t *testing.T) {
	b := unisolated(t)
	file := b.N(hubble("$shop/checkout $pay/ledger 9080", "$shop/checkout $pay/ledger 9080") + `{"node_status": {"state_change": "NODE_CONNECTED"}}` + "\n")
	b.Post("/network/flows?dry_run=true", file).Want(200)
	b.Post("/network/flows", csvHeader+"$shop,checkout,$pay,ledger,80,tcp\n$shop,checkout,$pay,ledger,eighty,tcp\n").Refused(422, "line 3")
	require.JSONEq(t, `{"observed": 0, "inferred": 0, "imports": []}`, b.Get("/network/flows").Body)

	first := importFlows(b, file)
	require.Equal(t, []any{int64(3), int64(1), 1, 1, false}, []any{first.Lines, first.Skipped, first.Connections, first.NewConnections, first.Repeated})
	state := func() string {
		return b.Get("/network/preview").Body + b.Get("/network/flows").Body + b.Get("/audit").Body
	}
	before := state()
	require.Contains(t, before, `"count":2`)

	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte("\uFEFF" + strings.ReplaceAll(file, "\n", "\r\n")))
	require.NoError(t, w.Close())
	client, err := api.Connect(b.URL, harness.AdminToken)
	require.NoError(t, err)
	again, err := client.ImportFlowsWithBodyWithResponse(t.Context(), nil, "text/plain", &zipped)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, again.StatusCode(), string(again.Body))
	require.True(t, again.JSON200.Repeated)
	require.Equal(t, before, state())

	require.Zero(t, importFlows(b, hubble("$shop/checkout $pay/ledger 9080 FORWARDED 9")).NewConnections)
	require.Contains(t, state(), `"count":3`)
	b.Delete("/network/flows").Want(204)
	require.Contains(t, preview(b, "").Warnings[0], "proves nothing")
	require.False(t, importFlows(b, file).Repeated)
}

func TestTrafficIsInferredFromConfigurationButNeverFromSecrets(t *testing.T) {
	b := unisolated(t)
	b.CreateService("$third", "api", nil, harness.Port(80, 8080))
	b.CreateService("$third", "vault", nil, harness.Port(80, 8080))
	create(b, "/api/v1/namespaces/$shop/secrets", "s", "stringData: {URL: vault.$third}")
	create(b, "/apis/apps/v1/namespaces/$shop/deployments", "checkout", `spec: {selector: {matchLabels: {app: checkout}}, template: {metadata: {labels: {app: checkout}},
		spec: {containers: [{name: c, image: i, args: ["--api=api.$third.svc", "nothing.$pay"], envFrom: [{secretRef: {name: s}}],
		env: [{name: LEDGER, value: "http://user:hunter2@ledger.$pay:9090/v1"}]}]}}}`)
	b.Sweep()
	for range 2 {
		b.Post("/network/flows/scan", "").Want(200)
	}
	p := preview(b, "")
	require.ElementsMatch(t, []string{"service $shop/checkout $pay/ledger 9090", "service $shop/checkout $third/api 80"}, suggested(b, p))
	require.True(t, p.Blocked[0].Inferred)
	require.Equal(t, "Deployment checkout: env LEDGER", p.Blocked[0].Evidence)
	require.Contains(t, p.Suggestions[0].Reason, "inferred")
	require.NotContains(t, b.Query("SELECT string_agg(connection::text, '') FROM flows"), "hunter2")
}
