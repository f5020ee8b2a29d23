package app

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/moduletrial"
	"github.com/bulkhead-dev/bulkhead/internal/webhook/registration"
)

// This file is about rules that are WASI modules. The server stores those, and never parses or runs one.

// UploadModule stores a module under its digest.
func (c Commands) UploadModule(ctx context.Context, who auth.Principal, o Options, team string, body io.Reader) (result Result[api.Module], err error) {
	s, err := c.Scope(ctx, who)
	if err == nil {
		err = cmp.Or(s.Caller.NeedWriter(), s.NeedTeamOrShared(team, authz.UploadModule, authz.UploadSharedModule))
	}
	if err != nil {
		return result, err
	}
	ctx, upload, done, err := c.receive(ctx, who, body)
	if err != nil {
		return result, err
	}
	defer done()
	content, err := upload.Bytes()
	if err != nil {
		return result, err
	}
	if !bytes.HasPrefix(content, []byte("\x00asm\x01\x00\x00\x00")) {
		return result, problem.New(problem.CodeInvalid, "this is not a WebAssembly module: build one for WASI preview 1, such as with GOOS=wasip1 GOARCH=wasm go build")
	}
	result.Value = api.Module{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(content)), Size: len(content)}
	result.Value.DryRun, err = o.recordlessPlan()
	if err != nil {
		return result, err
	}
	return result, c.Store.PutModule(ctx, who.Actor(), o.DryRun, team, result.Value.Digest, content)
}

var moduleDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// editModule applies the given fields to a rule that is a module, or becomes one.
func editModule(rule *records.Rule, in api.RulePatch) error {
	if given := strings.ToLower(strings.TrimSpace(ptr.Deref(in.Module, ""))); given != "" {
		rule.Module = "sha256:" + strings.TrimPrefix(given, "sha256:")
		rule.Expression = ""
		if !moduleDigest.MatchString(rule.Module) {
			return problem.Field("module", "{value:quote} is not a digest: upload the module, and give the digest that the reply has", given)
		}
	}
	if in.Settings != nil {
		text, err := json.Marshal(in.Settings)
		if err != nil || len(text) > records.MaxRuleSettings {
			return problem.In(problem.CodeLimitExceeded, "settings", "they are over the limit of {limit} bytes of JSON", records.MaxRuleSettings)
		} else if bytes.Contains(text, []byte(`\u0000`)) {
			return problem.Field("settings", "they cannot hold a NUL character")
		}
		rule.Settings = string(text)
		if len(in.Settings) == 0 {
			rule.Settings = ""
		}
	}
	if in.Mutating != nil {
		rule.Mutating = *in.Mutating
	}
	// Changes to other kinds would pass the guardrails in the name of an exempt writer.
	if rule.Mutating && !slices.Equal(rule.Resources, []string{"pods"}) {
		return problem.Field("mutating", "a module may change only new pods: give pods as the only resource")
	}
	return nil
}

// checkModuleCount bounds what the webhook has to keep compiled, which is each team's copy of a module.
func (ch *change) checkModuleCount(rule *records.Rule) error {
	if old := ch.Records.Rule(rule.Team, rule.Name); rule.Module == "" || old != nil && old.Module == rule.Module {
		return nil
	}
	all, own := sets.New(rule.Team+rule.Module), sets.New(rule.Module)
	for other := range ch.Records.Rules() {
		if other.Module != "" && other.Key() != rule.Key() {
			all.Insert(other.Team + other.Module)
			if other.Team == rule.Team {
				own.Insert(other.Module)
			}
		}
	}
	if own.Len() > records.MaxModulesPerTeam || all.Len() > records.MaxModules {
		return problem.In(problem.CodeLimitExceeded, "module", "rules may use {limit} different modules in a team and {cluster_limit} in all: let one module serve several rules, by its settings", records.MaxModulesPerTeam, records.MaxModules)
	}
	return nil
}

// tryModule has the webhook check a rule's module and settings. If the webhook cannot, the error is of the kind Unavailable.
func (c Commands) tryModule(ctx context.Context, s query.Scope, trial moduletrial.Trial) ([]api.TrialVerdict, error) {
	// A caller who only knows another team's digest is told that there is no such module.
	rule := trial.Rule
	if team, stored, err := c.Store.ModuleUploadedFor(ctx, rule.Module); err != nil {
		return nil, err
	} else if !stored || !s.Caller.Can(authz.UploadSharedModule, authz.NoTeam) && team != rule.Team && !s.UsesModule(rule.Team, rule.Module) {
		return nil, problem.In(problem.CodeUnknownModule, "module", "there is no module {digest}", rule.Module)
	}
	if why := s.WebhookUnavailable(); why != "" {
		return nil, problem.New(problem.CodeWebhookUnavailable, "{reason}", why)
	}
	result, err := moduletrial.Try(ctx, s.Webhook.URL, registration.Certificates(s.View), trial)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", problem.New(problem.CodeWebhookUnavailable, "the admission webhook does not answer: try again when it is back"), err)
	} else if result.Fault != "" {
		return nil, problem.In(problem.CodeInvalidRule, result.Field, "{reason:600}", result.Fault)
	}
	verdicts := make([]api.TrialVerdict, len(result.Verdicts))
	for i, v := range result.Verdicts {
		verdicts[i] = api.TrialVerdict{Verdict: api.TrialVerdictVerdict(v.Outcome), Message: v.Message}
	}
	return verdicts, nil
}
