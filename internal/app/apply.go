package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	maxApplyWarnings = 100
	// applyAttempts is how often a file's tests are run if other writes keep changing the records meanwhile.
	applyAttempts = 3
)

// ApplyOptions say whose file it is, and whether what it no longer holds is deleted.
type ApplyOptions struct {
	// Source overrides the file's own.
	Source string
	Prune  bool
}

var errConcurrentChange = problem.New(problem.CodeConcurrentChange, "the records kept changing while the file's tests ran: apply it again")

// ApplyConfig makes the records say what a file does, in one transaction.
func (c Commands) ApplyConfig(ctx context.Context, who auth.Principal, o Options, ao ApplyOptions, body io.Reader) (result Result[api.Applied], err error) {
	who.ReadOnly = who.ReadOnly && !o.DryRun
	caller := authz.Caller{Principal: who}
	if err := cmp.Or(caller.Need(authz.ApplyConfig, authz.NoTeam), caller.NeedWriter()); err != nil {
		return result, err
	}
	ctx, upload, done, err := c.receive(ctx, who, body)
	if err != nil {
		return result, err
	}
	defer done()
	file, err := c.readFile(ctx, upload.Reader())
	if err != nil {
		return result, err
	}
	file.Source = cmp.Or(ao.Source, file.Source)
	if file.Source != "" {
		file.Source, err = records.ParseLine("source", file.Source, records.MaxSourceName)
		if err != nil {
			return result, err
		}
	} else if ao.Prune || file.TakeOver != "" {
		return result, problem.In(problem.CodeRequired, "source", "prune and take_over concern the records of one named source: give it with --source, or as `source:` in the file")
	}
	if err := c.validateRules(ctx, who, file); err != nil {
		return result, err
	}
	for range applyAttempts {
		result, err = c.apply(ctx, who, o, file, ao.Prune)
		if !errors.Is(err, errConcurrentChange) {
			break
		}
	}
	return result, err
}

// readFile also brings the facts up to date. A file names too many namespaces to read them one by one.
func (c Commands) readFile(ctx context.Context, body io.Reader) (*configfile.File, error) {
	file, err := configfile.Read(body)
	if err == nil {
		err = c.AwaitFacts(ctx)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*query.ClusterTimeout)
	defer cancel()
	const all = ""
	if c.Cluster.RefreshNamespace(ctx, all) != nil || c.Cluster.RefreshServices(ctx, all) != nil {
		file.Warnings = append(file.Warnings, clusterUnansweredWarning)
	}
	return file, nil
}

func (c Commands) apply(ctx context.Context, who auth.Principal, o Options, file *configfile.File, prune bool) (Result[api.Applied], error) {
	tests, tested, err := c.runTests(ctx, who, file, prune)
	if err != nil {
		return Result[api.Applied]{}, err
	}
	var a *applier
	out, err := c.write(ctx, who, o, func(ch *change) error {
		if len(tests) > 0 && ch.draft.Base().Head != tested {
			return errConcurrentChange
		}
		a = newApplier(ch, file, prune)
		defer func() { ch.namespaces, ch.services = nil, nil }() // readFile has read them all
		return a.run()
	})
	if err != nil {
		return Result[api.Applied]{}, err
	}
	shown := a.show()
	shown.Tests, shown.Warnings, shown.DryRun = tests, out.Warnings, out.DryRun
	shown.Warnings = append(shown.Warnings, uncertainTestWarnings(tests)...)
	a.showStaying(&shown)
	return Result[api.Applied]{shown, out.late}, nil
}

// applier drafts a file's records with the edits that requests use.
type applier struct {
	*change
	file  *configfile.File
	base  *records.Snapshot
	prune bool
	// restoring is set for an export that fills an empty install. Its records were checked
	// when they were made, so they are restored even if the cluster has changed since.
	restoring bool
	// rendering is set when nothing will be stored.
	rendering bool
	// exportedHere is set for a file that this install exported for this config source.
	exportedHere bool
	// lines holds the line of each record that the file lists.
	lines map[records.Key]int
	// redirected holds the services whose pods or ports an entry changes, and strict the strict ones.
	redirected, strict []serviceEntry
	// keptStrict holds the strict services whose entries do not say so.
	keptStrict []*records.Service
	// These name records, for the reply.
	prunable, taken, borrowed, prunedUnowned []string
}

func newApplier(ch *change, file *configfile.File, prune bool) *applier {
	ch.source = file.Source
	base := ch.draft.Base()
	here := file.ExportedFrom(base.Install())
	return &applier{
		change: ch, file: file, base: base, prune: prune, lines: map[records.Key]int{},
		exportedHere: here, restoring: file.Exported && !here && base.Count(records.KindTeam) == 0,
	}
}

// run goes through the sections so that each finds what it refers to.
func (a *applier) run() error {
	for _, step := range []func() error{
		a.teams, a.settings, a.retired, a.services, a.members, a.exceptions, a.checkRedirects, a.reviewTeams,
		a.guardrails, a.rules, a.bundles, a.approvals, a.acknowledgements, a.channels, a.checkQuarantines, a.checkCascades,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	if more := len(a.warnings) - maxApplyWarnings; more > 0 && !a.rendering {
		a.warnings = append(a.warnings[:maxApplyWarnings], fmt.Sprintf("there are %d more warnings", more))
	}
	a.warnings = slices.Concat(a.switchWarnings(), a.suspensionWarnings(), a.file.Warnings, a.warnings)
	a.warnOwners()
	return nil
}

// within runs an edit for one entry, and adds the entry's line to its warnings and its error.
func (a *applier) within(at configfile.At, edit func() error) error {
	earlier := len(a.warnings)
	err := edit()
	for i, warning := range a.warnings[earlier:] {
		a.warnings[earlier+i] = fmt.Sprintf("line %d: %s", at.Line(), warning)
	}
	return at.Blame(err)
}

// list notes that the file holds a record.
func (a *applier) list(at configfile.At, key records.Key) error {
	if line, repeated := a.lines[key]; repeated {
		return problem.In(problem.CodeListedTwice, "name", "it is already listed on line {other_line}: keep one of the two", line)
	}
	a.lines[key] = at.Line()
	return nil
}

func (a *applier) show() api.Applied {
	shown := api.Applied{Source: a.source, Changes: []api.RecordChange{}, Unchanged: len(a.lines), Prunable: sets.List(sets.New(a.prunable...))}
	changes := a.draft.Changes()
	for _, c := range changes {
		if a.lines[c.Key] > 0 {
			shown.Unchanged--
		}
	}
	for _, c := range inReadingOrder(changes) {
		shown.Changes = append(shown.Changes, showChange(c))
	}
	return shown
}
