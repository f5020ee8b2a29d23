package query

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Check says whether a source reaches a target by the policies in the cluster now, and why.
func (q Queries) Check(ctx context.Context, who auth.Principal, question api.Question) (api.Answer, error) {
	s, err := q.clusterScope(ctx, who)
	if err == nil {
		err = s.Caller.Need(authz.Diagnose, authz.NoTeam)
	}
	if err != nil {
		return api.Answer{}, err
	}
	answer, _, err := (&Checker{Scope: s, backend: q.Backend}).Answer(ctx, question)
	return answer, err
}

// Checker answers questions for one caller. It reads pods, so it must not run while the write lock is held.
type Checker struct {
	Scope
	backend *Backend
	// planned evaluates the policies that the scope's records call for, in place of Bulkhead's live ones.
	planned bool
	// found looks for new kinds of policy once for all of a planned checker's questions.
	found    sync.Once
	foundErr error
}

// PlannedChecker returns a Checker for the cluster as it will be once it holds the scope's records.
func (b *Backend) PlannedChecker(s Scope) *Checker {
	return &Checker{Scope: s, backend: b, planned: true}
}

// reading is the cluster as it was read for one question.
type reading struct {
	world   *check.World
	planned bool
	// othersErr says that the policies of other kinds than NetworkPolicy may be out of date.
	othersErr error
	// verification is the last run of `bulkhead verify`. A planned checker asks about policies alone, and leaves it empty.
	verification    verify.Result
	verificationErr error
}

// evaluation is the result of a question. It has all or some of its paths allowed, or none.
type evaluation struct {
	check.Result
	reading
	all, some bool
}

func (c *Checker) evaluate(ctx context.Context, question api.Question) (ev evaluation, err error) {
	port, err := records.ParsePort("", records.Port{Port: question.Port, Protocol: question.Protocol})
	if p, bad := errors.AsType[*problem.Error](err); bad {
		return ev, p.WithField(p.Field[1:])
	}
	ctx, cancel := context.WithTimeout(ctx, c.backend.WaitTimeout)
	defer cancel()
	var source, target check.Endpoint
	var sourceErr, targetErr error
	var finding sync.WaitGroup
	finding.Go(func() { source, sourceErr = c.find(ctx, "source", question.Source, nil) })
	target, targetErr = c.find(ctx, "target", question.Target, &port)
	finding.Wait()

	// Before any other refusal, which would say what the other teams have.
	if !c.isMember(source) && !c.isMember(target) {
		return ev, problem.New(problem.CodeForbidden, "one end must be in a team of yours: name it as team/service or namespace/pod")
	}
	for _, err := range []error{sourceErr, targetErr} {
		if err != nil {
			return ev, Unreadable(err)
		}
	}
	namespaces := sets.List(sets.New(source.Namespace, target.Namespace).Delete(""))
	if len(namespaces) == 0 {
		return ev, problem.Field("target", "neither end is a pod or a Service, so no NetworkPolicy applies")
	}
	ev.reading, err = c.read(ctx, namespaces...)
	if err != nil {
		return ev, err
	}
	ev.Result = ev.world.Check(source, target, port)
	ev.all, ev.some = ev.All(), ev.Some()
	return ev, nil
}

// read takes the policies of some namespaces live, since the watch may lag behind what the caller has just done with kubectl.
func (c *Checker) read(ctx context.Context, namespaces ...string) (r reading, err error) {
	if c.planned {
		c.found.Do(func() { c.foundErr = c.backend.findOtherPolicies(ctx) })
		return reading{world: c.world(), planned: true, othersErr: c.foundErr}, nil
	}
	var group errgroup.Group
	group.Go(func() error {
		r.verification, r.verificationErr = c.backend.verification(ctx)
		return nil
	})
	for _, namespace := range namespaces {
		group.Go(func() error { return c.backend.Cluster.RefreshPolicies(ctx, namespace) })
	}
	r.othersErr = c.backend.Cluster.RefreshOtherPolicies(ctx, namespaces...)
	err = group.Wait()
	if err != nil {
		return r, Unreadable(err)
	}
	r.world = c.world()
	return r, nil
}

// namesUnresolved reports whether the policies that are planned for a namespace rest on pods that are not known.
func (r reading) namesUnresolved(s Scope, namespace string) bool {
	if !r.planned || s.Pods.Listed() && !s.PodsStale {
		return false
	}
	return slices.ContainsFunc(s.ExceptionsInto(s.Place(namespace)), func(e *records.Exception) bool { return e.NamedPodPorts() != nil })
}

// findOtherPolicies looks for kinds of policy that have been defined since the last sweep.
func (b *Backend) findOtherPolicies(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ClusterTimeout)
	defer cancel()
	return b.Cluster.FindOtherPolicies(ctx)
}

// world has the facts as they are now.
func (c *Checker) world() *check.World {
	v := c.View
	v.Facts = c.backend.Cluster.Facts()
	if c.planned {
		return check.Planned(v)
	}
	return check.Live(v)
}

// find reads the Services live before it says that there is no such endpoint.
func (c *Checker) find(ctx context.Context, field, text string, dialled *records.Port) (check.Endpoint, error) {
	w := c.world()
	endpoint, err := w.Find(ctx, w.Lookup(field, text), dialled, c.backend.Cluster.Pods)
	if endpoint.Workload != "" && !c.isMember(endpoint) {
		return endpoint, endpoint.Missing // Another team's workloads are not for a member to find by guessing.
	}
	if problem.KindOf(err) != problem.Invalid {
		return endpoint, err
	}
	namespaces := sets.New(endpoint.Namespace).Delete("")
	if team := c.Records.Team(endpoint.Team); team != nil {
		namespaces.Insert(c.Namespaces(team)...)
	}
	if c.backend.Refresh(ctx, nil, namespaces) != nil {
		return endpoint, err
	}
	w = c.world()
	return w.Find(ctx, w.Lookup(field, text), dialled, c.backend.Cluster.Pods)
}

func (s Scope) isMember(p check.Endpoint) bool {
	return s.Caller.Sees(p.Team)
}

// Answer is allowed only if every path is. It also reports whether at least one is.
func (c *Checker) Answer(ctx context.Context, question api.Question) (answer api.Answer, someAllowed bool, err error) {
	ev, err := c.evaluate(ctx, question)
	if err != nil {
		return answer, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.backend.WaitTimeout)
	defer cancel()
	workloads := c.backend.newWorkloadReader()
	return c.explain(ev, func(namespace string) ([]*facts.Pod, error) { return workloads.in(ctx, namespace) }), ev.some, nil
}
