package usecase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/auth"
	"github.com/bulkhead-dev/bulkhead/internal/problem"
	"github.com/bulkhead-dev/bulkhead/internal/records"
	"github.com/bulkhead-dev/bulkhead/internal/rules"
)

const maxTrialObjects = 20

// RuleExamples returns ready rules.
func (*Cases) RuleExamples() (list api.RuleExamples) {
	for _, r := range rules.Examples() {
		list.Items = append(list.Items, api.NewRule{Name: r.Name, Resources: r.Resources, Expression: r.Expression, Message: r.Message})
	}
	return list
}

// TryRule evaluates an expression on each object of a manifest, as if it were created.
func (c *Cases) TryRule(ctx context.Context, who auth.Principal, in api.Trial) (result api.TrialResult, err error) {
	s, err := c.read(ctx, who)
	if err != nil {
		return result, err
	}
	var namespaces []string
	if in.Team == "" {
		err = s.needAdmin("try a rule without naming a team")
	} else if _, err = s.team(in.Team, records.Viewer); err == nil {
		namespaces = s.Namespaces(s.Records.Team(in.Team))
	}
	if err != nil {
		return result, err
	}
	resources, err := records.ParseList("resources", in.Resources, records.MaxResourcesPerRule, records.ParseResource)
	if err != nil {
		return result, err
	}
	_, program, err := new(change).compile(in.Expression)
	if err != nil {
		return result, err
	}
	objects, err := trialObjects(in.Manifest)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	for _, o := range objects {
		if o.GetNamespace() == "" {
			o.SetNamespace(append(namespaces, "default")[0])
		}
		verdict := api.TrialVerdict{Kind: o.GetKind(), Name: o.GetName(), Verdict: api.TrialVerdictVerdictSkipped}
		switch resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind()); {
		case len(resources) > 0 && !slices.Contains(resources, resource.GroupResource().String()):
			verdict.Message = fmt.Sprintf("%s is not among the rule's resources", resource.GroupResource())
		case in.Team != "" && len(namespaces) > 0 && !slices.Contains(namespaces, o.GetNamespace()):
			verdict.Message = fmt.Sprintf("namespace %s is not team %s's", records.Quote(o.GetNamespace()), in.Team)
		default:
			verdict.Verdict, verdict.Message = s.try(ctx, program, o)
		}
		result.Items = append(result.Items, verdict)
	}
	return result, nil
}

func (s scope) try(ctx context.Context, program rules.Program, o *unstructured.Unstructured) (api.TrialVerdictVerdict, string) {
	kind := o.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	labels := map[string]string{}
	if s.seesNamespace(o.GetNamespace()) {
		labels = s.WantedLabels(s.Place(o.GetNamespace()))
	}
	admitted, err := program.Admits(ctx, o.Object, map[string]any{
		"operation": "CREATE", "name": o.GetName(), "namespace": o.GetNamespace(), "dryRun": false,
		"kind":     map[string]string{"group": kind.Group, "version": kind.Version, "kind": kind.Kind},
		"resource": map[string]string{"group": resource.Group, "version": resource.Version, "resource": resource.Resource},
		"userInfo": map[string]any{"username": s.who.Name, "groups": orEmpty(s.who.Groups)},
	}, map[string]any{"metadata": map[string]any{"name": o.GetNamespace(), "labels": labels}})
	switch {
	case err != nil && strings.HasPrefix(err.Error(), "no such key"):
		return api.TrialVerdictVerdictError, fmt.Sprintf("%.300v: test for a field that may be missing with has(), unless the API server fills it in", err)
	case err != nil:
		return api.TrialVerdictVerdictError, fmt.Sprintf("%.300v", err)
	case admitted:
		return api.TrialVerdictVerdictAdmitted, ""
	}
	return api.TrialVerdictVerdictDenied, ""
}

func trialObjects(manifest string) (objects []*unstructured.Unstructured, err error) {
	const field = "manifest"
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(strings.TrimPrefix(manifest, "\uFEFF")), 4096)
	for document := 1; len(objects) <= maxTrialObjects; document++ {
		var raw runtime.RawExtension
		if err = decoder.Decode(&raw); errors.Is(err, io.EOF) && len(objects) > 0 {
			return objects, nil
		} else if err != nil {
			return nil, problem.Field(field, "document %d: %.300s", document, cmp.Or(strings.TrimPrefix(err.Error(), "EOF"), "it is empty: paste an object as YAML or JSON"))
		}
		if len(raw.Raw) == 0 {
			continue
		}
		decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(raw.Raw, nil, nil)
		switch decoded := decoded.(type) {
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		}
		if err != nil {
			return nil, problem.Field(field, "document %d is not a Kubernetes object: it needs apiVersion and kind", document)
		}
	}
	return nil, problem.Field(field, "it holds more than the limit of %d objects", maxTrialObjects)
}
