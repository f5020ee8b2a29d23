package app

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file shows a draft's changes to the records, and ties a later write to what was shown.

// reviewed is what a reviewer is shown of a record. It leaves out ids, times and authors, which
// differ between a dry run and its write: a pipeline may review with one token and apply with another.
type reviewed struct {
	// Notes say what a config file cannot, such as that an exception is only requested.
	Notes []string
	Owner string
	Entry any
}

func review(r records.Record) (shown reviewed) {
	shown = reviewed{Owner: records.AppliedBy(r), Entry: configfile.Entry(r)}
	if e, ok := r.(*records.Exception); ok {
		shown.Notes = exceptionNotes(e)
	}
	if retired, ok := r.(*records.Retired); ok {
		shown.Notes = []string{"disposition: " + string(retired.Disposition)}
	}
	if install, ok := r.(*records.Install); ok {
		shown.Notes = []string{"resumed from marker: " + install.ResumedToken}
	}
	return shown
}

// reviewChange is review for both sides of a change.
func reviewChange(c records.Change) (before, after reviewed) {
	before, after = review(c.Before), review(c.After)
	if c.Key.Kind == records.KindChannel {
		before.Notes, after.Notes = channelNotes(c)
	}
	return before, after
}

func exceptionNotes(e *records.Exception) []string {
	switch request := e.Request(); {
	case e.State == records.Declined && request != nil && request.Outcome == records.OutcomeWithdrawn:
		return []string{"not in force: withdrawn"}
	case e.State != records.Approved:
		return []string{"not in force: " + string(e.State)}
	case e.Pending != nil:
		return append([]string{"an edit waits for approval:"}, strings.Split(strings.TrimSpace(configfile.Show(e.IfApproved())), "\n")...)
	}
	return nil
}

// isBookkeeping reports whether a change only makes something that other records can refer to: a service
// that states nothing, or a team's entry for a matched namespace. Anyone's write may have made it first.
func isBookkeeping(c records.Change) bool {
	if c.Before == nil {
		return isBare(c.After)
	}
	return c.Key.Kind == records.KindTeam && reflect.DeepEqual(review(c.Before), review(c.After))
}

// digest stands for the changes, in whatever order and by whomever they are made.
func digest(after *records.Snapshot, changes []records.Change) string {
	var lines []string
	for _, c := range changes {
		if isBookkeeping(c) {
			continue
		}
		was, is := reviewChange(c)
		was.Entry, is.Entry = withoutUnrelated(c, was.Entry, is.Entry)
		line, _ := json.Marshal([]any{c.Key.Kind, nameOf(cmp.Or(c.After, c.Before)), was, is, endsOf(after, c.After)}) // Entries always marshal.
		lines = append(lines, string(line)+newChannelURL(c))
	}
	slices.Sort(lines)
	sum := sha256.New()
	for i, line := range lines {
		if i > 0 {
			sum.Write([]byte("\n"))
		}
		sum.Write([]byte(line))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// endsOf returns what the records say that an exception's ends stand for. With another
// selector, another namespace in a team or another team that matches, the same exception opens something else.
func endsOf(s *records.Snapshot, r records.Record) (ends []any) {
	e, ok := r.(*records.Exception)
	if !ok {
		return nil
	}
	source := records.Target{Team: e.Source.Team, Namespace: e.Source.Namespace, Service: e.Source.Service, Teams: e.Source.Teams}
	return []any{statedFor(s, source), statedFor(s, e.Target)}
}

func statedFor(s *records.Snapshot, end records.Target) any {
	service, team := s.Service(end.Namespace, end.Service), s.Team(end.Team)
	switch {
	case service != nil && !service.Bare():
		return configfile.Entry(service)
	case team != nil && end.Service == "":
		return slices.Concat(team.Named(), team.Patterns)
	case end.Teams == "", end.Teams == records.AllTeams: // Whoever reviews a rule for all teams agrees to those that come later.
		return nil
	}
	var names []string
	for _, selected := range s.Selected(end.Teams) {
		names = append(names, selected.Name)
	}
	return names
}

// withoutUnrelated drops the fields that a change leaves alone and that have no bearing on it: a team's
// display name, and the other settings. So an edit of another setting cannot refuse the emergency stop.
func withoutUnrelated(c records.Change, before, after any) (any, any) {
	independent := c.Key.Kind == records.KindSettings || c.Key.Kind == records.KindGuardrails
	if c.Before == nil || c.After == nil || !independent && c.Key.Kind != records.KindTeam {
		return before, after
	}
	was, is := fieldsOf(before), fieldsOf(after)
	for name := range was {
		if (independent || name == "DisplayName") && slices.Equal(was[name], is[name]) {
			delete(was, name)
			delete(is, name)
		}
	}
	return was, is
}

func fieldsOf(entry any) (fields map[string]json.RawMessage) {
	text, _ := json.Marshal(entry) // Entries always marshal, and to an object.
	_ = json.Unmarshal(text, &fields)
	return fields
}

// checkExpected lets a write that changes nothing pass, so that a request can be repeated after a timeout.
func (o Options) checkExpected(ch *change) error {
	if changes := ch.draft.Changes(); len(changes) == 0 || ch.digest(changes) == o.Expect {
		return nil
	}
	return o.stale()
}

func (o Options) stale() error {
	return problem.New(problem.CodeStale, "this would now make other changes than those that were reviewed, so nothing was changed").With("expected", o.Expect)
}

// showRecords adds to a plan the digest of the changes, and those that the caller may see.
func (ch *change) showRecords(shown *api.Plan, changes []records.Change) {
	shown.Digest = ch.digest(changes)
	visible := slices.DeleteFunc(slices.Clone(changes), func(c records.Change) bool {
		if isBookkeeping(c) {
			return true
		}
		teams := append(ch.before.Records.TeamsOf(c.Before), ch.Records.TeamsOf(c.After)...)
		// A record of no team is changed only by someone who may read it.
		seen := len(teams) == 0 || slices.ContainsFunc(teams, ch.Caller.Sees) || c.Key.Kind == records.KindApproval
		shown.HiddenChanges = shown.HiddenChanges || !seen
		return !seen
	})
	shown.TotalRecords = len(visible)
	for _, c := range inReadingOrder(visible)[:min(len(visible), maxPlanChanges)] {
		shown.Records = append(shown.Records, showChange(c))
	}
}

// inReadingOrder sorts changes by kind, and then by name.
func inReadingOrder(changes []records.Change) []records.Change {
	order := records.Kinds()
	names := make(map[records.Key]string, len(changes))
	for _, c := range changes {
		names[c.Key] = nameOf(cmp.Or(c.After, c.Before))
	}
	return slices.SortedStableFunc(slices.Values(changes), func(a, b records.Change) int {
		return cmp.Or(slices.Index(order[:], a.Key.Kind)-slices.Index(order[:], b.Key.Kind), cmp.Compare(names[a.Key], names[b.Key]))
	})
}

func showChange(c records.Change) api.RecordChange {
	record := cmp.Or(c.After, c.Before)
	shown := api.RecordChange{Action: "update", Kind: api.AuditKind(c.Key.Kind), Name: nameOf(record), Description: records.InWords(record)}
	before, after := reviewChange(c)
	switch {
	case c.Before == nil:
		shown.Action = "create"
	case c.After == nil:
		shown.Action = "delete"
	case before.Owner != after.Owner:
		before.Notes = append(before.Notes, ownedBy(before.Owner))
		after.Notes = append(after.Notes, ownedBy(after.Owner))
	}
	was := configfile.Show(c.Before)
	is := was
	// A file that takes records over changes only their owner, and YAML is slow to write.
	if !reflect.DeepEqual(before.Entry, after.Entry) {
		is = configfile.Show(c.After)
	}
	shown.Before, shown.After = asComments(before.Notes)+was, asComments(after.Notes)+is
	return shown
}

func asComments(notes []string) string {
	var text strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&text, "# %s\n", note)
	}
	return text.String()
}
