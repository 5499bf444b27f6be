package object

import (
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

// Shape is a set of kinds of value. A value has one, and a type may allow several.
type Shape uint8

// The shapes. Null has none, and so fits every type.
const (
	StringShape Shape = 1 << iota
	NumberShape
	BooleanShape
	ListShape
	MapShape
	// InvalidShape is that of a Go value which is not unstructured data.
	InvalidShape

	ScalarShapes = StringShape | NumberShape | BooleanShape
	AllShapes    = ScalarShapes | ListShape | MapShape
)

var shapeOfKind = [datum.KindCount]Shape{
	datum.String: StringShape, datum.Int: NumberShape, datum.Float: NumberShape, datum.Bool: BooleanShape,
	datum.List: ListShape, datum.Map: MapShape, datum.Invalid: InvalidShape,
}

// ShapeOf returns the shape of a value.
func ShapeOf(v any) Shape { return shapeOfKind[datum.Of(v).Kind()] }

// String returns such words as "null", "a map" and "a string or a number".
func (s Shape) String() string {
	switch s {
	case 0:
		return "null"
	case AllShapes:
		return "any value"
	case ScalarShapes:
		return "any scalar"
	}
	var names []string
	for bit, name := range []string{"a string", "a number", "a boolean", "a list", "a map", "an unsupported Go value"} {
		if s&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}
