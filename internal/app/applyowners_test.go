package app

import (
	"testing"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
)

func TestApplyNamesEveryKindAndKnowsWhetherItsRemovalMatters(t *testing.T) {
	type answer struct {
		name string
		// The second is for when the namespaces that the record names are gone.
		matters, mattersIfForgotten bool
	}
	answers := map[records.Kind]answer{
		records.KindInstall:         {"", true, true},
		records.KindSettings:        {"network", true, true},
		records.KindGuardrails:      {"admission", true, true},
		records.KindTeam:            {"shop", true, true},
		records.KindRetired:         {"shop-old", false, false},
		records.KindMember:          {"shop/user/ann", true, true},
		records.KindRule:            {"shop/replicas", true, true},
		records.KindApproval:        {"registry.example/web@sha256:bb for shop", true, true},
		records.KindBundle:          {"shop/rhel", true, false},
		records.KindService:         {"pay-prod/ledger", true, false},
		records.KindAcknowledgement: {"open-policy on NetworkPolicy/allow-all in namespace shop-prod", false, false},
		records.KindException:       {"shop-prod/web -> domain 198.51.100.0/24 [http/TCP]", true, false},
		records.KindChannel:         {"approvers", true, true},
		records.KindQuarantine:      {"pay-prod/ledger", true, true},
	}
	for _, kind := range records.Kinds() {
		r := recordtest.Full(t, kind)
		want, listed := answers[kind]
		got := answer{nameOf(r), matters(r, func(string) bool { return false }), matters(r, func(string) bool { return true })}
		if !listed || got != want {
			t.Errorf("%s: got %+v, want %+v (listed: %t)", kind, got, want, listed)
		}
		if !api.AuditKind(kind).Valid() {
			t.Errorf("%s is missing from AuditKind in the OpenAPI file", kind)
		}
	}
}

func TestEveryKindWithAnOwnerCanBeNamedAsStaying(t *testing.T) {
	var all []records.Record
	for _, kind := range records.Kinds() {
		all = append(all, recordtest.Full(t, kind))
	}
	pay := &records.Team{Name: "pay"}
	found := map[records.Key]bool{}
	for r := range ownable(new(records.Snapshot).Next(records.Head{}, nil, append(all, pay))) {
		found[r.Key()] = true
	}
	for _, r := range all {
		if found[r.Key()] != (records.AppliedBy(r) != "") {
			t.Errorf("%s: ownable yields it: %t", r.Key(), found[r.Key()])
		}
	}
}
