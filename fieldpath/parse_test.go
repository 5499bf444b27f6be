package fieldpath_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/value"
)

func textPath(parts ...any) fieldpath.Path { return fieldpath.MakePathOrDie(parts...) }

func TestPathTextRoundTrips(t *testing.T) {
	key, item := fieldpath.KeyByFields, value.NewValueInterface
	unsorted := fieldpath.KeyElement(value.Field{Name: "b", Value: item(1)}, value.Field{Name: "a", Value: item(2)})
	tests := []struct {
		text  string
		path  fieldpath.Path
		plain bool // Path.String prints the same
	}{
		{``, nil, true},
		{`.spec.ports[port=53,protocol="UDP"].name`, textPath("spec", "ports", key("port", 53, "protocol", "UDP"), "name"), true},
		{`[0][-1].a b.é/x=y`, textPath(0, -1, "a b", "é/x=y"), true},
		{`[=null][=true][=""][="a\"]\n"]`, textPath(item(nil), item(true), item(""), item("a\"]\n")), true},
		{`[=1e+06][=-1.5][=+Inf][=9007199254740993]`, textPath(item(1e6), item(-1.5), item(math.Inf(1)), item(int64(1<<53+1))), true},
		{`[3=1,a.b=[1,"x",[]]]`, textPath(key("3", 1, "a.b", []any{1, "x", []any{}})), true},
		{`.labels."app.kubernetes.io/name"`, textPath("labels", "app.kubernetes.io/name"), false},
		{`.""."*"."a[0]"."\"q"." x"."\x1b\xff"`, textPath("", "*", "a[0]", `"q`, " x", "\x1b\xff"), false},
		{`[""=1,"a=b"=2]`, textPath(key("", 1, "a=b", 2)), false},
		{`[id={a=1,"b,"={}}]`, textPath(key("id", map[string]any{"a": 1, "b,": map[string]any{}})), false},
		{`[{b=1,a=2}][{}]`, fieldpath.Path{unsorted, {Key: &value.FieldList{}}}, false},
	}
	for _, test := range tests {
		if got := fieldpath.FormatPath(test.path); got != test.text {
			t.Errorf("FormatPath = %s, want %s", got, test.text)
		}
		if got := test.path.String(); test.plain && got != test.text {
			t.Errorf("String = %s, want %s", got, test.text)
		}
		if got, err := fieldpath.ParsePath(test.text); err != nil || !got.Equals(test.path) {
			t.Errorf("ParsePath(%s) = %v, %v; want %v", test.text, got, err, test.path)
		}
	}
}

func TestParsePathReadsOtherSpellings(t *testing.T) {
	for text, want := range map[string]string{
		`.`:                           ``,
		`spec.replicas`:               `.spec.replicas`,
		`.labels["a.b"]`:              `.labels."a.b"`,
		`.p[protocol=UDP, port = 53]`: `.p[port=53,protocol="UDP"]`,
		`[=10.0.0.1][=007][=1e][=-0]`: `[="10.0.0.1"][="007"][="1e"][=-0]`,
		`.*`:                          `."*"`,
		`.a[]`:                        `.a[{}]`,
	} {
		path, err := fieldpath.ParsePath(text)
		if got := fieldpath.FormatPath(path); err != nil || got != want {
			t.Errorf("ParsePath(%s) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParsePathNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`.é..b`:                           `column 4: expected a field name, found "."`,
		`.a[x=1`:                          `column 7: expected "]", found the end`,
		`.a[0]b`:                          `column 6: expected "." or "[", found "b"`,
		`.a[web]`:                         `column 4: "web" is not an index`,
		`.a[*]`:                           `only in a pattern`,
		`.a[x=*]`:                         `only for a whole element`,
		`.a[x='y']`:                       `double quotes`,
		`.a[x=]`:                          `expected a value`,
		`.a[x=1,]`:                        `expected a name`,
		`.a[x=1,y]`:                       `expected "="`,
		`.a[x=y=1]`:                       `write a map as`,
		`."a`:                             `no closing quote`,
		".\"\xff\"":                       `not UTF-8`,
		`[=99999999999999999999]`:         `out of range`,
		`[={a=1,a=2}]`:                    `has "a" twice`,
		`[={a=1]`:                         `expected "," or "}"`,
		`[=["a""b"]]`:                     `expected "," or "]"`,
		"[=" + strings.Repeat("[", 20000): `nested more than`,
	} {
		if _, err := fieldpath.ParsePath(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParsePath(%.40s) fails with %.200v, want %s", text, err, want)
		}
	}
}

func patternText(pattern []fieldpath.PathElementMatcher) string {
	var text strings.Builder
	for _, step := range pattern {
		if step.Wildcard {
			text.WriteString("[*]")
		} else {
			text.WriteString(fieldpath.FormatPath(fieldpath.Path{step.PathElement}))
		}
	}
	return text.String()
}

func TestParsePattern(t *testing.T) {
	pattern, err := fieldpath.ParsePattern(`*.a[*].*."*".b*[x=1]`)
	if got, want := patternText(pattern), `[*].a[*][*]."*".b*[x=1]`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if _, err := fieldpath.ParsePattern(`.a[].b`); err == nil || !strings.Contains(err.Error(), "write [*]") {
		t.Errorf("empty brackets give %v, want a hint at [*]", err)
	}
}

// FuzzPathText checks that whatever parses prints as text that parses to the
// same, and that any string survives as a name or value.
func FuzzPathText(f *testing.F) {
	for _, seed := range []string{`.a[b=1,c="x"].d`, `."a.b"[=[1,{a=null}]][2]`, `a.*[*]`, `[{b=1e+06,a=NaN}]`, "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		paths := []fieldpath.Path{textPath(text, fieldpath.KeyByFields(text, map[string]any{text: text}))}
		if path, err := fieldpath.ParsePath(text); err == nil {
			paths = append(paths, path)
		}
		for _, path := range paths {
			printed := fieldpath.FormatPath(path)
			again, err := fieldpath.ParsePath(printed)
			if err != nil || again.Compare(path) != 0 {
				t.Fatalf("%s reads back as %v, %v", printed, again, err)
			}
			if pattern, err := fieldpath.ParsePattern(printed); err != nil || patternText(pattern) != fieldpath.FormatPath(again) {
				t.Fatalf("%s reads as the pattern %s, %v", printed, patternText(pattern), err)
			}
		}
		if pattern, err := fieldpath.ParsePattern(text); err == nil {
			if again, err := fieldpath.ParsePattern(patternText(pattern)); err != nil || len(again) != len(pattern) {
				t.Fatalf("%s reads back as %s, %v", patternText(pattern), patternText(again), err)
			}
		}
	})
}

func ExampleParsePath() {
	path, err := fieldpath.ParsePath(`spec.ports[protocol=UDP,port=53].name`)
	fmt.Println(path, err)
	// Output: .spec.ports[port=53,protocol="UDP"].name <nil>
}

func ExampleFormatPath() {
	fmt.Println(fieldpath.FormatPath(fieldpath.MakePathOrDie("metadata", "labels", "app.kubernetes.io/name")))
	// Output: .metadata.labels."app.kubernetes.io/name"
}

func ExampleParsePattern() {
	pattern, err := fieldpath.ParsePattern(".containers[*].image")
	fmt.Println(len(pattern), pattern[1].Wildcard, err)
	// Output: 3 true <nil>
}
