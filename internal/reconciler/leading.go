package reconciler

import (
	"context"
	"sync"
)

// leading tells those who wait that the state has another term, or none.
type leading struct {
	mu      sync.Mutex
	changed chan struct{}
}

func (l *leading) next() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (l *leading) announce() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// WhileLeading runs work whenever this replica becomes the leader with no hold, and ends its context when that ends.
// It returns when ctx ends. Around a failover the work of two replicas may overlap for a moment.
func (m *Manager) WhileLeading(ctx context.Context, work func(context.Context)) {
	for ctx.Err() == nil {
		changed := m.leading.next()
		working, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		var termEnded <-chan struct{}
		if s := m.state.Load(); s != nil && s.term != nil && s.term.ctx.Err() == nil {
			termEnded = s.term.ctx.Done()
			running.Go(func() { work(working) })
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-termEnded:
		}
		stop()
		running.Wait()
	}
}
