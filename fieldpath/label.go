package fieldpath

import (
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
	"github.com/fieldmerge/fieldmerge/value"
)

// labelRoom holds the usual key, so that a look-up allocates nothing.
type labelRoom [96]byte

// label returns e as sets store it. The label may point into buf, to which it appends.
func (e *PathElement) label(buf []byte) (packed.Label, []byte) {
	kind, start := e.kind(), len(buf)
	switch kind {
	case packed.FieldLabel:
		return packed.Field(*e.FieldName), buf
	case packed.KeyLabel:
		for _, field := range *e.Key {
			buf = packed.AppendKeyField(buf, field.Name, link.NodeOf(field.Value))
		}
	case packed.ValueLabel:
		buf = packed.AppendValue(buf, link.NodeOf(*e.Value))
	case packed.IndexLabel:
		buf = packed.AppendInt(buf, int64(*e.Index))
	}
	return packed.Label{Kind: kind, Text: jsonwire.View(buf[start:])}, buf
}

// An elementMaker turns labels back into elements. It copies their text, so that
// an element which is kept does not keep its whole set alive.
type elementMaker struct {
	names scratch.Slab[string]
	texts scratch.Slab[byte]
}

// Text of more bytes is allocated alone, since a slab keeps all its neighbours alive.
const longestInSlab = 64

func (m *elementMaker) copyOf(text string) string {
	if len(text) > longestInSlab {
		return strings.Clone(text)
	}
	copied := m.texts.Take(len(text))
	copy(copied, text)
	return jsonwire.View(copied)
}

func (m *elementMaker) element(label packed.Label) PathElement {
	switch label.Kind {
	case packed.FieldLabel:
		if len(label.Text) > longestInSlab {
			return FieldNameElement(strings.Clone(label.Text))
		}
		name := &m.names.Take(1)[0]
		*name = m.copyOf(label.Text)
		return PathElement{FieldName: name}
	case packed.KeyLabel:
		return m.key(label)
	case packed.ValueLabel:
		data, _ := packed.CutValue(m.copyOf(label.Text))
		return ValueElement(value.NewValueInterface(data))
	case packed.IndexLabel:
		return IndexElement(label.Position())
	}
	return PathElement{}
}

// A storedKey is a key of one field in one allocation. Most keys are such.
type storedKey struct {
	key   value.FieldList
	field [1]value.Field
	view  link.View
}

func (m *elementMaker) key(label packed.Label) PathElement {
	stored := new(storedKey)
	stored.key, label.Text = stored.field[:0], m.copyOf(label.Text)
	for name, encoded := range label.KeyFields {
		data, _ := packed.CutValue(encoded)
		view := &stored.view
		if len(stored.key) > 0 {
			view = new(link.View)
		}
		view.Node = datum.Of(data)
		stored.key = append(stored.key, value.Field{Name: name, Value: link.ValueOf(view).(value.Value)})
	}
	return PathElement{Key: &stored.key}
}
