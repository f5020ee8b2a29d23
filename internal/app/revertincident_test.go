package app

import (
	"testing"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func TestAQuarantineOrASuspensionThatComesBackIsTheReverters(t *testing.T) {
	w := newRevertWorld(t)
	w.do(putting(&records.Quarantine{ID: "q", Team: "third", StartedBy: "ann"}))
	w.reverts(w.do(deleting(records.KindQuarantine, "q")))
	w.do(excepting(shopAsSource(), toLedger()))
	running, suspended := *w.onlyException(), *w.onlyException()
	suspended.Suspension = &records.Suspension{By: "ann"}
	w.do(putting(&suspended))
	w.reverts(w.do(putting(&running)))
	if starter, suspender := w.Records.Quarantine("q").StartedBy, w.onlyException().Suspension.By; starter != "root" || suspender != "root" {
		t.Errorf("%s may lift the quarantine, and %s resume the exception", starter, suspender)
	}
}

func TestARevertSaysWhatItMayOpen(t *testing.T) {
	w := newRevertWorld(t)
	w.reverts(w.do(patchingTeam("pay", api.TeamPatch{AdmitPlatform: new(false)})), "the platform reaches these teams again: pay")
	w.do(excepting(shopAsSource(), toLedger()))
	deleted := w.do(deleting(records.KindException, w.onlyException().ID))
	w.do(putting(&records.Service{Team: "pay", Namespace: "pay", Name: "ledger", Selector: map[string]string{"app": "other"}}))
	w.reverts(deleted, "may now open other pods or ports than were approved")
}
