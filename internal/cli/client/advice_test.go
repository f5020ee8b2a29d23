package client

import (
	"encoding/json"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

func TestTheServersAdviceNamesCommands(t *testing.T) {
	const detail = "the server's words"
	for _, c := range []struct{ code, field, params, want string }{
		{"unknown-team", "", `{"team": "x"}`, "there is no team \"x\": `bulkhead teams` lists them"},
		{"unknown-team", "exceptions[0].source.team", `{"team": "x", "line": 1200000}`, "exceptions[0].source.team: line 1200000: there is no team \"x\": `bulkhead teams` lists them"},
		{
			"unknown-service", "target.service", `{"team": "shop", "service": "x", "services": ["cart", "web"]}`,
			`target.service: team shop has no service "x" (its services: cart, web). For pods without a Kubernetes Service, ` +
				"register one with `bulkhead services create TEAM/SERVICE --selector KEY=VALUE`",
		},
		{"unknown-member", "", `{"team": "shop", "id": "1"}`, "team shop has no member with the id \"1\": `bulkhead teams members shop` lists them"},
		{"unknown-exception", "", `{"id": "1"}`, "there is no exception \"1\": `bulkhead exceptions` lists them"},
		{"unknown-approval", "", `{"id": "1"}`, "there is no approval \"1\": `bulkhead images` lists them"},
		{"unknown-token", "", `{"id": "1"}`, "there is no token \"1\": `bulkhead tokens` lists them"},
		{"unknown-module", "module", `{"digest": "sha256:1"}`, "module: there is no module sha256:1: upload it first, with `bulkhead rules upload FILE`"},
		{"duplicate", "name", `{"kind": "team", "name": "shop"}`, "team shop already exists: change it with `bulkhead teams update`, or choose another name"},
		{"duplicate", "name", `{"kind": "service", "namespace": "shop", "name": "web"}`, "service shop/web is already registered: change it with `bulkhead services update`"},
		{"namespace-exists", "name", `{"namespace": "old"}`, "namespace old already exists: take it over with --adopt, or choose another name"},
		{"namespace-retired", "", `{"namespace": "old"}`, "namespace old is retired: release it first, with `bulkhead namespaces release old`"},
		{
			"needs-selector", "", `{"team": "shop", "service": "web", "reason": "it has no selector"}`,
			"it has no selector. NetworkPolicy needs pod labels: give the service a selector with `bulkhead services update shop/web`",
		},
		{"needs-ports", "ports", `{"team": "shop", "namespace": "eu", "service": "web"}`, "ports: service eu/web declares no ports: state them with `bulkhead services update shop/web`"},
		{"ambiguous-service", "", `{}`, detail + ". Write TEAM/NAMESPACE/SERVICE"},
		{"same-team", "", `{}`, detail + ". For that, add --inside-team"},
		{"same-team", "", `{"line": 3}`, detail + ". For that, add `inside_team: true`"},
		{"unknown-quarantine", "", `{"id": "1"}`, "there is no quarantine \"1\": `bulkhead quarantine list` lists them"},
		{
			"quarantined", "", `{"id": "1", "name": "team shop", "reason": "delete the team"}`,
			"team shop is quarantined, and this would delete the team: lift the quarantine first, with `bulkhead quarantine lift 1`",
		},
		{"stale", "", `{"revision": 21000000}`, "it has changed since it was read, and its revision is now 21000000: read it again and repeat the change"},

		// A config file has no flags and no TEAM/SERVICE notation.
		{"namespace-exists", "teams[0].name", `{"namespace": "old", "line": 3}`, detail},
		{"ambiguous-service", "", `{"line": 3}`, detail},
		{"unknown-service", "", `{"team": "shop", "service": "x", "services": [], "line": 3}`, detail},

		// No advice of the CLI's own, a newer server, an older one, and a missing param.
		{"duplicate", "name", `{"kind": "rule", "name": "owner"}`, detail},
		{"unknown-module", "", `{"digest": "sha256:1"}`, detail},
		{"added-later", "", `{"team": "x"}`, detail},
		{"", "", `null`, detail},
		{"unknown-team", "", `{}`, detail},
	} {
		p := &serverProblem{Code: c.code, Field: c.field, Detail: detail}
		if err := json.Unmarshal([]byte(c.params), &p.Params); err != nil {
			t.Fatal(err)
		}
		if got := p.Error(); got != c.want {
			t.Errorf("%s %s:\ngot  %s\nwant %s", c.code, c.params, got, c.want)
		}
	}
}

func TestAnOfflineProblemGetsTheSameAdvice(t *testing.T) {
	err := problem.In(problem.CodeUnknownTeam, "source.team", "there is no team {team}", "x").Prefix("line {line}: ", 4)
	const want = "source.team: line 4: there is no team \"x\": `bulkhead teams` lists them"
	if got := asServerProblem(err).Error(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
