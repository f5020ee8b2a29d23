// Package usage says which exceptions, openings to the platform and node ports some traffic has used, and when one
// may be called unused. It is pure. Where it must guess, it takes access for used, since unused access gets deleted.
package usage

import (
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// Tally finds the last uses in some flows. It caches without a lock, so use it for one batch and from one goroutine.
type Tally struct {
	// Used holds the last uses that are later than the stored ones.
	Used map[traffic.AccessKey]time.Time

	stored   map[traffic.AccessKey]traffic.Use
	refusals *resolve.Refusals
	// world has every team isolated: what an exception would admit there is what it will be needed for.
	world    *check.World
	resolver *resolve.Resolver
	grants   map[side][]*grant
}

// NewTally takes the refusals that were seen at the times of the flows.
func NewTally(v view.View, stored map[traffic.AccessKey]traffic.Use, refusals *resolve.Refusals) *Tally {
	world := check.Isolated(v)
	workloads := map[string][]*facts.Pod{}
	pods := func(namespace string) ([]*facts.Pod, error) {
		if _, known := workloads[namespace]; !known && v.Pods.Listed() {
			workloads[namespace] = v.Pods.Workloads(namespace)
		}
		return workloads[namespace], nil
	}
	return &Tally{
		Used: map[traffic.AccessKey]time.Time{}, stored: stored, refusals: refusals,
		world: world, resolver: resolve.New(world.View, pods), grants: map[side][]*grant{},
	}
}

// OfFile returns the last uses in an imported file that are later than the stored ones.
func OfFile(v view.View, stored map[traffic.AccessKey]traffic.Use, flows []traffic.Flow) map[traffic.AccessKey]time.Time {
	refusals := resolve.NewRefusals(v)
	for _, f := range flows {
		refusals.Add(traffic.LiveFlow{Flow: f, FirstSeen: f.LastSeen})
	}
	t := NewTally(v, stored, refusals)
	for _, f := range flows {
		t.Add(traffic.LiveFlow{Flow: f, FirstSeen: f.LastSeen})
	}
	return t.Used
}

// Add counts a flow as a use of all that admitted it. A time in the future is taken for now.
func (t *Tally) Add(f traffic.LiveFlow) {
	at := t.refusals.LastPassed(f)
	if at.IsZero() {
		return
	}
	if at.After(t.world.Now) {
		at = t.world.Now
	}
	resolved, _ := t.resolver.Flow(f.Flow) // Only reading pods can fail, and these are at hand.
	for _, c := range resolved.Connections {
		for _, end := range []*reach.End{&c.Source, &c.Target} {
			end.Partial = end.Partial || end.Kind == reach.Pod && len(end.Labels) == 0 && !end.Address.IsValid()
		}
		if c.Target.Kind == reach.Pod {
			t.count(side{namespace: c.Target.Namespace}, c, at)
		}
		if c.Source.Kind == reach.Pod {
			t.count(side{namespace: c.Source.Namespace, egress: true}, c, at)
		}
	}
}

func (t *Tally) count(s side, c reach.Connection, at time.Time) {
	grants, known := t.grants[s]
	if !known {
		grants = t.grantsAt(s)
		t.grants[s] = grants
	}
	if len(grants) == 0 {
		return
	}
	source := t.world.Place(c.Source.Namespace)
	for _, g := range grants {
		if !g.mayAdmit(source) || !at.After(t.Used[g.key]) || !at.After(t.stored[g.key].LastUsed) {
			continue
		}
		if g.exception != nil && !inForce(g.exception, t.stored[g.key].Closed, at) {
			continue
		}
		if t.admits(g, s, c) {
			t.Used[g.key] = at
		}
	}
}
