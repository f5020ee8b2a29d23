package authz

import (
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// ForChannel returns the caller whose view a notification channel gets: a viewer of one team, or with NoTeam an auditor.
func ForChannel(team string, snapshot *records.Snapshot) Caller {
	c := Caller{Principal: auth.Principal{ReadOnly: true, Auditor: team == NoTeam}, snapshot: snapshot}
	if team != NoTeam {
		c.roles = map[string]records.Role{team: records.Viewer}
	}
	return c
}
