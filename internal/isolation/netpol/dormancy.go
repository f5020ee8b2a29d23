package netpol

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Dormancy finds the dormant exceptions without resolving them all each time. It compares what Resolve reads with
// what it was at the last call, and resolves the exceptions that touch a difference. The zero value is ready.
type Dormancy struct {
	mu      sync.Mutex
	dormant sets.Set[string]
	last    inputs
}

// inputs is all that decides whether an exception is dormant. A fact that changes gets a new pointer.
type inputs struct {
	head       records.Head
	lineage    string
	records    []version
	namespaces []*corev1.Namespace
	services   []*facts.Service
	slices     []*facts.Slice
	hosts      hosts
	plugin     plugin.Profile
	outside    outside
}

// outside is what else decides for the targets outside the teams.
type outside struct {
	blocked, apiServer string
	dns                bool
	domains            view.Enforcement
}

func outsideOf(v view.View) outside {
	return outside{
		blocked: fmt.Sprint(v.Records.Settings().BlockedRanges), dns: v.DNS().Found(), domains: v.Domains(),
		apiServer: fmt.Sprint(APIServerPorts(v)) + fmt.Sprint(v.APIServerAddresses()),
	}
}

// hosts is what else decides for the sources that have entities.
type hosts struct {
	nodeAddress, apiServerAddress, apiServerOnNodes, noEntities bool
}

// version stands for a record. Its pointer would not do: each sweep reads all records anew.
type version struct {
	key      records.Key
	revision int64
	// namespace and team say what the record bears on.
	namespace, team string
}

// In returns the ids of the approved exceptions that are dormant, or would be if they had not expired.
// The view must be of stored records. Do not modify the result.
func (d *Dormancy) In(v view.View) sets.Set[string] {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last.lineage != v.Records.Lineage {
		d.last, d.dormant = inputs{}, nil
	}
	now := d.last.next(v)
	changed := changesBetween(v, d.last, now)
	d.last = now
	if !changed.all && !changed.hosts && !changed.outside && len(changed.namespaces)+len(changed.teams)+len(changed.exceptions) == 0 {
		return d.dormant
	}
	v.Now = time.Time{}
	dormant := sets.New[string]()
	maps.Copy(dormant, d.dormant)
	for id := range changed.exceptions {
		dormant.Delete(id)
	}
	for e := range v.Records.Exceptions("") {
		switch {
		case !changed.touch(e):
		case Resolve(v, e).Status == Dormant:
			dormant.Insert(e.ID)
		default:
			dormant.Delete(e.ID)
		}
	}
	d.dormant = dormant
	return dormant
}

func (last inputs) next(v view.View) inputs {
	now := inputs{
		head: v.Records.Head, lineage: v.Records.Lineage, records: last.records,
		namespaces: all(&v.Facts.Namespaces, last.namespaces), services: all(&v.Facts.Services, last.services), slices: all(&v.Facts.Slices, last.slices),
		plugin: v.Plugin(), outside: outsideOf(v),
		hosts: hosts{
			nodeAddress:      v.Facts.Nodes.Find(func(n *facts.Node) bool { return len(n.Addresses) > 0 }) != nil,
			apiServerAddress: len(v.APIServerAddresses()) > 0, apiServerOnNodes: v.APIServerOnNodes(), noEntities: whyNoEntities(v) != "",
		},
	}
	if last.records != nil && last.head == now.head {
		return now
	}
	now.records = make([]version, 0, len(last.records))
	add := func(r records.Record, namespace, team string) {
		now.records = append(now.records, version{r.Key(), records.RevisionOf(r), namespace, team})
	}
	for t := range v.Records.Teams("") {
		add(t, "", t.Name)
		for _, n := range t.Namespaces {
			if n.Origin == records.Matched {
				add(t, n.Name, t.Name) // It is pinned.
			}
		}
	}
	for r := range v.Records.AllRetired() {
		add(r, r.Name, "")
	}
	for s := range v.Records.Services() {
		add(s, s.Namespace, "")
	}
	for e := range v.Records.Exceptions("") {
		add(e, "", "")
	}
	for q := range v.Records.Quarantines("") {
		add(q, "", "")
	}
	return now
}

func all[T any](table *facts.Table[T], last []*T) []*T {
	values := make([]*T, 0, len(last))
	table.Find(func(value *T) bool {
		values = append(values, value)
		return false
	})
	return values
}

type changes struct {
	namespaces, teams, exceptions sets.Set[string]
	// hosts is about the sources that have entities, outside about the targets outside the teams, and all about every exception.
	hosts, outside, all bool
}

func changesBetween(v view.View, last, now inputs) changes {
	c := changes{
		namespaces: sets.New[string](), teams: sets.New[string](), exceptions: sets.New[string](),
		hosts: last.hosts != now.hosts, outside: last.outside != now.outside,
		all: !reflect.DeepEqual(last.plugin, now.plugin),
	}
	membership := func(namespace string) {
		c.namespaces.Insert(namespace)
		if owner := v.Records.Owner(namespace); owner != nil {
			c.teams.Insert(owner.Name)
		}
	}
	for r := range differing(last.records, now.records) {
		switch r.key.Kind { //nolint:exhaustive // next lists only these three, teams and services.
		case records.KindException:
			c.exceptions.Insert(r.key.ID)
		case records.KindQuarantine:
			c.all = true
		case records.KindRetired:
			membership(r.namespace)
		default:
			c.namespaces.Insert(r.namespace)
			c.teams.Insert(r.team)
		}
	}
	for n := range differing(last.namespaces, now.namespaces) {
		membership(n.Name)
	}
	for s := range differing(last.services, now.services) {
		c.namespaces.Insert(s.Namespace)
	}
	for s := range differing(last.slices, now.slices) {
		c.namespaces.Insert(s.Namespace)
	}
	c.namespaces.Delete("")
	c.teams.Delete("")
	return c
}

func (c changes) touch(e *records.Exception) bool {
	// Any team may have taken a namespace that is named at one end.
	named := e.Target.Kind == records.ToNamespace || e.Source.Kind == records.FromNamespace
	if named && len(c.teams) > 0 || e.Target.Outside() && (c.outside || c.hosts) {
		return true
	}
	return c.all || e.AcrossTeams() && len(c.teams) > 0 || c.exceptions.Has(e.ID) || c.namespaces.Has(e.Target.Namespace) || c.namespaces.Has(e.Source.Namespace) ||
		e.Source.Kind == records.FromTeam && c.teams.Has(e.Source.Team) || c.hosts && entitiesOf(e.Source.Kind) != nil
}

// differing yields at least the values that only one of two lists has. It is quick for lists in the same order that differ little.
func differing[T comparable](a, b []T) iter.Seq[T] {
	return func(yield func(T) bool) {
		// A value that has been passed in one list, and not yet met in the other.
		unmatched := map[T]bool{}
		pass := func(list *[]T) {
			if value := (*list)[0]; unmatched[value] {
				delete(unmatched, value)
			} else {
				unmatched[value] = true
			}
			*list = (*list)[1:]
		}
		for len(a) > 0 || len(b) > 0 {
			switch {
			case len(a) > 0 && len(b) > 0 && a[0] == b[0]:
				a, b = a[1:], b[1:]
			case len(b) == 0 || len(a) > 0 && unmatched[a[0]]:
				pass(&a)
			case len(a) == 0 || unmatched[b[0]]:
				pass(&b)
			default:
				pass(&a)
				pass(&b)
			}
		}
		maps.Keys(unmatched)(yield)
	}
}
