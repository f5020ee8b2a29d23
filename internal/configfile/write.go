package configfile

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// An export starts and ends with comments, so that truncation can be detected, and
// entries can still be added at its end.
const (
	exportHeader = "# Exported by Bulkhead."
	exportFooter = "# end of export"
)

// Export writes the records as a file, the full backup. It depends on neither their ids and history nor
// the cluster. Requests are left out: they open nothing, and a file must not approve them.
func Export(w io.Writer, s *records.Snapshot) error {
	f := selection{s, func(r records.Record) bool { return !namesAnID(r) }}.lists()
	f.Version, f.Settings, f.Guardrails = Version, new(settingsOf(s.Settings())), new(guardrailsOf(s.Guardrails()))
	return writeExport(w, incidentComments(s), f)
}

// incidentComments names what a restore to a new install would open, since no file holds it.
func incidentComments(s *records.Snapshot) []byte {
	var lines []string
	for q := range s.Quarantines("") {
		lines = append(lines, "#   the "+records.InWords(q)+"\n")
	}
	for e := range s.Exceptions("") {
		if e.Suspension != nil {
			lines = append(lines, "#   the suspension of the "+records.InWords(e)+"\n")
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return []byte("# No file holds these. After a restore to a new install, start them again:\n" + strings.Join(lines, ""))
}

// namesAnID is true for the acknowledgement of a finding about an exception, whose id no restore keeps.
func namesAnID(r records.Record) bool {
	a, ok := r.(*records.Acknowledgement)
	return ok && a.ExceptionID() != ""
}

// selection is the records that an export writes.
type selection struct {
	*records.Snapshot
	includes func(records.Record) bool
}

// lists returns a file without its settings and guardrails.
func (x selection) lists() File {
	f := File{Admission: x.admissionOf("")}
	for t := range x.Teams("") {
		team := Team{Name: t.Name}
		if x.includes(t) {
			team = teamOf(t)
		}
		team.Admission = x.admissionOf(t.Name)
		team.Services, team.Members = entries(x, x.ServicesOf(t.Name), serviceOf), entries(x, x.MembersOf(t.Name, ""), memberOf)
		slices.SortFunc(team.Members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
		if !reflect.DeepEqual(team, Team{Name: t.Name}) {
			f.Teams = append(f.Teams, team)
		}
	}
	for r := range x.AllRetired() {
		if r.Disposition != records.Release {
			f.Retired = append(f.Retired, retiredOf(r))
		}
	}
	approved := slices.DeleteFunc(slices.Collect(x.Exceptions("")), func(e *records.Exception) bool { return e.State != records.Approved })
	slices.SortFunc(approved, compareExceptions)
	f.Exceptions = entries(x, slices.Values(approved), x.exceptionOf)
	f.Acknowledgements = entries(x, x.Acknowledgements(""), acknowledgementOf)
	f.Channels = entries(x, x.Channels(""), channelOf)
	return f
}

// exceptionOf marks an exception inside one team, so that another install accepts it even if it has no effect there.
func (x selection) exceptionOf(e *records.Exception) Exception {
	entry := exceptionOf(e)
	teams := x.TeamsOf(e)
	entry.InsideTeam = len(teams) == 2 && teams[0] == teams[1]
	return entry
}

func entries[R records.Record, E any](x selection, all iter.Seq[R], entryOf func(R) E) (list []E) {
	for r := range all {
		if x.includes(r) {
			list = append(list, entryOf(r))
		}
	}
	return list
}

func compareExceptions(a, b *records.Exception) int {
	ends := func(e *records.Exception) []string {
		s, t := e.Source, e.Target
		return []string{t.Team, t.Namespace, t.Service, string(t.Kind), t.Value(), t.Teams, string(s.Kind), s.Team, s.Namespace, s.Service, s.CIDR, s.Teams, s.Pods}
	}
	never := &time.Time{}
	return cmp.Or(slices.Compare(ends(a), ends(b)), slices.CompareFunc(a.Ports, b.Ports, records.Port.Compare),
		cmp.Or(a.ExpiresAt, never).Compare(*cmp.Or(b.ExpiresAt, never)), strings.Compare(a.Reason, b.Reason))
}

// suspended and quarantine are shown in a review, and no file holds them. They leave out who acted and when,
// which differs between a dry run and its write.
type (
	suspended struct {
		Exception  `yaml:",inline"`
		Suspension suspension `yaml:"suspended,flow"`
	}
	suspension struct {
		Reason Text `yaml:"reason"`
	}
	quarantine struct {
		Team      string            `yaml:"team"`
		Namespace string            `yaml:"namespace,omitempty"`
		Service   string            `yaml:"service,omitempty"`
		Selector  map[string]string `yaml:"selector,omitempty"`
		Reason    Text              `yaml:"reason"`
	}
)

// Show returns one record as an export has it, or "" for nil. A team comes without the records that it holds.
// It also shows a quarantine and a suspension, which an export leaves out.
func Show(r records.Record) string {
	entry := Entry(r)
	if entry == nil {
		return ""
	}
	return string(marshal(entry))
}

// Entry returns the value that Show prints, or nil.
func Entry(r records.Record) (entry any) {
	switch r := r.(type) {
	case *records.Settings:
		entry = settingsOf(r)
	case *records.Guardrails:
		entry = guardrailsOf(r)
	case *records.Rule:
		entry = ruleOf(r)
	case *records.Bundle:
		entry = bundleOf(r)
	case *records.Approval:
		entry = approvalOf(r)
	case *records.Team:
		entry = teamOf(r)
	case *records.Retired:
		entry = retiredOf(r)
	case *records.Service:
		entry = serviceOf(r)
	case *records.Member:
		entry = memberOf(r)
	case *records.Exception:
		entry = exceptionOf(r)
		if r.Suspension != nil {
			entry = suspended{exceptionOf(r), suspension{Text(r.Suspension.Reason)}}
		}
	case *records.Quarantine:
		entry = quarantine{r.Team, r.Namespace, r.Service, r.Selector, Text(r.Reason)}
	case *records.Acknowledgement:
		entry = acknowledgementOf(r)
	case *records.Channel:
		entry = channelOf(r)
	case *records.Install: // No file holds it.
	}
	return entry
}

func marshal(v any) []byte {
	var text bytes.Buffer
	// Entries always marshal.
	dumper, _ := yaml.NewDumper(&text, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	_ = dumper.Dump(v)
	_ = dumper.Close()
	return text.Bytes()
}

func settingsOf(s *records.Settings) Settings {
	return Settings{
		IsolationEnabled: &s.IsolationEnabled, NodePorts: string(s.NodePorts),
		PlatformNamespaces: new(Names(s.PlatformNamespaces)), TeamAdminsApprove: &s.TeamAdminsApprove,
		Plugin: string(s.PluginOrAuto()), AdminTier: &s.AdminTier,
		BlockedRanges: append(List[string]{}, s.BlockedRanges...), ClusterDNS: new(Names(s.ClusterDNS)),
		RequireReason: &s.RequireReason, MaxExceptionDays: new(Days(s.MaxExceptionDays)),
	}
}

func teamOf(t *records.Team) Team {
	team := Team{
		Name: t.Name, DisplayName: new(Text(t.DisplayName)), Isolation: Switch(t.Isolation), NodePorts: string(t.NodePorts),
		Egress: string(t.Egress.OrOpen()), Namespaces: List[Namespace]{}, Patterns: append(List[string]{}, t.Patterns...),
		AdmitPlatform: new(!t.BlocksPlatform), AdmitOwnTeam: new(!t.BlocksOwnTeam), Labels: Labels{},
	}
	maps.Copy(team.Labels, t.Labels)
	for _, n := range t.Namespaces {
		if n.Origin != records.Matched {
			team.Namespaces = append(team.Namespaces, Namespace{n.Name, string(n.Origin)})
		}
	}
	return team
}

func retiredOf(r *records.Retired) Retired {
	return Retired{
		Name: r.Name, FormerTeam: r.FormerTeam, Origin: string(r.Origin),
		Isolation: Switch(r.Isolation), NodePorts: string(r.NodePorts), Egress: string(r.Egress.OrOpen()), AdmitPlatform: new(!r.BlocksPlatform),
	}
}

func serviceOf(s *records.Service) Service {
	service := Service{Name: s.Name, Namespace: s.Namespace, Selector: s.Selector, Strict: new(s.Strict)}
	for _, p := range s.Ports {
		service.Ports = append(service.Ports, ServicePort{p.Port.Port, p.Protocol, p.TargetPort})
	}
	return service
}

func memberOf(m *records.Member) Member {
	return Member{Kind: string(m.Kind), Name: Text(m.Name), Role: string(m.Role)}
}

func exceptionOf(e *records.Exception) Exception {
	s, t := e.Source, e.Target
	exception := Exception{
		Source: Source{Kind: string(s.Kind), Team: s.Team, Namespace: s.Namespace, Service: s.Service, CIDR: s.CIDR, Teams: s.Teams, Pods: s.Pods},
		Target: Target{Kind: string(t.Kind), Team: t.Team, Namespace: t.Namespace, Service: t.Service, CIDR: t.CIDR, Domain: t.Domain, Teams: t.Teams},
		Reason: Text(e.Reason), ExpiresAt: e.ExpiresAt,
	}
	if len(e.Labels) > 0 {
		exception.Labels = e.Labels
	}
	for _, p := range e.Ports {
		exception.Ports = append(exception.Ports, ExceptionPort{Port: p.Port, EndPort: p.EndPort, Name: p.Named, Protocol: p.Protocol})
	}
	return exception
}

func acknowledgementOf(a *records.Acknowledgement) Acknowledgement {
	return Acknowledgement{Code: a.Code, Namespace: a.Namespace, Object: Text(a.Object), Severity: string(a.Severity), Reason: Text(a.Reason), ExpiresAt: a.ExpiresAt}
}
