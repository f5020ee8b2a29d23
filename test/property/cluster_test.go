package property

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/internal/ops/local"
	"github.com/bulkhead-dev/bulkhead/test/harness"
	"github.com/bulkhead-dev/bulkhead/test/reach"
)

const (
	clusterCases = 4
	stepsPerCase = 80
)

var (
	teamNames     = []string{"$red", "$green", "$blue"}
	listable      = []string{"$one", "$two", "$three", "$four", "$five"}
	matchable     = []string{"$x-pr-1", "$x-pr-2", "$y-pr-1"}
	patterns      = []string{"$x-pr-*", "$y-pr-*"}
	teamSelectors = []string{"*", "tier=web"}
	apps          = []string{"a", "b"}
	nodeAddress   = []string{"10.0.0.1", "10.0.0.2"}
	hostAddress   = []string{"192.0.2.1", "198.51.100.1"}
	dialledPorts  = []string{"80", "9090", "80/UDP"}
	probedPorts   = []string{"80", "8080", "9090", "80/UDP", "8080/UDP"}
)

// trial is one install, and the model of all that was done to it.
type trial struct {
	*model
	t *rapid.T
	b *harness.Replica
	// cachedAnswers holds reach's answers. Most moves leave most of them as they were.
	cachedAnswers map[question]bool
}

// question is all that one of reach's answers depends on.
type question struct {
	from, to                   end
	peerLabels, policies, port string
	leaving                    bool
}

// A move makes one change to both the install and the model, or nothing where it does not apply.
type move struct {
	name   string
	weight int
	// byHand says that it goes to Kubernetes and not to Bulkhead.
	byHand bool
	do     func(*trial) (done bool)
}

var moves = []move{
	{"create an exception", 10, false, (*trial).createException},
	{"create an exception to the outside", 6, false, (*trial).createOutsideException},
	{"create a team", 3, false, (*trial).createTeam},
	{"apply a Service", 6, true, (*trial).applyService},
	{"add to a team", 3, false, (*trial).addToTeam},
	{"create a namespace", 3, true, (*trial).createNamespace},
	{"state a service", 3, false, (*trial).stateService},
	{"tamper with a policy", 3, true, (*trial).tamperWithPolicy},
	{"switch a team", 2, false, (*trial).switchTeam},
	{"label a team, or make it strict", 3, false, (*trial).labelTeam},
	{"quarantine a team for a while", 2, false, (*trial).quarantineTeam},
	{"change a team, and revert that", 1, false, (*trial).changeAndRevert},
	{"change the settings", 2, false, (*trial).changeSettings},
	{"remove from a team", 2, false, (*trial).removeFromTeam},
	{"change an exception's ports", 1, false, (*trial).changePorts},
	{"delete an exception", 1, false, (*trial).deleteException},
	{"delete a service's record", 1, false, (*trial).deleteRecord},
	{"delete a team", 1, false, (*trial).deleteTeam},
	{"end a retirement", 1, false, (*trial).endRetirement},
	{"delete a Service", 1, true, (*trial).deleteService},
	{"delete a namespace", 1, true, (*trial).deleteNamespace},
	{"tamper with a label", 1, true, (*trial).tamperWithLabel},
	{"add or remove a node", 1, true, (*trial).toggleNode},
}

func TestWhoReachesWhomIsWhatTheRequestsSay(t *testing.T) {
	var lab harness.Lab
	t.Cleanup(func() { require.NoError(t, lab.Stop()) })
	require.NoError(t, lab.Start(t.Context(), local.ControlPlaneOptions{}))
	var weighted []move
	for _, m := range moves {
		weighted = append(weighted, slices.Repeat([]move{m}, m.weight)...)
	}
	made := map[string]int{}
	check(t, clusterCases, func(rt *rapid.T) {
		tr := &trial{newModel(), rt, lab.Install(caseTB{t, rt}).Serve(), map[question]bool{}}
		require.NoError(rt, lab.Kube.CoreV1().Nodes().DeleteCollection(rt.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		tr.b.Sweep()
		for range stepsPerCase {
			m := pick(tr, weighted)
			if m.do(tr) {
				rt.Logf("did: %s", m.name)
				made[m.name]++
				tr.verify(m.byHand)
			}
		}
	})
	t.Log(made)
}

// verify compares the cluster with the model: at once after a request, since that
// waited, and after a change by hand as soon as the watch has done its work.
func (tr *trial) verify(byHand bool) {
	if byHand {
		var logged string
		harness.Eventually(tr.b.T, "the cluster equals the model", func() bool {
			difference := tr.difference()
			if difference != logged && difference != "" {
				logged = difference
				tr.t.Logf("not yet: %s", difference)
			}
			return difference == ""
		})
		// The change may have no effect so far, and Bulkhead must have seen it before the next request.
		require.Empty(tr.t, tr.b.Sweep().Errors)
	}
	require.Empty(tr.t, tr.difference())
}

// difference returns the first thing on which the cluster and the model disagree, or "".
func (tr *trial) difference() string {
	list, err := tr.b.Kube.CoreV1().Namespaces().List(tr.t.Context(), metav1.ListOptions{})
	require.NoError(tr.t, err)
	ends := map[end]reach.End{}
	for _, address := range slices.Concat(nodeAddress, hostAddress) {
		ends[end{address: address}] = reach.End{Address: address}
	}
	var live []string
	for _, n := range list.Items {
		if name, ours := strings.CutPrefix(n.Name, tr.b.Prefix); ours && n.Name != tr.b.Home {
			live = append(live, "$"+name)
			for _, app := range apps {
				ends[end{namespace: "$" + name, app: app}] = reach.End{Namespace: n.Name, NamespaceLabels: n.Labels, Labels: map[string]string{"app": app}}
			}
		}
	}
	if want := sorted(tr.namespaces); !slices.Equal(live, want) {
		return fmt.Sprintf("the namespaces are %v, want %v", live, want)
	}

	policies := tr.b.Policies("")
	versions := map[string]string{}
	for _, p := range policies {
		versions[p.Namespace] += fmt.Sprintln(p.UID, p.ResourceVersion)
	}
	order := slices.SortedFunc(maps.Keys(ends), byText)
	for _, to := range order {
		for _, from := range order {
			in := question{from: from, to: to, peerLabels: fmt.Sprint(ends[from].NamespaceLabels), policies: versions[ends[to].Namespace]}
			out := question{from: from, to: to, peerLabels: fmt.Sprint(ends[to].NamespaceLabels), policies: versions[ends[from].Namespace], leaving: true}
			if wrong := cmp.Or(tr.wrongAnswer(in, policies, ends), tr.wrongAnswer(out, policies, ends)); wrong != "" {
				return wrong
			}
		}
	}
	return ""
}

// wrongAnswer asks one end of a connection about each port.
func (tr *trial) wrongAnswer(q question, policies []networkingv1.NetworkPolicy, ends map[end]reach.End) string {
	evaluate, expect := reach.Allowed, tr.allows
	if q.leaving {
		evaluate, expect = reach.Leaves, tr.letsOut
	}
	for _, q.port = range probedPorts {
		if _, known := tr.cachedAnswers[q]; !known {
			tr.cachedAnswers[q] = evaluate(policies, ends[q.from], ends[q.to], q.port)
		}
		if want := expect(q.from, q.to, q.port); tr.cachedAnswers[q] != want {
			return fmt.Sprintf("from %v to %v on port %s (as it leaves: %t): want allowed = %t", q.from, q.to, q.port, q.leaving, want)
		}
	}
	return ""
}

// pick chooses evenly. rapid favours small numbers, which would starve the later values.
func pick[T any](tr *trial, values []T) T {
	n := 0
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 10, 10).Draw(tr.t, "choice") {
		n *= 2
		if bit {
			n++
		}
	}
	return values[n%len(values)]
}

// pickWhere is pick among the values that pass, if there are any.
func pickWhere[T any](tr *trial, values []T, pass func(T) bool) (chosen T, ok bool) {
	values = slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !pass(v) })
	if len(values) == 0 {
		return chosen, false
	}
	return pick(tr, values), true
}

func anything[T any](T) bool { return true }

func sorted[K comparable, V any](m map[K]V) []K { return slices.SortedFunc(maps.Keys(m), byText) }

func byText[T any](a, b T) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }

// caseTB lets the harness fail, and clean up after, one of rapid's cases.
type caseTB struct {
	testing.TB
	t *rapid.T
}

func (c caseTB) Cleanup(f func())                  { c.t.Cleanup(f) }
func (c caseTB) Errorf(format string, args ...any) { c.t.Errorf(format, args...) }
func (c caseTB) Fatalf(format string, args ...any) { c.t.Fatalf(format, args...) }
func (c caseTB) Logf(format string, args ...any)   { c.t.Logf(format, args...) }
func (c caseTB) FailNow()                          { c.t.FailNow() }
func (c caseTB) Failed() bool                      { return c.t.Failed() }
