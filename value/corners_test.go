package value_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/fieldmerge/fieldmerge/value"
)

type Label struct {
	Text string `json:"text"`
}

type Labelled struct {
	Label Label `json:"label"`
}

func reflectOn(t *testing.T, pointer any) value.Value {
	t.Helper()
	v, err := value.NewValueReflect(pointer)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAWriteIsStoredOrPanics(t *testing.T) {
	field := func(v value.Value) value.Value {
		label, _ := v.AsMap().Get("label")
		return label
	}
	item := func(v value.Value) value.Value { return v.AsList().At(0) }
	for _, row := range []struct {
		name   string
		data   any
		find   func(value.Value) value.Value
		stored bool
	}{
		{"a field", &Labelled{}, field, true},
		{"an item", &[]Label{{}}, item, true},
		{"a pointer in an interface", &[]any{&Label{}}, item, true},
		{"a map's value", &map[string]any{"label": Label{}}, field, true},
		{"a struct in an interface", &[]any{Label{}}, item, false},
		{"behind a nil embedded pointer", &struct{ *Labelled }{}, field, false},
	} {
		root, panicked := reflectOn(t, row.data), true
		func() {
			defer func() { panicked = recover() != nil }()
			row.find(root).AsMap().Set("text", value.NewValueInterface("new"))
		}()
		text, _ := row.find(root).AsMap().Get("text")
		if stored := text.AsString() == "new"; stored != row.stored || panicked == stored {
			t.Errorf("%s: stored = %v, panicked = %v; want stored = %v", row.name, stored, panicked, row.stored)
		}
	}
}

func TestACycleThroughAnInterfaceEnds(t *testing.T) {
	var cycle any
	cycle = struct{ Next *any }{&cycle}
	if !value.Equals(reflectOn(t, &cycle), reflectOn(t, &cycle)) {
		t.Error("the cycle differs from itself")
	}
}

func TestBadBytesFromAMarshalerAreReplaced(t *testing.T) {
	text := json.RawMessage("\"a\xff\xffb\"")
	if got, want := reflectOn(t, &text).AsString(), "a\ufffd\ufffdb"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFromUnstructuredPassesTheBytesOfEncodingJSON(t *testing.T) {
	entry := value.TypeReflectEntryOf(reflect.TypeFor[json.RawMessage]())
	for _, data := range []any{
		map[string]any{}, map[string]any(nil), []any(nil), []any{1, true, nil}, "<\"\u2028\xff\x7f\n", "\b\f",
		1.5, 1e-7, 1e21, float32(0.1), uint64(1 << 63), json.Number("1.0"), map[string]any{`k:{"a":"&"}`: map[string]any{}, ".": 2},
	} {
		source := map[string]any{"b": data, "a": data}
		var got json.RawMessage
		err := entry.FromUnstructured(reflect.ValueOf(source), reflect.ValueOf(&got).Elem())
		if want, _ := json.Marshal(source); err != nil || string(got) != string(want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
