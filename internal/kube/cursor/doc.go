// Package cursor has the ways down an object.
//
// A [Type] is what a schema says of one value, and a [Place] is that value in
// its object. An [Owned] is what one manager's set holds of it. [Items] finds
// the list items that a set names, with as much of a schema as there is.
package cursor
