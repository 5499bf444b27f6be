package fieldpath_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/value"
)

// These bytes are stored in clusters, and must never change.
var writtenSets = map[string]string{
	``:                                     `{}`,
	`.b .a.x .a`:                           `{"f:a":{".":{},"f:x":{}},"f:b":{}}`,
	`[10] [9] [=1] [k=1] z`:                `{"f:z":{},"k:{\"k\":1}":{},"v:1":{},"i:9":{},"i:10":{}}`,
	`[b=null,a=""]`:                        `{"k:{\"a\":\"\",\"b\":null}":{}}`,
	`."<\n\x01" [="<\n"]`:                  `{"f:<\n\u0001":{},"v:\"\\u003c\\n\"":{}}`,
	`[=1e-7] [=1.0] [=1e21] [={b=1,a=[]}]`: `{"v:1e-07":{},"v:1":{},"v:1e+21":{},"v:{\"a\":[],\"b\":1}":{}}`,
}

func TestWritingFieldsV1(t *testing.T) {
	for paths, want := range writtenSets {
		set := setOf(paths)
		if got, err := set.ToJSON(); string(got) != want || err != nil {
			t.Errorf("{%s} is written as %s, %v; want %s", paths, got, err, want)
		}
		if again := reread(t, set); !again.Equals(set) {
			t.Errorf("{%s} reads back as %v", paths, again)
		}
	}
	for _, element := range (fieldpath.Path{{}, fieldpath.ValueElement(value.NewValueInterface(math.NaN()))}) {
		if text, err := fieldpath.NewSet(fieldpath.Path{element}).ToJSON(); err == nil {
			t.Errorf("%v was written as %s", element, text)
		}
	}
}

func TestReadingFieldsV1(t *testing.T) {
	for text, want := range map[string]string{
		`null`: ``,
		` {"f:b": null, "f:a": {"f:x": {}, ".": [1]}, ".": {}} `: `.a .b .a.x`,
		`{"k:{ \"b\": 1.0, \"a\": 2 }":{},"i:+01":{}}`:           `[a=2,b=1] [1]`,
		`{"x:unknown":{"f:a":{}},"f:b":{"x:unknown":{}}}`:        `.b`,
		`{"f:a":{"f:x":{}},"f:a":{},"f:a":{"f:y":{}}}`:           `.a .a.y`,
		`{"v:9007199254740993":{}}`:                              `[=9.007199254740992e+15]`,
	} {
		set := setOf(`.replaced`)
		if err := set.FromJSON(strings.NewReader(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		expectSet(t, text, set, want)
	}
}

func TestBadFieldsV1IsAnError(t *testing.T) {
	for text, want := range map[string]string{
		``: ``, `{`: ``, `{}{}`: ``, `[]`: ``, `{"f:a":1}`: ``,
		`{"v:1x":{}}`:                    `value in "v:1x"`,
		`{"k:{}{}":{}}`:                  `key in "k:{}{}"`,
		`{"f":{}}`:                       `parsing key as path element: key must be 2 characters long`,
		`{"fa":{}}`:                      `missing colon: fa`,
		`{"i:x":{}}`:                     `invalid syntax`,
		`{"k:{invalid json}":{}}`:        `ReadObjectCB`, // which a test of apimachinery looks for
		strings.Repeat(`{"f:a":`, 1<<20): ``,
	} {
		if err := new(fieldpath.Set).FromJSON(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want an error with %q", text, err, want)
		}
	}
	if _, err := fieldpath.DeserializePathElement("x:a"); !errors.Is(err, fieldpath.ErrUnknownPathElementType) {
		t.Errorf("an unknown prefix gives %v", err)
	}
}

// FuzzFieldsV1 checks that whatever is read is a sound set.
func FuzzFieldsV1(f *testing.F) {
	for _, text := range writtenSets {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var read fieldpath.Set
		if read.FromJSON(bytes.NewReader(text)) != nil {
			return
		}
		set := reread(t, &read) // the first write replaces bytes that are not UTF-8
		rebuilt := &fieldpath.Set{}
		for path := range set.All() {
			parsed, err := fieldpath.ParsePath(fieldpath.FormatPath(path))
			if err != nil || !set.Has(parsed) {
				t.Fatalf("the set lacks its own member %s: %v", fieldpath.FormatPath(path), err)
			}
			rebuilt.Insert(parsed)
		}
		if !rebuilt.Equals(set) || !reread(t, set).Equals(set) || !set.Difference(rebuilt).Empty() {
			t.Fatalf("the set\n%v\nis not what its members make:\n%v", set, rebuilt)
		}
	})
}

func TestAnEmptyChildOfAMemberWritesNoMarker(t *testing.T) {
	set := fieldpath.NewSet(fieldpath.MakePathOrDie("a"))
	set.Children.Descend(fieldpath.FieldNameElement("a"))
	if text, err := set.ToJSON(); err != nil || string(text) != `{"f:a":{}}` {
		t.Errorf("got %s, %v", text, err)
	}
}
