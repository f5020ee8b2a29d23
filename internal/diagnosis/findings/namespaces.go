package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

func (f *finder) namespace(p view.Placement) {
	object := "Namespace/" + p.Name
	switch {
	case p.Retired != nil && p.Retired.Disposition == records.Keep:
		f.retired(p)
	case strings.HasPrefix(p.Name, records.ScratchPrefix) && f.Records.Settings().PlatformNamespaces == nil && f.Trusted(p):
		f.add(UnlabelledPlatform, Warning, p.Name, object,
			"It has the name of a scratch namespace of `bulkhead verify` and lacks their team label, so it counts as platform and its pods reach every team. "+
				"No team can have that name. Delete it, or list the real platform namespaces in the settings.")
	case p.Origin == records.Matched && p.Team != nil && p.System():
		f.add(SystemNamespace, Warning, p.Name, object,
			"It is one of the cluster's own, and a pattern of team %s matches it. So it is not trusted as platform, and isolated teams block its pods. "+
				"Make the pattern narrower and release the namespace or, if this is meant, list it in the team by name.", p.Team.Name)
	case !p.Managed() && f.Records.Settings().PlatformNamespaces == nil && f.Trusted(p) && !clustersOwn(f.View, p):
		f.add(UnlabelledPlatform, Warning, p.Name, object,
			"It is in no team, so it counts as platform and its pods reach every team. Adopt it into a team, or list the real platform namespaces in the settings.")
	}
	if open, found := openNamespace(f.now, p); found {
		f.found = append(f.found, open)
	}
	if f.CopiedIsolation(p) != nil {
		f.add(CopiedPolicy, Warning, p.Name, "NetworkPolicy/"+naming.IsolationPolicy,
			"It was copied from a team's namespace, as by a backup tool, and allows the callers of that namespace. Bulkhead neither updates nor removes it, even in the emergency stop. "+
				"Adopt the namespace into a team, delete the policy, or have Bulkhead retire and isolate the namespace with `kubectl label namespace %s %s=`", p.Name, naming.TeamLabel)
	}
	if level := f.WantedLabels(p)[naming.PodSecurityLabel]; p.Team != nil && level != "baseline" && level != "restricted" {
		about := weakPodSecurity
		if f.OpenShift() {
			about = weakPodSecurityOnOpenShift
		}
		f.add(PodSecurity, Warning, p.Name, object, "%s", about([]string{p.Name})).about = about
	}
	if f.Trusted(p) {
		f.gatewayServices(p)
	}
	if !p.Managed() || p.Released() {
		return
	}
	for _, policy := range netpol.Excess(f.now, p) {
		f.stillOpen(p, "NetworkPolicy", policy)
	}
	for _, policy := range netpol.ExcessCilium(f.now, p) {
		f.stillOpen(p, policy.GetKind(), policy)
	}
	f.foreignPolicies(p)
	f.nodeExceptions(p)
	if p.Team != nil {
		f.strictServices(p)
		f.leftOutPods(p)
	}
	for _, s := range f.Facts.Services.In(p.Name) {
		f.externalName(p, s)
		if s.Exposed() && !f.isQuarantined(p.Name, s.Name) {
			f.nodePort(p, s)
		}
	}
}

func weakPodSecurity(namespaces []string) string {
	return fmt.Sprintf("It does not enforce Pod Security baseline, so its pods may use the host network, escape every policy and reach all pods on their node. "+
		"Unless the cluster enforces that by default, run `kubectl label namespace %s --overwrite %s=baseline`", strings.Join(namespaces, " "), naming.PodSecurityLabel)
}

func weakPodSecurityOnOpenShift(namespaces []string) string {
	return fmt.Sprintf("It does not enforce Pod Security baseline: the audit and warn labels that OpenShift writes deny nothing. So only security context constraints, "+
		"which Bulkhead does not read, keep its pods off the host network, where they would escape every policy. "+
		"Check who may use one that allows that, or run `kubectl label namespace %s --overwrite %s=baseline`", strings.Join(namespaces, " "), naming.PodSecurityLabel)
}

// clustersOwn reports whether a namespace is expected to be in no team. It goes by the name, since a tenant may be able to set labels.
func clustersOwn(v view.View, p view.Placement) bool {
	return records.Reserved(p.Name, v.Home) || records.HasSystemName(p.Name)
}

func (f *finder) retired(p view.Placement) {
	origin := "It has a team's labels or policies and no team lists it, so it is retired:"
	if p.Retired.FormerTeam != "" {
		origin = fmt.Sprintf("It has left team %s, or is a copy of one of its namespaces, so", p.Retired.FormerTeam)
	}
	var open string
	if !f.now.Isolated(p) {
		open = " It is not isolated itself."
	} else if f.now.Restricted(p) {
		open = " Its egress stays restricted, so its pods reach only each other and DNS."
	}
	f.add(RetiredNamespace, Info, p.Name, "Namespace/"+p.Name,
		"%s every isolated team blocks it and it takes no exceptions.%s Adopt it into a team, release it to the platform, or delete it.", origin, open)
}

// OpenNamespaces returns the findings with the code OpenNamespace, which need no Inventory.
func OpenNamespaces(v view.View) (found []Finding) {
	for _, live := range v.Facts.Namespaces.In("") {
		if f, open := openNamespace(v, v.Place(live.Name)); open {
			found = append(found, f)
		}
	}
	return found
}

// openNamespace reports a namespace that nobody has decided about: neither a team nor the platform has it.
func openNamespace(v view.View, p view.Placement) (Finding, bool) {
	if p.Managed() || p.Terminating() || v.Trusted(p) || clustersOwn(v, p) || !netpol.Open(v, p.Name) {
		return Finding{}, false
	}
	return Finding{
		Code: OpenNamespace, Severity: Warning, Namespace: p.Name, Object: "Namespace/" + p.Name,
		Message: "It is in no team and is not platform, so Bulkhead does not isolate it: it is open to everyone, unless policies of its own say otherwise. " +
			"Adopt it into a team, or give a team a pattern that matches it. If it is meant to reach every team, make it a platform namespace.",
	}, true
}

func (f *finder) missingPlatform() {
	for _, name := range f.Records.Settings().PlatformNamespaces {
		if f.Facts.Namespaces.Get("", name) == nil {
			f.add(MissingPlatform, Warning, name, "Namespace/"+name,
				"It is listed as platform and does not exist, so whoever creates it reaches every team. Create it, or take it off the list.")
		}
	}
}

func (f *finder) nodePort(p view.Placement, live *facts.Service) {
	object, s := "Service/"+live.Name, f.Service(p.Name, live.Name)
	open, problem := f.NodePortsOpen(p), netpol.NodePortProblem(f.View, live)
	closed := "node ports are closed"
	if open && f.isStrict(p.Name, s.Selector) {
		open, closed = false, "its pods are those of a strict service"
	}
	// A balancer that calls the pods has a finding of its own while node ports are closed.
	direct := !open && p.Team != nil && f.noteOwnBalancer(live)
	switch {
	case s.Problem != "", direct:
	case open && problem != "":
		f.add(NodePortBlocked, f.urgency(p.Name), p.Name, object, "It is a %s Service, and isolation blocks its callers although node ports are open: %s.", live.Type, problem)
	case !f.now.Isolated(p):
	case open:
		f.add(NodePortOpen, Warning, p.Name, object,
			"It is a %s Service, so its ports (%s) are open to everyone, other teams included.%s If that is too wide, close node ports for the team and allow its callers by exception.",
			live.Type, s.PortList(), f.restrictedCallers())
	case !slices.ContainsFunc(f.ExceptionsInto(p), func(e *records.Exception) bool {
		outside := e.Source.Kind == records.FromAny || e.Source.Kind == records.FromCIDR || e.Source.Kind == records.FromNodes
		return outside && f.leadsTo(e, p.Name, live.Name) && netpol.Resolve(f.View, e).Status == netpol.Active
	}):
		f.add(NodePortClosed, Warning, p.Name, object,
			"It is a %s Service, %s, and no exception allows callers from outside. Add one, or make it a ClusterIP Service.", live.Type, closed)
	}
}

func (f *finder) externalName(p view.Placement, s *facts.Service) {
	host, ok := facts.ParseHost(s.ExternalName)
	if !ok || host.Namespace == p.Name {
		return
	}
	if team := f.TeamOf(host.Namespace); team != "" && team != f.TeamOf(p.Name) && f.mayAdmitController(f.Place(host.Namespace)) {
		f.add(ExternalName, f.urgency(host.Namespace), p.Name, "Service/"+s.Name,
			"It is an ExternalName Service that points into team %s (%s). An ingress controller is trusted as platform and would follow it, which exposes that service. "+
				"Delete it and call the service by its own name, or turn off ExternalName backends in the controller.", team, s.ExternalName)
	}
}

// mayAdmitController reports whether an ingress controller may reach some of a team's namespace.
func (f *finder) mayAdmitController(p view.Placement) bool {
	return p.AdmitsPlatform() || !f.now.Isolated(p) || slices.ContainsFunc(f.ExceptionsInto(p), func(e *records.Exception) bool { return f.CallingTeams(e.Source) == nil })
}
