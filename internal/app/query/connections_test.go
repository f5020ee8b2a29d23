package query

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// seenFlow takes ends as namespace/app, an address, or the name of an address that the feed hides.
func seenFlow(w *modeltest.World, denied bool, source, target string, port int32) postgres.ObservedFlow {
	end := func(text string) traffic.End {
		if namespace, app, isPod := strings.Cut(text, "/"); isPod {
			return traffic.End{Kind: traffic.Pods, Namespace: namespace, Name: app, Labels: map[string]string{"app": app}}
		}
		if address, err := netip.ParseAddr(text); err == nil {
			return traffic.End{Kind: traffic.Address, Address: address}
		}
		return traffic.End{Kind: traffic.Address, Name: text}
	}
	c := traffic.Connection{Source: end(source), Target: end(target), Port: modeltest.TCP(port), Denied: denied}
	at := w.Now.Add(-time.Minute)
	return postgres.ObservedFlow{LiveFlow: traffic.LiveFlow{Flow: traffic.Flow{Connection: c, Count: 1, LastSeen: at}, FirstSeen: at}, Batch: 7}
}

func readerOf(t *testing.T, w *modeltest.World, who string) *connectionReader {
	w.ListPods()
	b := &Backend{}
	b.verified.Store(&recentVerification{readAt: time.Now().Add(time.Hour)})
	return &connectionReader{observer: b.newObserver(t.Context(), scopeOf(w, who)), nextAfter: 9}
}

func TestAnObservedConnectionSaysWhatEachCallerCanDo(t *testing.T) {
	editor := func(w *modeltest.World) {
		w.Draft.Put(&records.Member{ID: "editor", Team: "shop", Kind: records.User, Name: "editor", Role: records.Editor})
	}
	open := func(w *modeltest.World) { w.SetEgress("shop", records.EgressOpen) }
	payOff := func(w *modeltest.World) { w.SetIsolation("pay", records.IsolationOff) }
	exception := func(change func(*records.Exception)) worldEdit {
		return func(w *modeltest.World) {
			e := &records.Exception{ID: "e1", Source: modeltest.Checkout(), Target: modeltest.Ledger(), State: records.Approved}
			change(e)
			w.Draft.Put(e)
		}
	}
	requested := exception(func(e *records.Exception) { e.State = records.Requested })
	byLabels := exception(func(e *records.Exception) {
		e.Target, e.Ports = records.Target{Teams: "tier=secret"}, []records.Port{modeltest.TCP(9080)}
	})
	suspended := exception(func(e *records.Exception) { e.Suspension = &records.Suspension{By: "ann"} })
	quarantined := func(w *modeltest.World) { w.Quarantine("q1", modeltest.Ledger()) }
	ownIngress := func(w *modeltest.World) { w.AddPolicy("pay", "secret", "podSelector: {}, policyTypes: [Ingress]") }
	ownEgress := func(w *modeltest.World) { w.AddPolicy("shop", "secret", "podSelector: {}, policyTypes: [Egress]") }
	needsReason := func(w *modeltest.World) {
		settings := *w.Records.Settings()
		settings.RequireReason = true
		w.Draft.Put(&settings)
	}
	const refused, allowed = true, false
	for _, tc := range []struct {
		name, who, target string
		denied            bool
		edits             []worldEdit
		// want is the policies, the next step and what would refuse it, or "" if it is not listed.
		want, says, hides string
	}{
		{"an editor requests", "editor", "pay/ledger", refused, []worldEdit{open}, "refuse request []", `"service":"ledger","team":"pay"`, ""},
		{"an admin creates", "admin", "pay/ledger", refused, []worldEdit{open}, "refuse create []", "is isolated by policy", ""},
		{"a required reason is the caller's to give", "editor", "pay/ledger", refused, []worldEdit{open, needsReason}, "refuse request []", "require a reason", `"reason":`},
		{"also ahead of isolation", "admin", "pay/ledger", allowed, []worldEdit{open, payOff, needsReason}, "allow create [isolation restriction]", "require a reason", `"reason":`},
		{"a viewer asks", "shop", "pay/ledger", refused, []worldEdit{open}, "refuse ask []", "an editor of team shop", ""},
		{"so does the target's team", "pay", "pay/ledger", refused, []worldEdit{open}, "refuse ask []", "an editor of team shop", ""},
		{"a request waits", "editor", "pay/ledger", refused, []worldEdit{open, requested}, "refuse wait []", `"exception":"e1"`, "suggestion"},
		{"it is allowed by now", "editor", "pay/ledger", refused, []worldEdit{open, exception(func(*records.Exception) {})}, "allow none []", `"exception":"e1"`, "suggestion"},
		{"nothing explains the refusal", "editor", "pay/ledger", refused, []worldEdit{open, payOff}, "allow none []", "does not see", "suggestion"},
		{"a suspension is not bypassed", "editor", "pay/ledger", refused, []worldEdit{open, suspended}, "refuse none []", "suspended", "suggestion"},
		{"nor a quarantine", "editor", "pay/ledger", refused, []worldEdit{open, quarantined}, "refuse none []", "quarantined", "q1"},
		{"the target's own policy", "editor", "pay/ledger", refused, []worldEdit{open, payOff, ownIngress}, "refuse none []", "ingress policies in namespace pay", "secret"},
		{"the source's own policy", "editor", "pay/ledger", refused, []worldEdit{open, payOff, ownEgress}, "refuse none []", "secret", "suggestion"},
		{"which is not the target's to know", "pay", "pay/ledger", refused, []worldEdit{open, payOff, ownEgress}, "", "", ""},
		{"a target without a service", "editor", "pay/worker", refused, []worldEdit{open}, "refuse ask []", "system admin", "selector"},
		{"a restricted team calls outside", "editor", "203.0.113.7", refused, nil, "refuse request []", `"cidr":"203.0.113.7/32"`, ""},
		{"at an address that the feed hides", "admin", "public network", refused, nil, "refuse none []", "hides the target's address", "suggestion"},
		{"a namespace that is gone", "editor", "gone/api", refused, nil, "unknown none []", "not certain", "no namespace"},
		{"a call inside the team", "editor", "shop/cart", allowed, []worldEdit{open}, "allow  []", "", "reasons"},
		{"it passed, and is refused today", "editor", "pay/ledger", allowed, nil, "refuse request []", "was seen to pass", ""},
		{"both shadows", "admin", "pay/ledger", allowed, []worldEdit{open, payOff}, "allow create [isolation restriction]", "once team pay is isolated", ""},
		{"the target's team sees only its own", "pay", "pay/ledger", allowed, []worldEdit{open, payOff}, "allow ask [isolation]", "suggestion", "restrict"},
		{"the caller requests ahead of isolation", "editor", "pay/ledger", allowed, []worldEdit{open, payOff}, "allow request [isolation restriction]", "suggestion", "by policy"},
		{"unless that would tell the target's labels", "editor", "pay/ledger", allowed, []worldEdit{open, payOff, byLabels}, "allow request [restriction]", "", "isolated"},
		{"a request waits ahead of isolation", "pay", "pay/ledger", allowed, []worldEdit{open, payOff, requested}, "allow wait [isolation]", `"exception":"e1"`, "suggestion"},
		{"a restriction would refuse a call outside", "editor", "203.0.113.7", allowed, []worldEdit{open}, "allow request [restriction]", `"cidr":"203.0.113.7/32"`, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := restrictedShop(append(tc.edits, editor)...)
			r := readerOf(t, w, tc.who)
			var got string
			var text []byte
			if o := r.take(seenFlow(w, tc.denied, "shop/checkout", tc.target, 9080), resolve.NewRefusals(w.View)); o != nil {
				item := r.show(t.Context(), &connectionItem{observation: o})
				got = fmt.Sprint(item.Policies, " ", item.NextStep, " ", item.WouldBeRefusedBy)
				text, _ = json.Marshal(item)
			}
			if got != tc.want || !strings.Contains(string(text), tc.says) || tc.hides != "" && strings.Contains(string(text), tc.hides) {
				t.Errorf("got %q, want %q with %q and without %q:\n%s", got, tc.want, tc.says, tc.hides, text)
			}
		})
	}
}

func TestAForwardedPacketWaitsForItsDropAndIsNotLostToAFollower(t *testing.T) {
	w := restrictedShop()
	for _, tc := range []struct {
		name, target string
		first, last  time.Duration
		listed       bool
	}{
		{"new, and the policies refuse it", "pay/ledger", time.Second, time.Second, false},
		{"no drop has come", "pay/ledger", dropDelay, dropDelay, true},
		{"it keeps passing", "pay/ledger", time.Minute, time.Second, true},
		{"the policies allow it", "shop/cart", time.Second, time.Second, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r, f := readerOf(t, w, "admin"), seenFlow(w, false, "shop/checkout", tc.target, 9080)
			f.FirstSeen, f.LastSeen = w.Now.Add(-tc.first), w.Now.Add(-tc.last)
			listed, comesAgain := r.take(f, resolve.NewRefusals(w.View)) != nil, r.nextAfter < f.Batch
			if listed != tc.listed || comesAgain == listed {
				t.Errorf("listed is %v, and comes again %v; want %v and the opposite", listed, comesAgain, tc.listed)
			}
		})
	}
}
