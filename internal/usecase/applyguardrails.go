package usecase

import (
	"cmp"
	"context"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/auth"
	"github.com/bulkhead-dev/bulkhead/internal/config"
	"github.com/bulkhead-dev/bulkhead/internal/records"
)

func givenList(list []string) nullable.Nullable[[]string] {
	if list == nil {
		return nil
	}
	return nullable.NewNullableWithValue(list)
}

func givenText[T ~string](text *T) nullable.Nullable[string] {
	if text == nil {
		return nil
	}
	return nullable.NewNullableWithValue(string(*text))
}

func givenSelector(s *config.Selector) nullable.Nullable[api.LabelSelector] {
	if s == nil {
		return nil
	} else if s.IsNull() {
		return nullable.NewNullNullable[api.LabelSelector]()
	}
	selector := api.LabelSelector{MatchLabels: s.MatchLabels}
	for _, r := range s.MatchExpressions {
		selector.MatchExpressions = append(selector.MatchExpressions, api.LabelRequirement{Key: r.Key, Operator: r.Operator, Values: config.Convert[string](r.Values)})
	}
	return nullable.NewNullableWithValue(selector)
}

// guardrails changes only the fields that the file gives, as settings does.
func (a *applier) guardrails() error {
	g := a.file.Guardrails
	if g == nil {
		return nil
	}
	principals := func(p config.Principals) api.Principals {
		return api.Principals{Usernames: givenList(p.Usernames), Groups: givenList(p.Groups)}
	}
	s := g.ServiceAddresses
	patch := api.GuardrailsPatch{
		ProtectIsolation: api.ProtectIsolation{Mode: api.Mode(g.ProtectIsolation.Mode)},
		ServiceAddresses: api.ServiceAddresses{
			Mode: api.Mode(s.Mode), NamespaceSelector: givenSelector(s.NamespaceSelector), Annotations: givenList(s.Annotations), Fields: givenList(s.Fields),
			ClaimAnnotation: givenText(s.ClaimAnnotation), DriverServiceAccount: givenText(s.DriverServiceAccount),
			AllowedUsernames: givenList(s.AllowedUsernames), AllowedGroups: givenList(s.AllowedGroups),
		},
		TeamRules: api.TeamRules{Mode: api.Mode(g.TeamRules.Mode), AllowedResources: givenList(g.TeamRules.AllowedResources)},
		Exempt:    principals(g.Exempt), NeverExempt: principals(g.NeverExempt), Contact: givenText(g.Contact),
	}
	return a.within(g.At, func() error { return cmp.Or(a.list(g.At, a.base.Guardrails().Key()), a.editGuardrails(patch)) })
}

// rules prunes first, so that a team at its limit can exchange one rule for another.
func (a *applier) rules() error {
	for team, entry := range a.file.AllRules() {
		name, err := records.ParseName("name", entry.Name)
		if err := entry.Blame(cmp.Or(err, a.list(entry.At, (&records.Rule{Team: team, Name: name}).Key()))); err != nil {
			return err
		}
	}
	for _, old := range dropped(a, a.base.Rules()) {
		a.draft.Remove(old)
	}
	for team, entry := range a.file.AllRules() {
		if err := a.within(entry.At, func() error { return a.rule(team, entry) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) rule(team string, entry config.Rule) error {
	rule := new(*cmp.Or(a.Records.Rule(team, entry.Name), &records.Rule{Team: team, Name: entry.Name}))
	err := a.editRule(rule, api.RulePatch{
		Resources: entry.Resources, Expression: new(string(entry.Expression)), Message: new(string(entry.Message)), Mode: cmp.Or(api.Mode(entry.Mode), api.Mode(records.Deny)),
	})
	if err != nil {
		return err
	}
	if shown := a.showRule(rule); shown.Status == api.RuleStatusRejected {
		a.warn("it is not enforced: %s", shown.Conditions[0].Message)
	}
	rule = new(*rule)
	return a.keep(rule, &rule.AppliedBy)
}

// vetExpressions has the cluster compile each expression that is new. What Bulkhead's own compiler refuses is left to the apply.
func (c *Cases) vetExpressions(ctx context.Context, who auth.Principal, file *config.File) error {
	s, err := c.read(ctx, who)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*clusterPatience)
	defer cancel()
	trial, asked := newChange(s, s.Records.Draft("", s.Now)), map[config.Text]bool{}
	for team, entry := range file.AllRules() {
		if old := s.Records.Rule(team, entry.Name); asked[entry.Expression] || old != nil && old.Expression == string(entry.Expression) {
			continue
		}
		asked[entry.Expression] = true
		if expression, _, err := trial.compile(string(entry.Expression)); err == nil {
			if err := c.vet(ctx, s, &records.Rule{Name: "trial", Resources: []string{"pods"}, Expression: expression}); err != nil {
				return entry.Blame(err)
			}
		}
	}
	return nil
}
