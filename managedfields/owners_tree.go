package managedfields

import (
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// newOwnership builds the tree of obj's fields, with the given entries as its
// managedFields. kind may be nil.
func newOwnership(obj map[string]any, entries []Entry, kind *openapi.Kind) *Ownership {
	root := &Field{Value: object.WithoutManagedFields(obj), System: true}
	b := treeBuilder{apiVersion: object.APIVersion(obj)}
	if kind != nil {
		root.typ, b.deduced = cursor.TypeOf(kind.Type, nil), kind.Source == openapi.SourceDeduced
	}
	nodes := make([]*setNode, len(entries))
	for i := range entries {
		nodes[i] = &setNode{owner: &entries[i]}
		nodes[i].Inside = entries[i].Fields
	}
	b.build(root, nodes)
	return &Ownership{Root: root, Entries: entries, Unmatched: b.unmatched, kind: kind}
}

// setNode is one node of one entry's set.
type setNode struct {
	cursor.Mention
	owner  *Entry
	parent *setNode
}

// treeBuilder walks an object and the sets of all its entries together.
type treeBuilder struct {
	apiVersion string
	// deduced types are guesses, so paths that lead inside a list outweigh them.
	deduced   bool
	unmatched []Claim
}

func (b *treeBuilder) noteUnmatched(node *setNode) {
	claim := Claim{Owner: node.owner}
	for ; node.parent != nil; node = node.parent {
		claim.Path = append(claim.Path, node.Element)
	}
	slices.Reverse(claim.Path)
	b.unmatched = append(b.unmatched, claim)
}

// build fills in field, which the nodes name, and all that is below it.
func (b *treeBuilder) build(field *Field, nodes []*setNode) {
	// An owner of a part of what has become atomic owns the whole.
	atomic, _ := field.typ.Atomic(field.Value)
	atomic = atomic && !b.deduced
	var inner []*setNode
	for _, node := range nodes {
		if (node.Itself || atomic) && !slices.Contains(field.Owners, node.owner) {
			field.Owners = append(field.Owners, node.owner)
		}
		if atomic {
			continue
		}
		for element, owned := range node.Children() {
			inner = append(inner, &setNode{Mention: cursor.Mention{Element: element, Owned: owned}, owner: node.owner, parent: node})
		}
	}
	field.Atomic = len(inner) == 0 && field.within == nil && !field.System && (field.Atomic || seemsAtomic(field))

	var byChild [][]*setNode
	switch container := field.Value.(type) {
	case map[string]any:
		byChild = b.addFields(field, container, inner)
	case []any:
		byChild = b.addItems(field, container, inner)
	default:
		field.Atomic = false
		for _, node := range inner {
			b.noteUnmatched(node)
		}
	}
	for i, child := range field.Children {
		b.build(child, byChild[i])
	}
}

func seemsAtomic(field *Field) bool {
	if atomic, known := field.typ.Atomic(field.Value); known {
		return atomic
	}
	return holds[[]any](field) || len(field.Owners) > 0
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

// addFields gives a map its children, and returns the nodes that name each.
func (b *treeBuilder) addFields(field *Field, fields map[string]any, nodes []*setNode) [][]*setNode {
	names := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(names)
	field.makeChildren(len(names))
	isSystem := object.IsSystemMetadata
	if field.Parent == nil {
		isSystem = object.IsEnvelope
	}
	for i, child := range field.Children {
		child.Element.FieldName, child.Value, child.typ = &names[i], fields[names[i]], field.typ.Field(names[i])
		child.System = field.System && isSystem(names[i])
	}
	byChild := make([][]*setNode, len(names))
	for _, node := range nodes {
		if name := node.Element.FieldName; name != nil {
			if at, found := slices.BinarySearch(names, *name); found {
				byChild[at] = append(byChild[at], node)
				continue
			}
		}
		b.noteUnmatched(node)
	}
	return byChild
}

// addItems gives a list its children, and returns the nodes that name each.
func (b *treeBuilder) addItems(field *Field, items []any, nodes []*setNode) [][]*setNode {
	field.makeChildren(len(items))
	itemType := field.typ.Item()
	for i, child := range field.Children {
		child.Value, child.typ = items[i], itemType
	}
	byChild := make([][]*setNode, len(items))
	for n, group := range b.byVersion(nodes) {
		listType := field.typ
		mentions := make([]cursor.Mention, len(group))
		for i, node := range group {
			mentions[i] = node.Mention
			if node.owner.APIVersion != b.apiVersion && (node.Element.Key == nil || !slices.Equal(cursor.KeyNames(node.Element), field.typ.Keys())) {
				listType = cursor.Type{} // That version keys the list in another way.
			}
		}
		matches := cursor.Items(items, mentions, listType)
		if n == 0 {
			for i, element := range cursor.Elements(items, mentions, matches, field.typ) {
				field.Children[i].Element = element
			}
		}
		for i, indexes := range matches {
			if len(indexes) == 0 {
				b.noteUnmatched(group[i])
			}
			for _, index := range indexes {
				byChild[index] = append(byChild[index], group[i])
				field.Children[index].Atomic = len(indexes) > 1 // duplicates are owned whole
			}
		}
	}
	return byChild
}

// byVersion groups nodes by API version, as each version may key a list in its
// own way. The object's version comes first, and there is always a group.
func (b *treeBuilder) byVersion(nodes []*setNode) [][]*setNode {
	groups := [][]*setNode{nil}
	versions := []string{b.apiVersion}
	for _, node := range nodes {
		at := slices.Index(versions, node.owner.APIVersion)
		if at < 0 {
			at = len(groups)
			groups, versions = append(groups, nil), append(versions, node.owner.APIVersion)
		}
		groups[at] = append(groups[at], node)
	}
	if len(groups) > 1 && len(groups[0]) == 0 {
		return groups[1:]
	}
	return groups
}
