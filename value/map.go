package value

import "github.com/fieldmerge/fieldmerge/internal/engine/datum"

// A Map is a Go map or a struct. A Value given to a callback is valid only
// until the callback returns; a callback returns false to stop early, which the
// method then returns too.
type Map interface {
	// Set stores val.Unstructured(). On reflected data it panics if the
	// field is unknown or has another type.
	Set(key string, val Value)
	Get(key string) (Value, bool)
	GetUsing(a Allocator, key string) (Value, bool)
	Has(key string) bool
	// Delete removes a field. On a struct it panics unless the field is a
	// pointer or is omitted when empty.
	Delete(key string)
	Equals(other Map) bool
	EqualsUsing(a Allocator, other Map) bool
	// Iterate visits a struct's fields by name, and a Go map's in any order.
	Iterate(func(key string, value Value) bool) bool
	IterateUsing(Allocator, func(key string, value Value) bool) bool
	Length() int
	Empty() bool
	// Zip is [MapZip] with the receiver on the left.
	Zip(other Map, order MapTraverseOrder, fn func(key string, lhs, rhs Value) bool) bool
	ZipUsing(a Allocator, other Map, order MapTraverseOrder, fn func(key string, lhs, rhs Value) bool) bool
}

// MapTraverseOrder is the order in which Zip visits keys.
type MapTraverseOrder int

const (
	// Unordered allows any order.
	Unordered = iota
	// LexicalKeyOrder sorts the keys.
	LexicalKeyOrder
)

type mapView view

func (m *mapView) Length() int                  { return m.Node.Size() }
func (m *mapView) Empty() bool                  { return !m.Node.HasFields() }
func (m *mapView) Has(key string) bool          { return !m.Node.Get(key).IsAbsent() }
func (m *mapView) Get(key string) (Value, bool) { return m.GetUsing(HeapAllocator, key) }
func (m *mapView) Equals(other Map) bool        { return MapEquals(m, other) }

func (m *mapView) EqualsUsing(_ Allocator, other Map) bool { return MapEquals(m, other) }

func (m *mapView) GetUsing(a Allocator, key string) (Value, bool) {
	child := m.Node.Get(key)
	if child.IsAbsent() {
		return nil, false
	}
	return newView(a, child, m.copyStorer(key, child)), true
}

func (m *mapView) Iterate(fn func(key string, value Value) bool) bool {
	return m.IterateUsing(HeapAllocator, fn)
}

func (m *mapView) IterateUsing(a Allocator, fn func(key string, value Value) bool) bool {
	current := a.allocate()
	defer a.Free(current)
	for key, child := range m.Node.Fields {
		*current = view{child.Parsed(), m.copyStorer(key, child)}
		if !fn(key, current) {
			return false
		}
	}
	return true
}

func (m *mapView) Zip(other Map, order MapTraverseOrder, fn func(key string, lhs, rhs Value) bool) bool {
	return m.ZipUsing(HeapAllocator, other, order, fn)
}

func (m *mapView) ZipUsing(a Allocator, other Map, order MapTraverseOrder, fn func(key string, lhs, rhs Value) bool) bool {
	return MapZipUsing(a, m, other, order, fn)
}

// MapZip calls fn once for each key of either map, with nil for the side that
// lacks it. Either map may be nil.
func MapZip(lhs, rhs Map, order MapTraverseOrder, fn func(key string, lhs, rhs Value) bool) bool {
	return MapZipUsing(HeapAllocator, lhs, rhs, order, fn)
}

// MapZipUsing is MapZip with an Allocator.
func MapZipUsing(a Allocator, lhs, rhs Map, order MapTraverseOrder, fn func(key string, lhs, rhs Value) bool) bool {
	zip := datum.Zip
	if order == LexicalKeyOrder {
		zip = datum.ZipSorted
	}
	left, right := a.allocate(), a.allocate()
	defer a.Free(left)
	defer a.Free(right)
	return zip(mapNode(lhs), mapNode(rhs), func(key string, l, r datum.Node) bool {
		return fn(key, zipSide(left, lhs, key, l), zipSide(right, rhs, key, r))
	})
}

// zipSide returns m's own Value for a field, in the spare view if it can.
func zipSide(spare *view, m Map, key string, child datum.Node) Value {
	if child.IsAbsent() {
		return nil
	}
	if own, ok := m.(*mapView); ok {
		*spare = view{child.Parsed(), own.copyStorer(key, child)}
		return spare
	}
	v, _ := m.Get(key)
	return v
}

func mapNode(m Map) datum.Node {
	if own, ok := m.(*mapView); ok {
		return own.Node
	}
	if m == nil {
		return datum.None()
	}
	return datum.Of(new(copier).copyMap(m))
}

// MapEquals reports whether two maps have equal fields. An implementation of
// Map can use it for its Equals.
func MapEquals(lhs, rhs Map) bool { return datum.Equal(mapNode(lhs), mapNode(rhs)) }

// MapEqualsUsing is MapEquals, which needs no Allocator.
func MapEqualsUsing(_ Allocator, lhs, rhs Map) bool { return MapEquals(lhs, rhs) }

// MapLess reports whether lhs sorts before rhs.
func MapLess(lhs, rhs Map) bool { return MapCompare(lhs, rhs) < 0 }

// MapCompare orders maps as sequences of fields sorted by name, a prefix first.
func MapCompare(lhs, rhs Map) int { return datum.Compare(mapNode(lhs), mapNode(rhs)) }

// MapCompareUsing is MapCompare, which needs no Allocator.
func MapCompareUsing(_ Allocator, lhs, rhs Map) int { return MapCompare(lhs, rhs) }
