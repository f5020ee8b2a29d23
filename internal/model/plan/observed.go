package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Observed is a change that a watch has seen in the cluster. Before and After are what the
// facts keep of the object, and one of them may be nil.
type Observed struct {
	Role          kinds.Role
	Before, After any
}

// Object returns the object as it is, or as it last was.
func (o Observed) Object() any { return cmp.Or(o.After, o.Before) }

// NewNamespace returns the name of the namespace that the change has created, or "".
func (o Observed) NewNamespace() string {
	before, _ := o.Before.(*corev1.Namespace)
	after, _ := o.After.(*corev1.Namespace)
	if after == nil || before != nil && before.UID == after.UID {
		return ""
	}
	return after.Name
}

// Affects returns the key that the object itself belongs to, if any, and the other keys that depend on it.
func (o Observed) Affects(v view.View) (own, others []Key) {
	switch o.Role {
	case kinds.KeptInNamespace:
		if kinds.OnlyStatusDiffers(o.Before, o.After) {
			return nil, nil
		}
		return []Key{Namespace(o.Object().(kinds.Object).GetNamespace())}, nil
	case kinds.KeptAtAdmission:
		return []Key{admissionKeyOf(o.Object().(kinds.Object).GetName())}, nil
	case kinds.KeptTeamRole:
		return []Key{TeamRoles()}, nil
	case kinds.Namespaces:
		return []Key{Namespace(o.Object().(*corev1.Namespace).Name)}, o.dependingOnNamespace(v)
	case kinds.Services:
		s := o.Object().(*facts.Service)
		before, _ := o.Before.(*facts.Service)
		after, _ := o.After.(*facts.Service)
		if view.ShowsMesh(s.Namespace, s.Name) && (before == nil || after == nil) {
			return nil, Everything(v)
		}
		others = slices.Concat(targets(v, v.Records.FromService(s.Namespace, s.Name)), []Key{Namespace(s.Namespace)},
			callersOfService(v, s.Namespace, s.Name), dependingOnSelector(v, s.Namespace, s.Name))
		if v.Records.HasNamedPorts() {
			others = append(others, dependingOnNames(v, v.Place(s.Namespace))...)
		}
		return nil, others
	case kinds.PodTemplates:
		return nil, o.dependingOnPod(v)
	case kinds.EndpointSlices:
		s := o.Object().(*facts.Slice)
		return []Key{Namespace(s.Namespace)}, append(o.dependingOnAPIServer(v), callersOfService(v, s.Namespace, s.Service)...)
	case kinds.Nodes:
		return nil, slices.Concat(targets(v, v.Records.FromNodes()), callers(v, v.Records.IntoKind(records.ToInternet)), callers(v, v.Records.IntoKind(records.ToAPIServer)))
	case kinds.WebhookCertificate, kinds.WebhookOwner:
		return nil, admissionKeys(v)
	case kinds.BundleSources:
		return nil, holdingCopiesOf(v, o.Object().(kinds.Object))
	case kinds.OtherPolicies, kinds.KeptInAdminTier:
		return o.dependingOnPolicy(v)
	case kinds.PluginSigns:
		return nil, o.dependingOnSign(v)
	}
	// A role that is missing above costs time, and leaves nothing stale.
	return nil, Everything(v)
}

// dependingOnAPIServer returns the keys that depend on the API server's addresses, if the slice has or had some.
func (o Observed) dependingOnAPIServer(v view.View) []Key {
	for _, version := range []any{o.Before, o.After} {
		if slice, _ := version.(*facts.Slice); slice != nil && len(slice.Addresses) > 0 {
			return targets(v, v.Records.FromNodes())
		}
	}
	return nil
}

// dependingOnNamespace returns the keys that depend on whether a namespace exists, if that has changed,
// and those of its restricted callers, which also depend on its mesh and its team label.
func (o Observed) dependingOnNamespace(v view.View) []Key {
	before, _ := o.Before.(*corev1.Namespace)
	after, _ := o.After.(*corev1.Namespace)
	name := cmp.Or(after, before).Name
	keys := append(callers(v, v.Records.IntoServicesIn(name)), callersOfOutside(v, name)...)
	if before != nil && after != nil && before.UID == after.UID {
		return keys
	}
	keys = append(keys, targets(v, v.Records.FromNamespace(name))...)
	if owner := v.Records.Owner(name); owner != nil && owner.Matches(name) {
		keys = slices.Concat(keys, Allowing(v, owner), callersOfTeam(v, owner), callersOfSelected(v, []*records.Team{owner}))
	}
	return keys
}

func holdingCopiesOf(v view.View, o kinds.Object) []Key {
	_, secret := o.(*corev1.Secret)
	source := records.BundleSource{Secret: secret, Namespace: o.GetNamespace(), Name: o.GetName()}
	var keys []Key
	for b := range v.Records.BundlesOf("", "") {
		if slices.Contains(b.Sources(), source) {
			keys = append(keys, granted(v, b)...)
		}
	}
	return keys
}
