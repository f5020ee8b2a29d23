package kinds

import (
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Role says what the objects of a watch are to Bulkhead, and so what a change to one affects.
type Role int

// The roles. Bulkhead writes objects of the first four: it repairs them when they change, and reads
// them again after a conflict. Uninstalling removes those of the first three that carry the install's id.
const (
	// KeptInNamespace objects are part of their namespace's plan.
	KeptInNamespace Role = iota + 1
	// KeptAtAdmission objects are admission policies and webhook configurations.
	KeptAtAdmission
	// KeptInAdminTier objects are ClusterNetworkPolicies. Other people's are like OtherPolicies.
	KeptInAdminTier
	// KeptTeamRole objects are the team ClusterRoles.
	KeptTeamRole

	Namespaces
	Services
	EndpointSlices
	Nodes
	WebhookCertificate
	WebhookOwner
	// BundleSources are watched one by one, as the records name them. No other Secret is ever listed.
	BundleSources
	// OtherPolicies decide connections. Of what Bulkhead writes, only the NetworkPolicies for blocked ranges depend on them.
	OtherPolicies
	// PluginSigns show which network plugin the cluster runs, and how that is configured.
	PluginSigns
	// PodTemplates are the pods, which are followed apart from the facts. They declare the ports that an exception gives by name.
	PodTemplates
)

// Watch is one set of a kind's objects that Bulkhead follows, and the table that it fills.
type Watch struct {
	Role Role
	Slot facts.Slot
	// Trim returns what to keep of an object, or nil.
	Trim func(Object) any
	// Part is nil if Bulkhead cannot work without the objects.
	Part *Part
	// Enabled is nil if every install watches them.
	Enabled func(view.Setup) bool
	// Labels, if set, narrows the watch to the objects that have them.
	Labels map[string]string
	// Only, if set, narrows it to one object.
	Only func(view.Setup) (namespace, name string)
}

// Part is a group of watches that is available, or not, as a whole. Facts.Of says which it is now.
type Part struct {
	Name facts.Part
	// Description names its objects for people.
	Description string
	// Needs says what a cluster must have to serve them.
	Needs string
	// MustAnswer makes the start wait, and a sweep fail, while the cluster neither lists the
	// objects nor says for certain that it cannot. Without it, the part is unavailable meanwhile.
	MustAnswer bool
	// MayBeReadOnly makes Bulkhead ask whether it may write the objects, which others may have let it only read.
	MayBeReadOnly bool
	// OptionalField, if set, makes Bulkhead read whether the definition of the part's kind has a field of that name.
	OptionalField string
}

// into completes a watch with its table, and with what to keep of each object.
func into[O, T any](table func(*facts.Facts) *facts.Table[T], trim func(*O) *T, w Watch) Watch {
	w.Slot = facts.SlotOf(table)
	w.Trim = untypedTrim(trim)
	return w
}

func untypedTrim[O, T any](trim func(*O) *T) func(Object) any {
	return func(o Object) any {
		if kept := trim(any(o).(*O)); kept != nil {
			return kept
		}
		return nil
	}
}
