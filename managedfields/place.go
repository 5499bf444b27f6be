package managedfields

import (
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// serverMetadata names the fields of metadata that the server sets.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp",
	"deletionTimestamp", "deletionGracePeriodSeconds", "selfLink", "managedFields",
}

// setCursor is one node of one entry's set.
type setCursor struct {
	owner   *Entry
	parent  *setCursor
	element fieldpath.PathElement
	member  bool
	// below is nil if no path goes on from here.
	below *fieldpath.Set
}

func (c *setCursor) children() []*setCursor {
	var children []*setCursor
	c.below.Members.Iterate(func(element fieldpath.PathElement) {
		below, _ := c.below.Children.Get(element)
		children = append(children, &setCursor{owner: c.owner, parent: c, element: element, member: true, below: below})
	})
	c.below.Children.Iterate(func(element fieldpath.PathElement) {
		if !c.below.Members.Has(element) {
			below, _ := c.below.Children.Get(element)
			children = append(children, &setCursor{owner: c.owner, parent: c, element: element, below: below})
		}
	})
	return children
}

func (c *setCursor) claim() Claim {
	claim := Claim{Owner: c.owner}
	for ; c.parent != nil; c = c.parent {
		claim.Path = append(claim.Path, c.element)
	}
	slices.Reverse(claim.Path)
	return claim
}

// placer walks an object and the sets of all its entries together.
type placer struct {
	apiVersion string
	// deduced types are guesses, which paths that lead inside a list outweigh.
	deduced   bool
	unmatched []Claim
}

// rootType is the type of a whole object. It is zero if the kind is unknown.
type rootType struct {
	locate.Type
	deduced bool
}

func typeOfObject(object map[string]any, catalog *openapi.Catalog) rootType {
	kind, err := catalog.Lookup(tree.String(object, "apiVersion"), tree.String(object, "kind"))
	if err != nil {
		return rootType{}
	}
	return rootType{locate.TypeOf(kind.Type), kind.Source == openapi.SourceDeduced}
}

func (o *Ownership) place(object map[string]any, root rootType) {
	cursors := make([]*setCursor, len(o.Entries))
	for i := range o.Entries {
		cursors[i] = &setCursor{owner: &o.Entries[i], below: o.Entries[i].Fields}
	}
	o.Root = &Field{Value: withoutManagedFields(object), System: true, typ: root.Type}
	p := placer{apiVersion: tree.String(object, "apiVersion"), deduced: root.deduced}
	p.place(o.Root, cursors)
	o.Unmatched = p.unmatched
}

// withoutMetadata returns a copy that lacks the named metadata, and shares all else.
func withoutMetadata(object map[string]any, names ...string) map[string]any {
	if metadata := tree.Map(object, "metadata"); metadata != nil {
		object, metadata = maps.Clone(object), maps.Clone(metadata)
		for _, name := range names {
			delete(metadata, name)
		}
		object["metadata"] = metadata
	}
	return object
}

// place fills in field, at which the cursors stand, and all that is below it.
func (p *placer) place(field *Field, cursors []*setCursor) {
	// An owner of a part of what has become atomic owns the whole.
	atomic, _ := field.typ.Atomic(field.Value)
	atomic = atomic && !p.deduced
	var inner []*setCursor
	for _, cursor := range cursors {
		if (cursor.member || atomic) && !slices.Contains(field.Owners, cursor.owner) {
			field.Owners = append(field.Owners, cursor.owner)
		}
		if cursor.below != nil && !atomic {
			inner = append(inner, cursor.children()...)
		}
	}
	field.Atomic = len(inner) == 0 && field.within == nil && !field.System && (field.Atomic || seemsAtomic(field))

	var byChild [][]*setCursor
	switch container := field.Value.(type) {
	case map[string]any:
		byChild = p.placeFields(field, container, inner)
	case []any:
		byChild = p.placeItems(field, container, inner)
	default:
		field.Atomic = false
		for _, cursor := range inner {
			p.unmatched = append(p.unmatched, cursor.claim())
		}
	}
	for i, child := range field.Children {
		p.place(child, byChild[i])
	}
}

func seemsAtomic(field *Field) bool {
	if atomic, known := field.typ.Atomic(field.Value); known {
		return atomic
	}
	_, isList := field.Value.([]any)
	return isList || len(field.Owners) > 0
}

func (f *Field) makeChildren(count int) {
	block := make([]Field, count)
	f.Children = make([]*Field, count)
	for i := range block {
		child := &block[i]
		child.Parent, child.within = f, f.within
		if f.Atomic {
			child.within = f
		}
		if child.within != nil {
			child.Owners = f.Owners
		}
		f.Children[i] = child
	}
}

func (p *placer) placeFields(field *Field, fields map[string]any, cursors []*setCursor) [][]*setCursor {
	names := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(names)
	field.makeChildren(len(names))
	for i, child := range field.Children {
		child.Element.FieldName, child.Value, child.typ = &names[i], fields[names[i]], field.typ.Field(names[i])
		child.System = field.System && isSystemField(field, names[i])
	}
	byChild := make([][]*setCursor, len(names))
	for _, cursor := range cursors {
		if name := cursor.element.FieldName; name != nil {
			if at, found := slices.BinarySearch(names, *name); found {
				byChild[at] = append(byChild[at], cursor)
				continue
			}
		}
		p.unmatched = append(p.unmatched, cursor.claim())
	}
	return byChild
}

func isSystemField(parent *Field, name string) bool {
	if parent.Parent == nil {
		return name == "apiVersion" || name == "kind" || name == "metadata"
	}
	return name == "name" || name == "namespace" || slices.Contains(serverMetadata, name)
}

func (p *placer) placeItems(field *Field, items []any, cursors []*setCursor) [][]*setCursor {
	field.makeChildren(len(items))
	itemType := field.typ.Item()
	for i, child := range field.Children {
		child.Value, child.typ = items[i], itemType
	}
	byChild := make([][]*setCursor, len(items))
	for n, group := range p.byVersion(cursors) {
		listType := field.typ
		if len(group) > 0 && group[0].owner.APIVersion != p.apiVersion && !fitsKeys(group, listType) {
			listType = locate.Type{}
		}
		claims := make([]locate.Claim, len(group))
		for i, cursor := range group {
			claims[i] = locate.Claim{Element: cursor.element, Below: cursor.below}
		}
		matches := locate.Items(items, claims, listType)
		if n == 0 {
			for i, element := range locate.Identify(items, claims, matches, field.typ) {
				field.Children[i].Element = element
			}
		}
		for i, indexes := range matches {
			if len(indexes) == 0 {
				p.unmatched = append(p.unmatched, group[i].claim())
			}
			for _, index := range indexes {
				byChild[index] = append(byChild[index], group[i])
				field.Children[index].Atomic = len(indexes) > 1 // duplicates are owned whole
			}
		}
	}
	return byChild
}

// byVersion groups cursors by API version, as each version may key a list in
// its own way. The object's version comes first, and there is always a group.
func (p *placer) byVersion(cursors []*setCursor) [][]*setCursor {
	groups := [][]*setCursor{nil}
	versions := []string{p.apiVersion}
	for _, cursor := range cursors {
		at := slices.Index(versions, cursor.owner.APIVersion)
		if at < 0 {
			at = len(groups)
			groups, versions = append(groups, nil), append(versions, cursor.owner.APIVersion)
		}
		groups[at] = append(groups[at], cursor)
	}
	if len(groups) > 1 && len(groups[0]) == 0 {
		return groups[1:]
	}
	return groups
}

// fitsKeys reports whether the cursors name items by exactly the list's keys.
func fitsKeys(cursors []*setCursor, list locate.Type) bool {
	keys := list.Keys()
	for _, cursor := range cursors {
		key := cursor.element.Key
		if key == nil || len(*key) != len(keys) {
			return false
		}
		for i, field := range *key {
			if field.Name != keys[i] {
				return false
			}
		}
	}
	return true
}

func withoutManagedFields(object map[string]any) map[string]any {
	return withoutMetadata(object, "managedFields")
}
