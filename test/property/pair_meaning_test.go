package property

import (
	"maps"
	"math/big"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/test/reach"
)

// meaning says which connections to a team's pod the manual promises. It reads the records, and nothing that renders them.
type meaning struct{ *modeltest.World }

func (m meaning) behind(end reach.End, namespace, service string) bool {
	live := m.Facts.Services.Get(namespace, service)
	return live != nil && end.Namespace == namespace && maps.Equal(live.Selector, end.Labels)
}

func (m meaning) quarantined(end reach.End) bool {
	team := m.Records.Owner(end.Namespace)
	return team != nil && slices.ContainsFunc(slices.Collect(m.Records.Quarantines("")), func(q *records.Quarantine) bool {
		began := q.Namespace == end.Namespace && maps.Equal(q.Selector, end.Labels)
		return q.Team == team.Name && (q.Service == "" || began || m.behind(end, q.Namespace, q.Service))
	})
}

func (m meaning) selected(selector string, end reach.End) bool {
	team := m.Records.Owner(end.Namespace)
	return team != nil && map[string]bool{"*": true, "tier=web": team.Labels["tier"] == "web", "tier!=web": team.Labels["tier"] != "web"}[selector]
}

func (m meaning) calls(s records.Source, from reach.End) bool {
	if team := m.Records.Owner(from.Namespace); s.Kind == records.FromTeam {
		return team != nil && team.Name == s.Team
	}
	if s.Kind == records.FromNamespace {
		return s.Namespace == from.Namespace && (s.Pods == "" || s.Pods == "app="+from.Labels["app"])
	}
	return s.Kind == records.FromAny || m.selected(s.Teams, from) || m.behind(from, s.Namespace, s.Service)
}

func (m meaning) servicePort(namespace, service string) int32 {
	return m.Facts.Services.Get(namespace, service).Ports[0].TargetPort.IntVal
}

func (m meaning) opens(e *records.Exception, to reach.End, port int32, strict bool) bool {
	if t := e.Target; t.Service != "" {
		return m.behind(to, t.Namespace, t.Service) && port == m.servicePort(t.Namespace, t.Service)
	}
	declared := slices.ContainsFunc(m.Pods.Workloads(to.Namespace), func(p *facts.Pod) bool {
		return maps.Equal(p.Labels, to.Labels) && len(p.Ports) > 0 && p.Ports[0].ContainerPort == port
	})
	listed := slices.ContainsFunc(e.Ports, func(p records.Port) bool {
		return p.Named != "" && declared || p.Port <= port && port <= max(p.Port, p.EndPort)
	})
	return !strict && listed && (e.Target.Team == m.Records.Owner(to.Namespace).Name || m.selected(e.Target.Teams, to))
}

func (m meaning) allows(from, to reach.End, port int32) bool {
	caller, called := m.Records.Owner(from.Namespace), m.Records.Owner(to.Namespace)
	isolated := func(t *records.Team) bool {
		return t != nil && m.Records.Settings().IsolationEnabled && t.Isolation == records.IsolationOn
	}
	var strict, nodePort, admitted, letOut bool
	for s := range m.Records.Services() {
		behind := m.behind(to, s.Namespace, s.Name)
		strict = strict || behind && s.Strict && isolated(called)
		nodePort = nodePort || behind && m.Facts.Services.Get(s.Namespace, s.Name).Exposed() && port == m.servicePort(s.Namespace, s.Name)
	}
	for e := range m.Records.Exceptions("") {
		if e.Suspension == nil && m.calls(e.Source, from) && m.opens(e, to, port, strict) {
			admitted, letOut = true, letOut || e.Source.Kind != records.FromAny
		}
	}
	own := !strict && (from.Namespace == to.Namespace || caller == called && !called.BlocksOwnTeam)
	platform := caller == nil && !called.BlocksPlatform
	arrives := !isolated(called) || own || admitted || !strict && (platform || nodePort)
	leaves := !isolated(caller) || caller.Egress != records.EgressRestricted || own || letOut
	return arrives && leaves && !m.quarantined(from) && !m.quarantined(to)
}

func TestThePoliciesAllowExactlyWhatTheRecordsMean(t *testing.T) {
	probers := newPairProbers()
	check(t, pairCases, func(t *rapid.T) {
		enforcer := oneOf(t, "enforcer", plainOnly, onCilium, adminTier)
		w, p := drawPair(t, enforcer), probers[enforcer]
		for range oneOf(t, "quarantines", 0, 0, 1, 2) {
			drawQuarantines(t, w)
		}
		settle(w)
		drawPairChange(t, w, enforcer)
		// A range would match the probes' pods too.
		w.BlockRanges()
		settle(w)
		m, blocked := meaning{w}, p.blocked(w.Facts)
		for i, c := range p.probes {
			port, err := strconv.ParseInt(c.port, 10, 32)
			known := m.quarantined(c.from) || err == nil && slices.Contains(pairNamespaces, c.to.Namespace)
			if got := blocked.Bit(i) == 0; known && got != (!m.quarantined(c.from) && m.allows(c.from, c.to, int32(port))) {
				t.Fatalf("%s: allowed is %t", p.example(new(big.Int).SetBit(new(big.Int), i, 1)), got)
			}
		}
	})
}

func TestLiftingAQuarantineRestoresEveryPolicy(t *testing.T) {
	check(t, pairCases/4, func(t *rapid.T) {
		w := drawPair(t, oneOf(t, "enforcer", plainOnly, onCilium, adminTier))
		settle(w)
		before := w.Facts
		drawQuarantines(t, w)
		q := slices.Collect(w.Records.Quarantines(""))[0]
		require.False(t, netpol.QuarantineApplied(w.View, q))
		settle(w)
		require.True(t, netpol.QuarantineApplied(w.View, q))
		w.Draft.Remove(q)
		settle(w)
		specs := func(f *facts.Facts) map[string]string {
			all := map[string]string{}
			for _, o := range pairPolicies(f) {
				all[o.GetNamespace()+" "+plan.ID(o)] = specOf(o)
			}
			return all
		}
		require.Equal(t, specs(before), specs(w.Facts))
	})
}

// A key that a change misses would stay wrong until the next sweep.
func TestAChangeQueuesEveryNamespaceWhosePoliciesItChanges(t *testing.T) {
	check(t, pairCases, func(t *rapid.T) {
		enforcer := oneOf(t, "enforcer", plainOnly, onCilium, adminTier)
		w := drawPair(t, enforcer)
		if rapid.Bool().Draw(t, "quarantined") {
			drawQuarantines(t, w)
		}
		settle(w)
		before := w.View
		w.Draft = w.Records.Draft("next", w.Now)
		w.Records = w.Draft.Snapshot
		own, others := drawOneChange(t, w).Affects(w.View)
		queued := slices.Concat(own, others, plan.Affected(before, w.View, w.Draft.Changes()))
		for _, key := range pairKeys {
			require.True(t, slices.Contains(queued, key) || len(pairPlan(w, key, plan.Frees)) == 0, "%s is not queued", key)
		}
	})
}

// drawOneChange changes one record or one object, and returns what a watch sees of that.
func drawOneChange(t *rapid.T, w *modeltest.World) plan.Observed {
	service := oneOf(t, "service", w.Records.Service("shop", "checkout"), w.Records.Service("pay", "ledger"))
	switch oneOf(t, "change", "team", "strict", "exception", "quarantine", "Service", "pod") {
	case "team":
		w.ChangeTeam(service.Team, oneOf(t, "edit",
			func(team *records.Team) { team.Labels = map[string]string{"tier": oneOf(t, "tier", "web", "db")} },
			func(team *records.Team) {
				team.Isolation = oneOf(t, "isolation", records.IsolationOn, records.IsolationOff)
			},
			func(team *records.Team) { team.BlocksPlatform = !team.BlocksPlatform },
			func(team *records.Team) { team.BlocksOwnTeam = !team.BlocksOwnTeam },
			func(team *records.Team) { *team = *team.With(records.Namespace{Name: "new", Origin: records.Created}) },
		))
	case "strict":
		w.Draft.Put(&records.Service{Team: service.Team, Namespace: service.Namespace, Name: service.Name, Strict: !service.Strict})
	case "exception":
		drawPairException(t, w, "0")
	case "quarantine":
		drawQuarantines(t, w)
	case "Service":
		old := w.Facts.Services.Get(service.Namespace, service.Name)
		w.AddServiceSpec(service.Namespace, service.Name, "selector: {app: "+oneOf(t, "app", "a", "b")+"}, ports: [{name: metrics, port: 80, targetPort: 9090}]")
		return plan.Observed{Role: kinds.Services, Before: old, After: w.Facts.Services.Get(service.Namespace, service.Name)}
	case "pod":
		w.AddDeclaringPod(service.Namespace, "new", map[string]string{"app": "c"}, map[string]int32{"metrics": 7070})
		return plan.Observed{Role: kinds.PodTemplates, After: w.Pods.Get(service.Namespace, "new")}
	}
	return plan.Observed{Role: kinds.KeptTeamRole}
}
