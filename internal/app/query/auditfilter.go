package query

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// maxActor leaves room for a user's name and a token's.
const maxActor = 500

// AuditFilter selects entries of the audit log. An empty field selects all.
type AuditFilter struct {
	Team  string
	Kind  api.AuditKind
	Actor string
	// Since and Until are RFC 3339 times, or dates in UTC. A date is included at either end.
	Since, Until string
}

func (f AuditFilter) search() (search postgres.AuditSearch, err error) {
	if f.Actor != "" {
		search.Actor, err = records.ParseLine("actor", f.Actor, maxActor)
		if err != nil {
			return search, err
		}
	}
	search.Since, err = parseBound("since", f.Since, 0)
	if err != nil {
		return search, err
	}
	search.Until, err = parseBound("until", f.Until, 24*time.Hour)
	if err == nil && f.Until != "" && !search.Until.After(search.Since) {
		err = problem.Field("until", "{value:quote} is not after the start of the period, so nothing can match", f.Until)
	}
	return search, err
}

// parseBound returns zero for "". IntoDay is how far into a date the bound lies.
func parseBound(field, text string, intoDay time.Duration) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(intoDay), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, problem.Field(field, "{value:quote} is neither a date nor a time: write 2030-03-01 or 2030-03-01T09:00:00Z, and in a URL %2B for a plus", text)
	}
	return at.UTC(), nil
}

// auditCursor holds the entry's time too if the list is a search, since retention may delete the entry between two pages.
func auditCursor(e postgres.AuditEntry, searches bool) string {
	if searches {
		return fmt.Sprintf("%d %s", e.ID, e.At.Format(time.RFC3339Nano))
	}
	return strconv.FormatInt(e.ID, 10)
}

func parseAuditCursor(p Page, searches bool) (id int64, at time.Time, err error) {
	if p.Cursor == "" {
		return 0, at, nil
	}
	after, _ := p.after()
	number, moment, timed := strings.Cut(after, " ")
	id, err = strconv.ParseInt(number, 10, 64)
	if err == nil && timed {
		at, err = time.Parse(time.RFC3339Nano, moment)
	}
	if err != nil || timed != searches {
		return 0, at, badCursor()
	}
	return id, at, nil
}
