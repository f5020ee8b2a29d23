package app

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// changeBy starts a write. The user root is a system admin.
func changeBy(w *modeltest.World, name string) *change {
	caller := authz.New(auth.Principal{Name: name, Admin: name == "root"}, w.Records)
	return newChange(query.Scope{View: w.View, Caller: caller, FactsLoaded: true}, w.Records.Draft("next", w.Now))
}

// answerTo returns the refusal of a new exception, or else its status and warnings.
func answerTo(t *testing.T, w *modeltest.World, who, fields string) string {
	t.Helper()
	var in api.NewException
	if err := json.Unmarshal([]byte("{"+fields+"}"), &in); err != nil {
		t.Fatal(err)
	}
	ch := changeBy(w, who)
	e, err := ch.createException(in)
	result, err := exceptionResult(e, outcome{Scope: ch.Scope, Outcome: api.Outcome{Warnings: ch.warnings}}, err)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s %v", result.Value.Status, result.Value.Warnings)
}

func TestWhichEndsAndPortsANewExceptionMayHave(t *testing.T) {
	const (
		fromAll, fromShop = `"source": {"kind": "teams", "teams": "*"}, `, `"source": {"kind": "team", "team": "shop"}, `
		fromPay           = `"source": {"kind": "team", "team": "pay"}, `
		toLedger, toAll   = `"target": {"team": "pay", "service": "ledger"}`, `"target": {"teams": "*"}`
		toInternet        = `"target": {"kind": "internet"}`
		on80              = `, "ports": [{"port": 80}]`
	)
	strictLedger := func(w *modeltest.World) { w.MakeStrict(modeltest.Ledger()) }
	full := func(w *modeltest.World) {
		for i := range records.MaxAcrossTeams {
			w.Except(fmt.Sprint(i), modeltest.Teams("*"), records.Target{Teams: "tier"})
		}
	}
	for _, c := range []struct {
		setUp             func(*modeltest.World)
		who, fields, want string
	}{
		{nil, "root", fromAll + toLedger, "active []"},
		{nil, "root", fromShop + `"target": {"kind": "teams", "teams": "tier==db"}` + on80, "active []"},
		{nil, "owner", fromAll + toLedger, "only a system admin"},
		{nil, "ann", fromShop + toAll + on80, "only a system admin"},
		{nil, "ann", fromShop + `"target": {"teams": "*", "team": "pay", "service": "ledger"}`, "target.team: a target of kind teams has no team"},
		{nil, "ann", `"source": {"kind": "team", "team": "shop", "teams": "*"}, ` + toLedger, "source.teams: a source of kind team has no teams"},
		{nil, "root", `"source": {"kind": "teams"}, ` + toLedger, "source.teams: a selector is required"},
		{nil, "root", fromShop + `"target": {"kind": "teams"}` + on80, "target.teams: a selector is required"},
		{nil, "root", fromShop + `"target": {"teams": "a=b=c"}` + on80, "is not a selector"},
		{nil, "root", fromShop + toAll, "ports: several teams as the target need explicit pod ports"},
		{nil, "root", `"source": {"kind": "teams", "teams": "teir!=db"}, ` + toLedger, `active [no team has the label teir, which the selector "teir!=db" names: it matches 3 of 3 teams]`},
		{nil, "root", `"source": {"kind": "teams", "teams": "tier=web"}, ` + toLedger, "dormant [it opens nothing for now: source: no team"},
		{nil, "root", fromAll + toInternet, "none of its teams is restricted"},
		{full, "root", fromAll + toLedger, "the limit of 200 exceptions with a team selector"},
		{full, "root", fromShop + toLedger, "active []"},
		{func(w *modeltest.World) {
			w.Except("first", modeltest.Teams("*"), records.OutsideTarget(records.ToInternet, ""))
		}, "root", fromAll + toInternet, "exception first already has"},
		{func(w *modeltest.World) {
			for i := range 50 {
				w.Draft.Put(&records.Team{Name: fmt.Sprint("team-", i)})
			}
		}, "root", fromAll + toAll + on80, "it lets 53 teams reach 53 teams"},

		{nil, "root", `"source": {"kind": "namespace", "namespace": "shop", "pods": "app=web"}, ` + toLedger, "active []"},
		{nil, "root", `"source": {"kind": "namespace", "namespace": "shop", "pods": " "}, ` + toLedger, "is not a list of pod labels"},
		{nil, "root", `"source": {"kind": "team", "team": "shop", "pods": "app=web"}, ` + toLedger, "source.pods: a source of kind team has no pods"},

		{nil, "root", fromShop + toLedger + `, "ports": [{"port": 70, "end_port": 90}]`, "active []"},
		{nil, "root", fromShop + toLedger + `, "ports": [{"port": 81, "end_port": 90}]`, "has no port 81-90/TCP (its ports: 80/TCP)"},
		{nil, "root", fromShop + toLedger + `, "ports": [{"name": "web"}]`, "has no port named web/TCP (its names: none)"},
		{nil, "root", fromShop + toLedger + `, "ports": [{}]`, "ports[0].port"},
		{nil, "root", fromShop + toInternet + `, "ports": [{"name": "https"}]`, "ports[0].name: names are looked up only in the teams' pods"},
		{nil, "root", fromShop + `"target": {"kind": "api-server"}, "ports": [{"port": 1, "end_port": 9}]`, "single numbers"},
		{nil, "root", fromShop + `"target": {"team": "pay", "service": "new"}, "target_selector": {"a": "b"}, "ports": [{"name": "web"}]`, "single numbers"},
		{(*modeltest.World).ListPods, "root", fromShop + toAll + `, "ports": [{"name": "metrics"}]`, "no pod or Service of the target declares the port metrics/TCP"},

		{nil, "root", fromPay + toLedger, "both in team pay"},
		{nil, "root", fromPay + toLedger + `, "inside_team": true`, "active [team pay admits its own pods, so this has no effect until"},
		{strictLedger, "owner", fromPay + toLedger, "active []"},
		{func(w *modeltest.World) { w.ChangeTeam("pay", func(t *records.Team) { t.BlocksOwnTeam = true }) }, "root", fromPay + toLedger, "active []"},
		{strictLedger, "root", fromShop + toAll + on80, "it does not reach the pods of strict services, which need exceptions of their own: pay/ledger"},
		{func(w *modeltest.World) {
			w.Draft.Put(&records.Service{Team: "pay", Namespace: "pay", Name: "twin", Selector: map[string]string{"app": "ledger"}, Strict: true})
		}, "root", fromShop + toLedger, "need exceptions of their own: pay/twin"},
		{nil, "root", fromShop + toLedger + `, "labels": {"no spaces": "x"}`, "is not a label key"},
	} {
		w := newRequestWorld().World
		w.ChangeTeam("pay", func(t *records.Team) { t.Labels = map[string]string{"tier": "db"} })
		if c.setUp != nil {
			c.setUp(w)
		}
		if got := answerTo(t, w, c.who, c.fields); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s\n got %s\nwant %s", c.who, c.fields, got, c.want)
		}
	}
}

func TestWhoMakesAServiceStrictAndWhenThatIsRefused(t *testing.T) {
	on, off := api.ServicePatch{Strict: new(true)}, api.ServicePatch{Strict: new(false)}
	var redirect api.ServicePatch
	redirect.Selector.Set(map[string]string{"app": "other"})
	strict := func(w *modeltest.World) { w.MakeStrict(modeltest.Ledger()) }
	for _, c := range []struct {
		setUp        func(*modeltest.World)
		who, service string
		patch        api.ServicePatch
		want         string
	}{
		{nil, "owner", "ledger", on, "[]"},
		{nil, "editor", "ledger", on, "needs the role admin"},
		{nil, "editor", "ledger", off, "[]"},
		{strict, "editor", "ledger", on, "[]"},
		{strict, "editor", "ledger", off, "needs the role admin"},
		{strict, "editor", "ledger", redirect, "needs the role admin"},
		{strict, "owner", "ledger", redirect, "[]"},
		{nil, "owner", "missing", on, "there is no Kubernetes Service pay/missing, so no pod is closed"},
		{func(w *modeltest.World) { w.AddService("pay", "alias", corev1.ServiceTypeExternalName) }, "owner", "alias", on, "NetworkPolicy needs pod labels"},
		{func(w *modeltest.World) { w.SetIsolation("pay", records.IsolationOff) }, "owner", "ledger", on, "team pay is not isolated"},
		{func(w *modeltest.World) {
			for i := range records.MaxStrictPerNamespace {
				w.MakeStrict(records.Target{Team: "pay", Namespace: "pay", Service: fmt.Sprint("s", i)})
			}
		}, "owner", "ledger", on, "the limit of 20 strict services"},
		{func(w *modeltest.World) {
			for i := range 12 {
				selector := map[string]string{fmt.Sprint("a", i): "x", fmt.Sprint("b", i): "x"}
				w.Draft.Put(&records.Service{Team: "pay", Namespace: "pay", Name: fmt.Sprint("s", i), Selector: selector, Strict: true})
			}
		}, "owner", "ledger", on, "cannot be strict: the strict and quarantined services"},
		{func(w *modeltest.World) {
			w.SetEgress("shop", records.EgressRestricted)
			w.Except("all", modeltest.Teams("*"), modeltest.Ledger())
		}, "owner", "ledger", redirect, "only a system admin can change a service that a restricted team's"},
	} {
		w := newRequestWorld().World
		w.Draft.Put(&records.Member{ID: "editor", Team: "pay", Kind: records.User, Name: "editor", Role: records.Editor})
		if c.setUp != nil {
			c.setUp(w)
		}
		ch := changeBy(w, c.who)
		err := ch.editService(w.Records.Team("pay"), query.ServiceRef{Namespace: "pay", Name: c.service}, c.patch)
		got := fmt.Sprint(ch.warnings)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s, %s, %+v:\n got %s\nwant %s", c.who, c.service, c.patch, got, c.want)
		}
	}
}
