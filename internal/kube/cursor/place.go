package cursor

import (
	"iter"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Place is one value in an object, with its type. A walk starts from a Place
// that has only those two. Paths are worked out only when they are asked for.
type Place struct {
	Value  any
	Type   Type
	Parent *Place
	// Name is that of a map's field, and Index that of a list's item.
	Name  string
	Index int
	// ByIndex may be set on an item whose key would not help a reader find it.
	ByIndex bool
}

// Children yields the fields of a map by name, or the items of a list in order.
// A container that its type does not allow has none.
func (p *Place) Children() iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		if fields, isMap := p.Value.(map[string]any); isMap && p.Type.Map != nil {
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				if !yield(p.Field(name)) {
					return
				}
			}
		}
		if p.Type.List != nil {
			p.Items()(yield)
		}
	}
}

// Containers yields the maps and lists among the Children, in no order. To save
// allocations each is put into the same place, so a caller may keep none.
func (p *Place) Containers(into *Place) iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		switch v := p.Value.(type) {
		case map[string]any:
			for name, item := range v {
				if p.Type.Map != nil && object.IsContainer(item) {
					if *into = (Place{Value: item, Type: p.Type.Field(name), Parent: p, Name: name}); !yield(into) {
						return
					}
				}
			}
		case []any:
			itemType := p.Type.Item()
			for i, item := range v {
				if p.Type.List != nil && object.IsContainer(item) {
					if *into = (Place{Value: item, Type: itemType, Parent: p, Index: i}); !yield(into) {
						return
					}
				}
			}
		}
	}
}

// Items yields the items of a list, whatever its type.
func (p *Place) Items() iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		items, _ := p.Value.([]any)
		for i, item := range items {
			if !yield(&Place{Value: item, Type: p.Type.Item(), Parent: p, Index: i}) {
				return
			}
		}
	}
}

// Field returns the place of a map's field. Its value is nil if it is absent.
func (p *Place) Field(name string) *Place {
	fields, _ := p.Value.(map[string]any)
	return &Place{Value: fields[name], Type: p.Type.Field(name), Parent: p, Name: name}
}

// AtomicAround returns the outermost value around the place that is replaced as a whole, or nil.
func (p *Place) AtomicAround() (outermost *Place) {
	for above := p.Parent; above != nil; above = above.Parent {
		if atomic, _ := above.Type.Atomic(above.Value); atomic {
			outermost = above
		}
	}
	return outermost
}

// IsUndeclared reports whether this is a field that its struct does not have.
func (p *Place) IsUndeclared() bool { return !p.isItem() && p.Parent.Type.Refuses(p.Name) }

func (p *Place) isItem() bool {
	_, inList := p.Parent.Value.([]any)
	return inList
}

// Path names list items by their keys where they have any, else by index.
func (p *Place) Path() fieldpath.Path { return p.path(false) }

// IndexedPath names every list item by its index.
func (p *Place) IndexedPath() fieldpath.Path { return p.path(true) }

func (p *Place) path(byIndex bool) (path fieldpath.Path) {
	for ; p.Parent != nil; p = p.Parent {
		switch {
		case !p.isItem():
			path = append(path, fieldpath.FieldNameElement(p.Name))
		case byIndex || p.ByIndex:
			path = append(path, fieldpath.IndexElement(p.Index))
		default:
			path = append(path, p.Parent.Type.ElementOf(p.Value, p.Index))
		}
	}
	slices.Reverse(path)
	return path
}
