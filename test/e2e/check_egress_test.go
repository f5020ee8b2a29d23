package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestTheCheckAndTheMatrixKnowARestrictedTeam(t *testing.T) {
	b := scene(t)
	b.Patch("/teams/$shop", `{"egress": "restricted"}`).Want(200)
	for _, step := range []struct {
		target string
		by     api.AnswerRefusedBy
	}{{"$pay/ledger 80", api.AnswerRefusedByBoth}, {"203.0.113.9 443", api.AnswerRefusedBySource}, {"api.example.com 8443", api.AnswerRefusedBySource}} {
		blocked, _ := ask(b, b.Client, "deny $shop/checkout "+step.target, "is restricted")
		require.Equal(t, step.by, blocked.RefusedBy)
		require.True(t, blocked.Certain, blocked.Uncertain)
		created := harness.As[api.Exception](b.Post("/network/exceptions", encoded(blocked.Suggestion)).Want(201))
		allowed, _ := ask(b, b.Client, "allow $shop/checkout "+step.target, created.ID, "lets it out")
		require.Empty(t, allowed.RefusedBy)
	}

	b.Do("POST", "/network/check", question("$shop/checkout https://api.example.com/v1 443")).Refused(422, "api.example.com", "as the port")
	c := consoleOf(b)
	c.exits(2, "check $shop/checkout domain:db.corp:5432", "refused by the source's policies", "exceptions create $shop/checkout internet:5432")
	c.fails("check $shop/checkout https://api.example.com/v1", "type api.example.com:443")

	matrix := harness.As[api.Matrix](b.Get("/network/matrix?team=$shop").Want(200))
	require.Len(t, matrix.Cells, 1)
	require.Contains(t, matrix.Teams, api.MatrixTeam{
		Name: b.N("$shop"), Isolation: api.MatrixTeamIsolationIsolated, Egress: api.MatrixTeamEgressRestricted, AdmitsPlatform: new(true), AdmitsOwnTeam: new(true),
	})
	require.Equal(t, []api.MatrixOutsideCell{
		{SourceTeam: b.N("$shop"), TargetKind: api.TargetKindCidr, Active: 1}, {SourceTeam: b.N("$shop"), TargetKind: api.TargetKindInternet, Active: 1},
	}, matrix.Outside)
}

func TestAFilesTestsSeeTheEgressThatItWouldLeave(t *testing.T) {
	b := scene(t)
	const restrict = "teams: [{name: $shop, egress: restricted}]\n"
	test := func(target, expect string) string {
		return "tests: [{source: $shop/checkout, target: '" + target + "', port: 443, expect: " + expect + "}]"
	}
	applyFile(b.Client, "", restrict+test("api.example.com", "allowed")).Refused(422, "would fail", "is restricted")
	applyFile(b.Client, "", restrict+test("ledger.paymnets", "blocked")).Refused(422, "write domain:ledger.paymnets")
	ask(b, b.Client, "allow $shop/checkout api.example.com 443")
	applyFile(b.Client, "", restrict+test("203.0.113.9", "blocked")).Want(200)
	ask(b, b.Client, "deny $shop/checkout api.example.com 443")
}
