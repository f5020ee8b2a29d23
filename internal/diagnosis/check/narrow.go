package check

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Hint names the services or workloads that a connection is known by. Where several
// services select a pod, the named one is chosen.
type Hint struct{ Source, Target string }

// Suggestion is an exception, with the selector of each of its services that is yet to be registered.
type Suggestion struct {
	*records.Exception
	SourceSelector, TargetSelector map[string]string
	// Notes say where it allows more, or may allow less, than the connection that it is for.
	Notes []string
}

// Suggester makes suggestions that can be accepted together: no two propose different services of one name.
type Suggester struct {
	world    *World
	plugin   plugin.Profile
	pods     func(namespace string) ([]*facts.Pod, error)
	services map[string][]view.Service
	// draft holds the proposed services. It is never stored.
	draft    *records.Draft
	proposed map[string]*records.Service
}

// Suggester takes a function that returns at least one pod of each workload and set of labels.
func (w *World) Suggester(pods func(namespace string) ([]*facts.Pod, error)) *Suggester {
	return &Suggester{
		world: w, plugin: w.Plugin(), pods: pods, services: map[string][]view.Service{},
		draft: w.Records.Draft("", w.Now), proposed: map[string]*records.Service{},
	}
}

// Suggest makes a single suggestion.
func (w *World) Suggest(c reach.Connection, hint Hint, pods func(namespace string) ([]*facts.Pod, error)) (_ *Suggestion, why string, _ error) {
	return w.Suggester(pods).Narrowest(c, hint)
}

const underQuarantine = "a quarantine covers one of its ends, and overrides every exception"

// Narrowest returns the exception that allows a connection, and as little else as will survive a release
// of either end, or why there is none. For pods without a lasting label, it falls back to the source's
// namespace or the target's team.
func (s *Suggester) Narrowest(c reach.Connection, hint Hint) (_ *Suggestion, why string, _ error) {
	w := s.world
	place := w.Place(c.Target.Namespace)
	if place.Team == nil {
		return nil, "namespace " + place.Name + " is in no team, so it takes no exceptions: adopt it first", nil
	}
	if w.Quarantined(c) {
		return nil, underQuarantine, nil
	}
	if w.Ingress(c).Denied() {
		return nil, "a policy denies it, and would overrule an exception: change that policy", nil
	}
	e := &Suggestion{Exception: &records.Exception{State: records.Approved, Target: records.Target{Team: place.Team.Name}}}
	why, err := s.setSource(e, *cmp.Or(c.Via, &c.Source), hint.Source)
	if why != "" || err != nil {
		return nil, why, err
	}
	target, err := s.target(c, hint.Target)
	if target.problem != "" || err != nil {
		return nil, target.problem, err
	}
	e.Ports = []records.Port{target.port}
	e.Notes = append(e.Notes, target.notes...)
	if target.service != "" {
		e.Target = records.Target{Team: place.Team.Name, Namespace: place.Name, Service: target.service}
		e.TargetSelector = target.selector
		if mesh := w.MeshBetween(c); mesh != view.NoMesh && tunnelOf(c) == view.NoMesh {
			e.Notes = append(e.Notes, fmt.Sprintf("it also opens port %d, the tunnel of %s: %s", mesh.TunnelPort(), mesh, tunnelReach))
		}
	}
	if r := netpol.Resolve(s.accepted().View, e.Exception); r.Status != netpol.Active {
		return nil, "an exception would open nothing (" + r.Reason + ")", nil
	}
	if !s.Opens(e, c) {
		return nil, w.whyNotOpened(e, c), nil
	}
	return e, "", nil
}

// setSource returns why no source stands for a caller, or "".
func (s *Suggester) setSource(e *Suggestion, caller reach.End, hint string) (why string, _ error) {
	entities := s.plugin.Can(plugin.Entities)
	switch {
	case caller.Kind == reach.Pod:
		return s.setPodSource(e, caller, hint)
	case caller.Kind == reach.CiliumIngress && !entities:
		return "it comes from Cilium's ingress proxy, and the network plugin is not known to be Cilium: if it is, say so in the setting plugin", nil
	case caller.Kind == reach.CiliumIngress:
		e.Source.Kind = records.FromCiliumIngress
	case caller.APIServer && entities:
		e.Source.Kind = records.FromAPIServer
	case caller.Kind == reach.Node && !s.world.IsUnlisted(caller.Address):
		e.Source.Kind = records.FromNodes
		if s.plugin.Cannot(plugin.NodeAddressKnown) {
			e.Notes = []string{"on " + s.plugin.Name.Title() + " a node calls from an address that its status lacks, which this leaves blocked: `bulkhead findings` then says how to add it"}
		}
	case !caller.Address.IsValid():
		return "the caller's address is not known: make an exception with its range as the source", nil
	case s.world.InPodRange(caller.Address) && !s.world.IsUnlisted(caller.Address):
		return caller.Address.String() + " is in the pod range, where addresses pass from team to team: name the caller's namespace and service", nil
	default:
		e.Source = records.Source{Kind: records.FromCIDR, CIDR: netip.PrefixFrom(caller.Address, caller.Address.BitLen()).String()}
	}
	return "", nil
}

func (s *Suggester) setPodSource(e *Suggestion, pod reach.End, hint string) (why string, _ error) {
	e.Source = records.Source{Kind: records.FromNamespace, Namespace: pod.Namespace}
	team := s.world.TeamOf(pod.Namespace)
	if team == "" {
		return "", s.narrowNamespace(e, pod, hint) // Only teams have services.
	}
	source, err := s.source(pod, hint)
	if source.service != "" {
		e.Source = records.Source{Kind: records.FromService, Team: team, Namespace: pod.Namespace, Service: source.service}
		e.SourceSelector, e.Notes = source.selector, source.notes
	}
	return source.problem, err
}

// accepted returns the world with the proposed services.
func (s *Suggester) accepted() *World {
	w := *s.world
	w.Records = s.draft.Snapshot
	return &w
}

// Opens reports whether one of its suggestions would allow a connection.
func (s *Suggester) Opens(e *Suggestion, c reach.Connection) bool {
	return s.accepted().Opens(e.Exception, c)
}

// Opens reports whether an exception would allow a connection if it were approved, and neither expired nor suspended.
func (w *World) Opens(e *records.Exception, c reach.Connection) bool {
	if e.Target.Outside() || e.Target.Namespace != "" && e.Target.Namespace != c.Target.Namespace {
		return false
	}
	place, approved := w.Place(c.Target.Namespace), inForce(e)
	if !w.LeadsInto(e.Target, place) {
		return false
	}
	objects := kinds.Objects(netpol.ExceptionPolicies(w.View, place, approved))
	objects = append(objects, kinds.Objects(netpol.ExceptionCiliumPolicies(w.View, place, approved))...)
	return len(objects) > 0 && w.AllowedBy(c, objects...)
}

func inForce(e *records.Exception) *records.Exception {
	approved := *e
	approved.State = records.Approved
	approved.ExpiresAt = nil
	approved.Suspension = nil
	return &approved
}

// ServicesIn returns a namespace's services, live or recorded.
func (w *World) ServicesIn(namespace string) []view.Service {
	var services []view.Service
	for _, live := range w.Facts.Services.In(namespace) {
		services = append(services, w.Service(namespace, live.Name))
	}
	for r := range w.Records.ServicesOf(w.TeamOf(namespace)) {
		if r.Namespace == namespace && w.Facts.Services.Get(namespace, r.Name) == nil {
			services = append(services, w.Service(namespace, r.Name))
		}
	}
	return services
}
