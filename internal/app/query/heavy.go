package query

import (
	"context"
	"sync"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/fairqueue"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/impact"
)

// This file bounds the memory of all requests together, by how much heavy work runs at once.

// Size says how much memory a piece of heavy work may hold.
type Size int

const (
	// Medium work holds up to about 15 MiB.
	Medium Size = iota + 1
	// Large work holds up to about 110 MiB for a system admin or an auditor, who so share one slot, and 45 MiB for anyone else.
	Large
)

const (
	// heavyTimeout is how long heavy work waits for its turn.
	heavyTimeout = 20 * time.Second
	// memberSlots is how much Medium work all members share. Large work takes all but one, so that one member cannot fill them.
	memberSlots = 3
	adminSlots  = 2
)

// heavyQueues keeps system admins and members apart, so that no tenant can delay an admin.
type heavyQueues struct {
	once                                          sync.Once
	members, memberLarge, adminMedium, adminLarge *fairqueue.Queue
}

func (h *heavyQueues) acquire(ctx context.Context, who auth.Principal, size Size, holding bool) (release func(), err error) {
	h.once.Do(func() {
		h.members, h.memberLarge = fairqueue.New(memberSlots, 1), fairqueue.New(1, 1)
		h.adminMedium, h.adminLarge = fairqueue.New(adminSlots, adminSlots), fairqueue.New(1, 1)
	})
	switch {
	case (who.Admin || who.Auditor) && size == Large:
		return h.adminLarge.Acquire(ctx, who.Name)
	case who.Admin:
		return h.adminMedium.Acquire(ctx, who.Name)
	case size == Medium:
		return h.members.Acquire(ctx, who.Name)
	case holding:
		return h.memberLarge.Acquire(ctx, who.Name)
	}
	leave, err := h.members.AcquireN(ctx, who.Name, memberSlots-1)
	if err != nil {
		return nil, err
	}
	end, err := h.memberLarge.Acquire(ctx, who.Name)
	if err != nil {
		leave()
		return nil, err
	}
	return func() {
		end()
		leave()
	}, nil
}

// slot is held by a request. Outer is the one that it held before, or nil.
type slot struct {
	size    Size
	release func()
	outer   *slot
}

type slotKey struct{}

// Heavy waits for the caller's turn at heavy work, and fails as busy if that takes too long. Call it after
// authorising, and never wait for a client before release. Work under the returned context does not queue again,
// unless it grows from Medium to Large.
func (b *Backend) Heavy(ctx context.Context, who auth.Principal, size Size) (_ context.Context, release func(), err error) {
	held, _ := ctx.Value(slotKey{}).(*slot)
	if held != nil && held.size >= size {
		return ctx, func() {}, nil
	}
	waiting, cancel := context.WithTimeout(ctx, heavyTimeout)
	defer cancel()
	release, err = b.heavy.acquire(waiting, who, size, held != nil)
	if err != nil {
		return ctx, nil, problem.New(problem.CodeBusy, "other large requests kept this one waiting, so nothing was done: try again")
	}
	release = sync.OnceFunc(release)
	return context.WithValue(ctx, slotKey{}, &slot{size, release, held}), release, nil
}

// EndHeavy releases a request's slots early, when it holds little and only has to wait.
func EndHeavy(ctx context.Context) {
	for held, _ := ctx.Value(slotKey{}).(*slot); held != nil; held = held.outer {
		held.release()
	}
}

// BusyImpact is the impact of a change that must not wait for its turn at heavy work.
func (s Scope) BusyImpact() api.Impact {
	return s.showImpact(impact.Result{}, nil, []string{"Another large request is running, and this one does not wait for it."})
}
