package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// applyFile sends the lines of a file that follow its version, which is line 1.
func applyFile(c harness.Client, query string, lines ...string) harness.Reply {
	return c.Post("/config/apply?"+query, "version: 1\n"+strings.Join(lines, "\n")+"\n")
}

func applied(r harness.Reply) api.Applied { return harness.As[api.Applied](r.Want(200)) }

func exportFile(b *harness.Replica) string { return b.Get("/config").Want(200).Body }

func recordChanges(b *harness.Replica, a api.Applied) []string {
	list := []string{}
	for _, c := range a.Changes {
		list = append(list, strings.ReplaceAll(fmt.Sprint(c.Action, " ", c.Kind, " ", c.Name), b.Prefix, "$"))
	}
	return list
}

func requireWarning(b *harness.Replica, warnings []string, words string) {
	b.T.Helper()
	require.Contains(b.T, strings.Join(warnings, "\n"), b.N(words))
}

const (
	fromCheckout = "{source: {kind: service, team: $shop, service: checkout}, target: {team: $pay, service: ledger}"
	prune        = "source=git&prune=true"
)

func TestAFileIsAppliedBeforeItsServicesExistAndOnlyOnce(t *testing.T) {
	b := start(t)
	file := []string{
		"exceptions:",
		"- " + fromCheckout + ", ports: [80]}",
		"- {source: {kind: nodes}, target: {team: $shop}, ports: [53/udp], expires_at: 2020-01-01T00:00:00Z}",
		"- {source: {kind: any}, target: {team: $shop, namespace: $pr-1, service: web}}",
		"teams:",
		"- {name: $shop, namespace_patterns: [$pr-*], members: [{kind: group, name: devs, role: editor}]}",
		"- {name: $pay, services: [{name: job, selector: {version: 1.10}, ports: [81]}, {name: ledger, selector: {app: ledger}}]}",
	}
	reader := b.WithToken(token(b, `"name": "ci", "read_only": true`).Secret)
	revision := b.Sync().Revision
	applyFile(reader, "", file...).Refused(403, "read-only")
	dry := applied(applyFile(reader, "source=git&dry_run=true", file...))
	require.Contains(t, changes(dry.DryRun), b.N("create Namespace $shop"))
	require.Equal(t, revision, b.Sync().Revision)

	first := applied(applyFile(b.Client, "source=git", file...))
	require.Equal(t, dry.Changes, first.Changes)
	require.Equal(t, revision+1, b.Sync().Revision)
	require.Equal(t, fmt.Sprint(len(first.Changes)), b.Query(fmt.Sprint("SELECT count(*) FROM audit_log WHERE kind <> 'token' AND revision = ", revision+1)))
	requireWarning(b, first.Warnings, "line 3: exception $shop/checkout -> $pay/ledger [80/TCP] opens nothing for now")
	requireWarning(b, first.Warnings, "has expired")
	requireWarning(b, first.Warnings, "line 5: there is no namespace $pr-1")
	require.Equal(t, []string{"isolation"}, b.Kinds("$pay"))
	job := harness.As[api.Service](b.Get("/teams/$pay/services/job").Want(200))
	require.Equal(t, []string{"1.10", "git"}, []string{job.Selector["version"], job.AppliedBy})

	b.CreateService("$shop", "checkout", nil, harness.Port(80, 8080))
	b.CreateService("$pay", "ledger", nil, harness.Port(80, 9080), harness.Port(9090, 9090))
	await(b, "allow $shop/checkout $pay/ledger 9080", "deny $shop/checkout $pay/ledger 9090")
	second := applied(applyFile(b.Client, prune, file...))
	require.Empty(t, second.Changes)
	require.Equal(t, 7, second.Unchanged)
	require.Equal(t, revision+1, b.Sync().Revision)

	file[1] = "- " + fromCheckout + ", ports: [9090]}"
	require.Equal(t, []string{"update exception $shop/checkout -> $pay/ledger [9090/TCP]"}, recordChanges(b, applied(applyFile(b.Client, "source=git", file...))))
	expect(b, "deny $shop/checkout $pay/ledger 9080", "allow $shop/checkout $pay/ledger 9090")
}

func TestARefusedFileNamesTheLineAndStoresNothing(t *testing.T) {
	b := scene(t)
	b.CreateService("$pay", "outside", func(s *corev1.ServiceSpec) { s.Selector = nil }, harness.Port(80, 80))
	user(b, "ann", "$shop", "editor").Post("/network/exceptions", "{"+checkoutToLedger+"}").Want(201)
	before := exportFile(b)
	const toLedger = "exceptions:\n- source: {kind: any}\n  target: {team: $pay, service: ledger}\n"
	for _, c := range []struct {
		status      int
		file, words string
	}{
		{422, toLedger + "  ports:\n  - 80\n  - 9080", "exceptions[0].ports[1]: line 9: service $pay/ledger has no port 9080/TCP"},
		{422, toLedger + "  port: [80]", "exceptions[0].port: line 7: unknown field: did you mean ports?"},
		{422, "exceptions:\n- source: {kind: any}\n  target: {team: $pay}", "exceptions[0].ports: line 5: a whole team"},
		{422, "exceptions:\n- source: {kind: any}\n  target: {team: $pay, service: outside}", "exceptions[0].target.service: line 6: the Kubernetes Service $pay/outside has no selector"},
		{422, "exceptions:\n- source: {kind: team, team: $typo}\n  target: {team: $pay}", "exceptions[0].source.team: line 5: there is no team $typo"},
		{422, "exceptions:\n- {source: {kind: team, team: $pay}, target: {team: $pay}, ports: 80}", "line 5: source and target are both in team"},
		{422, toLedger + toLedger[len("exceptions:\n"):], "exceptions[1]: line 7: line 5 already has"},
		{409, "exceptions:\n- " + fromCheckout + "}", "a file approves nothing"},
		{422, "- name: $new", "teams[1].name: line 4: it is already listed on line 3"},
		{409, "- name: $ingress", "teams[1].namespaces: line 4: namespace $ingress already exists"},
		{409, "- {name: $a, namespaces: [{name: $ingress, origin: created}]}", "already exists"},
		{409, "- {name: $a, namespaces: [$pay]}", "belongs to team $pay"},
		{409, "- {name: $shop, namespace_patterns: [$p*]}", "teams[1].namespace_patterns: line 4:"},
		{409, "- {name: $shop, namespace_patterns: [$x-*]}\n- {name: $a, namespace_patterns: [$x-y-*]}", "overlaps"},
		{422, "- {name: $a, namespaces: [kube-system]}", "reserved"},
		{422, "- name: $pay\n  members:\n  - {kind: group, name: 'system:authenticated', role: admin}", "teams[1].members[0].name: line 6:"},
		{422, "- {name: $pay, services: [{name: job, selector: {}}]}", "would select every pod"},
		{409, "settings: {platform_namespaces: [$ingress, $new]}", "settings.platform_namespaces[1]: line 4: namespace $new belongs to team"},
		{422, "- {name: $pay, services: [{name: job, selector: {a: b}, ports: [1]}]}\nexceptions: [{source: {kind: any}, target: {team: $pay, service: job}, ports: 2}]", "has no port 2/TCP"},
		{409, "retired_namespaces: [{name: $pay}]", "belongs to team $pay"},
	} {
		applyFile(b.Client, "", "teams:", "- name: $new", c.file).Refused(c.status, c.words)
	}
	applyFile(b.Client, "prune=true", "teams: []").Refused(422, "--source")
	b.Post("/config/apply?"+prune, strings.Split(before, "exceptions:")[0]).Refused(422, "cut short")
	require.Equal(t, before, exportFile(b))
}

func TestPruneDeletesOnlyWhatTheSameConfigSourceMade(t *testing.T) {
	b := scene(t)
	const own, other = "teams: [{name: $a, services: [{name: job, selector: {app: job}, ports: [80]}]}]", "teams: [{name: $b}]"
	applied(applyFile(b.Client, "source=git", own, "exceptions: ["+fromCheckout+", ports: [80]}]"))
	applied(applyFile(b.Client, "source=other", other))
	require.Empty(t, applied(applyFile(b.Client, "source=git", other)).Changes)
	applyFile(b.Client, "source=git", "teams: [{name: $b, isolation: off}]").Refused(409, `source "other"`)

	again := applied(b.Post("/config/apply?source=git", exportFile(b)))
	require.Empty(t, again.Changes)
	requireWarning(b, again.Warnings, "its prune never deletes them")
	require.Len(t, applied(applyFile(b.Client, "source=git", "teams: []")).Prunable, 3)

	byHand := except(b, `"source": {"kind": "any"}, "target": {"team": "$a", "service": "job"}`)
	bob := member(b, "$a", "user", "bob", "viewer")
	applyFile(b.Client, prune, "teams: []").Refused(409, "exception any -> $a/job (made by hand)", "member $a/user/bob")
	applyFile(b.Client, prune, "teams: [{name: $a}]").Refused(409, "exception any -> $a/job")
	b.Delete("/network/exceptions/" + byHand.ID).Want(204)
	b.Delete("/teams/$a/members/" + bob.ID).Want(204)

	edited := harness.As[api.Team](b.Patch("/teams/$a", `{"display_name": "A", "isolation": "off"}`).Want(200))
	require.Equal(t, "git", edited.AppliedBy)
	requireWarning(b, edited.Warnings, "the next apply undoes")
	b.Patch("/teams/$shop", `{"display_name": "Shop"}`).Want(200)
	undone := applied(applyFile(b.Client, "source=git", "teams: [{name: $a}, {name: $shop}]"))
	require.Equal(t, []string{"update team $a"}, recordChanges(b, undone))
	require.Contains(t, undone.Changes[0].After, "display_name: \"\"\nisolation: \"off\"")
	b.Patch("/teams/$a", `{"isolation": "on"}`).Want(200)

	require.Equal(t, []string{"delete team $a", "create retired_namespace $a", "delete service $a/job", "delete exception $shop/checkout -> $pay/ledger [80/TCP]"},
		recordChanges(b, applied(applyFile(b.Client, prune, "teams: []"))))
	expect(b, "deny $shop/checkout $pay/ledger 9080", "deny $shop/x $a/job 80", "deny $a/job $shop/x 80")
	back := applied(applyFile(b.Client, prune, own))
	require.Contains(t, back.Changes[0].After, b.N("isolation: \"on\"\nnode_ports: inherit\negress: open\nadmit_platform: true\nadmit_own_team: true\nlabels: {}\nnamespaces:\n  - {name: $a, origin: created}"), "a reverted commit applies")

	taken := applied(applyFile(b.Client, "source=git", "take_over: true", "teams: [{name: $b}, {name: $third}]"))
	requireWarning(b, taken.Warnings, "takes over these records, which its prune deletes once the file drops them: team $b, team $third")
	require.Subset(t, recordChanges(b, applied(applyFile(b.Client, prune, own))), []string{"delete team $b", "delete team $third"})
}

func TestNamespacesChangeTeamInOneApplyInEitherOrder(t *testing.T) {
	b := scene(t)
	b.CreateNamespace("$pr-1", nil)
	file := func(owner, other string) []string {
		entries := map[string]string{
			owner: fmt.Sprintf("- {name: %s, namespaces: [%[1]s, $db], namespace_patterns: [$pr-*], services: [{name: pg, namespace: $db, selector: {app: pg}, ports: [5432]}]}", owner),
			other: fmt.Sprintf("- {name: %s}", other),
		}
		return []string{"teams:", entries["$a"], entries["$b"], "exceptions:",
			"- {source: {kind: team, team: $shop}, target: {team: " + owner + ", service: pg}}",
			"- {source: {kind: namespace, namespace: $db}, target: {team: $pay, service: ledger}}",
			"- {source: {kind: namespace, namespace: $pr-1}, target: {team: $pay, service: ledger}}",
		}
	}
	applied(applyFile(b.Client, "source=git", file("$a", "$b")...))
	id := exceptions(b.Client, "")[0].ID
	for _, move := range [][2]string{{"$b", "$a"}, {"$a", "$b"}} {
		owner, other := move[0], move[1]
		applied(applyFile(b.Client, "source=git", file(owner, other)...))
		expect(b, "allow "+owner+"/x $db/pg 1", "deny "+other+"/x $db/pg 1", "allow "+owner+"/x $pr-1/x 1", "deny "+other+"/x $pr-1/x 1",
			"allow $shop/x $db/pg 5432", "allow $db/pg $pay/ledger 9080", "allow $pr-1/x $pay/ledger 9080")
		require.Equal(t, b.N(owner+" created"), b.Query("SELECT target_team || ' ' || origin FROM network_exceptions JOIN team_namespaces ON name = target_namespace WHERE id = '"+id+"'"))
		require.Equal(t, "3 0", b.Query("SELECT count(*) || ' ' || (SELECT count(*) FROM retired_namespaces) FROM network_exceptions"))
	}
}

func TestAnApplyThatBreaksATestIsRefused(t *testing.T) {
	b := scene(t)
	runPod(b, "$shop", "checkout-1", podSpec{labels: "canary: 'yes'"})
	runPod(b, "$shop", "checkout-2", podSpec{})
	const tests = "tests:\n- {source: $shop/checkout, target: $pay/ledger, port: 80, expect: allowed}\n" +
		"- {name: no admin port, source: $shop/checkout, target: $pay/ledger, port: 9090, expect: blocked}"
	passed := applied(applyFile(b.Client, prune, tests, "exceptions: ["+fromCheckout+", ports: [80]}]"))
	require.Equal(t, b.N("$shop/checkout must reach $pay/ledger on 80/TCP"), passed.Tests[0].Name)
	require.NotEmpty(t, passed.Tests[1].Reasons)

	before := exportFile(b)
	for _, query := range []string{prune, prune + "&dry_run=true"} {
		applyFile(b.Client, query, tests).Refused(422, "tests[0]: line 3:", "would fail")
		applyFile(b.Client, query, tests, "exceptions: ["+fromCheckout+"}]").Refused(422, "tests[1]: line 4:", "no admin port")
	}
	applyFile(b.Client, "", tests, "teams: [{name: $shop, services: [{name: canary, selector: {canary: yes}}]}]",
		"exceptions: [{source: {kind: service, team: $shop, service: canary}, target: {team: $pay, service: ledger}}]").Refused(422, "tests[1]")
	applyFile(b.Client, "", "tests: [{source: $shop/chekout, target: $pay/ledger, port: 80, expect: blocked}]").Refused(422, "tests[0].source: line 2:")
	require.Equal(t, before, exportFile(b))

	// The exception that the first test relies on is deleted while its pods are read.
	id := exceptions(b.Client, "")[0].ID
	var once sync.Once
	b.Proxy.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/pods") {
			once.Do(func() { _, _ = b.Try("DELETE", api.BasePath+"/network/exceptions/"+id, "") })
		}
		return false
	})
	applyFile(b.Client, "", tests, "teams: [{name: $new}]").Refused(422, "tests[0]")
}

// soon is an expiry that a test can wait for.
func soon() string { return time.Now().Add(2 * time.Second).Format(time.RFC3339Nano) }
