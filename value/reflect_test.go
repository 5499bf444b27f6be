package value_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/value"
)

type (
	Innermost struct{ A, B int }
	Inner     struct{ Innermost }
	Middle    struct{ Inner }
	outer     struct{ Middle }

	item struct {
		Name   string  `json:"name"`
		Size   *int64  `json:"size,omitempty"`
		Tags   []int   `json:"tags,omitempty"`
		Hidden float64 `json:"-"`
	}

	// quantity converts itself, as Kubernetes' quantities do.
	quantity struct{ text string }
)

func (q quantity) MarshalJSON() ([]byte, error)     { return json.Marshal("by JSON") }
func (q quantity) ToUnstructured() any              { return q.text }
func (q *quantity) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &q.text) }

func reflected(t *testing.T, pointer any) value.Value {
	t.Helper()
	v, err := value.NewValueReflect(pointer)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestReflectedValues(t *testing.T) {
	seven := int64(7)
	pointer := &seven
	tests := []struct {
		name          string
		pointer, want any
	}{
		{"nil", (*item)(nil), nil},
		{"omitted fields", &item{Tags: []int{}, Hidden: 1}, object{"name": ""}},
		{"set fields", &item{"n", pointer, []int{1}, 0}, object{"name": "n", "size": seven, "tags": list{int64(1)}}},
		{"bytes", &[][]byte{nil, []byte("hi")}, list{nil, "aGk="}},
		{"own conversion first", &map[string]quantity{"cpu": {"1m"}}, object{"cpu": "1m"}},
		{"MarshalJSON", &[]json.RawMessage{[]byte(`{"a":1,"b":1.5}`)}, list{object{"a": int64(1), "b": 1.5}}},
		{"omitzero", &struct {
			At time.Time `json:"at,omitzero"`
		}{}, object{}},

		// The reference panics on these, or misreads them.
		{"three embeddings", &outer{Middle{Inner{Innermost{1, 2}}}}, object{"A": int64(1), "B": int64(2)}},
		{"uint64", &struct{ N uint64 }{7}, object{"N": seven}},
		{"two pointers", &struct{ N **int64 }{&pointer}, object{"N": seven}},
		{"a pointer in an interface", &struct{ N any }{pointer}, object{"N": seven}},
		{"array", &struct{ N [1]int }{[1]int{7}}, object{"N": list{seven}}},
	}
	for _, test := range tests {
		v := reflected(t, test.pointer)
		if diff := cmp.Diff(test.want, v.Unstructured()); diff != "" || !value.Equals(v, of(test.want)) {
			t.Errorf("%s is %s (-want +got):\n%s", test.name, value.ToString(v), diff)
		}
	}
}

func TestWhatCannotBeReflectedIsAnError(t *testing.T) {
	if _, err := value.NewValueReflect(item{}); err == nil || !strings.Contains(err.Error(), "must be a pointer") {
		t.Errorf("a struct by value gives %v", err)
	}
	if _, err := value.NewValueReflect(&json.RawMessage{'{'}); err == nil || !strings.Contains(err.Error(), "error decoding object from json") {
		t.Errorf("bad JSON gives %v", err)
	}
	for _, pointer := range (list{&struct{ N uint64 }{math.MaxUint64}, &struct{ C chan int }{make(chan int)}, &[]json.RawMessage{{'{'}}}) {
		if text, err := value.ToJSON(reflected(t, pointer)); err == nil {
			t.Errorf("%T was written as %s", pointer, text)
		}
	}
}

func TestReflectedListsAreEqualByContent(t *testing.T) {
	left := reflected(t, &[]item{{Name: "n", Tags: []int{}, Hidden: 1}})
	for _, right := range (list{&[]item{{Name: "n"}}, &[]map[string]string{{"name": "n"}}}) {
		if !value.Equals(left, reflected(t, right)) {
			t.Errorf("%v differs from a list with the same content", right)
		}
	}
}

func TestWritingAStructInAMapKeepsItsOtherFields(t *testing.T) {
	items := map[string]item{"k": {Name: "old", Tags: []int{1}, Hidden: 2}}
	entry, _ := reflected(t, &items).AsMap().Get("k")
	entry.AsMap().Set("name", of("new"))
	if diff := cmp.Diff(item{Name: "new", Tags: []int{1}, Hidden: 2}, items["k"]); diff != "" {
		t.Error(diff)
	}
	entry, _ = reflected(t, &items).AsMap().Get("k")
	entry.AsMap().Delete("tags")
	if diff := cmp.Diff(item{Name: "new", Hidden: 2}, items["k"]); diff != "" {
		t.Error(diff)
	}
}

func TestWritingAReflectedMap(t *testing.T) {
	labels := map[string]string{"a": "1"}
	m := reflected(t, &labels).AsMap()
	m.Set("b", of("2"))
	m.Delete("a")
	if diff := cmp.Diff(map[string]string{"b": "2"}, labels); diff != "" {
		t.Error(diff)
	}
}

func TestTypeEntriesConvertBothWays(t *testing.T) {
	var q quantity
	target := reflect.ValueOf(&q).Elem()
	entry := value.TypeReflectEntryOf(target.Type())
	if !entry.CanConvertFromUnstructured() || !entry.CanConvertToUnstructured() {
		t.Fatal("the methods were not found")
	}
	if err := entry.FromUnstructured(reflect.ValueOf("2Gi"), target); err != nil {
		t.Fatal(err)
	}
	if got, err := entry.ToUnstructured(target); got != "2Gi" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}

	fields := value.TypeReflectEntryOf(reflect.TypeFor[item]()).Fields()
	if size := fields["size"]; len(fields) != 3 || !size.CanOmit(size.GetFrom(reflect.ValueOf(item{}))) {
		t.Errorf("the fields are %v", fields)
	}
	if isZero := value.OmitZeroFunc(reflect.TypeFor[*time.Time]()); !isZero(reflect.ValueOf(&time.Time{})) || !isZero(reflect.ValueOf((*time.Time)(nil))) {
		t.Error("a zero time and a nil pointer must both be zero")
	}
}
