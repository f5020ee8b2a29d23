// Package findings names what weakens isolation or will break under it, and what to do
// about each. It is pure: the caller passes in whatever is not among the facts.
package findings

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Severity orders findings, the worst first.
type Severity int

// Critical defeats isolation, or is broken by it or by a guardrail, now. A Warning may be, or will once its team is isolated.
const (
	Critical Severity = iota
	Warning
	Info
)

func (s Severity) String() string { return [...]string{"critical", "warning", "info"}[s] }

// Finding is one thing to look at. No two have the same Code, Namespace and Object.
type Finding struct {
	Code     Code
	Severity Severity
	// Team is empty for what only system admins see.
	Team, Namespace, Object string
	// Message has each command whole and in backticks, so that it can be copied.
	Message    string
	Suggestion *records.Exception
	// Exception is set if the finding is about one.
	Exception *records.Exception
	// ForSource, if set, replaces Message for those who see the team of the exception's source.
	ForSource string

	// about is set if the message has a command that takes any number of namespaces.
	about func(namespaces []string) string
}

// Inventory is what the caller reads from the cluster on demand, because it is not among the facts.
type Inventory struct {
	// HostPods holds the pods that use the host.
	HostPods []*facts.Pod
	// MeshedPods holds a pod of each namespace in which pods have joined a mesh by their own labels.
	MeshedPods []*facts.Pod
	// Callbacks are called by the API server.
	Callbacks []facts.Backend
	// Routes are those of Ingresses and of the Gateway API.
	Routes []facts.Route
	// SharedGateways take routes from other namespaces.
	SharedGateways []facts.Gateway
	// VerifyFailed says that the last `bulkhead verify` failed, and VerifyMessage says how.
	VerifyFailed  bool
	VerifyMessage string
	VerifyPassed  bool
	// VerifyDifferences say where that run's packets contradicted the table of plugins.
	VerifyDifferences []string
	// WebhookDown is set while the admission webhook is in use and does not answer. It says
	// why, and what that does to writes. WebhookDenies says that some of them are denied.
	WebhookDown   string
	WebhookDenies bool
	// Unused has, by their ids, the exceptions that are known to be unused, each with the evidence in whole sentences.
	Unused map[string]string
}

type finder struct {
	// In World every team is isolated. The view in now says which ones really are.
	*check.World
	now      view.View
	found    []Finding
	plugin   plugin.Profile
	unlisted func() []view.UnlistedSource
	// ignoredAdmin is nil in the run for one team.
	ignoredAdmin []reach.Ref
	// balanced collects the calls of Services' own load balancers.
	balanced []call
	// clusterWide collects what is found about cluster-wide policies, with the namespaces that they apply to.
	clusterWide map[clusterWideFinding][]string
	// outsiders caches what each selector matches.
	outsiders map[string]outsiders
	// labelled holds the namespaces by a label's key and value. A key is added when a selector first asks for it.
	// It is nil in the run for one team, whose few selectors would not repay it.
	labelled map[string]map[string][]*corev1.Namespace

	platform         func() []string
	dns              func() view.DNS
	blocking         func() view.Enforcement
	blockedRanges    func() []netip.Prefix
	clusterUnblocked func() string
	// restricted and unblockedNamespaces collect the namespaces that the cluster's findings about egress name.
	restricted, unblockedNamespaces []string
	// limited caches whether other people have egress policies for a namespace.
	limited map[string]bool
}

func newFinder(v view.View) *finder {
	f := &finder{
		World: check.Isolated(v), now: v, plugin: v.Plugin(), unlisted: sync.OnceValue(v.UnlistedSources),
		clusterWide: map[clusterWideFinding][]string{}, outsiders: map[string]outsiders{}, limited: map[string]bool{},
		dns: sync.OnceValue(v.DNS), blocking: sync.OnceValue(v.Blocking), blockedRanges: sync.OnceValue(v.BlockedRanges),
	}
	f.platform = sync.OnceValue(func() []string { return platformNamespaces(v) })
	f.clusterUnblocked = sync.OnceValue(func() string { return clusterUnblocked(f.View) })
	return f
}

// Find returns the findings of one team, or with "" all, in no order.
func Find(v view.View, team string, in Inventory) []Finding {
	f := newFinder(v)
	if team == "" {
		f.labelled = map[string]map[string][]*corev1.Namespace{}
		f.ignoredAdmin = f.IgnoredAdminPolicies()
		f.cluster(in)
	} else if t := v.Records.Team(team); t != nil {
		f.team(t, in)
	}
	return f.found
}

func (f *finder) team(t *records.Team, in Inventory) {
	own := sets.New[string]()
	for _, name := range f.Namespaces(t) {
		own.Insert(name)
		if p := f.Place(name); p.Live != nil && !p.Terminating() {
			f.namespace(p)
		}
	}
	for _, e := range f.ExceptionsOf(t.Name) {
		// A team that a selector merely includes can do nothing about the exception.
		if !e.AcrossTeams() || slices.Contains(f.Records.TeamsOf(e), t.Name) {
			f.exception(e, in.Unused[e.ID])
		}
	}
	for q := range f.Records.QuarantinesOf(t.Name) {
		f.quarantine(q)
	}
	inTeam := func(p *facts.Pod) bool { return own.Has(p.Namespace) }
	pods := only(in.HostPods, inTeam)
	routes := only(in.Routes, func(r facts.Route) bool { return own.Has(r.Namespace) })
	f.hostPods(pods)
	f.ingressControllers(pods)
	f.ingressBackends(routes, in.HostPods)
	f.platformBackends(routes, in.HostPods)
	f.balancers(routes)
	f.callbacks(only(in.Callbacks, func(b facts.Backend) bool { return own.Has(b.Namespace) }))
	f.meshedPods(only(in.MeshedPods, inTeam))
}

func only[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (f *finder) cluster(in Inventory) {
	for _, live := range f.Facts.Namespaces.In("") {
		if p := f.Place(live.Name); !p.Terminating() {
			f.namespace(p)
		}
	}
	for e := range f.Records.Exceptions("") {
		f.exception(e, in.Unused[e.ID])
	}
	for q := range f.Records.Quarantines("") {
		f.quarantine(q)
	}
	f.missingPlatform()
	f.hostPods(in.HostPods)
	f.ingressControllers(in.HostPods)
	f.ingressBackends(in.Routes, in.HostPods)
	f.platformBackends(in.Routes, in.HostPods)
	f.balancers(in.Routes)
	f.callbacks(in.Callbacks)
	f.meshedPods(in.MeshedPods)
	f.sharedGateways(in.SharedGateways)
	f.unlistedNodes()
	f.networkPlugin()
	f.unknownPlugin(in.VerifyPassed)
	f.clusterWidePolicies()
	f.unknownDNS()
	f.unblockedCluster()
	for _, part := range f.Unreadable() {
		f.add(Unreadable, Warning, "", "Cluster/"+part.Name, "%s.", capitalised(part.Message))
	}
	if in.VerifyFailed {
		f.add(NotEnforced, Critical, "", "Cluster", "The last `bulkhead verify` failed, so the policies may protect nothing: %s", in.VerifyMessage)
	}
	if len(in.VerifyDifferences) > 0 {
		f.add(PluginDiffers, Warning, "", "Cluster/plugin", "In the last `bulkhead verify`, the cluster did not behave as Bulkhead assumes of its plugin, "+
			"so the check and the impact may be wrong about such connections. %s", strings.Join(in.VerifyDifferences, " "))
	}
	f.webhook(in)
}

func capitalised(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func (f *finder) webhook(in Inventory) {
	if in.WebhookDown == "" {
		return
	}
	severity := Warning
	if in.WebhookDenies {
		severity = Critical
	}
	f.add(WebhookDown, severity, "", "Webhook/bulkhead-admission",
		"%s. Run bulkhead-admission on the cluster's own database and let the API server reach it, or switch off what uses it.", capitalised(in.WebhookDown))
}

func (f *finder) add(code Code, severity Severity, namespace, object, format string, args ...any) *Finding {
	f.found = append(f.found, Finding{
		Code: code, Severity: severity, Team: f.TeamOf(namespace), Namespace: namespace, Object: object, Message: fmt.Sprintf(format, args...),
	})
	return &f.found[len(f.found)-1]
}

// urgency is Critical where the namespace is isolated, and otherwise Warning.
func (f *finder) urgency(namespace string) Severity {
	if f.now.Isolated(f.Place(namespace)) {
		return Critical
	}
	return Warning
}

func (f *finder) worstUrgency(namespaces []string) Severity {
	if slices.ContainsFunc(namespaces, func(name string) bool { return f.urgency(name) == Critical }) {
		return Critical
	}
	return Warning
}

const listed = 5

// list joins the first few of some texts.
func list(texts []string) string { return listOf(texts, len(texts)) }

// listOf is list for texts of which only the first are at hand.
func listOf(texts []string, total int) string {
	if total > listed {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:listed], ", "), total-listed)
	}
	return strings.Join(texts, ", ")
}
