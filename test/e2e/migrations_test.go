package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func migrate(in *harness.Install, args ...string) string {
	in.T.Helper()
	output, code := in.Run(append([]string{"migrate"}, args...)...)
	require.Zero(in.T, code, output)
	return output
}

// rowsOf holds rows as the schema of each version stored them.
var rowsOf = map[int]string{
	1: `INSERT INTO teams (name, display_name) VALUES ('$shop', 'Shop'), ('$pay', '');
		INSERT INTO team_namespaces (name, team, origin) VALUES ('$shop', '$shop', 'created'), ('$pay', '$pay', 'created');
		INSERT INTO services (namespace, name, team, selector, ports)
		VALUES ('$pay', 'ledger', '$pay', '{"app": "ledger"}', '[{"port": 80, "protocol": "TCP", "target_port": 9080}]')`,
	2: `INSERT INTO network_exceptions (id, source_kind, source_team, target_team, target_namespace, target_service, reason)
		VALUES ('old', 'team', '$shop', '$pay', '$pay', 'ledger', 'orders')`,
	3: `INSERT INTO team_members (id, team, kind, name, role) VALUES ('m', '$shop', 'group', 'shop', 'editor');
		INSERT INTO network_exceptions (id, source_kind, target_team, ports, state)
		VALUES ('asked', 'any', '$pay', '[{"port": 1, "protocol": "TCP"}]', 'requested')`,
	4: `UPDATE teams SET applied_by = 'git' WHERE name = '$pay'`,
	5: `INSERT INTO flows (id, inferred, count, connection) VALUES ('\x01', false, 3,
		'{"source": {"kind": "pods", "namespace": "$pay", "name": "ledger", "labels": {"app": "ledger"}},
		"target": {"kind": "pods", "namespace": "$shop", "name": "web", "labels": {"app": "web"}}, "port": 80, "protocol": "TCP"}')`,
	6: `INSERT INTO rules (id, team, name, resources, expression, message, mode) VALUES ('$pay/r', '$pay', 'r', '{pods}', 'true', '', 'warn')`,
	7: `INSERT INTO bundles VALUES ('/b', NULL, 'b', '', '{keys/rhel}', '{}', false, '{$pay}', '', 1, now(), now())`,
	8: `INSERT INTO flow_imports (digest, name, format, lines, skipped, connections, new_connections, imported_at, imported_by, id, linked)
		VALUES ('\x02', 'a.csv', 'csv', 1, '[]', 1, 0, now(), 'admin', 'i', true);
		INSERT INTO flow_sightings (flow, import, count) VALUES ('\x01', 'i', 1)`,
	9:  `INSERT INTO acknowledgements VALUES ('$pay/pod-security/Namespace/$pay', 'pod-security', '$pay', 'Namespace/$pay', '$pay', '', 'warning', 'legacy', NULL, 'ann', '', 1, now(), now())`,
	10: `UPDATE network_exceptions SET history = '{"revision": 1, "signoff": {"by": "ann", "at": "2030-01-02T03:04:05Z"}}' WHERE id = 'old'`,
	11: `INSERT INTO users (name, groups, suspended_at) VALUES ('left', '{}', now())`,
	12: `INSERT INTO audit_cut (before, revision) VALUES ('2020-01-02', 1)`,
	13: `UPDATE network_settings SET plugin = 'generic';
		INSERT INTO network_exceptions (id, source_kind, target_team, ports) VALUES ('hooks', 'api-server', '$pay', '[{"port": 8443, "protocol": "TCP"}]')`,
	14: `UPDATE teams SET egress = 'restricted' WHERE name = '$shop';
		UPDATE network_settings SET blocked_ranges = '{198.51.100.7/32}', cluster_dns = '{192.0.2.53/32}';
		INSERT INTO network_exceptions (id, source_kind, source_team, target_kind, target_value)
		VALUES ('range', 'team', '$shop', 'cidr', '198.51.100.0/24'), ('api', 'team', '$shop', 'api-server', NULL)`,
	15: `UPDATE teams SET labels = '{"tier": "db"}', admit_platform = false WHERE name = '$pay';
		INSERT INTO services (namespace, name, team, selector, ports, strict) VALUES ('$pay', 'vault', '$pay', '{"app": "vault"}', 'null', true);
		INSERT INTO quarantines (id, team, namespace, service, selector, reason, started_by) VALUES ('q', '$pay', '$pay', 'hacked', '{"app": "hacked"}', 'a miner', 'ann');
		INSERT INTO network_exceptions (id, source_kind, source_teams, target_kind, target_value, ports, labels)
		VALUES ('selected', 'teams', '*', 'teams', 'tier=db', '[{"port": 7000, "end_port": 7010, "protocol": "TCP"}]', '{"ticket": "SEC-1"}');
		INSERT INTO network_exceptions (id, source_kind, source_namespace, source_pods, target_team, ports, suspension) VALUES
		('narrowed', 'namespace', '$shop', 'app=agent', '$pay', '[{"port": 2, "protocol": "TCP"}]', 'null'),
		('suspended', 'namespace', '$shop', NULL, '$pay', '[{"port": 3, "protocol": "TCP"}]', '{"by": "ann", "at": "2030-01-02T03:04:05Z", "reason": ""}')`,
	16: `INSERT INTO live_spans (feed, node, started_at, ended_at) VALUES ('hubble', '', now() - interval '1 hour', now())`,
	17: `INSERT INTO access_uses (key, last_used_at) VALUES ('exception/old', '2026-01-02Z')`,
	18: `UPDATE network_settings SET require_reason = true, max_exception_days = 30`,
	19: `INSERT INTO channels (name, kind, events, team) VALUES ('chat', 'slack', '{sync.held}', '$shop')`,
	20: `INSERT INTO announced (type, key) VALUES ('sync.held', 'a reason')`,
}

func TestRowsOfEveryVersionOpenAndAnUpgradeLeavesIsolationOff(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	require.Len(t, rowsOf, postgres.LatestSchema())
	for version := 1; version <= postgres.LatestSchema(); version++ {
		require.Contains(t, migrate(in, "up", "--to", fmt.Sprint(version)), fmt.Sprintf("schema version %d of", version))
		require.Equal(t, fmt.Sprint(version), in.Query("SELECT schema_version FROM install"))
		in.Exec(in.DatabaseURL, in.N(rowsOf[version]))
	}
	b := in.Serve()
	require.False(t, harness.As[api.Settings](b.Get("/network/settings")).IsolationEnabled)
	require.Equal(t, api.ModeOff, harness.As[api.Guardrails](b.Get("/guardrails")).ProtectIsolation.Mode)
	require.Equal(t, api.ModeWarn, harness.As[api.Rule](b.Get("/teams/$pay/rules/r")).Mode)
	require.Equal(t, []string{"keys/rhel"}, harness.As[api.Bundle](b.Get("/bundles/b")).Entitlements)
	require.Equal(t, []string{"sync.held"}, harness.As[api.Channel](b.Get("/notifications/channels/chat")).Events)
	require.Equal(t, "ann", exception(b, "old").ApprovedBy)
	for _, policy := range b.Policies("") {
		require.Equal(t, "quarantine", policy.Labels["bulkhead.dev/kind"], "only a quarantine needs no switch")
	}
	require.Equal(t, "Shop", harness.As[api.Team](b.Get("/teams/$shop")).DisplayName)
	require.Len(t, bindings(b, "$shop"), 1)

	b.Patch("/network/settings", `{"isolation_enabled": true}`).Want(200)
	expect(b, "allow $shop/a $pay/ledger 9080", "deny $pay/a $shop/b 80", "deny $shop/a $pay/b 1",
		"allow $shop/a 198.51.100.8 1", "allow $shop/a 192.0.2.53 53/UDP", "deny $shop/a 203.0.113.1 1", "deny $shop/a 198.51.100.7 1", "deny $pay/a 198.51.100.7 1",
		"allow $shop/a $pay/b 7010", "deny $shop/a $pay/vault 7010", "deny $pay/a $pay/hacked 1", "allow $shop/agent $pay/b 2", "deny $shop/a $pay/b 2", "deny $shop/a $pay/b 3")
	require.False(t, harness.As[api.Team](b.Get("/teams/$pay")).AdmitPlatform)
	require.True(t, harness.As[api.Team](b.Get("/teams/$shop")).AdmitPlatform, "a team of an earlier release admits the platform")
	b.Stop()

	for range postgres.LatestSchema() - 2 {
		migrate(in, "down")
	}
	require.Equal(t, "old", in.Query("SELECT string_agg(id, ',') FROM network_exceptions"), "a request does not become approved, and nothing becomes wider")
	migrate(in, "down")
	requireHeld(in.Serve(), "does not know")
}

// releasedHistory is exceptions and their audit entries as schema 7 stored them. Each has a port of its own.
const releasedHistory = `
	INSERT INTO teams (name, created_at) VALUES ('$shop', '2026-01-01'), ('$pay', '2026-01-01'), ('$reborn', '2026-01-02 12:00');
	INSERT INTO network_exceptions (id, source_kind, source_team, target_team, ports, reason, state, pending, requested_by, decided_by, decision_note)
	SELECT id, 'team', '$shop', '$pay', jsonb_build_array(jsonb_build_object('port', port, 'protocol', 'TCP')), reason, state, pending::jsonb, asked::text[], decided, note
	FROM (VALUES
		('unlogged', 1, 'a', 'approved', 'null', '{ann}', 'cat', ''),
		('made', 2, 'a', 'approved', 'null', '{}', '', ''),
		('approved', 3, 'a', 'approved', 'null', '{ann}', 'cat', 'yes'),
		('widened', 4, 'b', 'approved', 'null', '{ann}', 'cat', 'yes'),
		('withdrawn', 5, 'a', 'approved', 'null', '{bob}', 'bob', 'no'),
		('waiting', 6, 'a', 'approved', '{"reason": "b", "expires_at": null}', '{bob}', '', ''),
		('declined', 7, 'a', 'declined', 'null', '{ann}', 'cat', 'no')
	) AS stored (id, port, reason, state, pending, asked, decided, note);
	WITH versions (name, fields) AS (VALUES
		('made', '{"state": "approved"}'),
		('owned', '{"state": "approved", "applied_by": "git"}'),
		('asked', '{"state": "requested", "requested_by": ["ann"]}'),
		('approved', '{"state": "approved", "requested_by": ["ann"], "decided_by": "cat", "decision_note": "yes"}'),
		('widened', '{"state": "approved", "reason": "b", "requested_by": ["ann"], "decided_by": "cat", "decision_note": "yes"}'),
		('edited', '{"state": "approved", "pending": {"reason": "b", "expires_at": null}, "requested_by": ["bob"]}'),
		('withdrawn', '{"state": "approved", "requested_by": ["bob"], "decided_by": "bob", "decision_note": "no"}')
	), documents AS (
		SELECT name, '{"source": {"kind": "team", "team": "$shop"}, "target": {"team": "$pay"}, "reason": "a", "expires_at": null}' || fields::jsonb AS document FROM versions
	)
	INSERT INTO audit_log (revision, at, actor, action, kind, object, teams, before, after)
	SELECT 1, '2026-02-01 00:00Z'::timestamptz + step * interval '1 day', actor, action, 'exception', object, '{$pay,$shop}',
		(SELECT document FROM documents WHERE name = before), (SELECT document FROM documents WHERE name = after)
	FROM (VALUES
		('made', 0, 'root (token ci)', 'create', '', 'made'), ('made', 1, 'dan', 'update', 'made', 'owned'),
		('approved', 0, 'ann', 'request', '', 'asked'), ('approved', 1, 'cat', 'approve', 'asked', 'approved'),
		('widened', 0, 'ann', 'request', '', 'asked'), ('widened', 1, 'cat', 'approve', 'asked', 'approved'), ('widened', 2, 'root', 'update', 'approved', 'widened'),
		('withdrawn', 1, 'cat', 'approve', 'asked', 'approved'), ('withdrawn', 2, 'bob', 'request', 'approved', 'edited'), ('withdrawn', 3, 'bob', 'decline', 'edited', 'withdrawn'),
		('waiting', 1, 'cat', 'approve', 'asked', 'approved'), ('waiting', 2, 'bob', 'request', 'approved', 'edited')
	) AS entries (object, step, actor, action, before, after) ORDER BY step;
	INSERT INTO audit_log (revision, at, actor, action, kind, object, teams, after) VALUES
		(1, '2026-01-02', 'root', 'create', 'retired_namespace', 'old', '{}', '{"name": "old", "uid": "1", "former_team": "$reborn", "disposition": "keep"}'),
		(1, '2026-01-03', 'root', 'update', 'retired_namespace', 'old', '{}', '{"name": "old", "uid": "1", "former_team": "$reborn", "disposition": "release"}'),
		(1, '2026-01-03', 'root', 'create', 'retired_namespace', 'jobs', '{}', '{"name": "jobs", "uid": "2", "former_team": "$shop", "disposition": "release"}')`

func TestAnUpgradeNamesTheApproversThatTheAuditLogKnowsAndNoOthers(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	migrate(in, "up", "--to", "7")
	in.Exec(in.DatabaseURL, in.N(releasedHistory))
	b := in.Serve()
	for id, want := range map[string]string{
		"unlogged":  "",
		"made":      "root on 02-01",
		"approved":  `cat on 02-02; new "a" by [ann] approved cat yes`,
		"widened":   `root on 02-03; new "a" by [ann] approved cat yes`,
		"withdrawn": `cat on 02-02; edit "b" by [bob] withdrawn bob no`,
		"waiting":   `cat on 02-02; edit "b" by [bob] waiting`,
		"declined":  `; new "a" by [ann] declined cat no`,
	} {
		e, got := exception(b, id), ""
		if e.ApprovedAt != nil {
			got = e.ApprovedBy + e.ApprovedAt.Format(" on 01-02")
		}
		if e.LastRequest != nil {
			got += "; " + lastRequest(e)
		}
		require.Equal(t, want, got, id)
	}
	require.Equal(t, []string{b.N("root create: Released namespace jobs, formerly of team $shop")}, story(b.Client, "?team=$shop&kind=retired_namespace"))
	require.Empty(t, story(user(b, "successor", "$reborn", "viewer"), "?kind=retired_namespace"))
	b.Stop()

	// A replica of the earlier release knows nothing of the history.
	in.Exec(in.DatabaseURL, "UPDATE network_exceptions SET source_kind = 'any', source_team = NULL, revision = revision + 1 WHERE id = 'approved'")
	require.Empty(t, exception(in.Serve(), "approved").ApprovedBy)
}

func TestMigrationsGoUpDownAndUp(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	require.Contains(t, migrate(in, "status"), "schema version 0")
	for range 2 {
		require.Contains(t, migrate(in, "up"), "up to date")
		require.Equal(t, "true", in.Query("SELECT isolation_enabled FROM network_settings"), "a new install is on")
		for version := postgres.LatestSchema() - 1; version > 0; version-- {
			migrate(in, "down")
			require.Equal(t, fmt.Sprint(version), in.Query("SELECT schema_version FROM install"))
		}
		migrate(in, "down")
		require.Equal(t, "schema_migrations", in.Query("SELECT string_agg(tablename, ',') FROM pg_tables WHERE schemaname = 'public'"))
	}
	for _, args := range [][]string{{"down"}, {"up", "--to", "99"}, {"force", "x"}, {"force", "99"}, {"sideways"}} {
		output, code := in.Run(append([]string{"migrate"}, args...)...)
		require.Equal(t, 1, code, "%v: %s", args, output)
	}
}

func TestReplicasStartTogetherOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	others := []*harness.Replica{in.Launch(harness.Options{}), in.Launch(harness.Options{})}
	b := in.Start(harness.Options{})
	b.AwaitInSync()
	b.Post("/teams", `{"name": "$shop"}`).Want(201)
	require.Equal(t, []string{"isolation"}, b.Kinds("$shop"))
	for _, other := range others {
		other.AwaitServing()
		other.AwaitInSync()
		other.Get("/teams/$shop").Want(200)
	}
}

func TestADirtyOrNewerDatabaseStopsTheStartWithAdvice(t *testing.T) {
	t.Parallel()
	in := lab.EmptyInstall(t)
	refused := func(words ...string) {
		t.Helper()
		r := in.Launch(harness.Options{})
		require.Equal(t, 1, r.Wait())
		for _, w := range words {
			require.Contains(t, r.Output(), w)
		}
		require.Empty(t, r.Proxy.Writes())
	}
	migrate(in, "up", "--to", "1")
	in.Exec(in.DatabaseURL, "UPDATE schema_migrations SET version = 2, dirty = true")
	refused("dirty", "bulkhead migrate force 1")
	migrate(in, "force", "1")
	in.Serve().Stop()

	in.Exec(in.DatabaseURL, "UPDATE schema_migrations SET version = 999")
	refused("999", "newer", "restore a backup")
}
