package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file reads what a revert needs, and stores it. The edit itself is in revertedit.go.

const (
	revertAttempts = 3
	// A revision of more than smallRevert records is large work, and has its namespaces read in one list.
	smallRevert = 50
)

var errChangedMeanwhile = problem.New(problem.CodeConcurrentChange, "the revision's records kept changing while its history was read: try again")

// Revert undoes one revision in a new one.
func (c Commands) Revert(ctx context.Context, who auth.Principal, o Options, revision int64) (result Result[api.Reverted], err error) {
	for range revertAttempts {
		result, err = c.revert(ctx, who, o, revision)
		if !errors.Is(err, errChangedMeanwhile) {
			break
		}
	}
	if needed, is := errors.AsType[*stillNeeded](err); is {
		later, err := c.Store.LastChange(ctx, needed.by)
		return result, cmp.Or(err, needed.refusal(revision, later))
	}
	return result, err
}

func (c Commands) revert(ctx context.Context, who auth.Principal, o Options, revision int64) (result Result[api.Reverted], err error) {
	s, err := c.operator(ctx, who, authz.Revert)
	if err != nil {
		return result, err
	}
	size, err := c.revisionSize(ctx, s, revision)
	if err != nil {
		return result, err
	}
	work := query.Medium
	if size > smallRevert {
		work = query.Large
	}
	ctx, release, err := c.Heavy(ctx, who, work)
	if err != nil {
		return result, err
	}
	defer release()
	log, err := c.readRevision(ctx, revision, size)
	if err != nil {
		return result, err
	}
	listed := work == query.Large && c.listNamespaces(ctx)

	var r *reverter
	out, err := c.write(ctx, who, o, func(ch *change) error {
		if changedBetween(s.Records, ch.draft.Base(), log) {
			return errChangedMeanwhile
		}
		r = newReverter(ch, log)
		err := r.run()
		if listed {
			ch.namespaces.Clear()
		}
		return err
	})
	if err != nil {
		return result, err
	}
	shown := api.Reverted{Reverted: revision, NotRestored: wire.OrEmpty(r.notRestored), Warnings: out.Warnings, DryRun: out.DryRun}
	if !o.DryRun {
		shown.Revision = out.Records.Revision
	}
	for _, change := range inReadingOrder(r.draft.Changes()) {
		shown.Changes = append(shown.Changes, showChange(change))
	}
	return Result[api.Reverted]{shown, out.late}, nil
}

func (c Commands) revisionSize(ctx context.Context, s query.Scope, revision int64) (int, error) {
	if revision < 1 || revision > s.Records.Revision {
		return 0, problem.New(problem.CodeUnknownRevision, "there is no revision {revision}: the audit log lists them", revision)
	}
	size, kept, err := c.Store.RevisionSize(ctx, revision)
	switch {
	case err != nil:
		return 0, err
	case !kept:
		return 0, historyPruned(revision)
	case size == 0:
		return 0, notRevertible(revision, "it is the empty install, and changed nothing")
	}
	return size, nil
}

// readRevision makes the refusals that need no draft.
func (c Commands) readRevision(ctx context.Context, revision int64, size int) (postgres.RevisionLog, error) {
	log, err := c.Store.ReadRevision(ctx, revision)
	switch {
	case err != nil:
		return log, err
	case len(log.Changes) < size:
		return log, historyPruned(revision)
	case log.Actor == postgres.SystemActor:
		return log, notRevertible(revision, "Bulkhead made it itself, to follow namespaces that came or went")
	}
	return log, cmp.Or(checkLater(log), c.checkModules(ctx, log), c.AwaitFacts(ctx))
}

// checkModules is needed since a module that no rule uses is deleted after a while.
func (c Commands) checkModules(ctx context.Context, log postgres.RevisionLog) error {
	checked := map[string]bool{"": true}
	for _, change := range log.Changes {
		rule, is := change.Before.(*records.Rule)
		if !is || checked[rule.Module] {
			continue
		}
		checked[rule.Module] = true
		_, stored, err := c.Store.ModuleUploadedFor(ctx, rule.Module)
		if err != nil {
			return err
		}
		if !stored {
			return notRevertible(log.Revision, "%s needs the module %s, which is no longer stored: upload it again first", records.InWords(rule), rule.Module)
		}
	}
	return nil
}

// listNamespaces reports whether it has brought the facts of all namespaces up to date.
func (c Commands) listNamespaces(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*query.ClusterTimeout)
	defer cancel()
	const all = ""
	return c.Cluster.RefreshNamespace(ctx, all) == nil
}

// changedBetween reports whether one of the revision's records differs in two snapshots. The log may not have that change.
func changedBetween(older, newer *records.Snapshot, log postgres.RevisionLog) bool {
	return older.Lineage != newer.Lineage || slices.ContainsFunc(log.Changes, func(c postgres.LoggedChange) bool {
		was, is := older.Get(c.Key), newer.Get(c.Key)
		return was != is && (was == nil || is == nil || records.RevisionOf(was) != records.RevisionOf(is))
	})
}

func historyPruned(revision int64) error {
	return problem.New(problem.CodeHistoryPruned, "revision {revision} cannot be reverted: retention has deleted some or all of its audit entries", revision)
}

func notRevertible(revision int64, format string, args ...any) error {
	return problem.New(problem.CodeNotRevertible, "revision {revision} cannot be reverted: {reason:2000}", revision, fmt.Sprintf(format, args...))
}
