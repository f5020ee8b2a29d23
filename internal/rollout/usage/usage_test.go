package usage_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/usage"
)

const day = 24 * time.Hour

type uses = map[traffic.AccessKey]traffic.Use

// world has records that were made 100 days ago.
func world() *modeltest.World {
	w := modeltest.New()
	w.Now = w.Now.Add(100 * day)
	w.AddNode("n1", "10.0.0.1", "10.1.0.0/24")
	w.AddNode("n2", "10.0.0.2", "10.1.1.0/24")
	w.AddNode("n3", "10.0.0.3", "10.1.2.0/24")
	w.AddNamespace("ingress")
	w.Except("e", modeltest.Checkout(), modeltest.Ledger())
	return w
}

func edit(w *modeltest.World, change func(*records.Exception)) {
	e := new(*w.Records.Exception("e"))
	signoff := e.Signoff
	change(e)
	if e.Signoff == signoff {
		e.Signoff = &records.Signoff{By: "ann", At: w.Draft.Now}
	}
	w.Draft.Put(e)
}

// end reads "namespace/app", "namespace/?" for a pod of which nothing is known, "node", an address or a domain.
func end(text string) traffic.End {
	namespace, app, isPod := strings.Cut(text, "/")
	address, err := netip.ParseAddr(text)
	switch {
	case app == "?":
		return traffic.End{Kind: traffic.Pods, Namespace: namespace, Name: "gone"}
	case isPod:
		return traffic.End{Kind: traffic.Pods, Namespace: namespace, Name: app, Labels: map[string]string{"app": app}}
	case text == "node":
		return traffic.End{Kind: traffic.Node}
	case err == nil:
		return traffic.End{Kind: traffic.Address, Address: address}
	}
	return traffic.End{Kind: traffic.Address, Address: netip.MustParseAddr("198.51.100.9"), Domain: text}
}

func call(from, to string, port int32, at time.Time) traffic.Flow {
	return traffic.Flow{Connection: traffic.Connection{Source: end(from), Target: end(to), Port: modeltest.TCP(port)}, Count: 1, LastSeen: at}
}

func keys(used map[traffic.AccessKey]time.Time) string {
	return strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(used))), "[]")
}

func TestACallUsesAllThatAdmitsIt(t *testing.T) {
	type w = *modeltest.World
	shop, pay := records.Source{Kind: records.FromTeam, Team: "shop"}, records.Target{Team: "pay"}
	other := func(source records.Source, target records.Target, ports ...records.Port) func(w) {
		return func(w w) { w.Except("x", source, target, ports...) }
	}
	from := func(cidr string) func(w) {
		return other(records.Source{Kind: records.FromCIDR, CIDR: cidr}, modeltest.Ledger())
	}
	out := func(kind records.TargetKind, value string) func(w) {
		return func(w w) {
			w.RunCilium(nil)
			w.AddClusterDNS()
			w.Except("x", shop, records.OutsideTarget(kind, value), modeltest.TCP(443))
		}
	}
	nodePort := func(w w) { w.AddService("pay", "front", corev1.ServiceTypeNodePort) }
	for _, tc := range []struct {
		promise  string
		setup    func(w)
		from, to string
		port     int32
		want     string
	}{
		{"by the pod's port", nil, "shop/checkout", "pay/ledger", 9080, "exception/e"},
		{"not on another port", nil, "shop/checkout", "pay/ledger", 80, ""},
		{"not from another pod", nil, "shop/web", "pay/ledger", 9080, ""},
		{"not from another team", nil, "third/checkout", "pay/ledger", 9080, ""},
		{"not the other way", nil, "pay/ledger", "shop/checkout", 9080, ""},
		{"a pod of which nothing is known may be the one", nil, "shop/?", "pay/ledger", 9080, "exception/e"},
		{"also as the target", nil, "shop/checkout", "pay/?", 9080, "exception/e"},
		{"two exceptions", other(shop, pay, modeltest.TCP(9080)), "shop/checkout", "pay/ledger", 9080, "exception/e exception/x"},
		{"a team that is not isolated yet", func(w w) { w.SetIsolation("pay", records.IsolationOff) }, "shop/checkout", "pay/ledger", 9080, "exception/e"},
		{"selectors at both ends", other(modeltest.Teams("*"), records.Target{Teams: "*"}, modeltest.TCP(1)), "third/a", "shop-pr-1/b", 1, "exception/x"},
		{"a selector matches no host", other(modeltest.Teams("*"), pay, modeltest.TCP(1)), "192.0.2.7", "pay/b", 1, ""},
		{"nor a team without its label", other(modeltest.Teams("tier=web"), pay, modeltest.TCP(1)), "third/a", "pay/b", 1, ""},
		{"a selector's egress", other(modeltest.Teams("*"), records.OutsideTarget(records.ToCIDR, "192.0.2.0/24")), "third/a", "192.0.2.7", 1, "exception/x"},
		{"a policy that a strict service splits", func(w w) {
			w.MakeStrict(modeltest.Ledger())
			w.Except("x", shop, pay, modeltest.TCP(9080))
		}, "shop/web", "pay/api", 9080, "exception/x"},
		{"not into that strict service", func(w w) {
			w.MakeStrict(modeltest.Ledger())
			w.Except("x", shop, pay, modeltest.TCP(9080))
		}, "shop/checkout", "pay/ledger", 9080, "exception/e"},
		{"a range", from("192.0.2.0/24"), "192.0.2.7", "pay/ledger", 9080, "exception/x"},
		{"not from outside that range", from("192.0.2.0/24"), "198.51.100.7", "pay/ledger", 9080, ""},
		{"a pod is in no range outside the cluster", from("192.0.2.0/24"), "third/a", "pay/ledger", 9080, ""},
		{"it may be in one of the cluster's", from("10.1.1.0/24"), "third/a", "pay/ledger", 9080, "exception/x"},
		{"a node may be any node", from("10.0.0.2/32"), "node", "pay/ledger", 9080, "exception/x"},
		{"Cilium's policy for the nodes", func(w w) {
			w.RunCilium(nil)
			w.Except("x", records.Source{Kind: records.FromNodes}, modeltest.Ledger())
		}, "node", "pay/ledger", 9080, "exception/x"},
		{"egress to a range, before the team is restricted", out(records.ToCIDR, "192.0.2.0/24"), "shop/web", "192.0.2.7", 443, "exception/x"},
		{"not another team's egress", out(records.ToCIDR, "192.0.2.0/24"), "third/web", "192.0.2.7", 443, ""},
		{"a pod is not the internet", out(records.ToInternet, ""), "shop/web", "third/a", 443, ""},
		{"a namespace in no team", out(records.ToNamespace, "ingress"), "shop/web", "ingress/nginx", 443, "exception/x"},
		{"a domain", out(records.ToDomain, "*.example.com"), "shop/web", "api.example.com", 443, "exception/x"},
		{"not another domain", out(records.ToDomain, "*.example.com"), "shop/web", "example.org", 443, ""},
		{"an address with no name may be the domain's", out(records.ToDomain, "*.example.com"), "shop/web", "192.0.2.7", 443, "exception/x"},
		{"but not on another port", out(records.ToDomain, "*.example.com"), "shop/web", "192.0.2.7", 80, ""},
		{"the platform", nil, "ingress/nginx", "pay/api", 1, "platform/pay"},
		{"not to a strict service", func(w w) { w.MakeStrict(modeltest.Ledger()) }, "ingress/nginx", "pay/ledger", 9080, ""},
		{"a team is not its own platform", func(w w) {
			w.ChangeSettings(func(s *records.Settings) { s.PlatformNamespaces = []string{"pay"} })
		}, "pay/api", "pay/ledger", 1, ""},
		{"a node port", nodePort, "192.0.2.7", "pay/front", 9080, "node-port/pay/front"},
		{"its own team needs none", nodePort, "pay/api", "pay/front", 9080, ""},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			for _, name := range []plugin.Name{plugin.Generic, plugin.KubeRouter} {
				w := world()
				if tc.setup != nil {
					tc.setup(w)
				}
				if w.Plugin().Name != plugin.Cilium {
					w.UsePlugin(name)
				}
				if got := keys(usage.OfFile(w.View, nil, []traffic.Flow{call(tc.from, tc.to, tc.port, w.Now)})); got != tc.want {
					t.Errorf("on %s it used %q, want %q", w.Plugin().Name, got, tc.want)
				}
			}
		})
	}
}

func TestACallCountsOnlyIfItPassedWhileTheExceptionWasInForce(t *testing.T) {
	now := world().Now
	ago := func(days time.Duration) time.Time { return now.Add(-days * day) }
	at := func(when time.Time) traffic.Flow { return call("shop/checkout", "pay/ledger", 9080, when) }
	refused := func(when time.Time) traffic.Flow {
		f := at(when)
		f.Denied = true
		return f
	}
	expired := func(e *records.Exception) { e.ExpiresAt = new(ago(5)) }
	suspended := func(e *records.Exception) { e.Suspension = &records.Suspension{At: ago(5)} }
	approved := func(e *records.Exception) {
		e.LastRequest = &records.Request{Outcome: records.OutcomeApproved, DecidedAt: new(ago(5))}
	}
	wasClosed := traffic.Use{Closed: traffic.ClosedPeriod{From: ago(5), Until: ago(3)}}
	for _, tc := range []struct {
		promise string
		change  func(*records.Exception)
		stored  traffic.Use
		flows   []traffic.Flow
		want    time.Time
	}{
		{promise: "the latest call", flows: []traffic.Flow{at(ago(2)), at(ago(1)), at(ago(3))}, want: ago(1)},
		{promise: "never backwards", stored: traffic.Use{LastUsed: ago(1)}, flows: []traffic.Flow{at(ago(2))}},
		{promise: "never in the future", flows: []traffic.Flow{at(ago(-1))}, want: now},
		{promise: "not without a time", flows: []traffic.Flow{at(time.Time{})}},
		{promise: "not before it was made", flows: []traffic.Flow{at(ago(101))}},
		{promise: "not while it is requested", change: func(e *records.Exception) { e.State = records.Requested }, flows: []traffic.Flow{at(now)}},
		{promise: "not before its approval", change: approved, flows: []traffic.Flow{at(ago(6))}},
		{promise: "after its approval", change: approved, flows: []traffic.Flow{at(ago(4))}, want: ago(4)},
		{promise: "until it expired", change: expired, flows: []traffic.Flow{at(ago(6)), at(ago(4))}, want: ago(6)},
		{promise: "until it was suspended", change: suspended, flows: []traffic.Flow{at(ago(6)), at(ago(4))}, want: ago(6)},
		{promise: "not in a suspension that has ended", stored: wasClosed, flows: []traffic.Flow{at(ago(6)), at(ago(4))}, want: ago(6)},
		{promise: "after that suspension", stored: wasClosed, flows: []traffic.Flow{at(ago(2))}, want: ago(2)},
		{promise: "before it is noticed that it is in force again", stored: traffic.Use{Closed: traffic.ClosedPeriod{From: ago(5)}}, flows: []traffic.Flow{at(now)}, want: now},
		{promise: "not a refusal", flows: []traffic.Flow{refused(ago(1))}},
		{promise: "not what only left its node", flows: []traffic.Flow{at(ago(1)), refused(ago(1).Add(time.Millisecond))}},
		{promise: "a call after a refusal", flows: []traffic.Flow{at(ago(1)), refused(ago(2))}, want: ago(1)},
	} {
		t.Run(tc.promise, func(t *testing.T) {
			w, key := world(), traffic.ExceptionKey("e")
			if tc.change != nil {
				edit(w, tc.change)
			}
			if got := usage.OfFile(w.View, uses{key: tc.stored}, tc.flows)[key]; !got.Equal(tc.want) {
				t.Errorf("last used at %v, want %v", got, tc.want)
			}
		})
	}
}

func TestClosedPeriodsFollowWhatIsInForce(t *testing.T) {
	w, stored := world(), uses{}
	start, key := w.Now, traffic.ExceptionKey("e")
	step := func(wantOf traffic.AccessKey, want traffic.ClosedPeriod, dormant ...string) {
		t.Helper()
		lastCheck := w.Now
		w.Now = w.Now.Add(day)
		changed, _ := usage.ChangedPeriods(w.View, sets.New(dormant...), stored, lastCheck)
		for key, period := range changed {
			stored[key] = traffic.Use{Closed: period}
		}
		if diff := cmp.Diff(want, stored[wantOf].Closed); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", wantOf, diff)
		}
		if again, _ := usage.ChangedPeriods(w.View, sets.New(dormant...), stored, w.Now); len(again) > 0 {
			t.Fatalf("with no change it writes %v", again)
		}
	}
	on := func(n time.Duration) time.Time { return start.Add(n * day) }
	step(traffic.PlatformKey("pay"), traffic.ClosedPeriod{Until: on(1)})
	step(key, traffic.ClosedPeriod{})
	step(key, traffic.ClosedPeriod{From: on(3)}, "e")
	step(key, traffic.ClosedPeriod{From: on(3)}, "e")
	step(key, traffic.ClosedPeriod{From: on(3), Until: on(4)})
	w.AddService("pay", "front", corev1.ServiceTypeNodePort)
	step(traffic.NodePortKey("pay", "front"), traffic.ClosedPeriod{Until: on(6)})
	w.Draft.Remove(w.Records.Exception("e"))
	step(key, traffic.ClosedPeriod{From: on(7)})
	w.Now = on(408)
	if _, forget := usage.ChangedPeriods(w.View, nil, stored, w.Now); !slices.Equal(forget, []traffic.AccessKey{key}) {
		t.Errorf("after 400 days it forgets %v", forget)
	}
}

func TestUnusedNeedsThirtyWatchedDaysInForce(t *testing.T) {
	type scene struct {
		*modeltest.World
		use      traffic.Use
		log      traffic.WatchLog
		inactive bool
	}
	now := world().Now
	ago := func(days time.Duration) time.Time { return now.Add(-days * day) }
	lost := func(source, target string, length time.Duration) func(*scene) {
		return func(s *scene) {
			span := traffic.Span{From: ago(9), To: ago(9).Add(length)}
			s.log.Losses = []traffic.Gap{{Span: span, Cause: traffic.OverLimit, SourceNamespace: source, TargetNamespace: target}}
		}
	}
	agentOn := func(name plugin.Name) func(*scene) {
		return func(s *scene) {
			s.UsePlugin(name)
			s.log.Spans[0].Feed = traffic.ConntrackFeed
		}
	}
	for _, tc := range []struct {
		setup func(*scene)
		want  usage.State
		words string
	}{
		{func(*scene) {}, usage.Unused, "all of which were watched, and none was seen before"},
		{func(s *scene) { s.use.LastUsed = ago(31) }, usage.Unused, "the last was on 2030-03-11"},
		{func(s *scene) { s.use.LastUsed = ago(29) }, usage.Used, ""},
		{func(s *scene) { s.log = traffic.WatchLog{} }, usage.Unknown, "no live feed"},
		{func(s *scene) { s.log.First, s.log.Spans[0].From = ago(15), ago(15) }, usage.Unknown, "Only 50 %"},
		{func(s *scene) { s.log.Spans[0].To = ago(3) }, usage.Unknown, "Only 90 %"},
		{func(s *scene) { s.log.Spans = nil }, usage.Unknown, "Only 0 %"},
		{lost("", "", time.Hour), usage.Unused, "99.8 % of which"},
		{lost("", "", day), usage.Unknown, "Only 96 %"},
		{lost("shop", "", time.Second), usage.Unknown, "at one of its ends were lost"},
		{lost("third", "pay", time.Second), usage.Unknown, "at one of its ends were lost"},
		{lost("third", "ingress", day), usage.Unused, "all of which"},
		{func(s *scene) { s.inactive = true }, usage.Unknown, "not in force"},
		{func(s *scene) { s.use.Closed = traffic.ClosedPeriod{From: ago(40), Until: ago(29)} }, usage.Unknown, "on these terms"},
		{func(s *scene) { s.use.Closed = traffic.ClosedPeriod{From: ago(40)} }, usage.Unknown, "on these terms"},
		{func(s *scene) {
			edit(s.World, func(e *records.Exception) { e.Signoff = &records.Signoff{At: ago(29)} })
		}, usage.Unknown, "on these terms"},
		{agentOn(plugin.KubeRouter), usage.Unused, ""},
		{agentOn(plugin.Cilium), usage.Unknown, "Cilium may bypass"},
		{agentOn(plugin.Calico), usage.Unknown, "no use of any access"},
	} {
		s := &scene{World: world()}
		s.log = traffic.WatchLog{First: ago(60), Spans: []traffic.FeedSpan{{Feed: traffic.HubbleFeed, Span: traffic.Span{From: ago(60), To: now}}}}
		tc.setup(s)
		got := usage.NewEvidence(s.View, uses{traffic.ExceptionKey("e"): s.use}, s.log).OfException(s.Records.Exception("e"), !s.inactive)
		if got.State != tc.want || !strings.Contains(got.Reason, tc.words) {
			t.Errorf("got %v, want %s with %q", got, tc.want, tc.words)
		}
	}
}

// BenchmarkTally counts a minute of 50,000 connections between 1,000 teams, which have ten exceptions each.
func BenchmarkTally(b *testing.B) {
	w := world()
	team := func(i int) string { return fmt.Sprint("t", i%1000) }
	for i := range 1000 {
		w.Draft.Put(&records.Team{Name: team(i), Namespaces: []records.Namespace{{Name: team(i), Origin: records.Created}}})
		w.AddNamespace(team(i))
		for j := range 10 {
			w.Except(fmt.Sprint(i, "-", j), records.Source{Kind: records.FromTeam, Team: team(i + j + 1)}, records.Target{Team: team(i)}, modeltest.TCP(80))
		}
	}
	w.Except("all", modeltest.Teams("*"), records.Target{Teams: "*"}, modeltest.TCP(9090))
	var flows []traffic.Flow
	for i := range 50_000 {
		flows = append(flows, call(fmt.Sprint(team(i+i/1000%12), "/a", i/1000), team(i)+"/b", 80, w.Now.Add(time.Duration(i-50_000))))
	}
	for b.Loop() {
		for second := range slices.Chunk(flows, len(flows)/60) {
			usage.OfFile(w.View, nil, second)
		}
	}
}
