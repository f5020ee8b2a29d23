package bench

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

var liveFor = flag.Duration("live-for", 5*time.Minute, "how long live traffic is sent")

const (
	flowsPerSecond  = 20_000
	liveConnections = 20_000
)

func BenchmarkLiveTraffic(b *testing.B) { forEachSize(b, measureLive) }

func measureLive(s *scene, row func(...any)) {
	feed := s.Hubble()
	s.env = []string{"BULKHEAD_HUBBLE_ADDRESS=" + feed.Address}
	s.addTeams()
	s.addServicesAndExceptions()
	idle, _ := s.tamper()
	row("resident memory when idle, now and at most", s.memory())

	var repairs, refusals []time.Duration
	var sent int
	start := time.Now()
	s.during([]func(context.Context){func(ctx context.Context) { sent = s.sendFlows(ctx, feed, flowsPerSecond) }}, func() {
		for time.Since(start) < *liveFor {
			more, _ := s.tamper()
			repairs = append(repairs, more...)
			for range 5 {
				refusals = append(refusals, s.refusalListed(feed, len(refusals)))
			}
		}
	})
	row("flows a second", int(float64(sent)/time.Since(start).Seconds()), "for "+time.Since(start).Round(time.Second).String())
	row("resident memory, now and at most", s.memory())
	comparing(row)("edit or deletion undone, p50", percentile(repairs, 50), percentile(idle, 50), "idle")
	row("a refusal is listed, p50 and worst", short(percentile(refusals, 50))+", "+short(slices.Max(refusals)), fmt.Sprint(len(refusals), " samples"))
	s.accountFor(sent+len(refusals), row)

	var flood int
	s.during([]func(context.Context){func(ctx context.Context) { flood = s.sendScan(ctx, feed) }}, func() {
		refusals = nil
		for end := time.Now().Add(20 * time.Second); time.Now().Before(end); {
			refusals = append(refusals, s.refusalListed(feed, 500+len(refusals)))
		}
	})
	row("a scan of every team, as fast as it is sent", fmt.Sprint(flood, " flows in 20 s"))
	row("meanwhile, another team's refusal is listed, worst", short(slices.Max(refusals)))
	row("resident memory, now and at most", s.memory())
	s.accountFor(0, row)
}

// sendFlows spreads a rate over liveConnections, of which a tenth use an exception. It returns how many flows it has sent.
func (s *scene) sendFlows(ctx context.Context, feed harness.Hubble, perSecond int) (sent int) {
	flows := make([]harness.Flow, liveConnections)
	for i := range flows {
		app := []string{"api", "web"}[i/s.teams%2]
		flows[i] = harness.Flow{From: s.team(i+1+i/s.teams/2) + "/" + app, To: s.team(i) + "/" + app, Port: 8080}
	}
	for start := time.Now(); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for due := int(time.Since(start).Seconds() * float64(perSecond)); sent < due; sent += 100 {
			feed.Server.Send(flows[sent%len(flows):][:100]...)
		}
	}
	return sent
}

// sendScan has one pod try port after port of every team.
func (s *scene) sendScan(ctx context.Context, feed harness.Hubble) (sent int) {
	flows := make([]harness.Flow, 500)
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for i := range flows {
			flows[i] = harness.Flow{From: s.team(0) + "/scanner", To: s.team(sent/1000) + "/api", Port: 1 + sent%65_000, Refused: true}
			sent++
		}
		feed.Server.Send(flows...)
	}
	return sent
}

// refusalListed returns the time from a refused packet until the team's list has it.
func (s *scene) refusalListed(feed harness.Hubble, n int) time.Duration {
	team, caller := s.team(1+n%(s.teams-1)), fmt.Sprint("caller-", n)
	start := time.Now()
	feed.Send(harness.Flow{From: team + "/" + caller, To: s.team(n+50) + "/api", Port: 8080, Refused: true})
	for {
		list := harness.As[api.ConnectionList](s.bulkhead.Get("/network/connections?verdict=refused&team=" + team).Want(200))
		if slices.ContainsFunc(list.Items, func(c api.Connection) bool { return c.Source.Name == caller }) {
			return time.Since(start)
		}
		require.Less(s.T, time.Since(start), time.Minute, "the refusal is not listed: %+v", list.Watched)
		time.Sleep(50 * time.Millisecond)
	}
}

// accountFor shows what became of the flows. Sent is 0 if they are not all expected.
func (s *scene) accountFor(sent int, row func(...any)) {
	harness.Eventually(s.T, "every flow is received or counted as lost", func() bool {
		return int(s.bulkhead.Metric("bulkhead_live_flows_total")+s.bulkhead.Metric("bulkhead_live_flows_lost_total")) >= sent
	})
	summary := harness.As[api.FlowSummary](s.bulkhead.Get("/network/flows").Want(200))
	row("connections stored; flows lost", summary.Live, int(s.bulkhead.Metric("bulkhead_live_flows_lost_total")))
	row("", summary.Watched.Summary)
}
