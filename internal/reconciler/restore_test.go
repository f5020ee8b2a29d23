package reconciler

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

const restored = "copy"

// nextWrite starts a later draft, as each write to the database does.
func nextWrite(w *modeltest.World) {
	w.Now = w.Now.Add(time.Second)
	w.Draft = w.Records.Draft("next", w.Now)
	w.Records = w.Draft.Snapshot
}

// settleCopy does what the leader does for the copy, in its order, until nothing is left to do.
func settleCopy(w *modeltest.World) {
	for range 4 {
		if !recordComesFirst(w.View, restored) {
			w.Apply(Plan(w.View, plan.Namespace(restored)).Steps)
		}
		nextWrite(w)
		updateRecords(w.View, w.Draft, restored)
	}
}

// backUp returns the writes that restore a namespace as the copy, by name: its labels, and each kind of policy.
func backUp(w *modeltest.World, original string) map[string]func() {
	labels := w.Facts.Namespaces.Get("", original).Labels
	writes := map[string]func(){"labels": func() {
		w.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: restored, UID: "uid", Labels: labels}})
	}}
	for _, policy := range w.Facts.Policies.In(original) {
		policy = policy.DeepCopy()
		policy.Namespace = restored
		writes[policy.Labels[naming.KindLabel]] = func() { w.Put(policy) }
	}
	return writes
}

func permutations(items []string) (all [][]string) {
	if len(items) == 1 {
		return [][]string{items}
	}
	for i, first := range items {
		for _, rest := range permutations(slices.Delete(slices.Clone(items), i, i+1)) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

func setGlobalSwitch(w *modeltest.World, on bool) {
	w.ChangeSettings(func(s *records.Settings) { s.IsolationEnabled = on })
}

func TestARestoredCopyEndsUpIsolatedInAnyOrderAndAtAnyPace(t *testing.T) {
	sinceTheBackup := map[string]func(*modeltest.World){
		"nothing has changed":      func(*modeltest.World) {},
		"the team is off":          func(w *modeltest.World) { w.SetIsolation("shop", records.IsolationOff) },
		"the team is gone":         func(w *modeltest.World) { w.Draft.Remove(w.Records.Team("shop")) },
		"the emergency stop is on": func(w *modeltest.World) { setGlobalSwitch(w, false) },
		"the platform is a list": func(w *modeltest.World) {
			w.ChangeSettings(func(s *records.Settings) { s.PlatformNamespaces = []string{} })
		},
		"a namesake was retired": func(w *modeltest.World) {
			w.Draft.Remove(w.Records.Team("shop"))
			w.Draft.Put(&records.Retired{Name: restored, UID: "earlier", Isolation: records.IsolationOff, Disposition: records.Keep})
		},
	}
	for change, apply := range sinceTheBackup {
		for _, original := range []string{"shop", "shop-pr-1"} {
			for _, order := range permutations([]string{"labels", naming.KindIsolation, naming.KindException, naming.KindNodePort}) {
				// Each bit says whether Bulkhead runs before one of the writes.
				for _, pace := range []int{0b0000, 0b0101, 0b1010, 0b1111} {
					w := modeltest.New()
					w.AddService(original, "front", corev1.ServiceTypeNodePort)
					w.Except("e", records.Source{Kind: records.FromTeam, Team: "pay"}, records.Target{Team: "shop"}, modeltest.TCP(80))
					w.Settle(netpol.Renderer{})
					writes := backUp(w, original)
					apply(w)
					nextWrite(w)
					w.AddNamespace(restored)
					story := fmt.Sprintf("%s, and %s is restored as %q at pace %04b", change, original, order, pace)
					for i, name := range order {
						if pace&(1<<i) != 0 {
							settleCopy(w)
						}
						if w.Records.Settings().IsolationEnabled && slices.Contains(order[:i], naming.KindIsolation) && netpol.Open(w.View, restored) {
							t.Fatalf("%s: it is open before %s", story, name)
						}
						writes[name]()
					}
					settleCopy(w)
					setGlobalSwitch(w, true)
					settleCopy(w)
					requireRetiredAndIsolated(t, w, story)
				}
			}
		}
	}
}

func requireRetiredAndIsolated(t *testing.T, w *modeltest.World, story string) {
	t.Helper()
	policies := w.Facts.Policies.In(restored)
	if len(policies) != 1 || netpol.Open(w.View, restored) || !view.AllowsByName(policies[0], restored) || view.AllowsByName(policies[0], "shop") {
		t.Fatalf("%s: its policies are %v", story, policies)
	}
	if r := w.Records.Retired(restored); r == nil || r.Isolation != records.IsolationOn || w.Trusted(w.Place(restored)) {
		t.Fatalf("%s: its record is %+v", story, r)
	}
	if label, ok := w.Place(restored).Live.Labels[naming.TeamLabel]; !ok || label != "" {
		t.Fatalf("%s: its team label is %q", story, label)
	}
}

func TestWhatIsOpenOnPurposeIsNotIsolatedByARestore(t *testing.T) {
	for promise, arrange := range map[string]func(w *modeltest.World, writes map[string]func()){
		"the copy of a team that is off": func(w *modeltest.World, writes map[string]func()) {
			w.SetIsolation("shop", records.IsolationOff)
			writes["labels"]()
		},
		"a listed platform namespace that gets a team's policy": func(w *modeltest.World, writes map[string]func()) {
			w.ChangeSettings(func(s *records.Settings) { s.PlatformNamespaces = []string{restored} })
			writes[naming.KindIsolation]()
		},
		"a namespace that left a team that was off": func(w *modeltest.World, writes map[string]func()) {
			w.Draft.Put(&records.Retired{Name: restored, UID: "uid", FormerTeam: "old", Isolation: records.IsolationOff, Disposition: records.Keep})
			writes[naming.KindIsolation]()
		},
		"a copy whose isolation an admin has switched off": func(w *modeltest.World, writes map[string]func()) {
			w.Draft.Remove(w.Records.Team("shop"))
			writes["labels"]()
			settleCopy(w)
			writes[naming.KindIsolation]()
			settleCopy(w)
			edited := *w.Records.Retired(restored)
			edited.Isolation = records.IsolationOff
			w.Draft.Put(&edited)
		},
	} {
		w := modeltest.New()
		w.Settle(netpol.Renderer{})
		w.AddNamespace(restored)
		arrange(w, backUp(w, "shop"))
		settleCopy(w)
		if policies := w.Facts.Policies.In(restored); len(policies) > 0 {
			t.Errorf("%s has %s", promise, policies[0].Name)
		}
	}
}

func TestACopiedPolicyAloneDoesNotTakeANamespaceOutOfThePlatform(t *testing.T) {
	w := modeltest.New()
	w.Settle(netpol.Renderer{})
	w.AddNamespace(restored)
	backUp(w, "shop")[naming.KindIsolation]()
	settleCopy(w)
	if !w.Trusted(w.Place(restored)) || len(w.Foreign(w.Place(restored))) != 1 {
		t.Errorf("its labels are %v", w.Place(restored).Live.Labels)
	}
}

func TestWithNoDatabaseACopyIsIsolatedAndLosesNoEvidence(t *testing.T) {
	for _, team := range []records.Isolation{records.IsolationOn, records.IsolationOff} {
		w := modeltest.New()
		w.Settle(netpol.Renderer{})
		writes := backUp(w, "shop")
		w.SetIsolation("shop", team)
		w.Stale = true
		for _, name := range []string{"labels", naming.KindIsolation} {
			writes[name]()
			if !recordComesFirst(w.View, restored) {
				w.Apply(Plan(w.View, plan.Namespace(restored)).Steps)
			}
			if netpol.Open(w.View, restored) && (team == records.IsolationOn || name != "labels") {
				t.Errorf("with its team %s, it is open after its %s", team, name)
			}
		}
		w.Stale = false
		settleCopy(w)
		requireRetiredAndIsolated(t, w, "its team is "+string(team))
	}
}

func TestARestoredCopyOfAStrictTeamDoesNotAdmitThePlatform(t *testing.T) {
	for _, order := range permutations([]string{"labels", naming.KindIsolation}) {
		w := modeltest.New()
		w.ChangeTeam("shop", func(team *records.Team) { team.BlocksPlatform = true })
		w.Settle(netpol.Renderer{})
		writes := backUp(w, "shop")
		w.Draft.Remove(w.Records.Team("shop"))
		w.AddNamespace(restored)
		for _, name := range order {
			writes[name]()
			settleCopy(w)
		}
		requireRetiredAndIsolated(t, w, fmt.Sprint(order))
		if peers := w.Facts.Policies.In(restored)[0].Spec.Ingress[0].From; len(peers) != 1 {
			t.Errorf("restored as %q, it admits %v", order, peers)
		}
	}
}
