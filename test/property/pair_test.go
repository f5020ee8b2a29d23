package property

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const pairCases = 800

var pairKeys = append(plan.Namespaces(pairNamespaces), plan.AdminTier())

func pairPlan(w *modeltest.World, key plan.Key, reached plan.Phase) []plan.Step {
	return slices.DeleteFunc(plan.Renderers{netpol.Renderer{}}.Plan(w.View, key).Steps, func(s plan.Step) bool { return s.Phase > reached })
}

// rollOut writes the plans of all keys, interleaved at random as the manager's workers may, and
// begins each phase as early as the manager could. It returns each state, and the writes between them.
func rollOut(t *rapid.T, w *modeltest.World) (states []*facts.Facts, writes []string) {
	restricting := slices.DeleteFunc(slices.Clone(pairKeys), func(key plan.Key) bool { return netpol.EgressChangeOf(w.View, key) != netpol.Restricting })
	pending, done := map[plan.Key][]plan.Step{}, map[plan.Key]bool{}
	states = []*facts.Facts{w.Facts}
	for reached := plan.AtOnce; reached <= plan.Frees; {
		var busy []plan.Key
		for _, key := range pairKeys {
			if len(pending[key]) == 0 && !done[key] {
				pending[key] = pairPlan(w, key, reached)
				done[key] = len(pending[key]) == 0
			}
			if len(pending[key]) > 0 {
				busy = append(busy, key)
			}
		}
		if !slices.ContainsFunc(busy, func(key plan.Key) bool { return reached > plan.AtOnce || slices.Contains(restricting, key) }) {
			clear(done)
			reached++
			continue
		}
		key := oneOf(t, "next writer", busy...)
		step := pending[key][0]
		pending[key] = pending[key][1:]
		w.Apply([]plan.Step{step})
		if key == plan.AdminTier() {
			clear(done) // The namespaces' plans depend on it.
		}
		states = append(states, w.Facts)
		writes = append(writes, fmt.Sprintf("\n%d: %s: %s %s", len(writes)+1, key, step.Action(), plan.ID(step.Object())))
		require.Less(t, len(writes), 200, "the plans never end: %s", writes)
	}
	return states, writes
}

// checkPairs calls property with the connections that are blocked in each state of a random change. With mustChoose it includes
// the changes that may block a wanted connection for a moment: beside a tenant's policy, and while the admin tier is turned on.
func checkPairs(t *testing.T, mustChoose bool, property func(before, during, after *big.Int) (wrong *big.Int)) {
	t.Helper()
	probers := newPairProbers()
	check(t, pairCases, func(t *rapid.T) {
		enforcer := oneOf(t, "enforcer", plainOnly, onCilium, adminTier)
		w, p := drawPair(t, enforcer), probers[enforcer]
		if mustChoose && rapid.Bool().Draw(t, "tenant's policy") {
			addTenantsEgressPolicy(t, w)
		}
		quarantine := oneOf(t, "quarantine", "none", "none", "none", "changes", "stays")
		switch quarantine {
		case "changes":
			drawQuarantines(t, w)
		case "stays":
			w.Draft.Put(&records.Quarantine{ID: "stays", Team: "shop", Namespace: "shop", Service: "gone", Selector: selectors[0]})
		}
		settle(w)
		hadAdminTier := w.Records.Settings().AdminTier
		if quarantine == "changes" {
			drawQuarantines(t, w) // No request changes a quarantine and anything else.
		} else {
			drawPairChange(t, w, enforcer)
		}
		w.ChangeSettings(func(s *records.Settings) { s.AdminTier = s.AdminTier && (hadAdminTier || mustChoose) })
		states, writes := rollOut(t, w)
		before, after := p.blocked(states[0]), p.blocked(w.Facts)
		for i, state := range states {
			if wrong := p.example(property(before, p.blocked(state), after)); wrong != "" {
				t.Fatalf("%s, after %d writes of:%s", wrong, i, writes)
			}
		}
	})
}

func TestNoChangeAtBothEndsAllowsWhatIsBlockedBeforeAndAfter(t *testing.T) {
	checkPairs(t, true, func(before, during, after *big.Int) *big.Int {
		always := new(big.Int).And(before, after)
		return always.AndNot(always, during)
	})
}

func TestNoChangeAtBothEndsBlocksWhatIsAllowedBeforeAndAfter(t *testing.T) {
	checkPairs(t, false, func(before, during, after *big.Int) *big.Int {
		return new(big.Int).AndNot(during, new(big.Int).Or(before, after))
	})
}

func TestBlockedRangesCutNothingElseAndWidenNothing(t *testing.T) {
	probers := newPairProbers()
	check(t, pairCases/3, func(t *rapid.T) {
		enforcer := oneOf(t, "enforcer", plainOnly, onCilium, adminTier)
		w, p := drawPair(t, enforcer), probers[enforcer]
		if rapid.Bool().Draw(t, "tenant's policy") {
			addTenantsEgressPolicy(t, w)
		}
		w.BlockRanges()
		settle(w)
		want := p.blocked(w.Facts)
		w.BlockRanges("192.0.2.0/25")
		settle(w)
		for i, c := range p.probes {
			if c.to.Address == "192.0.2.1" && c.from.Namespace != "ingress" && w.Records.Settings().IsolationEnabled {
				want.SetBit(want, i, 1)
			}
		}
		require.Empty(t, p.example(want.Xor(want, p.blocked(w.Facts))))
	})
}
