package recordtest

import (
	"iter"
	"reflect"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Zero returns a new record of the kind with no field set.
func Zero(t testing.TB, kind records.Kind) records.Record {
	t.Helper()
	return reflect.New(reflect.TypeOf(Full(t, kind)).Elem()).Interface().(records.Record)
}

// Empty is Zero with empty lists and maps in place of nil ones, which JSON tells apart.
func Empty(t testing.TB, kind records.Kind) records.Record {
	t.Helper()
	r := Zero(t, kind)
	for _, field := range Fields(r) {
		if field.Kind() == reflect.Slice {
			field.Set(reflect.MakeSlice(field.Type(), 0, 0))
		} else if field.Kind() == reflect.Map {
			field.Set(reflect.MakeMap(field.Type()))
		}
	}
	return r
}

// Fields yields the path and the settable value of each exported field of the struct that
// pointer points to, at any depth. It follows pointers, and the first entry of each list.
func Fields(pointer any) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) { walk("", reflect.ValueOf(pointer), yield) }
}

func walk(prefix string, v reflect.Value, yield func(string, reflect.Value) bool) bool {
	if v.Kind() == reflect.Slice && v.Len() > 0 {
		v = v.Index(0)
	}
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return true
	}
	for field, value := range v.Fields() {
		if !field.IsExported() {
			continue
		}
		if !yield(prefix+field.Name, value) || !walk(prefix+field.Name+".", value, yield) {
			return false
		}
	}
	return true
}

// RequireEveryField fails unless every field of a value is set, and clearing any one of them
// changes what encode returns. example must return a new value each time. leftOut reports
// the paths of fields that are not encoded on purpose; those must not change it.
func RequireEveryField[T any](t testing.TB, example func() T, encode func(T) []byte, leftOut func(path string) bool) {
	t.Helper()
	whole := string(encode(example()))
	for path, field := range Fields(example()) {
		if field.IsZero() && leftOut(path) {
			continue
		} else if field.IsZero() {
			t.Errorf("the example of %T does not set %s: set it", example(), path)
			continue
		}
		cleared := example()
		for other, field := range Fields(cleared) {
			if other == path {
				field.SetZero()
			}
		}
		carried := string(encode(cleared)) != whole
		if carried == leftOut(path) {
			t.Errorf("%T: %s is in the stored JSON: %t, and is listed as left out: %t; want exactly one", cleared, path, carried, leftOut(path))
		}
	}
}
