package random

import (
	"encoding/json"
	"strconv"
)

// Path is a field path as its FieldsV1 names, which every engine reads.
type Path []string

// Paths returns paths in no order, some repeated, that often share prefixes
// with each other and with those of other calls.
func (g *Generator) Paths() []Path {
	count := g.IntN(8)
	if g.Wide {
		count = g.IntN(150)
	}
	paths := make([]Path, count)
	for i := range paths {
		wideAt := g.IntN(2)
		for depth := range 1 + g.IntN(4) {
			paths[i] = append(paths[i], g.Element(g.Wide && depth == wideAt))
		}
	}
	return paths
}

// Element returns the FieldsV1 name of a path element of any kind. Many asks
// for one from a larger pool.
func (g *Generator) Element(many bool) string {
	switch g.IntN(8) {
	case 4, 5:
		key := object{Pick(g, "a", "b", "ab", "<\""): g.keyValue(many)}
		if g.OneIn(3) {
			key["c"] = g.keyValue(false)
		}
		return "k:" + jsonText(key)
	case 6:
		return "v:" + jsonText(g.keyValue(many))
	case 7:
		return "i:" + strconv.Itoa(Pick(g, 0, 1, 2, 10, -1, 300))
	default:
		name, _ := g.scalar("string", many).(string)
		return "f:" + name
	}
}

func (g *Generator) keyValue(many bool) any {
	if !g.OneIn(8) {
		return g.scalar("untyped", many)
	}
	inner := g.scalar("untyped", false)
	return Pick[any](g, nil, []any{}, object{}, []any{inner}, []any{inner, nil}, object{"m": inner}, object{"n": []any{inner}})
}

func jsonText(data any) string {
	text, err := json.Marshal(data)
	if err != nil {
		panic(err) // generated data holds only maps, lists and finite scalars
	}
	return string(text)
}
