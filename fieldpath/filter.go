package fieldpath

// A Filter takes paths out of sets.
type Filter interface {
	// Filter returns the paths that pass. It leaves its argument as it is.
	Filter(*Set) *Set
}

// NewExcludeSetFilter returns a filter that drops the paths in exclude, and all
// that continue them.
func NewExcludeSetFilter(exclude *Set) Filter { return excludeFilter{exclude} }

// NewExcludeFilterSetMap returns an exclude filter for each version's set.
func NewExcludeFilterSetMap(resetFields map[APIVersion]*Set) map[APIVersion]Filter {
	filters := make(map[APIVersion]Filter, len(resetFields))
	for version, set := range resetFields {
		filters[version] = NewExcludeSetFilter(set)
	}
	return filters
}

type excludeFilter struct{ excluded *Set }

func (f excludeFilter) Filter(set *Set) *Set { return set.RecursiveDifference(f.excluded) }

// NewIncludeMatcherFilter returns a filter that keeps what the merge of the
// matchers matches. With no matcher it keeps everything.
func NewIncludeMatcherFilter(matchers ...*SetMatcher) Filter {
	if len(matchers) == 0 {
		return includeFilter{MatchAnySet()}
	}
	return includeFilter{mergeAll(matchers)}
}

// mergeAll goes by halves, since each merge copies both sides.
func mergeAll(matchers []*SetMatcher) *SetMatcher {
	if len(matchers) == 1 {
		return matchers[0]
	}
	half := len(matchers) / 2
	return mergeAll(matchers[:half]).Merge(mergeAll(matchers[half:]))
}

type includeFilter struct{ matcher *SetMatcher }

func (f includeFilter) Filter(set *Set) *Set { return set.FilterIncludeMatches(f.matcher) }
