package fieldpath

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/value"
)

// A PathElement is one step of a Path. Exactly one of its fields is set.
type PathElement struct {
	// FieldName picks a field of a map.
	FieldName *string
	// Key picks the item of an associative list with these key fields, which
	// are sorted by name.
	Key *value.FieldList
	// Value picks the item of a set that equals it.
	Value *value.Value
	// Index picks an item by position.
	Index *int
}

// FieldNameElement returns the element for a field of a map.
func FieldNameElement(name string) PathElement { return PathElement{FieldName: &name} }

// KeyElement returns the element for a key. It keeps the order of the fields.
func KeyElement(fields ...value.Field) PathElement {
	key := value.FieldList(fields)
	return PathElement{Key: &key}
}

// KeyElementByFields returns the element for the key that [KeyByFields] builds.
func KeyElementByFields(nameValues ...any) PathElement {
	return PathElement{Key: KeyByFields(nameValues...)}
}

// ValueElement returns the element for an item of a set.
func ValueElement(value value.Value) PathElement { return PathElement{Value: &value} }

// IndexElement returns the element for a position in a list.
func IndexElement(index int) PathElement { return PathElement{Index: &index} }

// KeyByFields builds a sorted key from names, each followed by its value: plain
// Go data or a value.Value. It is for literals, and panics on other arguments.
func KeyByFields(nameValues ...any) *value.FieldList {
	if len(nameValues)%2 != 0 {
		panic(fmt.Sprintf("KeyByFields: the name %v has no value", nameValues[len(nameValues)-1]))
	}
	key := make(value.FieldList, 0, len(nameValues)/2)
	for i := 0; i < len(nameValues); i += 2 {
		v, ok := nameValues[i+1].(value.Value)
		if !ok {
			v = value.NewValueInterface(nameValues[i+1])
		}
		key = append(key, value.Field{Name: nameValues[i].(string), Value: v})
	}
	key.Sort()
	return &key
}

func (e PathElement) kind() packed.LabelKind {
	switch {
	case e.FieldName != nil:
		return packed.FieldLabel
	case e.Key != nil:
		return packed.KeyLabel
	case e.Value != nil:
		return packed.ValueLabel
	case e.Index != nil:
		return packed.IndexLabel
	}
	return packed.InvalidLabel
}

// Copy returns an element that shares nothing with e but its value.Values.
func (e PathElement) Copy() PathElement {
	switch e.kind() {
	case packed.FieldLabel:
		return FieldNameElement(*e.FieldName)
	case packed.KeyLabel:
		return KeyElement(e.Key.Copy()...)
	case packed.ValueLabel:
		return ValueElement(*e.Value)
	case packed.IndexLabel:
		return IndexElement(*e.Index)
	}
	return e
}

// Less reports whether e sorts before rhs.
func (e PathElement) Less(rhs PathElement) bool { return e.Compare(rhs) < 0 }

// Compare orders elements: field names, then keys, values and indexes.
func (e PathElement) Compare(rhs PathElement) int {
	switch kind := e.kind(); {
	case kind != rhs.kind():
		return cmp.Compare(kind, rhs.kind())
	case kind == packed.FieldLabel:
		return strings.Compare(*e.FieldName, *rhs.FieldName)
	case kind == packed.KeyLabel:
		return e.Key.Compare(*rhs.Key)
	case kind == packed.ValueLabel:
		return value.Compare(*e.Value, *rhs.Value)
	case kind == packed.IndexLabel:
		return cmp.Compare(*e.Index, *rhs.Index)
	}
	return 0
}

// Equals reports whether both elements pick the same thing.
func (e PathElement) Equals(rhs PathElement) bool {
	switch kind := e.kind(); {
	case kind != rhs.kind():
		return false
	case kind == packed.KeyLabel:
		return e.Key.Equals(*rhs.Key)
	case kind == packed.ValueLabel:
		return value.Equals(*e.Value, *rhs.Value)
	}
	return e.Compare(rhs) == 0
}

// String returns the element as conflict messages print it.
func (e PathElement) String() string { return Path{e}.String() }
