package configfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// decoder fills entries from YAML nodes. The library's decoder treats null like an omitted
// field, which here would widen access, and cannot say which field an error is in.
type decoder struct {
	// budget is how many more values may be read, and textBudget how many bytes of them. Aliases can multiply those of the file.
	budget, textBudget int
	// documents counts those begun.
	documents int
}

// maxEntries bounds any one list. No kind of record is allowed more.
const maxEntries = 100_000

func (d *decoder) value(at At, v reflect.Value, tag reflect.StructTag) error {
	if err := d.countValue(at); err != nil {
		return err
	}
	n := cmp.Or(at.node.Alias, at.node)
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!bool", "!!map", "!!seq"}, n.Tag) {
		return at.Blame(problem.New(problem.CodeInvalid, "the tag {value:quote} means nothing here: write the value itself, in quotes if it starts with !", n.Tag))
	}
	null := n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
	if v.Kind() == reflect.Pointer && !(null && v.Type() == reflect.TypeFor[*time.Time]()) {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch is := tag.Get("is"); {
	case null && (is == "text" || is == "nullable" && n.Value != ""):
		return nil
	case null && is == "nullable":
		return at.Blame(problem.New(problem.CodeInvalid, "it has no value: give one, or write null"))
	case null && v.Kind() == reflect.Slice && ifEmpty(v) == "":
		return at.Blame(problem.New(problem.CodeInvalid, "it has no value: list its entries, or write []"))
	case null:
		return at.Blame(problem.New(problem.CodeInvalid, "it has no value: {advice}", cmp.Or(ifEmpty(v), "give one, or remove the field")))
	case n.Kind == yaml.ScalarNode:
		if err := scalar(n.Value, v, tag); err != nil {
			return at.Blame(problem.New(problem.CodeInvalid, "{reason}", err))
		}
		return nil
	case n.Kind == yaml.SequenceNode && v.Kind() == reflect.Slice:
		return d.list(at, n, v)
	case n.Kind == yaml.MappingNode && v.Type() == reflect.TypeFor[Object]():
		object, err := d.jsonValue(at)
		if err == nil {
			v.Set(reflect.ValueOf(Object(object.(map[string]any))))
		}
		return err
	case n.Kind == yaml.MappingNode && v.Kind() == reflect.Map:
		return d.labels(at, n, v)
	case n.Kind == yaml.MappingNode && v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		return d.entry(at, n, v)
	}
	return at.Blame(problem.New(problem.CodeInvalid, "{expected} is expected here", shape(v)))
}

func (d *decoder) countValue(at At) error {
	d.budget--
	if d.budget < 0 || len(at.path) > 1000 {
		return at.Blame(problem.New(problem.CodeInvalid, "the file's aliases expand to too many values, or nest too deep: write them out"))
	}
	n := cmp.Or(at.node.Alias, at.node)
	d.textBudget -= len(n.Value)
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		d.textBudget -= len(n.Content[i].Value)
	}
	if d.textBudget < 0 {
		return at.Blame(problem.New(problem.CodeTooLarge, "the file's aliases expand to more than the limit of {limit} MiB: split it between several sources", maxBytes>>20))
	}
	return nil
}

// jsonValue reads any value, with JSON's types.
func (d *decoder) jsonValue(at At) (value any, err error) {
	if err := d.countValue(at); err != nil {
		return nil, err
	}
	switch n := cmp.Or(at.node.Alias, at.node); {
	case n.Kind == yaml.MappingNode:
		fields := map[string]any{}
		return fields, pairsNamed(at, n, exactKey, func(name string, _, value At) (err error) {
			fields[name], err = d.jsonValue(value)
			return err
		})
	case n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = d.jsonValue(At{node: n.Content[i], path: fmt.Sprintf("%s[%d]", at.path, i)})
		}
		return items, err
	case n.ShortTag() == "!!str", n.ShortTag() == "!!timestamp":
		return n.Value, nil
	case n.ShortTag() != "!!null" && json.Unmarshal([]byte(strings.ToLower(n.Value)), &value) != nil:
		return nil, at.Blame(problem.New(problem.CodeInvalid, "{value:quote} is not a JSON value: put it in quotes if it is text", n.Value))
	}
	return value, nil
}

// ifEmpty returns what to write in place of an empty list, or "" if an empty list is allowed.
func ifEmpty(v reflect.Value) string {
	if list, ok := v.Interface().(interface{ ifEmpty() string }); ok {
		return list.ifEmpty()
	}
	return ""
}

func shape(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.Slice:
		return "a list"
	case v.Type() == reflect.TypeFor[Object]():
		return "a map"
	case v.Kind() == reflect.Map:
		return "a map of labels"
	case v.Kind() == reflect.Struct && len(keys(v.Type())) > 0:
		return "a map with the fields " + strings.Join(keys(v.Type()), ", ")
	}
	return "a single value"
}

func scalar(text string, v reflect.Value, tag reflect.StructTag) (err error) {
	text = strings.TrimSpace(text)
	if text == "" && tag.Get("is") != "text" && tag != labelTag && v.Type() != reflect.TypeFor[LabelValue]() {
		return fmt.Errorf("it is empty: %s", cmp.Or(ifEmpty(v), "give a value, or remove the field"))
	}
	if allowed := strings.Fields(tag.Get("oneof")); len(allowed) > 0 {
		if !slices.Contains(allowed, strings.ToLower(text)) {
			return fmt.Errorf("%s is not allowed: use one of %s", problem.Quote(text), strings.Join(allowed, ", "))
		}
		text = strings.ToLower(text)
	}
	switch into := v.Addr().Interface().(type) {
	case shorthand:
		err = into.fromScalar(text)
	case *string, *Text, *LabelValue:
		v.SetString(text)
	case *bool:
		*into, err = parseBool(text)
	case *int32:
		*into, err = parseNumber(text)
	case *time.Time:
		*into, err = parseTime(text)
	default:
		err = fmt.Errorf("%s is expected here, not %s", shape(v), problem.Quote(text))
	}
	return err
}

// list appends, so that the sections of several documents add up.
func (d *decoder) list(at At, n *yaml.Node, v reflect.Value) error {
	if instead := ifEmpty(v); len(n.Content) == 0 && instead != "" {
		return at.Blame(problem.New(problem.CodeInvalid, "the list is empty: {advice}", instead))
	}
	if v.Len()+len(n.Content) > maxEntries {
		return at.Blame(problem.New(problem.CodeLimitExceeded, "the list has more than the limit of {limit} entries", maxEntries))
	}
	items := reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content))
	for i, item := range n.Content {
		if err := d.value(At{node: item, path: fmt.Sprintf("%s[%d]", at.path, v.Len()+i)}, items.Index(i), ""); err != nil {
			return err
		}
	}
	if !v.IsNil() {
		items = reflect.AppendSlice(v, items)
	}
	v.Set(items)
	return nil
}

// labelTag stands for a label's value, which may be "" and must not be null.
const labelTag reflect.StructTag = `is:"label"`

func (d *decoder) labels(at At, n *yaml.Node, v reflect.Value) error {
	labels := map[string]string{}
	v.Set(reflect.ValueOf(labels).Convert(v.Type()))
	return pairs(at, n, func(key string, _, value At) error {
		var text string
		err := d.value(value, reflect.ValueOf(&text).Elem(), labelTag)
		labels[key] = text
		return err
	})
}

func (d *decoder) entry(at At, n *yaml.Node, v reflect.Value) error {
	t := v.Type()
	fields := reflect.VisibleFields(t)
	err := pairs(at, n, func(name string, key, value At) error {
		for _, field := range fields {
			if name != "-" && name != "" && keyOf(field) == name {
				return d.value(value, v.FieldByIndex(field.Index), field.Tag)
			}
		}
		if strings.ContainsAny(name, "=)") {
			return key.Blame(problem.New(problem.CodeUnknownField, "unknown field: put a selector that has a comma in quotes"))
		}
		if near := problem.Nearest(name, keys(t)); near != "" {
			return key.Blame(problem.New(problem.CodeUnknownField, "unknown field: did you mean {suggestion}?", near))
		}
		return key.Blame(problem.New(problem.CodeUnknownField, "unknown field (the fields here are: {choices})", keys(t)))
	})
	for i := 0; i < t.NumField() && err == nil; i++ {
		if field := t.Field(i); field.Tag.Get("is") == "required" && v.Field(i).IsZero() {
			return at.Blame(missing(keyOf(field)))
		}
	}
	if entry, ok := v.Addr().Interface().(checked); ok && err == nil {
		err = at.Blame(entry.check())
	}
	if position := v.Field(0); err == nil && position.Type() == reflect.TypeFor[At]() {
		position.Set(reflect.ValueOf(at.kept()))
	}
	return err
}

// checked is an entry in which one field decides whether another is needed.
type checked interface{ check() error }

func missing(field string) error {
	return problem.In(problem.CodeRequired, field, "this field is required")
}

// pairs visits the fields of a map, and refuses one that is repeated.
func pairs(at At, n *yaml.Node, visit func(name string, key, value At) error) error {
	return pairsNamed(at, n, strings.TrimSpace, visit)
}

// exactKey is for a module's settings, where any string can be a key.
func exactKey(key string) string { return key }

func pairsNamed(at At, n *yaml.Node, nameOf func(key string) string, visit func(name string, key, value At) error) error {
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		name := nameOf(pair[0].Value)
		key := at.field(strings.Trim(problem.Quote(name), `"`), pair[0])
		switch first, repeated := lines[name]; {
		case pair[0].Kind != yaml.ScalarNode:
			return At{node: pair[0], path: at.path}.Blame(problem.New(problem.CodeInvalid, "a field's name must be a plain word: is this a template that was not filled in?"))
		case name == "<<" && pair[0].Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0:
			return key.Blame(problem.New(problem.CodeInvalid, "merge keys are not supported: write the fields out, or use an alias for a whole value"))
		case repeated:
			return key.Blame(problem.New(problem.CodeListedTwice, "it is already given on line {other_line}: give each field once", first))
		}
		lines[name] = pair[0].Line
		if err := visit(name, key, At{node: pair[1], path: key.path}); err != nil {
			return err
		}
	}
	return nil
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key
}

func keys(t reflect.Type) (all []string) {
	for _, field := range reflect.VisibleFields(t) {
		if key := keyOf(field); key != "" && key != "-" {
			all = append(all, key)
		}
	}
	return all
}
