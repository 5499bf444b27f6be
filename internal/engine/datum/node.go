// Package datum reads unstructured data and Go structs through one concrete
// type, Node, which costs no allocation and no interface call.
package datum

import "github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"

// MaxDepth bounds the nesting of values, and so ends cyclic ones.
const MaxDepth = jsonwire.MaxDepth

// ErrTooDeep reports that MaxDepth was passed.
var ErrTooDeep = jsonwire.ErrTooDeep

// A Kind is what a Node holds. Kinds sort in the order of these constants,
// except that Int and Float are both numbers.
type Kind uint8

// The kinds.
const (
	Int Kind = iota
	Float
	String
	Bool
	List
	Map
	Null
	Invalid // a Go value that has no JSON meaning, or a Fault
	Absent  // no value at all: a field that a map lacks

	KindCount = int(Absent) + 1
)

// IsScalar reports whether k is a number, a string or a boolean.
func (k Kind) IsScalar() bool { return k <= Bool }

// A Node is a read-only view of one value. The zero Node is null.
type Node struct {
	// Without a plan, raw is unstructured data. With one, it is an
	// unsafe.Pointer to a non-nil value of the plan's type, or a *lazyJSON.
	raw  any
	plan *Plan
}

var absentPlan = Plan{kind: Absent}

// None returns the Node of kind Absent.
func None() Node { return Node{plan: &absentPlan} }

// Of views unstructured data.
func Of(data any) Node { return Node{raw: data} }

// OfEntry views the result of a look-up in a Go map.
func OfEntry(data any, found bool) Node {
	if !found {
		return None()
	}
	return Of(data)
}

// IsAbsent reports whether n is None.
func (n Node) IsAbsent() bool { return n.plan == &absentPlan }

// Kind returns what n holds.
func (n Node) Kind() Kind {
	if n.plan != nil {
		return n.plan.kind
	}
	if _, ok := n.raw.(string); ok {
		return String
	}
	return kindOf(n.raw)
}

func kindOf(data any) Kind {
	switch data.(type) {
	case map[string]any:
		return Map
	case []any:
		return List
	case int64:
		return Int
	case bool:
		return Bool
	}
	switch data.(type) {
	case nil:
		return Null
	case map[any]any:
		return Map
	case float64, float32:
		return Float
	case int, int8, int16, int32, uint, uint8, uint16, uint32:
		return Int
	}
	return Invalid
}

// Text returns the value of a String.
func (n Node) Text() string {
	if n.plan != nil {
		return load[string](n.address())
	}
	return n.raw.(string)
}

// Bool returns the value of a Bool.
func (n Node) Bool() bool {
	if n.plan != nil {
		return load[bool](n.address())
	}
	return n.raw.(bool)
}

// Int returns the value of an Int.
func (n Node) Int() int64 {
	if n.plan != nil {
		return n.plan.loadInt(n.address())
	}
	switch v := n.raw.(type) {
	case int64:
		return v
	case int:
		return int64(v)
	case int8:
		return int64(v)
	case int16:
		return int64(v)
	case int32:
		return int64(v)
	case uint:
		return int64(v)
	case uint8:
		return int64(v)
	case uint16:
		return int64(v)
	}
	return int64(n.raw.(uint32))
}

// Float returns the value of a Float or an Int.
func (n Node) Float() float64 {
	if n.Kind() == Int {
		return float64(n.Int())
	}
	if n.plan != nil {
		return n.plan.loadFloat(n.address())
	}
	if f, ok := n.raw.(float32); ok {
		return float64(f)
	}
	return n.raw.(float64)
}

// FloatWidth returns the bits that decide a Float's digits in JSON. A float32
// in a struct counts as widened.
func (n Node) FloatWidth() int {
	if _, ok := n.raw.(float32); ok {
		return 32
	}
	return 64
}

// A Fault stands where a Go value could not be read. It is Invalid, so that
// validation reports it with its path.
type Fault struct{ Err error }

// MarshalJSON fails, so that a Fault is never stored as data.
func (f Fault) MarshalJSON() ([]byte, error) { return nil, f.Err }

// MarshalYAML fails, like MarshalJSON.
func (f Fault) MarshalYAML() (any, error) { return nil, f.Err }

func faulty(err error) Node { return Node{raw: Fault{err}} }

// Err returns the cause if n is a Fault.
func (n Node) Err() error {
	fault, _ := n.raw.(Fault)
	return fault.Err
}

// Unstructured returns the data that n views: the very value if it is
// unstructured, and a new tree if it is a Go struct or part of one.
func (n Node) Unstructured() any {
	if n.plan == nil {
		return n.raw
	}
	return new(depthGuard).build(n)
}

// A depthGuard ends a recursion at MaxDepth. It then stays shut, or a cycle
// with two branches would take exponential time.
type depthGuard struct {
	depth int
	shut  bool
}

func (g *depthGuard) enter() bool {
	g.depth++
	g.shut = g.shut || g.depth > MaxDepth
	return !g.shut
}

func (g *depthGuard) leave() { g.depth-- }

func (g *depthGuard) build(n Node) any {
	n = n.Parsed()
	if n.plan == nil {
		return n.raw
	}
	switch n.plan.kind {
	case String:
		return n.Text()
	case Int:
		return n.Int()
	case Float:
		return n.Float()
	case Bool:
		return n.Bool()
	case List, Map:
		return g.buildContainer(n)
	}
	return nil
}

func (g *depthGuard) buildContainer(n Node) any {
	defer g.leave()
	if !g.enter() {
		return Fault{ErrTooDeep}
	}
	if n.plan.kind == List {
		items := make([]any, n.Len())
		for i := range items {
			items[i] = g.build(n.At(i))
		}
		return items
	}
	fields := make(map[string]any, n.SizeHint())
	for key, child := range n.Fields {
		fields[key] = g.build(child)
	}
	return fields
}
