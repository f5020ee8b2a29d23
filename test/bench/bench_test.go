// Package bench measures Bulkhead beside two baselines on the same API server: the
// floor, a bare client that makes the same writes, and a plain poller. It asserts no
// time. Run it with `make bench` on an otherwise idle Linux machine.
package bench

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

var (
	sizes  = flag.String("teams", "100,1000", "the numbers of teams to measure, with commas")
	rounds = flag.Int("rounds", 3, "rollouts to take the median of")
)

func BenchmarkScale(b *testing.B) { forEachSize(b, measure) }

func BenchmarkRestricted(b *testing.B) { forEachSize(b, measureRestricted) }

func BenchmarkAcrossTeams(b *testing.B) { forEachSize(b, measureAcrossTeams) }

func forEachSize(b *testing.B, measure func(s *scene, row func(...any))) {
	for size := range strings.SplitSeq(*sizes, ",") {
		teams, err := strconv.Atoi(size)
		require.NoError(b, err)
		b.Run(size, func(b *testing.B) {
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			defer func() { _ = table.Flush() }()
			row := func(cells ...any) {
				_, _ = fmt.Fprintf(table, strings.Repeat("%v\t", len(cells))+"\n", cells...)
			}
			row(fmt.Sprintf("\n%d teams", teams), "Bulkhead", "baseline", "ratio")
			measure(newScene(b, teams), row)
		})
	}
}

func comparing(row func(...any)) func(figure string, own, baseline time.Duration, name string) {
	return func(figure string, own, baseline time.Duration, name string) {
		row(figure, short(own), name+" "+short(baseline), fmt.Sprintf("%.2f", float64(own)/float64(baseline)))
	}
}

func measure(s *scene, row func(...any)) {
	versus := comparing(row)

	// One policy in each namespace.
	s.addTeams()
	own, floor := s.rollouts(s.startUp)
	versus("teams alone: start until every policy is stored", own, floor, "floor")
	own, floor = s.repairs()
	versus("teams alone: edit undone, p50", own, floor, "floor")
	row("teams alone: resident, now and at most", s.memory(), "", "")

	s.addServicesAndExceptions()
	own, floor = s.rollouts(s.switchOn)
	versus("isolation switched on", own, floor, "floor")
	pollerOn, pollerIdle := s.poll()
	versus("", own, pollerOn, "poller, plus up to a minute,")
	own, floor = s.repairs()
	versus("edit or deletion undone, p50", own, floor, "floor")
	own, floor = s.repairsDuringRollout()
	versus("the same during a rollout, p99", own, floor, "bare write")
	own, floor = s.newExceptions()
	versus("new exception, p50", own, floor, "bare write")
	paths, p99 := s.lists(harness.AdminToken, s.team(s.teams/2))
	for _, path := range paths[:5] {
		row("slow list page, p99", short(p99[path]), path, "")
	}
	row("check, p50 and p99", s.checks(), "", "")
	versus("idle sweep", s.sweep(), pollerIdle, "poller")
	row("resident, now and at most", s.memory(), "", "")
	lists, writes := s.idleRequests()
	row("idle sweep: list calls, writes", fmt.Sprintf("%d, %d", lists, writes), fmt.Sprintf("poller %d, 0", s.teams), "")
}

func short(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}
