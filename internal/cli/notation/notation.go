// Package notation is the short way to write sources, targets, ports and times on a
// command line. What it prints, it reads back. Only the server knows whether a name exists.
package notation

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// ParseService reads TEAM/SERVICE or TEAM/NAMESPACE/SERVICE.
func ParseService(s string) (api.Target, error) {
	if !strings.Contains(s, "/") {
		return api.Target{}, fmt.Errorf("%s is not a service: write TEAM/SERVICE, as in shop/checkout", problem.Quote(s))
	}
	return parsePath(s)
}

// parsePath reads a team, or one of its services.
func parsePath(s string) (api.Target, error) {
	path, err := syntax.ParsePath(s)
	return api.Target{Team: path.Team, Namespace: path.Namespace, Service: path.Service}, err
}

// AllTeams is the word for every team.
const AllTeams = syntax.AllTeams

// Teams writes the teams that a selector matches.
func Teams(selector string) string {
	if selector == "*" {
		return AllTeams
	}
	return "teams:" + selector
}

// ParseSource reads what syntax.ParseSource does.
func ParseSource(text string) (api.Source, error) {
	s, err := syntax.ParseSource("source", text)
	return api.Source{Kind: api.SourceKind(s.Kind), Team: s.Team, Namespace: s.Namespace, Service: s.Service, Cidr: s.CIDR, Teams: s.Teams, Pods: s.Pods}, err
}

// Source is the inverse of ParseSource.
func Source(s api.Source) string {
	switch {
	case s.Kind == api.SourceKindTeam && syntax.IsSourceKind(s.Team):
		return "team:" + s.Team
	case s.Kind == api.SourceKindTeam || s.Kind == api.SourceKindService:
		return path(s.Team, s.Namespace, s.Service)
	case s.Kind == api.SourceKindTeams:
		return Teams(s.Teams)
	case s.Kind == api.SourceKindNamespace:
		return "namespace:" + path(s.Namespace, "", s.Pods)
	}
	return cmp.Or(s.Cidr, string(s.Kind))
}

// Route writes an exception's source and target. It leaves out a namespace that has its team's name.
func Route(source api.Source, target api.Target, ports []api.Port) (from, to string) {
	if source.Namespace == source.Team {
		source.Namespace = ""
	}
	if target.Namespace == target.Team {
		target.Namespace = ""
	}
	return Source(source), Target(target, ports)
}

// Connection names both ends and the port, of which 0 is every port.
func Connection(source, target api.End, port api.Port) string {
	ends := End(source) + " -> " + End(target)
	if port.Port != 0 {
		return ends + ":" + Ports([]api.Port{port})
	}
	if port.Protocol == "" || port.Protocol == "any" {
		return ends + " on every port"
	}
	return ends + " on every " + port.Protocol + " port"
}

// End names one end of a connection.
func End(e api.End) string {
	switch {
	case e.Kind == api.EndKindNode:
		return "node " + cmp.Or(e.Name, e.Address)
	case e.Kind == api.EndKindGroup, e.Kind == api.EndKindDomain:
		return e.Name
	case e.Kind == api.EndKindNamespace:
		return "namespace " + e.Namespace
	case e.Namespace != "" && e.Name != "":
		return e.Namespace + "/" + e.Name
	}
	return cmp.Or(e.Address, e.Namespace, e.Name)
}
