package packets

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// This file's name makes it run late: once a feed has reported, every preview says so.

func TestKubeRouterIsolatesATeamFromWhatTheAgentsSaw(t *testing.T) {
	s := newScene(t)
	payments, shop, vault := s.team("payments"), s.team("shop"), s.team("vault")
	s.editTeam(payments, api.TeamPatch{Isolation: api.IsolationOff})
	var (
		ledger, webhooks = s.pod(payments, "ledger", s.node2), s.pod(payments, "webhooks", s.node1)
		checkout, orders = s.pod(shop, "checkout", s.node1), s.pod(shop, "orders", s.node2)
		reports, keys    = s.pod(shop, "reports", s.node1), s.pod(vault, "keys", s.node2)
		toLedger         = s.service(ledger, forward(80, "8080")...).at(80)
	)
	for _, pod := range []*lab.Pod{webhooks, checkout, orders, reports} {
		s.service(pod, forward(80, "8080")...)
	}
	wanted := []claim{
		// Through a Service to another node, on one node, and from outside.
		reaches(checkout.Host, ledger, 8080).via(toLedger), reaches(orders.Host, ledger, 9090), reaches(cluster.Outside[0], webhooks, 8080),
	}
	unwanted := []claim{blocked(orders.Host, ledger, 8080).via(toLedger), blocked(checkout.Host, ledger, 9090), blocked(cluster.Outside[1], webhooks, 8080)}
	s.must(cluster.Settle(s.ctx))
	s.connect(reports.Host, ledger.Host)

	s.must(bulkhead.AdmitAgents(s.ctx))
	s.Cleanup(func() {
		s.must(bulkhead.Shell(s.ctx, "/", "bulkhead flows clear --yes").Run())
		s.must(bulkhead.Restart(s.ctx))
	})
	s.startAgent(s.node1)
	second := s.startAgent(s.node2)

	s.probeAll(wanted)
	// The sender's node tracks these, and the other refuses them.
	s.probeAll([]claim{blocked(checkout.Host, keys, 8080)})
	// Nothing answers this one.
	_, err := checkout.ProbeFor(time.Millisecond, corev1.ProtocolUDP, netip.AddrPortFrom(ledger.Address, 8125))
	s.must(err)
	// This pod is gone before its call is reported.
	job, err := cluster.AddPod(s.ctx, lab.PodSpec{Namespace: shop, Name: "job", Node: s.node1, Labels: map[string]string{"app": "job"}})
	s.must(err)
	s.probeAll([]claim{reaches(job.Host, webhooks, 9090)})
	s.must(cluster.RemovePod(s.ctx, job))
	called := time.Now()
	watched := s.awaitCoverage(func(w *api.Watched) bool {
		return w.Until.After(called) && !slices.ContainsFunc(w.Gaps, func(g api.WatchGap) bool { return !g.To.Before(w.Until) })
	})
	// There may be gaps at the start: the nodes still track connections of earlier tests, whose pods Bulkhead has not known.
	if watched.SeesRefusals {
		t.Errorf("the agents see no refusals: %+v", watched)
	}
	second.Stop()
	stopped := time.Now()

	run := func(command string) {
		t.Helper()
		s.follow("/", step{strings.NewReplacer("TEAM", payments, "VAULT", vault).Replace(command), "..."})
	}
	run("bulkhead preview --team VAULT --fail-on-blocked")
	run("bulkhead preview --team TEAM --fail-on-blocked # exits with 2")
	run("bulkhead preview --team TEAM --accept --yes")
	run("bulkhead preview --team TEAM --fail-on-blocked")
	s.editTeam(payments, api.TeamPatch{Isolation: api.IsolationOn})

	s.expect(slices.Concat(wanted, unwanted, []claim{reaches(s.pod(shop, "job", s.node2).Host, webhooks, 9090)})...)
	// An open connection outlives isolation here, so only a new one shows that it has an exception.
	s.connect(reports.Host, ledger.Host)
	exceptions, err := bulkhead.API.ListExceptionsWithResponse(s.ctx, &api.ListExceptionsParams{Team: &payments})
	s.must(succeeded(exceptions, err))
	if !strings.Contains(string(exceptions.Body), `"port":8125`) {
		t.Errorf("the one-way datagram has no exception: %s", exceptions.Body)
	}

	s.awaitCoverage(func(w *api.Watched) bool {
		return slices.ContainsFunc(w.Gaps, func(g api.WatchGap) bool {
			return g.Cause == "node-absent" && g.Node == s.node2.Name && g.To.After(stopped)
		})
	})
}

func (s *scene) startAgent(node *lab.Node) *lab.NodeAgent {
	s.Helper()
	agent, err := node.StartAgent(s.ctx)
	s.must(err)
	s.Cleanup(func() {
		agent.Stop()
		if s.Failed() {
			s.Logf("the agent of %s:\n%s", node.Name, agent.Log())
		}
	})
	return agent
}

func (s *scene) awaitCoverage(done func(*api.Watched) bool) (watched *api.Watched) {
	s.Helper()
	s.must(lab.Await(s.ctx, func() error {
		r, err := bulkhead.API.GetFlowsWithResponse(s.ctx)
		if err != nil || r.JSON200 == nil || r.JSON200.Watched == nil {
			return errors.Join(errors.New("nothing is watched"), err)
		}
		watched = r.JSON200.Watched
		if !done(watched) {
			return fmt.Errorf("the coverage is %s", r.Body)
		}
		return nil
	}))
	return watched
}
