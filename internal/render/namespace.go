package render

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/records"
)

// namespaceLabels returns the labels that the namespace should have, other people's included.
func (v View) namespaceLabels(p Placement) map[string]string {
	labels := map[string]string{}
	if p.Live != nil {
		maps.Copy(labels, p.Live.Labels)
	}
	switch {
	case p.Team != nil:
		labels[TeamLabel] = p.Team.Name
	case p.Released():
		delete(labels, TeamLabel)
	default:
		labels[TeamLabel] = ""
	}
	if p.Origin == records.Created && !p.Released() {
		maps.Copy(labels, OwnLabels(v.Records.Install().ID))
		// Host-network pods escape NetworkPolicy, and baseline forbids them.
		if labels[podSecurityLabel] != "restricted" {
			labels[podSecurityLabel] = "baseline"
		}
	} else if v.labelledOurs(labels) {
		delete(labels, ManagedByLabel)
		delete(labels, InstallLabel)
	}
	return labels
}

// namespaceStep returns the write that the Namespace object itself needs, if any.
func (v View) namespaceStep(p Placement) (Step, bool) {
	if !p.Managed() {
		return Step{}, false
	}
	labels := v.namespaceLabels(p)
	if p.Live == nil {
		return Step{After: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Name, Labels: labels}}}, true
	}
	if maps.Equal(labels, p.Live.Labels) {
		return Step{}, false
	}
	after := *p.Live
	after.Labels = labels
	_, labelled := p.Live.Labels[TeamLabel]
	return Step{Before: p.Live, After: &after, EndsTrust: !labelled && p.Team != nil}, true
}

// ReleaseStep returns the write that hands a released namespace to the platform, if
// that is still to do. It has to come before the writes that stop admitting the
// namespace by name, or its connections would be refused in between.
func (v View) ReleaseStep(name string) (Step, bool) {
	if p := v.Place(name); p.Released() && !p.Terminating() {
		return v.namespaceStep(p)
	}
	return Step{}, false
}
