package packets

import (
	"slices"
	"testing"

	"github.com/oapi-codegen/nullable"
	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// metrics has two names, since a pod may give a name to only one port.
var metrics = []api.Port{{Name: "metrics"}, {Name: "statsd", Protocol: "UDP"}}

// exporter starts a pod that answers on 80, 8080 and 9090, and declares one of them as metrics.
func (s *scene) exporter(namespace, name string, node *lab.Node, labels map[string]string, port int32) *lab.Pod {
	s.Helper()
	return s.addPod(lab.PodSpec{
		Namespace: namespace, Name: name, Node: node, Labels: labels, Listen: answered,
		Declare: []corev1.ContainerPort{{Name: "metrics", ContainerPort: port}, {Name: "statsd", Protocol: corev1.ProtocolUDP, ContainerPort: port}},
	})
}

func app(name string) map[string]string { return map[string]string{"app": name} }

// reachesOnly claims that just these of a pod's ports are open to a host.
func reachesOnly(from *lab.Host, to *lab.Pod, ports ...uint16) (claims []claim) {
	for _, port := range to.Spec.Listen {
		claims = append(claims, reachesIf(slices.Contains(ports, port), from, to, port))
	}
	return claims
}

// manyTeams is a cluster in which no team admits the platform, so that only exceptions let it in.
type manyTeams struct {
	shop, payments, streaming string
	// web, cart and ledger declare metrics, and agent's Service does. Canary has web's label, and declares nothing.
	web, canary, cart, agent, ledger, kafka *lab.Pod
	// archive is in a retired namespace, and editor in one that no team owns. Both declare metrics.
	archive, editor     *lab.Pod
	prometheus, grafana *lab.Pod
}

func (s *scene) manyTeams() (m manyTeams) {
	old, monitoring := s.unique("shop-old"), s.namespace("monitoring")
	m.shop, m.payments, m.streaming = s.team("shop", old), s.team("payments"), s.team("streaming")
	for _, team := range []string{m.shop, m.payments, m.streaming} {
		s.editTeam(team, api.TeamPatch{AdmitPlatform: new(false)})
	}
	s.keepOnly(m.shop, api.DispositionKeep)
	s.Cleanup(func() { s.release(old) })
	m.web, m.cart = s.exporter(m.shop, "web", s.node1, app("web"), 9090), s.exporter(m.shop, "cart", s.node2, app("cart"), 8080)
	m.canary = s.labelledPod(m.shop, "canary", s.node1, map[string]string{"app": "web", "track": "canary"})
	m.ledger, m.agent = s.exporter(m.payments, "ledger", s.node2, app("ledger"), 9090), s.pod(m.payments, "agent", s.node1)
	m.kafka = s.pod(m.streaming, "kafka", s.node1)
	m.archive, m.editor = s.exporter(old, "archive", s.node2, app("archive"), 9090), s.exporter(s.namespace("blog"), "editor", s.node2, app("editor"), 8080)
	m.prometheus, m.grafana = s.pod(monitoring, "prometheus", s.node2), s.pod(monitoring, "grafana", s.node2)
	ports := forward(9100, "80")
	ports[0].Name, ports[1].Name = "metrics", "statsd"
	s.service(m.agent, ports...)
	s.service(m.kafka, forward(9092, "8080")...)
	return m
}

func TestRulesAcrossTeamsOpenWhatTheySayAndFollowTheTeamsWithNoGap(t *testing.T) {
	s := newScene(t)
	dns := s.dns()
	m := s.manyTeams()
	scraper := api.Source{Kind: api.SourceKindNamespace, Namespace: m.prometheus.Spec.Namespace, Pods: "app=prometheus"}
	s.addLasting(api.NewException{Source: scraper, Target: api.Target{Teams: "*"}, Ports: metrics})
	s.allow(fromTeams("*"), into(m.kafka), 9092)

	t.Run("scraping", func(t *testing.T) { m.scraping(s.within(t)) })
	t.Run("a shared service", func(t *testing.T) { m.sharedService(s.within(t), dns) })
	t.Run("no gap", func(t *testing.T) { m.teamsChange(s.within(t)) })
}

func (m manyTeams) scraping(s *scene) {
	prometheus, grafana := m.prometheus.Host, m.grafana.Host
	// Given this name in a policy, kube-router would open every port.
	unknown := []api.Port{{Name: "unknown"}, {Name: "unknown", Protocol: "UDP"}}
	source := api.Source{Kind: api.SourceKindNamespace, Namespace: m.grafana.Spec.Namespace, Pods: "app=grafana"}
	id := s.addLasting(api.NewException{Source: source, Target: api.Target{Teams: "*"}, Ports: unknown})
	scraped := slices.Concat(
		reachesOnly(prometheus, m.web, 9090), reachesOnly(prometheus, m.cart, 8080), reachesOnly(prometheus, m.ledger, 9090),
		reachesOnly(prometheus, m.agent, 80), reachesOnly(prometheus, m.canary), reachesOnly(prometheus, m.kafka), reachesOnly(prometheus, m.archive),
		reachesOnly(grafana, m.web), reachesOnly(grafana, m.agent), []claim{blocked(m.ledger.Host, m.web, 9090), blocked(cluster.Outside[0], m.web, 9090)},
	)
	s.eventually(scraped...)
	s.expectAndAsk(scraped...)

	// Only the pod's own event tells Bulkhead of it.
	late := s.exporter(m.streaming, "late", s.node2, app("late"), 80)
	s.eventually(reachesOnly(prometheus, late, 80)...)

	span := func(first, last int32) api.ExceptionPatch {
		ports := both(first)
		for i := range ports {
			ports[i].EndPort = last
		}
		return api.ExceptionPatch{Ports: nullable.NewNullableWithValue(ports)}
	}
	s.editException(id, span(8080, 9090))
	s.expectAndAsk(slices.Concat(reachesOnly(grafana, m.canary, 8080, 9090), reachesOnly(grafana, m.ledger, 8080, 9090), reachesOnly(grafana, m.archive))...)
	s.editException(id, span(81, 9089))
	s.expect(reachesOnly(grafana, m.canary, 8080)...)
}

func (m manyTeams) sharedService(s *scene, dns resolver) {
	kafka := func(allowed bool, from *lab.Host) claim { return reachesIf(allowed, from, m.kafka, 8080) }
	shared := []claim{
		kafka(true, m.web.Host), kafka(true, m.cart.Host), kafka(true, m.ledger.Host), blocked(m.cart.Host, m.kafka, 9090),
		kafka(false, m.archive.Host), kafka(false, m.editor.Host), kafka(false, cluster.Outside[0]), kafka(false, s.node2.Host),
	}
	s.expectAndAsk(shared...)

	// A restricted team calls the shared service, has it, and calls other teams by a port's name.
	s.restrict(m.payments)
	s.restrict(m.streaming)
	s.labelTeam(m.shop, map[string]string{"tier": "web"})
	s.addLasting(api.NewException{Source: fromTeam(m.payments), Target: api.Target{Teams: "tier=web"}, Ports: metrics})
	restricted := func(labelled bool) []claim {
		return append([]claim{
			between(labelled, m.ledger, m.web, 9090), between(labelled, m.agent, m.cart, 8080),
			between(false, m.ledger, m.web, 8080), between(false, m.ledger, m.canary, 9090), between(false, m.ledger, m.kafka, 9090),
			dns.answers(true, m.ledger), calls(false, m.ledger, m.editor, 8080), calls(false, m.kafka, m.editor, 8080),
		}, shared...)
	}
	s.expectAndAsk(restricted(true)...)
	s.labelTeam(m.shop, map[string]string{"tier": "batch"})
	s.expect(restricted(false)...)
	s.editTeam(m.streaming, api.TeamPatch{Egress: api.EgressOpen})
}

// teamsChange has a team come, be relabelled and go. Payments is restricted.
func (m manyTeams) teamsChange(s *scene) {
	blog, prometheus := m.editor.Spec.Namespace, m.prometheus.Host
	s.restrict(m.payments)
	s.labelTeam(m.shop, map[string]string{"tier": "front"})
	s.labelTeam(m.payments, map[string]string{"tier": "front"})
	s.addLasting(api.NewException{Source: fromTeams("tier=front"), Target: api.Target{Teams: "tier=front"}, Ports: both(80)})
	state := func(owned, front bool) []claim {
		return []claim{
			reaches(prometheus, m.web, 9090), blocked(prometheus, m.canary, 9090), reaches(prometheus, m.editor, 8080), reachesIf(!owned, prometheus, m.editor, 9090),
			calls(true, m.ledger, m.kafka, 8080), reachesIf(owned, m.editor.Host, m.kafka, 8080), blocked(m.archive.Host, m.kafka, 8080),
			calls(true, m.ledger, m.web, 80), reachesIf(front, m.editor.Host, m.web, 80), between(front, m.ledger, m.editor, 80), blocked(m.kafka.Host, m.web, 80),
		}
	}
	s.atBothPaces(func(s *pacedScene) {
		s.stepOverTCP()
		s.noGap(state(false, false), state(true, false), func() {
			s.createTeam(api.NewTeam{Name: blog, Namespaces: []string{blog}, Adopt: true, Isolation: api.IsolationOn, AdmitPlatform: new(false)})
		})
		s.noGap(state(true, false), state(true, true), func() { s.labelTeam(blog, map[string]string{"tier": "front"}) })
		s.noGap(state(true, true), state(true, false), func() { s.labelTeam(blog, map[string]string{"tier": "back"}) })
		s.noGap(state(true, false), state(false, false), func() { s.deleteTeam(blog, api.DispositionRelease) })
	})
}
