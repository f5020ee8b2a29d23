package usecase

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/records"
	"github.com/bulkhead-dev/bulkhead/internal/render"
)

const (
	maxPlanChanges = 500
	maxLostTeams   = 100
)

func emptyPlan() *api.Plan {
	return &api.Plan{Changes: []api.Change{}, RemovedExceptions: []string{}, LostAccess: []api.LostAccess{}}
}

// plan is a dry run's answer: what the manager would write in the namespaces.
func (s scope) plan(before render.View, namespaces []string, changes []records.Change) *api.Plan {
	plan := emptyPlan()
	for _, name := range namespaces {
		if !s.seesNamespace(name) {
			continue
		}
		for _, step := range s.Plan(name).Net() {
			if plan.TotalChanges++; plan.TotalChanges <= maxPlanChanges {
				kind, _ := render.KindOf(step.Object())
				plan.Changes = append(plan.Changes, api.Change{
					Action: api.ChangeAction(step.Action()), Kind: kind, Namespace: name, Name: step.Object().GetName(),
					Before: manifest(step.Before), After: manifest(step.After),
				})
			}
		}
		if p := s.Place(name); p.Team != nil && before.Trusted(before.Place(name)) && !s.Trusted(p) {
			plan.LostAccess = append(plan.LostAccess, s.lostAccess(p))
		}
	}
	for _, c := range changes {
		if c.Key.Kind == records.KindException && c.After == nil {
			plan.RemovedExceptions = append(plan.RemovedExceptions, c.Key.ID)
		}
	}
	slices.Sort(plan.RemovedExceptions)
	return plan
}

func (s scope) lostAccess(p render.Placement) api.LostAccess {
	lost := api.LostAccess{Namespace: p.Name, Teams: []string{}}
	for team := range s.Records.Teams("") {
		if team.Name != p.Team.Name && s.Isolated(render.Placement{Team: team}) {
			if lost.TotalTeams++; lost.TotalTeams <= maxLostTeams {
				lost.Teams = append(lost.Teams, team.Name)
			}
		}
	}
	return lost
}

// manifest returns an object, which may be nil, as YAML without the API server's bookkeeping.
func manifest(o render.Object) string {
	if o == nil {
		return ""
	}
	kind, apiVersion := render.KindOf(o)
	o = o.DeepCopyObject().(render.Object)
	o.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind))
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetGeneration(0)
	o.SetCreationTimestamp(metav1.Time{})
	text, _ := yaml.Marshal(o) // Kubernetes' types always marshal
	return string(text)
}
