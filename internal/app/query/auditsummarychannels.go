package query

import (
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// summarizeChannel returns "" unless a channel was updated. It names a new URL or secret, which the log has only as a revision.
func summarizeChannel(was, is *records.Channel) string {
	if was == nil || is == nil {
		return ""
	}
	var changed []string
	note := func(differs bool, words string) {
		if differs {
			changed = append(changed, words)
		}
	}
	note(was.URLRevision != is.URLRevision && is.Origin != "", "a new URL at "+is.Origin)
	note(was.Origin != "" && is.Origin == "", "URL removed")
	note(was.SecretRevision != is.SecretRevision && is.Origin != "", "a new secret")
	note(was.Kind != is.Kind, "kind")
	note(!slices.Equal(was.Events, is.Events), "events")
	note(was.Team != is.Team && is.Team != "", "limited to team "+is.Team)
	note(was.Team != "" && is.Team == "", "no longer limited to team "+was.Team)
	note(was.AppliedBy != is.AppliedBy, "applied by")
	return "Changed " + records.InWords(is) + " (" + strings.Join(changed, ", ") + ")"
}
