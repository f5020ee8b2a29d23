// Package view joins the records and the cluster's facts at one moment, and answers what
// every renderer and analyser asks of them: whose a namespace is, whether it is isolated,
// and where a service leads. It is pure: no client, no SQL, no clock.
package view

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// View is everything that rendering depends on. Nothing in it changes while it is read.
type View struct {
	Setup
	Records *records.Snapshot
	Facts   *facts.Facts
	Now     time.Time
	// Stale says that the records may be out of date. An exception or member that is
	// not in the cluster may then have been revoked, so it is not rendered.
	Stale bool
	// FactsStale says that the last attempt to read the whole cluster failed, so the facts prove nothing about it.
	FactsStale bool
	// Pods are not among the facts, since nothing waits for them. They may be unknown, or with PodsStale out of date.
	Pods      facts.Pods
	PodsStale bool
	// AsIfIsolated treats every isolation switch as on, to show what isolation would do.
	AsIfIsolated bool
}

// Placement says where a namespace belongs. With neither Team nor Retired it is
// not managed by Bulkhead.
type Placement struct {
	Name string
	// Live is nil while the namespace does not exist.
	Live    *corev1.Namespace
	Team    *records.Team
	Origin  records.Origin
	Retired *records.Retired
}

// Place finds where a namespace belongs.
func (v View) Place(name string) Placement {
	p := Placement{Name: name, Live: v.Facts.Namespaces.Get("", name)}
	owner := v.Records.Owner(name)
	if owner != nil {
		if n, listed := owner.Namespace(name); listed && n.Origin != records.Matched {
			p.Team, p.Origin = owner, n.Origin
			return p
		}
	}
	if p.Live == nil || records.Reserved(name, v.Home) {
		return p
	}
	if r := v.Records.Retired(name); r != nil && r.UID == string(p.Live.UID) {
		p.Retired, p.Origin = v.reconsidered(r), r.Origin
	} else if owner != nil {
		p.Team, p.Origin = owner, records.Matched
	} else if r := v.orphan(p.Live); r != nil {
		p.Retired, p.Origin = r, r.Origin
	}
	return p
}

// Managed reports whether the namespace is a team's, or was.
func (p Placement) Managed() bool { return p.Team != nil || p.Retired != nil }

// Terminating reports whether the namespace is being deleted.
func (p Placement) Terminating() bool { return p.Live != nil && p.Live.DeletionTimestamp != nil }

// Released reports whether the namespace is on its way to the platform.
func (p Placement) Released() bool {
	return p.Retired != nil && p.Retired.Disposition == records.Release
}

// Isolated reports whether the namespace should have policies.
func (v View) Isolated(p Placement) bool {
	if v.AsIfIsolated && p.Team != nil {
		return true
	}
	if !v.Records.Settings().IsolationEnabled {
		return false
	}
	if p.Team != nil {
		return p.Team.Isolation == records.IsolationOn
	}
	return p.Retired != nil && !p.Released() && p.Retired.Isolation == records.IsolationOn
}

// AdmitsPlatform reports whether the namespace, while it is isolated, admits those that are Trusted.
func (p Placement) AdmitsPlatform() bool {
	return p.Team != nil && !p.Team.BlocksPlatform || p.Retired != nil && !p.Retired.BlocksPlatform
}

// Trusted reports whether isolated teams admit the namespace as part of the platform.
func (v View) Trusted(p Placement) bool {
	if list := v.Records.Settings().PlatformNamespaces; list != nil {
		return slices.Contains(list, p.Name)
	}
	if p.Live == nil {
		return false
	}
	_, labelled := p.Live.Labels[naming.TeamLabel]
	return p.Released() || !labelled && !p.Managed()
}

// Namespaces returns the sorted names of a team's namespaces, matched ones included.
func (v View) Namespaces(t *records.Team) []string {
	names := t.Named()
	for _, pattern := range t.Patterns {
		for _, live := range v.Facts.Namespaces.Prefixed("", records.PatternPrefix(pattern)) {
			if !records.PatternMatches(pattern, live.Name) || records.Reserved(live.Name, v.Home) {
				continue
			}
			if r := v.Records.Retired(live.Name); r == nil || r.UID != string(live.UID) {
				names = append(names, live.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NodePortsOpen reports whether the namespace's exposed Services get a policy that opens them.
func (v View) NodePortsOpen(p Placement) bool {
	if p.Team != nil {
		return v.Records.Settings().NodePortsOpenFor(p.Team.NodePorts)
	}
	return p.Retired != nil && v.Records.Settings().NodePortsOpenFor(p.Retired.NodePorts)
}

// ExceptionsOf returns, oldest first, the exceptions that have one of the teams or one of their namespaces at either end, by name or by a selector.
func (v View) ExceptionsOf(teams ...string) (all []*records.Exception) {
	for _, name := range teams {
		if team := v.Records.Team(name); team != nil {
			all = slices.AppendSeq(all, v.Records.Touching(name, ""))
			all = slices.AppendSeq(slices.AppendSeq(all, v.Records.AllFromTeam(team)), v.Records.AllIntoTeam(team))
			for _, namespace := range v.Namespaces(team) {
				all = slices.AppendSeq(all, v.Records.FromNamespace(namespace))
			}
		}
	}
	slices.SortFunc(all, func(a, b *records.Exception) int { return strings.Compare(a.ID, b.ID) })
	return slices.Compact(all)
}

// Forgotten reports whether records refer to a matched namespace that has since been deleted.
func (v View) Forgotten(namespace string) bool {
	uid := v.Records.PinnedUID(namespace)
	if uid == "" {
		return false
	}
	live := v.Facts.Namespaces.Get("", namespace)
	return live == nil || string(live.UID) != uid
}

// Pin lists a matched namespace in its team, so that other records can refer to it and
// are removed with it. It does nothing for any other namespace. The view must be of the draft.
func (v View) Pin(d *records.Draft, name string) {
	p := v.Place(name)
	if p.Team == nil || p.Origin != records.Matched {
		return
	}
	if v.Forgotten(name) {
		d.ClearNamespace(name)
	}
	d.Put(p.Team.With(records.Namespace{Name: name, Origin: records.Matched, UID: string(p.Live.UID)}))
}
