package query

import (
	"fmt"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// summarizeQuarantine returns "" for an entry that neither starts nor lifts one.
func summarizeQuarantine(action string, before, latest *records.Quarantine) string {
	subject := latest.Subject().InWords()
	switch {
	case action == "lift":
		return fmt.Sprintf("Lifted the quarantine of %s, which %s had started", subject, latest.StartedBy)
	case action != "quarantine":
		return ""
	case before != nil:
		return fmt.Sprintf("Took over the quarantine of %s from %s: %s", subject, before.StartedBy, latest.Reason)
	}
	return fmt.Sprintf("Quarantined %s: %s", subject, latest.Reason)
}

// summarizeSuspension returns "" for an entry that neither suspends nor resumes an exception.
func summarizeSuspension(action string, latest *records.Exception) string {
	switch {
	case action == "resume":
		return "Resumed " + records.InWords(latest)
	case action != "suspend":
		return ""
	case latest.Suspension != nil && latest.Suspension.Reason != "":
		return "Suspended " + records.InWords(latest) + ": " + latest.Suspension.Reason
	}
	return "Suspended " + records.InWords(latest)
}
