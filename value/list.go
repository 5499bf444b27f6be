package value

import (
	"cmp"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

// A List is a sequence of values.
type List interface {
	Length() int
	// At panics if the index is out of range.
	At(int) Value
	AtUsing(Allocator, int) Value
	Range() ListRange
	RangeUsing(Allocator) ListRange
	Equals(List) bool
	EqualsUsing(Allocator, List) bool
}

// A ListRange is one pass over a List.
type ListRange interface {
	// Next moves to the next item, and reports whether there is one.
	Next() bool
	// Item returns the current item, and panics if there is none. The Value
	// is valid until Item is called again.
	Item() (index int, value Value)
}

// EmptyRange is the ListRange of an empty list.
var EmptyRange = &emptyRange{}

type emptyRange struct{}

func (*emptyRange) Next() bool         { return false }
func (*emptyRange) Item() (int, Value) { panic("Item called on an empty ListRange") }

type listView view

func (l *listView) Length() int            { return l.Node.Len() }
func (l *listView) At(i int) Value         { return l.AtUsing(HeapAllocator, i) }
func (l *listView) Range() ListRange       { return l.RangeUsing(HeapAllocator) }
func (l *listView) Equals(other List) bool { return l.EqualsUsing(HeapAllocator, other) }

func (l *listView) AtUsing(a Allocator, i int) Value {
	item := l.item(i)
	return newView(a, item.Node, item.StoreCopy)
}

func (l *listView) item(i int) view {
	list, child := l.Node, l.Node.At(i).Parsed()
	if _, ok := writableInPlace(child); !ok {
		return view{Node: child}
	}
	return view{child, (*view)(l).partStorer(child, func() datum.Node { return list.At(i) })}
}

func (l *listView) RangeUsing(Allocator) ListRange {
	if l.Length() == 0 {
		return EmptyRange
	}
	return &listRange{list: *l, index: -1}
}

func (l *listView) EqualsUsing(a Allocator, other List) bool {
	if own, ok := other.(*listView); ok {
		return datum.Equal(l.Node, own.Node)
	}
	return ListEqualsUsing(a, l, other)
}

type listRange struct {
	list  listView
	index int
	item  view
}

func (r *listRange) Next() bool {
	r.index++
	return r.index < r.list.Length()
}

func (r *listRange) Item() (int, Value) {
	r.item = r.list.item(r.index)
	return r.index, &r.item
}

// ListEquals compares two lists item by item. An implementation of List can
// use it for its Equals.
func ListEquals(lhs, rhs List) bool { return ListEqualsUsing(HeapAllocator, lhs, rhs) }

// ListEqualsUsing is ListEquals with an Allocator.
func ListEqualsUsing(a Allocator, lhs, rhs List) bool {
	return lhs.Length() == rhs.Length() && firstDifference(a, lhs, rhs, func(l, r Value) int {
		if Equals(l, r) {
			return 0
		}
		return 1
	}) == 0
}

// ListLess reports whether lhs sorts before rhs.
func ListLess(lhs, rhs List) bool { return ListCompare(lhs, rhs) < 0 }

// ListCompare orders lists item by item, a prefix first.
func ListCompare(lhs, rhs List) int { return ListCompareUsing(HeapAllocator, lhs, rhs) }

// ListCompareUsing is ListCompare with an Allocator.
func ListCompareUsing(a Allocator, lhs, rhs List) int {
	return cmp.Or(firstDifference(a, lhs, rhs, Compare), cmp.Compare(lhs.Length(), rhs.Length()))
}

func firstDifference(a Allocator, lhs, rhs List, compare func(l, r Value) int) int {
	for i := range min(lhs.Length(), rhs.Length()) {
		l, r := lhs.AtUsing(a, i), rhs.AtUsing(a, i)
		order := compare(l, r)
		a.Free(l)
		a.Free(r)
		if order != 0 {
			return order
		}
	}
	return 0
}
