package packets

import (
	"slices"
	"testing"
)

// pacedScene is a scene whose changes are watched for gaps.
type pacedScene struct {
	*scene
	// stepped has every single write enforced and probed before the next is let through.
	// At full speed the enforcer skips most states between two writes.
	stepped bool

	probes, steps, byEnforcer int
}

// atBothPaces makes the changes twice, so they have to end where they began.
func (s *scene) atBothPaces(changes func(*pacedScene)) {
	s.Run("at full speed", func(t *testing.T) { s.within(t).atPace(false, changes) })
	s.Run("write by write", func(t *testing.T) { s.within(t).atPace(true, changes) })
}

func (s *scene) atPace(stepped bool, changes func(*pacedScene)) {
	paced := &pacedScene{scene: s, stepped: stepped}
	changes(paced)
	s.Logf("%d probes, %d writes enforced one by one, %d wrong answers by the enforcer", paced.probes, paced.steps, paced.byEnforcer)
	if stepped && paced.steps == 0 {
		s.Error("no write passed the gate")
	}
}

// stepOverTCP halves the probes after each single write, in a scene that has many. UDP is probed at full speed.
func (s *pacedScene) stepOverTCP() {
	if s.stepped {
		s.onlyTCP()
	}
}

// noGap makes a change, and fails if a claim that holds before and after it does not hold throughout.
func (s *pacedScene) noGap(before, after []claim, change func()) {
	s.Helper()
	found := s.observe(before, after, change)
	for answer, count := range found.byWrites {
		s.Errorf("%d x %s", count, answer)
	}
	if found.leaks > 0 {
		s.Errorf("%d connections were let in. Bulkhead has to avoid that even while the enforcer reprograms", found.leaks)
	}
	for answer, count := range found.byEnforcer {
		s.byEnforcer += count
		s.Logf("while %s was between two states, %d x %s", cluster.Plugin.Name, count, answer)
	}
}

func (s *pacedScene) observe(before, after []claim, change func()) findings {
	s.Helper()
	s.eventually(before...)
	s.must(bulkhead.AwaitSync(s.ctx))
	w := s.watch(slices.DeleteFunc(slices.Clone(before), func(c claim) bool { return !slices.Contains(after, c) })...)
	s.must(w.fullRound())
	if s.stepped {
		defer cluster.Gate.Step(func(write string) {
			s.steps++
			if err := w.probeAfter(write); err != nil {
				s.Error(err)
			}
		})()
	}
	change()
	s.eventually(after...)
	// The last writes may only remove transitional rules, which no claim shows.
	s.must(bulkhead.AwaitSync(s.ctx))
	found := w.finish()
	s.probes += found.probes
	return found
}
