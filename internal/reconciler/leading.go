package reconciler

import (
	"context"
	"time"
)

// leadingPoll is how soon WhileLeading notices a new term, and the start or the end of a hold.
const leadingPoll = 100 * time.Millisecond

// WhileLeading runs work, which must last until its context ends, whenever this replica is the leader and there is no hold.
// It returns when ctx ends. Around a failover the work of two replicas may overlap for a moment.
func (m *Manager) WhileLeading(ctx context.Context, work func(context.Context)) {
	for sleep(ctx, leadingPoll) {
		t := m.activeTerm()
		if t == nil {
			continue
		}
		working, stop := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			work(working)
		}()
		for m.activeTerm() == t && ctx.Err() == nil {
			sleep(ctx, leadingPoll)
		}
		stop()
		<-done
	}
}

// activeTerm returns nil unless the marker has been checked in a term that still lasts.
func (m *Manager) activeTerm() *term {
	s := m.state.Load()
	if s == nil || s.term == nil || s.term.ctx.Err() != nil || s.held != "" {
		return nil
	}
	return s.term
}
