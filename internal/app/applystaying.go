package app

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file names what an apply leaves in force although the file does not list it. It reads the finished draft.

const maxStaying = 500

// staying is a record that is in force and not in the file.
type staying struct {
	records.Record
	name string
	// owned says that prune would delete it.
	owned bool
	// overlap is how an exception relates to that of the file on line.
	overlap overlap
	line    int
}

// showStaying adds what stays to the reply: first what defeats an entry of the file, then quarantines and settings, then the other records.
func (a *applier) showStaying(shown *api.Applied) {
	all, settings := a.stayingRecords(), append(a.stayingQuarantines(), a.stayingSettings()...)
	var first, rest []api.StayingRecord
	var unexpected []string
	for i, s := range all {
		if i < maxStaying && s.overlap != apart {
			first = append(first, s.show())
		} else if i < maxStaying {
			rest = append(rest, s.show())
		}
		if s.overlap != apart || !s.owned {
			unexpected = append(unexpected, fmt.Sprintf("%s %s (%s)", s.Key().Kind, s.name, ownedBy(records.AppliedBy(s.Record))))
		}
	}
	shown.TotalLeftInForce = len(all) + len(settings)
	shown.LeftInForce = slices.Concat(first, settings, rest)[:min(shown.TotalLeftInForce, maxStaying)]
	// Programs that read only the warnings must not miss these.
	if len(unexpected) > 0 {
		shown.Warnings = append(shown.Warnings, "these records are not in the file, and stay in force until they are deleted: "+problem.Few(unexpected))
	}
	seemsDropped := func(s staying) bool { return records.AppliedBy(s.Record) == "" && a.file.Origin.Held(s.Record) }
	if a.prune && a.file.Origin != nil && !a.exportedHere && slices.ContainsFunc(all, seemsDropped) {
		shown.Warnings = append(shown.Warnings, fmt.Sprintf("this install did not export the file for source %s, so prune deletes only what an earlier apply made or took over", problem.Quote(a.source)))
	}
}

func (a *applier) stayingRecords() (all []staying) {
	covers, listed := a.coverage(), &extents{}
	for e := range a.Records.Exceptions("") {
		if a.lines[e.Key()] > 0 {
			listed.add(extentOf(a.Scope, e))
		}
	}
	for r, team := range ownable(a.Records) {
		stored := a.base.Get(r.Key())
		if stored == nil || a.lines[r.Key()] > 0 || !a.inForce(r) {
			continue
		}
		s := staying{Record: r, owned: a.owns(stored)}
		if e, ok := r.(*records.Exception); ok {
			s.overlap, s.line = a.closest(listed, e)
		}
		if s.owned || s.overlap != apart || covers(r, team) {
			s.name = nameOf(r)
			all = append(all, s)
		}
	}
	order := records.Kinds()
	slices.SortStableFunc(all, func(x, y staying) int {
		return cmp.Or(int(y.overlap-x.overlap), slices.Index(order[:], x.Key().Kind)-slices.Index(order[:], y.Key().Kind), cmp.Compare(x.name, y.name))
	})
	return all
}

// ownable yields the records that a config source can own, each with the team that it is in or leads into.
// An exception to a target outside the teams comes with its source's.
func ownable(s *records.Snapshot) iter.Seq2[records.Record, string] {
	return func(yield func(records.Record, string) bool) {
		for t := range s.Teams("") {
			if !yield(t, t.Name) || !yieldEach(s, s.MembersOf(t.Name, ""), yield) || !yieldEach(s, s.ServicesOf(t.Name), yield) {
				return
			}
		}
		_ = yieldEach(s, s.Rules(), yield) && yieldEach(s, s.Approvals(""), yield) && yieldEach(s, s.Bundles(), yield) &&
			yieldEach(s, s.Exceptions(""), yield) && yieldEach(s, s.Acknowledgements(""), yield) && yieldEach(s, s.Channels(""), yield)
	}
}

func yieldEach[R records.Record](s *records.Snapshot, all iter.Seq[R], yield func(records.Record, string) bool) bool {
	for r := range all {
		if !yield(r, append(s.TeamsOf(r), "")[0]) {
			return false
		}
	}
	return true
}

// inForce is false for what has no effect and cannot get one by itself, and for what no export lists.
func (a *applier) inForce(r records.Record) bool {
	if e, ok := r.(*records.Exception); ok && (e.State != records.Approved || e.Suspension != nil || e.Expired(a.Now)) {
		return false
	}
	if ack, ok := r.(*records.Acknowledgement); ok {
		return !ack.Expired(a.Now) && !a.Forgotten(ack.Namespace) && (ack.ExceptionID() == "" || ack.AppliedBy != "")
	}
	return matters(r, a.Forgotten)
}

// closest finds the file's exception that e is most likely the original of.
func (a *applier) closest(listed *extents, e *records.Exception) (best overlap, line int) {
	x := extentOf(a.Scope, e)
	for _, others := range listed.near(x) {
		for _, y := range others {
			how := x.against(y)
			if how == apart || how < best {
				continue
			}
			if at := a.lines[y.Key()]; how > best || at < line {
				best, line = how, at
			}
		}
	}
	return best, line
}

// isWhole reports whether the file began as an export, and so reads as everything that there is.
func (a *applier) isWhole() bool { return a.file.Exported || a.file.Origin != nil }

// holds reports whether a team's entry speaks for the team. One that only names another source's team does not.
func (a *applier) holds(entry configfile.Team) bool {
	owner := a.Records.Team(entry.Name).AppliedBy
	return !entry.OnlyNamed() || owner == "" || owner == a.source
}

// coverage returns a test of whether a reader of the file would expect to find a record of that team in it.
func (a *applier) coverage() func(r records.Record, team string) bool {
	f, held := a.file, sets.New[string]()
	for _, entry := range f.Teams {
		if a.holds(entry) {
			held.Insert(entry.Name)
		}
	}
	hasList := map[records.Kind]bool{
		records.KindRule: f.Rules != nil, records.KindBundle: f.Bundles != nil, records.KindApproval: f.ApprovedImages != nil,
		records.KindAcknowledgement: f.Acknowledgements != nil, records.KindChannel: f.Channels != nil,
	}
	// The export to commit never had the records of other sources.
	missing := func(r records.Record) bool {
		return a.isWhole() && a.lines[r.Key()] == 0 && (f.Origin == nil || records.AppliedBy(r) == "")
	}
	return func(r records.Record, team string) bool {
		switch {
		case held.Has(team), team == "" && hasList[r.Key().Kind]:
			return true
		case team == "", r.Key().Kind == records.KindTeam:
			return missing(r)
		}
		// A team that is missing stands for all that it holds.
		return missing(r) && !missing(a.Records.Team(team))
	}
}

func (s staying) show() api.StayingRecord {
	owner := records.AppliedBy(s.Record)
	shown := api.StayingRecord{Kind: api.AuditKind(s.Key().Kind), Name: s.name, AppliedBy: owner}
	if hashed, ok := s.Record.(interface{ ID() string }); ok {
		shown.ID = hashed.ID()
	} else if kind := s.Key().Kind; kind == records.KindException || kind == records.KindMember {
		shown.ID = s.Key().ID
	}
	switch s.overlap {
	case widerEnds:
		shown.Message = fmt.Sprintf("Its source or target is wider than that of the exception on line %d. ", s.line)
	case sameEnds:
		shown.Message = fmt.Sprintf("It has the source and target of the exception on line %d, with other terms. ", s.line)
	case overlapping:
		shown.Message = fmt.Sprintf("It overlaps the exception on line %d. ", s.line)
	case apart:
	}
	switch {
	case s.owned:
		shown.Message += "The file no longer lists it. To remove it, apply the file with prune."
	case owner != "":
		shown.Message += fmt.Sprintf("It belongs to source %s. To remove it, drop it from that source's file, and apply that with prune.", problem.Quote(owner))
	case s.Key().Kind == records.KindException:
		shown.Message += fmt.Sprintf("It was made by hand and no file owns it, so no apply deletes it. To remove it, delete it by hand, as with `bulkhead exceptions delete %s`.", shown.ID)
	default:
		shown.Message += "It was made by hand and no file owns it, so no apply deletes it. To remove it, delete it by hand."
	}
	return shown
}

// stayingSettings finds the fields that are not at their defaults and that the file leaves alone. An
// author who drops such a field may expect its default. Nothing remembers whether the file once had it.
func (a *applier) stayingSettings() (all []api.StayingRecord) {
	hasSection := map[records.Kind]bool{records.KindSettings: a.file.Settings != nil, records.KindGuardrails: a.file.Guardrails != nil}
	stays := func(kind records.Kind, name, subject, value, usual string) {
		all = append(all, api.StayingRecord{Kind: api.AuditKind(kind), Name: name,
			Message: fmt.Sprintf("The file leaves out %s, so it stays %s. For the default, state it as %s.", subject, value, usual)})
	}
	for _, s := range a.file.UnstatedSettings(a.Records) {
		if a.isWhole() || hasSection[s.Kind] {
			stays(s.Kind, s.Field, s.Field, s.Value, s.Default)
		}
	}
	for _, service := range a.keptStrict {
		stays(records.KindService, nameOf(service), "its field strict", "true", "false")
	}
	for _, entry := range a.file.Teams {
		team := a.Records.Team(entry.Name)
		if a.base.Team(entry.Name) == nil || !a.holds(entry) {
			continue
		}
		if entry.Isolation == "" && team.Isolation == records.IsolationOff {
			all = append(all, api.StayingRecord{Kind: api.AuditKindTeam, Name: team.Name, AppliedBy: team.AppliedBy,
				Message: "Its isolation is off, and the file leaves that as it is. To isolate the team, turn its switch on, or state `isolation: on`."})
		}
		if entry.Egress == "" && team.Egress == records.EgressRestricted {
			stays(records.KindTeam, team.Name, "its egress", string(team.Egress), string(records.EgressOpen))
		}
		if entry.AdmitPlatform == nil && team.BlocksPlatform {
			stays(records.KindTeam, team.Name, "its admit_platform", "false", "true")
		}
		if entry.AdmitOwnTeam == nil && team.BlocksOwnTeam {
			stays(records.KindTeam, team.Name, "its admit_own_team", "false", "true")
		}
		if entry.Labels == nil && len(team.Labels) > 0 {
			stays(records.KindTeam, team.Name, "its field labels", labels.Set(team.Labels).String(), "{}")
		}
		if entry.OnlyNamed() {
			continue
		}
		if entry.NodePorts == "" && team.NodePorts != records.NodePortsInherit {
			stays(records.KindTeam, team.Name, "its node_ports", string(team.NodePorts), string(records.NodePortsInherit))
		}
		if entry.Patterns == nil && len(team.Patterns) > 0 {
			stays(records.KindTeam, team.Name, "its namespace_patterns", "["+strings.Join(team.Patterns, ", ")+"]", "[]")
		}
	}
	return all
}
