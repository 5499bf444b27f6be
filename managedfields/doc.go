// Package managedfields computes, from whole Kubernetes objects, what an API
// server stores and who owns each field.
//
// Objects are map[string]any, which is what unstructured.Unstructured holds. No
// function changes its inputs, and all are safe for concurrent use.
//
// # Terms
//
// An entry is one item of metadata.managedFields: a manager, how it wrote, and
// the fields it owns. [Entries] and [WithEntries] read and write them.
//
// The live object is the one that the server holds. An apply merges a manifest
// into it and removes what the manager no longer lists; it conflicts if it would
// change a field that another entry owns. An update replaces the object, and its
// manager takes the fields that changed. A [Server] predicts both.
package managedfields
