package app

import (
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const acrossAndStrict = `teams:
- {name: shop, labels: {tier: web, v: "1.10"}}
- name: pay
  admit_platform: false
  admit_own_team: false
  services:
  - {name: ledger, namespace: pay, strict: true}
  - {name: job, namespace: pay, selector: {app: job}, ports: [9000]}
exceptions:
- {source: {kind: namespace, namespace: monitoring, pods: "app=prometheus,a=b"}, target: {teams: "*"}, ports: [metrics, dns/udp, {name: all}, {name: 1e3}, "no"]}
- {source: {kind: namespace, namespace: monitoring, pods: app=agent}, target: {teams: "*"}, ports: [metrics, dns/udp, {name: all}, {name: 1e3}, "no"]}
- {source: {kind: teams, teams: "tier in (web,api), !old"}, target: {team: pay, namespace: pay, service: job}, ports: [9000-9100], labels: {ticket: "OPS-1, 2"}}
- {source: {kind: teams, teams: "*"}, target: {kind: cidr, cidr: 192.0.2.0/24}, ports: [{port: 1, end_port: 9, protocol: udp}]}
- {source: {kind: team, team: pay}, target: {team: pay, namespace: pay, service: ledger}}
- {source: {kind: namespace, namespace: shop}, target: {team: shop}, ports: [80], inside_team: true}`

func wantWarning(t *testing.T, shown api.Applied, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(shown.Warnings, "\n"), words) {
		t.Errorf("no warning has %q: %q", words, shown.Warnings)
	}
}

func TestAnExportKeepsSelectorsStrictnessAndPortNames(t *testing.T) {
	w := newFileWorld(t, acrossAndStrict)
	backup := w.backup()
	for _, want := range []string{
		`labels: {tier: web, v: "1.10"}`, "admit_platform: false", "admit_own_team: false", "strict: true", "pods: 'a=b,app=prometheus'", "teams: '!old,tier in (api,web)'",
		`ports: [{name: "1e3", protocol: TCP}, {name: all, protocol: TCP}, dns/UDP, metrics, "no"]`, "ports: [9000-9100]", "ports: [1-9/UDP]", "labels: {ticket: 'OPS-1, 2'}",
	} {
		if !strings.Contains(backup, want) {
			t.Errorf("no %s in:\n%s", want, backup)
		}
	}
	for _, file := range []string{acrossAndStrict, backup} {
		if again := w.apply(file, false); len(again.Changes) > 0 {
			t.Errorf("it changes %+v", again.Changes)
		}
	}
	for _, file := range []string{backup, w.toCommit()} {
		other := newFileWorld(t)
		other.Draft.Put(&records.Install{ID: "other"})
		other.apply(file, false)
		if got := other.backup(); got != backup {
			t.Errorf("another install has:\n%s", got)
		}
	}
}

func TestAFileThatLeavesOutLabelsAndStrictnessKeepsThem(t *testing.T) {
	const before = `source: git
take_over: true
teams: [{name: shop}, {name: pay, services: [{name: ledger, namespace: pay}, {name: job, namespace: pay, selector: {app: job}, ports: [9000]}]}]
exceptions: [{source: {kind: teams, teams: "!old,tier in (api,web)"}, target: {team: pay, service: job}, ports: [9000-9100]}]`
	w := newFileWorld(t, acrossAndStrict, before)
	shown := w.apply(before, false)
	shown.LeftInForce = slices.DeleteFunc(shown.LeftInForce, func(s api.StayingRecord) bool { return s.Kind == api.AuditKindException })
	shown.TotalLeftInForce = len(shown.LeftInForce)
	wantStaying(t, shown, "service pay/ledger ~ strict, so it stays true", "team shop ~ it stays tier=web,v=1.10", "team pay ~ admit_platform", "team pay ~ admit_own_team")
	if !strings.Contains(w.backup(), "OPS-1") {
		t.Error("the exception lost its label")
	}

	shown = w.apply(strings.NewReplacer("name: shop", "name: shop, labels: {}", "name: pay,", "name: pay, admit_platform: true, admit_own_team: true,",
		"name: ledger,", "name: ledger, strict: false,", "9100]", "9100], labels: {}").Replace(before), false)
	for _, words := range []string{"the platform reaches these teams again: pay", "reach each other again: pay", "no longer strict, so their pods admit whatever their team does: pay/ledger"} {
		wantWarning(t, shown, words)
	}
	if backup := w.backup(); strings.Contains(backup, "OPS-1") || strings.Contains(backup, "tier: web") {
		t.Errorf("labels stay:\n%s", backup)
	}
}

func TestAFileIsRefusedForWhatARequestIs(t *testing.T) {
	for file, want := range map[string]string{
		exceptionsFile(fromShop + "target: {team: shop}, ports: [80]"):                     "line 3: source and target are both in team shop",
		exceptionsFile(fromShop + "target: {teams: '*'}"):                                  "need explicit pod ports",
		exceptionsFile(fromShop + "target: {team: pay, teams: '*'}, ports: [80]"):          "target.team",
		exceptionsFile(fromShop + "target: {teams: 'a=b=c'}, ports: [80]"):                 "not a selector",
		exceptionsFile(fromShop + "target: {team: pay}, ports: [90-80]"):                   "ports[0].end_port: line 3",
		exceptionsFile(fromShop + "target: {kind: internet}, ports: [https]"):              "ports[0].name: line 3",
		exceptionsFile(fromShop + intoLedger + ", ports: [metrics]"):                       "ports[0]: line 3",
		exceptionsFile("source: {kind: team, team: shop, pods: a=b}, " + intoLedger):       "source.pods: line 3",
		exceptionsFile("source: {kind: any}, target: {kind: internet}, inside_team: true"): "is in no team",
		"teams: [{name: shop, labels: {bulkhead.dev/team: pay}}]":                          "teams[0].labels: line 2",
		"teams: [{name: pay, services: [{name: external, namespace: pay, strict: true}]}]": "services[0].strict: line 2",
	} {
		w := newFileWorld(t)
		w.AddServiceSpec("pay", "external", "ports: [{port: 80, protocol: TCP}]")
		if _, err := w.try(file, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", file, err, want)
		}
	}
}

func TestAnApplyKeepsASuspensionAndSaysWhenAnotherEntryGetsAroundIt(t *testing.T) {
	const intoPay = "target: {team: pay}, ports: "
	file := func(entries ...string) string { return "source: git\n" + exceptionsFile(entries...) }
	w := newFileWorld(t, file(fromShop+intoPay+"[80]", fromShop+intoPay+"[443]"))
	all := slices.Collect(w.Records.Exceptions(""))
	suspended := new(*all[slices.IndexFunc(all, func(e *records.Exception) bool { return e.Ports[0].Port == 80 })])
	suspended.Suspension = &records.Suspension{By: "ann"}
	w.Records = w.Records.Next(w.Records.Head, nil, []records.Record{suspended})

	shown := w.apply(file(fromShop+intoPay+"[443, 444]", fromShop+intoPay+"[80-81]"), true)
	if e := w.Records.Exception(suspended.ID); e.Suspension == nil || e.Ports[0].EndPort != 81 || strings.Contains(shown.Warnings[0], "overlaps") {
		t.Errorf("got %+v, %q", e, shown.Warnings)
	}
	wantWarning(t, shown, "stay suspended, and open nothing until `bulkhead exceptions resume`: team shop -> team pay [80-81/TCP] (line 5)")
	if backup := w.backup(); !strings.Contains(backup, "#   the suspension of the exception") || len(w.apply(backup, false).Changes) > 0 {
		t.Errorf("the backup:\n%s", backup)
	}
	wantWarning(t, w.apply(file(fromCheckout+intoPay+"[81]"), true), "line 4 overlaps team shop -> team pay [80-81/TCP]")
}

func TestAnApplyNamesAQuarantineAndPruneCannotEndIt(t *testing.T) {
	const file = "source: git\ntake_over: true\nteams: [{name: pay, services: [{name: ledger, namespace: pay}]}]"
	w := newFileWorld(t)
	w.Quarantine("q", modeltest.Ledger())
	wantStaying(t, w.apply(file, true), "quarantine pay/ledger ~ quarantine lift q")
	w.apply("source: git\nteams: [{name: pay}]", true)
	if _, err := w.try("source: git\nteams: []", true); err == nil || !strings.Contains(err.Error(), "lift the quarantine first") || w.Records.Quarantine("q") == nil {
		t.Errorf("got %v", err)
	}
}
