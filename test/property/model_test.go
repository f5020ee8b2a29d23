package property

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// This file says what the requests mean, in the manual's words and without policies.
// It must import nothing of Bulkhead's.

type model struct {
	enabled, nodePortsOpen bool
	// platform is nil for every namespace that is in no team and not retired.
	platform []string
	// blocked is an address that no team reaches, or is empty.
	blocked string

	teams map[string]*team
	// owners maps the namespaces and patterns that teams list to those teams.
	owners map[string]string
	// created holds the namespaces, listed or retired, that Bulkhead made.
	created map[string]bool
	// retired holds the switches that a namespace's team had when it left.
	retired    map[string]*team
	records    map[serviceName]service
	exceptions []exception

	namespaces map[string]bool
	services   map[serviceName]service
	nodes      map[string]bool
}

type team struct {
	isolation, nodePorts, egress string
	// tier is its one label, or is empty.
	tier                          string
	blocksPlatform, blocksOwnTeam bool
	quarantined                   bool
}

type serviceName struct{ namespace, name string }

// service is a Kubernetes Service, or what a record states.
type service struct {
	// app is the label that it selects, or empty.
	app string
	// ports maps the Service's ports to the pod's. A record may leave that empty.
	ports   map[string]string
	exposed bool
}

type exception struct {
	id, kind         string
	fromTeam, toTeam string
	// fromTeams and toTeams are selectors.
	fromTeams, toTeams string
	from, to           serviceName
	addressPrefix      string
	ports              []string
	// outside is the kind of a target outside the teams, and outsideName its namespace or the start of its addresses.
	outside, outsideName string
}

// end is a pod, or with only an address a host.
type end struct{ namespace, app, address string }

func newModel() *model {
	return &model{
		enabled: true, nodePortsOpen: true,
		teams: map[string]*team{}, owners: map[string]string{}, created: map[string]bool{}, retired: map[string]*team{},
		records: map[serviceName]service{}, namespaces: map[string]bool{}, services: map[serviceName]service{}, nodes: map[string]bool{},
	}
}

func (m *model) allows(from, to end, port string) bool {
	owner := m.teamOf(to.namespace)
	switches := cmp.Or(m.teams[owner], m.retired[to.namespace])
	if m.quarantined(to) {
		return false
	}
	if switches == nil || switches.isolation == "off" || !m.enabled {
		return true
	}
	if m.together(from, to) || m.trusted(from.namespace) && !switches.blocksPlatform {
		return true
	}
	if switches.nodePorts == "open" || switches.nodePorts == "inherit" && m.nodePortsOpen {
		for name, s := range m.services {
			app := cmp.Or(s.app, m.records[name].app)
			if name.namespace == to.namespace && s.exposed && app == to.app && slices.Contains(slices.Collect(maps.Values(s.ports)), port) {
				return true
			}
		}
	}
	return slices.ContainsFunc(m.exceptions, func(e exception) bool { return m.matchesSource(e, from) && m.opens(e, to, port) })
}

// letsOut is allows for the calling end.
func (m *model) letsOut(from, to end, port string) bool {
	owner := m.teamOf(from.namespace)
	switches := cmp.Or(m.teams[owner], m.retired[from.namespace])
	switch {
	case m.quarantined(from):
		return false
	case switches == nil || !m.enabled:
		return true
	case m.blocked != "" && to.address == m.blocked:
		return false
	case switches.isolation == "off" || switches.egress != "restricted":
		return true
	case m.together(from, to):
		return true
	}
	return owner != "" && slices.ContainsFunc(m.exceptions, func(e exception) bool {
		return slices.Contains([]string{"team", "teams", "namespace", "service"}, e.kind) && m.matchesSource(e, from) && (m.opens(e, to, port) || m.leadsOutside(e, to, port))
	})
}

func (m *model) together(from, to end) bool {
	owner := m.teamOf(to.namespace)
	return from.namespace == to.namespace || owner != "" && m.teamOf(from.namespace) == owner && !m.teams[owner].blocksOwnTeam
}

func (m *model) quarantined(e end) bool {
	owner := m.teams[m.teamOf(e.namespace)]
	return owner != nil && owner.quarantined
}

func (m *model) selected(selector string, e end) bool {
	owner := m.teams[m.teamOf(e.namespace)]
	return owner != nil && (selector == "*" || selector == "tier="+owner.tier)
}

func (m *model) leadsOutside(e exception, to end, port string) bool {
	if len(e.ports) > 0 && !slices.Contains(e.ports, port) {
		return false
	}
	switch e.outside {
	case "cidr":
		return strings.HasPrefix(to.address, e.outsideName)
	case "internet":
		return to.address != "" && !strings.HasPrefix(to.address, "10.")
	case "namespace":
		return to.namespace == e.outsideName && m.teamOf(to.namespace) == "" && m.retired[to.namespace] == nil
	}
	return false
}

func (m *model) teamOf(namespace string) string {
	if m.retired[namespace] != nil {
		return ""
	}
	return cmp.Or(m.owners[namespace], m.owners[patternOf(namespace)])
}

// patternOf returns the one pattern in these tests that can match a namespace.
func patternOf(namespace string) string {
	if stem, _, matches := strings.Cut(namespace, "-pr-"); matches {
		return stem + "-pr-*"
	}
	return ""
}

func (m *model) trusted(namespace string) bool {
	if m.platform != nil {
		return slices.Contains(m.platform, namespace)
	}
	return namespace != "" && m.teamOf(namespace) == "" && m.retired[namespace] == nil
}

func (m *model) matchesSource(e exception, from end) bool {
	if m.quarantined(from) && e.kind != "any" {
		return false
	}
	switch e.kind {
	case "teams":
		return m.selected(e.fromTeams, from)
	case "team":
		return m.teamOf(from.namespace) == e.fromTeam
	case "namespace":
		return from.namespace == e.from.namespace
	case "service":
		return from.namespace == e.from.namespace && from.app == m.resolve(e.from).app
	case "cidr":
		return strings.HasPrefix(from.address, e.addressPrefix)
	case "nodes":
		return m.nodes[from.address]
	}
	return true
}

func (m *model) opens(e exception, to end, port string) bool {
	switch {
	case m.quarantined(to):
		return false
	case e.toTeams != "":
		return m.selected(e.toTeams, to) && slices.Contains(e.ports, port)
	case e.to.name == "":
		return e.outside == "" && m.teamOf(to.namespace) == e.toTeam && slices.Contains(e.ports, port)
	}
	target := m.resolve(e.to)
	for dialled, podPort := range target.ports {
		if podPort == port && (len(e.ports) == 0 || slices.Contains(e.ports, dialled)) {
			return to.namespace == e.to.namespace && to.app == target.app
		}
	}
	return false
}

// resolve returns the Kubernetes Service of a name, with the fields that its record overrides.
func (m *model) resolve(name serviceName) service {
	stated := m.records[name]
	live := m.services[name]
	s := service{app: cmp.Or(stated.app, live.app), ports: live.ports}
	if len(stated.ports) > 0 {
		s.ports = map[string]string{}
	}
	for dialled, podPort := range stated.ports {
		podPort = cmp.Or(podPort, live.ports[dialled])
		if podPort != "" {
			s.ports[dialled] = podPort
		}
	}
	return s
}

// state stores a record. A port without a pod port goes on following the Kubernetes
// Service only if the selector does, and the Service has that port or is yet to come.
func (m *model) state(name serviceName, stated service) {
	live, exists := m.services[name]
	for dialled, podPort := range stated.ports {
		if follows := stated.app == "" && (!exists || live.ports[dialled] != ""); !follows {
			stated.ports[dialled] = cmp.Or(podPort, live.ports[dialled], dialled)
		}
	}
	m.records[name] = stated
}

// join puts a namespace on a team's list. One that is not there is created.
func (m *model) join(team, namespace string) {
	m.owners[namespace] = team
	m.created[namespace] = !m.namespaces[namespace]
	m.namespaces[namespace] = true
	delete(m.retired, namespace)
	m.platform = slices.DeleteFunc(m.platform, func(name string) bool { return name == namespace })
}

func (m *model) claim(owner, pattern string) {
	m.owners[pattern] = owner
	maps.DeleteFunc(m.retired, func(namespace string, _ *team) bool { return patternOf(namespace) == pattern })
}

// leave takes a namespace or a pattern off its team's list, and returns the namespaces that are to be deleted.
func (m *model) leave(listed, disposition string) (toDelete []string) {
	switches := *m.teams[m.owners[listed]]
	delete(m.owners, listed)
	m.dropRecordsOf(listed)
	for namespace := range m.namespaces {
		if namespace == listed || patternOf(namespace) == listed {
			m.dropRecordsOf(namespace)
			m.retired[namespace] = &switches
			toDelete = append(toDelete, m.dispose(namespace, disposition)...)
		}
	}
	return toDelete
}

func (m *model) dispose(namespace, disposition string) (toDelete []string) {
	if disposition == "release" {
		delete(m.retired, namespace)
	}
	if disposition == "delete" && m.created[namespace] {
		return []string{namespace}
	}
	return nil
}

// dropRecordsOf drops the records that refer to a namespace.
func (m *model) dropRecordsOf(namespace string) {
	maps.DeleteFunc(m.records, func(name serviceName, _ service) bool { return name.namespace == namespace })
	m.dropExceptions(func(e exception) bool { return e.from.namespace == namespace || e.to.namespace == namespace })
}

func (m *model) dropExceptions(drop func(exception) bool) {
	m.exceptions = slices.DeleteFunc(m.exceptions, drop)
}

// namespaceDeleted records a namespace's deletion from the cluster. Bulkhead recreates those that it created, empty.
func (m *model) namespaceDeleted(namespace string) {
	maps.DeleteFunc(m.services, func(name serviceName, _ service) bool { return name.namespace == namespace })
	delete(m.retired, namespace)
	if patternOf(namespace) != "" {
		m.dropRecordsOf(namespace)
	}
	if m.owners[namespace] == "" || !m.created[namespace] {
		delete(m.namespaces, namespace)
		delete(m.created, namespace)
	}
}

// listed returns a team's namespaces and patterns.
func (m *model) listed(team string) (namespaces, patterns []string) {
	namespaces, patterns = []string{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(m.owners)) {
		switch {
		case m.owners[name] != team:
		case strings.HasSuffix(name, "*"):
			patterns = append(patterns, name)
		default:
			namespaces = append(namespaces, name)
		}
	}
	return namespaces, patterns
}
