// Package manifest reads YAML and JSON as people save them, and remembers where
// each value stood.
//
// A document is one top-level value of a file, as map[string]any, []any,
// string, int64, float64, bool or nil, with the meaning that kubectl gives it.
// An object is a document, or an item of a List, with a Kubernetes identity.
// Everything the command reads comes through here, so that all input has the
// same forms, limits and messages.
package manifest

import "math"

const (
	// DefaultMaxDocumentSize is the size in bytes above which a document is refused.
	DefaultMaxDocumentSize = 256 << 20

	// MaxDepth is the deepest nesting of maps and lists in a document.
	MaxDepth = 10000

	// streamFrom is the size in bytes above which a JSON List is read item by item.
	// No API server takes an object of that size, so a document that is larger and
	// has objects in "items" is taken for a List before its kind has been read.
	streamFrom  = 4 << 20
	neverStream = math.MaxInt64

	// Aliases may add aliasAllowance bytes to a file, plus aliasFactor times its
	// size. A value counts as its text plus aliasValueCost.
	aliasAllowance = 16 << 20
	aliasFactor    = 10
	aliasValueCost = 16
)
