package records_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
)

func TestEveryRecordComesBackWholeFromItsDocument(t *testing.T) {
	for _, kind := range records.Kinds() {
		want := recordtest.Full(t, kind)
		text, err := json.Marshal(want.Document())
		if err != nil {
			t.Fatal(err)
		}
		version, err := records.FromDocument(kind, text)
		if err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		d := new(records.Snapshot).Draft("token", time.Now())
		d.Restore(version, records.CreatedAt(want))
		if diff := cmp.Diff(want, d.Get(want.Key()), cmpopts.IgnoreFields(records.Meta{}, "Revision", "UpdatedAt"), cmpopts.IgnoreTypes(records.Secret(""))); diff != "" {
			t.Errorf("%s (-stored +restored):\n%s", kind, diff)
		}
	}
}

func TestDocumentsOfEarlierReleasesGetTheDefaultsOfTheirColumns(t *testing.T) {
	for text, want := range map[string]records.Record{
		`{"isolation_enabled": true, "node_ports": "open", "platform_namespaces": null, "team_admins_approve": false}`: &records.Settings{
			IsolationEnabled: true, NodePorts: records.NodePortsOpen, Plugin: plugin.Auto, BlockedRanges: []string{},
		},
		`{"name": "shop", "isolation": "off", "node_ports": "closed"}`: &records.Team{
			Name: "shop", Isolation: records.IsolationOff, NodePorts: records.NodePortsClosed, Egress: records.EgressOpen,
		},
		`{"name": "old", "disposition": "keep"}`: &records.Retired{
			Name: "old", Isolation: records.IsolationOn, NodePorts: records.NodePortsInherit, Egress: records.EgressOpen, Disposition: records.Keep,
		},
		`{"id": "e", "created_by": "ann"}`: &records.Exception{ID: "e", CreatedBy: "ann", State: records.Approved},
	} {
		got, err := records.FromDocument(want.Key().Kind, []byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestRestoringNamesNoApproverThatTheVersionLacks(t *testing.T) {
	d := new(records.Snapshot).Draft("token", time.Now())
	d.Restore(&records.Exception{ID: "e", State: records.Approved, CreatedBy: "the requester"}, time.Time{})
	if signoff := d.Exception("e").Signoff; signoff != nil {
		t.Errorf("it counts as approved by %s", signoff.By)
	}
}
