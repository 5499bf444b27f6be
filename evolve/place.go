package evolve

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/value"
)

// place is what one schema says of one place in an object.
type place struct {
	locate.Type
	// definition is the CRD's own schema here, or nil. Merge types do not say
	// which fields are required, nor which the server prunes.
	definition map[string]any
}

func rootOf(kind *openapi.Kind) place {
	return place{Type: locate.TypeOf(kind.Type), definition: kind.Definition}
}

func (p place) child(t locate.Type, definition ...string) place {
	if t.Name != "" { // ObjectMeta, or an untyped value: not the CRD's to define
		return place{Type: t}
	}
	return place{Type: t, definition: tree.Map(p.definition, definition...)}
}

func (p place) field(name string) place {
	if p.Declares(name) {
		return p.child(p.Field(name), "properties", name)
	}
	return p.undeclared()
}

// undeclared returns the place of the fields that a map does not declare.
func (p place) undeclared() place {
	pruned := p.definition != nil && p.definition["additionalProperties"] == nil &&
		!tree.Bool(p.definition, "x-kubernetes-preserve-unknown-fields")
	if pruned {
		return place{}
	}
	return p.child(p.Entry(), "additionalProperties")
}

func (p place) item() place { return p.child(p.Item(), "items") }

// requires reports whether a CRD refuses a map without the named field.
func (p place) requires(name string) bool {
	return p.Default(name) == nil && slices.Contains(tree.List(p.definition, "required"), any(name))
}

func (p place) atomicMap() bool { return p.Map != nil && p.Map.ElementRelationship == schema.Atomic }

// anyValue reports whether the type is a deduced one, which every value fits.
func (p place) anyValue() bool {
	return p.Map != nil && p.List != nil && p.Scalar != nil && *p.Scalar == schema.Untyped
}

// shape is a set of kinds of value.
type shape uint8

const (
	stringShape shape = 1 << iota
	numberShape
	booleanShape
	listShape
	mapShape

	scalarShapes = stringShape | numberShape | booleanShape
	allShapes    = scalarShapes | listShape | mapShape
)

var scalarShape = map[schema.Scalar]shape{
	schema.String: stringShape, schema.Numeric: numberShape, schema.Boolean: booleanShape, schema.Untyped: scalarShapes,
}

func (p place) shapes() shape {
	var s shape
	if p.Scalar != nil {
		s = scalarShape[*p.Scalar]
	}
	if p.List != nil {
		s |= listShape
	}
	if p.Map != nil {
		s |= mapShape
	}
	return s
}

// shapeOf returns no shape for null, which fits every type.
func shapeOf(v any) shape {
	switch v.(type) {
	case nil:
		return 0
	case string:
		return stringShape
	case bool:
		return booleanShape
	case []any:
		return listShape
	case map[string]any:
		return mapShape
	}
	return numberShape
}

func (p place) fits(v any) bool { return shapeOf(v)&^p.shapes() == 0 }

func (s shape) String() string {
	switch s {
	case allShapes:
		return "any value"
	case scalarShapes:
		return "any scalar"
	}
	var names []string
	for bit, name := range []string{"a string", "a number", "a boolean", "a list", "a map"} {
		if s&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// pair is one place under the schema that is left and the one that is adopted.
type pair struct{ from, to place }

func (p pair) field(name string) pair { return pair{p.from.field(name), p.to.field(name)} }
func (p pair) item() pair             { return pair{p.from.item(), p.to.item()} }

// rekeyed reports whether a list can identify an item differently afterwards.
func (p pair) rekeyed() bool {
	if p.from.Associative() != p.to.Associative() || !slices.Equal(p.from.Keys(), p.to.Keys()) {
		return true
	}
	return slices.ContainsFunc(p.to.Keys(), p.item().defaultChanged)
}

// onlyGainsOptionalKeys reports whether every name that a list's items could
// have had keeps its meaning.
func (p pair) onlyGainsOptionalKeys() bool {
	item := p.item()
	kept := slices.DeleteFunc(slices.Clone(p.to.Keys()), func(key string) bool {
		return !item.from.field(key).Known() && item.to.Default(key) == nil
	})
	return slices.Equal(kept, p.from.Keys()) && !slices.ContainsFunc(kept, item.defaultChanged)
}

func (p pair) defaultChanged(name string) bool {
	return !value.Equals(value.NewValueInterface(p.from.Default(name)), value.NewValueInterface(p.to.Default(name)))
}

// lostKeys returns the keys of a list whose fields go from the schema as well.
func (p pair) lostKeys() []string {
	item := p.to.item()
	return slices.DeleteFunc(slices.Clone(p.from.Keys()), func(key string) bool { return item.field(key).Known() })
}

func fieldText(name string) string {
	return elementText(fieldpath.FieldNameElement(name))
}

func elementText(element fieldpath.PathElement) string {
	return fieldpath.FormatPath(fieldpath.Path{element})
}

func valueText(v any) string { return value.ToString(value.NewValueInterface(v)) }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

func listText(p place) string {
	switch {
	case !p.Associative():
		return "atomic"
	case len(p.Keys()) == 0:
		return "a set"
	}
	return fmt.Sprintf("keyed by %s", quoteAll(p.Keys()))
}
