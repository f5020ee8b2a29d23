package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func wantCallers(b *harness.Replica, c harness.Client, want ...string) api.Callers {
	b.T.Helper()
	answer := harness.As[api.Callers](c.Get("/teams/$pay/services/ledger/callers").Want(200))
	var got []string
	for _, caller := range answer.Callers {
		got = append(got, fmt.Sprintf("%s: %s", caller.GrantedBy, caller.Who))
	}
	require.Equal(b.T, b.N(fmt.Sprint(append(want, "own-node: each pod's own node"))), fmt.Sprint(got))
	require.True(b.T, answer.Certain, encoded(answer))
	return answer
}

func TestCallersFollowTheRecordsAndOtherPeoplesPolicies(t *testing.T) {
	b := scene(t)
	member := user(b, "v", "$pay", "viewer")
	runPod(b, "$pay", "ledger-1", podSpec{})
	except(b, checkoutToLedger+`, "ports": [{"port": 80}]`)
	const fromCheckout = "exception: $shop/checkout"
	answer := wantCallers(b, member, fromCheckout, "platform: the platform", "own-team: team $pay")
	require.Equal(t, []api.Port{{Port: 9080, Protocol: "TCP"}}, answer.Callers[0].Ports)
	consoleOf(b).ok("callers $pay/ledger", "$shop/checkout", "9080", "the team admits the platform")

	b.Patch("/teams/$pay/services/ledger", `{"strict": true}`).Want(200)
	wantCallers(b, member, fromCheckout)

	q := harness.As[api.Quarantine](b.Post("/network/quarantines", `{"team": "$pay", "reason": "a leak"}`).Want(201))
	require.Equal(t, q.ID, wantCallers(b, member).QuarantineID)
	ask(b, member, "deny $shop/checkout $pay/ledger 80", q.ID, "a leak", "still gets through")
	_, body := ask(b, user(b, "s", "$shop", "admin"), "deny $shop/checkout $pay/ledger 80", "is quarantined")
	require.NotContains(t, body, "a leak")
	ownPolicy(b, "$pay", "from-a-chart", "podSelector: {}, ingress: [{ports: [{port: 9080}]}]")
	wantCallers(b, member, "policy: everyone")

	b.CreateService("$pay", "bare", func(s *corev1.ServiceSpec) { s.Selector = nil }, harness.Port(80, 80))
	consoleOf(b).ok("callers $pay/bare", "Uncertain: its pods are not known")
	member.Get("/teams/$pay/services/missing/callers").Refused(404)
}

func TestTheChecksSuggestionsOpenAStrictTeamAndService(t *testing.T) {
	b := scene(t)
	runPod(b, "$ingress", "nginx-1", podSpec{labels: "pod-template-hash: abc"})
	runPod(b, "$ingress", "other-1", podSpec{})
	runPod(b, "$pay", "worker-1", podSpec{})
	runPod(b, "$pay", "ledger-1", podSpec{})
	runPod(b, "$pay", "ledger-2", podSpec{})
	b.Patch("/teams/$pay", `{"admit_platform": false}`).Want(200)
	b.Patch("/teams/$pay/services/ledger", `{"strict": true}`).Want(200)
	for _, row := range []string{" namespace:$ingress/app=nginx $pay/ledger 80", " $pay/worker-1 $pay/ledger 80", " $pay/ledger-1 $pay/ledger-2 9080"} {
		blocked, body := ask(b, b.Client, "deny"+row, "is strict")
		require.NotNil(t, blocked.Suggestion, body)
		b.Post("/network/exceptions", encoded(blocked.Suggestion)).Want(201)
		ask(b, b.Client, "allow"+row)
	}
	ask(b, b.Client, "deny $ingress/other-1 $pay/ledger 80")
	b.Do("POST", "/network/check", question("namespace:$ingress/app=ngnix $pay/ledger 80")).Refused(422, "no running pod with app=ngnix")
}

func TestAConfigTestCanSayThatNobodyElseGetsIn(t *testing.T) {
	b := scene(t)
	const exception = "exceptions: [" + fromCheckout + ", ports: [80]}]"
	test := func(rest string) string { return "tests: [{target: $pay/ledger, " + rest + "}]" }
	applyFile(b.Client, "", exception, test("only: [$shop/checkout, $pay]")).Refused(422, "would fail", "the platform on every port")
	applyFile(b.Client, "", exception, test("only: [platform, $pay]")).Refused(422, "$shop/checkout on pod port 9080/TCP (the exception from")
	applyFile(b.Client, "", exception, test("only: [platform, $pay, $shop/chekout]")).Refused(422, "only[2]", "has no service")
	applyFile(b.Client, "", exception, test("only: [nobody]")).Refused(422, "only[0]", "there is no team")
	applyFile(b.Client, "", exception, test("only: [], port: 81")).Refused(422, "leads port 81/TCP to no pod")
	applyFile(b.Client, "", exception, test("only: [platform, $pay], port: 9090")).Want(200)
	held := harness.As[api.Quarantine](b.Post("/network/quarantines", `{"team": "$pay", "reason": "a drill"}`).Want(201))
	applyFile(b.Client, "", test("only: [platform, $pay]")).Refused(422, "would fail", "$shop/checkout")
	b.Delete("/network/quarantines/" + held.ID).Want(204)
	const strict = "teams: [{name: $pay, services: [{name: ledger, strict: true}]}]"
	applyFile(b.Client, "", strict, exception, test("only: [$shop/checkout]")).Want(200)

	// Without pods, nothing shows whether this policy selects those of the ledger.
	ownPolicy(b, "$pay", "for-some", "podSelector: {matchLabels: {tier: web}}, ingress: [{}]")
	b.Sweep()
	applyFile(b.Client, "", test("only: [$shop/checkout]")).Refused(422, "may fail", "for-some")
}
