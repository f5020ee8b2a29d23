package property

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
)

// stored is what the API server holds of the planned namespace. It never changes.
type stored struct {
	namespace *corev1.Namespace
	// policies has both kinds, by plan.ID.
	policies map[string]kinds.Object
	// oldCilium drops enableDefaultDeny, as the definitions before Cilium 1.16 do. Each of its policies then isolates.
	oldCilium bool
}

// emptied returns the state without its policies.
func (s stored) emptied() stored {
	s.namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: planned, UID: planned, Labels: namespaceLabels(planned)}}
	s.policies = map[string]kinds.Object{}
	return s
}

// rendered returns the state that a world should end in. It does not come from a plan, and
// depends on the policies at the start only where Bulkhead keeps some that it would not create, or remembers a strict service's pods.
func (w world) rendered(start stored) stored {
	s := start.emptied()
	if w.plugin != signsUnreadable && w.plugin != ciliumReadOnly {
		start.policies = maps.Clone(start.policies)
		maps.DeleteFunc(start.policies, func(_ string, o kinds.Object) bool { return o.GetLabels()[naming.KindLabel] != naming.KindStrict })
	}
	for _, o := range reconciler.Policies(w.view(start), planned) {
		s = s.with(o)
	}
	return s
}

func (w world) plan(s stored) []plan.Step {
	return reconciler.Plan(w.view(s), plan.Namespace(planned)).Steps
}

// with adds or replaces a policy, if there is one.
func (s stored) with(p kinds.Object) stored {
	if cilium, isCilium := p.(*unstructured.Unstructured); isCilium && s.oldCilium {
		cilium = cilium.DeepCopy()
		unstructured.RemoveNestedField(cilium.Object, "spec", "enableDefaultDeny")
		p = cilium
	}
	if p != nil {
		s.policies = maps.Clone(s.policies)
		s.policies[plan.ID(p)] = p
	}
	return s
}

func (s stored) without(p kinds.Object) stored {
	s.policies = maps.Clone(s.policies)
	delete(s.policies, plan.ID(p))
	return s
}

func (s stored) write(t *rapid.T, step plan.Step) stored {
	if namespace, ok := step.After.(*corev1.Namespace); ok {
		s.namespace = namespace
		return s
	}
	id := plan.ID(step.Object())
	require.Equal(t, step.Action() != plan.Create, s.policies[id] != nil, "the API server would refuse to %s %s", step.Action(), id)
	if step.Action() == plan.Delete {
		return s.without(step.Before)
	}
	return s.with(step.After)
}

func specOf(o kinds.Object) string {
	if policy, plain := o.(*networkingv1.NetworkPolicy); plain {
		return string(kinds.Encode(&policy.Spec))
	}
	return fmt.Sprint(o.(*unstructured.Unstructured).Object["spec"])
}

// failure makes one step of a plan fail. If only its answer is lost, it takes effect all the same.
type failure struct {
	step       int
	answerLost bool
}

var noFailure = failure{step: -1}

// run returns the state before the plan and after each write. Like the manager, it
// goes on after a failure and leaves out only the steps that need what failed.
func (s stored) run(t *rapid.T, steps []plan.Step, f failure) []stored {
	states := []stored{s}
	failed := map[string]bool{}
	for i, step := range steps {
		skipped := slices.ContainsFunc(step.Needs, func(need string) bool { return failed[need] })
		if skipped || i == f.step {
			failed[plan.ID(step.Object())] = true
		}
		if !skipped && (i != f.step || f.answerLost) {
			s = s.write(t, step)
			states = append(states, s)
		}
	}
	return states
}
