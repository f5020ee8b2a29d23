package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

func TestTheAPIDescriptionListsEveryCode(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		t.Fatal(err)
	}
	code := spec.Components.Schemas["Problem"].Value.Properties["code"].Value
	if len(code.Enum) > 0 {
		t.Error("code is an enum, so a generated client would refuse a code that is added later")
	}

	var want strings.Builder
	for _, d := range problem.Definitions() {
		var params []string
		for name := range strings.FieldsSeq(d.Params) {
			params = append(params, "`"+name+"`")
		}
		fmt.Fprintf(&want, "| `%s` | %d | %s | %s |\n", d.Code, statusOf(d.Kind), d.Meaning, strings.Join(params, ", "))
	}
	_, listed, _ := strings.Cut(code.Description, "|---|\n")
	if listed != want.String() {
		t.Errorf("the table of codes in api/openapi.yaml must read:\n%s", &want)
	}
}

func TestAProblemHasItsCodeAndParams(t *testing.T) {
	s := &server{Config: Config{Log: slog.New(slog.DiscardHandler)}}
	for _, c := range []struct {
		err  error
		want string
	}{
		{
			fmt.Errorf("private: %w", problem.In(problem.CodeSameTeam, "source.team", "both in {team}", "shop")),
			`{"type": "about:blank", "title": "Unprocessable Entity", "status": 422, "field": "source.team",
			  "detail": "source.team: both in shop: for that, add \"inside_team\": true", "code": "same-team", "params": {"team": "shop"}}`,
		},
		{
			errors.New("private"),
			`{"type": "about:blank", "title": "Internal Server Error", "status": 500,
			  "detail": "this is a fault in Bulkhead: its log has the cause", "code": "internal", "params": {}}`,
		},
	} {
		reply := httptest.NewRecorder()
		s.fail(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), c.err)
		var got, want any
		if err := errors.Join(json.Unmarshal(reply.Body.Bytes(), &got), json.Unmarshal([]byte(c.want), &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s (%v), want %s", reply.Body, err, c.want)
		}
	}
}

func TestTheDetailEndsWithAdviceForRESTClients(t *testing.T) {
	params := problem.Params{"team": "shop", "namespace": "old", "service": "web", "revision": 7}
	addressed := func(code problem.Code) *problem.Error {
		p := problem.New(code, "…")
		p.Params = params
		return p
	}
	inBody := func(code problem.Code, field string) *problem.Error {
		return addressed(code).WithField(field).WithKind(problem.Invalid)
	}
	for want, p := range map[string]*problem.Error{
		"…: GET /api/v1/teams lists them":                                      addressed(problem.CodeUnknownTeam),
		"exceptions[0].target.team: …: GET /api/v1/directory/teams lists them": inBody(problem.CodeUnknownTeam, "exceptions[0].target.team"),
		"teams[0]: …": inBody(problem.CodeUnknownTeam, "teams[0]"),
		"…: GET /api/v1/teams/shop/members lists them":                              addressed(problem.CodeUnknownMember),
		"…: GET /api/v1/network/exceptions lists them":                              addressed(problem.CodeUnknownException),
		"…: GET /api/v1/images/approvals lists them":                                addressed(problem.CodeUnknownApproval),
		"…: GET /api/v1/tokens lists them":                                          addressed(problem.CodeUnknownToken),
		"…":                                                                         addressed(problem.CodeUnknownModule),
		"module: …: upload it first, with POST /api/v1/guardrails/modules":          inBody(problem.CodeUnknownModule, "module"),
		"…: change it with PATCH, or choose another name":                           addressed(problem.CodeDuplicate).With("kind", "team"),
		"…: change it with PATCH":                                                   addressed(problem.CodeDuplicate).With("kind", "service"),
		"name: …":                                                                   addressed(problem.CodeDuplicate).With("kind", "rule").WithField("name"),
		"…, with PATCH /api/v1/namespaces/old":                                      addressed(problem.CodeNamespaceRetired),
		"…: give the service a selector with PATCH /api/v1/teams/shop/services/web": addressed(problem.CodeNeedsSelector),
		"…: state them with PATCH /api/v1/teams/shop/services/web":                  addressed(problem.CodeNeedsPorts),
		`…, and its ETag is now "7": read it again and repeat the change`:           addressed(problem.CodeStale),
	} {
		field, detail := describe(p)
		if detail != want || field != p.Field {
			t.Errorf("got %q in %q, want %q", detail, field, want)
		}
	}
	field, detail := describe(addressed(problem.CodeRevisionRequired))
	if field != "If-Match" || !strings.HasPrefix(detail, "If-Match: send the ETag") {
		t.Errorf("got %q in %q", detail, field)
	}
}

func TestNoPackageBelowTheTransportsNamesARoute(t *testing.T) {
	restWord := regexp.MustCompile(`\b(GET|POST|PUT|DELETE) /|\bPATCH\b|ETag|If-Match|\?(dry_run|wait)=`)
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), "../../")
		if name == "transport" || name == "cli" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		// The Kubernetes API has the same base path.
		callsKubernetes := strings.HasPrefix(name, "infra/kube/") || strings.HasPrefix(name, "ops/local/")
		for n := range ast.Preorder(file) {
			literal, ok := n.(*ast.BasicLit)
			if ok && (restWord.MatchString(literal.Value) || !callsKubernetes && strings.Contains(literal.Value, api.BasePath)) {
				t.Errorf("%s: %s is advice for REST clients: add it by code, in adviceFor", files.Position(n.Pos()), literal.Value)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
