package value_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/value"
)

type (
	object = map[string]any
	list   = []any
)

var of = value.NewValueInterface

func TestOrder(t *testing.T) {
	// The values in a row are equal, and less than those of later rows.
	rows := []list{
		{math.Inf(-1)}, {int8(-1), -1.0}, {0, math.Copysign(0, -1), uint8(0)}, {1, float32(1), uint(1)}, {1.5},
		{int64(1 << 53)}, {int64(1<<53 + 1)},
		{""}, {"Z"}, {"a"}, {"a\x00"}, {false}, {true},
		{list{}, list(nil)}, {list{1}, list{1.0}}, {list{1, 1}}, {list{2}},
		{object{}, object(nil), map[any]any{}}, {object{"a": 1}, map[any]any{"a": 1.0}}, {object{"a": 1, "b": 1}}, {object{"a": 2}}, {object{"b": 0}},
		{nil}, {[]string{"invalid"}, struct{}{}},
	}
	for i, row := range rows {
		for j, other := range rows {
			for _, a := range row {
				for _, b := range other {
					want := value.IntCompare(int64(i), int64(j))
					if value.Compare(of(a), of(b)) != want || value.Equals(of(a), of(b)) != (want == 0) || value.Less(of(a), of(b)) != (want < 0) {
						t.Errorf("%#v and %#v do not compare as %d", a, b, want)
					}
				}
			}
		}
	}
	if nan := of(math.NaN()); value.Equals(nan, nan) || value.Compare(nan, of(1)) != 0 {
		t.Error("NaN must equal nothing, and compare as 0")
	}
}

func TestOrderIsTotal(t *testing.T) {
	for seed, g := range random.Seeds(3000) {
		a, b, c := of(g.Untyped()), of(g.Untyped()), of(g.Untyped())
		ab, bc, ac := value.Compare(a, b), value.Compare(b, c), value.Compare(a, c)
		if value.Compare(a, a) != 0 || ab != -value.Compare(b, a) || value.Equals(a, b) != (ab == 0) || (ab <= 0 && bc <= 0 && ac != min(ab, bc)) {
			t.Fatalf("seed %d: no total order holds %s, %s and %s", seed, value.ToString(a), value.ToString(b), value.ToString(c))
		}
	}
}

func TestTextForms(t *testing.T) {
	tests := []struct {
		data       any
		text, json string
	}{
		{nil, `null`, `null`},
		{1e6, `1e+06`, `1000000`},
		{1e-7, `1e-07`, `1e-07`},
		{float32(0.1), `0.10000000149011612`, `0.1`},
		{"<\n\xff", `"<\n\xff"`, `"\u003c\n\ufffd"`},
		{list{1, "x", true}, `[1,"x",true]`, `[1,"x",true]`},
		{list(nil), `[]`, `null`},
		{object{"c": 3, "a": 1, "b": list{}}, `a=1b=[]c=3`, `{"a":1,"b":[],"c":3}`},
	}
	for _, test := range tests {
		json, err := value.ToJSON(of(test.data))
		if text := value.ToString(of(test.data)); text != test.text || string(json) != test.json || err != nil {
			t.Errorf("%#v prints as %s and %s, %v; want %s and %s", test.data, text, json, err, test.text, test.json)
		}
	}
	if _, err := value.ToJSON(of(math.NaN())); err == nil {
		t.Error("NaN was written as JSON")
	}
}

func TestJSONRoundTrips(t *testing.T) {
	for seed, g := range random.Seeds(1000) {
		v := of(g.Untyped())
		text, err := value.ToJSON(v)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := value.FromJSON(text); err != nil || !value.Equals(v, again) {
			t.Fatalf("seed %d: %s reads back as %v, %v", seed, text, again, err)
		}
	}
	for _, text := range []string{``, `1 2`, `{"a":`, `[1,]`} {
		if _, err := value.FromJSON([]byte(text)); err == nil {
			t.Errorf("%q was read as JSON", text)
		}
	}
}

func TestMapsWriteThrough(t *testing.T) {
	for _, data := range (list{object{"a": 1}, map[any]any{"a": 1}}) {
		m := of(data).AsMap()
		m.Set("b", of("x"))
		m.Delete("a")
		if !value.Equals(of(data), of(object{"b": "x"})) {
			t.Errorf("the map is now %v", data)
		}
	}
}

func TestMapsAreVisitedInOneOrder(t *testing.T) {
	left, right := of(object{"d": 1, "a": 1, "c": 1}).AsMap(), of(map[any]any{"c": 2, "b": 2}).AsMap()
	var visits []string
	value.MapZip(left, right, value.LexicalKeyOrder, func(key string, l, r value.Value) bool {
		if l != nil {
			key += "<"
		}
		if r != nil {
			key += ">"
		}
		visits = append(visits, key)
		return key != "c<>"
	})
	if diff := cmp.Diff([]string{"a<", "b>", "c<>"}, visits); diff != "" {
		t.Error(diff)
	}
}

func TestKeysThatAreNotStringsAreKept(t *testing.T) {
	v := of(map[any]any{80: "p", true: "q", "k": "r"})
	if want := of(object{"80": "p", "true": "q", "k": "r"}); !value.Equals(v, want) {
		t.Errorf("got %s, want %s", value.ToString(v), value.ToString(want))
	}
}

func TestFieldListsArePositional(t *testing.T) {
	fields := value.FieldList{{Name: "b", Value: of(1)}, {Name: "a", Value: of(2)}, {Name: "a", Value: of(1)}}
	sorted := fields.Copy()
	sorted.Sort()
	if want := (value.FieldList{fields[1], fields[2], fields[0]}); !sorted.Equals(want) {
		t.Errorf("sorting is not stable: %v", sorted)
	}
	if fields.Equals(sorted) || !sorted.Less(fields) || sorted[:1].Compare(sorted) != -1 {
		t.Error("lists must compare field by field, a prefix first")
	}
}

func TestCyclicValuesEnd(t *testing.T) {
	m, l := object{}, list{nil}
	m["self"], l[0] = m, l
	for _, v := range []value.Value{of(m), of(l)} {
		if _, err := value.ToJSON(v); err == nil {
			t.Error("ToJSON wrote a cycle")
		}
		if _, err := value.ToYAML(v); err == nil {
			t.Error("ToYAML wrote a cycle")
		}
		if value.ToString(v) == "" || value.Equals(v, of(1)) || value.Equals(v, v) != (value.Compare(v, v) == 0) {
			t.Error("a cycle must print, and compare consistently")
		}
	}
}
