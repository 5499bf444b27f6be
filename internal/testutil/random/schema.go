package random

import (
	"encoding/json"
	"slices"
)

// RootType is the name that [Type.SchemaText] gives the type.
const RootType = "root"

type object = map[string]any

// SchemaText returns a merge schema whose first type, RootType, is t. Now and
// then a key is a list, which the strict check refuses.
func (t *Type) SchemaText() string {
	var w schemaWriter
	w.addRoot(t, "", nil)
	return w.text()
}

// schemaWriter collects the definitions of one or more versions of a type.
type schemaWriter struct {
	roots, named []any
	defined      map[string]bool
	suffix       string            // of the type names of the version being written
	rename       map[string]string // its field names
}

func (w *schemaWriter) addRoot(t *Type, suffix string, rename map[string]string) {
	if w.defined == nil {
		w.defined = map[string]bool{}
	}
	w.suffix, w.rename = suffix, rename
	root := w.atom(t, t.Atomic)
	root["name"] = RootType + suffix
	w.roots = append(w.roots, root)
}

func (w *schemaWriter) text() string {
	text, err := json.Marshal(object{"types": slices.Concat(w.roots, w.named)})
	if err != nil {
		panic(err) // the definitions hold only maps, lists and scalars
	}
	return string(text)
}

func (w *schemaWriter) define(name string, atom func() object) object {
	if !w.defined[name] {
		w.defined[name] = true
		definition := atom()
		definition["name"] = name
		w.named = append(w.named, definition)
	}
	return object{"namedType": name}
}

func (w *schemaWriter) reference(t *Type) object {
	switch {
	case t.Kind == Deduced:
		return w.define("__untyped_deduced_", func() object { return w.atom(t, false) })
	case t.Name == "":
		return w.atom(t, t.Atomic)
	}
	reference := w.define(t.Name+w.suffix, func() object { return w.atom(t, false) })
	if t.Atomic {
		reference["elementRelationship"] = "atomic"
	}
	return reference
}

func listOf(element object, relationship string) object {
	return object{"elementType": element, "elementRelationship": relationship}
}

func (w *schemaWriter) atom(t *Type, atomic bool) object {
	switch t.Kind {
	case Scalar:
		return object{"scalar": t.Scalar}
	case Struct, Map:
		return object{"map": w.mapOf(t, atomic)}
	case Deduced:
		untyped := w.define("__untyped_atomic_", func() object {
			self := listOf(object{"namedType": "__untyped_atomic_"}, "atomic")
			return object{"scalar": "untyped", "list": self, "map": self}
		})
		return object{"scalar": "untyped", "list": listOf(untyped, "atomic"), "map": listOf(w.reference(t), "separable")}
	case Either:
		return object{"scalar": "untyped", "list": listOf(object{"scalar": "untyped"}, "associative"), "map": w.mapOf(t, false)}
	}
	if atomic || t.Kind == AtomicList {
		return object{"list": listOf(w.reference(t.Element), "atomic")}
	}
	list := listOf(w.reference(t.Element), "associative")
	var keys []string
	for _, key := range t.Keys {
		keys = append(keys, w.nameOf(key))
	}
	if keys != nil {
		list["keys"] = keys
	}
	return object{"list": list}
}

func (w *schemaWriter) mapOf(t *Type, atomic bool) object {
	m := object{}
	var fields []any
	for _, field := range t.Fields {
		definition := object{"name": w.nameOf(field.Name), "type": w.reference(field.Type)}
		if field.Default != nil {
			definition["default"] = field.Default
		}
		fields = append(fields, definition)
	}
	if fields != nil {
		m["fields"] = fields
	}
	if t.Element != nil {
		m["elementType"] = w.reference(t.Element)
	}
	if atomic {
		m["elementRelationship"] = "atomic"
	}
	return m
}

func (w *schemaWriter) nameOf(field string) string {
	if renamed, ok := w.rename[field]; ok {
		return renamed
	}
	return field
}
