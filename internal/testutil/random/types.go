package random

import (
	"slices"
	"strconv"
)

// Kind is the shape of a Type.
type Kind int

// The kinds.
const (
	Scalar     Kind = iota
	Struct          // Fields, and Element for undeclared keys if it is set
	Map             // of Element
	KeyedList       // of the Struct in Element, by Keys
	Set             // of the Scalar in Element
	AtomicList      // of Element
	Deduced
	// Either is a scalar, a Map of Element or a set of scalars.
	Either
)

// Type is a node of a random schema. A keyed list's Element may be one of its
// own ancestors.
type Type struct {
	Kind    Kind
	Scalar  string
	Fields  []Field
	Element *Type
	Keys    []string
	// Atomic makes a Struct, Map, KeyedList or Set atomic.
	Atomic bool
	// Name, if set, makes this a named type, and Atomic an override.
	Name string
}

// Field is a field of a Struct.
type Field struct {
	Name    string
	Type    *Type
	Default any
}

const maxTypeDepth = 4

// Type returns the type of an object.
func (g *Generator) Type() *Type {
	b := typeBuilder{Generator: g}
	if g.OneIn(20) {
		return &Type{Kind: Deduced}
	}
	return b.structType(0, 2+g.IntN(4))
}

// AnyType returns a type of any kind, such as no Kubernetes object has.
func (g *Generator) AnyType() *Type {
	b := typeBuilder{Generator: g}
	return b.anyType(0)
}

type typeBuilder struct {
	*Generator
	named int
}

func (b *typeBuilder) anyType(depth int) *Type {
	if depth >= maxTypeDepth || b.IntN(maxTypeDepth+2) <= depth {
		return b.scalarType()
	}
	var t *Type
	switch kind := Pick(b.Generator, Struct, Struct, Struct, KeyedList, KeyedList, KeyedList, KeyedList, Map, Map, Set, Set, AtomicList, Deduced, Either); kind {
	case Struct:
		t = b.structType(depth, b.IntN(4))
	case KeyedList:
		t = b.keyedList(depth)
	case Set:
		t = &Type{Kind: Set, Element: b.scalarType()}
	case Deduced:
		return &Type{Kind: Deduced}
	case Map:
		t = &Type{Kind: Map, Element: b.anyType(depth + 1)}
	default:
		return &Type{Kind: kind, Element: b.anyType(depth + 1)}
	}
	t.Atomic = b.OneIn(8)
	if b.OneIn(3) {
		b.name(t)
	}
	return t
}

func (b *typeBuilder) name(t *Type) {
	b.named++
	t.Name = "type" + strconv.Itoa(b.named)
}

func (b *typeBuilder) scalarType() *Type {
	return &Type{Kind: Scalar, Scalar: Pick(b.Generator, "string", "string", "string", "numeric", "numeric", "untyped", "boolean")}
}

// fieldName gives each depth its own names, in an order that is not sorted.
func fieldName(index, depth int) string {
	const letters = "cadbzefghijlmnopqrstuvwx"
	return letters[index:index+1] + strconv.Itoa(depth)
}

func (b *typeBuilder) structType(depth, fields int) *Type {
	t := &Type{Kind: Struct}
	for i := range fields {
		t.Fields = append(t.Fields, Field{Name: fieldName(i, depth), Type: b.anyType(depth + 1)})
	}
	if b.Wide && b.OneIn(6) {
		for i := fields; i < 24; i++ {
			t.Fields = append(t.Fields, Field{Name: fieldName(i, depth), Type: b.scalarType()})
		}
	}
	if b.OneIn(10) {
		t.Element = Pick(b.Generator, &Type{Kind: Deduced}, b.scalarType())
	}
	return t
}

func (b *typeBuilder) keyedList(depth int) *Type {
	item := b.structType(depth, b.IntN(3))
	list := &Type{Kind: KeyedList, Element: item}
	for i := range Pick(b.Generator, 1, 1, 2, 2, 3) {
		key := Field{Name: "key" + fieldName(i, depth), Type: b.scalarType()}
		if b.OneIn(3) {
			key.Default = b.defaultFor(key.Type)
		} else if b.OneIn(30) {
			key.Type = &Type{Kind: AtomicList, Element: b.scalarType()}
		}
		item.Fields = append(item.Fields, key)
		list.Keys = append(list.Keys, key.Name)
	}
	item.Atomic = b.OneIn(15)
	if b.OneIn(10) {
		b.name(item)
		nested := &Type{Kind: KeyedList, Element: item, Keys: slices.Clone(list.Keys)}
		item.Fields = append(item.Fields, Field{Name: "nested" + strconv.Itoa(depth), Type: nested})
	}
	return list
}

func (g *Generator) defaultFor(t *Type) any {
	switch t.Scalar {
	case "numeric":
		return int64(g.IntN(2))
	case "boolean":
		return g.OneIn(2)
	default:
		return Pick(g, "p", "q", "")
	}
}

// Walk calls visit once for t and each type below it.
func (t *Type) Walk(visit func(*Type)) { t.walk(visit, map[*Type]bool{}) }

func (t *Type) walk(visit func(*Type), seen map[*Type]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	visit(t)
	for _, field := range t.Fields {
		field.Type.walk(visit, seen)
	}
	t.Element.walk(visit, seen)
}

// Clone returns a deep copy.
func (t *Type) Clone() *Type {
	clones := map[*Type]*Type{}
	t.Walk(func(original *Type) {
		clone := *original
		clone.Fields, clone.Keys = slices.Clone(clone.Fields), slices.Clone(clone.Keys)
		clones[original] = &clone
	})
	for _, clone := range clones {
		clone.Element = clones[clone.Element]
		for i := range clone.Fields {
			clone.Fields[i].Type = clones[clone.Fields[i].Type]
		}
	}
	return clones[t]
}

func (t *Type) field(name string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &t.Fields[i]
	}
	return nil
}

// Evolve returns a copy of t with one change that matters to ownership: of a
// list's keys or their defaults, or between atomic and granular.
func (g *Generator) Evolve(t *Type) *Type {
	evolved := t.Clone()
	var candidates []*Type
	evolved.Walk(func(node *Type) {
		switch {
		case node.Kind == KeyedList:
			candidates = append(candidates, node, node, node)
		case node != evolved && (node.Kind == Struct || node.Kind == Map || node.Kind == Set):
			candidates = append(candidates, node)
		}
	})
	if len(candidates) == 0 {
		return evolved
	}
	if node := Pick(g, candidates...); node.Kind == KeyedList && !g.OneIn(4) {
		g.changeKeys(node)
	} else {
		node.Atomic = !node.Atomic
	}
	return evolved
}

func (g *Generator) changeKeys(list *Type) {
	item := list.Element
	field := &item.Fields[g.IntN(len(item.Fields))]
	isKey := slices.Contains(list.Keys, field.Name)
	switch {
	case field.Type.Kind != Scalar || g.OneIn(3):
		added := Field{Name: list.Keys[0] + "x" + strconv.Itoa(len(item.Fields)), Type: &Type{Kind: Scalar, Scalar: "string"}}
		if g.OneIn(2) {
			added.Default = g.defaultFor(added.Type)
		}
		item.Fields, list.Keys = append(item.Fields, added), append(list.Keys, added.Name)
	case !isKey:
		list.Keys = append(list.Keys, field.Name)
	case len(list.Keys) > 1 && g.OneIn(2):
		list.Keys = slices.DeleteFunc(list.Keys, func(key string) bool { return key == field.Name })
	case field.Default != nil && g.OneIn(2):
		field.Default = nil
	default:
		field.Default = g.defaultFor(field.Type)
	}
}
