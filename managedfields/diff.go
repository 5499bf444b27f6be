package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/value"
)

// DifferenceType tells how a field differs.
type DifferenceType string

const (
	// DifferenceAdded is a field that only the new object has.
	DifferenceAdded DifferenceType = "added"
	// DifferenceRemoved is a field that only the old object has.
	DifferenceRemoved DifferenceType = "removed"
	// DifferenceModified is a field with another value.
	DifferenceModified DifferenceType = "modified"
	// DifferenceReordered is a list whose common items stand in another order.
	DifferenceReordered DifferenceType = "reordered"
)

// Difference is one change between two objects. Old is nil for an added field
// and New for a removed one; what lies inside those is not listed again.
type Difference struct {
	Type     DifferenceType
	Old, New *Field
}

// Path returns where the difference is.
func (d Difference) Path() fieldpath.Path {
	if d.New != nil {
		return d.New.Path()
	}
	return d.Old.Path()
}

// DiffOptions tune [Diff].
type DiffOptions struct {
	// Catalog gives list keys and tells quantities. It may be nil; see [Owners].
	Catalog *openapi.Catalog
	// IgnoreManagers hides the changes to fields that, in either object, these
	// managers own and no other.
	IgnoreManagers []string
}

// Diff compares two states of an object. It matches list items by their keys,
// takes equal quantities such as 1 and 1000m for equal, and leaves out
// managedFields and the other metadata that the server sets. A nil object is
// one that does not exist, and gives one difference, at the root.
func Diff(before, after map[string]any, options DiffOptions) []Difference {
	root := func(object map[string]any) *Field {
		if object == nil {
			return nil
		}
		field := Owners(object, options.Catalog).Root
		field.Value = withoutMetadata(object, serverMetadata...)
		return field
	}
	d := differ{ignored: options.IgnoreManagers}
	d.compare(root(before), root(after))
	return d.differences
}

type differ struct {
	ignored     []string
	differences []Difference
}

func (d *differ) compare(before, after *Field) {
	switch {
	case before == nil && after == nil:
	case before == nil:
		d.report(Difference{Type: DifferenceAdded, New: after})
	case after == nil:
		d.report(Difference{Type: DifferenceRemoved, Old: before})
	case holds[map[string]any](before) && holds[map[string]any](after):
		d.compareFields(before, after)
	case holds[[]any](before) && holds[[]any](after):
		d.compareItems(before, after)
	case !equalScalars(before, after):
		d.report(Difference{Type: DifferenceModified, Old: before, New: after})
	}
}

func holds[T any](field *Field) bool {
	_, ok := field.Value.(T)
	return ok
}

func equalScalars(a, b *Field) bool {
	return value.Equals(value.NewValueInterface(a.Value), value.NewValueInterface(b.Value)) ||
		isQuantity(b) && equalQuantities(a.Value, b.Value)
}

func (d *differ) report(difference Difference) {
	if !d.ignores(difference.Old) && !d.ignores(difference.New) {
		d.differences = append(d.differences, difference)
	}
}

// ignores reports whether only ignored managers own field and its content. What
// nobody owns inside, such as a default, comes and goes with the rest.
func (d *differ) ignores(field *Field) bool {
	if field == nil || field.Parent == nil || len(d.ignored) == 0 {
		return false
	}
	var ignored, other bool
	field.walk(func(part *Field) bool {
		for _, owner := range part.Owners {
			if slices.Contains(d.ignored, owner.Manager) {
				ignored = true
			} else {
				other = true
			}
		}
		return !other
	})
	return ignored && !other
}

func (d *differ) compareFields(before, after *Field) {
	left, right := before.Children, after.Children
	for len(left) > 0 || len(right) > 0 {
		var a, b *Field
		switch {
		case len(right) == 0 || len(left) > 0 && left[0].Element.Less(right[0].Element):
			a, left = left[0], left[1:]
		case len(left) == 0 || right[0].Element.Less(left[0].Element):
			b, right = right[0], right[1:]
		default:
			a, b, left, right = left[0], right[0], left[1:], right[1:]
		}
		if !isServerMetadata(a) && !isServerMetadata(b) {
			d.compare(a, b)
		}
	}
}

func isServerMetadata(field *Field) bool {
	return field != nil && field.System && field.Parent.Parent != nil
}

func (d *differ) compareItems(before, after *Field) {
	partners := pairItems(before.Children, after.Children)
	paired := make([]bool, len(before.Children))
	last, reordered := -1, false
	for _, partner := range partners {
		if partner >= 0 {
			paired[partner], reordered, last = true, reordered || partner < last, partner
		}
	}
	if reordered {
		d.report(Difference{Type: DifferenceReordered, Old: before, New: after})
	}
	for i, item := range before.Children {
		if !paired[i] {
			d.compare(item, nil)
		}
	}
	for i, item := range after.Children {
		if partners[i] < 0 {
			d.compare(nil, item)
		} else {
			d.compare(before.Children[partners[i]], item)
		}
	}
}

// pairItems returns for each new item the index of its old self, or -1. Items
// pair by key. Those without one pair with an equal item, and otherwise with the
// unpaired item that follows the same neighbour.
func pairItems(before, after []*Field) []int {
	partners := make([]int, len(after))
	if len(before) == 1 && len(after) == 1 && before[0].Element.Equals(after[0].Element) {
		return partners // spares deeply nested lists the cost of an identity at every level
	}
	byContent := slices.ContainsFunc(before, isIndexed) && !slices.ContainsFunc(after, isIndexed) ||
		slices.ContainsFunc(after, isIndexed) && !slices.ContainsFunc(before, isIndexed)
	identity := func(item *Field) string {
		if byContent || isIndexed(item) {
			return locate.ID(fieldpath.ValueElement(value.NewValueInterface(item.Value)))
		}
		return locate.ID(item.Element)
	}
	waiting := make(map[string][]int, len(before))
	for i, item := range before {
		id := identity(item)
		waiting[id] = append(waiting[id], i)
	}
	taken := make([]bool, len(before))
	for i, item := range after {
		partners[i] = -1
		if id := identity(item); len(waiting[id]) > 0 {
			partners[i], waiting[id] = waiting[id][0], waiting[id][1:]
			taken[partners[i]] = true
		}
	}
	next := 0
	for i, item := range after {
		if partners[i] < 0 && next < len(before) && !taken[next] && (isIndexed(item) || isIndexed(before[next])) {
			partners[i], taken[next] = next, true
		}
		if partners[i] >= 0 {
			next = partners[i] + 1
		}
	}
	return partners
}

func isIndexed(item *Field) bool { return item.Element.Index != nil }
