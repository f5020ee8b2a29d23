// Package resolve turns a stored flow into connections between today's pods, for the preview and
// the impact alike, and says where that is not certain. It is pure, and evaluates no policy.
package resolve

import (
	"cmp"
	"hash/maphash"
	"net/netip"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Resolved is a flow as the evaluator takes it.
type Resolved struct {
	// Connections is empty if no policy can block the flow. The slice is the caller's, and the maps
	// in it are shared: replace them, and never change them. With Doubt set, they are a guess.
	Connections []reach.Connection
	Hint        check.Hint
	// Doubt says why the flow's direction, port or ends are not certain. Such a flow never
	// counts as passing, and never becomes an exception.
	Doubt string
	// AboutSource says that Doubt tells of the source's side of the cluster, which the target's team may not know.
	AboutSource bool
	// Near is the existing namespace that a missing target namespace probably means.
	Near string
	// NearSource is the same for the source.
	NearSource string
	// TargetNamespace is the one that Doubt may tell of. An address can lead into one too.
	TargetNamespace string
}

// DoubtFor is Doubt for a reader who may know only what is in some namespaces. A nil function sees all.
func (r Resolved) DoubtFor(f traffic.Flow, sees func(namespace string) bool) string {
	switch {
	case r.Doubt == "" || f.Doubt != "" || sees == nil:
	case r.TargetNamespace != "" && !sees(r.TargetNamespace):
		return "it is not certain who calls, or what is called: a system admin's preview says why"
	case r.AboutSource && (f.Source.Kind != traffic.Pods || !sees(f.Source.Namespace)):
		return "it is not certain who the caller is: a system admin's preview says why"
	}
	return r.Doubt
}

// Resolver remembers each distinct end. Use it for one request and from one goroutine.
type Resolver struct {
	world *check.World
	pods  func(namespace string) ([]*facts.Pod, error)
	seed  maphash.Seed
	ends  map[endKey]*end
	// These are filled when first needed.
	near       map[string]string
	namespaces []string
	nodes      map[netip.Addr]bool
	// services has each Service under its cluster IPs and its external addresses.
	services map[netip.Addr]*facts.Service
}

// New returns a resolver whose ends have the namespace labels that the view's records call for.
// Pods returns at least one pod of each workload and set of labels, and should remember what it has read.
func New(v view.View, pods func(namespace string) ([]*facts.Pod, error)) *Resolver {
	return &Resolver{world: check.Planned(v), pods: pods, seed: maphash.MakeSeed(), ends: map[endKey]*end{}, near: map[string]string{}}
}

// Flow resolves one flow. Its only errors are those of reading pods.
func (r *Resolver) Flow(f traffic.Flow) (Resolved, error) {
	typed := f.Dialled && f.Service == "" // A person wrote it.
	f.Connection = r.throughClusterIP(f.Connection)
	resolved := Resolved{Hint: check.Hint{Source: f.Source.Name, Target: cmp.Or(f.Service, f.Target.Name)}}
	if f.Target.Kind != traffic.Pods && f.Source.Kind != traffic.Pods {
		return resolved, nil
	}
	sourceMeans, targetMeans := aWorkload, aWorkload
	if typed {
		sourceMeans, targetMeans = either, either
	}
	if f.Service != "" {
		targetMeans = aService
	}
	target, err := r.target(f.Connection, resolved.Hint.Target, targetMeans)
	if err != nil {
		return resolved, err
	}
	resolved.Near = target.near
	resolved.TargetNamespace = f.Target.Namespace
	if s := r.services[f.Target.Address]; s != nil {
		resolved.TargetNamespace = s.Namespace
	}
	if f.Source.Kind == traffic.OwnNode && !r.world.Plugin().Cannot(plugin.OwnNodeGetsIn) {
		return resolved, nil
	}
	source, err := r.end(f.Source, f.Source.Name, sourceMeans)
	if err != nil {
		return resolved, err
	}
	resolved.NearSource = source.near
	numbers, portDoubt := target.ports(f.Connection)
	resolved.Doubt = cmp.Or(f.Doubt, target.doubt, portDoubt)
	if f.Doubt == "" && source.doubt != "" {
		resolved.Doubt = strings.TrimSuffix(source.doubt+"; also, "+resolved.Doubt, "; also, ")
		resolved.AboutSource = true
	}
	for i := range target.ends {
		for j := range source.ends {
			if target.ends[i].Kind != reach.Pod && source.ends[j].Kind != reach.Pod {
				continue
			}
			for _, number := range numbers {
				c := reach.Connection{Source: source.ends[j], Target: target.ends[i], Port: records.Port{Port: number, Protocol: f.Protocol}}
				if f.Target.Kind == traffic.OwnNode {
					c.Source.Node = c.Target.Node
				}
				resolved.Connections = append(resolved.Connections, c)
			}
		}
	}
	return resolved, nil
}
