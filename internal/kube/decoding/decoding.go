// Package decoding does to an object what the server does as it reads one, for a built-in
// kind or a custom one. Its methods change the object in place.
package decoding

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/crd/structural"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Of returns the Decoder of an *openapi.Kind. Package openapi sets it.
var Of func(kind any) Decoder

// Decoder is how the server reads one kind. The zero Decoder changes nothing.
type Decoder struct {
	Type typed.ParseableType
	// Structure and Validator are those of a custom kind.
	Structure structural.Schema
	Validator *structural.Validator
	// A built-in kind passes through the Go type of this name in this release.
	GoType  string
	Release builtin.Release
	// Prunes says that the server drops undeclared fields, even if Prune does not know enough to.
	Prunes bool
	// ConvertsByCode says that the server may do more than change apiVersion to reach another version.
	ConvertsByCode bool
}

// Prune removes the fields that the server drops as unknown, and returns their paths.
func (d Decoder) Prune(obj map[string]any) []fieldpath.Path {
	switch {
	case d.Structure != nil:
		return d.Structure.Prune(obj)
	case d.GoType != "":
		return cursor.RemoveUndeclared(cursor.TypeOf(d.Type, nil), obj, nil)
	}
	return nil
}

// Default makes obj what the server holds after decoding, but for unknown fields.
func (d Decoder) Default(obj map[string]any) {
	switch {
	case obj == nil:
	case d.Structure != nil:
		d.Structure.Coerce(obj)
		d.Structure.Default(obj)
	case d.GoType != "":
		d.Release.Decode(d.GoType, obj)
	}
}
