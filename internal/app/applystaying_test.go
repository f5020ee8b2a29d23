package app

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
)

// fileWorld applies files to snapshots, with no database. A file without a source acts as edits by hand do.
type fileWorld struct {
	*modeltest.World
	t *testing.T
}

func newFileWorld(t *testing.T, files ...string) fileWorld {
	w := fileWorld{modeltest.New(), t}
	for _, text := range files {
		w.apply(text, false)
	}
	return w
}

func (w fileWorld) try(text string, prune bool) (api.Applied, error) {
	if !strings.Contains(text, "version: 1") {
		text = "version: 1\n" + text + "\n"
	}
	file, err := configfile.Read(strings.NewReader(text))
	if err != nil {
		return api.Applied{}, err
	}
	w.Now = w.Now.Add(time.Minute)
	scope := query.Scope{View: w.View, Caller: authz.Caller{Principal: auth.Principal{Name: "root", Admin: true}}, FactsLoaded: true}
	a := newApplier(newChange(scope, w.Records.Draft("next", w.Now)), file, prune)
	if err := a.run(); err != nil {
		return api.Applied{}, err
	}
	w.Records = a.Records
	shown := a.show()
	shown.Warnings = a.warnings
	a.showStaying(&shown)
	return shown, nil
}

func (w fileWorld) apply(text string, prune bool) api.Applied {
	w.t.Helper()
	shown, err := w.try(text, prune)
	if err != nil {
		w.t.Fatalf("%v in:\n%s", err, text)
	}
	return shown
}

// wantStaying takes, for each record in order, "KIND NAME" and then words of its message, with " ~ " between them.
func wantStaying(t *testing.T, shown api.Applied, want ...string) {
	t.Helper()
	same := slices.EqualFunc(shown.LeftInForce, want, func(s api.StayingRecord, row string) bool {
		parts := strings.Split(row, " ~ ")
		return fmt.Sprint(s.Kind, " ", s.Name) == parts[0] && !slices.ContainsFunc(parts[1:], func(words string) bool { return !strings.Contains(s.Message, words) })
	})
	if !same || shown.TotalLeftInForce != len(want) {
		t.Errorf("got %d: %+v\nwant %q", shown.TotalLeftInForce, shown.LeftInForce, want)
	}
}

func wantDeleted(t *testing.T, shown api.Applied, want ...string) {
	t.Helper()
	var got []string
	for _, c := range shown.Changes {
		if c.Action == api.RecordChangeActionDelete {
			got = append(got, fmt.Sprint(c.Kind, " ", c.Name))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("deleted %q, want %q", got, want)
	}
}

const (
	intoLedger   = "target: {team: pay, service: ledger}"
	fromShop     = "source: {kind: team, team: shop}, "
	fromCheckout = "source: {kind: service, team: shop, service: checkout}, "
)

func exceptionsFile(entries ...string) string {
	return "exceptions:\n- {" + strings.Join(entries, "}\n- {") + "}"
}

func TestAnExceptionThatStaysBesideANarrowedOneIsNamed(t *testing.T) {
	cidr := func(addresses string) string { return "source: {kind: cidr, cidr: '" + addresses + "'}, " + intoLedger }
	teams := func(selector string) string { return "source: {kind: teams, teams: '" + selector + "'}, " }
	pods := func(labels string) string {
		return "source: {kind: namespace, namespace: shop, pods: '" + labels + "'}, "
	}
	const wider, same, overlaps = "is wider than that of the exception on line 3", "line 3, with other terms", "overlaps the exception on line 3"
	for _, c := range []struct{ stored, listed, words string }{
		{cidr("192.0.2.10/31"), cidr("192.0.2.10/32"), wider},
		{fromShop + "target: {kind: cidr, cidr: 192.0.2.0/24}", fromCheckout + "target: {kind: cidr, cidr: 192.0.2.7}", wider},
		{fromShop + "target: {kind: cidr, cidr: 192.0.2.0/25}", fromShop + "target: {kind: cidr, cidr: 192.0.2.128/25}", ""},
		{fromShop + "target: {kind: domain, domain: '*.example.com'}", fromShop + "target: {kind: domain, domain: api.example.com}", wider},
		{fromShop + "target: {kind: domain, domain: '*.example.com'}", fromShop + "target: {kind: domain, domain: example.com}", ""},
		{fromShop + "target: {kind: internet}", fromShop + "target: {kind: domain, domain: example.com}", wider},
		{fromShop + "target: {kind: internet}", fromShop + "target: {kind: api-server}", ""},
		{fromShop + "target: {kind: internet}", "source: {kind: team, team: pay}, target: {kind: internet}", ""},
		{teams("*") + intoLedger, fromCheckout + intoLedger, wider},
		{teams("*") + intoLedger, teams("a=b") + intoLedger, wider},
		{teams("*") + intoLedger, cidr("192.0.2.10/32"), ""},
		{teams("a=b") + intoLedger, teams("a=b,c=d") + intoLedger, wider},
		{teams("a=b") + intoLedger, teams("*") + intoLedger, overlaps},
		{teams("a=b") + intoLedger, teams("a=c") + intoLedger, ""},
		{teams("a=b") + intoLedger, fromShop + intoLedger, ""},
		{teams("a!=b") + intoLedger, teams("a!=c") + intoLedger, overlaps},
		{teams("*") + "target: {kind: internet}", fromShop + "target: {kind: domain, domain: example.com}", wider},
		{fromShop + "target: {kind: internet}", teams("*") + "target: {kind: internet}", overlaps},
		{fromShop + "target: {teams: '*'}, ports: [9000-9100]", fromShop + intoLedger, wider},
		{fromShop + "target: {teams: '*'}, ports: [9081-9100]", fromShop + intoLedger, ""},
		{fromShop + "target: {teams: '*'}, ports: [80]", fromShop + "target: {kind: internet}", ""},
		{fromShop + intoLedger + ", ports: [1-100]", fromShop + "target: {teams: '*'}, ports: [9080]", overlaps},
		{fromShop + "target: {teams: '*'}, ports: [metrics]", fromShop + "target: {team: pay}, ports: [9090]", wider},
		{fromShop + "target: {teams: '*'}, ports: [metrics]", fromShop + "target: {team: pay}, ports: [http, 9090/udp]", ""},
		{"source: {kind: namespace, namespace: shop}, " + intoLedger, pods("app=a") + intoLedger, wider},
		{pods("app=a") + intoLedger, "source: {kind: namespace, namespace: shop}, " + intoLedger, overlaps},
		{pods("app=a") + intoLedger, pods("app=a,b=c") + intoLedger, wider},
		{pods("app=a") + intoLedger, pods("b=c") + intoLedger, overlaps},
		{pods("app=a") + intoLedger, pods("app=b") + intoLedger, ""},
		{pods("app=a") + intoLedger, fromCheckout + intoLedger, ""},
		{pods("app=checkout") + intoLedger, fromCheckout + intoLedger, wider},
		{cidr("2001:db8::/32"), cidr("2001:db8:1::/48"), wider},
		{cidr("192.0.2.10/32"), cidr("192.0.2.10/31"), overlaps},
		{cidr("192.0.2.10/31"), cidr("192.0.2.12/32"), ""},
		{cidr("0.0.0.0/1"), fromShop + intoLedger, ""},
		{"source: {kind: any}, " + intoLedger, cidr("192.0.2.10/32"), wider},
		{fromShop + intoLedger, fromCheckout + intoLedger, wider},
		{fromShop + intoLedger, "source: {kind: namespace, namespace: shop-pr-1}, " + intoLedger, wider},
		{"source: {kind: namespace, namespace: shop}, " + intoLedger, fromCheckout + intoLedger, wider},
		{"source: {kind: team, team: third}, " + intoLedger, fromCheckout + intoLedger, ""},
		{fromShop + "target: {team: pay}, ports: [9080]", fromShop + intoLedger, wider},
		{fromShop + "target: {team: pay}, ports: [80]", fromShop + intoLedger, ""},
		{fromShop + "target: {team: pay}, ports: [80]", fromShop + "target: {team: pay, namespace: pay, service: later}", wider},
		{fromShop + "target: {team: pay, service: db}, ports: [80]", fromCheckout + "target: {team: pay, service: db}, ports: [8080]", wider}, // It is headless.
		{fromShop + intoLedger, fromCheckout + "target: {team: pay}, ports: [9080]", overlaps},
		{fromShop + intoLedger, fromShop + intoLedger + ", ports: [80]", same},
		{fromShop + "target: {team: pay}, ports: [1, 2]", fromShop + "target: {team: pay}, ports: [3]", same},
		{fromShop + "target: {team: pay}, ports: [1, 2]", fromCheckout + "target: {team: pay}, ports: [3]", ""},
		{fromShop + intoLedger, fromCheckout + intoLedger + ", expires_at: 2020-01-01T00:00:00Z", wider},
		{fromShop + intoLedger, fromShop + intoLedger + ", expires_at: 2031-01-01T00:00:00Z", ""}, // It is updated.
		{fromShop + intoLedger + ", expires_at: 2020-01-01T00:00:00Z", fromCheckout + intoLedger, ""},
	} {
		w := newFileWorld(t)
		w.AddServiceSpec("pay", "db", "clusterIP: None, selector: {app: db}, ports: [{port: 80, protocol: TCP, targetPort: 8080}]")
		w.apply(exceptionsFile(c.stored), false)
		shown := w.apply(exceptionsFile(c.listed), false)
		named := len(shown.LeftInForce) == 1 && strings.Contains(shown.LeftInForce[0].Message, c.words)
		warned := strings.Contains(strings.Join(shown.Warnings, "\n"), "stay in force")
		if want := c.words != ""; named != want || warned != want {
			t.Errorf("%s\nbeside %s\ngot %+v %q, want %q", c.stored, c.listed, shown.LeftInForce, shown.Warnings, c.words)
		}
	}
}

func TestWhatStaysSaysHowToRemoveItWhoeverOwnsIt(t *testing.T) {
	const name = "exception team shop -> pay/ledger ~ "
	for _, c := range []struct {
		owner, source string
		prune         bool
		want          []string
	}{
		{"", "", false, []string{name + "`bulkhead exceptions delete "}},
		{"", "source: git\n", true, []string{name + "made by hand"}},
		{"source: git\n", "", false, []string{name + `belongs to source "git"`}},
		{"source: git\n", "source: other\n", true, []string{name + `belongs to source "git"`}},
		{"source: git\n", "source: git\n", false, []string{name + "apply the file with prune"}},
		{"source: git\n", "source: git\n", true, nil},
	} {
		w := newFileWorld(t, c.owner+exceptionsFile(fromShop+intoLedger))
		for range 2 {
			wantStaying(t, w.apply(c.source+exceptionsFile(fromCheckout+intoLedger), c.prune), c.want...)
		}
	}
}

const everything = `settings: {node_ports: closed}
guardrails: {team_rules: {mode: warn}}
rules: [{name: everyone, resources: [pods], expression: "true"}]
teams:
- name: pay
  node_ports: open
  members: [{kind: user, name: ann, role: admin}]
  services: [{name: job, namespace: pay, selector: {app: job}, ports: [80]}]
  rules: [{name: own, resources: [pods], expression: "true"}]
- {name: third, isolation: off, members: [{kind: user, name: bob, role: admin}]}
exceptions:
- {source: {kind: any}, target: {team: pay, service: ledger}}
- {source: {kind: team, team: pay}, target: {team: third}, ports: [80]}
acknowledgements: [{code: open-policy, namespace: pay, object: NetworkPolicy/all, severity: warning, reason: public}]`

func TestAFileHearsOnlyOfWhatItSpeaksFor(t *testing.T) {
	inPay := []string{
		"member pay/user/ann", "rule pay/own", "service pay/job", "exception any -> pay/ledger",
		"acknowledgement open-policy on NetworkPolicy/all in namespace pay",
	}
	for file, want := range map[string][]string{
		"teams: []":                                nil,
		"teams: [{name: shop}]":                    nil,
		"teams: [{name: pay}]":                     inPay,
		"teams: [{name: pay, display_name: Pay}]":  append([]string{"team pay ~ node_ports, so it stays open", "team pay ~ it stays [pay-pr-*]"}, inPay...),
		"teams: [{name: third}]":                   {"team third ~ isolation is off", "member third/user/bob", "exception team pay -> team third [80/TCP]"},
		"rules: []":                                {"rule everyone"},
		"settings: {team_admins_approve: true}":    {"settings node_ports ~ it stays closed. For the default, state it as open."},
		"guardrails: {team_rules: {mode: warn}}":   nil,
		"guardrails: {image_notary: {mode: warn}}": {"guardrails team_rules.mode"},
	} {
		t.Run(file, func(t *testing.T) { wantStaying(t, newFileWorld(t, everything).apply(file, false), want...) })
	}
}

// without removes the list item that starts with the text from an export.
func without(t *testing.T, file, start string) string {
	t.Helper()
	item := regexp.MustCompile(`(?m)^  - ` + regexp.QuoteMeta(start) + `.*\n(    .*\n)*`)
	if !item.MatchString(file) {
		t.Fatalf("no %s in:\n%s", start, file)
	}
	return item.ReplaceAllString(file, "")
}

func TestWhatIsDroppedFromABackupIsNamed(t *testing.T) {
	w := newFileWorld(t, everything)
	file := w.backup()
	wantStaying(t, w.apply(file, false))
	for _, start := range []string{"name: third", "source: {kind: any}", "source: {kind: team", "name: everyone"} {
		file = without(t, file, start)
	}
	shown := w.apply(strings.NewReplacer("\nexceptions:\n", "\n", "\nrules:\n", "\n").Replace(file), false)
	wantStaying(t, shown, "team third", "rule everyone", "exception any -> pay/ledger")
}

func TestTheListOfWhatStaysIsCappedAndKeepsWhatMattersMost(t *testing.T) {
	members := "teams:\n- name: pay\n  members:\n"
	for i := range maxStaying {
		members += fmt.Sprintf("  - {kind: user, name: u%d, role: viewer}\n", i)
	}
	shown := newFileWorld(t, members, exceptionsFile(fromShop+intoLedger)).apply("teams: [{name: pay}]\n"+exceptionsFile(fromCheckout+intoLedger), false)
	if len(shown.LeftInForce) != maxStaying || shown.TotalLeftInForce != maxStaying+1 || shown.LeftInForce[0].Kind != api.AuditKindException {
		t.Errorf("got %d of %d, first %+v", len(shown.LeftInForce), shown.TotalLeftInForce, shown.LeftInForce[0])
	}
}
