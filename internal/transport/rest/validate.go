package rest

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/getkin/kin-openapi/openapi3"
	strictjson "sigs.k8s.io/json"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/spool"
)

// isValidText reports whether PostgreSQL can store s.
func isValidText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// validateURL refuses unknown query parameters: a mistyped dry_run would be a real write.
func validateURL(r *http.Request, operation *openapi3.Operation, path *openapi3.PathItem) error {
	if !isValidText(r.URL.Path) {
		return problem.New(problem.CodeMalformedRequest, "the path holds a NUL byte or is not UTF-8")
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return problem.New(problem.CodeMalformedRequest, "the query cannot be read: {reason}", err)
	}
	known := map[string]*openapi3.Parameter{}
	for _, p := range slices.Concat(operation.Parameters, path.Parameters) {
		if p.Value.In == openapi3.ParameterInQuery {
			known[p.Value.Name] = p.Value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		p := known[name]
		switch {
		case p == nil:
			return problem.New(problem.CodeUnknownParameter, "{name:quote} is not a query parameter of this route (it has: {choices})", name, sortedKeys(known))
		case len(query[name]) > 1 && !isRepeatable(p):
			return problem.In(problem.CodeMalformedRequest, name, "give the parameter once")
		}
		for _, text := range query[name] {
			if reason := parameterError(p.Schema.Value, text); reason != "" {
				return problem.In(problem.CodeMalformedRequest, name, "{reason}", reason)
			}
		}
	}
	return nil
}

// isRepeatable is true for a list whose values may hold commas, so that each needs a parameter of its own.
func isRepeatable(p *openapi3.Parameter) bool { return p.Explode != nil && *p.Explode }

// parameterError returns why text does not fit the schema of a query parameter, or "".
func parameterError(schema *openapi3.Schema, text string) string {
	if !isValidText(text) {
		return "it holds a NUL byte or is not UTF-8"
	}
	var value any = text
	if b, err := strconv.ParseBool(text); err == nil && schema.Type.Is(openapi3.TypeBoolean) {
		value = b
	} else if n, err := strconv.ParseInt(text, 10, 64); err == nil && schema.Type.Is(openapi3.TypeInteger) {
		value = n
	} else if schema.Type.Is(openapi3.TypeArray) {
		var items []any
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, item)
		}
		value = items
	}
	if p := schemaProblem(schema, value); p != nil {
		return p.Message
	}
	return ""
}

// validateBody takes any content type: curl -d sends a wrong one unless told, and
// forms from other sites are refused before this.
// It returns where the JSON is in the buffer.
func validateBody(buffer *spool.Buffer, limit int64, method string, operation *openapi3.Operation) (start, length int64, err error) {
	whole, err := buffer.Bytes()
	if err != nil {
		return 0, 0, err
	}
	rest := bytes.TrimLeftFunc(bytes.TrimPrefix(whole, []byte("\uFEFF")), unicode.IsSpace)
	body := bytes.TrimSpace(rest)
	if err := checkJSONSize(body, limit); err != nil {
		return 0, 0, err
	}
	return int64(len(whole) - len(rest)), int64(len(body)), validateJSON(body, method, operation)
}

func validateJSON(body []byte, method string, operation *openapi3.Operation) error {
	switch wanted := operation.RequestBody; {
	case wanted == nil && len(body) > 0 && string(body) != "{}" && string(body) != "null":
		return problem.New(problem.CodeMalformedRequest, "this route takes no body: options such as dry_run go in the query")
	case wanted == nil, len(body) == 0 && !wanted.Value.Required:
		return nil
	case len(body) == 0:
		return problem.New(problem.CodeMalformedRequest, "the body is empty: send a JSON object")
	case !utf8.Valid(body):
		return problem.New(problem.CodeMalformedRequest, "the body is not UTF-8: save it in that encoding")
	}
	var value any
	repeats, err := strictjson.UnmarshalStrict(body, &value, strictjson.DisallowDuplicateFields)
	if syntax, offset := strictjson.SyntaxErrorOffset(err); syntax {
		return problem.New(problem.CodeMalformedRequest, "the body is not JSON, at byte {offset}: {reason}", offset, err)
	} else if err != nil {
		return problem.New(problem.CodeMalformedRequest, "the body is not usable JSON: a number in it is out of range")
	}
	if len(repeats) > 0 {
		return problem.New(problem.CodeMalformedRequest, "{reason:200}: give each field once", repeats[0].Error())
	}

	schema := operation.RequestBody.Value.Content.Get("application/json").Schema.Value
	dropNulls(value, schema, method == http.MethodPatch)
	if p := schemaProblem(schema, value); p != nil {
		return p.WithField(cmp.Or(p.Field, "body"))
	}
	return nil
}

// dropNulls treats null as a field that was left out, which is what many clients mean by it.
// It keeps a null at the top level of a patch, where it clears the field, and in a field with
// a minimum length, whose absence would widen access.
func dropNulls(value any, schema *openapi3.Schema, patch bool) {
	if items, ok := value.([]any); ok && schema.Items != nil {
		for _, item := range items {
			dropNulls(item, schema.Items.Value, false)
		}
	}
	fields, _ := value.(map[string]any)
	for name, v := range fields {
		switch field := schema.Properties[name]; {
		case field == nil:
		case v == nil && !patch && field.Value.MinLength == 0:
			delete(fields, name)
		default:
			dropNulls(v, field.Value, false)
		}
	}
}
