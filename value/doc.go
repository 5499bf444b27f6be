// Package value presents data of any shape behind one interface, [Value].
//
// Data is either unstructured, a tree of map[string]any, []any and scalars
// such as a JSON or YAML decoder makes ([NewValueInterface]), or reflected, a
// Go value read through its json tags ([NewValueReflect]). A Value is a view:
// it copies nothing, and writes through it reach the data.
//
// Values have a total order: numbers, strings, booleans, lists, maps, null.
// An int equals the float of the same size. Null, the empty list and the empty
// map all differ. A Go value without a JSON meaning is invalid: it is none of
// the kinds, and validation reports it.
package value
