package fieldpath_test

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/testutil/heap"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
)

func somePaths(g *random.Generator, count int) (paths []fieldpath.Path) {
	for range count {
		path := fieldpath.MakePathOrDie(random.Pick(g, "a", "b"), fieldpath.KeyByFields("name", fmt.Sprint(g.IntN(300))), fmt.Sprint(g.IntN(30)))
		paths = append(paths, path[:random.Pick(g, 1, 2, 3, 3, 3, 3, 3, 3)])
	}
	return paths
}

func (m model) set() *fieldpath.Set { return fieldpath.NewSet(slices.Collect(maps.Values(m))...) }

func (m model) where(keep func(fieldpath.Path) bool) model {
	kept := maps.Clone(m)
	maps.DeleteFunc(kept, func(_ string, path fieldpath.Path) bool { return !keep(path) })
	return kept
}

// A large set is a pile of unions, a tree of unpacked parts with a snapshot, or
// both. No order of writes and reads may tell.
func TestLargeSetsAgreeWithAModel(t *testing.T) {
	for seed, g := range random.Seeds(12) {
		paths := somePaths(g, 2000)
		set, want := fieldpath.NewSet(paths...), modelOf(paths)
		for step := range 60 {
			paths = somePaths(g, random.Pick(g, 1, 3, 20))
			small, first := fieldpath.NewSet(paths...), paths[0]
			expect := func(what string, got *fieldpath.Set, want model) {
				if !got.Equals(want.set()) {
					t.Fatalf("seed %d, step %d: %s is wrong", seed, step, what)
				}
			}
			switch g.IntN(9) {
			case 0, 1:
				set = set.Union(small)
			case 2:
				set = small.Union(set)
			case 3:
				for _, path := range paths {
					set.Insert(path)
				}
			case 4:
				view := set
				for _, element := range first[:len(first)-1] {
					view = view.Children.Descend(element)
				}
				view.Members.Insert(first[len(first)-1])
				paths = paths[:1]
			case 5:
				*set.Children.Descend(first[0]).Children.Descend(fieldpath.FieldNameElement("own")) = *small
				prefix := fieldpath.MakePathOrDie(first[0], "own")
				want = want.where(func(path fieldpath.Path) bool { return len(path) < 2 || !path[:2].Equals(prefix) })
				for i := range paths {
					paths[i] = slices.Concat(prefix, paths[i])
				}
			case 6:
				set.WithPrefix(first[0]).WithPrefix(first[len(first)-1])
				paths = nil
			case 7:
				few := modelOf(paths)
				expect("the intersection", set.Intersection(small), few.where(want.has))
				expect("the other intersection", small.Intersection(set), few.where(want.has))
				expect("the difference", small.Difference(set), few.where(func(p fieldpath.Path) bool { return !want.has(p) }))
				expect("the recursive difference", small.RecursiveDifference(set), few.where(func(p fieldpath.Path) bool { return !want.hasPrefixOf(p) }))
				paths = nil
			default:
				expect("the set", set, want)
				paths = nil
			}
			maps.Copy(want, modelOf(paths))
			if set.Has(first) != want.has(first) {
				t.Fatalf("seed %d, step %d: Has(%v) is wrong", seed, step, first)
			}
		}
		if !set.Equals(want.set()) || set.Size() != len(want) {
			t.Fatalf("seed %d: the last set is wrong", seed)
		}
	}
}

func inserted(paths ...fieldpath.Path) *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, path := range paths {
		set.Insert(path)
	}
	return set
}

func TestALargeSetIsPackedOnce(t *testing.T) {
	paths := somePaths(random.Seeded(1), 10_000)
	read := fieldpath.NewSet(paths...)
	read.WithPrefix(paths[0][0])
	for name, set := range map[string]*fieldpath.Set{"inserted": inserted(paths...), "read": read} {
		whole, one := link.Pack(set), fieldpath.NewSet(paths[0])
		if bytes := heap.Allocated(t, func() { link.Pack(set) }); bytes > len(whole)/10 {
			t.Errorf("%s: packing again takes %d bytes", name, bytes)
		}
		set.Insert(mustPath(".c"))
		if bytes := heap.Allocated(t, func() { set.Intersection(one) }); bytes > len(whole)/10 {
			t.Errorf("%s: an intersection with one path takes %d bytes", name, bytes)
		}
	}
}

func TestManyUnionsTakeLinearMemory(t *testing.T) {
	allocated := func(count int) int {
		return heap.Allocated(t, func() {
			set := fieldpath.NewSet()
			for i := range count {
				if path := fieldpath.MakePathOrDie(fmt.Sprint(i%60), fmt.Sprint(i, strings.Repeat("x", 40))); !set.Has(path) {
					set = set.Union(fieldpath.NewSet(path))
				}
			}
			if set.Size() != count {
				t.Errorf("the union has %d of %d paths", set.Size(), count)
			}
		})
	}
	if small, large := allocated(400), allocated(4000); large > 20*small {
		t.Errorf("ten times the unions take %d bytes against %d", large, small)
	}
}

func TestLargeSetsMayBeReadConcurrently(t *testing.T) {
	paths := somePaths(random.Seeded(2), 3000)
	want := fieldpath.NewSet(paths...)
	for _, set := range []*fieldpath.Set{inserted(paths...), fieldpath.NewSet(paths[1:]...).Union(fieldpath.NewSet(paths[0]))} {
		var group sync.WaitGroup
		for _, path := range paths[:8] {
			group.Add(1)
			go func() {
				defer group.Done()
				set.WithPrefix(path[0]).WithPrefix(path[len(path)-1])
				if !set.Equals(want) || set.Intersection(fieldpath.NewSet(path)).Size() != 1 {
					t.Error("a reader saw another set")
				}
			}()
		}
		group.Wait()
	}
}

func TestAKeptPathDoesNotKeepItsSet(t *testing.T) {
	for _, last := range []string{".%d", "[name=%d]", `[="%d"]`} {
		var kept fieldpath.Path
		retained := heap.Retained(func() {
			paths := make([]fieldpath.Path, 50_000)
			for i := range paths {
				paths[i] = mustPath(".list" + fmt.Sprintf(last, i))
			}
			fieldpath.NewSet(paths...).Iterate(func(path fieldpath.Path) { kept = path.Copy() })
		})
		if retained > 100_000 {
			t.Errorf("%v keeps %d bytes alive", kept, retained)
		}
		runtime.KeepAlive(kept)
	}
}

func TestSmallSetsAreDeeplyEqualHoweverBuilt(t *testing.T) {
	compared := 0
	for seed, g := range random.Seeds(400) {
		paths := randomPaths(t, g)
		if want := fieldpath.NewSet(paths...); len(link.Pack(want)) < 1000 {
			compared++
			if !reflect.DeepEqual(inserted(paths...), want) {
				t.Fatalf("seed %d: Insert and NewSet differ on %v", seed, paths)
			}
		}
	}
	if compared < 200 {
		t.Errorf("only %d sets were small", compared)
	}
}

func TestAWideMatcherFindsTheFieldsOfEachItem(t *testing.T) {
	var matchers []*fieldpath.SetMatcher
	for i := range 50 {
		matchers = append(matchers, fieldpath.MakePrefixMatcherOrDie(fieldpath.MatchAnyPathElement(), fmt.Sprint("f", 2*i)))
	}
	got := fieldpath.NewIncludeMatcherFilter(matchers...).Filter(setOf("[a=1].f1 [a=1].f2 [a=2].f98.x [a=2].f99 [a=3].f3"))
	expectSet(t, "the filtered set", got, "[a=1].f2 [a=2].f98.x")
}

func TestAPrefixThatBecomesAMemberOutdatesTheSnapshot(t *testing.T) {
	set := setOf(".spec.a.b")
	set.WithPrefix(mustPath(".spec")[0])
	expectSet(t, "the set", set, ".spec.a.b")
	set.Insert(mustPath(".spec.a"))
	expectSet(t, "the larger set", set, ".spec.a .spec.a.b")
}

func TestViewsOfADeepSetKeepLinearMemory(t *testing.T) {
	path := mustPath(strings.Repeat(".a", 2000))
	set, one := fieldpath.NewSet(path), setOf(".a")
	retained := heap.Retained(func() {
		views := []*fieldpath.Set{set}
		for _, element := range path[1:] {
			views = append(views, views[len(views)-1].WithPrefix(element))
		}
		for _, view := range views {
			view.Intersection(one)
			view.Equals(one)
		}
	})
	if retained > 4<<20 {
		t.Errorf("%d bytes stay alive", retained)
	}
	runtime.KeepAlive(set)
}

func TestInsertLeavesEarlierResultsAlone(t *testing.T) {
	empty, other := fieldpath.NewSet(), setOf(".z")
	for name, derive := range map[string]func(*fieldpath.Set) *fieldpath.Set{
		"Copy":                (*fieldpath.Set).Copy,
		"Leaves":              (*fieldpath.Set).Leaves,
		"Union":               func(s *fieldpath.Set) *fieldpath.Set { return s.Union(empty) },
		"Union from the left": empty.Union,
		"Intersection":        func(s *fieldpath.Set) *fieldpath.Set { return s.Intersection(s) },
		"Difference":          func(s *fieldpath.Set) *fieldpath.Set { return s.Difference(other) },
		"RecursiveDifference": func(s *fieldpath.Set) *fieldpath.Set { return s.RecursiveDifference(empty) },
		"Filter":              fieldpath.NewExcludeSetFilter(other).Filter,
	} {
		set := inserted(mustPath(".b.c"), mustPath(".d"))
		result := derive(set)
		set.Insert(mustPath(".a"))
		set.Insert(mustPath(".b"))
		if want := setOf(".b.c .d"); !result.Equals(want) {
			t.Errorf("%s changed with its operand, to\n%v", name, result)
		}
	}
}

func TestInsertingWhileIteratingSeesTheSetAsItWas(t *testing.T) {
	set, seen := inserted(mustPath(".b"), mustPath(".c.d")), fieldpath.NewSet()
	for path := range set.All() {
		seen.Insert(path)
		set.Insert(mustPath(".a.a"))
	}
	expectSet(t, "the paths seen", seen, ".b .c.d")
}
