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
	return &view{node: datum.Of(v)}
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
	return &view{node: node}, nil
}

// A view implements Value. Map and List are the same struct under other names.
type view struct {
	node datum.Node
	// storeCopy is called after a write to a struct that may have been read as a
	// copy, as a Go map's value is. It puts the copy back, or panics.
	storeCopy func()
}

func (v *view) IsMap() bool    { return v.node.Kind() == datum.Map }
func (v *view) IsList() bool   { return v.node.Kind() == datum.List }
func (v *view) IsBool() bool   { return v.node.Kind() == datum.Bool }
func (v *view) IsInt() bool    { return v.node.Kind() == datum.Int }
func (v *view) IsFloat() bool  { return v.node.Kind() == datum.Float }
func (v *view) IsString() bool { return v.node.Kind() == datum.String }
func (v *view) IsNull() bool   { return v.node.Kind() == datum.Null }

func (v *view) AsMap() Map       { return v.AsMapUsing(HeapAllocator) }
func (v *view) AsList() List     { return v.AsListUsing(HeapAllocator) }
func (v *view) AsBool() bool     { return v.as(datum.Bool, "bool").Bool() }
func (v *view) AsInt() int64     { return v.as(datum.Int, "int").Int() }
func (v *view) AsFloat() float64 { return v.as(datum.Float, "float").Float() }
func (v *view) AsString() string { return v.as(datum.String, "string").Text() }

func (v *view) AsMapUsing(a Allocator) Map {
	return (*mapView)(newView(a, v.as(datum.Map, "map"), v.storeCopy))
}

func (v *view) AsListUsing(a Allocator) List {
	return (*listView)(newView(a, v.as(datum.List, "list"), v.storeCopy))
}

func (v *view) Unstructured() any { return v.node.Unstructured() }

func (v *view) as(kind datum.Kind, name string) datum.Node {
	if v.node.Kind() != kind {
		panic(fmt.Errorf("not a %s: %s", name, datum.Describe(v.node)))
	}
	return v.node
}

func init() {
	link.NodeOf = func(v any) datum.Node {
		value, _ := v.(Value)
		return nodeOf(value)
	}
}

// nodeOf lets the engine read v. Another implementation of Value is copied.
func nodeOf(v Value) datum.Node {
	if own, ok := v.(*view); ok {
		return own.node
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
