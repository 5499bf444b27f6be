package fieldpath_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
)

func includeFilter(t *testing.T, patterns string) fieldpath.Filter {
	var matchers []*fieldpath.SetMatcher
	for text := range strings.FieldsSeq(patterns) {
		pattern, err := fieldpath.ParsePattern(text)
		if err != nil {
			t.Fatal(err)
		}
		var parts []any
		for _, part := range pattern {
			parts = append(parts, part)
		}
		matchers = append(matchers, fieldpath.MakePrefixMatcherOrDie(parts...))
	}
	return fieldpath.NewIncludeMatcherFilter(matchers...)
}

func TestIncludeFilters(t *testing.T) {
	for patterns, want := range map[string]string{
		`.a`:       `.a .a.x .a.y`,
		`.a.x`:     `.a .a.x`,
		`*.x`:      `.a .c .a.x .b.x`,
		`*.x .a.y`: `.a .c .a.x .b.x`, // at each level a wildcard comes first, and only one entry is used
		// The reference loses the later of two entries here.
		`.a.x .b.x .b.y`: `.a .a.x .b.x .b.y`,
		`*.x *.y`:        `.a .c .a.x .a.y .b.x .b.y`,
	} {
		expectSet(t, patterns, includeFilter(t, patterns).Filter(setOf(`.a .c .a.x .a.y .b.x .b.y`)), want)
	}
}

func TestMergedMatchersMatchTheUnion(t *testing.T) {
	for seed, g := range random.Seeds(300) {
		paths := randomPaths(t, g)
		set, want := fieldpath.NewSet(paths...), fieldpath.NewSet()
		merged := fieldpath.NewSetMatcher(false)
		for _, path := range slices.Backward(paths[:len(paths)/2]) {
			var parts []any
			for _, element := range path[:1+g.IntN(len(path))] {
				parts = append(parts, element)
			}
			matcher := fieldpath.MakePrefixMatcherOrDie(parts...)
			merged, want = merged.Merge(matcher), want.Union(set.FilterIncludeMatches(matcher))
		}
		if got := set.FilterIncludeMatches(merged); !got.Equals(want) {
			t.Fatalf("seed %d: got\n%v\nwant\n%v", seed, got, want)
		}
	}
}

func TestAMatcherEqualsItself(t *testing.T) {
	ordered := []fieldpath.PathElementMatcher{
		fieldpath.MatchAnyPathElement(), {PathElement: fieldpath.FieldNameElement("a")}, {PathElement: fieldpath.IndexElement(0)},
	}
	for i, a := range ordered {
		for j, b := range ordered {
			if a.Equals(b) != (i == j) || a.Less(b) != (i < j) || (a.Compare(b) == 0) != (i == j) {
				t.Errorf("matchers %d and %d: Equals %t, Less %t, Compare %d", i, j, a.Equals(b), a.Less(b), a.Compare(b))
			}
		}
	}
}

func TestExcludeFilters(t *testing.T) {
	filters := fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{"v1": setOf(`.a`), "nil": nil})
	expectSet(t, "without .a", filters["v1"].Filter(setOf(`.a .a.x .b`)), `.b`)
	expectSet(t, "without nothing", filters["nil"].Filter(setOf(`.a .b`)), `.a .b`)
}
