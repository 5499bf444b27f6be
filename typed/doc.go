// Package typed pairs a value with its type, and so can validate, merge, compare
// and take apart objects.
//
// A [Parser] holds a schema, and its [ParseableType]s turn YAML, unstructured
// data or Go structs into a [TypedValue]. [DeducedParseableType] serves data
// that has no schema. No operation changes its inputs, and all are safe for any
// number of goroutines.
//
// An item of a keyed list is identified by its key fields. An absent one takes
// its default, or else is left out of the key; so absent, "", null and a value
// make four different items. An item with no key field at all is an error.
package typed
