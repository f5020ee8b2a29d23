package impact

import (
	"iter"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// path is one pair of pods or addresses on one port, with its verdict in each world.
type path struct {
	reach.Connection
	before, after reach.Verdict
	// deleted says that the target's namespace goes, whatever the policies say.
	deleted bool
	// ignored holds the caveats that the evidence rules out.
	ignored reach.Caveat
}

func (p *path) allowedAfter() bool { return p.after.Allowed() && !p.deleted }

// caveats returns those of one of the path's verdicts that count.
func (p *path) caveats(v reach.Verdict) reach.Caveat {
	if p.Source.Kind == reach.Pod && p.Target.Kind == reach.Pod {
		// Pods that stand for a selector have no address. A range that holds pods gets a warning of its own.
		return v.Caveats() &^ reach.UnknownAddress &^ p.ignored
	}
	return v.Caveats() &^ p.ignored
}

// doubt returns what may make either verdict wrong.
func (p *path) doubt() reach.Doubt {
	d := p.before.Doubt().With(p.after.Doubt())
	d.Caveats = p.caveats(p.before) | p.caveats(p.after)
	return d
}

// guessed reports whether the verdict after the change is only a guess. One that holds on most plugins is not: its item says on which it may not.
func (p *path) guessed() bool { return !p.deleted && p.caveats(p.after)&^reach.OfPlugin != 0 }

// leansOnUnevaluated reports whether the change leaves it to a policy that is not evaluated to allow the connection.
func (p *path) leansOnUnevaluated() bool {
	return leansOnUnevaluated(p.before.Ingress, p.after.Ingress) || leansOnUnevaluated(p.before.Egress, p.after.Egress)
}

func leansOnUnevaluated(was, is reach.Side) bool {
	if is.Caveats&reach.OtherPolicy == 0 || len(is.Allowing) > 0 {
		return false
	}
	return len(is.AllowedBy()) < len(was.AllowedBy()) || len(was.Selecting) == 0 && len(is.Selecting) > 0
}

// tally is what a change does to the paths of one connection. It keeps one example of each outcome.
type tally struct {
	broken, opened, uncertain *path
	// kept counts the paths that stay allowed, and shut those that stay blocked.
	kept, shut int
}

// compare evaluates paths in both worlds.
func (c *Comparison) compare(paths iter.Seq[reach.Connection]) tally {
	return c.compareIgnoring(0, paths)
}

func (c *Comparison) compareIgnoring(ignored reach.Caveat, paths iter.Seq[reach.Connection]) (t tally) {
	changes := false
	for connection := range paths {
		changes = c.pathMayChange(connection)
		if changes {
			break
		}
	}
	if !changes {
		return t
	}
	for connection := range paths {
		d := c.differences[connection.Target.Namespace]
		after := c.after.Relabel(connection)
		before := after
		if d != nil && d.relabelled || c.differences[connection.Source.Namespace].changesOutgoing() {
			before = c.before.Relabel(connection)
		}
		t.count(path{Connection: connection, ignored: ignored, deleted: d != nil && d.deleted, before: c.before.Evaluate(before), after: c.after.Evaluate(after)})
	}
	return t
}

func (t *tally) count(p path) {
	was, is := p.before.Allowed(), p.allowedAfter()
	before, after := p.caveats(p.before), p.caveats(p.after)
	var example **path
	switch {
	case was && is && after == 0: // It has only become certain.
	case was != is && (before|after)&reach.UnknownAddress != 0, was == is && before != after && !p.deleted, was && is && p.leansOnUnevaluated():
		example = &t.uncertain
	case was && !is:
		example = &t.broken
	case is && !was:
		example = &t.opened
	}
	if example != nil && (*example == nil || (*example).guessed() && !p.guessed()) {
		*example = new(p)
	}
	if was && is {
		t.kept++
	} else if !was && !is {
		t.shut++
	}
}

// record lists a connection under what happens to it. A probable break is a break, so that it stops a pipeline: its reason says that it is not certain.
func (c *Comparison) record(item Item, t tally) {
	if t.broken != nil {
		c.list(&c.result.Breaks, item.with(t.broken, t.kept > 0))
	}
	if t.opened != nil {
		c.list(&c.result.Opens, item.with(t.opened, t.shut > 0))
	}
	if t.uncertain != nil && t.broken == nil && t.opened == nil {
		c.list(&c.result.Unknown, item.with(t.uncertain, false))
	}
}

func (i Item) with(example *path, partial bool) Item {
	i.example = example
	i.Partial = partial
	return i
}

// doubt lists a connection as unknown.
func (c *Comparison) doubt(item Item, reason string) {
	item.Reason = reason
	c.list(&c.result.Unknown, item)
}

func (c *Comparison) list(l *List, item Item) {
	if c.visible(item) {
		l.add(item)
		return
	}
	c.result.Hidden = true
	c.result.HiddenBreaks = c.result.HiddenBreaks || l == &c.result.Breaks
}

// visible lets members see who calls their own pods, and which Services and hosts they call themselves.
// Another team's workloads and pod ports are not theirs to know.
func (c *Comparison) visible(item Item) bool {
	if c.Sees(item.Target.Namespace) {
		return true
	}
	named := item.Kind == Exception || item.Kind == DNS || item.Target.Namespace == "" && item.Target != everyIsolatedTeam || item.Target.Kind == Service && item.dialled
	return named && !item.targetsOwn && item.Source.Namespace != "" && c.Sees(item.Source.Namespace)
}

// between yields the paths from each source to each target, on the pod ports that ports gives for it.
func between(sources, targets []reach.End, protocol string, ports func(target reach.End) []int32) iter.Seq[reach.Connection] {
	return func(yield func(reach.Connection) bool) {
		for _, target := range targets {
			for _, number := range ports(target) {
				for _, source := range sources {
					if !yield(reach.Connection{Source: source, Target: target, Port: records.Port{Port: number, Protocol: protocol}}) {
						return
					}
				}
			}
		}
	}
}

func onPorts(numbers ...int32) func(reach.End) []int32 {
	return func(reach.End) []int32 { return numbers }
}
