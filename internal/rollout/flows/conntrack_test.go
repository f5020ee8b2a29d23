package flows

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

func trackedAt(second int) time.Time { return time.Unix(1_800_000_000+int64(second), 0) }

func trackedPod(name, node, address string, created int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(trackedAt(created))},
		Spec:       corev1.PodSpec{NodeName: node},
		Status:     corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: address}}},
	}
}

// trackedCluster has the nodes a and b, with the ranges 10.244.1.0/24 and 10.244.2.0/24.
func trackedCluster() view.View {
	f := &facts.Facts{}
	for i, name := range []string{"a", "b"} {
		f.Nodes = f.Nodes.With("", name, &facts.Node{
			Name: name, Addresses: []netip.Addr{netip.MustParseAddr(fmt.Sprint("192.0.2.", 11+i))},
			PodRanges: []netip.Prefix{netip.MustParsePrefix(fmt.Sprintf("10.244.%d.0/24", 1+i)), netip.MustParsePrefix(fmt.Sprintf("2001:db8:%d::/64", 1+i))},
		})
	}
	return view.View{Facts: f}
}

func TestAReportedAddressIsThePodThatHadItThen(t *testing.T) {
	history := facts.NewAddressHistory()
	history.BeginList()
	for _, p := range []*corev1.Pod{
		trackedPod("web", "a", "10.244.1.5", 0), trackedPod("db", "b", "10.244.2.5", 0), trackedPod("six", "a", "2001:db8:1::5", 0),
		trackedPod("old", "a", "10.244.1.6", 0), trackedPod("unseen", "a", "10.244.1.8", 0), trackedPod("vpc", "a", "10.0.0.5", 0),
	} {
		history.Observe(p, false, trackedAt(10))
	}
	history.EndList(trackedAt(10))
	history.Observe(trackedPod("old", "a", "10.244.1.6", 0), true, trackedAt(100))
	history.Observe(trackedPod("new", "a", "10.244.1.6", 99), false, trackedAt(102))
	job := trackedPod("job", "a", "10.244.1.7", 110)
	job.Status.Phase = corev1.PodSucceeded
	history.Observe(job, false, trackedAt(115))
	// The watch breaks, and one pod ends meanwhile.
	history.BeginList()
	for _, p := range []*corev1.Pod{
		trackedPod("web", "a", "10.244.1.5", 0), trackedPod("db", "b", "10.244.2.5", 0), trackedPod("six", "a", "2001:db8:1::5", 0), trackedPod("new", "a", "10.244.1.6", 99), job,
	} {
		history.Observe(p, false, trackedAt(190))
	}
	history.EndList(trackedAt(190))

	type change = func(*nodereport.Connection)
	unanswered := func(c *nodereport.Connection) { c.Protocol, c.Unanswered = "UDP", true }
	masqueraded := func(c *nodereport.Connection) { c.Masquerade = netip.MustParseAddr("10.244.1.0") }
	idleSince := func(second int) change { return func(c *nodereport.Connection) { c.From = trackedAt(second) } }
	for name, c := range map[string]struct {
		source, target string
		at             int
		change         change
		want           string
	}{
		"to another node":              {"10.244.1.5", "10.244.2.5", 50, nil, "web > db"},
		"from another node":            {"10.244.2.5", "10.244.1.5", 50, nil, "db > web"},
		"IPv6":                         {"2001:db8:1::5", "2001:db8:f::1", 50, nil, "six > 2001:db8:f::1"},
		"before a reuse":               {"10.244.1.6", "10.244.2.5", 50, nil, "old > db"},
		"after a reuse":                {"10.244.1.6", "10.244.2.5", 105, nil, "new > db"},
		"during a reuse":               {"10.244.1.6", "10.244.2.5", 99, nil, "unresolved"},
		"a job first seen finished":    {"10.244.1.7", "10.244.2.5", 112, nil, "job > db"},
		"long after that job":          {"10.244.1.7", "10.244.2.5", 170, nil, "unresolved"},
		"ended while nobody watched":   {"10.244.1.8", "10.244.2.5", 150, nil, "unresolved"},
		"no pod in a range":            {"10.244.1.5", "10.244.2.99", 50, nil, "unresolved"},
		"no pod in an IPv6 range":      {"2001:db8:1::5", "2001:db8:2::99", 50, nil, "unresolved"},
		"no pod yet":                   {"10.244.1.99", "10.244.2.5", 190, nil, "early"},
		"may have just changed hands":  {"10.244.1.5", "10.244.2.5", 199, nil, "early"},
		"beside pods with no range":    {"10.244.1.5", "10.0.0.9", 50, nil, "web > 10.0.0.9?"},
		"a private host":               {"10.244.1.5", "172.16.0.9", 50, nil, "web > 172.16.0.9"},
		"the kubelet":                  {"10.244.1.1", "10.244.1.5", 50, func(c *nodereport.Connection) { c.FromHost = true }, "own_node > web"},
		"another node":                 {"192.0.2.12", "10.244.1.5", 50, nil, "node > web"},
		"another node's gateway":       {"10.244.2.1", "10.244.1.5", 50, nil, "node > web"},
		"no pod at either end":         {"192.0.2.11", "198.51.100.1", 50, nil, "ignored"},
		"a node port to this node":     {"198.51.100.1", "10.244.1.5", 50, masqueraded, "198.51.100.1 > web"},
		"a node port to another":       {"198.51.100.1", "10.244.2.5", 50, masqueraded, "node > db"},
		"masqueraded on the way out":   {"10.244.1.5", "198.51.100.1", 50, masqueraded, "web > 198.51.100.1"},
		"one way, to another node":     {"10.244.1.5", "10.244.2.5", 50, unanswered, "ignored"},
		"one way, to this node":        {"10.244.2.5", "10.244.1.5", 50, unanswered, "db > web"},
		"one way, to the outside":      {"10.244.1.5", "198.51.100.1", 50, unanswered, "web > 198.51.100.1"},
		"open and idle":                {"10.244.1.5", "10.244.2.5", 180, idleSince(20), "web > db"},
		"left open by an earlier pod":  {"10.244.1.6", "10.244.2.5", 180, idleSince(20), "ignored"},
		"left open by a forgotten pod": {"10.244.1.5", "10.244.2.5", 180, idleSince(-500), "ignored"},
	} {
		reported := nodereport.Connection{
			Ends: nodereport.Ends{Protocol: "TCP", Source: netip.MustParseAddr(c.source), Target: netip.AddrPortFrom(netip.MustParseAddr(c.target), 80)},
			Span: nodereport.Span{From: trackedAt(c.at), To: trackedAt(c.at)},
		}
		if c.change != nil {
			c.change(&reported)
		}
		flow, reading := NewConntrack(trackedCluster(), history, trackedAt(200)).Read("a", reported)
		got := map[Reading]string{Ignored: "ignored", Early: "early", Unresolved: "unresolved"}[reading]
		if reading == Resolved {
			got = trackedEnd(flow.Source) + " > " + trackedEnd(flow.Target) + strings.Repeat("?", min(len(flow.Doubt), 1))
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func trackedEnd(e traffic.End) string {
	switch {
	case e.Name != "":
		return e.Name
	case e.Address.IsValid():
		return e.Address.String()
	}
	return string(e.Kind)
}

func TestAReportedPodLooksAsInAHubbleCapture(t *testing.T) {
	pod := trackedPod("web-7d9f8b6c5d-x2x4z", "a", "10.244.1.5", 0)
	pod.Labels = map[string]string{"app": "web", "pod-template-hash": "7d9f8b6c5d"}
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-7d9f8b6c5d", Controller: new(true)}}
	history := facts.NewAddressHistory()
	history.Observe(pod, false, trackedAt(1))
	flow, _ := NewConntrack(trackedCluster(), history, trackedAt(60)).Read("a", nodereport.Connection{
		Ends: nodereport.Ends{Protocol: "TCP", Source: netip.MustParseAddr("10.244.1.5"), Target: netip.MustParseAddrPort("198.51.100.1:443")},
		Span: nodereport.Span{From: trackedAt(5), To: trackedAt(5)},
	})
	captured := hubbleEndpoint{Namespace: "shop", Pod: pod.Name, Labels: []string{"k8s:app=web", "k8s:io.kubernetes.pod.namespace=shop"}}
	if !reflect.DeepEqual(flow.Source, captured.end()) {
		t.Errorf("got %+v, want %+v", flow.Source, captured.end())
	}
}
