package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestAKillBetweenACommitAndItsDeliveryLosesNoEvent(t *testing.T) {
	in := install(t)
	pool := startPooler(in, 3)
	pool.inEverySession("SELECT ''")
	in.DatabaseURL = pool.URL
	leader := in.Serve()
	standby := in.Start(harness.Options{})
	for _, team := range []string{"$shop", "$pay"} {
		leader.Post("/teams", `{"name": "`+team+`"}`).Want(201)
	}
	receiver := leader.NewChannel("ops", "webhook", `"events": ["quarantine.started"]`)
	receiver.Answer(harness.Hang)

	// The first is under way at the kill, and the second waits behind it.
	standby.Do("POST", "/network/quarantines", `{"team": "$shop", "reason": "a miner"}`).Want(201)
	underWay := receiver.Await("", 1)
	leader.Do("POST", "/network/quarantines", `{"team": "$pay", "reason": "another"}`).Want(201)
	leader.Kill()
	receiver.Answer(nil)

	var deliveries []api.Delivery
	harness.Eventually(t, "the next leader delivers both", func() bool {
		deliveries = standby.Deliveries("ops")
		return deliveries[0].State == api.DeliveryStateDelivered && deliveries[1].State == api.DeliveryStateDelivered
	})
	ids := map[string]string{in.N("$shop"): underWay.ID, in.N("$pay"): deliveries[1].ID}
	require.GreaterOrEqual(t, len(receiver.Posts("")), 3)
	for _, post := range receiver.Posts("") {
		require.Equal(t, ids[post.Data.Quarantine.Team], post.ID)
	}
	standby.Stop()
	require.Equal(t, []string{"", "", ""}, pool.inEverySession(sessionState))
}
