package managedfields

import (
	"errors"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Ownership is an object with its managedFields turned inside out: from each
// field to its owners.
type Ownership struct {
	// Root is the whole object, less its managedFields.
	Root *Field
	// Entries are the sound entries. Owners point into this slice.
	Entries []Entry
	// Damaged lists the entries that could not be read.
	Damaged EntryErrors
	// Unmatched lists the claims to what the object does not hold. Each path
	// ends at its first missing element.
	Unmatched []Claim

	// whole is the object with its managedFields. Only [Owners] sets it and the catalog.
	whole   map[string]any
	catalog *openapi.Catalog
	// kind is nil if the catalog lacks it.
	kind *openapi.Kind
}

// Claim is a path in the set of one entry.
type Claim struct {
	Owner *Entry
	Path  fieldpath.Path
}

// Field is one place in an object: a field, a map's entry or a list's item.
type Field struct {
	// Element leads here from Parent. It is empty at the root. Items that have
	// no known key go by their index.
	Element fieldpath.PathElement
	// Value is the object's own value, not a copy.
	Value any
	// Owners hold this very path, or the atomic value that it lies in. To own a
	// container that is not atomic says nothing about its content.
	Owners []*Entry
	Parent *Field
	// Children are a map's entries by name, or a list's items in order.
	Children []*Field
	// Atomic marks a container that is owned as a whole.
	Atomic bool
	// System marks what nobody can own, such as kind and metadata.uid.
	System bool
	// Absent marks a path that is owned but not in the object. Only
	// [Ownership.Select] returns such fields.
	Absent bool

	typeHandle cursor.Handle
	// within is the atomic value that this field lies in, if any.
	within *Field
}

func (f *Field) typ() cursor.Type { return f.typeHandle.Type() }

// Owners finds the owners of each field in obj. It needs no schema,
// and catalog may be nil or lack the kind. Without one, a list's keys are
// inferred from the managers' paths, and an owned container in which nobody
// owns anything is taken to be atomic.
func Owners(obj map[string]any, catalog *openapi.Catalog) *Ownership {
	entries, err := Entries(obj)
	kind, _ := catalog.Lookup(object.APIVersion(obj), object.Kind(obj)) // No schema is needed.
	ownership := newOwnership(obj, entries, kind)
	ownership.whole, ownership.catalog = obj, catalog
	errors.As(err, &ownership.Damaged) // Entries has no other error.
	return ownership
}

func (o *Ownership) object() map[string]any {
	obj, _ := o.Root.Value.(map[string]any)
	return obj
}

func (o *Ownership) apiVersion() string { return object.APIVersion(o.object()) }

// lacks reports whether a version of the object's kind is removed, or may be.
func (o *Ownership) lacks(apiVersion string) bool {
	if o.kind == nil {
		return false
	}
	removed, known := o.catalog.Removed(o.kind, apiVersion)
	return removed || !known
}

// unmatchedOf returns the paths of an entry's claims to what the object lacks.
func (o *Ownership) unmatchedOf(entry *Entry) (paths []fieldpath.Path) {
	for _, claim := range o.Unmatched {
		if claim.Owner == entry {
			paths = append(paths, claim.Path)
		}
	}
	return paths
}

// Find returns the field at path, or nil. Of duplicates it returns the first.
func (o *Ownership) Find(path fieldpath.Path) *Field {
	field := o.Root
	for _, element := range path {
		field = field.child(element)
		if field == nil {
			return nil
		}
	}
	return field
}

func (f *Field) child(element fieldpath.PathElement) *Field {
	if _, isMap := f.Value.(map[string]any); isMap {
		at, found := slices.BinarySearchFunc(f.Children, element, func(child *Field, e fieldpath.PathElement) int {
			return child.Element.Compare(e)
		})
		if found {
			return f.Children[at]
		}
		return nil
	}
	for i, child := range f.Children {
		if child.Element.Equals(element) || element.Index != nil && *element.Index == i {
			return child
		}
	}
	return nil
}

// Path returns the path from the root to f.
func (f *Field) Path() fieldpath.Path {
	depth := 0
	for above := f.Parent; above != nil; above = above.Parent {
		depth++
	}
	path := make(fieldpath.Path, depth)
	for ; f.Parent != nil; f = f.Parent {
		depth--
		path[depth] = f.Element
	}
	return path
}

// Within returns the atomic value that f is a part of, or nil.
func (f *Field) Within() *Field { return f.within }

// AllOwners returns everyone who owns f or a part of it.
func (f *Field) AllOwners() (owners []*Entry) {
	f.walk(func(part *Field) bool {
		for _, owner := range part.Owners {
			if !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
		return !part.Atomic
	})
	return owners
}

// isUnit reports whether f is a unit of ownership: a path that somebody holds,
// or a value without parts that somebody could hold.
func (f *Field) isUnit() bool {
	return f.within == nil && !f.System && (len(f.Owners) > 0 || len(f.Children) == 0 || f.Atomic)
}

// walk visits f and what lies below it, parents first, except below a field
// for which visit returns false.
func (f *Field) walk(visit func(*Field) bool) {
	if visit(f) {
		for _, child := range f.Children {
			child.walk(visit)
		}
	}
}

// members returns the owner's paths that equal or extend the claim's.
func (c Claim) members() []fieldpath.Path {
	var paths []fieldpath.Path
	owned := cursor.Owned{Inside: c.Owner.Fields}.AtPath(c.Path)
	if owned.Itself {
		paths = append(paths, c.Path)
	}
	if owned.Inside != nil {
		owned.Inside.Iterate(func(rest fieldpath.Path) { paths = append(paths, slices.Concat(c.Path, rest)) })
	}
	return paths
}
