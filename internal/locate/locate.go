// Package locate finds what the paths of managedFields name in an object, with
// as much of a schema as there is, which may be none.
package locate

import (
	"maps"
	"slices"
	"strconv"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/value"
)

// Value returns what path names in object. It knows only this one path, so of
// several items that fit a key it takes the one with the fewest fields.
func Value(object any, path fieldpath.Path) (any, bool) {
	for _, element := range path {
		var found bool
		switch container := object.(type) {
		case map[string]any:
			if element.FieldName != nil {
				object, found = container[*element.FieldName]
			}
		case []any:
			claim := Claim{Element: element, Below: &fieldpath.Set{}}
			if matches := Items(container, []Claim{claim}, Type{})[0]; len(matches) > 0 {
				object, found = container[matches[0]], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return object, true
}

// ID returns a map key that equal elements share. Numbers count as float64,
// which is how FieldsV1 gives them back.
func ID(element fieldpath.PathElement) string {
	switch {
	case element.FieldName != nil:
		return "f" + *element.FieldName
	case element.Key != nil:
		id := []byte{'k'}
		for _, field := range *element.Key {
			id = appendValueID(appendStringID(id, field.Name), field.Value.Unstructured())
		}
		return string(id)
	case element.Value != nil:
		return string(appendValueID([]byte{'v'}, (*element.Value).Unstructured()))
	case element.Index != nil:
		return "i" + strconv.Itoa(*element.Index)
	}
	return ""
}

func appendStringID(id []byte, s string) []byte {
	id = strconv.AppendInt(append(id, 's'), int64(len(s)), 10)
	return append(append(id, ':'), s...)
}

func appendValueID(id []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return appendStringID(id, v)
	case []any:
		id = append(id, '[')
		for _, item := range v {
			id = appendValueID(id, item)
		}
		return append(id, ']')
	case map[string]any:
		id = append(id, '{')
		for _, name := range slices.Sorted(maps.Keys(v)) {
			id = appendValueID(appendStringID(id, name), v[name])
		}
		return append(id, '}')
	}
	switch scalar := value.NewValueInterface(v); {
	case scalar.IsInt():
		return appendNumberID(id, float64(scalar.AsInt()))
	case scalar.IsFloat():
		return appendNumberID(id, scalar.AsFloat())
	default:
		return append(id, value.ToString(scalar)...)
	}
}

func appendNumberID(id []byte, n float64) []byte {
	if n == 0 {
		return append(id, "#0;"...) // also for -0
	}
	return append(strconv.AppendFloat(append(id, '#'), n, 'g', -1, 64), ';')
}
