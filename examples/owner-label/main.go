// Command owner-label is a whole admission webhook: it adds default labels, and requires others.
package main

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/admission"
)

func main() { program().Main() }

func program() admission.Program {
	return admission.Program{Registry: admission.Registry{
		Mutations:   map[string]admission.Factory{"default_labels": defaultLabels},
		Validations: map[string]admission.Factory{"require_label": requireLabel},
	}}
}

func defaultLabels(config *admission.Config) (admission.Action, error) {
	var entry struct {
		Labels map[string]string `yaml:"labels"`
	}
	if err := config.Decode(&entry); err != nil {
		return nil, err
	}
	return admission.Func("default_labels", func(_ context.Context, object *unstructured.Unstructured) error {
		object.SetLabels(labels.Merge(entry.Labels, object.GetLabels()))
		return nil
	}), nil
}

func requireLabel(config *admission.Config) (admission.Action, error) {
	var entry struct {
		Label string `yaml:"label"`
	}
	if err := config.Decode(&entry); err != nil {
		return nil, err
	} else if entry.Label == "" {
		return nil, errors.New("name the label to require")
	}
	return admission.Func("require_label", func(ctx context.Context, object *unstructured.Unstructured) error {
		if object.GetLabels()[entry.Label] != "" {
			return nil
		}
		if old := admission.OldObject(ctx); old != nil && old.GetLabels()[entry.Label] == "" {
			admission.Warn(ctx, "%s is older than the rule, and still lacks the label %s", object.GetName(), entry.Label)
			return nil
		}
		return admission.Deny("add the label %s", entry.Label)
	}), nil
}
