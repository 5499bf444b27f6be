package value

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
)

// A Value is one of seven kinds, or invalid if every Is method is false. An As
// method panics on a Value of another kind.
type Value interface {
	IsMap() bool
	IsList() bool
	IsBool() bool
	IsInt() bool
	IsFloat() bool
	IsString() bool
	IsNull() bool

	AsMap() Map
	AsMapUsing(Allocator) Map
	AsList() List
	AsListUsing(Allocator) List
	AsBool() bool
	AsInt() int64
	AsFloat() float64
	AsString() string

	// Unstructured returns the data itself if it is unstructured. If it is
	// reflected, the result is a new tree.
	Unstructured() any
}

// NewValueInterface views unstructured data: nil, booleans, strings, numbers
// other than uint64, []any, map[string]any and map[any]any.
func NewValueInterface(v any) Value {
	return &view{Node: datum.Of(v)}
}

// NewValueReflect views the Go value that a pointer points to, as encoding/json
// would write it. Nil is null.
func NewValueReflect(value any) (Value, error) {
	if value == nil {
		return NewValueInterface(nil), nil
	}
	pointer := reflect.ValueOf(value)
	if pointer.Kind() != reflect.Pointer {
		return nil, errors.New("value provided to NewValueReflect must be a pointer")
	}
	if pointer.IsNil() {
		return NewValueInterface(nil), nil
	}
	node := datum.OfPointer(pointer).Parsed()
	if err := node.Err(); err != nil {
		return nil, err
	}
	return &view{Node: node}, nil
}

// A view implements Value. Map and List are the same struct under other names.
type view link.View

func (v *view) IsMap() bool    { return v.Node.Kind() == datum.Map }
func (v *view) IsList() bool   { return v.Node.Kind() == datum.List }
func (v *view) IsBool() bool   { return v.Node.Kind() == datum.Bool }
func (v *view) IsInt() bool    { return v.Node.Kind() == datum.Int }
func (v *view) IsFloat() bool  { return v.Node.Kind() == datum.Float }
func (v *view) IsString() bool { return v.Node.Kind() == datum.String }
func (v *view) IsNull() bool   { return v.Node.Kind() == datum.Null }

func (v *view) AsMap() Map       { return v.AsMapUsing(HeapAllocator) }
func (v *view) AsList() List     { return v.AsListUsing(HeapAllocator) }
func (v *view) AsBool() bool     { return v.as(datum.Bool, "bool").Bool() }
func (v *view) AsInt() int64     { return v.as(datum.Int, "int").Int() }
func (v *view) AsFloat() float64 { return v.as(datum.Float, "float").Float() }
func (v *view) AsString() string { return v.as(datum.String, "string").Text() }

func (v *view) AsMapUsing(a Allocator) Map {
	return (*mapView)(newView(a, v.as(datum.Map, "map"), v.StoreCopy))
}

func (v *view) AsListUsing(a Allocator) List {
	return (*listView)(newView(a, v.as(datum.List, "list"), v.StoreCopy))
}

func (v *view) Unstructured() any { return v.Node.Unstructured() }

func (v *view) as(kind datum.Kind, name string) datum.Node {
	if v.Node.Kind() != kind {
		panic(fmt.Errorf("not a %s: %s", name, datum.Describe(v.Node)))
	}
	return v.Node
}

func init() {
	link.NodeOf = func(v any) datum.Node {
		value, _ := v.(Value)
		return nodeOf(value)
	}
	link.ValueOf = func(v *link.View) any { return (*view)(v) }
}

// nodeOf lets the engine read v. Another implementation of Value is copied.
func nodeOf(v Value) datum.Node {
	if own, ok := v.(*view); ok {
		return own.Node
	}
	if v == nil {
		return datum.None()
	}
	return datum.Of(new(copier).copy(v))
}

type copier struct{ depth int }

func (c *copier) copy(v Value) any {
	// Past the limit the depth stays there, which ends every branch of a cycle.
	if c.depth > datum.MaxDepth {
		return datum.Fault{Err: datum.ErrTooDeep}
	}
	switch {
	case v == nil || v.IsNull():
		return nil
	case v.IsString():
		return v.AsString()
	case v.IsBool():
		return v.AsBool()
	case v.IsInt():
		return v.AsInt()
	case v.IsFloat():
		return v.AsFloat()
	case !v.IsList() && !v.IsMap():
		return datum.Fault{Err: fmt.Errorf("a %T is of no kind", v)}
	}
	c.depth++
	data := c.copyContainer(v)
	if c.depth <= datum.MaxDepth {
		c.depth--
	}
	return data
}

func (c *copier) copyContainer(v Value) any {
	if v.IsMap() {
		return c.copyMap(v.AsMap())
	}
	list := v.AsList()
	items := make([]any, list.Length())
	for i := range items {
		items[i] = c.copy(list.At(i))
	}
	return items
}

func (c *copier) copyMap(m Map) map[string]any {
	fields := make(map[string]any, m.Length())
	m.Iterate(func(key string, v Value) bool {
		fields[key] = c.copy(v)
		return true
	})
	return fields
}
