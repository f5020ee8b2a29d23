package notation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// IsTargetKind reports whether a word alone stands for a kind of target, and not for a team.
func IsTargetKind(word string) bool {
	return word == string(api.TargetKindInternet) || word == string(api.TargetKindAPIServer) || word == AllTeams
}

// isPrefix reports whether a word before a colon says what kind of value follows.
func isPrefix(word string) bool {
	return slices.Contains([]string{"kind", "team", "teams", "cidr", "domain", "namespace", "ns"}, word)
}

// Outside reports whether a target is outside the teams.
func Outside(t api.Target) bool {
	return t.Kind != "" && t.Kind != api.TargetKindTeam && t.Kind != api.TargetKindService && t.Kind != api.TargetKindTeams
}

// isNumbers reports whether s is a list of single ports. A port's name or a range could also be the name of a namespace.
func isNumbers(s string) bool {
	return !slices.ContainsFunc(strings.Split(s, ","), func(item string) bool {
		_, err := parsePort(item)
		return err != nil
	})
}

// ParseTarget reads a team, a service, all-teams, teams:SELECTOR, cidr:RANGE, domain:NAME, namespace:NAME, internet or api-server,
// and after a colon its ports. With only port numbers after it, a word such as domain is a team's name.
func ParseTarget(s string) (target api.Target, ports []api.Port, err error) {
	word, rest, more := strings.Cut(s, ":")
	var tail string
	switch prefixed := more && !isNumbers(rest); {
	case prefixed && word == "kind":
		target, tail, err = parseKind(rest)
	case prefixed && word == "team":
		word, tail = cutAtColon(rest)
		target.Team, err = syntax.ParseName("target", word)
	case IsTargetKind(word), prefixed && isPrefix(word):
		target, tail, err = parseKind(s)
	case strings.Contains(s, "://"):
		// The URL is not quoted, since it may hold a password or a token.
		err = errors.New("a URL is not a target: write its host and port, as in domain:api.example.com:443")
	case strings.ContainsAny(word, ".*[") || strings.Contains(rest, ":"):
		err = fmt.Errorf("%s is not a target: outside the teams, write its kind first, as in domain:api.example.com:443 or cidr:203.0.113.0/24:443", problem.Quote(s))
	default:
		word, tail = cutAtColon(s)
		target, err = parsePath(word)
	}
	if err == nil && tail != "" {
		ports, err = ParsePorts(tail[1:])
	}
	if named := slices.IndexFunc(ports, func(p api.Port) bool { return p.Name != "" }); named >= 0 && Outside(target) {
		err = fmt.Errorf("%s is not a port outside the teams, where names are not looked up: write its number", problem.Quote(ports[named].Name))
	}
	return target, ports, err
}

// cutAtColon leaves the colon in the tail, so that an empty list of ports is not taken for none.
func cutAtColon(s string) (head, tail string) {
	head, _, _ = strings.Cut(s, ":")
	return head, s[len(head):]
}

func parseKind(s string) (t api.Target, tail string, err error) {
	kind, tail := cutAtColon(s)
	rest := strings.TrimPrefix(tail, ":")
	t.Kind = api.TargetKind(kind)
	switch kind {
	case "internet", "api-server":
	case AllTeams:
		t = api.Target{Teams: "*"}
	case "teams":
		t.Kind = ""
		t.Teams, tail = cutAtColon(rest)
		t.Teams, err = syntax.ParseTeams(t.Teams)
	case "cidr":
		t.Cidr, tail, err = parseRange(rest)
	case "domain":
		// The whole of a URL is passed on, for the advice on what to type.
		t.Domain, tail = cutAtColon(rest)
		if strings.HasPrefix(tail, "://") || strings.Contains(tail, "@") {
			t.Domain, tail = rest, ""
		}
		t.Domain, err = syntax.ParseDomain("target", t.Domain)
	case "namespace", "ns":
		t.Kind = api.TargetKindNamespace
		t.Namespace, tail = cutAtColon(rest)
		t.Namespace, err = syntax.ParseName("target", t.Namespace)
	default:
		err = fmt.Errorf("%s is not a kind of target: use all-teams, teams, cidr, domain, namespace, internet or api-server", problem.Quote(kind))
	}
	return t, tail, err
}

func parseRange(s string) (cidr, tail string, err error) {
	cidr, tail = cutAtColon(s)
	address, _, hasLength := strings.Cut(s, "/")
	switch inside, after, closed := strings.Cut(s, "]"); {
	case strings.HasPrefix(s, "[") && closed && (after == "" || after[0] == ':'):
		cidr, tail = inside[1:], after
	case strings.Contains(cidr, ".") || tail == "":
	case hasLength:
		_, tail = cutAtColon(s[len(address):])
		cidr = strings.TrimSuffix(s, tail)
	default:
		// Its last part could be meant as a port, and every port of another address would be allowed.
		return "", "", fmt.Errorf("%s is not a range: write an IPv6 address in brackets, as in cidr:[2001:db8::7]:443", problem.Quote(s))
	}
	cidr, err = syntax.ParseCIDR("target", cidr)
	return cidr, tail, err
}

// Target is the inverse of ParseTarget.
func Target(t api.Target, ports []api.Port) string {
	var s string
	switch value := cmp.Or(t.Cidr, t.Domain, t.Namespace); {
	case t.Teams != "" && isNumbers(t.Teams):
		s = "kind:" + Teams(t.Teams)
	case t.Teams != "":
		s = Teams(t.Teams)
	case !Outside(t):
		s = path(t.Team, t.Namespace, t.Service)
		if IsTargetKind(s) || isPrefix(s) && len(ports) > 0 && !isNumbers(Ports(ports)) {
			s = "team:" + s
		}
	case value == "":
		s = string(t.Kind)
	case isNumbers(value):
		s = "kind:" + string(t.Kind) + ":" + value
	default:
		s = string(t.Kind) + ":" + value
	}
	if len(ports) > 0 {
		s += ":" + Ports(ports)
	}
	return s
}

func path(team, namespace, service string) string {
	for _, part := range []string{namespace, service} {
		if part != "" {
			team += "/" + part
		}
	}
	return team
}
