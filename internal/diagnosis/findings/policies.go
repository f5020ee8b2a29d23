package findings

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// ForeignAccess returns the findings about other people's policies that let more into or out of a team than Bulkhead's do, or may.
// One without a namespace is about a cluster-wide policy, whose name only those who see everything may learn.
func ForeignAccess(v view.View, t *records.Team) []Finding {
	f := newFinder(v)
	for _, name := range f.Namespaces(t) {
		if p := f.Place(name); p.Live != nil && !p.Terminating() {
			f.foreignPolicies(p)
		}
	}
	f.clusterWidePolicies()
	return only(f.found, func(found Finding) bool {
		return slices.Contains([]Code{OpenPolicy, OpenEgress, StrictOpened, RangeReopened, UnevaluatedPolicy}, found.Code)
	})
}

func (f *finder) foreignPolicies(p view.Placement) {
	f.otherPolicies(p, f.egress(p))
	for _, policy := range f.Foreign(p) {
		f.openPolicy(p, reach.AsRead(f.plugin.Name, policy))
	}
	if p.Team != nil {
		f.comparePolicies(p)
	}
}

// openPolicy reports someone else's policy that allows more than the team and the platform.
func (f *finder) openPolicy(p view.Placement, policy *reach.Policy) {
	if reach.Applies(&f.plugin, policy, networkingv1.PolicyTypeIngress) != plugin.Yes {
		return
	}
	var openings []string
	for _, rule := range policy.Spec.Ingress {
		if sources := f.sources(p, rule.From); sources != "" {
			openings = append(openings, ports(rule.Ports)+" to "+sources)
		}
	}
	if len(openings) == 0 {
		return
	}
	f.add(OpenPolicy, f.urgency(p.Name), p.Name, "NetworkPolicy/"+policy.Name,
		"Policy %s is not Bulkhead's, and on %s it opens %s, whatever isolation says: policies only add up.%s Delete or narrow it, and make exceptions for the callers that it needs.",
		policy.Name, podsInWords(&policy.Spec.PodSelector), strings.Join(openings, "; "), f.restrictedCallers())
}

// stillOpen reports a policy of Bulkhead's that has outlasted what it was written for.
func (f *finder) stillOpen(p view.Placement, kind string, policy metav1.Object) {
	id := policy.GetAnnotations()[naming.ExceptionAnnotation]
	cause := "exception " + id + " no longer allows all that it does"
	switch e := f.Records.Exception(id); {
	case id == "":
		cause = "the records no longer open all of these node ports"
	case e == nil:
		cause = "its exception has been deleted"
	case e.Expired(f.Now):
		cause = "exception " + id + " has expired"
	case e.Suspension != nil:
		cause = "exception " + id + " is suspended"
	}
	f.add(StillOpen, Critical, p.Name, kind+"/"+policy.GetName(),
		"It is still in force, although %s. Bulkhead removes or narrows it as soon as it can write: if this lasts, `bulkhead sync status` says why.", cause)
}

func ports(all []networkingv1.NetworkPolicyPort) string {
	if len(all) == 0 {
		return "every port"
	}
	names := make([]string, len(all))
	for i, p := range all {
		switch {
		case p.Port == nil:
			names[i] = "all of " + string(*p.Protocol)
		case p.EndPort != nil:
			names[i] = fmt.Sprintf("%s-%d/%s", p.Port, *p.EndPort, *p.Protocol)
		default:
			names[i] = fmt.Sprintf("%s/%s", p.Port, *p.Protocol)
		}
	}
	return list(names)
}
