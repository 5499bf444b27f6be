package typed_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/testutil/heap"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

func expectAtMost(t *testing.T, mebibytes int, f func()) {
	t.Helper()
	if bytes := heap.Allocated(t, f); bytes > mebibytes<<20 {
		t.Errorf("allocated %d MiB, want at most %d", bytes>>20, mebibytes)
	}
}

func TestRemovingALeafCopiesAStructOnce(t *testing.T) {
	tree, path := object{}, fieldpath.MakePathOrDie("tree")
	for i := range 15_000 {
		tree[fmt.Sprint(i)] = true
	}
	for range 200 {
		tree, path = object{"a": tree}, append(path, fieldpath.FieldNameElement("a"))
	}
	live := must(typed.DeducedParseableType.FromStructured(&struct {
		Tree object `json:"tree"`
	}{tree}))
	leaf := fieldpath.NewSet(append(path, fieldpath.FieldNameElement("7")))
	var left *typed.TypedValue
	expectAtMost(t, 8, func() { left = live.RemoveItems(leaf) })
	if changes := must(live.Compare(left)); !changes.Removed.Equals(leaf) || !changes.Modified.Empty() {
		t.Errorf("removed %d paths, want one", changes.Removed.Size())
	}
}

// keyedBy returns a list of items with these key fields, and a map of strings in each.
func keyedBy(keys ...schema.StructField) typed.ParseableType {
	untyped, text := schema.Untyped, schema.String
	items := &schema.List{ElementRelationship: schema.Associative}
	for i := range keys {
		keys[i].Type.Inlined.Scalar, items.Keys = &untyped, append(items.Keys, keys[i].Name)
	}
	labels := schema.StructField{Name: "labels"}
	labels.Type.Inlined.Map = &schema.Map{ElementType: schema.TypeRef{Inlined: schema.Atom{Scalar: &text}}}
	items.ElementType.Inlined.Map = &schema.Map{Fields: append(keys, labels)}
	return typed.ParseableType{Schema: &schema.Schema{}, TypeRef: schema.TypeRef{Inlined: schema.Atom{List: items}}}
}

func TestErrorsHaveABudget(t *testing.T) {
	wrong := object{}
	for i := range 5000 {
		wrong[fmt.Sprint(i)] = true
	}
	items := keyedBy(schema.StructField{Name: "name"})
	long := unvalidated(items, list{object{"name": strings.Repeat("k", 60_000), "labels": wrong}})
	for name, operation := range map[string]func() error{
		"Validate": func() error { return long.Validate() },
		"Merge":    func() error { _, err := long.Merge(long); return err },
		"Compare":  func() error { _, err := long.Compare(unvalidated(items, long.AsValue().Unstructured())); return err },
	} {
		var faults typed.ValidationErrors
		expectAtMost(t, 16, func() { errors.As(operation(), &faults) })
		if len(faults) < 2 || !strings.HasSuffix(faults[0].Path, ".labels.0") || faults[len(faults)-1].Error() != "there are more errors, which are not listed" {
			t.Errorf("%s gives %d errors: %.100v", name, len(faults), faults)
		}
	}
	var faults typed.ValidationErrors
	if errors.As(unvalidated(items, list{object{"name": "k", "labels": wrong}}).Validate(), &faults); len(faults) != len(wrong) {
		t.Errorf("%d of %d short errors are listed", len(faults), len(wrong))
	}
}

func TestLongDefaultsAreNotCopiedIntoEachItem(t *testing.T) {
	many := []schema.StructField{{Name: "name"}}
	for i := range 1000 {
		many = append(many, schema.StructField{Name: fmt.Sprint("key", i), Default: "d"})
	}
	items := make(list, 16_000)
	for i := range items {
		items[i] = object{"name": fmt.Sprint(i)}
	}
	for _, keys := range [][]schema.StructField{{{Name: "name"}, {Name: "zone", Default: strings.Repeat("z", 16<<10)}}, many} {
		expectAtMost(t, 48, func() {
			live := must(keyedBy(keys...).FromUnstructured(items))
			set := must(must(live.Merge(live)).ToFieldSet())
			if got := live.ExtractItems(set.Leaves(), typed.WithAppendKeyFields()); !value.Equals(got.AsValue(), live.AsValue()) {
				t.Error("extracting everything lost something")
			}
		})
	}
}

// Omitting a key that has a default must give the same item as spelling it out,
// whether the default is copied into the item's path or shared.
func TestSharedDefaultsActLikeSpeltOnes(t *testing.T) {
	long := strings.Repeat("d", 40)
	for seed, g := range random.Seeds(300) {
		keys := []schema.StructField{{Name: "key", Default: long}}
		for i := range g.IntN(14) {
			keys = append(keys, schema.StructField{Name: fmt.Sprint(random.Pick(g, "a", "z", long), i), Default: random.Pick[any](g, nil, "d", long, int64(1))})
		}
		var terse, spelt list
		for i := range 1 + g.IntN(30) {
			short, full := object{"labels": object{fmt.Sprint(i): "x"}}, object{"labels": object{fmt.Sprint(i): "x"}}
			for _, key := range keys {
				if g.OneIn(len(keys)) {
					short[key.Name] = random.Pick[any](g, "d", long, long+"e", 1.0)
					full[key.Name] = short[key.Name]
				} else if key.Default != nil {
					full[key.Name] = key.Default
				}
			}
			terse, spelt = append(terse, short), append(spelt, full)
		}
		items := keyedBy(slices.Clone(keys)...)
		left, right := unvalidated(items, terse), unvalidated(items, spelt)
		if got, want := fmt.Sprint(left.Validate()), fmt.Sprint(right.Validate()); got != want {
			t.Fatalf("seed %d: got %s, want %s", seed, got, want)
		}
		got, want := must(left.ToFieldSet()), must(right.ToFieldSet())
		var read fieldpath.Set
		if err := read.FromJSON(bytes.NewReader(must(got.ToJSON()))); err != nil || !read.Equals(got) || !got.Difference(want).Empty() {
			t.Fatalf("seed %d: %v\nis not within\n%v (%v)", seed, got, want, err)
		}
		if !slices.EqualFunc(slices.Collect(got.Members.All()), slices.Collect(want.Members.All()), fieldpath.PathElement.Equals) {
			t.Fatalf("seed %d: the items of\n%v\nare not those of\n%v", seed, got, want)
		}
		if !left.RemoveItems(want).AsValue().IsNull() || !right.RemoveItems(got).AsValue().IsNull() {
			t.Fatalf("seed %d: an item was not found by its other spelling", seed)
		}
	}
}

func TestManyRootTypesTakeLinearMemory(t *testing.T) {
	var text strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&text, "\n- {name: t%d, scalar: untyped, map: {elementType: {namedType: t%d}},"+
			" list: {elementType: {namedType: t%[2]d}, elementRelationship: atomic}}", i, max(i-1, 0))
	}
	parser := must(typed.NewParser(typed.YAMLObject("types:" + text.String())))
	expectAtMost(t, 8, func() {
		for _, name := range parser.TypeNames() {
			must(parser.Type(name).FromUnstructured(nil))
		}
	})
}

func TestADeepFaultyKeyTakesLinearMemory(t *testing.T) {
	const depth = 5000
	text := strings.Repeat("{some-long-name: ", depth) + "{~: 1}" + strings.Repeat("}", depth)
	expectAtMost(t, 32, func() {
		_, err := typed.DeducedParseableType.FromYAML(typed.YAMLObject(text))
		expectError(t, err, strings.Repeat(".some-long-name", depth)+": a key may not be null")
	})
}

func TestAliasesHaveABudget(t *testing.T) {
	aliased := func(count int) error {
		_, err := typed.DeducedParseableType.FromYAML(typed.YAMLObject("[&a " + strings.Repeat("x", 50_000) + strings.Repeat(", *a", count) + "]"))
		return err
	}
	if err := aliased(10); err != nil {
		t.Error(err)
	}
	expectError(t, aliased(4000), "aliases expand the document")
}

func TestThePathOfOneErrorHasABudget(t *testing.T) {
	parser := must(typed.NewParser(typed.YAMLObject(`types:
- {name: list, list: {elementType: {namedType: item}, elementRelationship: associative, keys: [zone]}}
- {name: item, map: {fields: [{name: next, type: {namedType: list}}, {name: zone, type: {scalar: string}, default: ` + strings.Repeat("z", 200_000) + `}]}}`)))
	var nested any = true
	for range 330 {
		nested = list{object{"next": nested}}
	}
	expectAtMost(t, 32, func() {
		_, err := parser.Type("list").FromUnstructured(nested)
		expectError(t, err, " levels)....next: expected list")
	})
}

func TestRepeatedItemsKeepTheKeysThatTheySpell(t *testing.T) {
	zone := strings.Repeat("z", 40)
	items := list{object{"name": "a", "zone": zone}, object{"name": "a"}}
	live := unvalidated(keyedBy(schema.StructField{Name: "name"}, schema.StructField{Name: "zone", Default: zone}), items)
	if got := live.ExtractItems(must(live.ToFieldSet()), typed.WithAppendKeyFields()); !value.Equals(got.AsValue(), live.AsValue()) {
		t.Errorf("got %s", value.ToString(got.AsValue()))
	}
}
