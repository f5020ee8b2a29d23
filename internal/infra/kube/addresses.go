package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
)

// FollowAddresses returns a history that the watch of pods keeps. Call it at most once, before the watches start.
// It is current while FollowedPods is.
func (c *Cluster) FollowAddresses() *facts.AddressHistory {
	history := facts.NewAddressHistory()
	pods := &c.inventory.pods
	pods.feed.onObject = func(obj any, deleted bool) { history.Observe(obj.(*corev1.Pod), deleted, time.Now()) }
	pods.beforeList = history.BeginList
	onList := pods.onList
	pods.onList = func() {
		history.EndList(time.Now())
		onList()
	}
	return history
}
