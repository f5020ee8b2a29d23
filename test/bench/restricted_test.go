package bench

import (
	"fmt"
	"net/http"
	"regexp"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
)

// measureRestricted is measure with every team's egress restricted, so that each exception has two halves.
func measureRestricted(s *scene, row func(...any)) {
	versus := comparing(row)
	_, err := s.bare.CoreV1().Services(metav1.NamespaceSystem).Create(s.ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "kube-dns"},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"k8s-app": "kube-dns"},
			Ports:    []corev1.ServicePort{{Port: 53, Protocol: corev1.ProtocolUDP, TargetPort: intstr.FromInt32(53)}},
		},
	}, metav1.CreateOptions{})
	require.NoError(s.T, err)
	s.addTeams()
	s.Exec(s.DatabaseURL, "UPDATE teams SET egress = 'restricted'")
	s.addServicesAndExceptions()

	own, floor := s.rollouts(s.switchOn)
	versus("isolated and restricted", own, floor, "floor")
	row("idle sweep", short(s.sweep()), "", "")
	row("resident, now and at most", s.memory(), "", "")
	lists, writes := s.idleRequests()
	row("idle sweep: list calls, writes", fmt.Sprintf("%d, %d", lists, writes), "", "")
	s.call(http.MethodPost, "/network/exceptions?wait=true",
		fmt.Sprintf(`{"source": {"kind": "team", "team": %q}, "target": {"team": %q, "service": "api"}}`, s.team(2), s.team(0)))
	row("new exception: namespaces written in", len(s.namespacesWrittenIn()), "", "")
}

// namespacesWrittenIn needs the recording proxy, which idleRequests has started.
func (s *scene) namespacesWrittenIn() []string {
	written, policies := sets.New[string](), regexp.MustCompile(`/namespaces/([^/]+)/networkpolicies`)
	for _, r := range s.bulkhead.Proxy.Requests() {
		if match := policies.FindStringSubmatch(r.Path); match != nil && r.Method != http.MethodGet {
			written.Insert(match[1])
		}
	}
	return sets.List(written)
}
