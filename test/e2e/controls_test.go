package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func auditor(b *harness.Replica, name string) harness.Client {
	b.T.Helper()
	return b.WithToken(token(b, `"name": "audit", "auditor": true, "owner": "`+name+`"`).Secret)
}

func TestAnAuditorReadsWhatASystemAdminDoesAndWritesOnlyAsAMember(t *testing.T) {
	b := scene(t)
	except(b, `"source": {"kind": "team", "team": "$third"}, `+toLedger)
	b.Post("/tokens", `{"name": "audit", "auditor": true}`).Refused(422, "owner")
	kim := auditor(b, "kim")
	for _, c := range []harness.Client{kim, session(b, kim.Token)} {
		me := harness.As[api.Me](c.Get("/me").Want(200))
		require.True(t, me.Auditor && !me.Admin)
	}
	for _, path := range []string{"/audit", "/guardrails", "/config"} {
		require.Equal(t, b.Get(path).Want(200).Body, kim.Get(path).Want(200).Body, path)
	}
	require.Len(t, exceptions(kim, ""), 1)

	member(b, "$shop", "user", "kim", "editor")
	require.Contains(t, token(b, `"name": "second", "auditor": true, "owner": "kim"`).Warnings[0], "read-only")
	request := harness.As[api.Exception](kim.Post("/network/exceptions", "{"+checkoutToLedger+"}").Want(201))
	require.Equal(t, api.ExceptionStatusRequested, request.Status)
	decide(kim, "approve", request).Refused(403)
	kim.Post("/teams/$pay/services", `{"name": "job", "selector": {"app": "job"}}`).Refused(403)

	lead := auditor(b, "lead")
	member(b, "$shop", "user", "lead", "admin")
	theirs := harness.As[api.Module](b.Post("/guardrails/modules?team=$pay", aModule).Want(201)).Digest
	lead.Post("/teams/$shop/rules", `{"name": "r", "resources": ["pods"], "module": "`+theirs+`"}`).Refused(422, "upload it first")
}

func TestTheAuditLogIsSearchedByDateAndActorAPageAtATime(t *testing.T) {
	b := scene(t)
	// The ids are not in the order of time, and two entries share a moment.
	b.Exec(b.DatabaseURL, b.N(`INSERT INTO audit_log (revision, at, actor, action, kind, object, teams)
		SELECT 1, at::timestamptz, actor, 'update', 'install', object, ARRAY[team] FROM (VALUES
			('2020-03-02 12:00Z', 'ann', 'c', '$shop'), ('2020-03-02 12:00Z', 'ann (token ci)', 'd', '$pay'), ('2020-03-01 00:00Z', 'ann', 'b', '$shop'),
			('2020-02-29 23:59Z', 'ann', 'a', '$shop'), ('2020-03-02 23:59Z', 'anna', 'e', '$shop'), ('2020-03-03 00:00Z', 'bob', 'f', '$shop')
		) AS rows (at, actor, object, team);
		UPDATE teams SET created_at = '2020-01-01'`))
	objects := func(c harness.Client, query string) (all string) {
		for cursor := ""; ; {
			page := harness.As[api.AuditList](c.Get("/audit?limit=1&kind=install&" + query + cursor).Want(200))
			for _, e := range page.Items {
				all += e.Object
			}
			if page.NextCursor.IsNull() {
				return all
			}
			cursor = "&cursor=" + page.NextCursor.MustGet()
		}
	}
	for query, want := range map[string]string{
		"since=2020-03-01&until=2020-03-02":          "edcb",
		"until=2020-03-02T13:00:00%2B01:00":          "ba",
		"actor=ann":                                  "dcba",
		"actor=ann&team=$shop&since=2020-03-01":      "cb",
		"actor=" + url.QueryEscape("ann (token ci)"): "d",
		"actor=a%25":                                 "",
	} {
		require.Equal(t, want, objects(b.Client, query), query)
	}
	require.Equal(t, "d", objects(user(b, "viewer", "$pay", "viewer"), "actor=ann"))
	require.Empty(t, objects(user(b, "stranger", "", ""), "actor=ann"))
	b.Get("/audit?since=yesterday").Refused(422, "since")
	b.Get("/audit?since=2020-03-02&until=2020-03-01").Refused(422, "until")
	b.Get("/audit?actor=a%00").Refused(400)
	b.Get("/audit?actor=ann&cursor="+harness.As[api.AuditList](b.Get("/audit?limit=1")).NextCursor.MustGet()).Refused(400, "cursor")

	b.Exec(b.DatabaseURL, "INSERT INTO audit_cut (before, revision) VALUES ('2020-02-15 00:00Z', 0)")
	require.Contains(t, harness.As[api.AuditList](b.Get("/audit?since=2020-02-14")).Warnings[0], "before 2020-02-15")
	require.Empty(t, harness.As[api.AuditList](b.Get("/audit?since=2020-02-15")).Warnings)
}

func TestTheLimitsOnExceptionsHoldOnEveryPathAndEndNoAccess(t *testing.T) {
	b := scene(t)
	editor := user(b, "editor", "$shop", "editor")
	on := func(port int) string { return fmt.Sprintf(`%s, "ports": [{"port": %d}]`, checkoutToLedger, port) }
	old := except(b, on(80))
	asked := harness.As[api.Exception](editor.Post("/network/exceptions", "{"+on(9090)+"}").Want(201))

	b.Patch("/network/settings", `{"max_exception_days": -1}`).Refused(422, "max_exception_days")
	warnings := harness.As[api.Settings](b.Patch("/network/settings", `{"require_reason": true, "max_exception_days": 30}`).Want(200)).Warnings
	require.Len(t, warnings, 2)
	for _, warning := range warnings {
		require.Regexp(t, "on 80/TCP; from .* on 9090/TCP", warning)
	}
	expect(b, "allow $shop/checkout $pay/ledger 9080")
	export := b.Get("/config").Want(200).Body
	require.Empty(t, harness.As[api.Applied](b.Post("/config/apply", export).Want(200)).Changes)

	const fresh = shopTo + `{"team": "$pay", "service": "ledger"}`
	for _, c := range []harness.Client{b.Client, editor} {
		c.Post("/network/exceptions", "{"+fresh+`, "reason": " "}`).Refused(422, "require_reason")
		c.Post("/network/exceptions?dry_run=true", "{"+fresh+`, "reason": "x", "expires_at": null}`).Refused(422, "max_exception_days")
		c.Patch("/network/exceptions/"+old.ID, `{"ports": null}`).Refused(422, "require_reason")
	}
	decide(b.Client, "approve", asked).Refused(422, "require_reason")
	b.Post("/network/preview/accept", `{"suggestions": [{`+fresh+`}]}`).Refused(422, "suggestions[0].reason")
	const file = "version: 1\nsettings: {max_exception_days: 30}\nteams: [{name: $pay}]\nexceptions:\n- {source: {kind: any}, target: {team: $pay}, ports: [1], reason: x}\n"
	for _, path := range []string{"/config/apply", "/config/apply?dry_run=true", "/config/render"} {
		b.Do("POST", path, file).Refused(422, "line 5", "max_exception_days")
	}
	b.Do("POST", "/config/render", export).Want(200)

	body := "{" + fresh + `, "reason": "orders"}`
	digest := harness.As[api.Exception](editor.Post("/network/exceptions?dry_run=true", body).Want(200)).DryRun.Digest
	request := harness.As[api.Exception](editor.Post("/network/exceptions?expect="+digest, body).Want(201))
	require.WithinDuration(t, request.CreatedAt.AddDate(0, 0, 30), request.ExpiresAt.MustGet(), time.Hour)
	require.Contains(t, strings.Join(request.Warnings, " "), "max_exception_days")
	decide(b.Client, "approve", request).Want(200)

	suspended := harness.As[api.Exception](b.Post("/network/exceptions/"+old.ID+"/suspend", "").Want(200))
	b.Post("/network/exceptions/"+old.ID+"/resume", "").Refused(422, "require_reason")
	b.Post(fmt.Sprintf("/revisions/%d/revert", suspended.Revision), "").Refused(422, "require_reason")
	b.Delete("/network/exceptions/" + old.ID).Want(204)
}
