package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// runOnlyTest tests that nobody but some callers reaches a target. Unlike a test of one connection, it never passes on a guess.
func runOnlyTest(ctx context.Context, checker *query.Checker, name string, q api.Question, only []string) (result api.TestResult, _ error) {
	expected, err := expectedCallers(checker.Scope, only)
	if err != nil {
		return result, err
	}
	result.Name = "nobody may reach " + q.Target
	if len(only) > 0 {
		result.Name = fmt.Sprintf("only %s may reach %s", strings.Join(only, ", "), q.Target)
	}
	var dialled *records.Port
	if q.Port != 0 {
		port, err := records.ParsePort("", records.Port{Port: q.Port, Protocol: q.Protocol})
		if p, bad := errors.AsType[*problem.Error](err); bad {
			return result, p.WithField(p.Field[1:])
		}
		dialled = &port
		result.Name += " on " + port.String()
	}
	result.Name = cmp.Or(name, result.Name)
	answer, err := checker.Only(ctx, q.Target, dialled, expected)
	switch {
	case err != nil:
		return result, err
	case len(answer.Others) > 0:
		return result, problem.New(problem.CodeTestFailed, "the test {test:fullquote} would fail, so nothing was applied: {reason}",
			result.Name, "others would get in too: "+firstFew(answer.Others))
	case len(answer.Uncertain) > 0:
		return result, problem.New(problem.CodeTestFailed, "the test {test:fullquote} may fail, so nothing was applied: {reason}",
			result.Name, "it is not known who else would get in: "+firstFew(answer.Uncertain))
	}
	result.Reasons = []string{"the ways in: " + cmp.Or(firstFew(answer.Expected), "none")}
	return result, nil
}

func firstFew(clauses []string) string {
	const maxNamed = 10
	if len(clauses) > maxNamed {
		return fmt.Sprintf("%s; and %d more", strings.Join(clauses[:maxNamed], "; "), len(clauses)-maxNamed)
	}
	return strings.Join(clauses, "; ")
}

func expectedCallers(s query.Scope, only []string) (expected check.Expected, _ error) {
	for i, text := range only {
		if text == "platform" {
			expected.Platform = true
			continue
		}
		source, err := expectedSource(s, fmt.Sprintf("only[%d]", i), text)
		if err != nil {
			return expected, err
		}
		expected.Sources = append(expected.Sources, source)
	}
	return expected, nil
}

// expectedSource spells a source as an exception stores it. Unlike an exception, it registers nothing.
func expectedSource(s query.Scope, field, text string) (records.Source, error) {
	given, err := configfile.ParseSource(field, text)
	source := records.Source{Kind: records.SourceKind(given.Kind), Team: given.Team, Namespace: given.Namespace, Service: given.Service, CIDR: given.CIDR}
	team := s.Records.Team(given.Team)
	switch {
	case err != nil:
	case given.Team != "" && team == nil:
		err = problem.In(problem.CodeUnknownTeam, field, "there is no team {team:quote}", given.Team).WithKind(problem.Invalid)
	case given.Service != "":
		var ref query.ServiceRef
		ref, err = s.FindService(query.ServiceLookup{
			Team: team, Namespace: given.Namespace, Name: given.Service, NamespaceField: field, NameField: field, Missing: problem.Invalid,
		})
		source.Namespace = ref.Namespace
	case given.Teams != "":
		source.Teams, err = records.ParseTeamSelector(field, given.Teams)
	case given.Pods != "":
		source.Pods, err = records.ParsePods(field, given.Pods)
	}
	return source, err
}
