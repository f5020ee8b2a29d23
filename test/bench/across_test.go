package bench

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

	row("quarantine of a team, p50 and worst", s.quarantines(), "", "")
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

// quarantines times each from the request until the cluster holds it at both ends of the team's exceptions.
func (s *scene) quarantines() string {
	times := make([]time.Duration, quarantines)
	for i := range times {
		team := s.team(1 + i*7%(s.teams-1))
		times[i] = s.call(http.MethodPost, "/network/quarantines?wait=true", fmt.Sprintf(`{"team": %q, "reason": "a drill"}`, team))
		q := harness.As[api.QuarantineList](s.bulkhead.Get("/network/quarantines?team=" + team).Want(200)).Items[0]
		require.True(s.T, q.Applied)
		s.call(http.MethodDelete, "/network/quarantines/"+q.ID+"?wait=true", "")
		time.Sleep(pause)
	}
	return short(percentile(times, 50)) + ", " + short(percentile(times, 100))
}
