package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func revertPath(revision int64) string { return fmt.Sprintf("/revisions/%d/revert", revision) }

func newestEntry(c harness.Client) api.AuditEntry {
	return harness.As[api.AuditList](c.Get("/audit").Want(200)).Items[0]
}

func TestRevertingATeamsDeletionBringsAllOfItBack(t *testing.T) {
	b := scene(t)
	editor := user(b, "editor", "$shop", "editor")
	asked := editor.Post("/network/exceptions", "{"+checkoutToLedger+"}").Want(201)
	path := "/network/exceptions/" + harness.As[api.Exception](asked).ID
	approved := harness.As[api.Exception](b.With("If-Match", asked.Header.Get("ETag")).Post(path+"/approve", `{"note": "agreed"}`).Want(200))
	export := b.Get("/config").Want(200).Body
	b.Delete("/teams/$shop").Want(204)
	deletion := newestEntry(b.Client)
	require.True(t, deletion.Revertible)
	expect(b, "deny $shop/checkout $pay/ledger 9080")

	trial := harness.As[api.Reverted](b.Post(revertPath(deletion.Revision)+"?dry_run=true", "").Want(200))
	require.NotEmpty(t, trial.DryRun.Changes)
	require.Zero(t, trial.Revision)
	b.Post(revertPath(deletion.Revision)+"?expect=0123", "").Refused(412)
	reverted := harness.As[api.Reverted](b.Post(revertPath(deletion.Revision)+"?expect="+trial.DryRun.Digest, "").Want(200))
	require.Equal(t, deletion.Revision+1, reverted.Revision)
	require.Empty(t, reverted.NotRestored)
	expect(b, "allow $shop/checkout $pay/ledger 9080")
	require.Equal(t, export, b.Get("/config").Body)
	restored := harness.As[api.Exception](b.Get(path).Want(200))
	restored.Revision, restored.UpdatedAt = approved.Revision, approved.UpdatedAt
	require.Equal(t, approved, restored)
	require.Contains(t, editor.Get("/audit").Body, `"action":"approve"`, "its members have their history again")

	entry := newestEntry(b.Client)
	require.Equal(t, deletion.Revision, entry.Reverts)
	require.Contains(t, entry.Summary, fmt.Sprintf("since revision %d was reverted", deletion.Revision))
	b.Post(revertPath(deletion.Revision), "").Refused(409, "has been reverted already")
	b.Post(revertPath(reverted.Revision), "").Want(200)
	b.Get("/teams/$shop").Refused(404)
	require.Nil(t, b.Namespace("$shop").DeletionTimestamp)
	expect(b, "deny $shop/checkout $pay/ledger 9080")
}

func TestARevertSaysWhatStandsInItsWay(t *testing.T) {
	b := scene(t)
	created := harness.As[api.Team](b.Get("/teams/$third")).Revision
	added := member(b, "$third", "user", "ann", "viewer")
	entry := newestEntry(b.Client)
	refusal := b.Post(revertPath(created), "").Refused(409, "user ann as viewer", entry.Actor)
	require.EqualValues(t, added.Revision, refusal.Params["later_revision"])
	require.EqualValues(t, entry.ID, refusal.Params["entry"])
	b.Patch("/teams/$third/members/"+added.ID, `{"role": "admin"}`).Want(200)
	refusal = b.Post(revertPath(added.Revision), "").Refused(409, "also changed user ann")
	require.EqualValues(t, newestEntry(b.Client).ID, refusal.Params["entry"])
	b.Post(revertPath(1), "").Refused(409, "changed nothing")
	b.Post(revertPath(1000), "").Refused(404, "no revision 1000")

	module := harness.As[api.Module](b.Post("/guardrails/modules", aModule).Want(201)).Digest
	require.False(t, newestEntry(b.Client).Revertible)
	b.Post("/teams/$shop/rules", `{"name": "module", "resources": ["pods"], "module": "`+module+`"}`).Want(201)
	b.Delete("/teams/$shop/rules/module").Want(204)
	b.Exec(b.DatabaseURL, "DELETE FROM modules")
	b.Post(revertPath(newestEntry(b.Client).Revision), "").Refused(409, "upload it again")

	// Retention deletes entries in batches, and the revision after them.
	both := except(b, checkoutToLedger).Revision
	b.Exec(b.DatabaseURL, "DELETE FROM audit_log WHERE id < (SELECT max(id) FROM audit_log)")
	b.Post(revertPath(both), "").Refused(409, "retention")
	b.Exec(b.DatabaseURL, fmt.Sprint("DELETE FROM revisions WHERE revision = ", created))
	b.Post(revertPath(created), "").Refused(409, "retention")
}

func TestCLIRevertsARevisionOfTheAuditLog(t *testing.T) {
	b := scene(t)
	c := consoleOf(b)
	c.ok("teams create $blog")
	revision := newestEntry(b.Client).Revision
	c.ok("audit --limit 1", "REVISION", fmt.Sprint("\n", revision, " "))
	revert := fmt.Sprint("revert ", revision)
	c.fails("revert yesterday", "is not a revision")
	c.ok(revert+" --dry-run", "Not restored:", "Namespace $blog stays, retired", "Digest:")
	c.fails(revert, "add --yes")
	c.ok(revert+" --yes", fmt.Sprintf("reverted, in revision %d", revision+1), "delete team $blog", "Not restored:")
	c.fails(revert+" --yes", "has been reverted already")
	expect(b, "deny $shop/a $blog/b 80", "deny $blog/b $shop/a 80")
}
