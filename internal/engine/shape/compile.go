package shape

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/nameindex"
	"github.com/fieldmerge/fieldmerge/schema"
)

// A refKey is equal for references that compile to the same Type.
type refKey struct {
	name         string
	scalar       schema.Scalar
	relationship schema.ElementRelationship
	list         *schema.List
	fields       *schema.Map

	named, hasScalar, overrides bool
}

func keyOf(ref schema.TypeRef) (key refKey) {
	if ref.ElementRelationship != nil {
		key.overrides, key.relationship = true, *ref.ElementRelationship
	}
	if ref.NamedType != nil {
		key.named, key.name = true, *ref.NamedType
		return key
	}
	if ref.Inlined.Scalar != nil {
		key.hasScalar, key.scalar = true, *ref.Inlined.Scalar
	}
	key.list, key.fields = ref.Inlined.List, ref.Inlined.Map
	return key
}

// A compiler holds the compiled types of one schema.
type compiler struct {
	schema *schema.Schema
	// Finished types that were asked for. Readers take no lock.
	byName atomic.Pointer[map[string]*Type]
	byRef  sync.Map

	mu         sync.Mutex
	types      map[refKey]*Type
	unfinished []*Type
	otherRoots int
}

// A caller that makes a new inline type for each request must not grow the cache for ever.
const maxOtherRoots = 10_000

// Of returns the type that ref stands for in s. It compiles the type, with all
// that it refers to, at the first call.
func Of(s *schema.Schema, ref schema.TypeRef) *Type {
	if s == nil {
		s = new(schema.Schema)
	}
	slot := link.CompiledSlot(s)
	if slot.Load() == nil {
		fresh := &compiler{schema: s, types: map[refKey]*Type{}}
		fresh.byName.Store(&map[string]*Type{})
		slot.CompareAndSwap(nil, fresh)
	}
	c := slot.Load().(*compiler)
	if isPlainName(ref) {
		if t, ok := (*c.byName.Load())[*ref.NamedType]; ok {
			return t
		}
	} else if t, ok := c.byRef.Load(keyOf(ref)); ok {
		return t.(*Type)
	}
	return c.compileRoot(ref)
}

func isPlainName(ref schema.TypeRef) bool {
	return ref.NamedType != nil && ref.ElementRelationship == nil
}

func (c *compiler) compileRoot(ref schema.TypeRef) *Type {
	c.mu.Lock()
	defer c.mu.Unlock()
	root := c.compile(ref)
	for _, t := range c.unfinished {
		t.finish()
	}
	c.unfinished = nil

	if isPlainName(ref) && root.Resolved {
		byName := maps.Clone(*c.byName.Load())
		byName[*ref.NamedType] = root
		c.byName.Store(&byName)
		return root
	}
	c.otherRoots++
	if c.otherRoots > maxOtherRoots {
		c.byRef.Clear()
		c.types, c.otherRoots = map[refKey]*Type{}, 0
	}
	c.byRef.Store(keyOf(ref), root)
	return root
}

func (c *compiler) compile(ref schema.TypeRef) *Type {
	key := keyOf(ref)
	if t, ok := c.types[key]; ok {
		return t
	}
	t := &Type{Name: Inlined, other: Undeclared, Item: Undeclared}
	if key.named {
		t.Name = key.name
	}
	c.types[key] = t
	c.unfinished = append(c.unfinished, t)

	t.Atom, t.Resolved = c.schema.Resolve(ref)
	switch {
	case !t.Resolved:
		t.Problem = "schema error: no type found matching: " + t.Name
	case t.Atom == schema.Atom{} && key.named:
		t.Problem = "schema error: invalid atom: named type: " + t.Name
	case t.Atom == schema.Atom{}:
		t.Problem = Undeclared.Problem
	}
	t.chooseShapes()
	if t.Atom.Map != nil {
		c.compileMap(t, t.Atom.Map)
	}
	if t.Atom.List != nil {
		c.compileList(t, t.Atom.List)
	}
	return t
}

func (t *Type) chooseShapes() {
	var own [datum.KindCount]Shape
	if scalar := t.Atom.Scalar; scalar != nil {
		own[datum.Int], own[datum.Float], own[datum.String], own[datum.Bool] = Scalar, Scalar, Scalar, Scalar
		t.scalars[datum.Int] = *scalar == schema.Numeric || *scalar == schema.Untyped
		t.scalars[datum.Float] = t.scalars[datum.Int]
		t.scalars[datum.String] = *scalar == schema.String || *scalar == schema.Untyped
		t.scalars[datum.Bool] = *scalar == schema.Boolean || *scalar == schema.Untyped
		t.scalars[datum.Null], t.scalars[datum.Absent] = true, true
	}
	if list := t.Atom.List; list != nil {
		own[datum.List] = GranularList
		if list.ElementRelationship == schema.Atomic {
			own[datum.List] = AtomicList
		}
	}
	if fields := t.Atom.Map; fields != nil {
		own[datum.Map] = GranularMap
		if fields.ElementRelationship == schema.Atomic {
			own[datum.Map] = AtomicMap
		}
	}
	for kind := range t.shapes {
		t.shapes[kind] = cmp.Or(own[kind], own[datum.Map], own[datum.String], own[datum.List])
	}
}

func (c *compiler) compileMap(t *Type, m *schema.Map) {
	byName := make(map[string]schema.TypeRef, len(m.Fields))
	for _, field := range m.Fields {
		byName[field.Name] = field.Type
	}
	names := slices.Sorted(maps.Keys(byName))
	t.index = nameindex.New(names)
	t.fields = make([]Field, len(names))
	for i, name := range names {
		t.fields[i] = Field{name, c.compile(byName[name])}
	}
	element := m.ElementType
	if element != (schema.TypeRef{}) {
		t.other = c.compile(element)
	}
	t.Schemaless = m.Fields == nil && (element.NamedType != nil && *element.NamedType == "__untyped_deduced_" ||
		element.NamedType == nil && element.Inlined.Scalar != nil && *element.Inlined.Scalar == schema.Untyped)
}

func (c *compiler) compileList(t *Type, list *schema.List) {
	t.Item = c.compile(list.ElementType)
	t.Associative = list.ElementRelationship == schema.Associative
	for _, name := range slices.Sorted(slices.Values(list.Keys)) {
		key := Key{name, datum.None()}
		if item := t.Item.Atom.Map; item != nil {
			if field, _ := item.FindField(name); field.Default != nil {
				key.Default = datum.Of(field.Default)
			}
		}
		t.Keys = append(t.Keys, key)
	}
}

// finish works out what needs the types below t to be complete.
func (t *Type) finish() {
	t.TakesAnyMap = t.Atom.Map != nil && len(t.fields) == 0 && t.other.takesAnything(map[*Type]bool{})
	isBroken := func(part *Type) bool { return part != Undeclared && part.Problem != "" }
	t.HasBrokenPart = isBroken(t.other) || isBroken(t.Item) ||
		slices.ContainsFunc(t.fields, func(f Field) bool { return isBroken(f.Type) })
}

func (t *Type) takesAnything(assumed map[*Type]bool) bool {
	if assumed[t] {
		return true
	}
	assumed[t] = true
	return t.scalars[datum.String] && t.scalars[datum.Int] && t.shapes[datum.List] == AtomicList &&
		t.Atom.Map != nil && len(t.fields) == 0 && t.other.takesAnything(assumed) && t.Item.takesAnything(assumed)
}
