package typed_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

type (
	object = map[string]any
	list   = []any
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

var thing = sync.OnceValue(func() typed.ParseableType {
	return must(typed.NewParser(typed.YAMLObject(must(os.ReadFile("../testdata/scenario-schemas/thing.yaml"))))).Type("thing")
})

func parse(text typed.YAMLObject) *typed.TypedValue {
	return must(thing().FromYAML(text, typed.AllowDuplicates))
}

func unvalidated(t typed.ParseableType, data any) *typed.TypedValue {
	return typed.AsTypedUnvalidated(value.NewValueInterface(data), t.Schema, t.TypeRef)
}

func setOf(texts string) *fieldpath.Set {
	set := fieldpath.NewSet()
	for text := range strings.FieldsSeq(texts) {
		set.Insert(must(fieldpath.ParsePath(text)))
	}
	return set
}

func expectObject(t *testing.T, what string, got *typed.TypedValue, want typed.YAMLObject) {
	t.Helper()
	if !value.Equals(got.AsValue(), must(typed.DeducedParseableType.FromYAML(want)).AsValue()) {
		t.Errorf("%s is %s, want %s", what, must(value.ToJSON(got.AsValue())), want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %.300v, want one with %q", err, want)
	}
}

func TestValidationNamesPathAndCause(t *testing.T) {
	for text, want := range map[typed.YAMLObject]string{
		`{note: 5}`:                  `.note: expected string, got number 5`,
		`{count: p}`:                 `.count: expected numeric (int or float), got string`,
		`{opt: [p]}`:                 `.opt: expected map, got list`,
		`{env: p}`:                   `.env: expected list, got string "p"`,
		`{args: [p, 1]}`:             `.args[1]: expected string`,
		`{env: [{name: e, no1: 1}]}`: `.env[name="e"].no1: field not declared in schema`,
		`{env: [null]}`:              `.env: element 0: associative list with keys may not have a null element`,
		`{env: [p]}`:                 `.env: element 0: associative list with keys may not have non-map elements`,
		`{ids: [1, 1.0]}`:            `.ids: duplicate entries for key [=1]`,
		`{ids: [{}]}`:                `.ids: element 0: associative list without keys has an element that's a map type`,
		`{ids: [[]]}`:                `.ids: element 0: not supported: associative list with lists as elements`,
		`{ids: [null]}`:              `.ids: element 0: associative list without keys has an element that's an explicit null`,
		`{note: 1, count: true}`:     "errors:\n  .count: expected numeric (int or float), got bool\n  .note: expected string",
	} {
		_, err := thing().FromYAML(text)
		expectError(t, err, want)
		if !errors.As(err, new(typed.ValidationErrors)) {
			t.Errorf("%s gives a %T", text, err)
		}
	}
}

func TestErrorsAreTheSameEveryRun(t *testing.T) {
	data := object{"note": 1, "u1": 1, "u2": 1, "u3": 1, "labels": object{"a": 1, "b": 1, "c": 1}}
	messages := map[string]bool{}
	for range 100 {
		_, err := thing().FromUnstructured(data)
		_, mergeErr := unvalidated(thing(), data).Merge(unvalidated(thing(), data))
		_, compareErr := unvalidated(thing(), data).Compare(unvalidated(thing(), data))
		_, setErr := unvalidated(thing(), data).ToFieldSet()
		messages[fmt.Sprint(err, mergeErr, compareErr, setErr)] = true
	}
	if len(messages) != 1 {
		t.Errorf("one input gave %d messages", len(messages))
	}
}

func TestYAMLLosesNothing(t *testing.T) {
	expectObject(t, "the object", parse(`{free: {80: p, true: q, 1.5: r, k: s}}`), `{free: {"80": p, "true": q, "1.5": r, k: s}}`)
	if set := must(parse(`{free: {80: p}}`).ToFieldSet()); !set.Equals(setOf(`.free.80`)) {
		t.Errorf("the fields are %v", set)
	}
	_, err := thing().FromYAML("note: a\n---\nnote: b\n")
	expectError(t, err, "document")
	_, err = typed.NewParser("types: []\n---\ntypes: []\n")
	expectError(t, err, "document")
	_, err = thing().FromYAML(`{free: {80: p, "80": q}}`)
	expectError(t, err, "80")
}

func TestUnsignedFieldsMustFitAnInteger(t *testing.T) {
	type counted struct {
		Count uint64 `json:"count"`
	}
	expectObject(t, "the object", must(thing().FromStructured(&counted{7})), `{count: 7}`)
	_, err := thing().FromStructured(&counted{math.MaxInt64 + 1})
	expectError(t, err, ".count: ")
	expectError(t, err, "9223372036854775808")
}

func TestFieldSets(t *testing.T) {
	for text, want := range map[typed.YAMLObject]string{
		`{opt: {a: p, sub: {}}, labels: null, env: []}`: `.opt.a .opt.sub .labels`,
		`{ref: {k: v}, args: [p], ids: [1]}`:            `.ref .args .ids[=1]`,
		`{free: {m: {k: [1]}}}`:                         `.free.m .free.m.k`,
		`{env: [{name: e, value: p}, {name: e}]}`:       `.env[name=e]`,
	} {
		if got := must(parse(text).ToFieldSet()); !got.Equals(setOf(want)) {
			t.Errorf("%s has the fields\n%v\nwant %s", text, got, want)
		}
	}
}

func TestAbsentKeysAreNeverFilledIn(t *testing.T) {
	set := must(parse(`{routes: [{host: h, opt: {a: p}}]}`).ToFieldSet())
	want := setOf(`.routes .routes[host=h] .routes[host=h].host .routes[host=h].opt .routes[host=h].opt.a`)
	if got := set.EnsureNamedFieldsAreMembers(thing().Schema, thing().TypeRef); !got.Equals(want) {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func TestEachKindOfKeyIsRemovedAndExtractedAlone(t *testing.T) {
	items := []string{`{host: h}`, `{host: h, zone: ""}`, `{host: h, zone: null}`, `{host: h, zone: z}`}
	all := parse(typed.YAMLObject(`{routes: [` + strings.Join(items, ",") + `]}`))
	for i, key := range []string{`host=h`, `host=h,zone=""`, `host=h,zone=null`, `host=h,zone=z`} {
		set := setOf(`.routes[` + key + `]`)
		expectObject(t, "the extract", all.ExtractItems(set), typed.YAMLObject(`{routes: [`+items[i]+`]}`))
		c := must(all.Compare(all.RemoveItems(set)))
		if !c.Added.Empty() || !c.Modified.Empty() || !c.Removed.Has(must(fieldpath.ParsePath(`.routes[`+key+`]`))) || !c.Removed.RecursiveDifference(set).Empty() {
			t.Errorf("removing %s does this:\n%v", key, c)
		}
	}
}

func TestComparison(t *testing.T) {
	c := must(parse(`{note: a, ids: [1, 2], opt: {a: p}, labels: null}`).Compare(parse(`{note: b, ids: [2, 1.0, 3], labels: {}}`)))
	want := "- Modified Fields:\n.labels\n.note\n- Added Fields:\n.ids[=3]\n- Removed Fields:\n.opt\n.opt.a\n"
	if c.String() != want || c.IsSame() {
		t.Errorf("got\n%swant\n%s", c, want)
	}
	if !c.FilterFields(fieldpath.NewExcludeSetFilter(setOf(`.opt .ids`))).ExcludeFields(setOf(`.labels .note`)).IsSame() {
		t.Errorf("after filtering there is still\n%s", c)
	}
}

func TestOperandsMustHaveOneType(t *testing.T) {
	_, err := parse(`{}`).Merge(must(typed.DeducedParseableType.FromYAML(`{}`)))
	expectError(t, err, "expected objects with types from the same schema")
	other := thing()
	name := "options"
	other.TypeRef.NamedType = &name
	_, err = parse(`{}`).Compare(must(other.FromYAML(`{}`)))
	expectError(t, err, "expected objects of the same type")
}

func TestAMergeResultMayBeWrittenTo(t *testing.T) {
	left, right := object{"labels": object{"k": "v"}, "env": list{object{"name": "e"}}}, object{"opt": object{"a": "p"}}
	l, r := unvalidated(thing(), left), unvalidated(thing(), right)
	merged := must(l.Merge(r)).AsValue().Unstructured().(object)
	merged["labels"].(object)["k"] = "written"
	merged["env"].(list)[0].(object)["name"] = "written"
	merged["opt"].(object)["a"] = "written"
	expectObject(t, "the left", l, `{labels: {k: v}, env: [{name: e}]}`)
	expectObject(t, "the right", r, `{opt: {a: p}}`)
}

func TestErrorsBelowListItemsAreReturned(t *testing.T) {
	data := object{"env": list{object{"name": "e", "value": 1}}}
	left, right := unvalidated(thing(), data), unvalidated(thing(), data)
	_, err := left.Merge(right)
	expectError(t, err, `.env[name="e"].value: `)
	_, err = left.Compare(right)
	expectError(t, err, `.env[name="e"].value: `)
}

func TestErrorsInAReplacedContainerAreReturned(t *testing.T) {
	either := must(typed.NewParser(`types: [{name: t, map: {elementType: {scalar: numeric, list: {elementRelationship: associative}}}}]`)).Type("t")
	_, err := unvalidated(either, object{"k": list{nil}}).Merge(unvalidated(either, object{"k": 2}))
	expectError(t, err, ".k: element 0: ")
}

func TestAnUnresolvableOverrideIsAnError(t *testing.T) {
	broken := must(typed.NewParser(`types: [{name: t, map: {elementType: {scalar: string, elementRelationship: atomic}}}]`)).Type("t")
	v := unvalidated(broken, object{"k": "p"})
	_, mergeErr := v.Merge(v.Empty())
	_, compareErr := v.Compare(v.Empty())
	for _, err := range []error{v.Validate(), mergeErr, compareErr} {
		expectError(t, err, "schema error")
	}
}

func TestIntegersAndFloatsAround2To53Merge(t *testing.T) {
	left := unvalidated(thing(), object{"ids": list{int64(1 << 53), int64(1<<53 + 1)}})
	merged, err := left.Merge(unvalidated(thing(), object{"ids": list{float64(1 << 53)}}))
	if err != nil {
		return // refusing is right too; only losing an item is not
	}
	if ids := merged.AsValue().Unstructured().(object)["ids"].(list); len(ids) != 2 {
		t.Errorf("the result holds %v, want both items", ids)
	}
}

func TestRemoval(t *testing.T) {
	all := parse(`{note: k, opt: {a: p}, env: [{name: e, value: p}, {name: f}]}`)
	for paths, want := range map[string]typed.YAMLObject{
		`.opt .env[name=e]`:         `{note: k, env: [{name: f}]}`,
		`.opt.a .env[name=e].value`: `{note: k, opt: null, env: [{name: e}, {name: f}]}`,
		`.note .opt .env`:           `null`,
	} {
		expectObject(t, "the object without "+paths, all.RemoveItems(setOf(paths)), want)
	}
}

func TestExtraction(t *testing.T) {
	all := parse(`{note: mine, opt: {a: p, note: theirs}, env: [{name: e, value: p, extra: q}]}`)
	for paths, want := range map[string]typed.YAMLObject{
		`.env[name=e]`:       `{env: [{name: e, value: p, extra: q}]}`,
		`.env[name=e].value`: `{env: [{value: p}]}`,
		// The reference takes opt.note for the root's note, and misses opt.a.
		`.note .opt`:  `{note: mine, opt: null}`,
		`.opt .opt.a`: `{opt: {a: p}}`,
	} {
		expectObject(t, "the extract of "+paths, all.ExtractItems(setOf(paths)), want)
	}
	expectObject(t, "the extract with keys", all.ExtractItems(setOf(`.env[name=e].value`), typed.WithAppendKeyFields()), `{env: [{name: e, value: p}]}`)
}

func TestReconciliationCollapsesWhatIsNowAtomic(t *testing.T) {
	if got := must(typed.ReconcileFieldSetWithSchema(setOf(`.note .ref.k .args[=p] .gone.k`), parse(`{}`))); !got.Equals(setOf(`.note .ref .args .gone.k`)) {
		t.Errorf("got %v", got)
	}
	if got := must(typed.ReconcileFieldSetWithSchema(setOf(`.ref .opt.a .free.k.l`), parse(`{}`))); got != nil {
		t.Errorf("with nothing to collapse the result is %v, not nil", got)
	}
}

func TestCyclicValuesAreErrors(t *testing.T) {
	type node struct {
		Sub *node `json:"sub"`
	}
	ring := &node{}
	ring.Sub = ring
	_, err := typed.DeducedParseableType.FromStructured(ring)
	expectError(t, err, "deep")

	m, l := object{}, list{nil}
	m["a"], m["b"], l[0] = m, m, l // two branches make a walk that only limits its depth endless
	for _, data := range (list{m, object{"l": l}}) {
		_, err := typed.DeducedParseableType.FromUnstructured(data)
		expectError(t, err, "deep")
	}
	v := unvalidated(typed.DeducedParseableType, m)
	_, mergeErr := v.Merge(v)
	_, compareErr := v.Compare(v.Empty())
	_, setErr := v.ToFieldSet()
	for _, err := range []error{mergeErr, compareErr, setErr} {
		expectError(t, err, "deep")
	}
}
