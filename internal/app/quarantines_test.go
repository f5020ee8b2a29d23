package app

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// incidentChange starts a system admin's change to a world.
func incidentChange(w *modeltest.World) *change {
	scope := query.Scope{View: w.View, Caller: authz.New(auth.Principal{Name: "root", Admin: true}, w.Records), FactsLoaded: true}
	return newChange(scope, w.Records.Draft("next", w.Now))
}

func TestNoOtherChangeTakesPodsOutOfAQuarantine(t *testing.T) {
	team, service := records.Target{Team: "shop"}, records.Target{Team: "shop", Namespace: "shop", Service: "checkout"}
	matched := records.Target{Team: "shop", Namespace: "shop-pr-1", Service: "preview"}
	edit := func(change func(*records.Team)) func(*records.Draft) {
		return func(d *records.Draft) {
			shop := new(*d.Team("shop"))
			change(shop)
			d.Put(shop)
		}
	}
	noPatterns, noNames := edit(func(t *records.Team) { t.Patterns = nil }), edit(func(t *records.Team) { t.Namespaces = nil })
	for _, tc := range []struct {
		name    string
		subject records.Target
		change  func(*records.Draft)
		want    string
	}{
		{"the team goes", service, func(d *records.Draft) { d.Remove(d.Team("shop")) }, "delete the team"},
		{"the record goes", team, func(d *records.Draft) { d.Remove(d.Quarantine("q")) }, "would end that"},
		{"the record changes", team, func(d *records.Draft) { d.Put(&records.Quarantine{ID: "q", Team: "shop", StartedBy: "bob"}) }, "would change that"},
		{"a namespace goes", team, noNames, "take namespace shop out"},
		{"the service's namespace goes", service, noNames, "take namespace shop out"},
		{"a pattern goes", team, noPatterns, "take the pattern shop-pr-* out"},
		{"the service's pattern goes", matched, noPatterns, "take namespace shop-pr-1 out"},
		{"it moves to another team", service, func(d *records.Draft) {
			noNames(d)
			d.Put(d.Team("pay").With(records.Namespace{Name: "shop", Origin: records.Created}))
		}, "take namespace shop out"},
		{"another namespace goes", matched, noNames, ""},
		{"another pattern goes", service, noPatterns, ""},
		{"another team goes", team, func(d *records.Draft) { d.Remove(d.Team("pay")) }, ""},
		{"isolation goes off", team, edit(func(t *records.Team) { t.Isolation = records.IsolationOff }), ""},
	} {
		w := modeltest.New()
		w.AddService("shop-pr-1", "preview", corev1.ServiceTypeClusterIP)
		w.Quarantine("q", tc.subject)
		ch := incidentChange(w)
		tc.change(ch.draft)
		if got := fmt.Sprint(keepsQuarantines(ch.before, ch.View, "")); !strings.Contains(got, cmp.Or(tc.want, "<nil>")) {
			t.Errorf("%s: got %s, want %q", tc.name, got, tc.want)
		}
	}
}

func TestAQuarantineSaysWhenItCannotCoverExactlyTheService(t *testing.T) {
	const ignored = "statefulset.kubernetes.io/pod-name: db-0"
	for _, tc := range []struct{ spec, refusal, warning string }{
		{"selector: {app: db}", "", ""},
		{"selector: {app: typo}", "", "knows of no pod with app=typo"},
		{"selector: {app: db, " + ignored + "}", "", "wider than the service: it covers every pod with app=db"},
		{"selector: {" + ignored + "}", "Cilium's policies cannot see", ""},
		{"type: ExternalName, externalName: example.com", "selects no pods", ""},
	} {
		w := modeltest.New()
		w.RunCilium(nil)
		w.AddServiceSpec("shop", "db", tc.spec)
		w.AddDeclaringPod("shop", "db-0", map[string]string{"app": "db"}, nil)
		ch := incidentChange(w)
		_, err := ch.startQuarantine(api.NewQuarantine{Team: "shop", Service: "db", Reason: "a leak"})
		warnings := strings.Join(ch.warnings, "\n")
		if !strings.Contains(fmt.Sprint(err), cmp.Or(tc.refusal, "<nil>")) || !strings.Contains(warnings, tc.warning) || tc.warning == "" && warnings != "" {
			t.Errorf("%s: got %v, and the warnings %q", tc.spec, err, warnings)
		}
	}
}

func TestTheLimitNeverStopsTheQuarantineOfAWholeTeam(t *testing.T) {
	w := modeltest.New()
	for i := range records.MaxQuarantinesPerTeam {
		name := fmt.Sprint("s", i)
		w.AddService("shop", name, corev1.ServiceTypeClusterIP)
		w.Quarantine(name, records.Target{Team: "shop", Namespace: "shop", Service: name})
	}
	for service, want := range map[string]string{"checkout": "reached the limit", "": "<nil>", "s0": "<nil>"} {
		if _, err := incidentChange(w).startQuarantine(api.NewQuarantine{Team: "shop", Service: service, Reason: "a leak"}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("service %q: got %v", service, err)
		}
	}
}

func TestAQuarantineIsAppliedOnlyIfTheFactsCanVouchForIt(t *testing.T) {
	for want, change := range map[string]func(*modeltest.World, *query.Scope){
		"":             func(*modeltest.World, *query.Scope) {},
		"has not read": func(_ *modeltest.World, s *query.Scope) { s.FactsLoaded = false },
		"last attempt": func(_ *modeltest.World, s *query.Scope) { s.FactsStale = true },
		"on hold":      func(_ *modeltest.World, s *query.Scope) { s.OnHold = true },
		"may not list": func(w *modeltest.World, s *query.Scope) {
			w.SetCiliumPart(facts.Availability{Unavailable: "it may not list them"})
			s.Facts = w.Facts
		},
	} {
		w := modeltest.New()
		w.UsePlugin(plugin.Cilium)
		q := w.Quarantine("q", modeltest.Ledger())
		w.Settle(netpol.Renderer{})
		s := incidentChange(w).Scope
		change(w, &s)
		if shown := s.ShowQuarantine(q); shown.Applied != (want == "") || !strings.Contains(strings.Join(shown.Warnings, "\n"), want) {
			t.Errorf("%q: applied is %t, with the warnings %q", want, shown.Applied, shown.Warnings)
		}
	}
}
