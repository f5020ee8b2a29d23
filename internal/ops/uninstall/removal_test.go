package uninstall

import (
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func TestUninstallWarnsWherePodsAreClosedByDefault(t *testing.T) {
	for mode, warns := range map[string]bool{"default": false, "always": true} {
		w := modeltest.New()
		w.RunCilium(map[string]string{"enable-policy": mode})
		w.Settle(netpol.Renderer{})
		p := Plan{removal: planRemoval(w.Facts, "install", w.Home, true)}
		p.explain(nil)
		if got := strings.Join(p.Warnings, "\n"); strings.Contains(got, "enable-policy is always, so a pod that no policy selects is closed") != warns {
			t.Errorf("%s: got %q", mode, got)
		}
	}
}

func TestUninstallSaysWhichQuarantinesItEnds(t *testing.T) {
	w := modeltest.New()
	w.SetIsolation("pay", records.IsolationOff)
	w.Quarantine("q", modeltest.Ledger())
	w.Settle(netpol.Renderer{})
	p := Plan{removal: planRemoval(w.Facts, "install", w.Home, true)}
	p.explain(nil)
	if got := strings.Join(p.Warnings, "\n"); !strings.Contains(got, "this ends the quarantine of pods in pay.") {
		t.Errorf("got %q", got)
	}
}

func TestUninstallOpensIngressThenEgressAndThenEmptiesTheAdminTier(t *testing.T) {
	w := modeltest.New()
	w.ReadEveryPolicyKind()
	w.AddClusterDNS()
	w.ChangeSettings(func(s *records.Settings) { s.AdminTier = true })
	w.BlockRanges("198.51.100.0/24")
	w.SetEgress("pay", records.EgressRestricted)
	w.Except("out", records.Source{Kind: records.FromTeam, Team: "pay"}, records.OutsideTarget(records.ToDomain, "api.example.com"))
	w.Settle(netpol.Renderer{})

	p := Plan{removal: planRemoval(w.Facts, "install", w.Home, true)}
	var order []string
	for _, steps := range slices.Concat(p.stages()...) {
		for _, step := range steps {
			what := changeOf(step).Kind
			if aboutEgress(step) {
				what += " for egress"
			}
			order = append(order, what)
		}
		w.Apply(steps)
	}
	want := []string{"NetworkPolicy", "NetworkPolicy for egress", "ClusterNetworkPolicy for egress", "Namespace"}
	if got := slices.Compact(order); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if left := len(w.Facts.Policies.In("pay")) + len(w.Facts.ClusterPolicies().In("")); left > 0 {
		t.Errorf("%d policies stay", left)
	}
}
