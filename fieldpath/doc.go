// Package fieldpath names the fields of an object, and keeps sets of them.
//
// A [Path] is a sequence of elements. Each [PathElement] picks a field of a map
// (.spec), a list item by its key ([port=53,protocol="UDP"]), an item of a set by
// its value ([="a"]), or an item by position ([0]). A key holds only the key
// fields that the item has or that have a default, so [name="a"] and
// [name="a",zone="z"] are different items.
//
// A [Set] is a tree of paths. Being a member says nothing of a path's parent or
// children. Its JSON form is FieldsV1, as in an object's managedFields.
//
// Any number of goroutines may read a Set while none writes to it. The result of
// an operation is independent of its operands; [Set.WithPrefix],
// [SetNodeMap.Get], [SetNodeMap.Descend] and a copy of the struct are views.
package fieldpath
