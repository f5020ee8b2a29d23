package feeds

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/infra/hubble"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

var epoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

func spanText(s traffic.Span) string {
	return strings.TrimSpace(fmt.Sprintf("%s %.0f..%.0f", s.Node, s.From.Sub(epoch).Seconds(), s.To.Sub(epoch).Seconds()))
}

// scene plays a stream that was opened at second 0, and notes what it yields.
type scene struct {
	nodes
	now   int
	notes []string
}

func (s *scene) reopen(at int) {
	s.now = at
	s.open(second(at))
}

func (s *scene) announce(names ...string) {
	s.status(hubble.NodeStatus{Nodes: names, Connected: true}, second(s.now), second(s.now))
}

func (s *scene) flows(name string, times ...int) {
	for _, at := range times {
		s.now = max(s.now, at)
		if !s.flow(s.get(name), second(at), second(s.now)) {
			s.notes = append(s.notes, fmt.Sprint("skipped ", at))
		}
	}
}

func (s *scene) checks(at int, states ...hubble.Node) {
	s.now = at
	var spans []string
	for _, span := range s.check(states, second(at)) {
		spans = append(spans, spanText(span))
	}
	for _, gap := range s.takeGaps() {
		spans = append(spans, fmt.Sprintf("lost %d on %s", gap.Lost, spanText(gap.Span)))
	}
	slices.Sort(spans)
	s.notes = append(s.notes, spans...)
}

func up(name string, seen uint64) hubble.Node {
	return hubble.Node{Name: name, Connected: true, Seen: seen, Uptime: time.Hour}
}

func TestWhichTimesOfWhichNodesAreWatched(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*scene)
		want string
	}{
		"a busy node up to its latest flow": {func(s *scene) {
			s.announce("a")
			s.flows("a", 1, 4)
			s.checks(5, up("a", 2))
			s.flows("a", 8)
			s.checks(10, up("a", 3))
		}, "a 0..4, a 4..8"},
		"a quiet node while its counter stands still": {func(s *scene) {
			s.announce("a")
			s.checks(1, up("a", 7))
			s.checks(5, up("a", 7))
			s.checks(10, up("a", 8))
			s.checks(15, up("a", 9))
		}, "a 0..5, a 5..10"},
		"not a node that the relay reaches, and the stream lacks": {func(s *scene) {
			s.checks(1, up("a", 7))
			s.checks(5, up("a", 7))
		}, ""},
		"a node that joins later, from its first flow": {func(s *scene) {
			s.flows("a", 20, 23)
			s.checks(25, up("a", 2))
		}, "a 20..23"},
		"not a node that is unavailable": {func(s *scene) {
			s.announce("a", "b")
			s.checks(1, up("a", 0), up("b", 0))
			s.checks(5, up("a", 0), hubble.Node{Name: "b"})
			s.checks(10, up("a", 0), up("b", 0))
			s.checks(15, up("a", 0), up("b", 0))
		}, "a 0..5, a 5..10, a 10..15"},
		"an agent only for its own node": {func(s *scene) {
			s.checks(1, up("", 0))
			s.flows("east/a", 2, 4)
			s.checks(5, up("", 2))
			s.checks(10, up("", 2))
		}, "a 2..4, a 4..10"},
		"nobody for a flow that names no node": {func(s *scene) {
			s.flows("", 2, 4)
			s.checks(5, up("", 2))
		}, ""},
		"no gap if the node still holds a flow that was read": {func(s *scene) {
			s.flows("a", 1, 4)
			s.checks(5, up("a", 2))
			s.reopen(30)
			s.announce("a")
			s.flows("a", 1, 4, 20, 31)
			s.checks(35, up("a", 4))
		}, "a 1..4, skipped 1, skipped 4, a 4..31"},
		"a gap for what the node has overwritten": {func(s *scene) {
			s.flows("a", 1, 4)
			s.checks(5, up("a", 2))
			s.reopen(30)
			s.announce("a")
			s.flows("a", 20, 31)
			s.checks(35, up("a", 9000))
		}, "a 1..4, a 20..31"},
		"a new leader goes on where the last one ended": {func(s *scene) {
			s.before = map[string]time.Time{"a": second(-100)}
			s.reopen(0)
			s.flows("a", -110, -101, -50, 1)
			s.checks(5, up("a", 4))
		}, "skipped -110, a -100..1"},
		"not the time before an agent's restart": {func(s *scene) {
			s.flows("a", 1, 9)
			s.checks(10, hubble.Node{Name: "a", Connected: true, Uptime: 3 * time.Second})
		}, "a 7..9"},
		"a failure that is reported late takes back the time since": {func(s *scene) {
			s.flows("a", 1, 9)
			s.checks(10, up("a", 2))
			s.status(hubble.NodeStatus{Nodes: []string{"a"}}, second(3), second(13))
			s.checks(15, up("a", 2))
		}, "a 1..9, lost 0 on a 3..9"},
		"lost events count once": {func(s *scene) {
			for range 2 {
				s.flows("a", 1)
				s.lost(s.get("a"), hubble.Lost{Count: 40, First: second(2)}, second(3))
				s.flows("a", 4)
				s.checks(5, up("a", 2))
				s.reopen(6)
			}
		}, "a 1..4, lost 40 on a 2..3, skipped 1, skipped 4"},
		"not another cluster's node of the same name": {func(s *scene) {
			s.own = "east"
			s.flows("east/a", 1, 2)
			s.flows("west/a", 3, 4)
			s.checks(5, up("east/a", 2), up("west/a", 2))
		}, "skipped 3, skipped 4, a 1..2"},
		"nobody in a mesh, if this cluster's name is not known": {func(s *scene) {
			s.flows("east/a", 1, 2)
			s.checks(5, up("east/a", 2), up("west/a", 2))
		}, ""},
	} {
		s := &scene{nodes: nodes{byName: map[string]*node{}}}
		s.reopen(0)
		c.play(s)
		if got := strings.Join(s.notes, ", "); got != c.want {
			t.Errorf("%s:\n got: %s\nwant: %s", name, got, c.want)
		}
	}
}

func TestAStreamIsOpenedAgainForANodeWhoseFlowsDoNotArrive(t *testing.T) {
	f := &hubbleFollower{follower: testFollower(), nodes: nodes{byName: map[string]*node{}}}
	f.nodes.status(hubble.NodeStatus{Nodes: []string{"a"}, Connected: true}, epoch, epoch)
	for _, at := range []int{1, 5, 60} {
		if err := f.check([]hubble.Node{up("a", uint64(at))}, nil, second(at)); err != nil {
			t.Fatal(at, err)
		}
	}
	if err := f.check([]hubble.Node{up("a", 70)}, nil, second(70)); err == nil || !strings.Contains(err.Error(), "node a") {
		t.Error(err)
	}
}
