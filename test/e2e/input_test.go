package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestBadInputNamesTheFieldAndTheCauseAndChangesNothing(t *testing.T) {
	b := scene(t)
	except(b, checkoutToLedger+`, "ports": [{"port": 9090}, {"port": 80}]`)
	b.Post("/teams/$pay/members", `{"kind": "user", "name": "u", "role": "viewer"}`).Want(201)
	before := b.Query("SELECT count(*) FROM audit_log")
	const teams, exceptions, services = "POST /teams", "POST /network/exceptions", "POST /teams/$pay/services"
	from := func(source string) string { return `{"source": {` + source + `}, ` + toLedger + `}` }
	with := func(fields string) string { return `{"source": {"kind": "any"}, ` + toLedger + `, ` + fields + `}` }
	list := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i+1)
		}
		return "[" + strings.Join(items, ",") + "]"
	}

	for _, c := range []struct {
		route, body  string
		status       int
		field, cause string
	}{
		{teams, ``, 400, "", "empty"},
		{teams, `name=x`, 400, "", "not JSON"},
		{teams, `{"name": "a"} {"name": "b"}`, 400, "", "not JSON"},
		{teams, `{"name": "a", "name": "b"}`, 400, "", `duplicate field "name"`},
		{teams, "{\"name\": \"a\", \"display_name\": \"\xff\"}", 400, "", "UTF-8"},
		{teams, strings.Repeat("[", 100_000), 400, "", "JSON"},
		{teams, `{"name": "a", "display_name": "` + strings.Repeat("x", 1<<20) + `"}`, 413, "", "1 MiB"},
		{teams, `[]`, 422, "body", "object"},
		{teams, `null`, 422, "body", "null"},
		{teams, `{}`, 422, "name", "required"},
		{teams, `{"name": 7}`, 422, "name", "string"},
		{teams, `{"Name": "a"}`, 422, "Name", "unknown field"},
		{teams, `{"name": " "}`, 422, "name", "required"},
		{teams, `{"name": "Shop"}`, 422, "name", `use "shop"`},
		{teams, `{"name": "a_b"}`, 422, "name", "lower-case"},
		{teams, `{"name": "a\u0000"}`, 422, "name", `\x00`},
		{teams, `{"name": "` + strings.Repeat("a", 64) + `"}`, 422, "name", "63"},
		{teams, `{"name": "$shop"}`, 409, "name", "already exists"},
		{teams, `{"name": "a", "display_name": "a\u0000b"}`, 422, "display_name", "U+0000"},
		{teams, `{"name": "a", "display_name": "\u001b[31m"}`, 422, "display_name", "U+001B"},
		{teams, `{"name": "a", "isolation": true}`, 422, "isolation", `"on" "off"`},
		{teams, `{"name": "a", "namespaces": ["b", " b"]}`, 422, "namespaces[1]", "twice"},
		{teams, `{"name": "a", "namespaces": [null]}`, 422, "namespaces[0]", "null"},
		{teams, `{"name": "a", "namespaces": ` + list(`"n%d"`, 201) + `}`, 422, "namespaces", "limit of 200"},
		{teams, `{"name": "a", "namespace_patterns": ["a-[0-9]*"]}`, 422, "namespace_patterns[0]", "not a pattern"},
		{teams, `{"name": "a", "namespace_patterns": ["abc"]}`, 422, "namespace_patterns[0]", "no *"},
		{teams + "?dryrun=true", `{"name": "a"}`, 400, "", "dry_run, expect, wait"},
		{teams + "?dry_run", `{"name": "a"}`, 400, "dry_run", "neither true nor false"},
		{teams + "?dry_run=true;x", `{"name": "a"}`, 400, "", "query"},
		{teams + "?dry_run=true&dry_run=false", `{"name": "a"}`, 400, "dry_run", "once"},
		{"PATCH /teams/$shop", `{"name": "b"}`, 422, "name", "unknown field"},
		{"PATCH /teams/$shop", `{"namespaces": null}`, 422, "namespaces", "null"},
		{"PATCH /teams/nobody", `{}`, 404, "", "no team"},
		{"DELETE /teams/$shop?namespaces=destroy", ``, 400, "namespaces", `"keep"`},
		{"DELETE /teams/$shop", `{"dry_run": true}`, 400, "", "no body"},
		{"GET /teams/a%00b", ``, 400, "", "NUL"},
		{"GET /audit?team=%00", ``, 400, "team", "NUL"},
		{"GET /audit?cursor=YQ", ``, 400, "cursor", "next_cursor"},
		{"GET /tokens?cursor=AA", ``, 400, "cursor", "next_cursor"},
		{"GET /teams?cursor=!", ``, 400, "cursor", "next_cursor"},
		{"GET /teams?limit=0", ``, 400, "limit", "1 to 1000"},
		{"GET /teams?limit=many", ``, 400, "limit", "1 to 1000"},
		{"GET /network/exceptions/x", ``, 404, "", "no exception"},
		{"GET /nothing", ``, 404, "", "openapi.yaml"},
		{"PUT /teams/$shop", `{}`, 405, "", "PATCH"},
		{"PATCH /network/settings", `{"isolation_enabled": "false"}`, 422, "isolation_enabled", "neither"},
		{"PATCH /network/settings", `{"isolation_enabled": null}`, 422, "isolation_enabled", "null"},
		{"PATCH /network/settings", `{"platform_namespaces": ["a b"]}`, 422, "platform_namespaces[0]", "valid name"},
		{services, `{"name": "s", "selector": {}}`, 422, "selector", "every pod"},
		{services, `{"name": "s", "selector": {"a b": "c"}}`, 422, "selector", "label key"},
		{services, `{"name": "s", "selector": {"a": "\u0000"}}`, 422, "selector", "label value"},
		{services, `{"name": "s", "namespace": "$shop"}`, 422, "namespace", "no namespace"},
		{services, `{"name": "s", "ports": [{"port": 80, "target_port": 0}]}`, 422, "ports[0].target_port", "1 to 65535"},
		{services, `{"name": "ledger"}`, 409, "name", "already registered"},
		{"POST /teams/$pay/members", `{"kind": "group", "name": "system:authenticated", "role": "viewer"}`, 422, "name", "system:"},
		{"POST /teams/$pay/members", `{"kind": "user", "name": " u ", "role": "admin"}`, 409, "name", "already a member"},
		{"POST /teams/$pay/members", `{"kind": "user", "name": "v", "role": "owner"}`, 422, "role", `"viewer"`},
		{exceptions, with(`"port": [{"port": 80}]`), 422, "port", "unknown field"},
		{exceptions, with(`"ports": [{"port": 80, "proto": "UDP"}]`), 422, "ports[0].proto", "unknown field"},
		{exceptions, with(`"ports": [{"port": 80}], "ports": []`), 400, "", "duplicate"},
		{exceptions, with(`"ports": [{}]`), 422, "ports[0].port", "required"},
		{exceptions, with(`"ports": [80]`), 422, "ports[0]", "object"},
		{exceptions, with(`"ports": [{"port": 0}]`), 422, "ports[0].port", "1 to 65535"},
		{exceptions, with(`"ports": [{"port": 4294967376}]`), 422, "ports[0].port", "1 to 65535"},
		{exceptions, with(`"ports": [{"port": 80.5}]`), 422, "ports[0].port", "whole number"},
		{exceptions, with(`"ports": [{"port": "http"}]`), 422, "ports[0].port", "whole number"},
		{exceptions, with(`"ports": [{"port": 80, "protocol": "icmp"}]`), 422, "ports[0].protocol", "TCP, UDP or SCTP"},
		{exceptions, with(`"ports": [{"port": 80}, {"port": 80, "protocol": "tcp"}]`), 422, "ports[1]", "twice"},
		{exceptions, with(`"ports": ` + list(`{"port": %d}`, 101)), 422, "ports", "limit of 100"},
		{exceptions, with(`"expires_at": "2020-01-01T00:00:00Z"`), 422, "expires_at", "in the past"},
		{exceptions, with(`"expires_at": "0001-01-01T00:00:00Z"`), 422, "expires_at", "in the past"},
		{exceptions, with(`"expires_at": "2999-02-30T00:00:00Z"`), 422, "expires_at", "RFC 3339"},
		{exceptions, with(`"expires_at": "2999-03-01"`), 422, "expires_at", "RFC 3339"},
		{exceptions, with(`"expires_at": "9999-12-31T23:59:59-12:00"`), 422, "expires_at", "9999"},
		{exceptions, with(`"reason": "a\u0000"`), 422, "reason", "U+0000"},
		{exceptions, with(`"reason": "` + strings.Repeat("é", 1001) + `"`), 422, "reason", "limit of 1000"},
		{exceptions, from(`"kind": "everyone"`), 422, "source.kind", `"any"`},
		{exceptions, from(`"kind": "any", "team": "$shop"`), 422, "source.team", "kind any has no team"},
		{exceptions, from(`"kind": "team", "team": "$shop", "service": "checkout"`), 422, "source.service", "kind team has no service"},
		{exceptions, from(`"kind": "team"`), 422, "source.team", "required"},
		{exceptions, from(`"kind": "team", "team": "nobody"`), 422, "source.team", "no team"},
		{exceptions, from(`"kind": "service", "team": "$shop", "service": "chekout"`), 422, "source.service", "its services: checkout"},
		{exceptions, from(`"kind": "team", "team": "$pay"`), 422, "source.team", "admits its own pods"},
		{exceptions, from(`"kind": "namespace", "namespace": "$pay"`), 422, "source.namespace", "admits its own pods"},
		{exceptions, from(`"kind": "cidr"`), 422, "source.cidr", "not an address"},
		{exceptions, from(`"kind": "cidr", "cidr": "10.0.0.0/33"`), 422, "source.cidr", "not an address"},
		{exceptions, from(`"kind": "cidr", "cidr": "10.0.0.5/24"`), 422, "source.cidr", "10.0.0.0/24"},
		{exceptions, `{"source": {"kind": "any"}, "target": {"team": "$pay"}}`, 422, "ports", "explicit pod ports"},
		{exceptions, `{"source": {"kind": "any"}, "target": {"team": "$pay", "service": ""}, "ports": [{"port": 80}]}`, 422, "target.service", "length"},
		{exceptions, `{"source": {"kind": "any"}, "target": {"team": "$pay", "service": null}, "ports": [{"port": 80}]}`, 422, "target.service", "null"},
		{exceptions, `{"source": {"kind": "any"}, "target": {"team": "$pay", "namespace": "$pay"}, "ports": [{"port": 80}]}`, 422, "target.namespace", "whole team"},
		{exceptions, `{` + checkoutToLedger + `, "ports": [{"port": 80, "protocol": "tcp"}, {"port": 9090}]}`, 409, "", "already has"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		reply := b.Do(method, path, c.body)
		p := harness.As[api.Problem](reply)
		if reply.Status != c.status || p.Field != c.field || !strings.HasPrefix(p.Detail, c.field) || !strings.Contains(p.Detail, c.cause) || len(p.Detail) > 500 {
			t.Errorf("%s %.100s\n got %.600s\nwant %d %q %q", c.route, c.body, reply.Body, c.status, c.field, c.cause)
		}
	}
	require.Equal(t, before, b.Query("SELECT count(*) FROM audit_log"))
}

func TestSpellingsThatPeopleTypeJustWork(t *testing.T) {
	b := scene(t)
	team := harness.As[api.Team](b.With("Content-Type", "application/x-www-form-urlencoded").
		Post("/teams", "\uFEFF{\r\n\"name\": \" $typed \", \"namespaces\": null, \"namespace_patterns\": [\" $typed-* \"]}\r\n").Want(201))
	require.Equal(t, []string{b.N("$typed")}, team.Namespaces)

	const reason = `it's "quoted"; DROP TABLE teams; <b>é😀</b>`
	e := except(b, `"source": {"kind": "cidr", "cidr": " 192.0.2.7 "}, "target": {"team": " $pay", "service": "ledger "}, `+
		fmt.Sprintf(`"ports": [{"port": 80, "protocol": "tcp"}], "reason": %q, "expires_at": null`, reason))
	require.Equal(t, "192.0.2.7/32", e.Source.Cidr)
	require.Equal(t, []api.Port{{Port: 80, Protocol: "TCP"}}, e.Ports)
	require.Equal(t, reason, b.Query("SELECT reason FROM network_exceptions"))
	expect(b, "allow 192.0.2.7 $pay/ledger 9080", "deny 192.0.2.8 $pay/ledger 9080")
}
