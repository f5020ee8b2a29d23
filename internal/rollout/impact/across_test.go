package impact_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

type step = func(*scene)

func except(source records.Source, target records.Target, ports ...records.Port) step {
	return func(s *scene) { s.Except("e", source, target, ports...) }
}

func tier(team, value string) step {
	return func(s *scene) {
		s.ChangeTeam(team, func(t *records.Team) { t.Labels = map[string]string{"tier": value} })
	}
}

func quarantine(t records.Target) step { return func(s *scene) { s.Quarantine("q", t) } }
func endQuarantine(s *scene)           { s.Draft.Remove(s.Records.Quarantine("q")) }

func suspended(suspension *records.Suspension) step {
	return func(s *scene) {
		e := *s.Records.Exception("e")
		e.Suspension = suspension
		s.Draft.Put(&e)
	}
}

func closedToPlatform(closed bool) step {
	return func(s *scene) { s.ChangeTeam("pay", func(t *records.Team) { t.BlocksPlatform = closed }) }
}

func closedToItself(closed bool) step {
	return func(s *scene) { s.ChangeTeam("shop", func(t *records.Team) { t.BlocksOwnTeam = closed }) }
}

func TestTheImpactOfRulesAcrossTeamsStrictnessAndQuarantines(t *testing.T) {
	var (
		pay, ledger = records.Target{Team: "pay"}, modeltest.Ledger()
		web, all    = modeltest.Teams("tier=web"), records.Target{Teams: records.AllTeams}
		nginx       = records.Source{Kind: records.FromNamespace, Namespace: "ingress", Pods: "app=nginx"}
		toLedger    = except(modeltest.Checkout(), ledger)
		strict      = func(s *scene) { s.MakeStrict(ledger) }
		payOff      = func(s *scene) { s.off("pay") }
		asPay       = func(s *scene) { s.member = "pay" }
		asShop      = func(s *scene) { s.member = "shop" }
		restricted  = func(s *scene) { s.SetEgress("shop", records.EgressRestricted) }
		ports       = func(first, last int32) records.Port { return records.Port{Port: first, EndPort: last, Protocol: "TCP"} }
		metrics     = func(s *scene) {
			s.AddDeclaringPod("pay", "ledger", map[string]string{"app": "ledger"}, map[string]int32{"metrics": 9187})
		}
		routed = func(s *scene) {
			s.AddServiceSpec("ingress", "front", "selector: {app: nginx}, externalIPs: [192.0.2.9], ports: [{port: 80}]")
			s.pods = []*facts.Pod{modeltest.Pod("ingress", "nginx", "n1"), modeltest.Pod("ingress", "other", "n1")}
			s.ingressToLedger("192.0.2.9")
		}
	)
	for _, c := range []struct {
		name         string
		setUp        []step
		change       step
		want, absent []string
	}{
		{
			"a label opens what its selector names", []step{except(web, ledger), tier("third", "web")}, tier("shop", "web"),
			[]string{"opens shop -> pay/ledger 80…namespace shop would be among teams with tier=web", "opens shop-pr-1 -> pay/ledger"}, []string{"third", "breaks"},
		},
		{
			"the last label to go breaks it", []step{except(web, ledger), tier("shop", "web")}, tier("shop", "data"),
			[]string{"breaks shop -> pay/ledger 80…would no longer be among teams with tier=web"}, []string{"opens"},
		},
		{
			"a label opens the team that gets it", []step{except(modeltest.Checkout(), records.Target{Teams: "tier=web"}, modeltest.TCP(80)), restricted}, tier("pay", "web"),
			[]string{"opens shop/checkout -> pay 80…namespace pay would be among"}, []string{"third"},
		},
		{
			"a deleted team leaves the rule for all teams", []step{except(modeltest.Teams(records.AllTeams), ledger)},
			func(s *scene) {
				s.Draft.Remove(s.Records.Team("third"))
				s.Draft.Put(&records.Retired{Name: "third", FormerTeam: "third", Isolation: records.IsolationOn})
			},
			[]string{"breaks third -> pay/ledger 80…no longer be among all teams"}, []string{"shop -> pay"},
		},
		{
			"a name opens the numbers that pods declare", []step{metrics}, except(modeltest.Checkout(), all, modeltest.Named("metrics")),
			[]string{"opens shop/checkout -> pay 9187"}, []string{"-> third", " 0 "},
		},
		{
			"a range that loses its end breaks in part", []step{except(modeltest.Checkout(), pay, ports(7000, 7100))}, except(modeltest.Checkout(), pay, ports(7000, 7050)),
			[]string{"breaks partly shop/checkout -> pay 7000"}, []string{"opens"},
		},
		{
			"so does one to hosts", []step{restricted, except(modeltest.Checkout(), records.OutsideTarget(records.ToCIDR, "192.0.2.0/24"), ports(7000, 7100))},
			except(modeltest.Checkout(), records.OutsideTarget(records.ToCIDR, "192.0.2.0/24"), ports(7000, 7050)),
			[]string{"breaks partly shop/checkout -> 192.0.2.0/24 7000"}, []string{"opens"},
		},
		{"a range picks among a service's ports", nil, except(modeltest.Checkout(), ledger, ports(1, 100)), []string{"opens shop/checkout -> pay/ledger 80"}, nil},
		{
			"a narrowed namespace is only its pods", []step{routed, closedToPlatform(true)}, except(nginx, ledger),
			[]string{"opens ingress/app=nginx -> pay/ledger 80"}, []string{"partly"},
		},
		{
			"shutting the platform out breaks an Ingress", []step{routed}, closedToPlatform(true),
			[]string{"breaks ingress/front -> pay/ledger 80…no longer admit the platform", "unknown the platform -> pay/ledger"}, nil,
		},
		{"unless its controller has an exception", []step{routed, except(nginx, ledger)}, closedToPlatform(true), nil, []string{"breaks"}},
		{
			"which may be so of a controller that is not found", []step{routed, func(s *scene) { s.ingressToLedger() }, except(nginx, ledger)}, closedToPlatform(true),
			[]string{"unknown its ingress controller -> pay/ledger"}, []string{"breaks"},
		},
		{"admitting the platform opens", []step{closedToPlatform(true)}, closedToPlatform(false), []string{"opens the platform -> pay/ledger…would admit the platform"}, nil},
		{
			"siblings lose each other", nil, closedToItself(true),
			[]string{"breaks shop-pr-1 -> shop/checkout 80…no longer admit its own other namespaces"}, []string{"breaks shop -> shop/checkout"},
		},
		{"and regain each other", []step{closedToItself(true)}, closedToItself(false), []string{"opens shop-pr-1 -> shop/checkout 80…would admit its own"}, nil},
		{
			"a strict service loses its team and the exceptions to that", []step{except(modeltest.Checkout(), pay, modeltest.TCP(9080))}, strict,
			[]string{"breaks pay -> pay/ledger 80…strict service pay/ledger", "breaks shop/checkout -> pay 9080…strict service"}, nil,
		},
		{"and keeps its own", []step{toLedger}, strict, nil, []string{"shop/checkout ->"}},
		{
			"a service that stops being strict opens", []step{strict}, func(s *scene) { s.Draft.Remove(s.Records.Service("pay", "ledger")) },
			[]string{"opens pay -> pay/ledger 80…would no longer be strict"}, nil,
		},
		{
			"a quarantine breaks both directions", []step{toLedger}, quarantine(records.Target{Team: "shop"}),
			[]string{"breaks shop/checkout -> pay/ledger 80…quarantine of team shop would block it", "breaks shop -> shop/checkout…quarantine", "unknown shop -> the internet…quarantine"}, []string{"opens"},
		},
		{
			"also while isolation is off", []step{payOff, toLedger}, quarantine(ledger),
			[]string{"breaks shop/checkout -> pay/ledger 80…quarantine of pay/ledger"}, []string{"be isolated"},
		},
		{
			"a team's own policy outlasts a quarantine that cannot deny", []step{toLedger, func(s *scene) { s.AddPolicy("pay", "own", "podSelector: {}, ingress: [{}]") }}, quarantine(pay),
			nil, []string{"shop/checkout -> pay/ledger"},
		},
		{
			"and not one that can", []step{toLedger, func(s *scene) {
				s.UsePlugin(plugin.Cilium)
				s.AddPolicy("pay", "own", "podSelector: {}, ingress: [{}]")
			}}, quarantine(pay),
			[]string{"breaks shop/checkout -> pay/ledger 80…quarantine of team pay"}, []string{"not Bulkhead's"},
		},
		{
			"lifting it opens", []step{payOff, quarantine(pay)}, endQuarantine,
			[]string{"opens anyone outside the team -> pay/ledger 80…quarantine of team pay would no longer block it", "opens pay -> the internet…quarantine"}, []string{"breaks"},
		},
		{"suspending breaks", []step{toLedger}, suspended(&records.Suspension{}), []string{"breaks shop/checkout -> pay/ledger 80…would be suspended"}, nil},
		{"resuming opens", []step{toLedger, suspended(&records.Suspension{})}, suspended(nil), []string{"opens shop/checkout -> pay/ledger 80…would be resumed"}, nil},
		{
			"a member is not told which callers a selector matches", []step{asPay, except(web, ledger), tier("shop", "web")}, quarantine(pay),
			[]string{"breaks teams with tier=web -> pay/ledger 80"}, []string{"shop"},
		},
		{
			"nor which targets", []step{asShop, except(modeltest.Checkout(), records.Target{Teams: "tier=web"}, modeltest.TCP(80)), tier("pay", "web")},
			quarantine(records.Target{Team: "shop"}), nil, []string{"pay"},
		},
		{
			"nor another team's numbers for a name", []step{asShop, metrics, except(modeltest.Checkout(), pay, modeltest.Named("metrics"))},
			quarantine(records.Target{Team: "shop"}), nil, []string{"9187"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene()
			for _, setUp := range c.setUp {
				setUp(s)
			}
			r, err := s.compare(t.Context(), t, c.change)
			if err != nil {
				t.Fatal(err)
			}
			expectLines(t, r, c.want, c.absent)
		})
	}
}

func manyTeams(n int) *scene {
	s := newScene()
	for i := range n {
		name := fmt.Sprint("t", i)
		s.Draft.Put(&records.Team{Name: name, Isolation: records.IsolationOn, Namespaces: []records.Namespace{{Name: name, Origin: records.Created}}})
		s.AddNamespace(name)
		s.AddService(name, "app", corev1.ServiceTypeClusterIP)
	}
	return s
}

func TestARuleBetweenManyTeamsIsComparedWithinABound(t *testing.T) {
	const teams = 110
	s := manyTeams(teams)
	everyone := except(modeltest.Teams("tier!=closed"), records.Target{Teams: records.AllTeams}, modeltest.TCP(7000))
	r, err := s.compare(t.Context(), t, everyone)
	if err != nil || !r.TooManyPairs {
		t.Fatalf("the rule's own impact is not marked as cut short: %v", err)
	}
	// Every policy changes again, and only one caller's pairs count.
	r, err = s.compare(t.Context(), t, tier("t1", "closed"))
	if want := teams - 1 + 4; err != nil || r.TooManyPairs || r.Breaks.Total != want {
		t.Fatalf("%d breaks, want %d; cut short: %t; %v", r.Breaks.Total, want, r.TooManyPairs, err)
	}
}
