package records

import (
	"cmp"
	"strings"
)

// TargetKind says what a target outside the teams is. It is empty for a target in the teams.
type TargetKind string

// The kinds of target.
const (
	ToTeams  TargetKind = ""
	ToCIDR   TargetKind = "cidr"
	ToDomain TargetKind = "domain"
	// ToInternet is the public addresses of both families.
	ToInternet  TargetKind = "internet"
	ToAPIServer TargetKind = "api-server"
	// ToNamespace is the pods of a namespace that is in no team.
	ToNamespace TargetKind = "namespace"
)

// Target is the called end of an exception: a service, a whole team, several teams, or with a Kind something
// outside the teams. Only the fields of its kind are set.
type Target struct {
	Team      string
	Namespace string
	Service   string
	// Teams is a team selector.
	Teams string
	Kind  TargetKind
	CIDR  string
	// Domain is in lower-case ASCII, without a final dot. It may start with "*.", which stands for one or more labels.
	Domain string
}

// Outside reports whether the target is outside the teams, so that only a restricted team needs an exception to it.
func (t Target) Outside() bool { return t.Kind != ToTeams }

// WholeTeam reports whether the target is every pod of the one team that it names.
func (t Target) WholeTeam() bool { return !t.Outside() && t.Service == "" && t.Teams == "" }

// ManyTeams reports whether the target is every pod of the teams that a selector matches.
func (t Target) ManyTeams() bool { return t.Teams != "" }

// OutsideTarget returns the target of a kind. Value is its range, domain or namespace, if the kind has one.
func OutsideTarget(kind TargetKind, value string) Target {
	t := Target{Kind: kind}
	switch kind {
	case ToCIDR:
		t.CIDR = value
	case ToDomain:
		t.Domain = value
	case ToNamespace:
		t.Namespace = value
	case ToTeams, ToInternet, ToAPIServer:
	}
	return t
}

// Value is the inverse of OutsideTarget. It is empty for a target in a team.
func (t Target) Value() string {
	if !t.Outside() {
		return ""
	}
	return cmp.Or(t.CIDR, t.Domain, t.Namespace)
}

// InWords describes the target, such as "team payments", "payments/ledger" or "the internet".
func (t Target) InWords() string {
	switch t.Kind {
	case ToTeams:
		if t.ManyTeams() {
			return TeamsInWords(t.Teams)
		}
		if t.WholeTeam() {
			return "team " + t.Team
		}
		return t.Namespace + "/" + t.Service
	case ToInternet:
		return "the internet"
	case ToAPIServer:
		return "the API server"
	case ToNamespace:
		return "namespace " + t.Namespace
	case ToCIDR, ToDomain:
	}
	return t.Value()
}

func targetLink(t Target) link {
	switch {
	case t.Outside():
		return link{byOutsideTarget, string(t.Kind) + "/" + t.Value()}
	case t.ManyTeams():
		return link{byTargetTeams, selectorKey(t.Teams)}
	case t.WholeTeam():
		return link{byTargetTeam, t.Team}
	}
	return link{byTargetService, t.Namespace + "/" + t.Service}
}

// DomainMatches reports whether a target's domain covers a name in the same form.
func DomainMatches(domain, name string) bool {
	suffix, wildcard := strings.CutPrefix(domain, "*")
	return domain == name || wildcard && strings.HasSuffix(name, suffix)
}
