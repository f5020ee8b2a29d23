package records

// Service is a name in a team namespace. A selector or ports that it leaves out
// come from the Kubernetes Service of that name.
type Service struct {
	Team      string
	Namespace string
	Name      string
	Selector  map[string]string
	Ports     []ServicePort
	// Strict keeps its pods from all that Bulkhead allows, but the exceptions whose target it is.
	Strict    bool
	AppliedBy string
	Meta
}

// Key implements Record.
func (s *Service) Key() Key { return Key{KindService, s.Namespace + "/" + s.Name} }

// Bare reports whether the record states nothing, like one that was created
// because an exception names it.
func (s *Service) Bare() bool { return len(s.Selector) == 0 && len(s.Ports) == 0 && !s.Strict }

func (s *Service) links() []link {
	if s.Strict {
		return []link{{byTeamOfService, s.Team}, {byStrictNamespace, s.Namespace}}
	}
	return []link{{byTeamOfService, s.Team}}
}

func (s *Service) teams(*Snapshot) []string { return []string{s.Team} }
func (s *Service) configSource() string     { return s.AppliedBy }

func (s *Service) removeDependents(d *Draft) {
	removeAll(d, d.Into(Target{Team: s.Team, Namespace: s.Namespace, Service: s.Name}))
	removeAll(d, d.FromService(s.Namespace, s.Name))
}

// ServicePort is a port that clients connect to, and the pod port behind it if that differs.
type ServicePort struct {
	Port
	TargetPort int32
}
