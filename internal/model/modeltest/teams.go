package modeltest

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Teams is a team selector as a source.
func Teams(selector string) records.Source {
	return records.Source{Kind: records.FromTeams, Teams: selector}
}

// Named is a TCP port that is given by its name.
func Named(name string) records.Port { return records.Port{Named: name, Protocol: "TCP"} }

// ChangeTeam stores a copy of a team that change has edited.
func (w *World) ChangeTeam(name string, change func(*records.Team)) {
	team := new(*w.Records.Team(name))
	change(team)
	w.Draft.Put(team)
}

// MakeStrict stores a strict service that follows its Kubernetes Service.
func (w *World) MakeStrict(t records.Target) {
	w.Draft.Put(&records.Service{Team: t.Team, Namespace: t.Namespace, Name: t.Service, Strict: true})
}

// Quarantine starts one of a team or a service.
func (w *World) Quarantine(id string, t records.Target) *records.Quarantine {
	q := &records.Quarantine{ID: id, Team: t.Team, Namespace: t.Namespace, Service: t.Service, Reason: "an incident", StartedBy: "ann"}
	if t.Service != "" {
		q.Selector = w.Service(t.Namespace, t.Service).Selector
	}
	w.Draft.Put(q)
	return q
}

// ListPods makes it known that the cluster has no pods but those that are added.
func (w *World) ListPods() {
	if !w.Pods.Listed() {
		w.Pods = facts.Pods{Table: &facts.Table[facts.PackedPod]{}}
	}
}

// AddDeclaringPod adds a pod with named TCP ports to those that the renderers see.
func (w *World) AddDeclaringPod(namespace, name string, labels map[string]string, ports map[string]int32) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}}
	for portName, number := range ports {
		port := corev1.ContainerPort{Name: portName, ContainerPort: number, Protocol: corev1.ProtocolTCP}
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Ports: []corev1.ContainerPort{port}})
	}
	w.ListPods()
	w.Pods = facts.Pods{Table: new(w.Pods.With(namespace, name, facts.PackPod(pod)))}
}
