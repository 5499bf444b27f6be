package value_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/value"
)

// convertsTo gives its data to ToUnstructured as it is.
type convertsTo struct{ data any }

func (convertsTo) MarshalJSON() ([]byte, error) { return nil, errors.New("not the direct way") }
func (c convertsTo) ToUnstructured() any        { return c.data }

func structHolding[T any](t *testing.T, held T) value.Value {
	t.Helper()
	v, err := value.NewValueReflect(&struct{ Field T }{held})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func fieldHolding[T any](t *testing.T, held T) value.Value {
	t.Helper()
	field, _ := structHolding(t, held).AsMap().Get("Field")
	return field
}

func TestToUnstructuredMayReturnAnyGoValue(t *testing.T) {
	type phase string
	for _, c := range []struct{ returned, want any }{
		{[]string{"a"}, []any{"a"}},
		{map[string]string{"a": "b"}, map[string]any{"a": "b"}},
		{map[string]any{"a": []phase{"b"}}, map[string]any{"a": []any{"b"}}},
		{phase("a"), "a"},
		{int32(1), int64(1)},
		{map[string]any(nil), nil},
		{[]any(nil), nil},
	} {
		got := fieldHolding(t, convertsTo{c.returned})
		if diff := cmp.Diff(c.want, got.Unstructured()); diff != "" || got.IsNull() != (c.want == nil) {
			t.Errorf("%#v (-want +got): %s", c.returned, diff)
		}
	}
}

func TestUnstructuredDoesNotShareATypesOwnMap(t *testing.T) {
	own := map[string]any{"a": map[string]any{"b": "c"}}
	tree := fieldHolding(t, convertsTo{own}).Unstructured().(map[string]any)
	clear(tree["a"].(map[string]any))
	clear(tree)
	if got := fmt.Sprint(own); got != "map[a:map[b:c]]" {
		t.Errorf("the type's map became %s", got)
	}
}

type reusesBuffer struct {
	buffer *[]byte
	n      int
}

func (r reusesBuffer) MarshalJSON() ([]byte, error) {
	*r.buffer = fmt.Appendf((*r.buffer)[:0], `{"n":%d}`, r.n)
	return *r.buffer, nil
}

func TestAMarshalerMayReuseItsBuffer(t *testing.T) {
	buffer := make([]byte, 0, 64)
	one, two := structHolding(t, reusesBuffer{&buffer, 1}), structHolding(t, reusesBuffer{&buffer, 2})
	if value.Equals(one, two) || value.Compare(one, two) >= 0 {
		t.Errorf("%s equals %s", value.ToString(one), value.ToString(two))
	}
}
