package rest

import (
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// describe returns the field and the detail of a problem as a REST client reads them.
func describe(p *problem.Error) (field, detail string) {
	if p.Code == problem.CodeRevisionRequired {
		return "If-Match", "If-Match: send the ETag of the request as you read it, so that nobody can change it under your decision"
	}
	advice, complete := p.Params.Fill(adviceFor(p))
	if !complete {
		advice = ""
	}
	return p.Field, p.Error() + advice
}

// adviceFor returns the template that ends a problem's sentence with a route or a header, or "".
func adviceFor(p *problem.Error) string {
	const serviceRoute = "PATCH /api/v1/teams/{team}/services/{service}"
	inBody := p.Kind == problem.Invalid
	inExceptionEnd := strings.HasSuffix(p.Field, "source.team") || strings.HasSuffix(p.Field, "target.team")
	code := p.Code
	switch {
	case code == problem.CodeUnknownTeam && !inBody:
		return ": GET /api/v1/teams lists them"
	case code == problem.CodeUnknownTeam && inExceptionEnd:
		// An end may be any team, and /teams lists only the caller's.
		return ": GET /api/v1/directory/teams lists them"
	case code == problem.CodeUnknownMember:
		return ": GET /api/v1/teams/{team}/members lists them"
	case code == problem.CodeUnknownException:
		return ": GET /api/v1/network/exceptions lists them"
	case code == problem.CodeUnknownQuarantine:
		return ": GET /api/v1/network/quarantines lists them"
	case code == problem.CodeQuarantined:
		return ", with DELETE /api/v1/network/quarantines/{id}"
	case code == problem.CodeUnknownApproval:
		return ": GET /api/v1/images/approvals lists them"
	case code == problem.CodeUnknownToken:
		return ": GET /api/v1/tokens lists them"
	case code == problem.CodeUnknownModule && inBody:
		return ": upload it first, with POST /api/v1/guardrails/modules"
	case code == problem.CodeDuplicate && p.Params["kind"] == "team":
		return ": change it with PATCH, or choose another name"
	case code == problem.CodeDuplicate && p.Params["kind"] == "service":
		return ": change it with PATCH"
	case code == problem.CodeSameTeam:
		return `: for that, add "inside_team": true`
	case code == problem.CodeNamespaceRetired:
		return ", with PATCH /api/v1/namespaces/{namespace}"
	case code == problem.CodeNeedsSelector:
		return ": give the service a selector with " + serviceRoute
	case code == problem.CodeNeedsPorts:
		return ": state them with " + serviceRoute
	case code == problem.CodeStale && p.Params["expected"] != nil:
		return ": make the dry run again, review it, and send its digest"
	case code == problem.CodeStale:
		return `, and its ETag is now "{revision}": read it again and repeat the change`
	}
	return ""
}
