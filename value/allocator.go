package value

import "github.com/fieldmerge/fieldmerge/internal/engine/datum"

// An Allocator supplies the small objects that the Using methods return.
type Allocator interface {
	// Free takes back a Value, Map, List or ListRange that a Using method
	// returned. It must not be used again.
	Free(any)

	allocate() *view
}

// HeapAllocator leaves everything to the garbage collector. The methods that
// take no Allocator use it.
var HeapAllocator = &heapAllocator{}

type heapAllocator struct{}

func (*heapAllocator) Free(any)        {}
func (*heapAllocator) allocate() *view { return new(view) }

// NewFreelistAllocator returns an Allocator that reuses what it is given back.
// It is for one goroutine at a time.
func NewFreelistAllocator() Allocator {
	return new(freelist)
}

const maxFree = 1000

type freelist struct{ free []*view }

func (f *freelist) Free(object any) {
	var v *view
	switch object := object.(type) {
	case *view:
		v = object
	case *mapView:
		v = (*view)(object)
	case *listView:
		v = (*view)(object)
	}
	if v != nil && len(f.free) < maxFree {
		f.free = append(f.free, v)
	}
}

func (f *freelist) allocate() *view {
	if len(f.free) == 0 {
		return new(view)
	}
	v := f.free[len(f.free)-1]
	f.free = f.free[:len(f.free)-1]
	return v
}

func newView(a Allocator, node datum.Node, storeCopy func()) *view {
	v := a.allocate()
	*v = view{node.Parsed(), storeCopy}
	return v
}
