package packets

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// incident is a team with every way in and out that Bulkhead can open.
type incident struct {
	payments, shop string
	// The ledger is the service to quarantine, and the portal and the clerk share its namespace.
	ledger, portal, clerk, worker *lab.Pod
	checkout, proxy               *lab.Pod
	dns                           resolver
	partner                       *lab.Host
	nodePort                      service
	// exception lets the shop call the portal.
	exception string
}

func (s *scene) incident() (in incident) {
	in.dns, in.payments, in.shop = s.dns(), s.team("payments"), s.team("shop")
	// A namespace that Bulkhead creates would deny a host-network pod.
	jobs := s.namespace("jobs")
	s.editTeam(in.payments, api.TeamPatch{Adopt: true, Namespaces: []string{in.payments, jobs}})
	in.ledger, in.portal = s.pod(in.payments, "ledger", s.node1), s.pod(in.payments, "portal", s.node2)
	in.clerk, in.worker = s.pod(in.payments, "clerk", s.node1), s.pod(jobs, "worker", s.node2)
	in.checkout, in.proxy = s.pod(in.shop, "checkout", s.node2), s.pod(s.namespace("ingress"), "proxy", s.node1)
	in.partner, in.nodePort = in.dns.host("partner.example.net", "198.51.100.31"), s.nodePort(in.ledger)
	s.listen(s.node1.Host, 80)
	s.listen(s.node2.Host, 80)
	s.service(in.portal, forward(80, "8080")...)
	s.service(in.checkout, forward(80, "8080")...)
	in.exception = s.allow(fromTeam(in.shop), into(in.portal), 80)
	s.allow(fromTeams("*"), api.Target{Team: in.payments}, 9090)
	s.allow(fromNodes, api.Target{Team: in.payments}, 80)
	s.allow(fromTeam(in.payments), into(in.checkout), 80)
	s.allow(fromTeam(in.payments), toRange(in.partner.Address.String()), 443)
	return in
}

// state claims that these pods are cut off, and that the others are not.
func (in incident) state(s *scene, cut ...*lab.Pod) []claim {
	open := func(pods ...*lab.Pod) bool {
		return !slices.ContainsFunc(pods, func(p *lab.Pod) bool { return slices.Contains(cut, p) })
	}
	call := func(from, to *lab.Pod, port uint16) claim { return between(open(from, to), from, to, port) }
	ledger, portal := in.ledger, in.portal
	return []claim{
		// The kubelet's probes
		reaches(s.node1.Host, ledger, 9090), reaches(s.node2.Host, portal, 9090),
		// In: exceptions, the platform and the node port
		call(in.checkout, ledger, 9090), call(in.checkout, portal, 8080), call(in.proxy, ledger, 80), call(in.proxy, portal, 80),
		reachesIf(open(ledger), s.node2.Host, ledger, 80), reachesIf(open(in.clerk), s.node2.Host, in.clerk, 80),
		reachesIf(open(ledger), cluster.Outside[0], ledger, 8080).via(in.nodePort.on(s.node1)),
		// The team's own pods, on one node and between two
		call(in.clerk, ledger, 80), call(ledger, in.clerk, 80), call(ledger, in.worker, 80), call(in.worker, ledger, 80), call(portal, in.clerk, 80),
		// Out: exceptions and DNS
		call(ledger, in.checkout, 8080), call(portal, in.checkout, 8080),
		callsHost(open(ledger), ledger, in.partner, 443), callsHost(open(portal), portal, in.partner, 443),
		in.dns.answers(open(ledger), ledger), in.dns.answers(open(portal), portal),
	}
}

func (in incident) team() []*lab.Pod { return []*lab.Pod{in.ledger, in.portal, in.clerk, in.worker} }

func TestAQuarantineCutsOffItsPodsAndNoOthersUntilItIsLifted(t *testing.T) {
	s := newScene(t)
	in := s.incident()
	s.eventually(in.state(s)...)

	t.Run("a team, whatever the switches say", func(t *testing.T) { in.overSwitches(s.within(t)) })
	t.Run("what still passes a team's", func(t *testing.T) { in.stillPasses(s.within(t), api.Target{Team: in.payments}) })
	t.Run("what still passes a service's", func(t *testing.T) { in.stillPasses(s.within(t), into(in.ledger)) })
	t.Run("suspend, resume and revert", func(t *testing.T) { in.undo(s.within(t)) })
	t.Run("no gap beside a service", func(t *testing.T) { in.besideAService(s.within(t)) })
}

func (in incident) overSwitches(s *scene) {
	open, cut := in.state(s), in.state(s, in.team()...)
	_, lift := s.quarantine(api.Target{Team: in.payments})
	s.expectAndAsk(cut...)
	s.atPace(false, func(s *pacedScene) {
		s.noGap(cut, cut, func() {
			s.editTeam(in.payments, api.TeamPatch{Isolation: api.IsolationOff})
			s.editTeam(in.payments, api.TeamPatch{Isolation: api.IsolationOn})
			s.settings(api.SettingsPatch{IsolationEnabled: new(false)})
		})
		s.expectAndAsk(cut...)
		lift()
		s.expect(open...)

		// This one starts during the stop, and outlasts it.
		_, lift := s.quarantine(into(in.ledger))
		cut := in.state(s.scene, in.ledger)
		s.expectAndAsk(cut...)
		for _, on := range []bool{true, false, true} {
			s.noGap(cut, cut, func() { s.settings(api.SettingsPatch{IsolationEnabled: &on}) })
		}
		lift()
	})
	s.expect(append(open, blocked(in.checkout.Host, in.portal, 80), blocked(cluster.Outside[0], in.portal, 80))...)
}

// stillPasses holds each sentence of the reply to packets, and fails if packets get through in a way that it does not name.
func (in incident) stillPasses(s *scene, target api.Target) {
	ledger, passes := in.ledger, map[string]bool{}
	s.must(cluster.Settle(s.ctx))
	inbound, outbound := s.connect(in.proxy.Host, ledger.Host), s.connect(ledger.Host, in.proxy.Host)
	removeHostPod, err := cluster.AddHostNetworkPod(s.ctx, lab.PodSpec{Namespace: in.worker.Spec.Namespace, Name: "exporter", Node: s.node2, Labels: app("exporter")})
	s.must(err)
	s.Cleanup(func() { s.must(removeHostPod()) })
	id, _ := s.quarantine(target)

	s.expect(reaches(s.node1.Host, ledger, 80), callsHost(false, ledger, s.node1.Host, 80), callsHost(false, ledger, s.node2.Host, 80), s.callsAPIServer(false, ledger))
	passes["Calls from each pod's own node"], passes["calls to each pod's own node"] = true, false
	kept := inbound()
	if outbound() != kept {
		s.Errorf("only one direction keeps its open connections. Inbound: %t", kept)
	}
	passes["Connections that were open already"] = kept
	passes["Everything of the pods on the host's network"] = target.Service == "" && s.passes(cluster.Outside[0], s.node2.Host, 80)

	// In one policy, kube-router would let either half decide for both.
	out := handPolicy("all-out", nil)
	out.Spec.PolicyTypes, out.Spec.Egress = []networkingv1.PolicyType{networkingv1.PolicyTypeEgress}, []networkingv1.NetworkPolicyEgressRule{{}}
	s.addPolicy(in.payments, out)
	s.addPolicy(in.payments, handPolicy("all-in", nil, networkingv1.NetworkPolicyIngressRule{}))
	overridden := !cluster.Plugin.CiliumPolicies
	if !overridden {
		everyone := []string{"all"}
		s.addOther(otherPolicy{lab.CiliumPolicies, in.payments, "all", object{
			"endpointSelector": object{}, "ingress": []object{{"fromEntities": everyone}}, "egress": []object{{"toEntities": everyone}},
		}})
	}
	s.expectAndAsk(
		between(overridden, in.proxy, ledger, 80), between(overridden, in.checkout, ledger, 80), between(overridden, in.clerk, ledger, 80),
		reachesIf(overridden, s.node2.Host, ledger, 80), reachesIf(overridden, cluster.Outside[0], ledger, 80), reachesIf(overridden, cluster.ControlPlane, ledger, 80),
		between(overridden, ledger, in.proxy, 80), callsHost(overridden, ledger, in.partner, 443), callsHost(overridden, ledger, s.node1.Host, 80),
		in.dns.answers(overridden, ledger), reaches(s.node1.Host, ledger, 80),
	)
	s.expect(
		reachesIf(overridden, cluster.Outside[0], ledger, 8080).via(in.nodePort.on(s.node1)),
		reachesIf(overridden, cluster.Outside[0], ledger, 8080).via(in.nodePort.on(s.node2)),
	)
	passes["someone else's policy allows: "+in.payments+"/all-in, "+in.payments+"/all-out"] = overridden

	if cluster.Plugin.AdminTier {
		named := func(pod *lab.Pod) object {
			return object{"namespaces": matching(map[string]string{corev1.LabelMetadataName: pod.Spec.Namespace})}
		}
		s.addOther(otherPolicy{lab.ClusterNetworkPolicies, "", "accept", object{
			"tier": "Admin", "priority": 1, "subject": named(ledger), "ingress": []object{{"action": "Accept", "from": []object{named(in.checkout)}}},
		}})
		passes["a policy of the admin tier"] = s.passes(in.checkout.Host, ledger.Host, 80)
	}
	if target.Service != "" {
		passes["A pod whose labels someone changes"] = true
		defer in.escapeByLabel(s)
	}
	s.holdSentences(id, passes)
}

// holdSentences takes, for a part of each sentence, whether packets pass that way.
func (s *scene) holdSentences(quarantine string, passes map[string]bool) {
	s.Helper()
	s.sweep()
	r, err := bulkhead.API.GetQuarantineWithResponse(s.ctx, quarantine)
	s.must(succeeded(r, err))
	sentences := r.JSON200.StillPasses
	s.Logf("still passes:\n%s", strings.Join(sentences, "\n"))
	if !r.JSON200.Applied || (r.JSON200.DenyBy != "") != cluster.Plugin.CiliumPolicies {
		s.Errorf("it should be applied, with a deny only on Cilium: %s", r.Body)
	}
	unmeasured := slices.Clone(sentences)
	for part, passed := range passes {
		has := func(sentence string) bool { return strings.Contains(sentence, part) }
		if slices.ContainsFunc(sentences, has) != passed {
			s.Errorf("packets say %t of %q, and the reply says the opposite", passed, part)
		}
		unmeasured = slices.DeleteFunc(unmeasured, has)
	}
	if len(unmeasured) > 0 {
		s.Errorf("the test has no measurement of %q", unmeasured)
	}
}

// connect opens a connection, and returns the function that tells whether it still works.
func (s *scene) connect(from, to *lab.Host) (carries func() bool) {
	s.Helper()
	open, err := from.Connect(s.ctx, to, 7000)
	s.must(err)
	s.Cleanup(func() { s.must(open.Close()) })
	within := func(needed bool) bool {
		carries, err := open.Carries(waitFor(needed))
		s.must(err)
		return carries
	}
	if !within(true) {
		s.Fatal("the connection does not work from the start")
	}
	return func() bool { return within(false) }
}

func (in incident) escapeByLabel(s *scene) {
	relabel := func(app string) {
		patch := []byte(`{"metadata": {"labels": {"app": "` + app + `"}}}`)
		_, err := cluster.Kube.CoreV1().Pods(in.payments).Patch(s.ctx, in.ledger.Spec.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		s.must(err)
	}
	relabel("other")
	s.eventually(between(true, in.proxy, in.ledger, 80), between(true, in.ledger, in.proxy, 80))
	relabel("ledger")
	s.must(cluster.AwaitService(s.ctx, in.nodePort.Service))
}

func (in incident) undo(s *scene) {
	state := func(active bool) []claim {
		return []claim{reachesIf(active, in.checkout.Host, in.portal, 8080), reaches(in.checkout.Host, in.portal, 9090)}
	}
	s.suspend(in.exception)
	s.expectAndAsk(state(false)...)
	s.resume(in.exception)
	s.expect(state(true)...)
	s.revoke(in.exception)
	s.expect(state(false)...)
	s.revert(s.revision())
	s.expect(state(true)...)
}

// besideAService restricts the team, so that the policies of both directions are split around the service.
func (in incident) besideAService(s *scene) {
	s.restrict(in.payments)
	closed := []claim{blocked(in.checkout.Host, in.ledger, 80), blocked(in.checkout.Host, in.portal, 80), calls(false, in.portal, in.proxy, 80), calls(false, in.ledger, in.proxy, 80)}
	open, cut := append(in.state(s), closed...), append(in.state(s, in.ledger), closed...)
	s.atBothPaces(func(s *pacedScene) {
		s.stepOverTCP()
		var lift func()
		s.noGap(open, cut, func() { _, lift = s.quarantine(into(in.ledger)) })
		s.noGap(cut, open, lift)
	})
}
