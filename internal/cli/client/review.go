package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/oapi-codegen/nullable"
	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// This file decides what is shown and asked before a write, and ties the write to it.

const (
	// urgentTimeout is how long a review may hold up switching isolation off, or a quarantine.
	urgentTimeout = 2 * time.Second
	// parallelDryRuns leaves most of the server's database connections to others.
	parallelDryRuns = 4
	// longSeries is where a review takes long enough to say what is going on.
	longSeries = 50
)

// prompt says what to ask before a write, and when.
type prompt struct {
	// question is asked on a terminal if the write may break a connection.
	question string
	// required says whether to ask whatever breaks. Without a terminal the command then needs --yes, so
	// requiring it in a new case breaks scripts.
	required func(*api.Plan) bool
	// announce shows the impact even with --yes.
	announce bool
	// urgent does not wait long for the review, and asks without one if it fails.
	urgent bool
	// reread prepares the request for a second review, if it was made from a record that may have changed.
	reread func() error
}

// noPrompt is for the writes that cannot affect a connection.
var noPrompt prompt

func ask(question string) prompt { return askIf(true, question) }

// askIf always asks if the condition holds, and otherwise only about connections that may break.
func askIf(condition bool, question string) prompt {
	if !condition {
		return prompt{question: question}
	}
	return prompt{question: question, required: func(*api.Plan) bool { return true }}
}

func askIfBreaks(question string) prompt { return askIf(false, question) }

// orOnSideEffects also requires an answer if the write deletes exceptions or takes a namespace out of the platform.
func (p prompt) orOnSideEffects() prompt {
	if p.required == nil {
		p.required = func(plan *api.Plan) bool { return len(plan.RemovedExceptions) > 0 || len(leavingPlatform(plan)) > 0 }
	}
	return p
}

// attended reports whether someone would see a question and could answer it.
func (s *session) attended() bool {
	return terminal.Is(s.cmd.InOrStdin()) && terminal.Is(s.cmd.ErrOrStderr())
}

// canAskAgain is false with --expect, which names the one review that counts.
func (s *session) canAskAgain() bool {
	return !s.yes && s.expect == "" && terminal.Is(s.cmd.InOrStdin())
}

func isStale(err error) bool {
	p, ok := errors.AsType[*serverProblem](err)
	return ok && problem.Code(p.Code) == problem.CodeStale
}

// reviewed is what a review hands to the write: a digest for each request, or "".
type reviewed struct {
	digests []string
	shown   bool
}

// review tries the requests as dry runs, so that nobody confirms what would be refused and a series is not
// refused halfway. Then it shows the plan and asks, if there is a reason to. Again is for a review that went stale.
func (c change[T]) review(s *session, again bool) (reviewed, error) {
	series := len(c.requests) > 1
	unreviewed := reviewed{digests: slices.Repeat([]string{s.expect}, len(c.requests))}
	gated := s.failOnBreaks || s.expect != "" && series
	watched := !s.yes && c.question != "" && s.attended()
	if !again && !gated && !watched && !c.announce && (c.required == nil || s.yes && !series) {
		return unreviewed, nil
	}
	if again && c.reread != nil {
		if err := c.reread(); err != nil {
			return reviewed{}, err
		}
	}
	ctx := s.ctx
	if c.urgent && !gated {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, urgentTimeout)
		defer cancel()
	}
	trial, err := c.try(ctx, s)
	switch {
	case err == nil:
		return c.confirm(s, trial, again, watched)
	case gated || again || s.ctx.Err() != nil || !c.goesOnAfter(s, err):
		return reviewed{}, err
	case ctx.Err() != nil:
		err = fmt.Errorf("the dry run did not answer within %s", urgentTimeout)
	}
	s.note("The impact is unknown, so this may break or open connections: %v", err)
	return unreviewed, terminal.Confirm(s.cmd, c.question)
}

// goesOnAfter reports whether the write may still be made although its dry run failed. A dry run
// needs the cluster, and most writes need only the database.
func (c change[T]) goesOnAfter(s *session, err error) bool {
	p, answered := errors.AsType[*serverProblem](err)
	if answered && p.Status < http.StatusInternalServerError {
		return false
	}
	return c.urgent || answered && (c.required == nil || s.yes && len(c.requests) == 1)
}

func (c change[T]) confirm(s *session, trial result[T], again, watched bool) (reviewed, error) {
	w := s.cmd.ErrOrStderr()
	impact := trial.plan.Impact
	if err := s.checkBreaks(trial.plan); err != nil {
		c.printReview(s, w, trial)
		return reviewed{}, fmt.Errorf("nothing was changed: %w", err)
	}
	if s.yes {
		if c.required != nil && saysSomething(impact) {
			s.form.printImpact(w, impact)
		}
		// Nobody has read this review, so only a flag can bind the write to it.
		if !s.failOnBreaks && s.expect == "" {
			clear(trial.digests)
		}
		return reviewed{digests: trial.digests}, nil
	}
	asks := again || c.required != nil && c.required(trial.plan) || watched && mayBreak(impact)
	if !asks {
		return reviewed{digests: trial.digests}, nil
	}
	if again {
		s.note("The records changed meanwhile, so the write was refused. This is what it would do now.")
	}
	c.printReview(s, w, trial)
	s.warn(trial.warnings)
	question := strings.TrimSpace(breakWarning(impact) + " " + pick(c.question == "", "Go ahead?", c.question))
	return reviewed{digests: trial.digests, shown: true}, terminal.Confirm(s.cmd, question)
}

// try sends every request as a dry run.
func (c change[T]) try(ctx context.Context, s *session) (trial result[T], _ error) {
	if len(c.requests) >= longSeries && s.attended() {
		s.note("Trying %d changes...", len(c.requests))
	}
	replies := make([]reply[T], len(c.requests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDryRuns)
	for i, r := range c.requests {
		group.Go(func() (err error) {
			replies[i], err = send[T](r, options{ctx: ctx, wait: new(false), dryRun: new(true)})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return trial, err
	}
	plans := make([]api.Plan, len(replies))
	for i, out := range replies {
		trial.add(out)
		plans[i] = planOf(out.Outcome)
		trial.digests = append(trial.digests, plans[i].Digest)
	}
	trial.plan = mergePlans(plans)
	if c.amend != nil {
		c.amend(trial.plan, trial.values)
	}
	// As on the server, what changes nothing passes, so that a command can be repeated.
	if s.expect != "" && s.expect != trial.plan.Digest && changesRecords(trial.plan) {
		return trial, &serverProblem{Status: http.StatusPreconditionFailed, Code: string(problem.CodeStale), Params: map[string]any{"expected": s.expect}}
	}
	return trial, nil
}

// checkBreaks is --fail-on-breaks.
func (s *session) checkBreaks(plan *api.Plan) error {
	reasons := breakReasons(plan.Impact)
	if !s.failOnBreaks || len(reasons) == 0 {
		return nil
	}
	return terminal.Exit(terminal.No, "--fail-on-breaks: "+strings.Join(reasons, ", and "))
}

// expiry reads --expires. A span such as 7d ends at another time on each run, and so has another digest.
func (s *session) expiry(text string) (nullable.Nullable[time.Time], error) {
	at, err := notation.ParseExpiry(text, time.Now())
	if err != nil || !notation.IsSpan(text) {
		return at, err
	}
	if s.expect != "" {
		return nil, fmt.Errorf("--expires %s is not the time that was reviewed: with --expect, give the time that the dry run printed beside its digest", text)
	}
	s.fixedExpiry = timestamp(at.MustGet())
	return at, nil
}
