package v7_test

import (
	"strings"
	"testing"

	_ "github.com/fieldmerge/fieldmerge/dialect/v7"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// These answers were observed on v7.0.1. They are here so that the dialect is also
// tested on a Go that cannot build v7.

func TestSpelling(t *testing.T) {
	for _, c := range []struct {
		data       any
		json, item string
	}{
		{"<>&\u2028", "\"<>&\u2028\"", "v:\"<>&\u2028\""},
		{"\b\f\x01", `"\b\f\u0001"`, `v:"\b\f\u0001"`},
		{"a\xff", "\"a\ufffd\"", "v:\"a\ufffd\""},
		{1e-7, `1e-7`, `v:1e-7`},
		{float32(0.1), `0.1`, `v:0.10000000149011612`},
		{[]any(nil), `[]`, `v:[]`},
		{map[string]any(nil), `{}`, `v:{}`},
	} {
		v := value.NewValueInterface(c.data)
		if got, err := value.ToJSON(v); err != nil || string(got) != c.json {
			t.Errorf("%#v as JSON: got %s, %v; want %s", c.data, got, err, c.json)
		}
		if got, err := fieldpath.SerializePathElement(fieldpath.ValueElement(v)); err != nil || got != c.item {
			t.Errorf("%#v as an item: got %s, %v; want %s", c.data, got, err, c.item)
		}
	}
}

func TestReadsTheSpellingOfV6(t *testing.T) {
	var set fieldpath.Set
	if err := set.FromJSON(strings.NewReader(`{"k:{\"a\":\"\\u003c\\u0008\",\"b\":1e-07}":{}}`)); err != nil {
		t.Fatal(err)
	}
	const want = `{"k:{\"a\":\"<\\b\",\"b\":1e-7}":{}}`
	if got, err := set.ToJSON(); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestNamesThatBecomeEqualAreRefused(t *testing.T) {
	set := fieldpath.NewSet(fieldpath.MakePathOrDie("a", "\xfe"), fieldpath.MakePathOrDie("a", "\xff"))
	if text, err := set.ToJSON(); err == nil || !strings.HasPrefix(err.Error(), "json: duplicate") {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestAFailedReadKeepsTheSet(t *testing.T) {
	old := fieldpath.MakePathOrDie("old")
	set := fieldpath.NewSet(old)
	err := set.FromJSON(strings.NewReader(`{"f:a":{},"k:{":{}}`))
	if err == nil || !strings.HasPrefix(err.Error(), "json: ") || !set.Equals(fieldpath.NewSet(old)) {
		t.Errorf("got the set %q and the error %v", set, err)
	}
}

func TestCompareOverlooksFaultsInEqualValues(t *testing.T) {
	parser, err := typed.NewParser(`types: [{name: root, map: {elementType: {scalar: string}}}]`)
	if err != nil {
		t.Fatal(err)
	}
	root := parser.Type("root")
	holding := func(n int) *typed.TypedValue {
		return typed.AsTypedUnvalidated(value.NewValueInterface(map[string]any{"a": n}), root.Schema, root.TypeRef)
	}
	if _, err := holding(1).Compare(holding(1)); err != nil {
		t.Errorf("equal numbers: %v", err)
	}
	if _, err := holding(1).Compare(holding(2)); err == nil || !strings.Contains(err.Error(), "expected string") {
		t.Errorf("different numbers: got %v", err)
	}
}
