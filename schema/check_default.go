package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxDefaultDepth ends the check of a default that contains itself.
const maxDefaultDepth = 10000

// misfit says why a default does not fit a type, or returns "". Package typed
// validates values, but it imports this one.
func (c *checker) misfit(v any, ref TypeRef, depth int) string {
	shapes, known := c.shapes(ref)
	if v == nil || !known {
		return ""
	}
	if depth > maxDefaultDepth {
		return "it is nested too deeply"
	}
	switch v := v.(type) {
	case []any:
		return c.listMisfit(v, shapes, depth)
	case map[string]any:
		return c.mapMisfit(v, shapes, depth)
	case map[any]any:
		entries := make(map[string]any, len(v))
		for name, entry := range v {
			entries[fmt.Sprint(name)] = entry
		}
		return c.mapMisfit(entries, shapes, depth)
	case string:
		return scalarMisfit(String, fmt.Sprintf("the string %q", v), shapes)
	case bool:
		return scalarMisfit(Boolean, fmt.Sprintf("the boolean %v", v), shapes)
	case int, int8, int16, int32, int64, uint, uint8, uint16, uint32, float32, float64:
		return scalarMisfit(Numeric, fmt.Sprintf("the number %v", v), shapes)
	}
	return wantGot(shapes, fmt.Sprintf("a value of Go type %T", v))
}

func (c *checker) listMisfit(items []any, shapes Atom, depth int) string {
	if shapes.List == nil {
		return wantGot(shapes, "a list")
	}
	for i, item := range items {
		if misfit := c.misfit(item, shapes.List.ElementType, depth+1); misfit != "" {
			return within(fmt.Sprintf("item %d", i), misfit)
		}
	}
	return ""
}

func (c *checker) mapMisfit(entries map[string]any, shapes Atom, depth int) string {
	if shapes.Map == nil {
		return wantGot(shapes, "a map")
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		ref := shapes.Map.ElementType
		if field, declared := shapes.FindField(name); declared {
			ref = field.Type
		} else if ref == (TypeRef{}) {
			return fmt.Sprintf("field %q is not declared", name)
		}
		if misfit := c.misfit(entries[name], ref, depth+1); misfit != "" {
			return within(fmt.Sprintf("field %q", name), misfit)
		}
	}
	return ""
}

// within leaves out the outer steps of a long way, which each level would copy.
func within(step, misfit string) string {
	const longest, cut = 1000, "...: "
	switch {
	case len(misfit) <= longest:
		return step + ": " + misfit
	case strings.HasPrefix(misfit, cut):
		return misfit
	}
	return cut + misfit
}

func scalarMisfit(kind Scalar, got string, shapes Atom) string {
	if s := shapes.Scalar; s != nil && (*s == kind || *s == Untyped || !knownScalar(*s)) {
		return ""
	}
	return wantGot(shapes, got)
}

func wantGot(shapes Atom, got string) string {
	want := "a list"
	switch {
	case shapes.Scalar != nil && *shapes.Scalar == Untyped:
		want = "a scalar"
	case shapes.Scalar != nil:
		want = string(*shapes.Scalar)
	case shapes.Map != nil:
		want = "a map"
	}
	return fmt.Sprintf("want %s, got %s", want, got)
}
