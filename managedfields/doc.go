// Package managedfields computes, from whole Kubernetes objects, what an API
// server stores and who owns each field.
//
// # For controllers
//
// [Server.NeedsApply] tells whether an apply would change anything, so that a
// reconciler can skip it. It takes the structs in a cache as they are.
//
// # For tools
//
// [Server.Apply] and [Server.Update] predict a write, and [Server.PlanApply] explains it.
// [Owners] tells who owns each field, [Extract] rebuilds a manifest, and [Transfer] and
// [Forget] change ownership and no value.
//
// These take objects as map[string]any, which is what unstructured.Unstructured holds;
// [ToObject] makes one from a Go type. Plans, changes, differences and entries marshal to
// JSON with the keys that the command prints. That JSON holds no command lines and masks
// nothing, not even the values of Secrets.
//
// API authors will want the packages applytest and evolve, and API servers that are not
// Kubernetes the package merge.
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
//
// No function changes its inputs. All but the methods of [Tracker] are safe for concurrent use.
package managedfields
