// Package lastuse follows the stored live flows, and stores when each exception, opening to the platform and node port
// was last used. It runs on the leader. The rules are those of rollout/usage.
package lastuse

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"maps"
	"time"
	"weak"

	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/reconciler"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/usage"
)

const (
	// The pause after a pass is restFactor times as long as the pass, within these bounds.
	minPause, maxPause = time.Second, 10 * time.Second
	restFactor         = 9
	// refusalDelay is how much later than the sender's node the receiver's may report a call. A newer flow waits.
	refusalDelay = 3 * time.Second
	// refusalMemory outlasts the time for which the recorder may hold back a repeated flow.
	refusalMemory = 3 * time.Minute
	// periodsInterval is how soon it is noticed that the cluster or the clock has opened or closed something.
	periodsInterval = 10 * time.Second
)

type follower struct {
	*reconciler.Manager
	// uses is nil until it has been read, with the cursor.
	uses map[traffic.AccessKey]traffic.Use
	// Every flow up to cursor is counted, or is among those that wait. storedCursor is what a new leader starts from.
	cursor, storedCursor int64
	waiting              []waitingFlow
	refusals             map[[sha256.Size]byte]traffic.LiveFlow
	refusalCursor        int64

	checkedAt      time.Time
	checkedRecords weak.Pointer[records.Snapshot]
}

// waitingFlow is a flow, and a cursor from which it would be read again.
type waitingFlow struct {
	traffic.LiveFlow
	after int64
}

// Follow runs until ctx ends.
func Follow(ctx context.Context, m *reconciler.Manager, log *slog.Logger) {
	f := &follower{Manager: m, refusals: map[[sha256.Size]byte]traffic.LiveFlow{}, checkedAt: time.Now().Add(-periodsInterval)}
	failing := false
	for {
		start := time.Now()
		err := f.pass(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("the last uses of exceptions are not updated for now", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(max(restFactor*time.Since(start), minPause), maxPause)):
		}
	}
}

func (f *follower) pass(ctx context.Context) error {
	if f.uses == nil {
		if err := f.load(ctx); err != nil {
			return err
		}
	}
	// Before the records, so that these have every exception that admitted a flow up to this cursor.
	state, err := f.Store.LiveState(ctx)
	if err != nil {
		return err
	}
	snapshot, err := f.Store.Records(ctx)
	if err != nil {
		return err
	}
	v := f.View(snapshot)
	if err := f.notePeriods(ctx, v); err != nil {
		return err
	}
	if state.Cursor != f.cursor || len(f.waiting) > 0 {
		if err := f.count(ctx, v); err != nil {
			return err
		}
		f.cursor = state.Cursor
	}
	counted := f.cursor
	if len(f.waiting) > 0 {
		counted = f.waiting[0].after
	}
	if counted == f.storedCursor {
		return nil
	}
	if err := f.Store.SetUseCursor(ctx, counted); err != nil {
		return err
	}
	f.storedCursor = counted
	return nil
}

func (f *follower) load(ctx context.Context) error {
	cursor, err := f.Store.UseCursor(ctx)
	if err != nil {
		return err
	}
	uses, err := f.Store.AllUses(ctx)
	if err != nil {
		return err
	}
	f.cursor, f.storedCursor, f.uses = cursor, cursor, uses
	return nil
}

func (f *follower) notePeriods(ctx context.Context, v view.View) error {
	if weak.Make(v.Records) == f.checkedRecords && v.Now.Sub(f.checkedAt) < periodsInterval {
		return nil
	}
	changed, forget := usage.ChangedPeriods(v, f.Dormancy.In(v), f.uses, f.checkedAt)
	if err := f.Store.SetClosedPeriods(ctx, changed); err != nil {
		return err
	}
	for key, period := range changed {
		f.uses[key] = traffic.Use{LastUsed: f.uses[key].LastUsed, Closed: period}
	}
	if err := f.Store.DeleteUses(ctx, forget); err != nil {
		return err
	}
	for _, key := range forget {
		delete(f.uses, key)
	}
	f.checkedAt, f.checkedRecords = v.Now, weak.Make(v.Records)
	return nil
}

func (f *follower) count(ctx context.Context, v view.View) error {
	refusals, err := f.readRefusals(ctx, v)
	if err != nil {
		return err
	}
	tally := usage.NewTally(v, f.uses, refusals)
	var waiting []waitingFlow
	add := func(flow waitingFlow) {
		if !flow.Denied && v.Now.Sub(flow.LastSeen) < refusalDelay {
			waiting = append(waiting, flow)
		} else {
			tally.Add(flow.LiveFlow)
		}
	}
	for _, flow := range f.waiting {
		add(flow)
	}
	_, err = f.Store.EachLiveFlow(ctx, postgres.LiveFilter{After: f.cursor}, func(flow traffic.LiveFlow) error {
		add(waitingFlow{flow, f.cursor})
		return nil
	})
	if err == nil {
		err = f.Store.AdvanceUses(ctx, tally.Used)
	}
	if err != nil {
		return err
	}
	for key, at := range tally.Used {
		f.uses[key] = traffic.Use{LastUsed: at, Closed: f.uses[key].Closed}
	}
	f.waiting = waiting
	maps.DeleteFunc(f.refusals, func(_ [sha256.Size]byte, r traffic.LiveFlow) bool { return v.Now.Sub(r.LastSeen) > refusalMemory })
	return nil
}

func (f *follower) readRefusals(ctx context.Context, v view.View) (_ *resolve.Refusals, err error) {
	f.refusalCursor, err = f.Store.EachLiveFlow(ctx, postgres.LiveFilter{After: f.refusalCursor, OnlyDenied: true}, func(flow traffic.LiveFlow) error {
		_, id := flow.Encode()
		f.refusals[id] = flow
		return nil
	})
	refusals := resolve.NewRefusals(v)
	for _, flow := range f.refusals {
		refusals.Add(flow)
	}
	return refusals, err
}
