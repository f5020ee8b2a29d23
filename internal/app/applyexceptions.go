package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// wanted is an exception of the file, and the stored one that it stands for, if any.
type wanted struct {
	configfile.At
	*records.Exception
	// given is the ports in the order of the file.
	given []records.Port
	old   *records.Exception
	// labelled is false for an entry that leaves the labels as they are.
	labelled, insideTeam bool
}

// route is an exception's two ends. It stays the same when their namespaces change team.
type route struct {
	source records.Source
	target records.Target
}

func routeOf(e *records.Exception) route {
	r := route{e.Source, e.Target}
	if r.source.Service != "" {
		r.source.Team = ""
	}
	if r.target.Service != "" {
		r.target.Team = ""
	}
	return r
}

func (a *applier) exceptions() error {
	all, err := a.readExceptions()
	if err != nil {
		return err
	}
	a.pair(all)
	for _, old := range dropped(a, a.base.Exceptions("")) {
		a.draft.Remove(old)
	}
	for _, w := range all {
		if err := a.within(w.At, func() error { return a.putWanted(w) }); err != nil {
			return err
		}
	}
	for _, w := range all {
		if err := a.within(w.At, func() error { return a.review(w) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) readExceptions() (all []*wanted, err error) {
	lines := map[string]int{}
	for _, entry := range a.file.Exceptions {
		w := &wanted{At: entry.At, Exception: &records.Exception{CreatedBy: a.Caller.Name, State: records.Approved}}
		if err := a.within(w.At, func() error { return a.readException(w, entry) }); errors.Is(err, errSkipped) {
			continue
		} else if err != nil {
			return nil, err
		}
		if name := nameOf(w.Exception); !w.Expired(a.Now) {
			if lines[name] > 0 {
				return nil, w.Blame(problem.New(problem.CodeListedTwice, "line {other_line} already has this source, target and ports: keep one of the two", lines[name]))
			}
			lines[name] = w.Line()
		}
		all = append(all, w)
	}
	return all, nil
}

func (a *applier) readException(w *wanted, entry configfile.Exception) (err error) {
	find := func(end, team, namespace, name string) (*records.Service, error) {
		t, err := a.endTeam(end, team)
		if err != nil {
			return nil, err
		}
		return a.declare(t, end+".", namespace, "service", name)
	}
	s, t := entry.Source, entry.Target
	w.Source, err = a.parseSource(api.Source{Kind: api.SourceKind(s.Kind), Team: s.Team, Namespace: s.Namespace, Service: s.Service, Cidr: s.CIDR, Teams: s.Teams, Pods: s.Pods}, find)
	if err != nil {
		return err
	}
	w.Target, err = a.parseTarget(api.Target{Kind: api.TargetKind(t.Kind), Team: t.Team, Namespace: t.Namespace, Service: t.Service, Cidr: t.CIDR, Domain: t.Domain, Teams: t.Teams}, find)
	if err != nil {
		return err
	}
	for _, p := range entry.Ports {
		w.given = append(w.given, p.Record())
	}
	w.Ports, err = records.ParsePorts("ports", w.given)
	if err != nil {
		return err
	}
	w.labelled, w.insideTeam = entry.Labels != nil, entry.InsideTeam
	w.Labels, err = records.ParseLabels("labels", entry.Labels)
	if err != nil {
		return err
	}
	var patch api.ExceptionPatch
	patch.Reason.Set(string(entry.Reason))
	if entry.ExpiresAt != nil {
		// A file must not stop applying on the day that one of its exceptions expires.
		if at := entry.ExpiresAt.UTC().Truncate(time.Microsecond); at.After(a.Now) {
			patch.ExpiresAt.Set(at)
		} else {
			w.ExpiresAt = &at
		}
	}
	w.Terms, err = a.parseTerms(w.Terms, w.Target, patch)
	return err
}

// pair finds the stored exception that each one of the file stands for.
// A file has no ids, so the most similar one is taken. Requests take no part: only a decision approves them.
func (a *applier) pair(all []*wanted) {
	left := map[route][]*records.Exception{}
	for e := range a.base.Exceptions("") {
		if e.State == records.Approved {
			left[routeOf(e)] = append(left[routeOf(e)], e)
		}
	}
	samePorts := func(w *wanted, e *records.Exception) bool { return slices.Equal(w.Ports, e.Ports) && !e.Expired(a.Now) }
	for _, alike := range []func(*wanted, *records.Exception) bool{
		func(w *wanted, e *records.Exception) bool { return w.Equal(e.Terms) && e.AppliedBy == a.source },
		func(w *wanted, e *records.Exception) bool { return w.Equal(e.Terms) },
		func(w *wanted, e *records.Exception) bool { return samePorts(w, e) && !w.Expired(a.Now) },
		samePorts,
		// Other ports replace those of the source's own exception, and add to anyone else's.
		// One with a port in common comes first, so that a suspension and labels stay with that port.
		func(w *wanted, e *records.Exception) bool {
			return a.owns(e) && extentOf(a.Scope, w.Exception).maySharePorts(extentOf(a.Scope, e))
		},
		func(_ *wanted, e *records.Exception) bool { return a.owns(e) },
	} {
		for _, w := range all {
			r := routeOf(w.Exception)
			if i := slices.IndexFunc(left[r], func(e *records.Exception) bool { return w.old == nil && alike(w, e) }); i >= 0 {
				w.old = left[r][i]
				left[r] = slices.Delete(left[r], i, i+1)
				a.lines[w.old.Key()] = w.Line()
			}
		}
	}
}

// putWanted checks only what changes, as an update does, so that a dormant exception can stay.
func (a *applier) putWanted(w *wanted) error {
	e, old := w.Exception, w.old
	if old == nil {
		e.ID = a.exceptionID(e)
		old = &records.Exception{}
		a.lines[e.Key()] = w.Line()
	} else {
		e = new(*old)
		e.Source, e.Target = w.Source, w.Target
		if w.labelled {
			e.Labels = w.Labels
		}
		a.setTerms(e, w.Terms)
	}
	var invalid error
	if e.Source != old.Source || e.Target != old.Target {
		if err := a.checkRoom(e); err != nil {
			return err
		}
		a.warnSelectors(e)
		if !w.insideTeam || !a.InsideTeam(e) {
			invalid = a.checkCrosses(e)
		}
		invalid = cmp.Or(invalid,
			a.checkSelects("source", e.Source.Team, query.ServiceRef{Namespace: e.Source.Namespace, Name: e.Source.Service}),
			a.checkSelects("target", e.Target.Team, query.ServiceRef{Namespace: e.Target.Namespace, Name: e.Target.Service}))
	}
	if (w.old == nil || !slices.Equal(e.Ports, old.Ports)) && !a.awaitsPorts(e) {
		err := a.checkPorts(e.Target, w.given)
		if err != nil && (e.Target.WholeTeam() || e.Target.ManyTeams() || e.Target.Outside() && checkUnnamed(w.given) != nil) {
			return err
		}
		invalid = cmp.Or(invalid, err)
	}
	if invalid != nil && !a.restoring {
		return invalid
	} else if invalid != nil {
		a.warn("it is restored as it was exported, although a new one would be refused: %v", invalid)
	}
	w.Exception = e
	a.blame[e.ID] = w.Blame
	if a.restoring {
		// A backup brings back what was there, and warnPastLimits names it.
		a.blame[e.ID] = func(error) error { return nil }
	}
	return a.keep(e, &e.AppliedBy)
}

// awaitsPorts reports whether the exception's ports may yet come with the target's Kubernetes Service.
func (a *applier) awaitsPorts(e *records.Exception) bool {
	target := a.Service(e.Target.Namespace, e.Target.Service)
	if target.Record == nil || target.Live != nil {
		return false
	}
	unstated := func(p records.Port) bool {
		return p.Named == "" && !slices.ContainsFunc(target.Record.Ports, func(stated records.ServicePort) bool { return p.Covers(stated.Port) })
	}
	return len(target.Record.Ports) == 0 || !slices.ContainsFunc(e.Ports, unstated)
}

// exceptionID is the same each time that a file is rendered, since the policy's name is made of it.
func (a *applier) exceptionID(e *records.Exception) string {
	if !a.rendering {
		return newID()
	}
	if e.Expired(a.Now) {
		return fmt.Sprint(len(a.lines))
	}
	return nameOf(e)
}

// review runs once every exception is in place.
func (a *applier) review(w *wanted) error {
	changed := a.Records.Exception(w.ID) != w.old
	switch r := netpol.Resolve(a.View, w.Exception); {
	case r.Status == netpol.Dormant:
		a.warn("%s opens nothing for now: %s", kindAndName(w.Exception), r.Reason)
	case r.Status == netpol.Expired && changed:
		a.warn("%s has expired, so it opens nothing", kindAndName(w.Exception))
	case r.Reason != "":
		a.warn("%s opens only some of its ports: %s", kindAndName(w.Exception), r.Reason)
	}
	if !changed {
		return nil
	}
	a.warnings = append(a.warnings, netpol.Warnings(a.View, w.Exception)...)
	a.warnings = append(a.warnings, netpol.NamedPortWarnings(a.View, w.Exception, a.Caller.Sees)...)
	if idle := netpol.Idle(a.View, w.Exception); idle != "" {
		a.warn("%s is stored, and %s", kindAndName(w.Exception), idle)
	}
	for other := range a.likelyDuplicates(w.Exception) {
		if other.State == records.Requested && other.Duplicates(w.Exception) && !other.Expired(a.Now) && !w.Expired(a.Now) {
			return problem.New(problem.CodeDuplicate, "request {id} asks for the same, and a file approves nothing: approve or decline it first", other.ID).With("kind", "request")
		}
	}
	return a.checkUnique(w.Exception)
}
