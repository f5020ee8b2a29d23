package records_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
)

// A snapshot drops a record whose kind Kinds lacks, and other packages' tests rely on the list.
func TestKindsListsEveryDeclaredKind(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []records.Kind
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, isValue := node.(*ast.ValueSpec)
			if !isValue || len(spec.Values) == 0 {
				continue
			}
			if typeName, named := spec.Type.(*ast.Ident); named && typeName.Name == "Kind" {
				value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				declared = append(declared, records.Kind(value))
			}
		}
	}
	listed := records.Kinds()
	slices.Sort(declared)
	slices.Sort(listed[:])
	if diff := cmp.Diff(declared, listed[:]); diff != "" {
		t.Errorf("-declared +listed in Kinds:\n%s", diff)
	}
}

func TestEveryFieldOfARecordButMetaIsInItsDocument(t *testing.T) {
	encode := func(r records.Record) []byte {
		text, err := json.Marshal(r.Document())
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	// The audit row has a time and a revision of its own. Before you leave out another field,
	// note that Draft.Put compares documents, and would not see a change to it.
	isMeta := func(path string) bool { return path == "Meta" || strings.HasPrefix(path, "Meta.") }
	// A service's ports are single numbers. A channel's secrets are left out, and Put notes a change to them.
	leftOut := func(path string) bool {
		return isMeta(path) || path == "Ports.Port.EndPort" || path == "Ports.Port.Named" || path == "URL" || path == "Secret"
	}
	for _, kind := range records.Kinds() {
		recordtest.RequireEveryField(t, func() records.Record { return recordtest.Full(t, kind) }, encode, leftOut)
	}
}

func TestDocumentsThatAreReadBackLoseNothing(t *testing.T) {
	for _, example := range []func(testing.TB, records.Kind) records.Record{recordtest.Full, recordtest.Zero, recordtest.Empty} {
		guardrails := example(t, records.KindGuardrails).(*records.Guardrails)
		rule := example(t, records.KindRule).(*records.Rule)
		service := example(t, records.KindService).(*records.Service)
		exception := example(t, records.KindException).(*records.Exception)
		for want, got := range map[records.Record]records.Record{
			guardrails: records.GuardrailsFrom(records.GuardrailsDocument(guardrails)),
			rule:       records.RuleFrom(records.RuleDocument(rule)),
			service:    records.ServiceFrom(records.ServiceDocument(service)),
			exception:  records.ExceptionFrom(records.ExceptionDocument(exception)),
		} {
			if diff := cmp.Diff(want.Document(), got.Document()); diff != "" {
				t.Errorf("%T (-want +got):\n%s", want, diff)
			}
		}
	}
}

func TestEveryKindCanBePutChangedAndRemoved(t *testing.T) {
	for _, kind := range records.Kinds() {
		r := recordtest.Full(t, kind)
		if r.Key().Kind != kind {
			t.Errorf("the example of %s has the key %s", kind, r.Key())
		}
		first := new(records.Snapshot).Draft("first", time.Now())
		first.Put(r)
		if first.Get(r.Key()) != r || first.Count(kind) != 1 {
			t.Errorf("a %s was not stored", kind)
		}
		second := first.Draft("second", time.Now())
		second.Put(recordtest.Full(t, kind))
		if changes := second.Changes(); len(changes) != 0 {
			t.Errorf("putting the same %s again changed %v", kind, changes)
		}
		second.Remove(r)
		if second.Count(kind) != 0 || len(second.Changes()) != 1 {
			t.Errorf("removing a %s changed %v", kind, second.Changes())
		}
	}
}

func TestEveryKindNamesItsTeamsAndItsConfigSource(t *testing.T) {
	type answer struct {
		Teams  []string
		Source string
	}
	shop := answer{[]string{"shop"}, "git"}
	answers := map[records.Kind]answer{
		records.KindInstall: {}, records.KindSettings: {}, records.KindGuardrails: {},
		records.KindTeam: shop, records.KindMember: shop, records.KindRule: shop, records.KindApproval: shop, records.KindBundle: shop,
		records.KindAcknowledgement: shop,
		records.KindRetired:         {Teams: []string{"shop"}},
		records.KindService:         {[]string{"pay"}, "git"},
		records.KindChannel:         {Source: "git"},
		records.KindQuarantine:      {Teams: []string{"pay"}},
		records.KindException:       {[]string{"pay", "shop"}, "git"},
	}
	for _, kind := range records.Kinds() {
		r := recordtest.Full(t, kind)
		want, listed := answers[kind]
		got := answer{new(records.Snapshot).TeamsOf(r), records.AppliedBy(r)}
		if !listed || !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, want %v (listed: %t)", kind, got, want, listed)
		}
	}
}
