package bench

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const quarantines = 51

// measureAcrossTeams has one rule for all teams each way: monitoring scrapes them, and they reach the first team's api.
func measureAcrossTeams(s *scene, row func(...any)) {
	s.addTeams()
	s.addServicesAndExceptions()
	_, err := s.bare.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "monitoring"}}, metav1.CreateOptions{})
	require.NoError(s.T, err)
	row("monitoring to all teams: until every policy is stored", short(s.call(http.MethodPost, "/network/exceptions?wait=true",
		`{"source": {"kind": "namespace", "namespace": "monitoring", "pods": "app=prometheus"}, "target": {"teams": "*"}, "ports": [{"port": 9090}, {"name": "metrics"}]}`)), "", "")
	row("all teams to one service: the same", short(s.call(http.MethodPost, "/network/exceptions?wait=true",
		fmt.Sprintf(`{"source": {"kind": "teams", "teams": "*"}, "target": {"team": %q, "service": "api"}}`, s.team(0)))), "", "")
	row("largest policy", fmt.Sprintf("%d KiB", s.largestPolicy(s.team(0))>>10), "", "")

	row("quarantine of a team, p50: closed, and replied", s.quarantines(), "", "")
	stop := s.keepRollingOut()
	row("the same during a rollout", s.quarantines(), "", "")
	stop()

	row("list of exceptions", short(s.call(http.MethodGet, "/network/exceptions?team="+s.team(1), "")), "", "")
	row("idle sweep", short(s.sweep()), "", "")
	row("resident, now and at most", s.memory(), "", "")
	_, writes := s.idleRequests()
	row("idle sweep: writes", writes, "", "")
	s.call(http.MethodPost, "/teams?wait=true", fmt.Sprintf(`{"name": "%snew"}`, s.Prefix))
	row("new team: namespaces written in", strings.ReplaceAll(strings.Join(s.namespacesWrittenIn(), ", "), s.Prefix, ""), "", "")
}

func (s *scene) largestPolicy(namespace string) (size int) {
	list, err := s.bare.NetworkingV1().NetworkPolicies(namespace).List(s.ctx, metav1.ListOptions{})
	require.NoError(s.T, err)
	for _, p := range list.Items {
		size = max(size, p.Size())
	}
	return size
}

// quarantines times each from the request: until the team's own namespace is closed, and until the reply,
// which also waits for the other ends of its exceptions and for the guardrail.
func (s *scene) quarantines() string {
	closed, replied := make([]time.Duration, quarantines), make([]time.Duration, quarantines)
	for i := range closed {
		team := s.team(1 + i*7%(s.teams-1))
		closedAt := s.watchClosing(team)
		start := time.Now()
		replied[i] = s.call(http.MethodPost, "/network/quarantines?wait=true", fmt.Sprintf(`{"team": %q, "reason": "a drill"}`, team))
		closed[i] = (<-closedAt).Sub(start)
		q := harness.As[api.QuarantineList](s.bulkhead.Get("/network/quarantines?team=" + team).Want(200)).Items[0]
		require.True(s.T, q.Applied)
		s.call(http.MethodDelete, "/network/quarantines/"+q.ID+"?wait=true", "")
		time.Sleep(pause)
	}
	return short(percentile(closed, 50)) + ", " + short(percentile(replied, 50))
}

// watchClosing says when a namespace is first seen with a quarantine's two policies, and with none that allows.
func (s *scene) watchClosing(namespace string) <-chan time.Time {
	client := s.bare.NetworkingV1().NetworkPolicies(namespace)
	list, err := client.List(s.ctx, metav1.ListOptions{})
	require.NoError(s.T, err)
	w, err := client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	require.NoError(s.T, err)
	allowing, closing := sets.New[string](), sets.New[string]()
	for _, p := range list.Items {
		allowing.Insert(p.Name)
	}
	at := make(chan time.Time, 1)
	go func() {
		defer close(at)
		defer w.Stop()
		for event := range w.ResultChan() {
			p, _ := event.Object.(*policy)
			switch {
			case p == nil:
			case p.Labels["bulkhead.dev/kind"] == "quarantine":
				closing.Insert(p.Name)
			case event.Type == watch.Deleted || len(p.Spec.Ingress) == 0:
				allowing.Delete(p.Name)
			}
			if allowing.Len() == 0 && closing.Len() == 2 {
				at <- time.Now()
				return
			}
		}
	}()
	return at
}
