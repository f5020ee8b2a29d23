package flows

import (
	"cmp"
	"slices"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const (
	ciliumNamespaceLabel = "io.kubernetes.pod.namespace"
	ciliumClusterLabel   = "k8s:io.cilium.k8s.policy.cluster="
)

// endpoint is a source or destination in a Hubble flow. It is interned when a counted flow first uses it.
type endpoint struct {
	traffic.End
	// cluster is empty where the file names none.
	cluster  string
	index    int32
	interned bool
}

func (e *endpoint) indexIn(a *aggregator) (_ int32, err error) {
	if !e.interned {
		e.index, err = a.intern(e.End)
		e.interned = err == nil
	}
	return e.index, err
}

func (a *aggregator) endpoint(text []byte) (*endpoint, error) {
	if known := a.endpoints[string(text)]; known != nil {
		return known, nil
	}
	parsed, err := a.parseEndpoint(text)
	if err != nil {
		return nil, a.atLine(problem.New(problem.CodeInvalid, "{value:quote} is not a source or destination as Hubble writes it", string(text)))
	}
	const maxCached = 8 << 20
	a.endpointBytes += len(text)
	if a.endpointBytes > maxCached {
		clear(a.endpoints)
		a.endpointBytes = len(text)
	}
	e := &endpoint{End: parsed.end()}
	if e.Kind == traffic.Pods {
		e.cluster = parsed.cluster()
	}
	a.endpoints[string(text)] = e
	return e, nil
}

func endpointFromJSON(text []byte) (e hubbleEndpoint, err error) {
	if len(text) > 0 {
		err = fastjson.Unmarshal(text, &e)
	}
	return e, err
}

type hubbleEndpoint struct {
	Cluster   string                        `json:"cluster_name"`
	Namespace string                        `json:"namespace"`
	Pod       string                        `json:"pod_name"`
	Labels    []string                      `json:"labels"`
	Workloads []struct{ Name, Kind string } `json:"workloads"`
}

func (e hubbleEndpoint) cluster() string {
	for _, label := range e.Labels {
		if name, ok := strings.CutPrefix(label, ciliumClusterLabel); ok {
			return cmp.Or(e.Cluster, name)
		}
	}
	return e.Cluster
}

func (e hubbleEndpoint) end() traffic.End {
	end := traffic.End{Kind: traffic.Pods, Namespace: e.Namespace, Name: workloadOf(e.Pod)}
	for _, label := range e.Labels {
		key, value, _ := strings.Cut(strings.TrimPrefix(label, "k8s:"), "=")
		if strings.Contains(key, ":") {
			continue // reserved:, cidr: and the like are not the pod's
		}
		if end.Labels == nil {
			end.Labels = map[string]string{}
		}
		if keepLabel(key) {
			end.Labels[key] = value
		} else if key == ciliumNamespaceLabel {
			end.Namespace = cmp.Or(end.Namespace, value)
		}
	}
	if len(e.Workloads) > 0 && e.Workloads[0].Name != "" {
		end.Name = e.Workloads[0].Name
		if e.Workloads[0].Kind == "ReplicaSet" || e.Workloads[0].Kind == "Job" {
			end.Name = ownerOf(end.Name)
		}
		if end.Namespace != "" && e.Pod != "" && validateEnd(traffic.End{Kind: traffic.Pods, Namespace: end.Namespace, Name: end.Name}) != nil {
			// Whoever makes a pod can give its owner any name.
			end.Name = workloadOf(e.Pod)
		}
	}
	reserved := func(prefix string) bool {
		return slices.ContainsFunc(e.Labels, func(label string) bool { return strings.HasPrefix(label, "reserved:"+prefix) })
	}
	var name string
	if reserved("kube-apiserver") {
		name = traffic.APIServer
	}
	outside := reserved("world") || slices.ContainsFunc(e.Labels, func(label string) bool { return strings.HasPrefix(label, "cidr:") })
	switch {
	case reserved("host"):
		return traffic.End{Kind: traffic.OwnNode}
	case reserved("remote-node"), name != "" && !outside:
		return traffic.End{Kind: traffic.Node, Name: name}
	case end.Namespace != "":
		// Even with reserved:world, which a proxy reports for a pod whose identity it lacks.
		return end
	case reserved("ingress"):
		return traffic.End{Kind: traffic.Address, Name: traffic.CiliumIngress}
	}
	return traffic.End{Kind: traffic.Address, Name: name}
}
