package query

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
)

func TestAnAuditEntrySaysWhatWasDone(t *testing.T) {
	exception := func(fields string) string {
		return `{"source": {"kind": "team", "team": "shop"}, "target": {"team": "pay"}, "ports": [{"port": 80, "protocol": "TCP"}]` + fields + `}`
	}
	retired := func(disposition string) string {
		return `{"name": "old", "former_team": "shop", "disposition": "` + disposition + `"}`
	}
	const words, namespace = "exception from team shop to team pay on 80/TCP", "namespace old, formerly of team shop"
	approved, requested := exception(`, "state": "approved"`), exception(`, "state": "requested", "requested_by": ["ann"]`)
	edited := exception(`, "state": "approved", "pending": {"reason": "b"}, "requested_by": ["ann"]`)
	for _, c := range []struct{ action, before, after, want string }{
		{"create exception", "", exception(""), "Added " + words},
		{"request exception", "", requested, "Requested an " + words},
		{"request exception", approved, edited, "Requested an edit of the " + words},
		{"approve exception", edited, approved, "Approved the request for an edit of the " + words},
		{"decline exception", requested, exception(`, "state": "declined", "decided_by": "cat"`), "Declined the request for an " + words},
		{"decline exception", requested, exception(`, "state": "declined", "decided_by": "ann"`), "Withdrew the request for an " + words},
		{"withdraw exception", edited, approved, "Withdrew the request for an edit of the " + words},
		{"update exception", edited, approved, "Withdrew the request for an edit of the " + words},
		{"supersede exception", edited, exception(`, "state": "approved", "reason": "c d"`), "Changed " + words + " (reason), which superseded the edit that waited"},
		{"supersede exception", edited, "", "Changed " + words + ", which superseded the edit that waited"},
		{"update exception", approved, "", "Changed " + words},
		{"update exception", exception(`, "state": "declined"`), requested, "Reopened the request for an " + words},
		{"delete exception", requested, "", "Deleted request for an " + words},
		{"suspend exception", approved, exception(`, "suspension": {"by": "ann", "reason": "it floods"}`), "Suspended " + words + ": it floods"},
		{"resume exception", exception(`, "suspension": {"by": "ann"}`), approved, "Resumed " + words},

		{"quarantine quarantine", "", `{"team": "shop", "reason": "a leak"}`, "Quarantined team shop: a leak"},
		{"quarantine quarantine", `{"team": "shop", "started_by": "ann"}`, `{"team": "shop", "reason": "a leak"}`, "Took over the quarantine of team shop from ann: a leak"},
		{"lift quarantine", `{"team": "shop", "namespace": "shop", "service": "web", "started_by": "ann"}`, "", "Lifted the quarantine of shop/web, which ann had started"},

		{"create retired_namespace", "", retired("keep"), "Retired " + namespace},
		{"create retired_namespace", "", retired("delete"), "Deleted " + namespace},
		{"update retired_namespace", retired("keep"), retired("release"), "Released " + namespace},
		{"delete retired_namespace", retired("release"), "", "Ended the retirement of " + namespace + ", after its release"},

		{"update settings", `{"isolation_enabled": true}`, `{"isolation_enabled": false}`, "Changed the network settings (isolation enabled from true to false)"},
		{"update team", `{"name": "shop"}`, `{"name": "shop", "admit_platform": false}`, "Changed team shop (admit platform from true to false)"},
		{
			"update team", `{"name": "shop", "isolation": "off", "namespaces": [{"name": "a"}, {"name": "pr-1", "origin": "matched"}]}`,
			`{"name": "shop", "isolation": "on", "namespaces": [{"name": "b"}]}`,
			"Changed team shop (isolation from off to on, added namespace b, removed namespace a, dropped its entry for matched namespace pr-1)",
		},
		{"create token", "", `{"name": "ci", "owner": "ann", "read_only": true}`, "Created read-only token ci of ann"},
		{"delete token", `{"name": "ci", "owner": "ann"}`, "", "Revoked token ci of ann"},
		{"update token", "", "", "Replaced the admin token"},
		{"import flows", `{"name": "old.csv"}`, `{"connections": 1}`, "Imported 1 connection from it, in place of the import of old.csv"},
		{"delete flows", `{"name": "all", "format": "csv"}`, "", "Removed the import of all"},
		{"delete flows", `{"observed": 2}`, "", "Deleted all stored traffic"},
		{"start hovercraft", "", `{}`, "start hovercraft it"},
	} {
		e := postgres.AuditEntry{Object: "it"}
		e.Action, e.Kind, _ = strings.Cut(c.action, " ")
		if c.before != "" {
			e.Before = json.RawMessage(c.before)
		}
		if c.after != "" {
			e.After = json.RawMessage(c.after)
		}
		if got := auditSummary(e); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.action, got, c.want)
		}
	}
}

func TestTheAuditLogHasWordsForEveryKindOfRecord(t *testing.T) {
	for _, kind := range records.Kinds() {
		r := recordtest.Full(t, kind)
		stored, err := json.Marshal(r.Document())
		if got, want := records.InWords(recordOf(kind, stored)), records.InWords(r); err != nil || got != want || want == r.Key().String() {
			t.Errorf("%s: got %q, want %q (%v)", kind, got, want, err)
		}
	}
}
