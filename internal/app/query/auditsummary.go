package query

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file puts audit entries into words. It reads the stored documents, so the entries of
// earlier releases get them too.

// auditSummary says what was done. A version that the caller may not see must be nil already.
func auditSummary(e postgres.AuditEntry) string {
	summary := cmp.Or(summarizeOperation(e), summarizeRecord(e), fmt.Sprintf("%s %s %s", e.Action, e.Kind, e.Object))
	if e.Cause != "" {
		summary += ", since " + e.Cause
	}
	return summary
}

func decode[T any](raw json.RawMessage) (v T) {
	_ = json.Unmarshal(raw, &v) // What is missing leaves a gap in the words, and the entry is still shown.
	return v
}

func latest(e postgres.AuditEntry) json.RawMessage {
	if e.After == nil {
		return e.Before
	}
	return e.After
}

// summarizeOperation is for what is audited and is not a record.
func summarizeOperation(e postgres.AuditEntry) string {
	token := func() string {
		t := decode[document.Token](latest(e))
		words := fmt.Sprintf("token %s of %s", t.Name, t.Owner)
		if t.Auditor {
			words = "auditor's " + words
		}
		if t.ReadOnly {
			words = "read-only " + words
		}
		return words
	}
	switch e.Action + " " + e.Kind {
	case "create token":
		return "Created " + token()
	case "delete token":
		return "Revoked " + token()
	case "update token":
		return "Replaced the admin token"
	case "revoke token":
		r := decode[document.Revocation](e.Before)
		return fmt.Sprintf("Revoked user %s (sessions ended: %d, tokens revoked: %d)", e.Object, r.Sessions, len(r.Tokens))
	case "suspend token":
		return "Ended the sessions and suspended the tokens of " + e.Object
	case "create module":
		return "Uploaded module " + e.Object
	case "delete module":
		return "Deleted module " + e.Object
	case "import flows":
		summary := fmt.Sprintf("Imported %s from %s", connections(decode[document.Import](e.After).Connections), cmp.Or(e.Object, "a file"))
		if e.Before != nil {
			summary += ", in place of the import of " + cmp.Or(decode[document.Import](e.Before).Name, "a file")
		}
		return summary
	case "scan flows":
		return "Scanned the workloads, and inferred " + connections(decode[document.Scan](e.After).Connections)
	case "delete flows":
		if imported := decode[document.Import](e.Before); imported.Format != "" {
			return "Removed the import of " + cmp.Or(imported.Name, "a file")
		}
		return "Deleted all stored traffic"
	case "expire exception":
		return "The exception " + records.ExceptionFrom(decode[document.Exception](e.After)).InWords() + " expired"
	case "resume install":
		return "Ended a hold, and accepted this database as the truth about the cluster"
	}
	return ""
}

// recordOf returns as much of a record as its words need, or nil for no version or an unknown kind.
func recordOf(kind records.Kind, raw json.RawMessage) records.Record {
	if raw == nil {
		return nil
	}
	switch kind {
	case records.KindInstall:
		return &records.Install{}
	case records.KindSettings:
		return &records.Settings{}
	case records.KindGuardrails:
		return &records.Guardrails{}
	case records.KindTeam:
		return &records.Team{Name: decode[document.Team](raw).Name}
	case records.KindRetired:
		d := decode[document.Retired](raw)
		return &records.Retired{Name: d.Name, FormerTeam: d.FormerTeam, Disposition: records.Disposition(d.Disposition)}
	case records.KindMember:
		d := decode[document.Member](raw)
		return &records.Member{Team: d.Team, Kind: records.MemberKind(d.Kind), Name: d.Name, Role: records.Role(d.Role)}
	case records.KindRule:
		return records.RuleFrom(decode[document.Rule](raw))
	case records.KindApproval:
		d := decode[document.Approval](raw)
		return &records.Approval{Team: d.Team, Image: d.Image}
	case records.KindBundle:
		d := decode[document.Bundle](raw)
		return &records.Bundle{Team: d.Team, Name: d.Name}
	case records.KindService:
		return records.ServiceFrom(decode[document.Service](raw))
	case records.KindException:
		e := records.ExceptionFrom(decode[document.Exception](raw))
		e.State = cmp.Or(e.State, records.Approved) // Entries from before there were requests have none.
		return e
	case records.KindQuarantine:
		d := decode[document.Quarantine](raw)
		return &records.Quarantine{Team: d.Team, Namespace: d.Namespace, Service: d.Service, Reason: d.Reason, StartedBy: d.StartedBy}
	case records.KindChannel:
		return records.ChannelFrom(decode[document.Channel](raw))
	case records.KindAcknowledgement:
		d := decode[document.Acknowledgement](raw)
		return &records.Acknowledgement{Code: d.Code, Namespace: d.Namespace, Object: d.Object}
	}
	return nil
}

func summarizeRecord(e postgres.AuditEntry) string {
	kind := records.Kind(e.Kind)
	before, after := recordOf(kind, e.Before), recordOf(kind, e.After)
	record := cmp.Or(after, before)
	var particular string
	switch r := record.(type) {
	case nil:
		return ""
	case *records.Retired:
		particular = summarizeRetirement(r, before == nil, after == nil)
	case *records.Exception:
		was, _ := before.(*records.Exception)
		is, _ := after.(*records.Exception)
		particular = cmp.Or(summarizeSuspension(e.Action, r), summarizeRequest(e, was, is))
	case *records.Channel:
		was, _ := before.(*records.Channel)
		is, _ := after.(*records.Channel)
		particular = summarizeChannel(was, is)
	case *records.Quarantine:
		was, _ := before.(*records.Quarantine)
		particular = summarizeQuarantine(e.Action, was, r)
	}
	switch {
	case particular != "":
		return particular
	case e.Action == "create":
		return "Added " + records.InWords(record)
	case e.Action == "delete":
		return "Deleted " + records.InWords(record)
	}
	return "Changed " + records.InWords(record) + differences(e)
}

// summarizeRetirement goes by the disposition, since earlier releases called all of these create, update or delete.
func summarizeRetirement(r *records.Retired, began, ended bool) string {
	namespace := fmt.Sprintf("namespace %s, formerly of team %s", r.Name, r.FormerTeam)
	switch {
	case ended && r.Disposition == records.Release:
		return "Ended the retirement of " + namespace + ", after its release"
	case ended && r.Disposition == records.Delete:
		return "Ended the retirement of " + namespace + ", after its deletion"
	case ended:
		return "Ended the retirement of " + namespace + ", which joined a team or no longer exists"
	case r.Disposition == records.Release:
		return "Released " + namespace
	case r.Disposition == records.Delete:
		return "Deleted " + namespace
	case began:
		return "Retired " + namespace
	}
	return "Kept " + namespace + ", retired"
}

// summarizeRequest returns "" for an entry that is no step of a request.
func summarizeRequest(e postgres.AuditEntry, before, after *records.Exception) string {
	if after == nil || before == nil && e.Action != "request" {
		if e.Action == "supersede" && before != nil {
			return fmt.Sprintf("Changed %s, which superseded the edit that waited", records.InWords(before))
		}
		return ""
	}
	asked := func(e *records.Exception) string {
		if e.Pending == nil {
			return "an exception " + e.InWords()
		}
		return "an edit of the exception " + e.InWords()
	}
	// Earlier releases logged a withdrawal as a decline, and an edit that was superseded or taken back as an update.
	switch {
	case e.Action == "request":
		return "Requested " + asked(after)
	case e.Action == "approve":
		return "Approved the request for " + asked(before)
	case e.Action == "withdraw", e.Action == "decline" && after.LastRequest == nil && slices.Contains(before.RequestedBy, after.DecidedBy):
		return "Withdrew the request for " + asked(before)
	case e.Action == "decline":
		return "Declined the request for " + asked(before)
	case before.Pending != nil && after.Pending == nil && after.SameGrant(before):
		return "Withdrew the request for " + asked(before)
	case before.Pending != nil && after.Pending == nil:
		return fmt.Sprintf("Changed %s%s, which superseded the edit that waited", records.InWords(after), differences(e))
	case before.State == records.Declined && after.State == records.Requested:
		return "Reopened the request for " + asked(after) + differences(e)
	}
	return ""
}

// differences names the fields that an update changed, such as ` (isolation from on to off, namespaces)`.
func differences(e postgres.AuditEntry) string {
	if e.Before == nil || e.After == nil {
		return ""
	}
	type fields = map[string]json.RawMessage
	before, after := decode[fields](e.Before), decode[fields](e.After)
	// These follow from the change, and are not part of it.
	bookkeeping := []string{"state", "pending", "requested_by", "decided_by", "decision_note", "signoff", "last_request", "acknowledged_by", "object_uid"}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var changed []string
	for _, name := range slices.Compact(names) {
		switch {
		case bytes.Equal(before[name], after[name]), slices.Contains(bookkeeping, name):
		case name == "namespaces":
			changed = append(changed, namespaceDifferences(before[name], after[name])...)
		default:
			changed = append(changed, strings.ReplaceAll(name, "_", " ")+fromTo(orDefault(name, before[name]), orDefault(name, after[name])))
		}
	}
	if len(changed) == 0 {
		return ""
	}
	return " (" + strings.Join(changed, ", ") + ")"
}

// orDefault spells out a switch that the log leaves out while it has its default.
func orDefault(name string, value json.RawMessage) json.RawMessage {
	if standard, isSwitch := map[string]string{"admit_platform": "true", "admit_own_team": "true", "strict": "false", "require_reason": "false"}[name]; isSwitch && value == nil {
		return json.RawMessage(standard)
	}
	return value
}

// fromTo shows two values if both are a short word, and otherwise returns "".
func fromTo(before, after json.RawMessage) string {
	const longest = 24
	var words []string
	for _, raw := range []json.RawMessage{before, after} {
		switch value := decode[any](raw).(type) {
		case nil:
			words = append(words, "none")
		case bool, float64:
			words = append(words, fmt.Sprint(value))
		case string:
			if len(value) > longest || strings.ContainsAny(value, " \n\t") {
				return ""
			}
			words = append(words, cmp.Or(value, "none"))
		default:
			return ""
		}
	}
	return fmt.Sprintf(" from %s to %s", words[0], words[1])
}

// namespaceDifferences tells the namespaces that an admin moved from the matched ones, which Bulkhead lists and drops by itself.
func namespaceDifferences(before, after json.RawMessage) (changed []string) {
	was, is := decode[[]document.Namespace](before), decode[[]document.Namespace](after)
	note := func(format string, list, other []document.Namespace, matched bool) {
		var names []string
		for _, n := range list {
			if (n.Origin == string(records.Matched)) == matched && !slices.Contains(other, n) {
				names = append(names, n.Name)
			}
		}
		if len(names) > 0 {
			changed = append(changed, fmt.Sprintf(format, problem.Few(names)))
		}
	}
	note("added namespace %s", is, was, false)
	note("removed namespace %s", was, is, false)
	note("dropped its entry for matched namespace %s", was, is, true)
	note("noted that its patterns match namespace %s", is, was, true)
	return changed
}
