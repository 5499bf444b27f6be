package main

import (
	"bytes"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// onPaths is for a call that takes each path of the object in full.
func onPaths(name string, call func(paths []fieldpath.Path)) operation {
	return operation{name: name, spelt: (*input).pathBytes, prepare: func(in *input) func() int {
		var paths []fieldpath.Path
		for path := range in.owned.All() {
			paths = append(paths, path.Copy())
		}
		text := len(in.owned.String())
		return func() int { call(paths); return text }
	}}
}

func inserted(paths []fieldpath.Path) *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, path := range paths {
		set.Insert(path)
	}
	return set
}

var setOperations = []operation{
	onData("SetFromValue", func(in *input) { fieldpath.SetFromValue(in.live.AsValue()) }),
	spelling("Set.ToJSON", (*input).fieldsV1Bytes, func(in *input) int { return len(must(in.owned.ToJSON())) }),
	{name: "Set.FromJSON, and algebra with the result", spelt: (*input).fieldsV1Bytes, prepare: func(in *input) func() int {
		text := must(in.owned.ToJSON())
		return func() int {
			var read fieldpath.Set
			if err := read.FromJSON(bytes.NewReader(text)); err != nil || !read.Equals(in.owned) || !read.Difference(in.owned).Empty() {
				panic("FieldsV1 does not read back")
			}
			return len(text)
		}
	}},
	spelling("Set.String", (*input).pathBytes, func(in *input) int { return len(in.owned.String()) }),
	spelling("Set.Iterate and WithPrefix", (*input).fieldsV1Bytes, func(in *input) int {
		in.owned.Iterate(func(fieldpath.Path) {})
		read := in.owned.Copy()
		visit(read)
		read.Equals(in.owned)
		return in.fieldsV1Bytes()
	}),
	plain("algebra", func(in *input) {
		for _, other := range []*fieldpath.Set{in.bareOwned, in.owned.Leaves()} {
			in.owned.Union(other).Size()
			in.owned.Intersection(other).Empty()
			in.owned.Difference(other).Equals(in.owned)
			in.owned.RecursiveDifference(other).Copy()
		}
	}),
	plain("EnsureNamedFieldsAreMembers", func(in *input) { in.owned.EnsureNamedFieldsAreMembers(in.root.Schema, in.root.TypeRef) }),
	plain("filters", func(in *input) {
		var wildcards []any
		for range in.depth() + 8 {
			wildcards = append(wildcards, fieldpath.MatchAnyPathElement())
		}
		matchers := []*fieldpath.SetMatcher{fieldpath.MakePrefixMatcherOrDie(append(wildcards, fieldpath.MatchAnyPathElement())...)}
		fieldpath.NewIncludeMatcherFilter(matchers...).Filter(in.owned)
		fieldpath.NewExcludeSetFilter(in.bareOwned).Filter(in.owned)
	}),
	onPaths("a matcher for each path", func(paths []fieldpath.Path) {
		var matchers []*fieldpath.SetMatcher
		for _, path := range paths {
			parts := make([]any, len(path))
			for i := range path {
				parts[i] = path[i]
			}
			matchers = append(matchers, fieldpath.MakePrefixMatcherOrDie(parts...))
		}
		fieldpath.NewIncludeMatcherFilter(matchers...).Filter(fieldpath.NewSet(paths...))
	}),
	onPaths("NewSet and Has", func(paths []fieldpath.Path) {
		set := fieldpath.NewSet(paths...)
		for _, path := range paths {
			set.Has(path)
		}
	}),
	onPaths("Insert, and Intersection with each path", func(paths []fieldpath.Path) {
		set := inserted(paths)
		for _, path := range paths {
			set.Intersection(fieldpath.NewSet(path))
		}
	}),
	onPaths("Union with each path", func(paths []fieldpath.Path) {
		set := fieldpath.NewSet()
		for _, path := range paths {
			set = set.Union(fieldpath.NewSet(path))
		}
		set.Size()
	}),
	onPaths("paths and elements as text", func(paths []fieldpath.Path) {
		var byElement fieldpath.PathElementMap
		for _, path := range paths {
			must(fieldpath.ParsePath(fieldpath.FormatPath(path))).Compare(path)
			last := must(fieldpath.DeserializePathElement(must(fieldpath.SerializePathElement(path[len(path)-1]))))
			byElement.Insert(last, nil)
		}
	}),
}

func visit(set *fieldpath.Set) {
	set.Members.Iterate(func(fieldpath.PathElement) {})
	for element := range set.Children.All() {
		visit(set.WithPrefix(element))
	}
}
