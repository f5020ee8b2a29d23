package syntax

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// This file reads a source that is written as one word, on a command line or in a config file's test.

// AllTeams is the word for the selector that matches every team. A team can have that name too.
const AllTeams = "all-teams"

// Source has the kinds and the fields of the API's source.
type Source struct {
	Kind, Team, Namespace, Service, CIDR, Teams, Pods string
}

// IsSourceKind reports whether a word alone stands for a kind of source, and not for a team.
func IsSourceKind(word string) bool {
	return slices.Contains([]string{"any", "nodes", "api-server", "cilium-ingress", AllTeams}, word)
}

// ParseSource reads any, nodes, api-server, cilium-ingress, a team, a service, all-teams,
// teams:SELECTOR, namespace:NAME, namespace:NAME/LABELS, or an address or range.
func ParseSource(field, s string) (source Source, err error) {
	kind, name, prefixed := strings.Cut(s, ":")
	host, _, _ := strings.Cut(s, "/")
	_, notAddress := netip.ParseAddr(host)
	switch {
	case s == AllTeams, s == "kind:"+AllTeams:
		source = Source{Kind: "teams", Teams: "*"}
	case IsSourceKind(s):
		source.Kind = s
	case prefixed && kind == "kind" && IsSourceKind(name):
		source.Kind = name
	case prefixed && kind == "team":
		source.Kind = kind
		source.Team, err = ParseName(field, name)
	case prefixed && kind == "teams":
		source.Kind = kind
		source.Teams, err = ParseTeams(name)
	case prefixed && (kind == "namespace" || kind == "ns"):
		source, err = parseNamespace(field, name)
	case notAddress == nil || strings.Contains(host, ".") && strings.Trim(host, "0123456789.") == "":
		source.Kind = "cidr"
		source.CIDR, err = ParseCIDR(field, s)
	case strings.ContainsAny(s, ":.*"):
		err = fmt.Errorf("%s is not a source: write TEAM, TEAM/SERVICE, all-teams, teams:SELECTOR, namespace:NAME, an address or range, nodes, api-server, cilium-ingress or any. Ports go on the target", problem.Quote(s))
	default:
		source, err = ParsePath(s)
	}
	return source, err
}

// ParsePath reads a team, or one of its services.
func ParsePath(s string) (_ Source, err error) {
	parts := strings.Split(s, "/")
	for i := range parts {
		parts[i], err = ParseName(problem.Quote(s), parts[i])
		if err != nil {
			return Source{}, err
		}
	}
	switch len(parts) {
	case 1:
		return Source{Kind: "team", Team: parts[0]}, nil
	case 2:
		return Source{Kind: "service", Team: parts[0], Service: parts[1]}, nil
	case 3:
		return Source{Kind: "service", Team: parts[0], Namespace: parts[1], Service: parts[2]}, nil
	}
	return Source{}, fmt.Errorf("%s has too many parts: write TEAM, TEAM/SERVICE or TEAM/NAMESPACE/SERVICE", problem.Quote(s))
}

func parseNamespace(field, s string) (source Source, err error) {
	name, pods, narrowed := strings.Cut(s, "/")
	source.Kind = "namespace"
	source.Namespace, err = ParseName(field, name)
	if err == nil && narrowed {
		source.Pods, err = parsePods(pods)
	}
	return source, err
}

// ParseTeams checks a selector of teams. The server decides how it is spelled.
func ParseTeams(s string) (string, error) {
	s = strings.TrimSpace(s)
	if s == "*" {
		return s, nil
	}
	parsed, err := labels.Parse(s)
	if err != nil || parsed.Empty() || strings.ContainsAny(s, ":\x00") {
		return "", fmt.Errorf("%s is not a selector of teams: write labels such as tier=web, tier!=web or 'tier in (web,api)', or * for every team", problem.Quote(s))
	}
	return s, nil
}

// parsePods checks the labels that narrow a namespace.
func parsePods(s string) (string, error) {
	set, err := labels.ConvertSelectorToLabelsMap(s)
	if err != nil || len(set) != strings.Count(s, ",")+1 {
		return "", fmt.Errorf("%s is not a list of pod labels: write each key once, as in namespace:monitoring/app=prometheus. Ports go on the target", problem.Quote(s))
	}
	return set.String(), nil
}
