package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/guardrails/rules"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Options are those of every write.
type Options struct {
	Wait, DryRun bool
	// Expect is the digest of the dry run that was reviewed, or "".
	Expect       string
	Precondition Precondition
	// urgent is set for the emergency stop, and for the start of a quarantine.
	urgent bool
}

// Precondition limits a write to the revisions of a record that the caller has seen.
// The zero value accepts any revision.
type Precondition struct {
	// Stated says that the record must have one of the Revisions. If there are none, nothing matches.
	Stated    bool
	Revisions []int64
}

// Result is the answer to a write.
type Result[T any] struct {
	Value T
	// Late says that the caller wanted to wait, and the change is stored but not applied.
	Late bool
}

// change is a write in progress. Its scope reads the draft.
type change struct {
	query.Scope
	draft        *records.Draft
	before       view.View
	precondition Precondition
	// subject is the record that the request is about, changed or not.
	subject records.Record
	// source is the name under which a file is applied.
	source string
	// listed holds the records that a file is about, changed or not.
	listed   []records.Record
	warnings []string
	// warnedOfDNS is set once warnDNS has run.
	warnedOfDNS bool
	// showsImpact puts the impact in the reply of a real write, for the few that people make without a dry run.
	showsImpact bool
	// fromLive compares with the policies in the cluster, and not with those that the records call for.
	fromLive bool
	// quarantine is the id of the one quarantine that the change may lift or take over, or "".
	quarantine string
	// longestLived holds the ids of the new exceptions that were given the latest expiry allowed.
	longestLived sets.Set[string]
	// blame says, by an exception's id, where in the request a problem with it lies. It returns nil for one that is only worth a warning.
	blame map[string]func(error) error
	// compiler is made on first use.
	compiler *rules.Compiler
	// namespaces and services hold the namespaces whose facts the edit relied on.
	namespaces, services sets.Set[string]
}

// newChange takes the scope of the draft's base.
func newChange(base query.Scope, d *records.Draft) *change {
	ch := &change{Scope: base, draft: d, before: base.View, namespaces: sets.New[string](), services: sets.New[string]()}
	ch.Records, ch.longestLived, ch.blame = d.Snapshot, sets.New[string](), map[string]func(error) error{}
	return ch
}

// outcome is a finished write. Its scope reads the records after it.
type outcome struct {
	query.Scope
	api.Outcome
	late bool
	// impact is set if the change showsImpact, and is not a dry run.
	impact *api.Impact
}

const clusterUnansweredWarning = "the Kubernetes API did not answer, so this was checked against what was last seen of the cluster"

// replyImpactTimeout is the most that the impact of a stored change delays its reply.
const replyImpactTimeout = time.Second

// smallWrite is the most records that a write holds in memory while it waits for the cluster without a slot for heavy work.
const smallWrite = 1_000

var errRefresh = errors.New("the facts need a live read first")

// write runs edit on a draft, and stores that. Edit may run more than once. The watch may lag behind what the caller has just
// done with kubectl, so edit runs again after a live read of the namespaces that it
// consulted and, if it failed, of their Services. No lock is held during that read.
func (c Commands) write(ctx context.Context, who auth.Principal, o Options, edit func(*change) error) (outcome, error) {
	if err := (authz.Caller{Principal: who}).NeedWriter(); err != nil {
		return outcome{}, err
	}
	freshNamespaces, freshServices := sets.New[string](), sets.New[string]()
	var refreshErr error
	for {
		var ch *change
		update, err := c.Store.Write(ctx, postgres.Writer{Actor: who.Actor(), DryRun: o.DryRun, Urgent: o.urgent}, func(d *records.Draft) error {
			ch = newChange(c.ScopeAt(d.Base(), who), d)
			ch.precondition = o.Precondition
			err := edit(ch)
			if err == nil {
				err = keepsQuarantines(ch.before, ch.View, ch.quarantine)
			}
			if err == nil {
				err = ch.checkExceptionLimits()
			}
			ch.namespaces, ch.services = ch.namespaces.Difference(freshNamespaces), ch.services.Difference(freshServices)
			if err == nil && ch.FactsLoaded {
				ch.services.Clear()
			}
			if ch.namespaces.Len()+ch.services.Len() > 0 {
				return errRefresh
			}
			if err != nil || o.Expect == "" {
				return err
			}
			return o.checkExpected(ch)
		})
		if errors.Is(err, errRefresh) {
			if err := c.AwaitFacts(ctx); err != nil {
				return outcome{}, err
			}
			if refreshErr == nil {
				refreshErr = c.Refresh(ctx, ch.namespaces, ch.services)
			}
			freshNamespaces, freshServices = freshNamespaces.Union(ch.namespaces), freshServices.Union(ch.services)
			continue
		}
		if err != nil {
			return outcome{}, err
		}
		if refreshErr != nil {
			ch.warn(clusterUnansweredWarning)
		}
		ch.warnApplied(update.Changes)
		ch.warnSwitchedInQuarantine()
		return c.finish(ctx, ch, o, update)
	}
}

// writeRecord is write for an edit that returns the record for the reply.
func writeRecord[R any](ctx context.Context, c Commands, who auth.Principal, o Options, edit func(*change) (R, error)) (record R, out outcome, err error) {
	out, err = c.write(ctx, who, o, func(ch *change) (err error) {
		record, err = edit(ch)
		return err
	})
	return record, out, err
}

func (c Commands) finish(ctx context.Context, ch *change, o Options, update postgres.Update) (outcome, error) {
	out := outcome{Scope: ch.Scope, Outcome: api.Outcome{Warnings: ch.warnings}}
	out.Records = update.After
	if o.DryRun {
		return c.finishDryRun(ctx, ch, o, out, update.Changes)
	}
	if !o.Wait && !ch.showsImpact {
		return out, nil
	}
	c.readSources(ctx, out.Scope, update.Changes)
	out.Facts = c.Cluster.Facts()
	before := ch.before
	before.Facts = out.Facts
	affected := plan.Affected(before, out.View, update.Changes)
	var comparing sync.WaitGroup
	if ch.showsImpact {
		// The change is stored, and is applied meanwhile.
		after, namespaces := out.Scope, namespacesOf(affected)
		comparing.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, replyImpactTimeout)
			defer cancel()
			out.impact = new(c.urgentImpact(ctx, query.Baseline{View: before}, after, namespaces))
		})
	}
	if o.Wait {
		if len(update.Changes)+len(ch.listed) <= smallWrite {
			query.EndHeavy(ctx)
		}
		out.late = !c.await(ctx, ch, out.View, update, affected)
	}
	comparing.Wait()
	if out.late {
		out.Warnings = append(out.Warnings, "the change is stored, and the cluster does not hold it yet: `bulkhead sync status` says why")
	}
	out.Facts = c.Cluster.Facts()
	return out, nil
}

// await reports whether the cluster came to hold the change in time.
func (c Commands) await(ctx context.Context, ch *change, after view.View, update postgres.Update, affected []plan.Key) bool {
	if len(update.Changes) == 0 {
		// A request that is repeated after a 202 waits for what the first one changed.
		for _, r := range append(ch.listed, ch.subject) {
			affected = append(affected, plan.DependingOn(after, r)...)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.WaitTimeout)
	defer cancel()
	return c.Manager.Await(ctx, update.After.Revision, affected)
}

func (ch *change) warn(format string, args ...any) {
	ch.warnings = append(ch.warnings, fmt.Sprintf(format, args...))
}

// put stores the record that the request is about. It goes last, so that it leads
// the request's entries in the audit log.
func (ch *change) put(r records.Record) {
	ch.draft.Put(r)
	ch.subject = r
}

// place is Place for a namespace whose existence the edit relies on.
func (ch *change) place(name string) view.Placement {
	ch.namespaces.Insert(name)
	return ch.Place(name)
}

// match checks the precondition against the revision of the record that is about to change.
func (ch *change) match(revision int64) error {
	if !ch.precondition.Stated || slices.Contains(ch.precondition.Revisions, revision) {
		return nil
	}
	return problem.New(problem.CodeStale, "it has changed since it was read").With("revision", revision)
}

func deleted(out outcome, err error) (Result[api.Outcome], error) {
	return Result[api.Outcome]{out.Outcome, out.late}, err
}
