package fieldpath_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/value"
)

func mustPath(text string) fieldpath.Path {
	path, err := fieldpath.ParsePath(text)
	if err != nil {
		panic(err)
	}
	return path
}

// setOf takes paths separated by spaces.
func setOf(texts string) *fieldpath.Set {
	var paths []fieldpath.Path
	for text := range strings.FieldsSeq(texts) {
		paths = append(paths, mustPath(text))
	}
	return fieldpath.NewSet(paths...)
}

func expectSet(t *testing.T, what string, got *fieldpath.Set, want string) {
	t.Helper()
	if text := strings.ReplaceAll(got.String(), "\n", " "); text != want || !got.Equals(setOf(want)) {
		t.Errorf("%s is {%s}, want {%s}", what, text, want)
	}
}

func randomPaths(t *testing.T, g *random.Generator) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, names := range g.Paths() {
		path := make(fieldpath.Path, len(names))
		for i, name := range names {
			var err error
			if path[i], err = fieldpath.DeserializePathElement(name); err != nil {
				t.Fatal(err)
			}
		}
		paths = append(paths, path)
	}
	return paths
}

// model is a set in its plainest form: paths by their text.
type model map[string]fieldpath.Path

func modelOf(paths []fieldpath.Path) model {
	m := model{}
	for _, path := range paths {
		m[fieldpath.FormatPath(path)] = path
	}
	return m
}

func (m model) has(path fieldpath.Path) bool { return m[fieldpath.FormatPath(path)] != nil }

func (m model) hasPrefixOf(path fieldpath.Path) bool {
	return len(path) > 0 && (m.has(path) || m.hasPrefixOf(path[:len(path)-1]))
}

func TestSetsAgreeWithAModel(t *testing.T) {
	for seed, g := range random.Seeds(400) {
		leftPaths := randomPaths(t, g)
		rightPaths := append(randomPaths(t, g), leftPaths[:len(leftPaths)/2]...)
		l, r, all := modelOf(leftPaths), modelOf(rightPaths), modelOf(slices.Concat(leftPaths, rightPaths))
		parents := model{}
		for _, path := range leftPaths {
			for i := 1; i < len(path); i++ {
				parents[fieldpath.FormatPath(path[:i])] = path[:i]
			}
		}
		left, right := fieldpath.NewSet(leftPaths...), &fieldpath.Set{}
		for _, path := range rightPaths {
			right.Insert(path)
		}
		if g.OneIn(2) {
			left, right, l, r, parents = right.Copy(), left, r, l, nil
		}
		check := func(name string, got *fieldpath.Set, keep func(fieldpath.Path) bool) {
			want := maps.Clone(all)
			maps.DeleteFunc(want, func(text string, path fieldpath.Path) bool {
				if got.Has(path) != keep(path) {
					t.Fatalf("seed %d: %s has %s: %t", seed, name, text, got.Has(path))
				}
				return !keep(path)
			})
			listed := slices.Sorted(maps.Keys(modelOf(slices.Collect(got.All()))))
			if !slices.Equal(listed, slices.Sorted(maps.Keys(want))) || got.Size() != len(want) || got.Empty() != (len(want) == 0) ||
				!got.Equals(fieldpath.NewSet(slices.Collect(maps.Values(want))...)) {
				t.Fatalf("seed %d: %s is %v, want %v", seed, name, listed, want)
			}
		}
		check("the union", left.Union(right), func(p fieldpath.Path) bool { return l.has(p) || r.has(p) })
		check("the intersection", left.Intersection(right), func(p fieldpath.Path) bool { return l.has(p) && r.has(p) })
		check("the difference", left.Difference(right), func(p fieldpath.Path) bool { return l.has(p) && !r.has(p) })
		check("the recursive difference", left.RecursiveDifference(right), func(p fieldpath.Path) bool { return l.has(p) && !r.hasPrefixOf(p) })
		check("the set read back", reread(t, left), l.has)
		if parents != nil {
			check("the leaves", left.Leaves(), func(p fieldpath.Path) bool { return l.has(p) && !parents.has(p) })
		}
	}
}

func reread(t *testing.T, set *fieldpath.Set) *fieldpath.Set {
	t.Helper()
	text, err := set.ToJSON()
	if err != nil {
		t.Fatal(err)
	}
	again := &fieldpath.Set{}
	if err := again.FromJSON(bytes.NewReader(text)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return again
}

func TestPathsAreTotallyOrdered(t *testing.T) {
	for seed, g := range random.Seeds(200) {
		paths := randomPaths(t, g)
		slices.SortFunc(paths, fieldpath.Path.Compare)
		for i, earlier := range paths {
			for _, later := range paths[i:] {
				order := earlier.Compare(later)
				if order > 0 || later.Compare(earlier) != -order || earlier.Equals(later) != (order == 0) {
					t.Fatalf("seed %d: %v and %v are out of order", seed, earlier, later)
				}
			}
		}
	}
}

func TestIterationGivesMembersFirstAndPathsToKeep(t *testing.T) {
	set := setOf(`[0] .a.x.y.z.1 [=1] .a.x.y.z.2 [k=1] .b .a.x.y.w`)
	var kept []fieldpath.Path
	set.Iterate(func(path fieldpath.Path) { kept = append(kept, path) })
	var texts []string
	for _, path := range kept {
		texts = append(texts, path.String())
	}
	if diff := cmp.Diff(strings.Fields(`.b [k=1] [=1] [0] .a.x.y.w .a.x.y.z.1 .a.x.y.z.2`), texts); diff != "" {
		t.Error(diff)
	}
}

func TestIterationCanStopEarly(t *testing.T) {
	set, visits := setOf(`.a .b .c.x .c.y .d.x`), 0
	for range set.All() {
		if visits++; visits == 3 {
			break
		}
	}
	for range set.Children.All() {
		visits++
		break
	}
	for range set.Members.All() {
		visits++
		break
	}
	if visits != 5 {
		t.Errorf("%d visits, want 5", visits)
	}
}

// layouts builds a set in the two ways that it can be held.
var layouts = map[string]func(string) *fieldpath.Set{
	"built at once": setOf,
	"inserted": func(texts string) *fieldpath.Set {
		set := &fieldpath.Set{}
		setOf(texts).Iterate(set.Insert)
		return set
	},
}

func TestResultsAndOperandsAreIndependent(t *testing.T) {
	operations := map[string]func(l, r *fieldpath.Set) *fieldpath.Set{
		"Union":               (*fieldpath.Set).Union,
		"Intersection":        (*fieldpath.Set).Intersection,
		"Difference":          (*fieldpath.Set).Difference,
		"RecursiveDifference": (*fieldpath.Set).RecursiveDifference,
		"Leaves":              func(l, _ *fieldpath.Set) *fieldpath.Set { return l.Leaves() },
		"Copy":                func(l, _ *fieldpath.Set) *fieldpath.Set { return l.Copy() },
		"Union with nothing":  func(l, _ *fieldpath.Set) *fieldpath.Set { return l.Union(&fieldpath.Set{}) },
		"Union of children": func(l, r *fieldpath.Set) *fieldpath.Set {
			return &fieldpath.Set{Children: *l.Children.Union(&r.Children)}
		},
		"an exclude filter": func(l, r *fieldpath.Set) *fieldpath.Set { return fieldpath.NewExcludeSetFilter(r).Filter(l) },
		"an include filter": func(l, _ *fieldpath.Set) *fieldpath.Set {
			return l.FilterIncludeMatches(fieldpath.MakePrefixMatcherOrDie("l"))
		},
	}
	write := func(set *fieldpath.Set, name string) {
		for _, parent := range []string{"", ".l", ".r", ".both"} {
			set.Insert(mustPath(parent + "." + name))
		}
	}
	for layout, build := range layouts {
		for name, operation := range operations {
			left, right := build(`.both.x .l.x`), build(`.both.x .r.x`)
			result := operation(left, right)
			write(result, "new")
			expectSet(t, layout+": the left operand of "+name, left, `.both.x .l.x`)
			expectSet(t, layout+": the right operand of "+name, right, `.both.x .r.x`)

			result = operation(left, right)
			before := strings.ReplaceAll(result.String(), "\n", " ")
			write(left, "new")
			write(right, "newer")
			expectSet(t, layout+": the result of "+name, result, before)
		}
	}
}

func TestSubtreesAreViews(t *testing.T) {
	a := fieldpath.FieldNameElement("a")
	views := map[string]func(*fieldpath.Set) *fieldpath.Set{
		"WithPrefix": func(set *fieldpath.Set) *fieldpath.Set { return set.WithPrefix(a) },
		"Descend":    func(set *fieldpath.Set) *fieldpath.Set { return set.Children.Descend(a) },
		"Get": func(set *fieldpath.Set) *fieldpath.Set {
			child, _ := set.Children.Get(a)
			return child
		},
		"a struct copy": func(set *fieldpath.Set) *fieldpath.Set {
			copied := *set
			return copied.WithPrefix(a)
		},
	}
	for layout, build := range layouts {
		for name, viewOf := range views {
			set := build(`.a.x`)
			view := viewOf(set)
			view.Insert(mustPath(".y.deep"))
			expectSet(t, layout+": the set after a write through "+name, reread(t, set), `.a.x .a.y.deep`)
			set.Insert(mustPath(".a.z"))
			expectSet(t, layout+": "+name+" after a write to the set", view, `.x .z .y.deep`)
		}
	}
}

func TestAnEmptyChildIsNoMemberUntilWritten(t *testing.T) {
	set := &fieldpath.Set{}
	set.Insert(nil)
	set.Children.Descend(fieldpath.FieldNameElement("a"))
	if !set.Empty() || set.Has(nil) || set.Equals(&fieldpath.Set{}) {
		t.Error("the set must be empty, yet unequal to one without the child")
	}
	expectSet(t, "the set read back", reread(t, set), `.a`)
}

func TestEqualElementsKeepOneSpelling(t *testing.T) {
	integer, float := setOf(`[=1000000]`), setOf(`[=1e+06]`)
	expectSet(t, "the union", integer.Union(float), `[=1e+06]`)
	expectSet(t, "the intersection", integer.Intersection(float), `[=1000000]`)
	expectSet(t, "the set read back", reread(t, integer), `[=1e+06]`)

	// FieldsV1 has one name for a member and what is below it.
	text, err := setOf(`[=9007199254740993]`).Union(setOf(`[=9007199254740992.0].a`)).ToJSON()
	if want := `{"v:9007199254740992":{".":{},"f:a":{}}}`; string(text) != want || err != nil {
		t.Errorf("got %s, %v; want %s", text, err, want)
	}
}

func TestSetFromValueGuessesKeys(t *testing.T) {
	data := map[string]any{"empty": []any{}, "items": []any{map[string]any{"name": "n", "size": 1}, nil}}
	expectSet(t, "the set", fieldpath.SetFromValue(value.NewValueInterface(data)), `.items[1] .items[name="n"].name .items[name="n"].size`)
}

func TestMakePathRefusesWhatIsNoElement(t *testing.T) {
	for want, part := range map[string]any{"at least one key": &value.FieldList{}, "unable to make 1.5 into a path element": 1.5} {
		if _, err := fieldpath.MakePath("a", part); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if _, err := fieldpath.PrefixMatcher("a", part); err == nil {
			t.Errorf("%v was taken as a prefix", part)
		}
	}
}

func TestManagedFields(t *testing.T) {
	entry := func(paths string, version fieldpath.APIVersion, applied bool) fieldpath.ManagedFields {
		return fieldpath.ManagedFields{"m": fieldpath.NewVersionedSet(setOf(paths), version, applied)}
	}
	managers := entry(`.a .b`, "v1", true)
	if !managers.Equals(managers.Copy()) || managers.Equals(entry(`.a .b`, "v1", false)) || managers.Equals(entry(`.a .b`, "v2", true)) {
		t.Error("Equals must compare sets, versions and operations")
	}
	want := "m:\n- Applied: false\n- APIVersion: v1\n- Set: .a\n.c\n"
	if got := managers.Difference(entry(`.b .c`, "v1", true)).String(); got != want {
		t.Errorf("the difference is %q, want %q", got, want)
	}
}

func TestALookUpAllocatesNothing(t *testing.T) {
	path := mustPath(`.ports[name="a",port=80].hosts[="b"]`)
	unpacked := fieldpath.NewSet(path)
	unpacked.WithPrefix(path[0]).WithPrefix(path[1]).WithPrefix(path[2]).Members.Insert(path[0])
	for _, set := range []*fieldpath.Set{fieldpath.NewSet(path), unpacked} {
		if count := testing.AllocsPerRun(10, func() { set.Has(path) }); count > 0 {
			t.Errorf("Has allocates %v times", count)
		}
	}
}
