package random

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxValueDepth = 6

var (
	oddStrings = []string{"", "a.b", `q"\`, "<&>", "é\u2028", "\n\t\x01", "null", "1", "p q", "p\x00", "pp", strings.Repeat("long", 80)}
	oddNumbers = []any{1.0, 1.5, -1.5, int64(-1), int64(10), int64(1000000), 1e6, 1e21, 1e-7, 0.0, int64(1 << 40)}

	// No two of these strings are the same once invalid UTF-8 is replaced.
	respeltStrings = []string{"<", "a&b>", "\u2028\u2029", "\b", "\f\x1f", "p\xff", `\b\u003c`}
	respeltNumbers = []any{1e-7, -2.5e-9, 1e-10}

	deducedType   = &Type{Kind: Deduced}
	untypedScalar = &Type{Kind: Scalar, Scalar: "untyped"}
)

// Manifest returns valid data of type t, without duplicates.
func (g *Generator) Manifest(t *Type) any { return Fit(t, g.value(t, 0, false), false) }

// Object returns valid data of type t, which may hold duplicates.
func (g *Generator) Object(t *Type) any { return Fit(t, g.value(t, 0, false), true) }

// value returns data of the right shape; its list items may lack an identity.
// Many asks for scalars from a larger pool, to fill a wide container.
func (g *Generator) value(t *Type, depth int, many bool) any {
	if depth > 0 && g.OneIn(25) {
		return nil
	}
	switch t = g.shape(t, depth); t.Kind {
	case Scalar:
		return g.scalar(t.Scalar, many)
	case Struct, Map:
		return g.mapValue(t, depth, many)
	default:
		size, wide := g.size(depth)
		list := make([]any, size)
		for i := range list {
			list[i] = g.value(t.Element, deeper(depth, wide), wide)
		}
		return list
	}
}

// deeper leaves little room below a wide container, to keep objects small.
func deeper(depth int, wide bool) int {
	if wide {
		return depth + maxValueDepth - 2
	}
	return depth + 1
}

// shape chooses one of the shapes that a type allows.
func (g *Generator) shape(t *Type, depth int) *Type {
	switch {
	case t.Kind != Deduced && t.Kind != Either:
		return t
	case depth == 0:
		return t.shapeOf(object{})
	default:
		return t.shapeOf(Pick[any](g, "", "", object{}, object{}, []any{}))
	}
}

// shapeOf returns the type with one shape that data of type t has.
func (t *Type) shapeOf(data any) *Type {
	if t.Kind != Deduced && t.Kind != Either {
		return t
	}
	_, isMap := data.(object)
	_, isList := data.([]any)
	switch {
	case isMap && t.Kind == Deduced:
		return &Type{Kind: Map, Element: deducedType}
	case isMap:
		return &Type{Kind: Map, Element: t.Element}
	case isList && t.Kind == Deduced:
		return &Type{Kind: AtomicList, Element: deducedType}
	case isList:
		return &Type{Kind: Set, Element: untypedScalar}
	default:
		return untypedScalar
	}
}

func (g *Generator) size(depth int) (size int, wide bool) {
	switch {
	case depth >= maxValueDepth:
		return 0, false
	case g.Wide && depth <= 2 && g.OneIn(3):
		return 12 + g.IntN(Pick(g, 20, 40, 100)), true
	default:
		return Pick(g, 0, 1, 1, 1, 2, 2, 2, 3, 4), false
	}
}

func (g *Generator) scalar(kind string, many bool) any {
	if kind == "untyped" {
		kind = Pick(g, "string", "string", "numeric", "numeric", "boolean")
	}
	switch {
	case kind == "boolean":
		return g.OneIn(2)
	case g.Respelt && g.OneIn(2):
		if kind == "string" {
			return Pick(g, respeltStrings...)
		}
		return Pick(g, respeltNumbers...)
	case kind == "string" && g.OneIn(8):
		return Pick(g, oddStrings...)
	case kind == "string" && many:
		return "s" + strconv.Itoa(g.IntN(120))
	case kind == "string":
		return Pick(g, "p", "q", "r")
	case g.bigNumbers != nil && g.OneIn(2):
		return Pick(g, g.bigNumbers...)
	case g.OneIn(8):
		return Pick(g, oddNumbers...)
	case many:
		return int64(g.IntN(120))
	default:
		return int64(g.IntN(3))
	}
}

// freeKey returns an undeclared key that no map at another depth has.
func (g *Generator) freeKey(depth int, many bool) string {
	key, _ := g.scalar("string", many).(string)
	return key + "-" + strconv.Itoa(depth)
}

func (g *Generator) mapValue(t *Type, depth int, many bool) object {
	m := object{}
	if g.OneIn(15) {
		return m
	}
	for _, field := range t.Fields {
		rarity := 3
		if strings.HasPrefix(field.Name, "key") || len(t.Fields) > 16 {
			rarity = 6
		}
		if !g.OneIn(rarity) {
			m[field.Name] = g.value(field.Type, depth+1, many)
		}
	}
	if t.Element != nil {
		size, wide := g.size(depth)
		for range size {
			m[g.freeKey(depth, wide)] = g.value(t.Element, deeper(depth, wide), false)
		}
	}
	return m
}

// Mutate returns data of type t that differs from the given data in about one
// place of every rarity. It may share parts with it, and may need [Fit].
func (g *Generator) Mutate(t *Type, data any, rarity int) any { return g.mutate(t, data, 0, rarity) }

func (g *Generator) mutate(t *Type, data any, depth, rarity int) any {
	if depth > 0 && g.OneIn(2*rarity) {
		return g.value(t, depth, false)
	}
	switch t = t.shapeOf(data); data := data.(type) {
	case object:
		m := object{}
		if g.OneIn(rarity) {
			m = g.mapValue(t, depth, false)
		}
		for _, name := range slices.Sorted(maps.Keys(data)) {
			if entry := t.entryType(name); entry != nil && !g.OneIn(rarity) {
				m[name] = g.mutate(entry, data[name], depth+1, rarity)
			}
		}
		return m
	case []any:
		list := []any{}
		for _, item := range data {
			if !g.OneIn(rarity) {
				list = append(list, g.mutate(t.Element, item, depth+1, rarity))
			}
		}
		if g.OneIn(rarity) {
			list = slices.Insert(list, g.IntN(len(list)+1), g.value(t.Element, depth+1, len(list) > 8))
		}
		if g.OneIn(rarity) {
			Shuffle(g, list)
		}
		return list
	case nil:
		if depth == 0 {
			return g.value(t, 0, false)
		}
	}
	return data
}

func (t *Type) entryType(name string) *Type {
	if field := t.field(name); field != nil {
		return field.Type
	}
	if strings.Contains(name, "-") {
		return t.Element
	}
	return nil
}

// Fit returns a copy of data without what would make it invalid for t:
// undeclared fields, list items with no identity and, unless they are allowed,
// duplicates.
func Fit(t *Type, data any, duplicates bool) any {
	switch t = t.shapeOf(data); data := data.(type) {
	case object:
		m := object{}
		for name, entry := range data {
			if entryType := t.entryType(name); entryType != nil {
				m[name] = Fit(entryType, entry, duplicates)
			}
		}
		return m
	case []any:
		list, seen := []any{}, map[string]bool{}
		for _, item := range data {
			item = Fit(t.Element, item, duplicates)
			if t.Kind != AtomicList {
				identity := t.identity(item)
				if identity == "" || (seen[identity] && !duplicates) {
					continue
				}
				seen[identity] = true
			}
			list = append(list, item)
		}
		return list
	default:
		return data
	}
}

// identity is equal for items of a list that are the same, and empty for an
// item that has none.
func (t *Type) identity(item any) string {
	if item == nil {
		return ""
	}
	fields, keyed := item.(object)
	if !keyed {
		return identityText(item)
	}
	var identity strings.Builder
	for _, key := range t.Keys {
		data, present := fields[key]
		if !present {
			data = t.Element.field(key).Default
		}
		if present || data != nil {
			identity.WriteString(key + "=" + identityText(data))
		}
	}
	return identity.String()
}

func identityText(data any) string {
	switch data := data.(type) {
	case float64:
		return strconv.FormatFloat(data, 'f', -1, 64)
	case string:
		return strconv.Quote(data)
	case []any:
		text := "["
		for _, item := range data {
			text += identityText(item) + ","
		}
		return text + "]"
	default:
		return fmt.Sprint(data)
	}
}

// Damage returns a copy of data with one node replaced by data of any shape,
// or one entry added, which is likely to make it invalid.
func (g *Generator) Damage(data any) any {
	switch data := data.(type) {
	case object:
		m := maps.Clone(data)
		if len(m) == 0 || g.OneIn(8) {
			m["undeclared"] = "p"
			return m
		}
		if g.OneIn(8) {
			break
		}
		name := Pick(g, slices.Sorted(maps.Keys(m))...)
		m[name] = g.Damage(m[name])
		return m
	case []any:
		if len(data) == 0 || g.OneIn(5) {
			break
		}
		list, i := slices.Clone(data), g.IntN(len(data))
		if g.OneIn(4) {
			return append(list, list[i])
		}
		list[i] = g.Damage(list[i])
		return list
	}
	return Pick[any](g, nil, "p", int64(1), 1.5, true, object{}, object{"stray": "p"}, []any{}, []any{"p"}, []any{object{}})
}

// Untyped returns unstructured data of any shape, scalars and null included.
func (g *Generator) Untyped() any { return g.value(deducedType, 2, false) }
