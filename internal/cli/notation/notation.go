// Package notation is the short way to write sources, targets, ports and times on a
// command line. What it prints, it reads back. Only the server knows whether a name exists.
package notation

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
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
func parsePath(s string) (t api.Target, err error) {
	parts := strings.Split(s, "/")
	for i := range parts {
		parts[i], err = syntax.ParseName(problem.Quote(s), parts[i])
		if err != nil {
			return t, err
		}
	}
	switch len(parts) {
	case 1:
		return api.Target{Team: parts[0]}, nil
	case 2:
		return api.Target{Team: parts[0], Service: parts[1]}, nil
	case 3:
		return api.Target{Team: parts[0], Namespace: parts[1], Service: parts[2]}, nil
	}
	return t, fmt.Errorf("%s has too many parts: write TEAM, TEAM/SERVICE or TEAM/NAMESPACE/SERVICE", problem.Quote(s))
}

// isKind reports whether a word alone stands for a kind of source, and not for a team.
func isKind(word string) bool {
	return slices.Contains([]string{"any", "nodes", "api-server", "cilium-ingress", AllTeams}, word)
}

// ParseSource reads any, nodes, api-server, cilium-ingress, a team, a service, all-teams,
// teams:SELECTOR, namespace:NAME, namespace:NAME/LABELS, or an address or range.
func ParseSource(s string) (source api.Source, err error) {
	kind, name, prefixed := strings.Cut(s, ":")
	host, _, _ := strings.Cut(s, "/")
	_, notAddress := netip.ParseAddr(host)
	switch {
	case s == AllTeams, s == "kind:"+AllTeams:
		source = api.Source{Kind: api.SourceKindTeams, Teams: "*"}
	case prefixed && kind == "teams":
		source.Kind = api.SourceKindTeams
		source.Teams, err = ParseTeams(name)
	case isKind(s):
		source.Kind = api.SourceKind(s)
	case prefixed && kind == "kind" && isKind(name):
		source.Kind = api.SourceKind(name)
	case prefixed && kind == "team":
		source.Kind = api.SourceKindTeam
		source.Team, err = syntax.ParseName("source", name)
	case prefixed && (kind == "namespace" || kind == "ns"):
		source, err = parseNamespace(name)
	case notAddress == nil || strings.Contains(host, ".") && strings.Trim(host, "0123456789.") == "":
		source.Kind = api.SourceKindCidr
		source.Cidr, err = syntax.ParseCIDR("source", s)
	case strings.ContainsAny(s, ":.*"):
		err = fmt.Errorf("%s is not a source: write TEAM, TEAM/SERVICE, all-teams, teams:SELECTOR, namespace:NAME, an address or range, nodes, api-server, cilium-ingress or any. Ports go on the target", problem.Quote(s))
	default:
		var ref api.Target
		ref, err = parsePath(s)
		source = api.Source{Kind: api.SourceKindService, Team: ref.Team, Namespace: ref.Namespace, Service: ref.Service}
		if ref.Service == "" {
			source.Kind = api.SourceKindTeam
		}
	}
	return source, err
}

func parseNamespace(s string) (source api.Source, err error) {
	name, pods, narrowed := strings.Cut(s, "/")
	source.Kind = api.SourceKindNamespace
	source.Namespace, err = syntax.ParseName("source", name)
	if err == nil && narrowed {
		source.Pods, err = parsePods(pods)
	}
	return source, err
}

// Source is the inverse of ParseSource.
func Source(s api.Source) string {
	switch {
	case s.Kind == api.SourceKindTeam && isKind(s.Team):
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
func Connection(source, target api.End, port int32, protocol string) string {
	ends := End(source) + " -> " + End(target)
	if port != 0 {
		return ends + ":" + Ports([]api.Port{{Port: port, Protocol: protocol}})
	}
	if protocol == "" || protocol == "any" {
		return ends + " on every port"
	}
	return ends + " on every " + protocol + " port"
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
