package manager

import (
	"context"
	"slices"
	"sync"
)

// trust orders writes across namespaces when one enters or leaves the platform. Such
// a namespace is admitted by the platform rule on one side of the change and by name
// on the other, and the two have to overlap.
type trust struct {
	mu    sync.Mutex
	gates map[string]*gate

	releasing sync.Mutex
	// tried holds the revision of each release that nobody needs to wait for again.
	tried map[string]int64
}

// gate holds back a namespace's team label.
type gate struct {
	team string
	open bool
}

// admittedByName reports whether the namespace may get its team label: everyone who
// lists the team's namespaces has had a turn to add this one. If not, it sees to that
// and has the namespace looked at again. One that fails does not keep this one trusted.
func (r run) admittedByName(ctx context.Context) bool {
	team := r.view.Records.Owner(r.name)
	others := slices.DeleteFunc(r.view.Admitting(team), func(name string) bool { return name == r.name })
	t := &r.trust
	t.mu.Lock()
	defer t.mu.Unlock()
	g := t.gates[r.name]
	if len(others) == 0 || g != nil && g.team == team.Name && g.open {
		delete(t.gates, r.name)
		return true
	}
	if g != nil && g.team == team.Name {
		return false
	}
	g = &gate{team: team.Name}
	if t.gates == nil {
		t.gates = map[string]*gate{}
	}
	t.gates[r.name] = g
	mark := r.progress.mark(others, noRevision)
	for _, name := range others {
		r.queue.hurry(name)
	}
	r.tasks.Go(func() {
		r.progress.awaitAttempts(ctx, others, mark)
		t.mu.Lock()
		g.open = true
		t.mu.Unlock()
		r.queue.hurry(r.name)
	})
	return false
}

// dropGate forgets an open gate that was not needed after all.
func (t *trust) dropGate(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.gates, name)
}

// releaseFirst takes the team label off released namespaces before any write that
// might stop admitting them by name. Each gets one try here; its own turn has the retries.
func (r run) releaseFirst() {
	released := slices.Collect(r.view.Records.Released())
	if len(released) == 0 {
		return
	}
	t := &r.trust
	t.releasing.Lock()
	defer t.releasing.Unlock()
	tried := make(map[string]int64, len(released))
	for _, retired := range released {
		tried[retired.Name] = retired.Revision
		if t.tried[retired.Name] == retired.Revision {
			continue
		}
		if step, due := r.view.ReleaseStep(retired.Name); due {
			other := r
			other.name = retired.Name
			if _, err := other.write(step); err != nil {
				r.Log.Warn("cannot release a namespace ahead of the others", "namespace", retired.Name, "error", err)
			}
		}
	}
	t.tried = tried
}
