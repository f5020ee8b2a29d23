package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// maxTests bounds an apply's reads of pods.
const maxTests = 500

// runTests evaluates a file's tests on a draft that is never stored, since reading pods
// must not hold up other writes. It returns the head for which the verdicts hold.
func (c Commands) runTests(ctx context.Context, who auth.Principal, file *configfile.File, prune bool) ([]api.TestResult, records.Head, error) {
	results := make([]api.TestResult, len(file.Tests))
	if len(results) == 0 {
		return results, records.Head{}, nil
	} else if len(results) > maxTests {
		return nil, records.Head{}, file.Tests[maxTests].Blame(problem.New(problem.CodeLimitExceeded, "{count} tests are more than the limit of {limit}", len(results), maxTests))
	}
	s, err := c.Scope(ctx, who)
	if err != nil {
		return nil, records.Head{}, err
	}
	ch := newChange(s, s.Records.Draft("", time.Now()))
	if err := newApplier(ch, file, prune).run(); err != nil {
		return nil, records.Head{}, err
	}
	withoutIncidents(ch.draft)
	checker := c.PlannedChecker(ch.Scope)

	failures := make([]error, len(results))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, test := range file.Tests {
		group.Go(func() (err error) {
			results[i], err = runTest(ctx, checker, test)
			if problem.KindOf(err) == problem.Invalid {
				failures[i] = err
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, records.Head{}, err
	}
	return results, s.Records.Head, firstFailure(file.Tests, failures)
}

// runTest also fails if the test cannot be evaluated: a mistyped name must not pass for a blocked connection.
func runTest(ctx context.Context, checker *query.Checker, test configfile.Test) (api.TestResult, error) {
	if test.Protocol != "" && test.Port.Protocol != "" && !strings.EqualFold(test.Protocol, test.Port.Protocol) {
		return api.TestResult{}, problem.Field("protocol", "the port already says {value:quote}: give the protocol once", test.Port.Protocol)
	}
	q := api.Question{Source: test.Source, Target: test.Target, Port: test.Port.Port, Protocol: cmp.Or(test.Protocol, test.Port.Protocol)}
	name, err := records.ParseText("name", string(test.Name), records.MaxDisplayName)
	if err != nil {
		return api.TestResult{}, err
	}
	if test.Only != nil {
		return runOnlyTest(ctx, checker, name, q, test.Only)
	}
	answer, someAllowed, err := checker.Answer(ctx, q)
	if err != nil {
		return api.TestResult{}, err
	}
	must, passed := "must reach", answer.Allowed
	if test.Expect == "blocked" {
		must, passed = "must not reach", !someAllowed
	}
	result := api.TestResult{
		Name:    cmp.Or(name, fmt.Sprintf("%s %s %s on %d/%s", q.Source, must, q.Target, q.Port, cmp.Or(strings.ToUpper(q.Protocol), "TCP"))),
		Reasons: answer.Reasons, Uncertain: answer.Uncertain,
	}
	if !passed && !answer.Certain {
		return result, problem.New(problem.CodeTestFailed, "the test {test:fullquote} would probably fail, so nothing was applied: {reason}",
			result.Name, strings.Join(result.Reasons, " ")+". That is not certain: "+strings.Join(result.Uncertain, "; "))
	}
	if !passed {
		return result, problem.New(problem.CodeTestFailed, "the test {test:fullquote} would fail, so nothing was applied: {reason}", result.Name, strings.Join(result.Reasons, " "))
	}
	return result, nil
}

// uncertainTestWarnings names the first few tests that passed on a guess, and counts the rest.
func uncertainTestWarnings(results []api.TestResult) (warnings []string) {
	const maxNamed = 5
	uncertain := slices.DeleteFunc(slices.Clone(results), func(r api.TestResult) bool { return len(r.Uncertain) == 0 })
	for _, r := range uncertain[:min(len(uncertain), maxNamed)] {
		warnings = append(warnings, fmt.Sprintf("the test %q probably passes, but that is not certain: %s", r.Name, strings.Join(r.Uncertain, "; ")))
	}
	if len(uncertain) > maxNamed {
		warnings = append(warnings, fmt.Sprintf("%d tests in all are not certain: the result of each says why", len(uncertain)))
	}
	return warnings
}

// firstFailure explains one failure in full, and points to the rest.
func firstFailure(tests []configfile.Test, failures []error) error {
	first := slices.IndexFunc(failures, func(err error) bool { return err != nil })
	if first < 0 {
		return nil
	}
	var lines []string
	for i := first + 1; i < len(tests); i++ {
		if failures[i] != nil {
			lines = append(lines, strconv.Itoa(tests[i].Line()))
		}
	}
	if p, ok := errors.AsType[*problem.Error](failures[first]); ok && len(lines) > 0 {
		return tests[first].Blame(p.Suffix(" (more tests fail, on lines: {more_lines:few})", lines))
	}
	return tests[first].Blame(failures[first])
}
