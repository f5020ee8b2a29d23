package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/textfile"
	"github.com/bulkhead-dev/bulkhead/internal/base/yamlsize"
)

const (
	maxBytes = 32 << 20
	// maxValues bounds the memory that a file's entries take.
	maxValues = 3_000_000
)

// Read returns the file in r, which is JSON or any number of YAML documents.
func Read(r io.Reader) (*File, error) { return read(r, pieceBytes) }

func read(r io.Reader, pieceSize int) (*File, error) {
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), maxBytes+1))
	if err != nil {
		return nil, err
	}
	size := len(text)
	if bytes.Contains(text, []byte("\r")) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if size > maxBytes || yamlsize.EstimateValues(text) > maxValues {
		return nil, problem.New(problem.CodeTooLarge, "the file is over the limit of {limit} MiB or {value_limit} values: split it between several sources", maxBytes>>20, maxValues)
	}
	f := &File{}
	if err := f.checkComplete(text); err != nil {
		return nil, err
	}
	d := &decoder{budget: min(100_000+len(text), maxValues), textBudget: maxBytes}
	given := map[string]givenField{}
	for document, err := range documents(text, pieceSize) {
		if err == nil {
			err = f.add(d, document, given)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(given) == 0 {
		return nil, problem.New(problem.CodeInvalid, "the file is empty: it needs at least the line `version: {expected}`", Version)
	} else if f.Version == 0 {
		return nil, problem.In(problem.CodeRequired, "version", "line 1: this field is required: start the file with `version: {expected}`", Version)
	}
	if err := f.checkNegations(text); err != nil {
		return nil, err
	}
	return f, nil
}

var looseNegation = regexp.MustCompile(`teams["']?[ \t]*:[ \t]+![ \t]`)

// checkNegations refuses `teams: ! legacy`. YAML drops that ! without a trace, and the rest would select the opposite teams.
func (f *File) checkNegations(text []byte) error {
	if !looseNegation.Match(text) {
		return nil
	}
	lines := bytes.Split(text, []byte("\n"))
	for _, e := range f.Exceptions {
		for _, end := range [][2]string{{"source.teams", e.Source.Teams}, {"target.teams", e.Target.Teams}} {
			if line := e.LineOf(end[0]); end[1] != "" && line <= len(lines) && looseNegation.Match(lines[line-1]) {
				return e.Blame(problem.Field(end[0], "YAML takes ! for a tag: put the selector in quotes"))
			}
		}
	}
	return nil
}

// givenField is where a top-level field was given before.
type givenField struct {
	document, keyLine, line int
	value                   string
}

// add reads one document. given holds the fields of earlier documents.
func (f *File) add(d *decoder, doc document, given map[string]givenField) error {
	at := At{node: doc.root}
	if !doc.continued {
		d.documents++
	}
	if at.node.Kind == yaml.ScalarNode && at.node.Value == "" {
		return nil
	}
	// The version is checked first, since a later version's fields would be refused as unknown.
	if _, n := child(at.node, "version"); n != nil && n.Value != strconv.Itoa(Version) {
		return at.field("version", n).Blame(problem.New(problem.CodeInvalid, "this release reads version {expected}, not {value:quote}", Version, n.Value))
	}
	if key, _ := child(at.node, "apiVersion"); key != nil {
		return at.Blame(problem.New(problem.CodeInvalid, "this is a Kubernetes manifest: give a file such as `bulkhead export` writes"))
	}
	if err := d.value(at, reflect.ValueOf(f).Elem(), ""); err != nil {
		return err
	}
	return pairs(at, at.node, func(name string, key, value At) error {
		first, repeated := given[name]
		n := value.node
		switch {
		case doc.continued && key.node == at.node.Content[0]:
			return nil
		case repeated && first.document == d.documents:
			return key.Blame(problem.New(problem.CodeListedTwice, "it is already given on line {other_line}: give each field once", first.keyLine))
		case repeated && n.Kind != yaml.SequenceNode && (n.Kind != yaml.ScalarNode || n.Value != first.value):
			return key.Blame(problem.New(problem.CodeListedTwice, "an earlier document gives it on line {other_line}: only lists add up", first.line))
		}
		given[name] = givenField{d.documents, key.Line(), n.Line, n.Value}
		return nil
	})
}

var (
	exportStart = regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(exportHeader))
	exportEnd   = regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(exportFooter) + `[ \t]*$`)
	// maybeTruncated matches a last line that would still be valid YAML if its end were missing.
	maybeTruncated = regexp.MustCompile(`^[^#]*[^#\s\]}"']$`)
)

// checkComplete looks for signs that the file was cut short. A truncated YAML file is usually still
// valid, with fewer records and maybe wider exceptions.
func (f *File) checkComplete(text []byte) error {
	starts := len(exportStart.FindAllIndex(text, -1))
	f.Exported = starts > 0
	if starts > len(exportEnd.FindAllIndex(text, -1)) {
		return problem.New(problem.CodeInvalid, "line {line}: the file is cut short: it starts as an export and lacks the closing line {expected:fullquote}. If it is whole, add that line",
			lastLineOf(text), exportFooter)
	}
	if last := text[bytes.LastIndexByte(text, '\n')+1:]; maybeTruncated.Match(last) {
		f.Warnings = append(f.Warnings, fmt.Sprintf("line %d, %s, has no line break at its end: make sure that the file was not cut short",
			lastLineOf(text), problem.Quote(string(bytes.TrimSpace(last)))))
	}
	return nil
}

func lastLineOf(text []byte) int {
	return bytes.Count(bytes.TrimRight(text, "\n"), []byte("\n")) + 1
}

var jsonEscape = regexp.MustCompile(`\\(u[dD][89abAB]..\\u....|.)`)

// fromJSON rewrites the few JSON forms that the YAML parser does not read (tabs, \/ and surrogate pairs). Line numbers stay the same.
func fromJSON(text []byte) []byte {
	return jsonEscape.ReplaceAllFunc(bytes.ReplaceAll(text, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var s string
		if (len(escape) == 2 && escape[1] != '/') || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &s) != nil {
			return escape
		}
		return []byte(s)
	})
}

// syntaxError explains an error in a piece of text that starts after so many lines and bytes.
func syntaxError(err error, text []byte, lines, offset int) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return problem.New(problem.CodeMalformedFile, "the file is neither YAML nor JSON: {reason:200}", err.Error())
	}
	line := e.Mark.Line + lines
	cause := e.Message
	if e.Mark.Line == 0 {
		line = bytes.Count(text[:max(0, min(offset+e.Mark.Index, len(text)))], []byte("\n")) + 1
	}
	if e.ContextMsg != "" && e.ContextMark.Line+lines != line {
		cause += fmt.Sprintf(", %s that starts on line %d", e.ContextMsg, e.ContextMark.Line+lines)
	}
	if line > lastLineOf(text) {
		line = lastLineOf(text)
		cause = "it seems cut short: " + cause
	}
	content := bytes.TrimLeft(bytes.SplitN(text, []byte("\n"), line+1)[line-1], " ")
	switch {
	case bytes.HasPrefix(content, []byte("\t")):
		cause = "indent with spaces, not tabs: " + cause
	case bytes.Contains(content, []byte(": *.")):
		cause = "put a domain that starts with * in quotes: " + cause
	case bytes.Contains(content, []byte("teams: *")):
		cause = `write "*" in quotes: ` + cause
	case bytes.Contains(text, []byte(":\u00a0")):
		cause = "a colon in the file is followed by a non-breaking space: " + cause
	}
	return problem.New(problem.CodeMalformedFile, "line {line}: this is neither YAML nor JSON: {reason:200} (the line reads {value:quote})", line, cause, string(content))
}
