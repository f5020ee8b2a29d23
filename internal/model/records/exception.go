package records

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// SourceKind says what kind of caller an exception allows.
type SourceKind string

// The kinds of source.
const (
	FromAny  SourceKind = "any"
	FromTeam SourceKind = "team"
	// FromTeams is the teams that a selector matches.
	FromTeams     SourceKind = "teams"
	FromService   SourceKind = "service"
	FromNamespace SourceKind = "namespace"
	FromCIDR      SourceKind = "cidr"
	FromNodes     SourceKind = "nodes"
	// FromAPIServer is the API server's calls to webhooks and aggregated APIs.
	FromAPIServer SourceKind = "api-server"
	// FromCiliumIngress is Cilium's own Ingress and Gateway controller.
	FromCiliumIngress SourceKind = "cilium-ingress"
)

// Source is the calling end of an exception. Only the fields of its kind are set.
type Source struct {
	Kind      SourceKind
	Team      string
	Namespace string
	Service   string
	CIDR      string
	// Teams is a team selector.
	Teams string
	// Pods narrows a namespace to the pods with these labels, as ParsePods spells them. It may be empty.
	Pods string
}

// PodLabels returns Pods as a selector, or nil.
func (s Source) PodLabels() map[string]string {
	if s.Pods == "" {
		return nil
	}
	selector := map[string]string{}
	for pair := range strings.SplitSeq(s.Pods, ",") {
		key, value, _ := strings.Cut(pair, "=")
		selector[key] = value
	}
	return selector
}

// Exception lets a source reach a target on some ports.
type Exception struct {
	ID     string
	Source Source
	Target Target
	Terms
	CreatedBy string
	// Offered says that an admin of the target's team made it. It counts against that team's limits, and not the source's.
	Offered bool
	State   State
	// Pending is an edit of approved terms that waits for a decision.
	Pending *Terms
	// RequestedBy lists the members who sent the latest request, or an edit of it. None of them may approve it.
	RequestedBy []string
	// DecidedBy and DecisionNote are of the latest decision, unless a system admin has changed the exception since.
	DecidedBy    string
	DecisionNote string
	// Signoff is nil until the exception is approved, and if it is not known who did that.
	Signoff *Signoff
	// LastRequest may be nil although there was one: read it with Request.
	LastRequest *Request
	// Labels are notes, such as a ticket. Nothing that is allowed depends on them.
	Labels map[string]string
	// Suspension is nil unless someone has switched the exception off until it is resumed.
	Suspension *Suspension
	AppliedBy  string
	Meta
}

// Suspension says who suspended an exception, and why.
type Suspension struct {
	By     string
	At     time.Time
	Reason string
}

// AcrossTeams reports whether either end is a team selector.
func (e *Exception) AcrossTeams() bool { return e.Source.Kind == FromTeams || e.Target.ManyTeams() }

// NamedPodPorts returns the ports whose names are looked up in all of a team's pods. Those of a service are its own.
func (e *Exception) NamedPodPorts() []Port {
	if e.Target.Outside() || e.Target.Service != "" {
		return nil
	}
	_, named := SplitNamed(e.Ports)
	return named
}

// State says whether an exception has been approved.
type State string

// Only an approved exception allows connections.
const (
	Approved  State = "approved"
	Requested State = "requested"
	Declined  State = "declined"
)

// AwaitsDecision reports whether there is something to approve or decline.
func (e *Exception) AwaitsDecision() bool { return e.State == Requested || e.Pending != nil }

// IfApproved returns a copy of the exception as it will be if what waits is approved.
func (e *Exception) IfApproved() *Exception {
	next := *e
	next.State = Approved
	next.Pending = nil
	if e.Pending != nil {
		next.Terms = *e.Pending
	}
	return &next
}

// Terms are the parts of an exception that can be edited.
type Terms struct {
	// Ports is sorted. Empty means every port that the target service declares, or outside the teams every port.
	Ports     []Port
	Reason    string
	ExpiresAt *time.Time
}

// Key implements Record.
func (e *Exception) Key() Key { return Key{KindException, e.ID} }

func (e *Exception) links() []link {
	links := []link{targetLink(e.Target)}
	for _, team := range e.endTeams() {
		links = append(links, link{byEitherTeam, team})
	}
	if e.NamedPodPorts() != nil {
		links = append(links, link{index: byNamedPort})
	}
	switch e.Source.Kind {
	case FromTeams:
		links = append(links, link{bySourceTeams, selectorKey(e.Source.Teams)})
	case FromTeam:
		links = append(links, link{bySourceTeam, e.Source.Team})
	case FromService, FromNamespace:
		links = append(links, link{bySourceNamespace, e.Source.Namespace + "/" + e.Source.Service})
	case FromNodes, FromAPIServer, FromCiliumIngress:
		links = append(links, link{index: bySourceNodes})
	case FromAny, FromCIDR:
	}
	return links
}

func (e *Exception) teams(s *Snapshot) []string {
	teams := teamOrNone(e.Target.Team)
	if e.Source.Team != "" {
		return append(teams, e.Source.Team)
	}
	if owner := s.Owner(e.Source.Namespace); owner != nil && e.Source.Kind == FromNamespace {
		return append(teams, owner.Name)
	}
	return teams
}

func (e *Exception) configSource() string { return e.AppliedBy }

func (e *Exception) removeDependents(d *Draft) {
	removeAll(d, linked[*Acknowledgement](d.Snapshot, link{byAcknowledgedException, e.ID}, ""))
}

// Expired reports whether the terms have expired.
func (t Terms) Expired(now time.Time) bool {
	return t.ExpiresAt != nil && !t.ExpiresAt.After(now)
}

// Equal reports whether two terms are the same.
func (t Terms) Equal(o Terms) bool {
	return t.SameExpiry(o) && t.Reason == o.Reason && slices.Equal(t.Ports, o.Ports)
}

// SameExpiry reports whether two terms end at the same time, or both never.
func (t Terms) SameExpiry(o Terms) bool { return sameTime(t.ExpiresAt, o.ExpiresAt) }

func sameTime(a, b *time.Time) bool { return a == b || a != nil && b != nil && a.Equal(*b) }

// Fingerprint changes with the source, the target, the ports and the expiry.
func (e *Exception) Fingerprint() string {
	text := e.InWords()
	if e.ExpiresAt != nil {
		text += fmt.Sprint(" until ", e.ExpiresAt.UnixMicro())
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Duplicates reports whether e and o are different exceptions with the same source, target and ports.
func (e *Exception) Duplicates(o *Exception) bool {
	return e.ID != o.ID && e.Source == o.Source && e.Target == o.Target && slices.Equal(e.Ports, o.Ports)
}

// InWords describes the source, such as "team shop" or "shop/web".
func (s Source) InWords() string {
	switch s.Kind {
	case FromAny:
		return "anyone"
	case FromNodes:
		return "the nodes"
	case FromAPIServer:
		return "the API server"
	case FromCiliumIngress:
		return "Cilium's Ingress"
	case FromTeam:
		return "team " + s.Team
	case FromTeams:
		return TeamsInWords(s.Teams)
	case FromNamespace:
		if s.Pods != "" {
			return "pods with " + s.Pods + " in namespace " + s.Namespace
		}
		return "namespace " + s.Namespace
	case FromService:
		return s.Namespace + "/" + s.Service
	case FromCIDR:
		return s.CIDR
	}
	return string(s.Kind)
}

// InWords describes what the exception allows, such as "from team shop to payments/ledger on 80/TCP".
func (e *Exception) InWords() string {
	return fmt.Sprintf("from %s to %s on %s", e.Source.InWords(), e.Target.InWords(), e.PortsInWords())
}

// PortsInWords lists the ports, such as "80/TCP, 53/UDP".
func (t Terms) PortsInWords() string {
	return cmp.Or(strings.Join(convertAll(t.Ports, Port.String), ", "), "all its ports")
}
