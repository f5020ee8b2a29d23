package findings

import (
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// NextChange returns the next moment at which time alone changes what Find returns, or zero. What is unused comes with the Inventory, so it needs no line here.
func NextChange(v view.View) (next time.Time) {
	for e := range v.Records.Exceptions("") {
		if e.ExpiresAt == nil {
			continue
		}
		for _, at := range []time.Time{e.ExpiresAt.Add(-ExpiryNotice), *e.ExpiresAt} {
			if !at.Before(v.Now) && (next.IsZero() || at.Before(next)) {
				next = at
			}
		}
	}
	return next
}
