package configfile

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func mustRead(t *testing.T, text string) *File {
	t.Helper()
	f, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return f
}

func snapshot(reason string, ids ...string) *records.Snapshot {
	ledger := records.Target{Team: "null", Namespace: "007", Service: "ledger"}
	guardrails := records.DefaultGuardrails()
	guardrails.ServiceAddresses.Annotations = []string{"example.com/ip"}
	guardrails.TeamRules.AllowedResources = []string{}
	return new(records.Snapshot).Next(records.Head{}, nil, []records.Record{
		&records.Settings{IsolationEnabled: true, NodePorts: "open"}, guardrails,
		&records.Rule{Team: "null", Name: "no", Resources: []string{"pods"}, Expression: "true\n&& true", Mode: "off"},
		&records.Team{Name: "null", Isolation: "on", NodePorts: "inherit", Patterns: []string{"*-pr"}, AppliedBy: ids[0], Namespaces: []records.Namespace{
			{Name: "007", Origin: "created"}, {Name: "a-pr", Origin: "matched", UID: ids[0]},
		}},
		&records.Service{Team: "null", Namespace: "007", Name: "ledger", Selector: map[string]string{"v": "1.10", "y": ""},
			Ports: []records.ServicePort{{Port: records.Port{Port: 80, Protocol: "TCP"}, TargetPort: 8080}}},
		&records.Member{ID: ids[0], Team: "null", Kind: "user", Name: "a@example.com", Role: "admin"},
		&records.Member{ID: ids[1], Team: "null", Kind: "group", Name: "ops, all", Role: "viewer"},
		&records.Exception{ID: ids[0], State: "approved", Source: records.Source{Kind: "any"}, Target: ledger},
		&records.Exception{ID: ids[1], State: "approved", Source: records.Source{Kind: "cidr", CIDR: "::/0"}, Target: ledger, Terms: records.Terms{
			Ports: []records.Port{{Port: 53, Protocol: "UDP"}, {Port: 80, Protocol: "TCP"}}, Reason: reason, ExpiresAt: new(time.Date(2030, 3, 1, 0, 0, 0, 0, time.UTC)),
		}},
		&records.Exception{ID: "request", State: "requested", Source: records.Source{Kind: "team", Team: "x"}, Target: ledger},
	})
}

const exported = `# Exported by Bulkhead. Keep the last line too: it shows that the file is whole.
version: 1
settings:
  isolation_enabled: true
  node_ports: open
  platform_namespaces: null
  team_admins_approve: false
  plugin: auto
  admin_tier: false
  blocked_ranges: []
  cluster_dns: null
  require_reason: false
  max_exception_days: 0
guardrails:
  protect_isolation:
    mode: deny
  service_addresses:
    mode: "off"
    namespace_selector: null
    annotations:
      - example.com/ip
    fields: [spec.externalIPs, spec.loadBalancerIP]
    claim_annotation: local.sdn.cozystack.io/ip-address-claim
    driver_service_account: metallb-system/metallb-iad
    allowed_usernames: []
    allowed_groups: ['kubeadm:cluster-admins', 'system:masters']
  team_rules:
    mode: deny
    allowed_resources: []
  image_notary:
    mode: "off"
    registries: []
    teams: null
    approvers: []
  exempt:
    usernames: []
    groups: []
  never_exempt:
    usernames: []
    groups: []
  contact: ""
teams:
  - name: "null"
    display_name: ""
    isolation: "on"
    node_ports: inherit
    egress: open
    admit_platform: true
    admit_own_team: true
    labels: {}
    namespaces:
      - {name: "007", origin: created}
    namespace_patterns: ['*-pr']
    services:
      - name: ledger
        namespace: "007"
        selector:
          v: "1.10"
          "y": ""
        ports:
          - {port: 80, protocol: TCP, target_port: 8080}
        strict: false
    members:
      - {kind: group, name: "ops, all", role: viewer}
      - {kind: user, name: "a@example.com", role: admin}
    rules:
      - name: "no"
        resources: [pods]
        expression: "true\n&& true"
        mode: "off"
exceptions:
  - source: {kind: any}
    target: {team: "null", namespace: "007", service: ledger}
    ports: all
  - source: {kind: cidr, cidr: '::/0'}
    target: {team: "null", namespace: "007", service: ledger}
    ports: [53/UDP, 80]
    reason: "why"
    expires_at: 2030-03-01T00:00:00Z
# end of export
`

func TestAnExportDependsOnNeitherIDsNorHistory(t *testing.T) {
	for _, ids := range [][]string{{"1", "2"}, {"2", "1"}} {
		if got := string(export(snapshot("why", ids...))); got != exported {
			t.Fatalf("got:\n%s", got)
		}
	}
}

func TestAnExportThatIsCutAnywhereIsRefused(t *testing.T) {
	if !mustRead(t, exported).Exported {
		t.Error("the whole export is not known as one")
	}
	mustRead(t, strings.ReplaceAll(exported, "\n", "\r"))
	for end := range len(exported) - 1 {
		if _, err := Read(strings.NewReader(exported[:end])); problem.KindOf(err) == 0 {
			t.Fatalf("cut after %q: %v", exported[:end], err)
		}
	}
}

func FuzzAnyReasonSurvivesAnExport(f *testing.F) {
	for _, reason := range []string{"null", "a\n# end of export\n\tb", "a\u2028# Exported by Bulkhead.", "\ufeff\ufffe\ufffd😀", `"\`, strings.Repeat("word  ", 100)} {
		f.Add(reason)
	}
	f.Fuzz(func(t *testing.T, reason string) {
		if reason, err := records.ParseText("", strings.ToValidUTF8(reason, ""), records.MaxReason); err == nil {
			if got := mustRead(t, string(export(snapshot(reason, "1", "2")))).Exceptions[1].Reason; string(got) != reason {
				t.Errorf("got %q", got)
			}
		}
	})
}

func TestOtherSpellingsReadTheSame(t *testing.T) {
	const plain = "version: 1\nteams:\n- {name: a, display_name: a/😀, isolation: 'off', services: [{name: s, selector: {v: '1.10', w: 'no', x: '010'}, ports: [{port: 80}]}]}\n- name: b\n"
	want := string(marshal(mustRead(t, plain)))
	for name, text := range map[string]string{
		"unquoted":  strings.ReplaceAll(plain, "'", ""),
		"YAML 1.1":  strings.ReplaceAll(plain, "'off'", "False"),
		"short":     strings.ReplaceAll(plain, "{port: 80}", `"80"`),
		"Windows":   "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"old Mac":   "# a comment\r" + strings.ReplaceAll(plain, "\n", "\r"),
		"documents": "---\n" + strings.ReplaceAll(plain, "- name: b", "---\n# none\n---\nversion: 1\nteams: [{name: b}]\n---"),
		"JSON": "{\n\t" + `"teams": [{"name": "a", "display_name": "a\/\ud83d\ude00", "isolation": "off", "services": [{"name": "s",` +
			`"selector": {"v": 1.10, "w": "no", "x": "010"}, "ports": [{"port":80}]}]}, {"name": "b"}], "version": 1}`,
	} {
		if f := mustRead(t, text); string(marshal(f)) != want || len(f.Warnings) > 0 {
			t.Errorf("%s: got %s%v", name, marshal(f), f.Warnings)
		}
	}
	teams := mustRead(t, "version: 1\nteams:\n- {name: a, namespace_patterns: &p [x-*]}\n- {name: b, namespace_patterns: *p}\n").Teams
	if !reflect.DeepEqual(teams[1].Patterns, List[string]{"x-*"}) {
		t.Errorf("an alias gave %v", teams[1].Patterns)
	}
	if f := mustRead(t, "version: 1\nteams:\n- name: sho"); len(f.Warnings) != 1 {
		t.Error("no warning of a last line that may be cut short")
	}
}

func TestWhatCouldBeMisreadIsRefusedWithItsLine(t *testing.T) {
	const exception = "exceptions:\n- source: {kind: any}\n  target: {team: a, service: s}\n  "
	bomb := "teams:\n- &t {name: a, services: [&s {name: s, ports: [" + strings.Repeat("1,", 999) + "]}" + strings.Repeat(",*s", 999) + "]}\n" + strings.Repeat("- *t\n", 999)
	for text, want := range map[string]string{
		exception + "ports:":                                                 "exceptions[0].ports: line 5: it has no value: list the ports",
		exception + "ports: null":                                            "line 5: it has no value",
		exception + "ports: []":                                              "line 5: the list is empty",
		exception + "ports: ''":                                              "line 5: it is empty",
		exception + "ports: [0120]":                                          `ports[0]: line 5: "0120" is not a plain whole number`,
		exception + "ports: [4294967376]":                                    "not a plain whole number",
		exception + "ports: [80-]":                                           "not a plain whole number",
		exception + "ports: [80-090]":                                        "not a plain whole number",
		exception + "ports: [0x50]":                                          "not a plain whole number",
		exception + "ports: [1e3]":                                           "not a plain whole number",
		exception + "ports: [all]":                                           "all is not one port",
		exception + "ports: [{protocol: UDP}]":                               "ports[0].port: line 5: this field is required",
		"exceptions:\n- source: {kind: teams, teams: *}":                     `write "*" in quotes`,
		"exceptions:\n- source: {kind: teams, teams: a=b,c=d}":               "has a comma in quotes",
		"exceptions:\n- target:\n    teams: !legacy":                         "the tag",
		"exceptions:\n- source: {kind: any}\n  target:\n    teams: ! legacy": "target.teams: line 5: YAML takes ! for a tag",
		"exceptions:\n- source: {kind: namespace, pods: ''}":                 "pods: line 3: it is empty",
		"teams: [{name: a, labels: }]":                                       "labels: line 2: it has no value",
		"tests: [{target: a/b, port: 80, expect: allowed}]":                  "tests[0].source: line 2: this field is required",
		"tests: [{source: a, target: a/b, expect: allowed}]":                 "tests[0].port: line 2: this field is required",
		"tests: [{source: a, target: a/b, port: 80}]":                        "tests[0].expect: line 2: this field is required",
		"tests: [{source: a, target: a/b, port: 80-90, expect: blocked}]":    "not a plain whole number",
		"tests: [{target: a/b, only: [], expect: blocked}]":                  "either source and expect, or only",
		"tests: [{target: a/b, only: }]":                                     "or write []",
		exception + "ports: [53/]":                                           "lacks its protocol",
		exception + "Ports: [80]":                                            "line 5: unknown field: did you mean ports?",
		exception + "ports: [80]\n  ports: all":                              "line 6: it is already given on line 5",
		exception + "expires_at:":                                            "line 5: it has no value",
		exception + "expires_at: 2030-03-01":                                 "with a zone",
		exception + "ports: {{ .ports }}":                                    "line 5: a list is expected",
		exception + "ports: !env PORTS":                                      "the tag",
		exception + "<<: {ports: [80]}":                                      "merge keys",
		exception + "ports: [80":                                             "line 5:",
		"exceptions: [{target: {team: a, service: }}]":                       "exceptions[0].target.service: line 2: it has no value",
		"exceptions: [{target: {team: a}}]":                                  "exceptions[0].source: line 2: this field is required",
		"teams: [{name: a, services: [{selector: ~}]}]":                      "selector: line 2: it has no value",
		"teams: [{name: a, services: [{selector: {a: ~}}]}]":                 "selector.a: line 2: it has no value",
		"teams: [{name: a, isolation: of}]":                                  "neither on nor off",
		"teams: [{name: a, node_ports: shut}]":                               "use one of inherit, open, closed",
		"teams:":                                                             "line 2: it has no value: list its entries, or write []",
		"teams:\n\t- name: a":                                                "line 3: this is neither YAML nor JSON: indent with spaces",
		"teams: &t [*t]":                                                     "line 2:",
		"teams: [\x00]":                                                      "line 2:",
		"settings:\n  platform_namespaces:":                                  "line 3: it has no value",
		"settings: {}\n---\nsettings: {}":                                    "line 4: an earlier document gives it on line 2",
		"source: a\n---\nsource: b":                                          "an earlier document",
		"---\nrules: []\nversion: 2":                                         "version: line 4: this release reads version 1",
		"---\napiVersion: v1":                                                "Kubernetes manifest",
		"---\n- name: a":                                                     "line 3: a map with the fields version",
		bomb:                                                                 "aliases expand",
		"teams: [" + strings.Repeat("a,", maxValues) + "]":                   "over the limit",
	} {
		if _, err := Read(strings.NewReader("version: 1\n" + text + "\n")); problem.KindOf(err) == 0 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100q: got %v, want %q", text, err, want)
		}
	}
}
