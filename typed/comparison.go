package typed

import (
	"fmt"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// A Comparison is the result of [TypedValue.Compare]. A container that comes or
// goes is listed with everything in it. The sets are disjoint, except that an
// item which is repeated on one side only is both added and removed.
type Comparison struct {
	// Removed are the paths that only the left side has.
	Removed *fieldpath.Set
	// Modified are the scalars and atomic containers that differ.
	Modified *fieldpath.Set
	// Added are the paths that only the right side has.
	Added *fieldpath.Set
}

// IsSame reports whether no path changed.
func (c *Comparison) IsSame() bool {
	return c.Removed.Empty() && c.Modified.Empty() && c.Added.Empty()
}

// String lists the changed paths.
func (c *Comparison) String() string {
	var text strings.Builder
	section := func(title string, set *fieldpath.Set) {
		if !set.Empty() {
			fmt.Fprintf(&text, "- %s Fields:\n%s\n", title, set)
		}
	}
	section("Modified", c.Modified)
	section("Added", c.Added)
	section("Removed", c.Removed)
	return text.String()
}

// ExcludeFields drops these paths, and all that continue them, from c. It returns c.
func (c *Comparison) ExcludeFields(fields *fieldpath.Set) *Comparison {
	if fields.Empty() {
		return c
	}
	return c.FilterFields(fieldpath.NewExcludeSetFilter(fields))
}

// FilterFields passes the sets of c through the filter, if there is one. It returns c.
func (c *Comparison) FilterFields(filter fieldpath.Filter) *Comparison {
	if filter != nil {
		c.Modified, c.Added, c.Removed = filter.Filter(c.Modified), filter.Filter(c.Added), filter.Filter(c.Removed)
	}
	return c
}
