package rest

import (
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

const (
	// burstSeconds is how many seconds' worth of requests a caller may send at once.
	burstSeconds = 5
	// adminFactor leaves room for a command that changes thousands of teams one by one.
	adminFactor = 10
	maxCallers  = 10_000
	// maxInProgress bounds the memory and the disk that one member's slow requests hold. An upload counts as uploadWeight of them.
	maxInProgress = 100
	uploadWeight  = 10
)

// callerLimits gives each person one budget, however many tokens and sessions they have.
type callerLimits struct {
	perSecond  int
	mu         sync.Mutex
	budgets    *lru.Cache // callerKey to *rate.Limiter
	inProgress map[callerKey]int
}

type callerKey struct {
	name  string
	admin bool
}

func newCallerLimits(perSecond int) *callerLimits {
	return &callerLimits{perSecond: perSecond, budgets: lru.New(maxCallers), inProgress: map[callerKey]int{}}
}

// mayBeUrgent reports whether a request could be a system admin's quarantine, or the emergency stop, which is a change to the settings. Neither is ever refused.
func mayBeUrgent(who auth.Principal, operation string) bool {
	return who.Admin && !who.ReadOnly && (operation == "updateSettings" || operation == "startQuarantine")
}

// begin counts a request as in progress until done is called.
func (l *callerLimits) begin(who auth.Principal, operation string, weight int) (done func(), err error) {
	limit := maxInProgress
	if who.Admin {
		limit *= adminFactor
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := callerKey{who.Name, who.Admin}
	if l.inProgress[key]+weight > limit && !mayBeUrgent(who, operation) {
		return nil, problem.New(problem.CodeRateLimited, "you are over the limit of {limit} requests in progress, where an upload counts as 10: wait for some to end", limit)
	}
	l.inProgress[key] += weight
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.inProgress[key] -= weight
		if l.inProgress[key] == 0 {
			delete(l.inProgress, key)
		}
	}, nil
}

// take counts a request against the caller's rate.
func (l *callerLimits) take(who auth.Principal, operation string) error {
	if l.perSecond == 0 || mayBeUrgent(who, operation) {
		return nil
	}
	limit := l.perSecond
	if who.Admin {
		limit *= adminFactor
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := callerKey{who.Name, who.Admin}
	budget, known := l.budgets.Get(key)
	if !known {
		budget = rate.NewLimiter(rate.Limit(limit), limit*burstSeconds)
		l.budgets.Add(key, budget)
	}
	if !budget.(*rate.Limiter).Allow() {
		return problem.New(problem.CodeRateLimited, "you are over the limit of {limit} requests a second: wait a moment, and send them more slowly", limit)
	}
	return nil
}
