package probe

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
)

// Sets builds two sets, in each of the ways that may give them another layout,
// and runs the algebra on them.
func Sets(left, right []random.Path, leftWay, rightWay int) Report {
	l, r := buildSet(left, leftWay), buildSet(right, rightWay)
	report := Report{"left": describeSet(l), "right": describeSet(r)}
	for name, operation := range map[string]func() *fieldpath.Set{
		"Union":               func() *fieldpath.Set { return l.Union(r) },
		"Intersection":        func() *fieldpath.Set { return l.Intersection(r) },
		"Difference":          func() *fieldpath.Set { return l.Difference(r) },
		"RecursiveDifference": func() *fieldpath.Set { return l.RecursiveDifference(r) },
		"exclude filter":      func() *fieldpath.Set { return fieldpath.NewExcludeSetFilter(r).Filter(l) },
		"Leaves":              l.Leaves,
		"Copy":                l.Copy,
		"chain":               func() *fieldpath.Set { return l.Union(r).Difference(l.Intersection(r)).Leaves() },
		"by halves": func() *fieldpath.Set {
			return &fieldpath.Set{Members: *l.Members.Union(&r.Members), Children: *l.Children.Intersection(&r.Children)}
		},
		"by other halves": func() *fieldpath.Set {
			return &fieldpath.Set{Members: *l.Members.Difference(&r.Members), Children: *l.Children.Union(&r.Children)}
		},
		"by halves of each": func() *fieldpath.Set { return &fieldpath.Set{Members: l.Members.Copy(), Children: r.Children.Copy()} },
		"children": func() *fieldpath.Set {
			return &fieldpath.Set{Members: *l.Members.Intersection(&r.Members), Children: *l.Children.Difference(r).Leaves()}
		},
		"children recursively": func() *fieldpath.Set { return &fieldpath.Set{Children: *l.Children.RecursiveDifference(r)} },
	} {
		try(report, name, func() any { return describeSet(operation()) })
	}
	try(report, "Equals", func() any {
		return []bool{l.Equals(r), l.Equals(setOf(left)), l.Members.Equals(&r.Members), l.Children.Equals(&r.Children), l.Union(r).Equals(r.Union(l))}
	})
	try(report, "an empty child", func() any {
		hollow := setOf(left)
		hollow.Children.Descend(elementOf("f:outer")).Children.Descend(elementOf("f:inner"))
		return []any{
			describeSet(hollow.Intersection(hollow)), describeSet(hollow.Intersection(r)), describeSet(hollow.Union(r)),
			describeSet(hollow.Difference(r)), describeSet(hollow.Difference(hollow)), describeSet(hollow.RecursiveDifference(r)),
		}
	})
	try(report, "look-ups", func() any { return lookUp(l, slices.Concat(left, right)) })
	try(report, "iteration", func() any { return iterate(l) })
	try(report, "ManagedFields", func() any { return compareManagers(l, r) })
	try(report, "Insert into a result", func() any {
		result := l.Union(r).Copy()
		for _, path := range slices.Concat(left, right) {
			result.WithPrefix(elementOf(path[0])).Insert(pathOf(path))
		}
		return describeSet(result)
	})
	report["operands afterwards"] = []any{describeSet(l), describeSet(r)}
	return report
}

// SetWays is the number of ways in which Sets can build a set.
const SetWays = 5

func buildSet(paths []random.Path, way int) *fieldpath.Set {
	half := len(paths) / 2
	set, inserted := setOf(paths), []random.Path(nil)
	switch way {
	case 1:
		set = reread(set)
	case 2:
		set, inserted = &fieldpath.Set{}, paths
	case 3:
		set, inserted = reread(setOf(paths[:half])), paths[half:]
	case 4:
		set = reread(setOf(paths[:half]))
		for _, path := range paths[half:] {
			node := set
			for _, name := range path[:len(path)-1] {
				node = node.Children.Descend(elementOf(name))
			}
			node.Members.Insert(elementOf(path[len(path)-1]))
		}
	}
	for _, path := range inserted {
		set.Insert(pathOf(path))
	}
	return set
}

func reread(set *fieldpath.Set) *fieldpath.Set {
	var text bytes.Buffer
	again := &fieldpath.Set{}
	if err := errors.Join(set.ToJSONStream(&text), again.FromJSON(&text)); err != nil {
		panic(err)
	}
	return again
}

func lookUp(set *fieldpath.Set, paths []random.Path) any {
	var found []any
	for _, names := range paths {
		path := pathOf(names)
		_, hasChildren := set.Children.Get(path[0])
		found = append(found, set.Has(path), set.Has(path[:len(path)-1]), set.Members.Has(path[0]), hasChildren, set.WithPrefix(path[0]).Size())
	}
	return found
}

func iterate(set *fieldpath.Set) any {
	seen := []any{set.Members.Size(), set.Children.Size(), set.Children.Empty()}
	for path := range set.All() {
		seen = append(seen, path.String())
	}
	note := func(element fieldpath.PathElement) { seen = append(seen, element.String()) }
	set.Members.Iterate(note)
	set.Children.Iterate(note)
	for _, element := range slices.Concat(slices.Collect(set.Members.All()), slices.Collect(set.Children.All())) {
		note(element)
	}
	return seen
}

func compareManagers(l, r *fieldpath.Set) any {
	entry := fieldpath.NewVersionedSet
	left := fieldpath.ManagedFields{"both": entry(l, "v1", true), "moved": entry(l, "v1", true), "left": entry(l, "v1", true)}
	right := fieldpath.ManagedFields{"both": entry(r, "v1", true), "moved": entry(l, "v2", true), "right": entry(r, "v2", false)}
	only := func(m fieldpath.ManagedFields) fieldpath.ManagedFields {
		return fieldpath.ManagedFields{"both": m["both"]}
	}
	return []any{describeManagers(left.Difference(right)), left.Equals(right), left.Equals(left.Copy()), only(left).Equals(only(right)), only(left).String()}
}

func describeManagers(managers fieldpath.ManagedFields) any {
	described := map[string]any{}
	for name, entry := range managers {
		described[name] = []any{describeSet(entry.Set()), string(entry.APIVersion()), entry.Applied()}
	}
	return described
}

// Elements orders, prints and indexes path elements, given as FieldsV1 names.
func Elements(names random.Path) Report {
	path := pathOf(names)
	var pairs, indexed []any
	index, values := fieldpath.MakePathElementMap(0), fieldpath.MakePathElementValueMap(1)
	for i, element := range path {
		other := path[(i+1)%len(path)]
		text, err := fieldpath.SerializePathElement(element.Copy())
		pairs = append(pairs, text, err == nil, element.Compare(other), element.Less(other), element.Equals(other),
			path[:i].Compare(path[i:]), path[:i].Equals(path[i:]))
		earlier, repeated := index.Get(element)
		v, _ := values.Get(element)
		indexed = append(indexed, earlier, repeated, dataOf(v))
		index.Insert(element, i)
		if element.Value != nil {
			values.Insert(element, *element.Value)
		}
	}
	return Report{"String": path.Copy().String(), "pairs": pairs, "maps": indexed}
}

// Matchers filters a set by prefixes, in which an empty name is a wildcard.
func Matchers(paths, prefixes []random.Path, way int) Report {
	report := Report{}
	try(report, "include filter", func() any {
		matchers := make([]*fieldpath.SetMatcher, len(prefixes))
		for i, prefix := range prefixes {
			parts := make([]any, len(prefix))
			for j, name := range prefix {
				if parts[j] = fieldpath.MatchAnyPathElement(); name != "" {
					parts[j] = elementOf(name)
				}
			}
			matchers[i] = fieldpath.MakePrefixMatcherOrDie(parts...)
		}
		set := buildSet(paths, way)
		return []any{
			describeSet(fieldpath.NewIncludeMatcherFilter(matchers...).Filter(set)),
			describeSet(set.FilterIncludeMatches(matchers[0])),
			describeSet(&fieldpath.Set{Children: *set.Children.FilterIncludeMatches(matchers[0])}),
		}
	})
	return report
}

// FieldsV1 reads a set and writes it again.
func FieldsV1(text []byte) Report {
	report := Report{}
	try(report, "FromJSON", func() any {
		set := fieldpath.NewSet(fieldpath.MakePathOrDie("old"))
		if err := set.FromJSON(bytes.NewReader(text)); err != nil {
			return fmt.Sprint(jsonError(err), "; unchanged: ", set.Has(fieldpath.MakePathOrDie("old")))
		}
		return []any{bytesOrError(set.ToJSON()), set.Size()}
	})
	return report
}

// Element reads one FieldsV1 name and writes it again.
func Element(name string) Report {
	element, err := fieldpath.DeserializePathElement(name)
	if err != nil {
		return Report{"unknown type": errors.Is(err, fieldpath.ErrUnknownPathElementType), "error": jsonError(err)}
	}
	text, err := fieldpath.SerializePathElement(element)
	return Report{"SerializePathElement": bytesOrError([]byte(text), err)}
}
