package plan

import (
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file says which restricted namespaces depend on a change at the other end of their exceptions.

// callers returns the namespaces that hold the exceptions' egress halves.
func callers(v view.View, exceptions iter.Seq[*records.Exception]) (keys []Key) {
	if !v.Records.HasRestricted() {
		return nil
	}
	for e := range exceptions {
		keys = append(keys, Namespaces(v.RestrictedCallers(e.Source))...)
	}
	return keys
}

// callersOfTeam returns those whose policies list the team's namespaces, or name one as outside the teams.
func callersOfTeam(v view.View, t *records.Team) []Key {
	if !v.Records.HasRestricted() {
		return nil
	}
	keys := callers(v, v.Records.Into(records.Target{Team: t.Name}))
	for _, name := range v.Namespaces(t) {
		keys = append(keys, callersOfOutside(v, name)...)
	}
	return keys
}

// callersOfSelected returns those whose target is a selector of one of the teams.
func callersOfSelected(v view.View, teams []*records.Team) (keys []Key) {
	for e := range v.Records.IntoSelectors() {
		if selectsSome(v, e.Target.Teams, teams) {
			keys = append(keys, Namespaces(v.RestrictedCallers(e.Source))...)
		}
	}
	return keys
}

func callersOfOutside(v view.View, namespace string) []Key {
	return callers(v, v.Records.Into(records.OutsideTarget(records.ToNamespace, namespace)))
}

// callersOfService returns those that follow a Kubernetes Service, as the target of an exception or as their DNS.
func callersOfService(v view.View, namespace, name string) []Key {
	switch {
	case v.ShowsDNS(namespace, name):
		if !v.Records.HasRestricted() {
			return nil
		}
		return append(Namespaces(v.RestrictedNamespaces()), Guardrails())
	case namespace == metav1.NamespaceDefault && name == "kubernetes":
		return callers(v, v.Records.IntoKind(records.ToAPIServer))
	}
	// A service's index has no team.
	return callers(v, v.Records.Into(records.Target{Namespace: namespace, Service: name}))
}
