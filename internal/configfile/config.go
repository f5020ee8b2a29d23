// Package configfile is the file in which records are exported and applied: its fields, a
// strict reader and a stable writer. It knows the shape of a value, and leaves it to package app
// to decide whether the value is allowed.
//
// A new section is a field of File. The reader uses these tags: `yaml` names the key,
// `oneof` lists its values, and `is` says "required", "text" (may be empty) or "nullable".
package configfile

import (
	"iter"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// Version is that of the format.
const Version = 1

// File is all the documents of a file. In every entry, nil or "" is a field left out.
type File struct {
	Version int32 `yaml:"version,omitempty"`
	// Source is the config source: the name under which the file is applied.
	Source           string      `yaml:"source,omitempty"`
	TakeOver         TakeOver    `yaml:"take_over,omitempty"`
	Origin           *Origin     `yaml:"exported,flow,omitempty"`
	Settings         *Settings   `yaml:"settings,omitempty"`
	Guardrails       *Guardrails `yaml:"guardrails,omitempty"`
	Admission        `yaml:",inline"`
	Teams            []Team            `yaml:"teams"`
	Retired          []Retired         `yaml:"retired_namespaces,omitempty"`
	Exceptions       []Exception       `yaml:"exceptions"`
	Acknowledgements []Acknowledgement `yaml:"acknowledgements,omitempty"`
	Channels         []Channel         `yaml:"channels,omitempty"`
	Tests            []Test            `yaml:"tests,omitempty"`

	// Exported says that the file began as an export, and is whole.
	Exported bool     `yaml:"-"`
	Warnings []string `yaml:"-"`
}

// Admission is the lists that a team has, and that the file has for all teams.
type Admission struct {
	Rules          []Rule     `yaml:"rules,omitempty"`
	Bundles        []Bundle   `yaml:"bundles,omitempty"`
	ApprovedImages []Approval `yaml:"approved_images,omitempty"`
}

// Each yields the entries of one of those lists with their team, which is "" at the top of the file.
func Each[E any](f *File, list func(Admission) []E) iter.Seq2[string, E] {
	return func(yield func(string, E) bool) {
		for _, team := range append([]Team{{Admission: f.Admission}}, f.Teams...) {
			for _, entry := range list(team.Admission) {
				if !yield(team.Name, entry) {
					return
				}
			}
		}
	}
}

// Settings hold for the whole cluster.
type Settings struct {
	At               `yaml:"-"`
	IsolationEnabled *bool  `yaml:"isolation_enabled"`
	NodePorts        string `yaml:"node_ports" oneof:"open closed"`
	// PlatformNamespaces points to nil for null.
	PlatformNamespaces *Names       `yaml:"platform_namespaces" is:"nullable"`
	TeamAdminsApprove  *bool        `yaml:"team_admins_approve"`
	Plugin             string       `yaml:"plugin" oneof:"auto cilium calico kube-router ovn antrea aws-vpc-cni generic"`
	AdminTier          *bool        `yaml:"admin_tier"`
	BlockedRanges      List[string] `yaml:"blocked_ranges,flow"`
	// ClusterDNS points to nil for null.
	ClusterDNS       *Names `yaml:"cluster_dns" is:"nullable"`
	RequireReason    *bool  `yaml:"require_reason"`
	MaxExceptionDays *Days  `yaml:"max_exception_days"`
}

// Days is a limit in days. Unlike other numbers it can be 0, for no limit.
type Days int32

func (d *Days) fromScalar(text string) error {
	if text == "0" {
		return nil
	}
	days, err := parseNumber(text)
	*d = Days(days)
	return err
}

// Names is a list for which null and [] mean different things.
type Names []string

// List is a list for which being left out, as nil, and [] mean different things.
type List[E any] []E

// IsZero makes the writer leave out only nil.
func (l List[E]) IsZero() bool { return l == nil }

// Labels differ when they are left out, as nil, and {}.
type Labels map[string]string

// IsZero makes the writer leave out only nil.
func (l Labels) IsZero() bool { return l == nil }

// Team is a team with the records that it holds.
type Team struct {
	At          `yaml:"-"`
	Name        string `yaml:"name" is:"required"`
	DisplayName *Text  `yaml:"display_name,omitempty" is:"text"`
	Isolation   Switch `yaml:"isolation,omitempty"`
	// InitialIsolation counts only when the file creates the team.
	InitialIsolation Switch          `yaml:"initial_isolation,omitempty"`
	NodePorts        string          `yaml:"node_ports,omitempty" oneof:"inherit open closed"`
	Egress           string          `yaml:"egress,omitempty" oneof:"open restricted"`
	AdmitPlatform    *bool           `yaml:"admit_platform,omitempty"`
	AdmitOwnTeam     *bool           `yaml:"admit_own_team,omitempty"`
	Labels           Labels          `yaml:"labels,flow,omitempty"`
	Adopt            bool            `yaml:"adopt,omitempty"`
	Namespaces       List[Namespace] `yaml:"namespaces,omitempty"`
	Patterns         List[string]    `yaml:"namespace_patterns,flow,omitempty"`
	Services         []Service       `yaml:"services,omitempty"`
	Members          []Member        `yaml:"members,omitempty"`
	Admission        `yaml:",inline"`
}

// OnlyNamed reports whether the entry states nothing about the team itself.
func (t Team) OnlyNamed() bool {
	return t.DisplayName == nil && t.Isolation == "" && t.NodePorts == "" && t.Egress == "" && t.Namespaces == nil && t.Patterns == nil &&
		t.AdmitPlatform == nil && t.AdmitOwnTeam == nil && t.Labels == nil
}

// Namespace may be written as just its name.
type Namespace struct {
	Name   string `yaml:"name" is:"required"`
	Origin string `yaml:"origin" oneof:"created adopted"`
}

// Service is a service's record.
type Service struct {
	At        `yaml:"-"`
	Name      string            `yaml:"name" is:"required"`
	Namespace string            `yaml:"namespace"`
	Selector  map[string]string `yaml:"selector,omitempty"`
	Ports     ServicePorts      `yaml:"ports,omitempty"`
	Strict    *bool             `yaml:"strict,omitempty"`
}

// Member gives a user or group a role.
type Member struct {
	At   `yaml:"-"`
	Kind string `yaml:"kind" is:"required" oneof:"user group"`
	Name Text   `yaml:"name" is:"required"`
	Role string `yaml:"role" is:"required" oneof:"viewer editor admin"`
}

// Retired is a namespace that has left its team.
type Retired struct {
	At            `yaml:"-"`
	Name          string `yaml:"name" is:"required"`
	FormerTeam    string `yaml:"former_team,omitempty"`
	Origin        string `yaml:"origin" oneof:"created adopted matched"`
	Isolation     Switch `yaml:"isolation,omitempty"`
	NodePorts     string `yaml:"node_ports,omitempty" oneof:"inherit open closed"`
	Egress        string `yaml:"egress,omitempty" oneof:"open restricted"`
	AdmitPlatform *bool  `yaml:"admit_platform,omitempty"`
}

// Exception is an approved exception.
type Exception struct {
	At        `yaml:"-"`
	Source    Source     `yaml:"source,flow" is:"required"`
	Target    Target     `yaml:"target,flow" is:"required"`
	Ports     Ports      `yaml:"ports"`
	Reason    Text       `yaml:"reason,omitempty" is:"text"`
	ExpiresAt *time.Time `yaml:"expires_at,omitempty" is:"nullable"`
	Labels    Labels     `yaml:"labels,flow,omitempty"`
	// InsideTeam accepts both ends in one team although that traffic is allowed anyway. It is not stored.
	InsideTeam bool `yaml:"inside_team,omitempty"`
}

// Source is the calling end of an exception.
type Source struct {
	Kind      string `yaml:"kind" is:"required" oneof:"any team teams service namespace cidr nodes api-server cilium-ingress"`
	Team      string `yaml:"team,omitempty"`
	Namespace string `yaml:"namespace,omitempty"`
	Service   string `yaml:"service,omitempty"`
	CIDR      string `yaml:"cidr,omitempty"`
	Teams     string `yaml:"teams,omitempty"`
	Pods      string `yaml:"pods,omitempty"`
}

// ParseSource reads a source that is written as one word, as those of a test's Only are. Field is for the error.
func ParseSource(field, text string) (Source, error) {
	s, err := syntax.ParseSource("", text)
	if err != nil {
		return Source{}, problem.Field(field, "{reason}", err)
	}
	return Source(s), nil
}

// Target is the called end of an exception.
type Target struct {
	Kind      string `yaml:"kind,omitempty" oneof:"team teams service cidr domain internet api-server namespace"`
	Team      string `yaml:"team,omitempty"`
	Namespace string `yaml:"namespace,omitempty"`
	Service   string `yaml:"service,omitempty"`
	CIDR      string `yaml:"cidr,omitempty"`
	Domain    string `yaml:"domain,omitempty"`
	Teams     string `yaml:"teams,omitempty"`
}

// Acknowledgement accepts a finding.
type Acknowledgement struct {
	At        `yaml:"-"`
	Code      string     `yaml:"code" is:"required"`
	Namespace string     `yaml:"namespace,omitempty"`
	Object    Text       `yaml:"object" is:"required"`
	Severity  string     `yaml:"severity" is:"required" oneof:"critical warning info"`
	Reason    Text       `yaml:"reason" is:"required"`
	ExpiresAt *time.Time `yaml:"expires_at,omitempty" is:"nullable"`
}

// Test says that a connection must be allowed, or must be blocked. With Only it says that nobody else reaches the target.
type Test struct {
	At     `yaml:"-"`
	Name   Text   `yaml:"name,omitempty"`
	Source string `yaml:"source,omitempty"`
	Target string `yaml:"target" is:"required"`
	// Port may be left out with Only, for every port.
	Port     Port   `yaml:"port,omitempty"`
	Protocol string `yaml:"protocol,omitempty"`
	Expect   string `yaml:"expect,omitempty" oneof:"allowed blocked"`
	// Only takes the place of Source and Expect. It is empty, and not nil, for nobody.
	Only List[string] `yaml:"only,flow,omitempty"`
}

func (t *Test) check() error {
	switch {
	case t.Only != nil && (t.Source != "" || t.Expect != ""):
		return problem.Field("only", "a test has either source and expect, or only: remove one of them")
	case t.Only != nil && t.Protocol != "" && t.Port.Port == 0:
		return problem.Field("protocol", "it needs a port: give one, or remove the protocol to test every port")
	case t.Only != nil:
		return nil
	case t.Source == "":
		return missing("source")
	case t.Port.Port == 0:
		return missing("port")
	case t.Expect == "":
		return missing("expect")
	}
	return nil
}
