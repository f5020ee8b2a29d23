package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/bulkhead-dev/bulkhead/internal/render"
)

// Events records Kubernetes Events in the background.
type Events struct {
	recorder record.EventRecorder
}

// Events starts a recorder that runs until ctx ends.
func (c *Cluster) Events(ctx context.Context) Events {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: c.client.CoreV1().Events("")})
	return Events{broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "bulkhead"})}
}

// Warn records a warning about an object. One about a Namespace goes in that
// namespace, where its team can see it.
func (e Events) Warn(o render.Object, reason, message string) {
	kind, apiVersion := render.KindOf(o)
	about := &corev1.ObjectReference{Kind: kind, APIVersion: apiVersion, Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID()}
	if _, ok := o.(*corev1.Namespace); ok {
		about.Namespace = o.GetName()
	}
	e.recorder.Event(about, corev1.EventTypeWarning, reason, message)
}
