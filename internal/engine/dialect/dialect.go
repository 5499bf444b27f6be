// Package dialect holds every choice in which v6 and v7 of structured-merge-diff
// differ, and the switch that says which of the two this process follows.
package dialect

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
)

// Current is the dialect of this process. Package dialect/v7 changes it during
// initialisation, possibly after other packages have used the engine. So read it
// at each use, and never cache what depends on it.
var Current = V6

// A Dialect is one major version's way of writing and reading JSON, and of
// failing. Both dialects read what the other writes.
type Dialect struct {
	// Spelling is that of FieldsV1 and of value.ToJSON.
	jsonwire.Spelling

	// WidensFloat32 writes a float32 in a path element with the digits of a
	// float64, unless it is inside a map.
	WidensFloat32 bool
	// FieldListIsObject makes encoding/json treat a *value.FieldList as an object.
	FieldListIsObject bool
	// KeepsSetOnError makes Set.FromJSON leave its receiver alone if the set is
	// malformed. Text after a whole set does not count.
	KeepsSetOnError bool
	// SkipsAnyNumber lets 1e999 pass in the parts of FieldsV1 that are ignored.
	SkipsAnyNumber bool
	// SkipsEqualValues makes Compare overlook faults that both sides share.
	SkipsEqualValues bool

	// ShortName is the error for a FieldsV1 name of less than two bytes.
	ShortName string
	// SyntaxPrefix starts the error for a text that is not JSON, and ValuePrefix
	// the one for JSON, or a Go value, that cannot be converted.
	SyntaxPrefix, ValuePrefix Prefix
	// KeyPrefix starts the error for a malformed k: name. A test in apimachinery
	// looks for it.
	KeyPrefix Prefix
}

// V6 is the dialect of Kubernetes up to 1.37.
var V6 = Dialect{
	Spelling:  jsonwire.Spelling{EscapesHTML: true},
	ShortName: "key must be 2 characters long:",
	KeyPrefix: "ReadObjectCB: ",
}

// V7 is the dialect of Kubernetes 1.38.
var V7 = Dialect{
	Spelling:          jsonwire.Spelling{ShortEscapes: true, ShortExponents: true, ReplacesInvalidUTF8: true, NilIsEmpty: true},
	WidensFloat32:     true,
	FieldListIsObject: true,
	KeepsSetOnError:   true,
	SkipsAnyNumber:    true,
	SkipsEqualValues:  true,
	ShortName:         "key must be 2 characters long",
	SyntaxPrefix:      "jsontext: ",
	ValuePrefix:       "json: ",
	KeyPrefix:         "json: ",
}

// A Prefix is how a kind of error starts.
type Prefix string

// Wrap puts the prefix before err, unless that is nil.
func (p Prefix) Wrap(err error) error {
	if err == nil || p == "" {
		return err
	}
	return fmt.Errorf("%s%w", p, err)
}
