package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// explain words why an item's example changes, without naming what the caller may not see.
func (c *Comparison) explain(item *Item) {
	p := item.example
	if p == nil {
		return
	}
	was, is := p.before.Allowed(), p.allowedAfter()
	doubt := p.doubt()
	end, atSource := p.Target.Namespace, p.decidedAtSource()
	if atSource {
		end = p.Source.Namespace
	}
	closed := c.whyClosed(p)
	switch {
	case doubt.Caveats&reach.UnknownAddress != 0 && atSource:
		item.Reason = "the target's address is not known, and a rule names a range of addresses"
		return
	case doubt.Caveats&reach.UnknownAddress != 0:
		item.Reason = "the caller's address is not known, and a rule names a range of addresses"
		return
	case was == is && doubt.Caveats&^reach.OfPlugin != 0:
		item.Reason = "the policies that decide it would change"
	case was == is && is:
		item.Reason = "it stays allowed on some network plugins only"
	case was == is:
		item.Reason = "it is blocked before and after on some network plugins only"
	case closed != "":
		item.Reason = closed
	case !c.Sees(end):
		item.Reason = unseenReason(atSource, was)
	case c.rewritten(p, naming.IsolationPolicy):
		item.Reason = "Bulkhead's isolation policy in the cluster differs from the records, and would be rewritten"
	case atSource && c.rewritten(p, naming.EgressPolicy()):
		item.Reason = "Bulkhead's egress policy in the cluster differs from the records, and would be rewritten"
	case atSource && was:
		item.Reason = c.whyHeldBack(item, p)
	case atSource:
		item.Reason = c.whyLetOut(item, p)
	case was:
		item.Reason = c.whyBlocked(item, p)
	default:
		item.Reason = c.whyAllowed(item, p)
	}
	item.Reason += c.whichPods(item.Source, was) + c.whichPods(item.Target, was)
	if item.Kind == Possible && was {
		item.Reason += "; no traffic has been seen that says whether anyone depends on it"
		doubt.Caveats &^= reach.OfPlugin
	}
	switch {
	case doubt.Certain():
	case !c.Sees(end) && p.guessed():
		item.Reason += " (this is not certain: a system admin's dry run says why)"
	case !c.Sees(end):
	case doubt.Caveats&^reach.OfPlugin == 0:
		item.Reason += " (this depends on the network plugin: " + strings.Join(doubt.Caveats.Texts(), "; ") + ")"
	default:
		item.Reason += " (this is not certain: " + strings.Join(c.after.WhyUncertain(doubt, c.Sees), "; ") + ")"
	}
}

// decidedAtSource reports whether the source's policies alone make the difference.
func (p *path) decidedAtSource() bool {
	if p.Target.Kind != reach.Pod {
		return p.Source.Kind == reach.Pod
	}
	return !p.deleted && p.before.Egress.Allowed() != p.after.Egress.Allowed() && p.before.Ingress.Allowed() == p.after.Ingress.Allowed()
}

func unseenReason(atSource, losing bool) string {
	end := "target"
	if atSource {
		end = "source"
	}
	if losing {
		return "the policies at its " + end + " would no longer allow it"
	}
	return "the policies at its " + end + " would allow it"
}

// rewritten reports whether the comparison starts from the cluster, and the policy of a name at one of a path's ends is not as it should be.
func (c *Comparison) rewritten(p *path, name string) bool {
	named := func(policy *reach.Policy) bool { return policy.Name == name }
	return c.FromCluster && slices.ContainsFunc([]string{p.Target.Namespace, p.Source.Namespace}, func(namespace string) bool {
		d := c.differences[namespace]
		return d != nil && slices.ContainsFunc(slices.Concat(d.in.removed.Plain, d.out.removed.Plain), named) &&
			slices.ContainsFunc(slices.Concat(d.in.added.Plain, d.out.added.Plain), named)
	})
}

// whichPods tells apart the pods that lose access and those that gain it, if a service's selector changes.
func (c *Comparison) whichPods(e End, losing bool) string {
	if e.Kind != Service || !c.Sees(e.Namespace) {
		return ""
	}
	was, is := c.before.Service(e.Namespace, e.Name).Selector, c.after.Service(e.Namespace, e.Name).Selector
	switch {
	case maps.Equal(was, is), len(was) == 0, len(is) == 0:
		return ""
	case losing:
		return fmt.Sprintf("; %s/%s would no longer stand for the pods with %s", e.Namespace, e.Name, labels.Set(was))
	}
	return fmt.Sprintf("; %s/%s would stand for the pods with %s", e.Namespace, e.Name, labels.Set(is))
}

// kindOf returns the kind label of one of Bulkhead's policies, or "" for anyone else's.
func kindOf(w *check.World, p reach.Ref) string {
	if !w.IsOurs(p) {
		return ""
	}
	return p.Object.GetLabels()[naming.KindLabel]
}

func exceptionOf(p reach.Ref) string { return p.Object.GetAnnotations()[naming.ExceptionAnnotation] }

// foreign adds other people's policies to those that decide the item, and returns them in words.
func (c *Comparison) foreign(item *Item, w *check.World, policies []reach.Ref) string {
	for _, p := range policies {
		if kindOf(w, p) == "" && c.Sees(p.Namespace) {
			item.Policies = append(item.Policies, strings.TrimPrefix(p.String(), "policy "))
		}
	}
	switch len(item.Policies) {
	case 0:
		return "a policy that is not Bulkhead's"
	case 1:
		return "policy " + item.Policies[0] + ", which is not Bulkhead's,"
	}
	return "policies " + problem.Few(item.Policies) + ", which are not Bulkhead's,"
}

// denies reports whether a side blocks by a rule, and not for want of one.
func denies(s reach.Side) bool { return s.Denied() || !s.Isolated() && len(s.DeniedBy()) > 0 }

func (c *Comparison) whyBlocked(item *Item, p *path) string {
	target, source := p.Target.Namespace, p.Source.Namespace
	ours := func(policy reach.Ref) bool { return kindOf(c.after, policy) != "" }
	allowedBy, isolatedBy := p.before.Ingress.AllowedBy(), p.after.Ingress.IsolatedBy()
	switch {
	case p.deleted:
		return fmt.Sprintf("namespace %s would be deleted", target)
	case denies(p.after.Ingress):
		return c.foreign(item, c.after, p.after.Ingress.DeniedBy()) + " would deny it"
	case len(isolatedBy) == 0:
		return "no policy would allow it, and the network plugin is set to block whatever none allows"
	case len(allowedBy) == 0, !p.before.Ingress.Isolated() && slices.ContainsFunc(isolatedBy, ours) && !p.before.Ingress.Overruled:
		return fmt.Sprintf("namespace %s would be isolated, and no exception allows it", target)
	case !slices.ContainsFunc(isolatedBy, ours) && kindOf(c.before, allowedBy[0]) != "":
		return fmt.Sprintf("without Bulkhead's policies, only %s would select these pods, and nothing there allows it", c.foreign(item, c.after, isolatedBy))
	}
	switch kindOf(c.before, allowedBy[0]) {
	case naming.KindException:
		return c.whyExceptionEnds(exceptionOf(allowedBy[0]), p)
	case naming.KindNodePort:
		return "the policy that opens the Service's node port would no longer allow it, and no exception does"
	case naming.KindMesh:
		return "the policy that allows the mesh's probes would be deleted"
	case "":
		return fmt.Sprintf("%s would no longer match the labels of namespace %s", c.foreign(item, c.before, allowedBy), source)
	}
	switch {
	case inOneTeam(c.before, p) && inOneTeam(c.after, p):
		return fmt.Sprintf("team %s would no longer admit its own other namespaces, and no exception allows it", c.after.TeamOf(target))
	case inOneTeam(c.before, p):
		return fmt.Sprintf("namespaces %s and %s would no longer be in one team", source, target)
	case !c.after.Place(target).AdmitsPlatform():
		return fmt.Sprintf("namespace %s would no longer admit the platform, and no exception allows it", target)
	}
	return "the source would no longer be trusted as platform, and no exception allows it"
}

func (c *Comparison) whyExceptionEnds(id string, p *path) string {
	was, is := c.before.Records.Exception(id), c.after.Records.Exception(id)
	switch {
	case was == nil:
		return "a policy that no exception stands behind would be deleted"
	case is == nil:
		return describe(was) + " would be deleted"
	case is.Suspension != nil:
		return describe(was) + " would be suspended"
	}
	if team := c.whichTeam(is, p); team != "" {
		return describe(was) + " would no longer allow it" + team
	}
	if r := netpol.Resolve(c.after.View, is); r.Status == netpol.Dormant {
		if is.Target.Service != "" && !c.Sees(is.Target.Namespace) {
			return describe(was) + " would open nothing" // The reason may tell of the other team's ports and labels.
		}
		return fmt.Sprintf("%s would open nothing: %s", describe(was), r.Reason)
	}
	return describe(was) + " would no longer allow it"
}

func (c *Comparison) whyExceptionStarts(id string, p *path) string {
	was, is := c.before.Records.Exception(id), c.after.Records.Exception(id)
	if was != nil && was.Suspension != nil {
		return describe(is) + " would be resumed"
	}
	return describe(is) + " would allow it" + c.whichTeam(is, p)
}

// admitted says whom a namespace's isolation allows.
func admitted(p view.Placement) string {
	own := "the whole team"
	if p.Team == nil || p.Team.BlocksOwnTeam {
		own = "the namespace itself"
	}
	if p.AdmitsPlatform() {
		return own + " and the platform"
	}
	return own
}

func (c *Comparison) whyAllowed(item *Item, p *path) string {
	target, source := p.Target.Namespace, p.Source.Namespace
	allowedBy := p.after.Ingress.AllowedBy()
	switch {
	case p.before.Ingress.Denied():
		return c.foreign(item, c.before, p.before.Ingress.DeniedBy()) + " would no longer deny it"
	case len(allowedBy) == 0, !p.after.Ingress.Isolated() && p.before.Ingress.Isolated():
		return fmt.Sprintf("namespace %s would no longer be isolated", target)
	}
	switch kindOf(c.after, allowedBy[0]) {
	case naming.KindException:
		return c.whyExceptionStarts(exceptionOf(allowedBy[0]), p)
	case naming.KindNodePort:
		return "the Service's port would be open to everyone, other teams included, as node ports are"
	case naming.KindMesh:
		return "the mesh passes on the kubelet's probes from this address"
	case "":
		return fmt.Sprintf("%s would match the labels of namespace %s", c.foreign(item, c.after, allowedBy), source)
	}
	switch {
	case !isolates(c.before.Policies(target)):
		keeping := append(p.before.Ingress.IsolatedBy(), p.before.Ingress.DeniedBy()...)
		return fmt.Sprintf("isolation allows %s, and policies only add up, so %s would no longer keep it out", admitted(c.after.Place(target)), c.foreign(item, c.before, keeping))
	case inOneTeam(c.after, p) && inOneTeam(c.before, p):
		return fmt.Sprintf("team %s would admit its own other namespaces", c.after.TeamOf(target))
	case inOneTeam(c.after, p):
		return fmt.Sprintf("namespaces %s and %s would be in one team", source, target)
	case !c.before.Place(target).AdmitsPlatform():
		return fmt.Sprintf("namespace %s would admit the platform", target)
	}
	return "the source would be trusted as platform"
}
