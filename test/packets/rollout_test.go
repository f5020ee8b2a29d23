package packets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

func TestTheRolloutPageIsolatesARunningClusterAndBlocksNothingKnown(t *testing.T) {
	s := newScene(t)
	dir := t.TempDir()
	// The page's services speak only TCP.
	s.onlyTCP()
	s.freshCluster("ingress", "monitoring", "payments", "reports", "shop")
	known, unknown := s.runningCluster(dir)
	s.sweep()

	// Each unknown connection passes for as long as its target is not isolated, which is its control.
	isolated := func() (count int) {
		s.must(cluster.Settle(s.ctx))
		claims := slices.Clone(unknown)
		for i, c := range claims {
			r, err := bulkhead.API.GetTeamWithResponse(s.ctx, c.pod.Spec.Namespace)
			s.must(err)
			claims[i].allowed = r.JSON200 == nil || !r.JSON200.Isolated
			if !claims[i].allowed {
				count++
			}
		}
		s.must(inParallel(claims, func(c claim) error { return c.probe(corev1.ProtocolTCP) }))
		return count
	}
	blocked := []int{isolated()}
	steps := s.readSteps("../../docs/rollout.md")
	traffic := s.watch(known...)
	s.must(traffic.fullRound())
	for _, st := range steps {
		traffic.lastWrite.Store(" during or after `" + st.command + "`")
		s.follow(dir, st)
		blocked = append(blocked, isolated())
		s.must(traffic.fullRound())
	}
	found := traffic.finish()
	if len(found.byWrites)+len(found.byEnforcer) > 0 {
		t.Errorf("known connections were blocked: %+v", found)
	}
	t.Logf("%d commands, %d probes of %d known connections. Of %d unknown ones, blocked in turn: %v",
		len(steps), found.probes, len(known), len(unknown), slices.Compact(slices.Clone(blocked)))
	if blocked[0] != 0 || blocked[len(steps)] != len(unknown) {
		t.Error("the page should lead from no isolation to all of it")
	}
}

// runningCluster starts the page's workloads, and returns the connections that they make and some that they do not.
func (s *scene) runningCluster(dir string) (known, unknown []claim) {
	pod := func(namespace, app string, node *lab.Node) *lab.Pod {
		return s.addPod(lab.PodSpec{
			Namespace: namespace, Name: app, Node: node, Labels: map[string]string{"app": app}, Listen: []uint16{3001, 8080, 8443, 9090, 11338},
		})
	}
	var (
		checkout, orders  = pod("shop", "checkout", s.node1), pod("shop", "orders", s.node2)
		ledger, webhooks  = pod("payments", "ledger", s.node2), pod("payments", "webhooks", s.node1)
		nightly, notebook = pod("reports", "nightly", s.node1), pod("reports", "notebook", s.node2)
		proxy, prometheus = pod("ingress", "proxy", s.node2), pod("monitoring", "prometheus", s.node1)

		toCheckout = s.service(checkout, forward(80, "8080")...).at(80)
		toOrders   = s.service(orders, forward(3001, "3001")...).at(3001)
		toLedger   = s.service(ledger, forward(11338, "11338")...).at(11338)
		exposed    = s.addService(webhooks, corev1.ServiceTypeNodePort, forward(443, "8443"))
		toWebhooks = exposed.on(s.node1)
	)
	s.editService(exposed, func(spec *corev1.ServiceSpec) { spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal })
	third, remove, err := cluster.AddOutside(s.ctx, 3)
	s.must(err)
	s.Cleanup(func() { s.must(remove()) })
	s.cronJob(nightly, corev1.EnvVar{Name: "ORDERS_URL", Value: "http://orders.shop.svc:3001"})

	captured := []claim{
		reaches(checkout.Host, ledger, 11338).via(toLedger), reaches(webhooks.Host, orders, 3001).via(toOrders),
		reaches(checkout.Host, orders, 3001).via(toOrders), reaches(webhooks.Host, ledger, 11338).via(toLedger),
		reaches(proxy.Host, checkout, 8080).via(toCheckout), reaches(prometheus.Host, ledger, 9090),
		reaches(s.node2.Host, checkout, 8080).via(toCheckout), reaches(cluster.Outside[1], webhooks, 8443).via(toWebhooks),
	}
	s.must(os.WriteFile(filepath.Join(dir, "flows.jsonl"), s.capture(captured, checkout, webhooks, proxy, prometheus), 0o600))
	known = slices.Concat(captured, []claim{
		// The page has the first in its CSV file, and leaves the second to the scan.
		reaches(third, webhooks, 8443).via(toWebhooks), reaches(nightly.Host, orders, 3001).via(toOrders),
	})
	return known, []claim{
		// Another pod of the caller's team
		blocked(orders.Host, ledger, 11338).via(toLedger), blocked(ledger.Host, orders, 3001).via(toOrders), blocked(notebook.Host, orders, 3001),
		// Another port, and another pod of the target's team
		blocked(checkout.Host, ledger, 9090), blocked(webhooks.Host, orders, 9090), blocked(third, webhooks, 9090),
		blocked(checkout.Host, webhooks, 11338), blocked(webhooks.Host, checkout, 3001), blocked(third, ledger, 8443),
		// Another host of the private network, and other teams at the node port
		blocked(cluster.Outside[0], webhooks, 8443).via(toWebhooks), blocked(checkout.Host, webhooks, 8443).via(toWebhooks),
		// The node on another port, and at another pod
		blocked(s.node2.Host, checkout, 9090), blocked(s.node1.Host, orders, 3001).via(toOrders),
		// Another team, and the way back
		blocked(controlPods[s.node1].Host, ledger, 11338), blocked(orders.Host, nightly, 8080), blocked(ledger.Host, controlPods[s.node1], 80),
	}
}

// cronJob describes the pod as one that runs too seldom to be captured.
func (s *scene) cronJob(pod *lab.Pod, env ...corev1.EnvVar) {
	s.Helper()
	job := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.Name}, Spec: batchv1.CronJobSpec{Schedule: "0 0 29 2 *"}}
	job.Spec.JobTemplate.Spec.Template = corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: pod.Spec.Labels},
		Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: "none", Env: env}}},
	}
	_, err := cluster.Kube.BatchV1().CronJobs(pod.Spec.Namespace).Create(s.ctx, job, metav1.CreateOptions{})
	s.must(err)
}

// freshCluster leaves the cluster with just these namespaces beside its own, since the page
// adopts all that there are. When the test ends, it takes back what the page did.
func (s *scene) freshCluster(names ...string) {
	s.Helper()
	namespaces := cluster.Kube.CoreV1().Namespaces()
	own := func(name string) bool {
		return name == metav1.NamespaceDefault || name == "bulkhead-system" || strings.HasPrefix(name, "kube-")
	}
	list, err := namespaces.List(s.ctx, metav1.ListOptions{})
	s.must(err)
	left := slices.DeleteFunc(list.Items, func(n corev1.Namespace) bool { return own(n.Name) })
	for _, namespace := range left {
		s.must(namespaces.Delete(s.ctx, namespace.Name, metav1.DeleteOptions{}))
	}
	for _, namespace := range left {
		s.must(lab.Await(s.ctx, func() error {
			if _, err := namespaces.Get(s.ctx, namespace.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("namespace %s is still there", namespace.Name), err)
			}
			return nil
		}))
	}
	for _, name := range names {
		_, err := namespaces.Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		s.must(err)
	}
	s.settings(api.SettingsPatch{IsolationEnabled: new(true)})
	s.Cleanup(func() {
		teams, err := bulkhead.API.ListTeamsWithResponse(s.ctx, nil)
		s.must(succeeded(teams, err))
		for _, team := range teams.JSON200.Items {
			s.deleteTeam(team.Name, api.DispositionRelease)
		}
		// Those with a team selector outlast the teams.
		left, err := bulkhead.API.ListExceptionsWithResponse(s.ctx, nil)
		s.must(succeeded(left, err))
		for _, e := range left.JSON200.Items {
			s.must(succeeded(bulkhead.API.DeleteExceptionWithResponse(s.ctx, e.ID, nil)))
		}
		s.must(bulkhead.Shell(s.ctx, "/", "bulkhead flows clear --yes").Run())
	})
}
