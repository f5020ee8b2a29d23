package facts

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// This file holds the pods and Ingresses of the whole cluster. They are not among the Facts: they change
// all the time, and only the policies for named ports depend on them.

// Standalone is a table outside the Facts, and the store that keeps it current. Only one watch may feed it.
type Standalone[T any] struct {
	*Store
	table atomic.Pointer[Table[T]]
}

// NewStandalone returns an empty table. onChange is as for Cache.NewStore.
func NewStandalone[T any](onChange func(before, after any)) *Standalone[T] {
	s := &Standalone[T]{}
	s.table.Store(&Table[T]{})
	s.Store = &Store{inOrder: true, onRows: func(rows Rows) { s.table.Store(&Table[T]{rows}) }, onChange: onChange}
	return s
}

// Snapshot returns what is known now.
func (s *Standalone[T]) Snapshot() *Table[T] { return s.table.Load() }

// PackedPod is a Pod in little memory. Its key has its name.
type PackedPod struct {
	// template is the JSON of what a workload's pods have in common. They share one copy.
	template            unique.Handle[string]
	node                unique.Handle[string]
	addresses           []netip.Addr
	usesHost, namesMesh bool
}

// PackPod returns nil for a pod that has finished.
func PackPod(p *corev1.Pod) *PackedPod {
	pod := TrimPod(p)
	if pod == nil {
		return nil
	}
	packed := &PackedPod{node: unique.Make(pod.Node), addresses: pod.Addresses, usesHost: pod.UsesHost(), namesMesh: pod.NamesMesh()}
	pod.Name, pod.Node, pod.Addresses = "", "", nil
	template, _ := json.Marshal(pod) // It has only strings and numbers.
	packed.template = unique.Make(string(template))
	return packed
}

// UsesHost is Pod.UsesHost.
func (p *PackedPod) UsesHost() bool { return p.usesHost }

// NamesMesh is Pod.NamesMesh.
func (p *PackedPod) NamesMesh() bool { return p.namesMesh }

// Namespace returns the pod's namespace.
func (p *PackedPod) Namespace() string { return p.unpack("").Namespace }

// Like reports whether two pods, which may be nil, differ at most in their names, nodes and addresses.
func (p *PackedPod) Like(o *PackedPod) bool { return p != nil && o != nil && p.template == o.template }

func (p *PackedPod) unpack(key string) *Pod {
	pod := &Pod{}
	_ = json.Unmarshal([]byte(p.template.Value()), pod) // PackPod has written it.
	pod.Name = strings.TrimSuffix(strings.TrimPrefix(key, Key(pod.Namespace, "")), "/")
	pod.Node, pod.Addresses = p.node.Value(), p.addresses
	return pod
}

// Pods is the pods of the cluster at one moment.
type Pods struct{ *Table[PackedPod] }

// Listed is false for the zero value, which stands for pods that are not known.
func (t Pods) Listed() bool { return t.Table != nil }

// CountLike returns how many pods of a namespace are Like one.
func (t Pods) CountLike(namespace string, pod *PackedPod) (count int) {
	if !t.Listed() {
		return 0
	}
	for other := range t.Values(namespace, "") {
		if pod.Like(other.(*PackedPod)) {
			count++
		}
	}
	return count
}

// Workloads returns a pod for each workload of a namespace, and more where a workload's pods differ.
func (t Pods) Workloads(namespace string) []*Pod {
	return t.distinct(Key(namespace, ""), func(*PackedPod) bool { return true })
}

// OnHost is Workloads for the pods that use the host, in all namespaces.
func (t Pods) OnHost() []*Pod { return t.distinct("", (*PackedPod).UsesHost) }

// InMesh returns, for each namespace that has any, one pod whose own labels put it in a mesh.
func (t Pods) InMesh() (pods []*Pod) {
	var done string
	for key, row := range t.rows.Scan("", "") {
		if p, exists := row.value.(*PackedPod); exists && p.namesMesh && (done == "" || !strings.HasPrefix(key, done)) {
			pod := p.unpack(key)
			pods = append(pods, pod)
			done = Key(pod.Namespace, "")
		}
	}
	return pods
}

// At returns the pods that have an address of their own. There are two for a moment when it is reused.
func (t Pods) At(address netip.Addr) []*Pod {
	pods := t.distinct("", func(p *PackedPod) bool { return slices.Contains(p.addresses, address) })
	return slices.DeleteFunc(pods, func(p *Pod) bool { return p.HostNetwork })
}

func (t Pods) distinct(prefix string, wanted func(*PackedPod) bool) (pods []*Pod) {
	seen := map[unique.Handle[string]]bool{}
	for key, row := range t.rows.Scan(prefix, "") {
		if p, exists := row.value.(*PackedPod); exists && wanted(p) && !seen[p.template] {
			seen[p.template] = true
			pods = append(pods, p.unpack(key))
		}
	}
	return pods
}

// Ingresses is the Ingresses of the cluster at one moment.
type Ingresses struct {
	*Table[Ingress]
	Classes *Table[Class]
}

// Routes returns those of a namespace, or with "" of all.
func (t Ingresses) Routes(namespace string) (routes []Route) {
	prefix := ""
	if namespace != "" {
		prefix = Key(namespace, "")
	}
	for ingress := range t.scan(prefix) {
		routes = append(routes, *ingress.(*Ingress)...)
	}
	if len(routes) == 0 || t.Classes == nil {
		return routes
	}
	return LookUpClasses(routes, t.Classes.In(""))
}
