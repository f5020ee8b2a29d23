package doctor

import (
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// quarantines names what is cut off on purpose, since that looks like a fault.
func quarantines(snapshot *records.Snapshot) []Check {
	if snapshot == nil {
		return nil
	}
	var names []string
	for q := range snapshot.Quarantines("") {
		names = append(names, q.Subject().InWords())
	}
	if len(names) == 0 {
		return nil
	}
	return []Check{{"quarantines", Warning, "these are quarantined: " + problem.Few(names), "`bulkhead quarantine list` says why, and whether the cluster holds each"}}
}
