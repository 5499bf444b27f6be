// Package schema describes how the parts of an object merge.
//
// A [Schema] is a list of named types. A type is an [Atom]: a scalar, a list, a
// map, or a choice among them that the value settles. A container is atomic if
// it is replaced and owned as a whole, and granular if its parts are merged and
// owned one by one. Maps are granular unless marked [Atomic]. Lists are atomic
// or [Associative]: a set of scalars, or maps that are told apart by key fields.
//
// A key field that an item lacks takes its default if it has one, and otherwise
// is left out of the item's key. Items with different key sets are distinct.
//
// A Schema must not change once it has been used. It is then safe for any number
// of goroutines.
package schema
