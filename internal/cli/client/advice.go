package client

import (
	"errors"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// serverProblem is a problem that Bulkhead returned. A proxy's error is not one.
type serverProblem api.Problem

// Error words the problem for someone who has commands and flags, where the server's
// detail names routes and JSON fields. For any other code, or none, it is the detail.
func (p *serverProblem) Error() string {
	params := problem.Params(p.Params)
	_, inFile := params["line"]
	// A name is an argument here, and the sentence says which one is meant.
	detail := strings.TrimPrefix(p.Detail, "name: ")
	if problem.Code(p.Code) == problem.CodeAmbiguousService && !inFile {
		return detail + ". Write TEAM/NAMESPACE/SERVICE"
	}
	if problem.Code(p.Code) == problem.CodeSameTeam {
		return detail + pick(inFile, ". For that, add `inside_team: true`", ". For that, add --inside-team")
	}
	if problem.Code(p.Code) == problem.CodeReasonRequired && !inFile {
		return detail + ". `bulkhead exceptions create` and `update` take --reason"
	}
	template := p.template(inFile)
	if template == "" {
		return detail
	}
	if inFile {
		template = "line {line}: " + template
	}
	text, complete := params.Fill(template)
	if !complete {
		return detail
	}
	if p.Field != "" && p.Field != "name" {
		return p.Field + ": " + text
	}
	return text
}

// template returns the CLI's sentence for the problem's code, or "".
func (p *serverProblem) template(inFile bool) string {
	code := problem.Code(p.Code)
	switch {
	case code == problem.CodeUnknownTeam:
		return "there is no team {team:quote}: `bulkhead teams` lists them"
	case code == problem.CodeUnknownService && !inFile:
		return "team {team} has no service {service:quote} (its services: {services:few}). For pods without a Kubernetes Service, " +
			"register one with `bulkhead services create TEAM/SERVICE --selector KEY=VALUE`"
	case code == problem.CodeUnknownMember:
		return "team {team} has no member with the id {id:quote}: `bulkhead teams members {team}` lists them"
	case code == problem.CodeUnknownException:
		return "there is no exception {id:quote}: `bulkhead exceptions` lists them"
	case code == problem.CodeUnknownApproval:
		return "there is no approval {id:quote}: `bulkhead images` lists them"
	case code == problem.CodeUnknownToken:
		return "there is no token {id:quote}: `bulkhead tokens` lists them"
	case code == problem.CodeUnknownModule && p.Field != "":
		return "there is no module {digest}: upload it first, with `bulkhead rules upload FILE`"
	case code == problem.CodeDuplicate && p.Params["kind"] == "team":
		return "team {name} already exists: change it with `bulkhead teams update`, or choose another name"
	case code == problem.CodeDuplicate && p.Params["kind"] == "service":
		return "service {namespace}/{name} is already registered: change it with `bulkhead services update`"
	case code == problem.CodeNamespaceExists && !inFile:
		return "namespace {namespace} already exists: take it over with --adopt, or choose another name"
	case code == problem.CodeNamespaceRetired:
		return "namespace {namespace} is retired: release it first, with `bulkhead namespaces release {namespace}`"
	case code == problem.CodeNeedsSelector:
		return "{reason}. NetworkPolicy needs pod labels: give the service a selector with `bulkhead services update {team}/{service}`"
	case code == problem.CodeNeedsPorts:
		return "service {namespace}/{service} declares no ports: state them with `bulkhead services update {team}/{service}`"
	case code == problem.CodeQuarantined:
		return "{name} is quarantined, and this would {reason}: lift the quarantine first, with `bulkhead quarantine lift {id}`"
	case code == problem.CodeUnknownQuarantine:
		return "there is no quarantine {id:quote}: `bulkhead quarantine list` lists them"
	case code == problem.CodeUnknownImport:
		return "there is no import {id:quote}: `bulkhead flows` lists them"
	case code == problem.CodeUnknownAcknowledgement:
		return "there is no acknowledgement {id:quote}: `bulkhead findings acknowledgements` lists them"
	case code == problem.CodeStale && p.Params["expected"] != nil:
		return "this is no longer the change that was reviewed, so it was not made: review it again with --dry-run"
	case code == problem.CodeStale:
		return "it has changed since it was read, and its revision is now {revision}: read it again and repeat the change"
	}
	return ""
}

// saysMissing reports whether the problem is that a team or a service of this name does not exist.
func (p *serverProblem) saysMissing(name string) bool {
	missing := []problem.Code{problem.CodeUnknownTeam, problem.CodeUnknownService, problem.CodeUnknownEndpoint}
	return slices.Contains(missing, problem.Code(p.Code)) &&
		(p.Params["team"] == name || p.Params["service"] == name || p.Params["name"] == name || p.Params["namespace"] == name)
}

// asServerProblem gives a problem of the offline renderer the same advice as one of the server.
func asServerProblem(err error) error {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return &serverProblem{Code: string(p.Code), Params: p.Params, Field: p.Field, Detail: err.Error()}
	}
	return err
}
