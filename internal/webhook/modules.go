package webhook

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/records"
	"github.com/bulkhead-dev/bulkhead/internal/sandbox"
	"github.com/bulkhead-dev/bulkhead/internal/store"
)

const (
	// warmPatience keeps one slow module from holding a replica back for good.
	warmPatience = 30 * time.Second
	warmRetry    = 10 * time.Second
)

func (r *replica) modulePath(digest string) string {
	return filepath.Join(r.ModuleDir, filepath.Base(strings.TrimPrefix(digest, "sha256:"))+".wasm")
}

func (r *replica) module(ctx context.Context, digest string) ([]byte, error) {
	if content, err := os.ReadFile(r.modulePath(digest)); err == nil && sandbox.Digest(content) == digest {
		return content, nil
	}
	return r.store.Module(ctx, digest)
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
	s, done, files := r.store.Last(), map[string]bool{}, map[string]bool{}
	for rule := range s.Rules() {
		if rule.Module == "" || rule.ModeUnder(s.Guardrails().TeamRules) == records.Off {
			continue
		}
		key := rule.Team + " " + rule.Module
		if files[r.modulePath(rule.Module)] = true; !before[key] && !done[key] {
			content, err := r.module(ctx, rule.Module)
			if err == nil {
				err = os.WriteFile(r.modulePath(rule.Module), content, 0o600)
			}
			if err != nil {
				r.log.Warn("cannot keep a rule's module; retrying", "rule", rule.Key().ID, "error", err)
				continue
			}
			if err := r.sandbox.Compile(ctx, r.runnable(rule)); err != nil {
				r.log.Warn("a rule's module does not compile", "rule", rule.Key().ID, "error", err)
			}
		}
		done[key] = true
	}
	kept, _ := filepath.Glob(r.modulePath("*"))
	for _, path := range kept {
		if !files[path] {
			_ = os.Remove(path)
		}
	}
	return done
}
