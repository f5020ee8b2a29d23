package postgres

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

func fullToken() *Token {
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	return &Token{
		ID: "t1", Name: "ci", Owner: "ann", ReadOnly: true, Auditor: true, CreatedBy: "bob", CreatedAt: at, ExpiresAt: at, LastUsedAt: &at,
		Suspended: true, ConfirmedAt: at, GroupsProblem: "too many", RecheckProblem: "no answer",
	}
}

func fullImport() *Import {
	return &Import{
		ID: "i1", Name: "day.csv", Format: traffic.CSV, Lines: 9, Skipped: []traffic.Skipped{{Cause: "reply", Count: 2, FirstLine: 3}},
		Connections: 5, NewConnections: 4, At: time.Unix(1, 0), By: "ann", SharedWith: 1,
	}
}

func TestWhatIsNotARecordIsStoredAsReleased(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{fullToken().document(), `{"id":"t1","name":"ci","owner":"ann","read_only":true,"auditor":true,"created_by":"bob","expires_at":"2030-01-02T03:04:05Z"}`},
		{Token{}.document(), `{"id":"","name":"","owner":"","read_only":false,"created_by":"","expires_at":"0001-01-01T00:00:00Z"}`},
		{fullImport().document(), `{"id":"i1","name":"day.csv","format":"csv","lines":9,"skipped":[{"cause":"reply","count":2,"first_line":3}],"connections":5,"new_connections":4}`},
		{Import{}.document(), `{"name":"","format":"","lines":0,"skipped":[],"connections":0,"new_connections":0}`},
		{document.Scan{Connections: 5}, `{"connections":5}`},
		{document.FlowCounts{Observed: 1, Inferred: 2}, `{"observed":1,"inferred":2}`},
		{document.Module{Digest: "sha256:aa", Size: 8}, `{"digest":"sha256:aa","size":8}`},
		{document.SyncError{Namespace: "shop", Message: "denied"}, `{"namespace":"shop","message":"denied"}`},
		{document.SyncError{}, `{"namespace":"","message":""}`},
	} {
		if got := string(toJSON(c.value)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestEveryFieldOfATokenAndAnImportIsAuditedOrLeftOut(t *testing.T) {
	leftOut := func(paths ...string) func(string) bool {
		return func(path string) bool { return slices.Contains(paths, path) }
	}
	recordtest.RequireEveryField(t, fullToken, func(token *Token) []byte { return toJSON(token.document()) },
		leftOut("CreatedAt", "LastUsedAt", "Suspended", "ConfirmedAt", "GroupsProblem", "RecheckProblem"))
	recordtest.RequireEveryField(t, fullImport, func(i *Import) []byte { return toJSON(i.document()) }, leftOut("At", "By", "SharedWith"))
}

func TestEveryKindIsReadAndANewerOneIsSkipped(t *testing.T) {
	q := db.New(&recorder{})
	for _, kind := range records.Kinds() {
		for _, ids := range [][]string{nil, {"one"}} {
			if _, err := tableOf(kind).read(t.Context(), q, ids); !errors.Is(err, errQueried) {
				t.Errorf("reading %s %v sent no query: %v", kind, ids, err)
			}
		}
	}
	found, err := tableOf("newer").read(t.Context(), q, nil)
	if len(found) != 0 || err != nil {
		t.Errorf("an unknown kind gave %v, %v", found, err)
	}
}

func TestReleasedJSONColumnsAreRead(t *testing.T) {
	service, err := serviceFrom(db.Service{Selector: []byte(`{"app":"ledger"}`), Ports: []byte(`[{"port":80,"protocol":"TCP","target_port":8080}]`)})
	full := recordtest.Full(t, records.KindService).(*records.Service)
	if diff := cmp.Diff(&records.Service{Selector: full.Selector, Ports: full.Ports}, service); diff != "" || err != nil {
		t.Errorf("service: %v (-want +got):\n%s", err, diff)
	}

	exception, err := exceptionFrom(db.NetworkException{
		Ports:   []byte(`[{"port":80,"protocol":"TCP"}]`),
		Pending: []byte(`{"ports":[{"port":53,"protocol":"UDP"}],"reason":"lookups","expires_at":"2030-01-02T04:04:05.000006Z"}`),
		// A row of an earlier release gets these from the columns' defaults.
		History: []byte(`null`), Labels: []byte(`null`), Suspension: []byte(`null`),
	})
	edited := recordtest.Full(t, records.KindException).(*records.Exception).Pending
	edited.Ports = []records.Port{{Port: 53, Protocol: "UDP"}}
	want := &records.Exception{Terms: records.Terms{Ports: []records.Port{{Port: 80, Protocol: "TCP"}}}, Pending: edited}
	if diff := cmp.Diff(want, exception); diff != "" || err != nil {
		t.Errorf("exception: %v (-want +got):\n%s", err, diff)
	}
}

func TestGuardrailsKeepTheDefaultOfAKeyThatIsNotStored(t *testing.T) {
	found, err := readGuardrails(t.Context(), db.New(&recorder{row: []byte(`{"team_rules":{"mode":"warn"},"contact":"ops"}`)}), nil)
	want := records.DefaultGuardrails()
	want.TeamRules.Mode = records.Warn
	want.Contact = "ops"
	if diff := cmp.Diff([]records.Record{want}, found); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
