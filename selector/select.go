package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resources describes a choice of resources. The zero value selects every
// resource once.
type Resources struct {
	// Terms is a comma-separated list of terms, such as "deploy,svc" or "all".
	// Empty means every resource.
	Terms string
	// AllVersions selects every served version where a term names none.
	AllVersions bool
	// Predicate, if set, replaces the version rule: it is called once for each
	// served version of each resource that Terms name, and decides alone.
	Predicate func(Resource) bool
}

// Select returns the resources that s means, each once, in the order of its
// terms. A term that means nothing gives a [*NoMatchError].
func (c Catalog) Select(s Resources) ([]Resource, error) {
	var selected, defaults Catalog
	pinned := map[schema.GroupResource]bool{}
	for text := range strings.SplitSeq(cmp.Or(s.Terms, "*"), ",") {
		text = strings.TrimSpace(text)
		if text == "" {
			return nil, fmt.Errorf("empty resource type in %q", s.Terms)
		}
		found, namesVersion := c.resolve(strings.ToLower(text))
		switch {
		case len(found) == 0 && s.Terms != "":
			return nil, c.noMatch(text)
		case namesVersion:
			for _, r := range found {
				pinned[r.GroupResource()] = true
			}
		case !s.AllVersions && s.Predicate == nil:
			found = found.mostPreferred()
			defaults = append(defaults, found...)
		}
		selected = append(selected, found...)
	}
	selected = selected.withoutOverruled(defaults, pinned)
	if s.Predicate != nil {
		selected = selected.filter(s.Predicate)
	}
	return selected, nil
}

// withoutOverruled removes repeats, and the default version of a resource for
// which another term names a version.
func (c Catalog) withoutOverruled(defaults Catalog, pinned map[schema.GroupResource]bool) Catalog {
	named := map[string]int{}
	for _, r := range c {
		named[r.String()]++
	}
	for _, r := range defaults {
		if pinned[r.GroupResource()] {
			named[r.String()]--
		}
	}
	return c.filter(func(r Resource) bool {
		keep := named[r.String()] > 0
		delete(named, r.String())
		return keep
	})
}

func (c Catalog) mostPreferred() Catalog {
	var best Catalog
	index := map[schema.GroupResource]int{}
	for _, r := range c {
		if i, seen := index[r.GroupResource()]; !seen {
			index[r.GroupResource()] = len(best)
			best = append(best, r)
		} else if r.Preferred {
			best[i] = r
		}
	}
	return best
}

// resolve returns every served version of what a lower-case term names. Dots
// part groups too, so the readings of a term are tried from the most exact.
func (c Catalog) resolve(term string) (found Catalog, namesVersion bool) {
	name, suffix, qualified := strings.Cut(term, ".")
	if !qualified {
		found = c.named(name)
	} else {
		version, group, hasGroup := strings.Cut(suffix, ".")
		atVersion := c.filter(func(r Resource) bool { return r.Version == version })
		if hasGroup {
			found = atVersion.namedIn(name, group)
		} else {
			found = atVersion.named(name)
		}
		if len(found) > 0 {
			return found, true
		}
		found = c.namedIn(name, suffix)
	}
	if len(found) == 0 {
		found = c.filter(func(r Resource) bool { return groupName(r.Group) == term })
	}
	return found, false
}

// namedIn looks in the group of that name, then in those that start with it.
func (c Catalog) namedIn(name, group string) Catalog {
	found := c.filter(func(r Resource) bool { return groupName(r.Group) == groupName(group) }).named(name)
	if len(found) > 0 || group == "" {
		return found
	}
	return c.filter(func(r Resource) bool { return strings.HasPrefix(r.Group, group) }).named(name)
}

func (c Catalog) named(name string) Catalog {
	if name == "*" {
		return c
	}
	is := func(text string) bool { return text != "" && strings.EqualFold(text, name) }
	if members := c.filter(func(r Resource) bool { return slices.ContainsFunc(r.Categories, is) }); len(members) > 0 {
		return members
	}
	first := slices.IndexFunc(c, func(r Resource) bool { return is(r.Plural) || is(r.Singular) || is(r.Kind) })
	if first < 0 {
		first = slices.IndexFunc(c, func(r Resource) bool { return slices.ContainsFunc(r.ShortNames, is) })
	}
	if first < 0 {
		return nil
	}
	return c.filter(func(r Resource) bool { return r.GroupResource() == c[first].GroupResource() })
}
