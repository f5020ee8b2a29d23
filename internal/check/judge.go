package check

import (
	"maps"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/facts"
	"github.com/bulkhead-dev/bulkhead/internal/reach"
	"github.com/bulkhead-dev/bulkhead/internal/records"
)

// MaxPods is how many pods of one end are evaluated, those with different labels first.
const MaxPods = 32

// Path is one pod pair in one address family, and its verdict.
type Path struct {
	reach.Connection
	reach.Verdict
}

// Judgement is the verdict on every path from a source to a target.
type Judgement struct {
	Source, Target Party
	// Dialled is the Service's port, if the target is one.
	Dialled records.Port
	// Paths is empty if the target Service leads that port nowhere.
	Paths []Path
}

// All reports whether every path is open.
func (j Judgement) All() bool {
	return len(j.Paths) > 0 && !slices.ContainsFunc(j.Paths, func(p Path) bool { return !p.Allowed() })
}

// Some reports whether any path is open.
func (j Judgement) Some() bool { return slices.ContainsFunc(j.Paths, Path.Allowed) }

// Judge evaluates each pod of the source against each of the target.
func (w *World) Judge(source, target Party, dialled records.Port) Judgement {
	j := Judgement{Source: source, Target: target, Dialled: dialled}
	var via *reach.End
	if node := w.AddressEnd(target.Address); target.Exposed && node.Kind == reach.Node && !target.Service.Live.KeepsSource {
		via = &node
	}
	var crossed []Path
	sources := w.ends(source)
	for _, to := range w.ends(target) {
		for _, number := range w.podPorts(target, to, dialled) {
			for _, from := range sources {
				c := reach.Connection{Source: from, Target: to, Port: records.Port{Port: number, Protocol: dialled.Protocol}, Via: via}
				if from.Address.IsValid() && to.Address.IsValid() && from.Address.Is4() != to.Address.Is4() {
					crossed = append(crossed, Path{c, w.Evaluate(c)})
				} else {
					j.Paths = append(j.Paths, Path{c, w.Evaluate(c)})
				}
			}
		}
	}
	if j.Paths == nil {
		j.Paths = crossed // Something between them would have to translate.
	}
	return j
}

func (w *World) ends(p Party) []reach.End {
	if len(p.Pods) == 0 && p.Service == nil {
		return []reach.End{w.AddressEnd(p.Address)}
	}
	if len(p.Pods) == 0 {
		return []reach.End{w.StandIn(p.Namespace, p.Service.Selector)}
	}
	var all []reach.End
	for _, pod := range sample(p.Pods) {
		all = append(all, w.PodEnds(pod)...)
	}
	// An address, or the families of a Service, say which of a pod's addresses are used.
	used := slices.DeleteFunc(slices.Clone(all), func(e reach.End) bool {
		switch {
		case !e.Address.IsValid():
			return false
		case p.Address.IsValid():
			return e.Address.Is4() != p.Address.Is4()
		case p.Field == "target" && p.Service != nil && p.Service.Live != nil && len(p.Service.Live.ClusterIPs) == 1:
			return e.Address.Is4() != p.Service.Live.ClusterIPs[0].Is4()
		}
		return false
	})
	if len(used) == 0 {
		return all
	}
	return used
}

func sample(pods []*facts.Pod) []*facts.Pod {
	var distinct, rest []*facts.Pod
	for _, pod := range pods {
		if len(distinct) < MaxPods && !slices.ContainsFunc(distinct, func(o *facts.Pod) bool { return maps.Equal(o.Labels, pod.Labels) }) {
			distinct = append(distinct, pod)
		} else {
			rest = append(rest, pod)
		}
	}
	return append(distinct, rest...)[:min(len(pods), MaxPods)]
}

// podPorts returns the pod's ports that a dialled one leads to.
func (w *World) podPorts(target Party, pod reach.End, dialled records.Port) []int32 {
	s := target.Service
	if s == nil {
		return []int32{dialled.Port}
	}
	// Packets follow the Kubernetes Service, whatever the record states. A headless one maps no port.
	port, ok := w.Declared(*s, dialled)
	if !ok {
		port, ok = s.Port(dialled)
	}
	switch {
	case s.Live != nil && len(s.Live.ClusterIPs) == 0 && s.Live.ExternalName == "", !ok && s.Live == nil:
		return []int32{dialled.Port}
	case port.TargetName == "" || pod.Name == "":
		return port.PodPorts
	}
	if number := pod.PortNamed(port.TargetName, dialled.Protocol); number != 0 {
		return []int32{number}
	}
	return nil
}
