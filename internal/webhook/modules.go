package webhook

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/records"
	"github.com/bulkhead-dev/bulkhead/internal/store"
)

const (
	// warmPatience keeps one slow module from holding a replica back for good.
	warmPatience = 30 * time.Second
	warmRetry    = 10 * time.Second
)

func (r *replica) module(ctx context.Context, digest string) ([]byte, error) {
	if file, kept := r.files.Load(digest); kept {
		if content, err := io.ReadAll(io.NewSectionReader(file.(*os.File), 0, math.MaxInt64)); err == nil {
			return content, nil
		}
	}
	return r.store.Module(ctx, digest)
}

// keepFile copies a module to a file without a name, so that nothing is left when the process ends.
func (r *replica) keepFile(ctx context.Context, digest string) error {
	if _, kept := r.files.Load(digest); kept {
		return nil
	}
	content, err := r.store.Module(ctx, digest)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "bulkhead-module-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, os.Remove(file.Name())); err != nil {
		return errors.Join(err, file.Close())
	}
	r.files.Store(digest, file)
	return nil
}

// keepModules copies each rule's module to disk and compiles it, before a request has to wait for that.
func (r *replica) keepModules(ctx context.Context) {
	changed := make(chan struct{}, 1)
	r.store.Subscribe(func(store.Update) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	defer time.AfterFunc(warmPatience, func() { r.warm.Store(true) }).Stop()
	for done := map[string]bool{}; ; {
		done = r.prepareModules(ctx, done)
		r.warm.Store(true)
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(warmRetry):
		}
	}
}

// prepareModules skips what was done before, so that a full cache is not churned. It returns what is done now.
func (r *replica) prepareModules(ctx context.Context, before map[string]bool) map[string]bool {
	s, done, used := r.store.Last(), map[string]bool{}, map[string]bool{}
	for rule := range s.Rules() {
		if rule.Module == "" || rule.ModeUnder(s.Guardrails().TeamRules) == records.Off {
			continue
		}
		key := rule.Team + " " + rule.Module
		if used[rule.Module] = true; !before[key] && !done[key] {
			if err := r.keepFile(ctx, rule.Module); err != nil {
				r.log.Warn("cannot keep a rule's module; retrying", "rule", rule.Key().ID, "error", err)
				continue
			}
			if err := r.sandbox.Compile(ctx, r.runnable(rule)); err != nil {
				r.log.Warn("a rule's module does not compile", "rule", rule.Key().ID, "error", err)
			}
		}
		done[key] = true
	}
	for digest, file := range r.files.Range {
		if !used[digest.(string)] {
			r.files.Delete(digest)
			_ = file.(*os.File).Close()
		}
	}
	return done
}
