// Package evolve says what a change of schema does to field ownership, and
// repairs the managedFields of the objects that it affects.
//
// A path in managedFields is written in the terms of one schema: it names a
// list item by that schema's keys, and stops at what that schema calls atomic.
// An API server keeps such paths as they are when the schema changes. A path
// that then names nothing is orphaned: its manager neither guards nor prunes
// what it used to own.
//
// [Compare] takes the old and the new schemas and returns a [Change].
// [Change.Findings] classes it from the schemas alone, for the upgrade (old to
// new) and for the downgrade (back again). [Change.Check] names the managers
// and paths affected in one object, and [Change.Repair] rewrites its entries.
//
// The repair keeps one law: after a change of keys, each manager owns the same
// items and fields as before. Its next apply therefore prunes and conflicts as
// it would have, once its manifest names the new keys.
package evolve
