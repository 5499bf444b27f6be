package fieldpath

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/value"
)

// NewSet returns the set of these paths.
func NewSet(paths ...Path) *Set {
	if len(paths) == 0 {
		return new(Set)
	}
	var room [8]pendingPath
	pending := slices.Grow(room[:0], len(paths))
	for i, path := range paths {
		if len(path) > 0 {
			pending = append(pending, pendingPath{position: i})
		}
	}
	b := setBuilder{out: packed.NewBuilder(), paths: paths}
	b.addLevel(pending, 0)
	return newSet(b.out.Finish())
}

// A pendingPath is one of the paths, and its label at the level being built.
type pendingPath struct {
	label    packed.Label
	position int
}

type setBuilder struct {
	out    *packed.Builder
	paths  []Path
	labels []byte
}

// addLevel adds paths that agree in their first depth elements and have more.
func (b *setBuilder) addLevel(pending []pendingPath, depth int) {
	mark := len(b.labels)
	b.labelAndSort(pending, depth)
	for len(pending) > 0 {
		// Of equal labels the first given is kept, for the member and for what is below.
		entry, longer := packed.Entry{Label: pending[0].label}, pending[:0]
		for ; len(pending) > 0 && pending[0].label.Equal(entry.Label); pending = pending[1:] {
			if len(b.paths[pending[0].position]) > depth+1 {
				longer = append(longer, pending[0])
			} else if !entry.Member {
				entry.Label, entry.Member = pending[0].label, true
			}
		}
		if len(longer) == 0 {
			b.out.Leaf(entry.Label)
			continue
		}
		entry.SpellBelow(longer[0].label)
		opened := b.out.OpenEntry(&entry)
		b.addLevel(longer, depth+1)
		b.out.Close(opened, entry.Member)
	}
	b.labels = b.labels[:mark]
}

// labelAndSort spares the work for paths that come in order and share their
// elements, as those from another set do.
func (b *setBuilder) labelAndSort(pending []pendingPath, depth int) {
	var previous *PathElement
	sorted := true
	for i := range pending {
		element := &b.paths[pending[i].position][depth]
		if i > 0 && *element == *previous {
			pending[i].label = pending[i-1].label
			continue
		}
		if element.FieldName == nil && b.labels == nil {
			b.labels = make([]byte, 0, 128)
		}
		pending[i].label, b.labels = element.label(b.labels)
		previous, sorted = element, sorted && (i == 0 || pending[i-1].label.Compare(pending[i].label) <= 0)
	}
	if sorted {
		return
	}
	slices.SortFunc(pending, func(x, y pendingPath) int {
		if order := x.label.Compare(y.label); order != 0 {
			return order
		}
		return x.position - y.position
	})
}

// AssociativeListCandidateFieldNames are the fields that SetFromValue takes for
// the keys of a list item.
var AssociativeListCandidateFieldNames = []string{"key", "id", "name"}

// SetFromValue returns the paths of all scalars and nulls in v, without a schema.
// A list item is named by its candidate key fields, or else by position. A cyclic
// value has no such set, and gives an empty one.
func SetFromValue(v value.Value) *Set {
	root := link.NodeOf(v)
	if datum.CheckDepth(root) != nil {
		return new(Set)
	}
	out := packed.NewBuilder()
	addScalars(out, root)
	return newSet(out.FinishJoining())
}

func addScalars(out *packed.Builder, n datum.Node) {
	for name, child := range n.Fields {
		addScalarsAt(out, packed.Field(name), child)
	}
	for i := range n.Len() {
		var room labelRoom
		addScalarsAt(out, guessLabel(room[:0], n.At(i), i), n.At(i))
	}
}

func addScalarsAt(out *packed.Builder, label packed.Label, n datum.Node) {
	if kind := n.Kind(); kind != datum.Map && kind != datum.List {
		out.Leaf(label)
		return
	}
	mark := out.Open(label)
	addScalars(out, n)
	out.Close(mark, false)
}

// guessLabel returns a label that points into buf.
func guessLabel(buf []byte, item datum.Node, position int) packed.Label {
	names := append(make([]string, 0, 4), AssociativeListCandidateFieldNames...)
	slices.Sort(names)
	for _, name := range names {
		if field := item.Get(name); field.Kind().IsScalar() {
			buf = packed.AppendKeyField(buf, name, field)
		}
	}
	if len(buf) == 0 {
		return packed.Label{Kind: packed.IndexLabel, Text: jsonwire.View(packed.AppendInt(buf, int64(position)))}
	}
	return packed.Label{Kind: packed.KeyLabel, Text: jsonwire.View(buf)}
}
