package packets

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random policy sets")
	rounds = flag.Int("rounds", 20, "how many policy sets each stage gets")
)

const (
	// The enforcer reprograms everything for each change, so the stages change together.
	stageCount   = 10
	trialsPerSet = 40
	// maxExcused is the share of all trials that departures may cover.
	maxExcused = 0.03
	maxShown   = 10
)

func TestTheCheckAgreesWithThePacketsOnRandomPolicies(t *testing.T) {
	s := newScene(t)
	var stream uint64
	newDice := func() dice {
		stream++
		return dice{rand.New(rand.NewPCG(*seed, stream))}
	}
	for _, host := range []*lab.Host{s.node1.Host, s.node2.Host, cluster.Outside[0], cluster.Outside[1]} {
		stop, err := host.Listen(s.ctx, answered...)
		s.Cleanup(func() { s.must(stop()) })
		s.must(err)
	}
	var stages []*stage
	for i := range stageCount {
		stages = append(stages, s.stage(newDice(), i))
	}
	for _, st := range stages {
		for _, v := range st.services {
			s.must(cluster.AwaitService(s.ctx, v.Service))
		}
	}

	total := &totals{refused: map[route]*trial{}, excused: map[string]int{}, outcomes: map[string]map[bool]int{}}
	var sets []*policySet
	s.Cleanup(func() { s.must(atOnce(sets, (*policySet).takeOut)) })
	for round := range *rounds {
		s.must(atOnce(sets, (*policySet).takeOut))
		sets = nil
		for i, st := range stages {
			sets = append(sets, st.policySet(newDice(), round*stageCount+i))
		}
		s.must(atOnce(sets, func(p *policySet) error { return p.put(s.ctx) }))
		s.settings(randomSettings(newDice(), stages))
		s.quiet()
		s.must(atOnce(sets, func(p *policySet) error { return total.hold(s, p) }))
	}

	// The control: without the policies, the very connections that were refused all pass.
	s.must(atOnce(sets, (*policySet).takeOut))
	s.settings(api.SettingsPatch{IsolationEnabled: new(false)})
	s.quiet()
	for _, trial := range total.refused {
		if passed, err := trial.try(); !passed {
			t.Fatalf("%s fails without any policy, so its refusal proves nothing (%v)", trial, err)
		}
	}
	total.judge(t)
}

func randomSettings(d dice, stages []*stage) api.SettingsPatch {
	settings := api.SettingsPatch{
		IsolationEnabled: new(!d.oneIn(8)), NodePorts: pick(d, api.NodePortsOpen, api.NodePortsClosed),
		PlatformNamespaces: nullable.NewNullNullable[[]string](),
	}
	if d.oneIn(2) {
		platform := []string{"kube-system"}
		for _, st := range stages {
			if d.oneIn(2) {
				platform = append(platform, st.namespaces[len(st.namespaces)-1])
			}
		}
		settings.PlatformNamespaces.Set(platform)
	}
	return settings
}

// quiet waits until Bulkhead has written everything and the nodes enforce it.
func (s *scene) quiet() {
	s.Helper()
	s.must(bulkhead.AwaitSync(s.ctx))
	s.must(cluster.Settle(s.ctx))
}

func atOnce(sets []*policySet, do func(*policySet) error) error {
	errs := make([]error, len(sets))
	var running sync.WaitGroup
	for i, p := range sets {
		running.Go(func() { errs[i] = do(p) })
	}
	running.Wait()
	return errors.Join(errs...)
}

type totals struct {
	mu sync.Mutex
	// mixed counts the sets that neither allowed nor refused nearly everything.
	sets, mixed, trials, wrong int
	refused                    map[route]*trial
	excused                    map[string]int
	// outcomes counts the trials of each sort on which both agreed, by whether they passed.
	outcomes map[string]map[bool]int
}

// hold holds the check against the packets on one set.
func (total *totals) hold(s *scene, p *policySet) (err error) {
	passed := 0
	for range trialsPerSet {
		t := p.trial(p.dice)
		if err := errors.Join(t.ask(s.ctx), t.tryUntorn(s.ctx)); err != nil {
			return err
		}
		var excuse string
		if t.answer.Allowed != t.passed {
			if excuse, err = t.excuse(s.ctx); err != nil {
				return err
			}
		}
		if total.add(t, excuse) {
			s.Errorf("seed %d, set %d: %s\npassed: %t, allowed: %t\nreasons: %q\ncaveats: %q\n%s",
				*seed, p.number, t, t.passed, t.answer.Allowed, t.answer.Reasons, t.answer.Caveats, p.describe(s.ctx, t.namespaces()...))
		}
		if t.passed {
			passed++
		}
	}
	total.mu.Lock()
	defer total.mu.Unlock()
	if total.sets++; min(passed, trialsPerSet-passed) >= trialsPerSet/10 {
		total.mixed++
	}
	return nil
}

// add reports whether the trial is a failure to be shown.
func (total *totals) add(t *trial, excuse string) bool {
	total.mu.Lock()
	defer total.mu.Unlock()
	if total.trials++; !t.passed {
		total.refused[t.route] = t
	}
	switch {
	case excuse != "":
		total.excused[excuse]++
	case t.answer.Allowed != t.passed:
		total.wrong++
		return total.wrong <= maxShown
	default:
		for _, sort := range t.sorts() {
			if total.outcomes[sort] == nil {
				total.outcomes[sort] = map[bool]int{}
			}
			total.outcomes[sort][t.passed]++
		}
	}
	return false
}

func (t *trial) sorts() []string {
	sorts := []string{"all", "from: " + t.sourceKind, "to: " + t.targetKind, "over: " + string(t.protocol)}
	if t.source != nil && t.targets != nil {
		sorts = append(sorts, map[bool]string{false: "within a node", true: "between nodes"}[t.crosses(t.sourceNode)])
	}
	for _, p := range t.answer.Policies {
		sorts = append(sorts, "decided by: "+map[bool]string{false: "Bulkhead's", true: "another " + string(p.Direction)}[p.Kind == ""]+" policy")
	}
	return slices.Compact(slices.Sorted(slices.Values(sorts)))
}

func (total *totals) judge(t *testing.T) {
	const sorts, fewest = 18, 10
	var report strings.Builder
	for _, sort := range slices.Sorted(maps.Keys(total.outcomes)) {
		count := total.outcomes[sort]
		fmt.Fprintf(&report, "\n%6d allowed %6d blocked  %s", count[true], count[false], sort)
		if min(count[true], count[false]) < fewest {
			t.Errorf("too few trials of one outcome to prove anything: %s", sort)
		}
	}
	excused := 0
	for _, name := range slices.Sorted(maps.Keys(total.excused)) {
		excused += total.excused[name]
		fmt.Fprintf(&report, "\n%6d excused: %s", total.excused[name], name)
	}
	t.Logf("seed %d: %d policy sets (%d mixed), %d trials, %d controls, %d excused, %d wrong. Agreed:%s",
		*seed, total.sets, total.mixed, total.trials, len(total.refused), excused, total.wrong, &report)
	if float64(excused) > maxExcused*float64(total.trials) {
		t.Errorf("departures excuse more than %.0f%% of the trials", 100*maxExcused)
	}
	if all := total.outcomes["all"]; len(total.outcomes) != sorts || total.mixed < total.sets*3/4 || min(all[true], all[false]) < total.trials/4 {
		t.Error("the policy sets are degenerate")
	}
}
