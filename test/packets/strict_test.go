package packets

import (
	"testing"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

func TestAStrictTeamAndAStrictServiceAdmitOnlyTheirExceptionsWithNoGap(t *testing.T) {
	s := newScene(t)
	jobs := s.unique("payments-jobs")
	payments, shop, ingress := s.team("payments", jobs), s.team("shop"), s.namespace("ingress")
	var (
		vault, portal   = s.pod(payments, "vault", s.node1), s.pod(payments, "portal", s.node2)
		clerk, worker   = s.pod(payments, "clerk", s.node1), s.pod(jobs, "worker", s.node2)
		checkout, proxy = s.pod(shop, "checkout", s.node2).Host, s.pod(ingress, "proxy", s.node1).Host
		toVault         = s.nodePort(vault)
	)
	s.service(portal, forward(80, "8080")...)
	s.service(clerk, forward(80, "8080")...)
	s.must(lab.Await(s.ctx, func() error {
		return succeeded(bulkhead.API.CreateServiceWithResponse(s.ctx, payments, nil, api.NewService{Name: vault.Spec.Name, Namespace: payments}))
	}))
	inside := func(source api.Source, target api.Target) {
		s.addException(api.NewException{Source: source, Target: target, Ports: both(80), InsideTeam: true})
	}
	inside(fromService(portal), into(vault))
	inside(api.Source{Kind: api.SourceKindNamespace, Namespace: jobs}, into(portal))
	s.allow(api.Source{Kind: api.SourceKindNamespace, Namespace: ingress, Pods: "app=proxy"}, into(portal), 80)
	s.allow(fromTeam(shop), api.Target{Team: payments}, 9090)
	// On Cilium, this one is a policy of another kind.
	s.allow(fromNodes, api.Target{Team: payments}, 80)

	state := func(team, service bool) []claim {
		return []claim{
			// The exceptions, a namespace's own pods, and the kubelet
			reaches(portal.Host, vault, 8080), reaches(worker.Host, portal, 8080), reaches(proxy, portal, 8080), reaches(checkout, portal, 9090),
			reaches(s.node2.Host, clerk, 80), reaches(clerk.Host, portal, 9090), reaches(vault.Host, portal, 9090), reaches(s.node1.Host, vault, 9090),
			blocked(checkout, vault, 80), blocked(checkout, portal, 8080),
			// The platform, and the team's other namespace
			reachesIf(!team, proxy, portal, 9090), reachesIf(!team, worker.Host, portal, 9090), reachesIf(!team, portal.Host, worker, 9090),
			reachesIf(!team && !service, proxy, vault, 9090),
			// The service's own namespace, exceptions to its whole team, and its node port
			reachesIf(!service, clerk.Host, vault, 8080), reachesIf(!service, portal.Host, vault, 9090), reachesIf(!service, checkout, vault, 9090),
			reachesIf(!service, s.node2.Host, vault, 80), reachesIf(!service, cluster.Outside[0], vault, 8080).via(toVault.on(s.node1)),
		}
	}
	admit := func(s *scene, admit bool) {
		s.editTeam(payments, api.TeamPatch{AdmitPlatform: &admit, AdmitOwnTeam: &admit})
	}

	s.atBothPaces(func(s *pacedScene) {
		s.stepOverTCP()
		s.noGap(state(false, false), state(false, true), func() { s.setStrict(vault, true) })
		s.noGap(state(false, true), state(true, true), func() { admit(s.scene, false) })
		if !s.stepped {
			s.expectAndAsk(state(true, true)...)
		}
		s.noGap(state(true, true), state(true, false), func() { s.setStrict(vault, false) })
		s.noGap(state(true, false), state(false, false), func() { admit(s.scene, true) })
	})

	// A restricted team's own calls follow, and the exceptions inside it have both halves.
	s.restrict(payments)
	s.setStrict(vault, true)
	admit(s, false)
	s.expectAndAsk(
		between(true, portal, vault, 8080), between(true, worker, portal, 8080), between(true, vault, clerk, 9090),
		between(false, clerk, vault, 8080), between(false, portal, vault, 9090), between(false, worker, portal, 9090),
	)
}
